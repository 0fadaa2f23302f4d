//! The values that one entry has for the fields that a query names.

use cubby_sdk::Result;

use super::extract::Extract;
use super::{Number, headline, patterns};
use crate::bytes::find;
use crate::entries::RawEntry;
use crate::format::walk::{Form, Value, Visitor, Walker};
use crate::format::{Format, KnownFields, Layouts, decode, fields};
use crate::short::{Cell, Short};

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
    #[inline(always)]
    fn has_outer_fields(&self) -> bool {
        !self.labels.is_empty() || self.entry.outer.is_some()
    }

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

/// The values of a row of few and short fields, as they are written. Rows with one signature have the same values.
pub type Signature = [Short; 3];

/// Where a field comes from, unless it is a key that the entry wrote.
#[derive(Clone, Copy)]
enum Provider {
    Service,
    Level,
    Message,
    Pattern,
    File,
    /// A group of `extract`.
    Group(usize),
}

#[derive(Default)]
struct Column {
    name: String,
    value: Cell,
    /// Whether any entry so far had a value.
    was_seen: bool,
}

#[derive(Default)]
pub struct Row {
    values: Values,
    /// Each with its column.
    providers: Vec<(Provider, usize)>,
    extract: Option<Extract>,
    known: Box<KnownFields>,
    walker: Walker,
    scratch: Vec<u8>,
}

#[derive(Default)]
struct Values {
    columns: Vec<Column>,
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
        let Values { columns, keys, .. } = &mut self.values;
        if let Some(known) = columns.iter().position(|column| column.name == name) {
            return Slot(known);
        }
        let slot = columns.len();
        columns.push(Column { name: name.into(), ..Column::default() });
        let provider = match (self.extract.as_ref().and_then(|extract| extract.group(name)), name) {
            (Some(group), _) => Provider::Group(group),
            (_, "service") => Provider::Service,
            (_, "level") => Provider::Level,
            (_, "message") => Provider::Message,
            (_, "pattern") => Provider::Pattern,
            (_, "file") => Provider::File,
            _ => {
                let key = name.strip_prefix('.').filter(|key| BUILT_IN.contains(key)).unwrap_or(name);
                keys.push((key.into(), slot));
                *self.known = KnownFields::new(keys.clone());
                return Slot(slot);
            }
        };
        self.providers.push((provider, slot));
        Slot(slot)
    }

    /// Whether the field's value, when it has one, is text that the entry itself holds.
    pub fn is_written(&self, slot: Slot) -> bool {
        self.values.keys.iter().any(|(key, column)| *column == slot.0 && key != b"route")
    }

    pub fn mark_seen(&mut self, slot: Slot) {
        self.values.columns[slot.0].was_seen = true;
    }

    /// The fields that some entry had.
    pub fn seen(&self) -> impl Iterator<Item = &str> {
        self.values.columns.iter().filter(|column| column.was_seen).map(|column| column.name.as_str())
    }

    #[inline(always)]
    pub fn read(&mut self, subject: &Subject) {
        if !self.values.keys.is_empty() && self.pick_keys(subject).is_none() {
            self.walk_keys(subject);
        }
        if let Some(extract) = &mut self.extract
            && self.providers.iter().any(|(provider, _)| matches!(provider, Provider::Group(_)))
        {
            extract.run(subject.entry);
        }
        for index in 0..self.providers.len() {
            self.provide(index, subject);
        }
    }

    /// Writes the entry's signature, if it has one. That costs less than reading the row.
    #[inline(always)]
    pub fn sign(&mut self, subject: &Subject, signature: &mut Signature) -> Option<()> {
        let entry = subject.entry;
        for &(provider, column) in &self.providers {
            let text = match (provider, entry.head.level) {
                (Provider::Service, _) => subject.service,
                (Provider::Level, Some(level)) => level.name(),
                _ => return None,
            };
            *signature.get_mut(column)? = Short::of(text.as_bytes())?;
        }
        if self.values.keys.is_empty() {
            return Some(());
        }
        if subject.has_outer_fields() {
            return None;
        }
        self.known.pick(
            entry.head,
            entry.text,
            #[inline(always)]
            |column, value| {
                *signature.get_mut(column)? = match value {
                    Some(value) => Short::of(value.written)?.of_kind(value.form as u8),
                    None => Short::default(),
                };
                Some(())
            },
        )
    }

    #[inline(always)]
    fn pick_keys(&mut self, subject: &Subject) -> Option<()> {
        if subject.has_outer_fields() {
            return None;
        }
        let columns = &mut self.values.columns;
        self.known.pick(subject.entry.head, subject.entry.text, |column, value| {
            match value {
                Some(value) => columns[column].set(value.written, value.form),
                None => columns[column].value.clear(),
            }
            Some(())
        })
    }

    #[inline(never)]
    fn walk_keys(&mut self, subject: &Subject) {
        let values = &mut self.values;
        for column in &mut values.columns {
            column.value.clear();
        }
        values.keys_left = values.keys.len();
        subject.walk(&mut self.walker, values);
    }

    #[inline(always)]
    fn provide(&mut self, index: usize, subject: &Subject) {
        let (provider, column) = self.providers[index];
        let (column, entry) = (&mut self.values.columns[column], subject.entry);
        let text = match provider {
            Provider::Service => Some(subject.service.as_bytes()),
            Provider::Level => entry.head.level.map(|level| level.name().as_bytes()),
            Provider::File => Some(subject.file.as_bytes()),
            Provider::Message => Some(message(entry, &mut self.scratch)),
            Provider::Group(group) => self.extract.as_ref().and_then(|extract| extract.value(group)),
            Provider::Pattern => return column.set_pattern(entry, &mut self.scratch),
        };
        match text {
            Some(text) => column.set(text, Form::Plain),
            None => column.value.clear(),
        }
    }

    #[inline]
    pub fn cell(&self, slot: Slot) -> &Cell {
        &self.values.columns[slot.0].value
    }

    #[inline]
    pub fn text(&self, slot: Slot) -> Option<&[u8]> {
        self.cell(slot).get()
    }

    #[inline]
    pub fn number(&self, slot: Slot) -> Option<Number> {
        Number::parse(self.text(slot)?)
    }
}

