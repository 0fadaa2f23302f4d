//! Which fields the matches have, and their commonest values, in bounded memory.

use std::cmp::Reverse;

use cubby_sdk::Result;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_bytes::{ByteBuf, Bytes};

use super::extract::Extract;
use super::row::{BUILT_IN, Subject, write_value};
use super::{Dropped, Number};
use crate::format::walk::{Form, Value, Visitor, Walker};

pub const MOST_FIELDS: usize = 1000;
/// How many of a field's commonest values a source gives.
pub const MOST_VALUES_GIVEN: usize = 8;
/// The values that are kept for all fields together, and the bounds of one field's share.
const VALUE_BUDGET: usize = 32_768;
const VALUES_PER_FIELD: (usize, usize) = (32, 2048);
/// Longer names and values are not counted.
const LONGEST: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Detail {
    /// A source may leave out all but each field's name.
    Names,
    Values,
}

/// What a source knows of the fields of the matches.
#[derive(Debug, Default)]
pub struct FieldList {
    pub total: u64,
    pub dropped: Dropped,
    /// In no order.
    pub fields: Vec<FieldSummary>,
    /// What is not exact, each a whole sentence.
    pub approximate: Vec<String>,
}

#[derive(Debug, Default)]
pub struct FieldSummary {
    pub name: String,
    /// `number`, `boolean`, `array`, `string`, or `mixed` for numbers among other values.
    pub kind: &'static str,
    /// How many matches have it.
    pub count: u64,
    /// The least and the greatest of its numbers.
    pub range: Option<(Number, Number)>,
    /// The commonest first, not yet masked.
    pub values: Vec<(String, u64)>,
    /// Whether the counts of its values may be too low.
    pub is_approximate: bool,
}

/// How many values a field has, and how many of them are of each kind.
pub struct Kinds {
    pub count: u64,
    pub numbers: u64,
    pub booleans: u64,
    pub arrays: u64,
}

impl Kinds {
    /// A few hex ids are all digits by chance.
    pub fn has_numbers(&self) -> bool {
        self.numbers * 10 >= self.count
    }

    pub fn name(&self) -> &'static str {
        let kinds = [(self.numbers, "number"), (self.booleans, "boolean"), (self.arrays, "array")];
        let only_kind = kinds.into_iter().find(|(count, _)| *count == self.count).map(|(_, kind)| kind);
        only_kind.unwrap_or(if self.has_numbers() { "mixed" } else { "string" })
    }
}

pub fn too_many_fields() -> String {
    format!("Only the first {MOST_FIELDS} fields that were met are counted. Narrow the filter to see others.")
}

#[derive(Default, Serialize, Deserialize)]
struct FieldTally {
    count: u64,
    numbers: u64,
    booleans: u64,
    arrays: u64,
    range: Option<(Number, Number)>,
    values: HashMap<ByteBuf, u64>,
    is_approximate: bool,
    /// The number of the last entry that had it.
    last_entry: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Census {
    total: u64,
    fields: HashMap<ByteBuf, FieldTally>,
    has_more_fields: bool,
}

pub struct Reader {
    detail: Detail,
    extract: Option<Extract>,
    walker: Walker,
    buffer: Vec<u8>,
}

struct Counter<'a> {
    census: &'a mut Census,
    detail: Detail,
    buffer: &'a mut Vec<u8>,
}

impl Reader {
    pub fn new(detail: Detail, extract: Option<&str>) -> Result<Self> {
        let extract = extract.map(Extract::new).transpose()?;
        Ok(Self { detail, extract, walker: Walker::default(), buffer: Vec::new() })
    }

    pub fn add(&mut self, subject: Subject, census: &mut Census) {
        census.total += 1;
        let mut counter = Counter { census, detail: self.detail, buffer: &mut self.buffer };
        if let Some(extract) = &mut self.extract {
            extract.run(subject.entry);
            for (group, name) in extract.groups() {
                counter.count(name.as_bytes(), extract.value(group).map(Value::plain));
            }
        }
        counter.count(b"service", Some(Value::plain(subject.service.as_bytes())));
        counter.count(b"level", subject.entry.head.level.map(|level| Value::plain(level.name().as_bytes())));
        counter.count(b"file", Some(Value::plain(subject.file.as_bytes())));
        subject.walk(&mut self.walker, &mut counter);
    }
}

