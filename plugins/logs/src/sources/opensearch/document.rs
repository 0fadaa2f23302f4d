//! A hit as an entry.

use serde_json::Value;

use super::dsl::text_of;
use super::mapping::Role;
use super::text::Term;
use super::{OpenSearch, levels, services};
use crate::format::decode::strip_codes;
use crate::level::Level;
use crate::query::{Entry, Excerpt, Place, write_headline};
use crate::time::{self, Nanos};

pub struct Document {
    pub time: Option<Nanos>,
    pub level: Option<Level>,
    pub service: String,
    pub index: String,
    pub id: String,
    message: String,
    /// The other fields, by dotted path.
    rest: Vec<(String, Value)>,
}

fn flatten(path: &str, value: &Value, fields: &mut Vec<(String, Value)>) {
    let Value::Object(members) = value else { return fields.push((path.into(), value.clone())) };
    for (key, member) in members {
        flatten(&if path.is_empty() { key.clone() } else { format!("{path}.{key}") }, member, fields);
    }
}

/// Removes the first of these fields that `read` accepts.
fn take<T>(fields: &mut Vec<(String, Value)>, paths: &[String], read: impl Fn(&str, String) -> Option<T>) -> Option<T> {
    paths.iter().find_map(|path| {
        let at = fields.iter().position(|(other, value)| other == path && !value.is_null())?;
        let value = &fields[at].1;
        let found =
            read(path, text_of(value.as_array().filter(|items| items.len() == 1).map_or(value, |one| &one[0])))?;
        fields.remove(at);
        Some(found)
    })
}

/// The first of a role's indexed values that `read` accepts.
fn indexed<T>(hit: &Value, role: &Role, read: impl Fn(&str, String) -> Option<T>) -> Option<T> {
    role.columns.iter().find_map(|column| read(&column.path, column.read(hit["fields"][&column.field].get(0)?)))
}

impl OpenSearch {
    pub(super) fn document(&self, hit: &Value) -> Document {
        let (mapping, mut rest) = (&self.mapping, Vec::new());
        hit.get("_source").inspect(|source| flatten("", source, &mut rest));
        rest.retain(|(path, _)| *path != mapping.time);
        let filled = |_: &str, text: String| Some(text).filter(|text| !text.is_empty());
        let time = hit["fields"][&mapping.time][0].as_str().and_then(|time| time.parse().ok());
        let read_level = |path: &str, text: String| levels::read(path, &text);
        let service =
            take(&mut rest, &mapping.service.paths, filled).or_else(|| indexed(hit, &mapping.service, filled));
        Document {
            time: time.map(time::from_timestamp),
            level: take(&mut rest, &mapping.level.paths, read_level)
                .or_else(|| indexed(hit, &mapping.level, read_level)),
            service: service.as_deref().map_or(&*self.client.name, services::plain).into(),
            index: text_of(&hit["_index"]),
            id: text_of(&hit["_id"]),
            message: take(&mut rest, &mapping.messages, |_, text| Some(text)).unwrap_or_default(),
            rest,
        }
    }
}

impl Document {
    /// The message and then `key=value` pairs, as a line of JSON in a file is shown.
    pub fn text(&self) -> Vec<u8> {
        let pair = |(path, value): &(String, Value)| match value.as_str() {
            Some(text) if text.is_empty() || text.contains(' ') => format!(" {path}=\"{text}\""),
            _ => format!(" {path}={}", text_of(value)),
        };
        let pairs: String = self.rest.iter().map(pair).collect();
        let message = self.message.trim_ascii_end();
        let mut text =
            if message.is_empty() { pairs.trim_start().into() } else { [message, &pairs].concat() }.into_bytes();
        strip_codes(&mut text);
        text
    }

    pub fn has_message(&self) -> bool {
        !self.message.is_empty()
    }

    /// Without the other fields, unless there is nothing else.
    pub fn bare_message(&self) -> Vec<u8> {
        let mut message = if self.message.is_empty() { self.text() } else { self.message.trim_ascii_end().into() };
        strip_codes(&mut message);
        message
    }

    /// The one line that stands for it among the patterns.
    pub fn headline(&self) -> Vec<u8> {
        let mut headline = Vec::new();
        write_headline(&self.bare_message(), &[], &self.text(), &mut headline);
        headline
    }

    pub fn whole_message(&self) -> Excerpt {
        Excerpt::whole(&self.text())
    }

    pub fn into_entry(self, key: String, terms: &[Term]) -> Entry {
        let find = |text: &str| terms.iter().find_map(|term| Some(term.regex.find(text)?.start()));
        Entry {
            time: self.time,
            time_inferred: false,
            level: self.level,
            message: Excerpt::new(&self.text(), find),
            service: self.service,
            place: Place::Document { index: self.index, id: self.id },
            key,
        }
    }
}
