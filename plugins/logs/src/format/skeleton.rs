//! A program's JSON lines differ in their values far more than in their keys. A line's *skeleton* is the text
//! between its values, and checking a line against known skeletons is several times faster than parsing it.
//!
//! A line fits only if [`json::members`] would find the same members in it. Any other line is left to the parser.

use std::num::NonZero;

use wide::u8x16;

use super::Span;
use super::json::{self, Kind, Member};
use crate::bytes::{find, lanes};

const LANES: usize = 16;
/// A gap, and the start of the value after it.
const WINDOW: usize = 3 * LANES;
const SLOTS: usize = 64;
const DEEPEST: usize = 8;
const MOST_STEPS: usize = 2 * SLOTS;
const MOST_LESSONS: u32 = 128;
/// Each line costs one credit and each fit earns a few, so the matching stops in a log where few lines fit.
const MOST_CREDIT: u32 = 4096;
const REWARD: u32 = 4;

/// A member at any depth, with its dotted path.
pub struct Field {
    pub path: Vec<u8>,
    pub member: Member,
    pub is_nested: bool,
}

/// How much of a line its skeleton covers.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// Up to the field at this index.
    Through(usize),
    Whole,
}

/// Known skeletons, each with its user's notes. Skeletons that start alike share their first steps.
pub struct Skeletons<Notes> {
    first: Link<Notes>,
    values: Values,
    lessons: u32,
    credit: u32,
}

/// The state of one match, which ends up holding where the line's values are.
pub struct Values {
    spans: [Span; SLOTS],
    pub has_escapes: bool,
    /// Where the matching starts. As a fifth argument it would go through the stack, which stalls in the sandbox.
    from: usize,
    /// The end of the text and then line feeds, so that a window can start anywhere in the text.
    tail: [u8; 2 * WINDOW],
}

type Link<Notes> = Option<Box<Node<Notes>>>;

struct Node<Notes> {
    step: Step,
    next: Link<Notes>,
    /// What to try if the step does not fit.
    other: Link<Notes>,
    /// They are set on a skeleton's last node.
    notes: Option<Notes>,
}

/// Fixed text, and the value after it. [`Kind::Object`] stands for no value, since members have their own steps.
#[derive(Clone, Copy, PartialEq)]
struct Step {
    gap: [u8; LANES],
    length: u8,
    kind: Kind,
    slot: u8,
}

impl Values {
    /// The value of the field at `index`. For an object it is only the opening brace.
    #[inline(always)]
    pub fn span(&self, index: u8) -> Span {
        self.spans[usize::from(index) % SLOTS]
    }
}

impl<Notes> Default for Skeletons<Notes> {
    fn default() -> Self {
        let values = Values { spans: [Span::default(); _], has_escapes: false, from: 0, tail: [b'\n'; _] };
        Self { first: None, values, lessons: 0, credit: MOST_CREDIT }
    }
}

impl<Notes> Skeletons<Notes> {
    /// Matches the first line of `text`, from its start or from the end of a top-level member.
    #[inline(always)]
    pub fn fit(&mut self, text: &[u8], from: usize) -> Option<(&Notes, &Values)> {
        self.credit = self.credit.checked_sub(1)?;
        self.values.from = from;
        self.values.tail[..WINDOW].copy_from_slice(text.last_chunk::<WINDOW>()?);
        let notes = follow(self.first.as_deref()?, text, &mut self.values)?;
        self.credit = MOST_CREDIT.min(self.credit + REWARD);
        Some((notes, &self.values))
    }

