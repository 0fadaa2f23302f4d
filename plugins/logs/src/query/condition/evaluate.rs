//! What a condition says of one entry.

use super::{Condition, Literal};
use crate::query::Number;
use crate::query::row::{Row, Slot};

impl Condition<Slot> {
    /// `None` is unknown.
    pub fn evaluate(&self, row: &Row) -> Option<bool> {
        match self {
            Self::All(parts) => combine(parts, row, false),
            Self::Any(parts) => combine(parts, row, true),
            Self::Not(inside) => inside.evaluate(row).map(|holds| !holds),
            Self::IsTrue(inside) => Some(inside.evaluate(row) == Some(true)),
            Self::IsNull(field) => Some(row.text(*field).is_none()),
            Self::Compare(field, operator, Literal::Number(number) | Literal::Duration(number)) => {
                Some(operator.accepts(row.number(*field)?.compare(*number)))
            }
            Self::Compare(field, operator, Literal::Text(text)) => {
                Some(operator.accepts(row.text(*field)?.cmp(text.as_bytes())))
            }
            Self::CompareFields(left, operator, right) => {
                let (left, right) = (row.text(*left)?, row.text(*right)?);
                let numbers = Number::parse(left).zip(Number::parse(right));
                Some(operator.accepts(numbers.map_or_else(|| left.cmp(right), |(left, right)| left.compare(right))))
            }
            Self::Like(field, pattern) => Some(pattern.matches(row.text(*field)?)),
            Self::Constant(value) => *value,
        }
    }
}

/// One part with the `decisive` value settles it. Otherwise one that is unknown leaves it unknown.
fn combine(parts: &[Condition<Slot>], row: &Row, decisive: bool) -> Option<bool> {
    let mut outcome = Some(!decisive);
    for part in parts {
        match part.evaluate(row) {
            Some(value) if value == decisive => return Some(decisive),
            Some(_) => {}
            None => outcome = None,
        }
    }
    outcome
}
