//! The values that one entry has for the fields that a query names.

use std::ops::Range;

use cubby_sdk::Result;

use super::extract::Extract;
use super::{Number, headline, patterns};
use crate::bytes::find;
use crate::entries::RawEntry;
use crate::format::walk::{Form, Value, Visitor, Walker};
use crate::format::{Format, KnownFields, Layouts, decode, fields};
use crate::short::{self, Short};

/// The fields that every entry has. Its own key of such a name is reached with a dot before it.
pub const BUILT_IN: [&str; 5] = ["service", "level", "message", "pattern", "file"];

/// A field that a source gives all the entries of a log, such as their container.
pub type Label = (&'static str, String);

/// An entry, with what only its source knows of it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub entry: &'a RawEntry<'a>,
    pub service: &'a str,
    pub file: &'a str,
    pub labels: &'a [Label],
    pub layouts: &'a Layouts,
}

impl Subject<'_> {
    /// The labels, then the entry's own fields, and then its envelope's.
    #[inline]
    pub fn walk(&self, walker: &mut Walker, visitor: &mut impl Visitor) {
        for (name, value) in self.labels {
            visitor.field(name.as_bytes(), Value::plain(value.as_bytes()));
        }
        walker.walk(self.entry.head, self.entry.text, self.layouts, visitor);
        if let Some(outer) = self.entry.outer.filter(|_| !visitor.is_done()) {
            walker.walk(&outer.head, &outer.line, self.layouts, visitor);
        }
    }
}

/// A field's place in a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slot(usize);

enum Provider {
    Service,
    Level,
    Message,
    Pattern,
    File,
    /// A group of `extract`.
    Group(usize),
    /// A key that the entry wrote.
    Key,
}

struct Column {
    name: String,
    provider: Provider,
    /// Whether any entry so far had a value.
    was_seen: bool,
}

#[derive(Default)]
pub struct Row {
    columns: Vec<Column>,
    extract: Option<Extract>,
    values: Values,
    known: Box<KnownFields>,
    walker: Walker,
    scratch: Vec<u8>,
}

#[derive(Default)]
struct Values {
    /// One for each column, within `bytes`.
    ranges: Vec<Option<Range<usize>>>,
    bytes: Vec<u8>,
    /// The paths to look for, each with its column.
    keys: Vec<(Vec<u8>, usize)>,
    keys_left: usize,
}

impl Row {
    pub fn new(extract: Option<&str>) -> Result<Self> {
        Ok(Self { extract: extract.map(Extract::new).transpose()?, ..Self::default() })
    }

    /// Has the row read this field from now on.
    pub fn slot(&mut self, name: &str) -> Slot {
        if let Some(known) = self.columns.iter().position(|column| column.name == name) {
            return Slot(known);
        }
        let provider = match (self.extract.as_ref().and_then(|extract| extract.group(name)), name) {
            (Some(group), _) => Provider::Group(group),
            (_, "service") => Provider::Service,
            (_, "level") => Provider::Level,
            (_, "message") => Provider::Message,
            (_, "pattern") => Provider::Pattern,
            (_, "file") => Provider::File,
            _ => Provider::Key,
        };
        let slot = self.columns.len();
        if matches!(provider, Provider::Key) {
            let key = name.strip_prefix('.').filter(|key| BUILT_IN.contains(key)).unwrap_or(name);
            self.values.keys.push((key.into(), slot));
            *self.known = KnownFields::new(self.values.keys.iter().map(|(key, _)| key.clone()).collect());
        }
        self.columns.push(Column { name: name.into(), provider, was_seen: false });
        self.values.ranges.push(None);
        Slot(slot)
    }

    /// Whether the field's value, when it has one, is text that the entry itself holds.
    pub fn is_written(&self, slot: Slot) -> bool {
        let column = &self.columns[slot.0];
        matches!(column.provider, Provider::Key) && column.name != "route"
    }

    pub fn mark_seen(&mut self, slot: Slot) {
        self.columns[slot.0].was_seen = true;
    }

