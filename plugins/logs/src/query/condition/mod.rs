//! The filter `where`: a SQL condition, with SQL's rules for missing values.

mod error;
mod evaluate;
mod like;
mod parse;
mod tokens;

use std::cmp::Ordering;

pub use error::SyntaxError;
pub use like::LikePattern;
pub use parse::parse;
use serde::{Deserialize, Serialize};

use super::Number;

/// It is true, false or unknown of an entry. `Field` is a name, or a place in a [`Row`](super::Row).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Condition<Field = String> {
    All(Vec<Self>),
    Any(Vec<Self>),
    Not(Box<Self>),
    /// False where the inside is unknown.
    IsTrue(Box<Self>),
    IsNull(Field),
    /// Unknown if the field is missing, or if it is compared with a number and is not one.
    Compare(Field, Operator, Literal),
    /// As numbers if both are, and otherwise as text.
    CompareFields(Field, Operator, Field),
    Like(Field, LikePattern),
    /// `None` is unknown.
    Constant(Option<bool>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Literal {
    Number(Number),
    /// A number of milliseconds, written with a unit.
    Duration(Number),
    /// Compared byte by byte.
    Text(String),
}

impl Operator {
    /// Whether it holds for a left side that is so ordered against the right.
    #[inline]
    pub fn accepts(self, ordering: Ordering) -> bool {
        match self {
            Self::Equal => ordering.is_eq(),
            Self::NotEqual => ordering.is_ne(),
            Self::Less => ordering.is_lt(),
            Self::LessOrEqual => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::GreaterOrEqual => ordering.is_ge(),
        }
    }

    /// The one that says the same with the sides exchanged.
    fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            same => same,
        }
    }

    fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }
}

impl Condition {
    pub fn equals(field: &str, text: &str) -> Self {
        Self::Compare(field.into(), Operator::Equal, Literal::Text(text.into()))
    }

    pub fn is_present(field: &str) -> Self {
        Self::IsNull(field.into()).negated()
    }

    pub fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// Each name once, in the order written.
    pub fn fields(&self) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        self.map_fields(&mut |name| {
            if !names.iter().any(|known| known == name) {
                names.push(name.into());
            }
        });
        names
    }

    pub fn map_fields<To>(&self, map: &mut impl FnMut(&str) -> To) -> Condition<To> {
        match self {
            Self::All(parts) => Condition::All(parts.iter().map(|part| part.map_fields(map)).collect()),
            Self::Any(parts) => Condition::Any(parts.iter().map(|part| part.map_fields(map)).collect()),
            Self::Not(inside) => Condition::Not(Box::new(inside.map_fields(map))),
            Self::IsTrue(inside) => Condition::IsTrue(Box::new(inside.map_fields(map))),
            Self::IsNull(field) => Condition::IsNull(map(field)),
            Self::Compare(field, operator, value) => Condition::Compare(map(field), *operator, value.clone()),
            Self::CompareFields(left, operator, right) => Condition::CompareFields(map(left), *operator, map(right)),
            Self::Like(field, pattern) => Condition::Like(map(field), pattern.clone()),
            Self::Constant(value) => Condition::Constant(*value),
        }
    }

    /// The names on the right of a comparison of two fields. They may be text that lacks its quotes.
    pub fn bare_words(&self) -> Vec<&str> {
        match self {
            Self::CompareFields(_, _, name) => vec![name],
            _ => self.parts().iter().flat_map(Self::bare_words).collect(),
        }
    }

    /// The fields that are compared with text for their order.
    pub fn ordered_by_text(&self) -> Vec<&str> {
        match self {
            Self::Compare(field, operator, Literal::Text(_)) if !operator.is_equality() => vec![field],
            _ => self.parts().iter().flat_map(Self::ordered_by_text).collect(),
        }
    }

    /// The fields that are compared with a length of time.
    pub fn timed_fields(&self) -> Vec<&str> {
        match self {
            Self::Compare(field, _, Literal::Duration(_)) => vec![field],
            _ => self.parts().iter().flat_map(Self::timed_fields).collect(),
        }
    }

    fn depth(&self) -> usize {
        self.parts().iter().map(|part| part.depth() + 1).max().unwrap_or(0)
    }

    fn parts(&self) -> &[Self] {
        match self {
            Self::All(parts) | Self::Any(parts) => parts,
            Self::Not(inside) | Self::IsTrue(inside) => std::slice::from_ref(inside),
            _ => &[],
        }
    }

    /// The fields that have one known text in every match, with that text.
    pub fn required_texts(&self) -> Vec<(&str, &str)> {
        match self {
            Self::All(parts) => parts.iter().flat_map(Self::required_texts).collect(),
            Self::Compare(field, Operator::Equal, Literal::Text(text)) => vec![(field, text)],
            _ => Vec::new(),
        }
    }
}
