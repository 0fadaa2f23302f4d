//! Bounds the work of checking one value. A plugin writes both its output and that output's schema,
//! and the host does the checking, outside the sandbox's limits.

use std::collections::HashSet;

use serde_json::Value;

use super::document::{Document, Target, subschemas, target_of, weight};
use super::vetting::Extent;

/// Below this product of a schema's and a value's bytes, the work is not worth counting.
const SURELY_CHEAP: usize = 50_000_000;
const BASE_STEPS: usize = 200_000;
const STEPS_PER_BYTE: usize = 4;
/// Subschemas being applied within each other, which is what the validator's stack holds.
const MAX_NESTING: usize = 200;

/// Whether the validator can say yes or no in time proportional to the value.
pub fn can_decide(document: &Document, extent: Extent, value: &Value) -> bool {
    let is_cheap = !extent.is_recursive && extent.bytes.saturating_mul(weight(value)) < SURELY_CHEAP;
    is_cheap || fits(document, value, Some(HashSet::new()))
}

/// Whether it can also list the errors. For those it takes every path to a subschema anew.
pub fn can_explain(document: &Document, value: &Value) -> bool {
    fits(document, value, None)
}

type Visits = HashSet<(*const Value, *const Value)>;

fn fits(document: &Document, value: &Value, remembered: Option<Visits>) -> bool {
    let steps_left = BASE_STEPS + STEPS_PER_BYTE * weight(value);
    Rehearsal { document, steps_left, remembered }.apply(document.root(), value, 0).is_some()
}

/// Pairs subschemas with values as the validator would at worst, and checks nothing.
struct Rehearsal<'a> {
    document: &'a Document,
    steps_left: usize,
    remembered: Option<Visits>,
}

impl Rehearsal<'_> {
    fn apply(&mut self, schema: &Value, value: &Value, nesting: usize) -> Option<()> {
        if nesting > MAX_NESTING {
            return None;
        }
        self.spend(1)?;
        for (keyword, operand) in schema.as_object().into_iter().flatten() {
            match (keyword.as_str(), target_of(keyword)) {
                (_, Some(Target::Itself)) => self.apply_all(keyword, operand, [value], nesting)?,
                ("properties", _) => {
                    for (name, field) in value.as_object().into_iter().flatten() {
                        self.apply(&operand[name], field, nesting + 1)?;
                    }
                }
                ("prefixItems" | "items", _) if operand.is_array() => {
                    for (inner, item) in operand.as_array()?.iter().zip(value.as_array().into_iter().flatten()) {
                        self.apply(inner, item, nesting + 1)?;
                    }
                }
                (_, Some(Target::Parts)) => {
                    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
                    self.apply_all(keyword, operand, value.as_array().into_iter().flatten().chain(fields), nesting)?;
                }
                ("pattern" | "minLength" | "maxLength", _) => self.spend(value.as_str().map_or(0, str::len) / 4)?,
                ("uniqueItems", _) => self.spend(weight(value) / 4)?,
                ("enum" | "const" | "required" | "dependentRequired", _) => self.spend(weight(operand) / 256)?,
                _ => {}
            }
        }
        match self.document.referent(schema) {
            Some(referent) if self.is_first_visit(referent, value) => self.apply(referent, value, nesting + 1),
            _ => Some(()),
        }
    }

    fn apply_all<'v>(
        &mut self,
        keyword: &str,
        operand: &Value,
        values: impl IntoIterator<Item = &'v Value>,
        nesting: usize,
    ) -> Option<()> {
        let schemas = subschemas(keyword, operand);
        values.into_iter().try_for_each(|value| {
            self.spend(1)?;
            schemas.iter().try_for_each(|inner| self.apply(inner, value, nesting + 1))
        })
    }

    /// The validator remembers its verdict on each container that it meets through a reference.
    fn is_first_visit(&mut self, referent: &Value, value: &Value) -> bool {
        let is_container = value.is_array() || value.is_object();
        !is_container || self.remembered.as_mut().is_none_or(|visits| visits.insert((referent, value)))
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(steps)?;
        Some(())
    }
}