    /// The fields that some entry had.
    pub fn seen(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|column| column.was_seen).map(|column| column.name.as_str())
    }

    pub fn read(&mut self, subject: Subject) {
        self.values.bytes.clear();
        if !self.values.keys.is_empty() && self.pick_keys(&subject).is_none() {
            self.walk_keys(&subject);
        }
        let (values, mut is_extracted) = (&mut self.values, false);
        for (column, range) in self.columns.iter_mut().zip(&mut values.ranges) {
            let out = &mut values.bytes;
            let start = out.len();
            let has_value = match column.provider {
                Provider::Key => {
                    column.was_seen |= range.is_some();
                    continue;
                }
                Provider::Service => {
                    short::append(subject.service.as_bytes(), out);
                    true
                }
                Provider::Level => append(subject.entry.head.level.map(|level| level.name().as_bytes()), out),
                Provider::File => append(Some(subject.file.as_bytes()), out),
                Provider::Message => append(Some(message(subject.entry, &mut self.scratch)), out),
                Provider::Pattern => {
                    let text = headline(subject.entry, &mut self.scratch);
                    patterns::write_pattern(text, patterns::kept_tail(subject.entry.head, text), out);
                    true
                }
                Provider::Group(group) => {
                    let Some(extract) = &mut self.extract else { continue };
                    if !std::mem::replace(&mut is_extracted, true) {
                        extract.run(subject.entry);
                    }
                    append(extract.value(group), out)
                }
            };
            column.was_seen |= has_value;
            *range = has_value.then_some(start..out.len());
        }
    }

    #[inline(always)]
    fn pick_keys(&mut self, subject: &Subject) -> Option<()> {
        if !subject.labels.is_empty() || subject.entry.outer.is_some() {
            return None;
        }
        let Values { ranges, bytes, keys, .. } = &mut self.values;
        self.known.pick(
            subject.entry.head,
            subject.entry.text,
            #[inline(always)]
            |key, value| {
                let start = bytes.len();
                if let Some(value) = value {
                    write_value(value, bytes);
                }
                ranges[keys[key].1] = value.is_some().then_some(start..bytes.len());
            },
        )
    }

    #[inline(never)]
    fn walk_keys(&mut self, subject: &Subject) {
        let values = &mut self.values;
        values.ranges.fill(None);
        values.bytes.clear();
        values.keys_left = values.keys.len();
        subject.walk(&mut self.walker, values);
    }

    #[inline]
    pub fn text(&self, slot: Slot) -> Option<&[u8]> {
        self.values.bytes.get(self.values.ranges[slot.0].clone()?)
    }

    #[inline]
    pub fn number(&self, slot: Slot) -> Option<Number> {
        Number::parse(self.text(slot)?)
    }
}

#[inline(never)]
fn append(value: Option<&[u8]>, out: &mut Vec<u8>) -> bool {
    short::append(value.unwrap_or_default(), out);
    value.is_some()
}

/// The message proper with its continuation lines, and without a record's other fields.
pub fn message<'a>(entry: &RawEntry, out: &'a mut Vec<u8>) -> &'a [u8] {
    let (head, text) = (entry.head, entry.text);
    if head.body.is_empty() || head.format == Format::Crash {
        fields::write_message(head, text, out);
        return out.trim_ascii_end();
    }
    let mut buffer = Vec::new();
    decode::decoded(head.format, head.body.of(text), &mut buffer).trim_ascii_end().clone_into(out);
    out.extend_from_slice(&text[find(text, head.body.end(), b'\n')..]);
    decode::strip_codes(out);
    out.trim_ascii_end()
}

/// Appends the text by which a value is compared and grouped.
#[inline(always)]
pub fn write_value(value: Value, out: &mut Vec<u8>) {
    let is_whole_number = || Short::of(value.written).is_some_and(Short::is_like_digits);
    if value.form == Form::Plain || value.form == Form::Scalar && is_whole_number() {
        short::append(value.written, out);
    } else {
        write_converted(value, out);
    }
}

#[inline(never)]
fn write_converted(value: Value, out: &mut Vec<u8>) {
    match value.form {
        Form::Escaped => decode::unescape(value.written, out),
        // `1.0` and `1` are the same JSON number. In a string they could be two versions.
        Form::Scalar if is_unusually_written(value.written) => match Number::parse(value.written) {
            Some(number) => out.extend_from_slice(number.to_string().as_bytes()),
            None => out.extend_from_slice(value.written),
        },
        _ => out.extend_from_slice(value.written),
    }
}

#[inline]
fn is_unusually_written(scalar: &[u8]) -> bool {
    match scalar {
        [b't' | b'f', ..] => false,
        [.., b'0'] if scalar.contains(&b'.') => true,
        _ => scalar.iter().any(|byte| matches!(byte, b'e' | b'E')),
    }
}

impl Visitor for Values {
    #[inline]
    fn wants(&self, path: &[u8]) -> bool {
        self.keys.iter().any(|(key, column)| {
            let ends_there = key.len() == path.len() || key.get(path.len()) == Some(&b'.');
            ends_there && key.starts_with(path) && self.ranges[*column].is_none()
        })
    }

    #[inline]
    fn field(&mut self, path: &[u8], value: Value) {
        for (key, column) in &self.keys {
            if self.ranges[*column].is_none() && key == path {
                let start = self.bytes.len();
                write_value(value, &mut self.bytes);
                self.ranges[*column] = Some(start..self.bytes.len());
                self.keys_left -= 1;
            }
        }
    }

    #[inline]
    fn is_done(&self) -> bool {
        self.keys_left == 0
    }
}
