//! Fields and conditions as the parameters of a script. None is null, since an aggregation refuses those.

use std::cmp::Ordering;

use cubby_sdk::{Error, Result};
use serde_json::{Value, json};

use super::OpenSearch;
use super::automaton::Automaton;
use super::derived::Derived;
use super::dsl::all;
use super::levels::Levels;
use super::mapping::Column;
use super::scripts::{self, WHERE};
use crate::query::condition::{Condition, LikePattern, Literal, Operator};
use crate::query::{Number, TIME_UNITS};

/// How the fields of one search's entries are read.
pub struct Reading<'a> {
    pub source: &'a OpenSearch,
    pub levels: Levels<'a>,
    pub derived: Derived,
    /// Whether there are too many entries to read each one's source, so that the index is taken at its word.
    pub uses_index: bool,
}

/// The fields that one script reads, each known by its place in the list.
pub struct Program<'a> {
    reading: &'a Reading<'a>,
    names: Vec<String>,
}

/// Where a field's values come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Provider<'a> {
    Derived,
    Service,
    Level,
    Message,
    File,
    /// A key of the source or a pair in the message, with its path.
    Written(&'a str),
}

impl<'a> Reading<'a> {
    pub fn provider<'n>(&self, name: &'n str) -> Provider<'n> {
        match name {
            _ if self.derived.provides(name) => Provider::Derived,
            "service" => Provider::Service,
            "level" => Provider::Level,
            "message" => Provider::Message,
            "file" => Provider::File,
            ".service" | ".level" | ".message" | ".pattern" | ".file" => Provider::Written(&name[1..]),
            _ => Provider::Written(self.source.mapping.parent_of(name).unwrap_or(name)),
        }
    }

    pub fn program(&'a self) -> Program<'a> {
        Program { reading: self, names: Vec::new() }
    }

    /// Matches the entries of which the condition is true.
    pub fn clause(&self, condition: &Condition) -> Result<Value> {
        let mut program = self.program();
        let encoded = program.condition(condition)?;
        let among = if self.uses_index { self.narrowing(condition, true) } else { all([]) };
        Ok(scripts::clause(WHERE, among, program.params("condition", encoded)))
    }

    /// Warns of what the values of these fields may lack.
    pub fn add_notes(&self, names: &[String], notes: &mut Vec<String>) -> Result<()> {
        let (client, mapping) = (&self.source.client, &self.source.mapping);
        let mut indexed = Vec::new();
        for name in names {
            match self.provider(name) {
                Provider::Service => self.source.rely_on(&mapping.service),
                Provider::Level => self.source.rely_on(&mapping.level),
                Provider::Written(path) if self.uses_index && mapping.value_column(path).is_some() => {
                    indexed.push(format!("{path:?}"));
                }
                Provider::Written(path) if mapping.has(path) && mapping.value_column(path).is_none() => {
                    self.source.check_source_has(path)?;
                }
                Provider::Message => {
                    for path in mapping.messages.iter().filter(|path| mapping.has(path)).take(1) {
                        self.source.check_source_has(path)?;
                    }
                }
                Provider::Written(path) if mapping.is_in_flat_object(path) => {}
                // Such a search may well time out, and then nothing else points at a misspelling.
                Provider::Written(path) if self.uses_index && !mapping.has(path) && path != "route" => {
                    notes.push(mapping.unmapped_note(path));
                }
                _ => {}
            }
        }
        if !indexed.is_empty() {
            notes.push(format!(
                "There are too many entries in {:?} to read each one, so {} came from the index, as mapped: an integer \
                 field drops fractions, and a value that is not indexed may count as missing. Narrow the window or the \
                 service for the values as written.",
                client.settings.index,
                indexed.join(", ")
            ));
        }
        Ok(())
    }

    fn field(&self, name: &str) -> Value {
        let mapping = &self.source.mapping;
        match self.provider(name) {
            Provider::Derived => json!({"kind": "derived", "name": name}),
            Provider::Service => {
                let columns: Vec<_> = mapping.service.columns.iter().map(Column::as_params).collect();
                json!({"kind": "role", "columns": columns, "otherwise": self.source.client.name})
            }
            Provider::Level => json!({"kind": "role", "columns": self.levels.as_params()}),
            Provider::Message => json!({"kind": "message"}),
            Provider::File => json!({"kind": "file"}),
            Provider::Written(path) => match mapping.value_column(path) {
                Some(column) => json!({
                    "kind": "written", "path": path, "column": column, "prefers_column": self.uses_index,
                    "is_string": mapping.is_string(column), "is_float": mapping.is_only(column, &["float"]),
                }),
                None => json!({"kind": "written", "path": path}),
            },
        }
    }
}