impl Counter<'_> {
    /// Only the first call for a name counts in each entry, even if it has no value.
    fn count(&mut self, name: &[u8], value: Option<Value>) {
        let Census { total, fields, has_more_fields } = &mut *self.census;
        let field_count = fields.len();
        let field = match fields.get_mut(Bytes::new(name)) {
            Some(field) => field,
            None if field_count < MOST_FIELDS && name.len() <= LONGEST => {
                fields.entry(name.to_vec().into()).or_default()
            }
            None => return *has_more_fields = true,
        };
        let is_first = std::mem::replace(&mut field.last_entry, *total) != *total;
        let Some(value) = value.filter(|_| is_first) else { return };
        field.count += 1;
        if self.detail == Detail::Values {
            self.buffer.clear();
            write_value(value, self.buffer);
            field.add(self.buffer, value.form);
            field.trim(field_count);
        }
    }
}

impl Visitor for Counter<'_> {
    fn wants(&self, _: &[u8]) -> bool {
        true
    }

    fn field(&mut self, path: &[u8], value: Value) {
        // The built-in fields stand for those that are shown apart.
        if value.form == Form::Object || value.is_apart && self.detail == Detail::Values {
            return;
        }
        if BUILT_IN.iter().any(|name| name.as_bytes() == path) {
            self.count(&[b".", path].concat(), Some(value).filter(|value| !value.is_apart));
        } else {
            self.count(path, Some(value));
        }
    }
}

impl FieldTally {
    fn add(&mut self, text: &[u8], form: Form) {
        if let Some(number) = Number::parse(text) {
            self.numbers += 1;
            self.widen((number, number));
        }
        self.booleans += u64::from(matches!(text, b"true" | b"false"));
        self.arrays += u64::from(form == Form::Array);
        if let Some(count) = self.values.get_mut(Bytes::new(text)) {
            *count += 1;
        } else if text.len() <= LONGEST {
            self.values.insert(text.to_vec().into(), 1);
        }
    }

    fn widen(&mut self, (least, most): (Number, Number)) {
        let range = self.range.get_or_insert((least, most));
        if least.compare(range.0).is_lt() {
            range.0 = least;
        }
        if most.compare(range.1).is_gt() {
            range.1 = most;
        }
    }

    /// Past its share, forgets the rarer half of its values.
    #[inline]
    fn trim(&mut self, field_count: usize) {
        let most = (VALUE_BUDGET / field_count.max(1)).clamp(VALUES_PER_FIELD.0, VALUES_PER_FIELD.1);
        if self.values.len() > most {
            let mut counts: Vec<u64> = self.values.values().copied().collect();
            let threshold = *counts.select_nth_unstable_by_key(most / 2, |count| Reverse(*count)).1;
            self.values.retain(|_, count| *count > threshold);
            self.is_approximate = true;
        }
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.numbers += other.numbers;
        self.booleans += other.booleans;
        self.arrays += other.arrays;
        self.is_approximate |= other.is_approximate;
        if let Some(range) = other.range {
            self.widen(range);
        }
        for (value, count) in other.values {
            *self.values.entry(value).or_default() += count;
        }
    }

    fn finish(self, name: &[u8]) -> FieldSummary {
        let kinds = Kinds { count: self.count, numbers: self.numbers, booleans: self.booleans, arrays: self.arrays };
        let mut values: Vec<(String, u64)> =
            self.values.into_iter().map(|(value, count)| (String::from_utf8_lossy(&value).into(), count)).collect();
        values.sort_unstable_by(|left, right| right.1.cmp(&left.1).then_with(|| left.0.cmp(&right.0)));
        values.truncate(MOST_VALUES_GIVEN);
        FieldSummary {
            name: String::from_utf8_lossy(name).into(),
            kind: kinds.name(),
            count: self.count,
            range: self.range.filter(|_| kinds.has_numbers()),
            values,
            is_approximate: self.is_approximate,
        }
    }
}

impl Census {
    pub fn merge(&mut self, other: Self) {
        self.total += other.total;
        self.has_more_fields |= other.has_more_fields;
        for (name, theirs) in other.fields {
            let field_count = self.fields.len();
            if field_count >= MOST_FIELDS && !self.fields.contains_key(&name) {
                self.has_more_fields = true;
                continue;
            }
            let ours = self.fields.entry(name).or_default();
            ours.merge(theirs);
            ours.trim(field_count);
        }
    }

    pub fn finish(self) -> FieldList {
        let present = self.fields.into_iter().filter(|(_, field)| field.count > 0);
        let fields = present.map(|(name, field)| field.finish(&name)).collect();
        let mut approximate = Vec::new();
        if self.has_more_fields {
            approximate.push(too_many_fields());
        }
        FieldList { total: self.total, dropped: Dropped::default(), fields, approximate }
    }
}