impl Column {
    /// It has no loop, so the sandbox keeps its values in registers.
    #[inline(never)]
    fn set(&mut self, written: &[u8], form: Form) {
        self.was_seen = true;
        if form == Form::Plain || form == Form::Scalar && Short::of(written).is_some_and(Short::is_like_digits) {
            self.value.set(written);
        } else {
            self.convert(written, form);
        }
    }

    #[inline(never)]
    fn convert(&mut self, written: &[u8], form: Form) {
        write_value(Value { written, form, is_apart: false }, self.value.rewrite());
    }

    #[inline(never)]
    fn set_pattern(&mut self, entry: &RawEntry, scratch: &mut Vec<u8>) {
        let text = headline(entry, scratch);
        patterns::write_pattern(text, patterns::kept_tail(entry.head, text), self.value.rewrite());
        self.was_seen = true;
    }
}

/// The message proper with its continuation lines, and without a record's other fields.
#[inline(never)]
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
#[inline]
pub fn write_value(value: Value, out: &mut Vec<u8>) {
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
            ends_there && key.starts_with(path) && self.columns[*column].value.get().is_none()
        })
    }

    #[inline]
    fn field(&mut self, path: &[u8], value: Value) {
        for (key, column) in &self.keys {
            let column = &mut self.columns[*column];
            if column.value.get().is_none() && key == path {
                column.set(value.written, value.form);
                self.keys_left -= 1;
            }
        }
    }

    #[inline]
    fn is_done(&self) -> bool {
        self.keys_left == 0
    }
}