    /// Learns a line that did not fit. `study` is given its fields after `from`.
    #[inline(never)]
    pub fn learn(&mut self, text: &[u8], from: usize, study: impl FnOnce(&[Field]) -> Option<(Extent, Notes)>) {
        if self.lessons == MOST_LESSONS || text.len() < WINDOW {
            return;
        }
        self.lessons += 1;
        let (line, mut fields) = (&text[..find(text, 0, b'\n')], Vec::new());
        let end = list_fields(line, 0, &[], 0, &mut fields);
        fields.retain(|field| field.member.key.start() > from);
        let Some((extent, notes)) = study(&fields) else { return };
        let steps = match extent {
            Extent::Through(last) => steps(line, from, &fields[..=last], None),
            Extent::Whole if end.and_then(|end| line.get(end)) == Some(&b'}') => steps(line, from, &fields, end),
            Extent::Whole => None,
        };
        if let Some(steps) = steps {
            insert(&mut self.first, &steps, notes);
        }
    }
}

#[inline(never)]
fn follow<'a, Notes>(mut node: &'a Node<Notes>, text: &[u8], values: &mut Values) -> Option<&'a Notes> {
    let mut at = values.from;
    values.has_escapes = false;
    loop {
        let end = node.step.take(text, at, values);
        let link = if end.is_some() { &node.next } else { &node.other };
        let Some(next) = link else { return end.and(node.notes.as_ref()) };
        (node, at) = (next, end.unwrap_or(at));
    }
}

impl Step {
    /// Notes where the value is, and returns where the next gap starts.
    #[inline(always)]
    fn take(&self, text: &[u8], at: usize, values: &mut Values) -> Option<usize> {
        let (window, length) = (window(text, &values.tail, at)?, usize::from(self.length).min(LANES));
        if (lanes(window.first_chunk()?).simd_eq(lanes(&self.gap)).to_bitmask().trailing_ones() as usize) < length {
            return None;
        }
        let (value, start) = (window[length..].first_chunk()?, at + length);
        let slot = usize::from(self.slot) % SLOTS;
        if self.kind == Kind::Quoted {
            let length = first_stop(value, string_stops);
            let end = match value.get(length) {
                Some(b'"') => start + length,
                _ => string_end(text, start + length, values)?.get(),
            };
            values.spans[slot] = Span::new(start, end);
            return Some(end + 1);
        }
        values.spans[slot] = match self.kind {
            Kind::Bare => Span::new(start, start + bare_length(value)?.get()),
            Kind::Array => Span::new(start - 1, array_end(text, start - 1)?.get()),
            _ => Span::new(start - 1, start),
        };
        Some(values.spans[slot].end())
    }
}

#[inline(always)]
fn window<'a>(text: &'a [u8], tail: &'a [u8; 2 * WINDOW], at: usize) -> Option<&'a [u8; WINDOW]> {
    let rest = text.get(at..)?;
    rest.first_chunk().or_else(|| tail[WINDOW - rest.len()..].first_chunk())
}

/// The index of the first byte that `stops` marks, or else the length.
#[inline(always)]
fn first_stop(bytes: &[u8; 2 * LANES], stops: impl Fn(&[u8; LANES]) -> u32) -> usize {
    let halves = bytes.as_chunks().0;
    match stops(&halves[0]) {
        0 => LANES + (stops(&halves[1]) | 1 << LANES).trailing_zeros() as usize,
        found => found.trailing_zeros() as usize,
    }
}

#[inline(always)]
fn string_stops(bytes: &[u8; LANES]) -> u32 {
    let is = |byte: u8| lanes(bytes).simd_eq(u8x16::splat(byte));
    (is(b'"') | is(b'\\') | is(b'\n')).to_bitmask()
}

/// The index of the closing quote, if it is on this line.
#[inline(never)]
fn string_end(text: &[u8], mut at: usize, values: &mut Values) -> Option<NonZero<usize>> {
    loop {
        let thirds = window(text, &values.tail, at)?.as_chunks().0;
        let stops = |third: usize| u64::from(string_stops(&thirds[third])) << (third * LANES);
        let found = stops(0) | stops(1) | stops(2);
        if found == 0 {
            at += WINDOW;
            continue;
        }
        at += found.trailing_zeros() as usize;
        match *text.get(at..)? {
            [b'"', ..] => return NonZero::new(at),
            [b'\\', escaped, ..] if escaped != b'\n' => values.has_escapes = true,
            _ => return None,
        }
        at += 2;
    }
}