impl Program<'_> {
    pub fn slot(&mut self, name: &str) -> usize {
        self.names.iter().position(|known| known == name).unwrap_or_else(|| {
            self.names.push(name.into());
            self.names.len() - 1
        })
    }

    pub fn condition(&mut self, condition: &Condition) -> Result<Value> {
        Ok(match condition {
            Condition::All(parts) => json!({"kind": "all", "parts": self.conditions(parts)?}),
            Condition::Any(parts) => json!({"kind": "any", "parts": self.conditions(parts)?}),
            Condition::Not(inside) => json!({"kind": "not", "inside": self.condition(inside)?}),
            Condition::IsTrue(inside) => json!({"kind": "is_true", "inside": self.condition(inside)?}),
            Condition::IsNull(field) => json!({"kind": "is_null", "field": self.slot(field)}),
            Condition::Compare(field, operator, Literal::Text(text)) => {
                json!({"kind": "text", "field": self.slot(field), "accepted": accepted(*operator), "text": text})
            }
            Condition::Compare(field, operator, Literal::Number(number) | Literal::Duration(number)) => {
                let number = exactly(*number);
                json!({"kind": "number", "field": self.slot(field), "accepted": accepted(*operator), "number": number})
            }
            Condition::CompareFields(field, operator, other) => {
                let (field, other) = (self.slot(field), self.slot(other));
                json!({"kind": "fields", "field": field, "accepted": accepted(*operator), "other": other})
            }
            Condition::Like(field, pattern) => {
                json!({"kind": "like", "field": self.slot(field), "automaton": automaton(pattern)?})
            }
            Condition::Constant(Some(value)) => json!({"kind": "constant", "value": value}),
            Condition::Constant(None) => json!({"kind": "constant"}),
        })
    }

    fn conditions(&mut self, conditions: &[Condition]) -> Result<Vec<Value>> {
        conditions.iter().map(|condition| self.condition(condition)).collect()
    }

    /// What every script needs, and under `key` what this one does.
    pub fn params(self, key: &str, own: Value) -> Value {
        let Reading { source, derived, .. } = self.reading;
        let fields: Vec<_> = self.names.iter().map(|name| self.reading.field(name)).collect();
        let mapping = &source.mapping;
        let mut params = json!({"fields": fields, "time": mapping.time, "messages": mapping.messages, "units": TIME_UNITS, key: own});
        params["constants"] = json!(mapping.constants);
        if self.names.iter().any(|name| derived.provides(name)) {
            params["derived"] = derived.as_params();
        }
        params
    }
}

/// Whether the operator holds for a left side that is less, equal and greater.
pub fn accepted(operator: Operator) -> [bool; 3] {
    [Ordering::Less, Ordering::Equal, Ordering::Greater].map(|ordering| operator.accepts(ordering))
}

/// JSON would round an integer past 64 bits.
fn exactly(number: Number) -> Value {
    match number {
        Number::Integer(value) if i64::try_from(value).is_err() => value.to_string().into(),
        _ => number.to_json(),
    }
}

/// A number that a script gave.
pub fn read_number(value: &Value) -> Option<Number> {
    value.as_number()?.as_i128().map(Number::Integer).or_else(|| Number::from_float(value.as_f64()?))
}

fn automaton(pattern: &LikePattern) -> Result<Automaton> {
    let regex = regex_syntax::ParserBuilder::new().utf8(false).build().parse(&pattern.as_regex());
    regex.ok().and_then(|regex| Automaton::new(&regex)).ok_or_else(|| {
        Error::invalid_input("A LIKE pattern is too complex to send to a cluster. Shorten it, or use fewer _ after %.")
    })
}
