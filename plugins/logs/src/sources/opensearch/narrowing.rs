//! What the index can tell of a condition, to spare the script entries. The script still judges the rest.

use serde_json::{Value, json};

use super::dsl::{all, any, exists, not, term};
use super::mapping::{INTEGERS, LONGEST_INDEXED};
use super::program::{Provider, Reading, accepted};
use crate::level::Level;
use crate::query::Number;
use crate::query::condition::{Condition, Literal, Operator};

/// A cluster allows a query 1,024 clauses by default, and a part may take several.
const MOST_PARTS: usize = 50;
/// An integer field of any width takes a bound within this.
const LARGEST_BOUND: f64 = 1e9;

fn part_count(condition: &Condition) -> usize {
    match condition {
        Condition::All(parts) | Condition::Any(parts) => parts.iter().map(part_count).sum(),
        Condition::Not(inside) | Condition::IsTrue(inside) => part_count(inside),
        _ => 1,
    }
}

impl Reading<'_> {
    /// Matches at least the entries of which the condition is `outcome`. Unknown is neither true nor false, so
    /// `NOT` asks for the other outcome and never negates a clause.
    pub(super) fn narrowing(&self, condition: &Condition, outcome: bool) -> Value {
        if part_count(condition) > MOST_PARTS {
            return all([]);
        }
        let each = |parts: &[Condition]| parts.iter().map(|part| self.narrowing(part, outcome)).collect::<Vec<_>>();
        let clause = match (condition, outcome) {
            (Condition::All(parts), true) | (Condition::Any(parts), false) => Some(all(each(parts))),
            (Condition::All(parts), false) | (Condition::Any(parts), true) => Some(any(each(parts))),
            (Condition::Not(inside), _) => Some(self.narrowing(inside, !outcome)),
            (Condition::IsTrue(inside), true) => Some(self.narrowing(inside, true)),
            (Condition::Compare(field, operator, Literal::Number(number) | Literal::Duration(number)), _) => {
                self.in_range(field, accepted(*operator).map(|holds| holds == outcome), *number)
            }
            (Condition::Compare(field, Operator::Equal, Literal::Text(text)), true)
            | (Condition::Compare(field, Operator::NotEqual, Literal::Text(text)), false) => self.equal_to(field, text),
            _ => None,
        };
        clause.unwrap_or_else(|| all([]))
    }

    fn in_range(&self, name: &str, [less, _, greater]: [bool; 3], number: Number) -> Option<Value> {
        let mapping = &self.source.mapping;
        let Provider::Written(path) = self.provider(name) else { return None };
        let column = mapping.value_column(path)?;
        let is_wide = |kind: &&str| !["short", "byte"].contains(kind);
        let kinds: Vec<&str> = INTEGERS.iter().copied().filter(is_wide).chain(["float", "double"]).collect();
        if !mapping.is_only(column, &kinds) {
            return None;
        }
        // Whole bounds mean the same to every type of number, and rounding to a float keeps their order.
        let bound = number.as_float();
        let mut range = json!({});
        if !less {
            range["gte"] = (bound.floor() as i64).into();
        }
        if !greater {
            range["lte"] = (bound.ceil() as i64).into();
        }
        let is_bounded = !(less && greater) && bound.abs() <= LARGEST_BOUND;
        Some(if is_bounded { json!({"range": {column: range}}) } else { exists(column) })
    }

    fn equal_to(&self, name: &str, text: &str) -> Option<Value> {
        let mapping = &self.source.mapping;
        match self.provider(name) {
            Provider::Level => Some(self.levels.among(&[Level::from_field(text.as_bytes())?])),
            Provider::Written(path) if text.encode_utf16().count() <= LONGEST_INDEXED => {
                let column = mapping.value_column(path).filter(|column| mapping.is_string(column))?;
                // Some indices may lack the subfield.
                Some(any([term(column, text), all([exists(path), not(exists(column))])]))
            }
            _ => None,
        }
    }
}