/// Only a plain number or word fits. A quote or a bracket in it would move the end of the object round it.
#[inline(never)]
fn bare_length(value: &[u8; 2 * LANES]) -> Option<NonZero<usize>> {
    let length = first_stop(value, |bytes| {
        let excess =
            |bytes: u8x16, low: u8, high: u8| (bytes - u8x16::splat(low)).saturating_sub(u8x16::splat(high - low));
        let lower_case = lanes(bytes) | u8x16::splat(b'a' - b'A');
        excess(lanes(bytes), b'-', b'9').min(excess(lower_case, b'a', b'z')).simd_eq(u8x16::splat(0)).to_bitmask()
            ^ u32::from(u16::MAX)
    });
    NonZero::new(length).filter(|_| matches!(value.get(length), Some(b',' | b'}')))
}

#[inline(never)]
fn array_end(text: &[u8], start: usize) -> Option<NonZero<usize>> {
    NonZero::new(json::nested_end(text, start)).filter(|end| end.get() < find(text, start, b'\n'))
}

/// Lists an object's fields in the order of the text, and returns where its members end, unless there are too many.
#[inline(never)]
fn list_fields(line: &[u8], start: usize, prefix: &[u8], depth: usize, fields: &mut Vec<Field>) -> Option<usize> {
    let (mut members, mut end) = (json::members(line, start), start + 1);
    while let Some(member) = members.next() {
        if fields.len() == SLOTS - 1 || depth == DEEPEST {
            return None;
        }
        end = members.position();
        let path = [prefix, member.key.of(line)].concat();
        let inner_prefix = (member.kind == Kind::Object).then(|| [&path[..], b"."].concat());
        fields.push(Field { path, member, is_nested: depth > 0 });
        if let Some(prefix) = inner_prefix {
            list_fields(line, member.value.start(), &prefix, depth + 1, fields)?;
        }
    }
    Some(end)
}

/// The steps from `at` through the fields, and on to the closing brace if `brace` is given.
#[inline(never)]
fn steps(line: &[u8], mut at: usize, fields: &[Field], brace: Option<usize>) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    let values = fields.iter().map(|field| (field.member.kind, field.member.value));
    for (slot, (kind, value)) in values.chain(brace.map(|at| (Kind::Object, Span::new(at, at)))).enumerate() {
        let (gap_end, end) = match kind {
            Kind::Quoted => (value.start(), value.end() + 1),
            Kind::Bare if value.of(line).iter().all(|byte| !b"\"{[]".contains(byte)) => (value.start(), value.end()),
            Kind::Bare => return None,
            Kind::Array => (value.start() + 1, value.end()),
            Kind::Object => (value.start() + 1, value.start() + 1),
        };
        let gap = line.get(at..gap_end).filter(|gap| !gap.contains(&b'\\'))?;
        if steps.len() + gap.len() / LANES > MOST_STEPS {
            return None;
        }
        for part in gap.chunks(LANES) {
            let mut step = Step { gap: [0; _], length: part.len() as u8, kind: Kind::Object, slot: slot as u8 };
            step.gap[..part.len()].copy_from_slice(part);
            steps.push(step);
        }
        steps.last_mut()?.kind = kind;
        at = end;
    }
    Some(steps)
}

fn insert<Notes>(mut link: &mut Link<Notes>, steps: &[Step], notes: Notes) {
    let mut rest = steps;
    while let [step, after @ ..] = rest {
        let node = link.get_or_insert_with(|| Box::new(Node { step: *step, next: None, other: None, notes: None }));
        if node.step != *step {
            link = &mut node.other;
        } else if after.is_empty() {
            node.notes = Some(notes);
            return;
        } else {
            (link, rest) = (&mut node.next, after);
        }
    }
}
