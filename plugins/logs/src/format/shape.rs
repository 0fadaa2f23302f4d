//! Neighbouring lines mostly start alike but for their seconds. Recognising such a start gives
//! a line's time several times faster than reading it.

use std::ops::Range;

use wide::u8x16;

use super::formats::{json_line, logfmt_line};
use super::time::{Zone, stamp};
use super::{Format, Head, Layouts, Span, TimeAssumptions, header};
use crate::bytes::{find, lanes, skip};
use crate::level::Level;
use crate::time::{Nanos, SECOND};

const WIDTH: usize = 64;
/// A start, and room to load a fraction from anywhere in it.
type Window = [u8; WIDTH + 9];
const LEADS: usize = 8;
/// For each kind of first byte, letters of one case each get a slot of their own.
const SLOTS: usize = 32 * LEADS;
/// Where the seconds are in `2025-03-12T10:00:00`, and the last two in `1741773600`.
const ISO_SECONDS_AT: usize = 17;
const EPOCH_SECONDS_AT: usize = 8;

/// Learning a shape costs as much as reading several lines, so lines that keep changing get one
/// lesson in this many, after a first few.
const LINES_PER_LESSON: u32 = 32;
const MOST_CREDIT: u32 = 16 * LINES_PER_LESSON;

/// A line's start that is enough to make it a head, of this format and near this time.
pub struct Shape {
    /// Each byte must be from `lowest` to `lowest + range`.
    lowest: [u8; WIDTH],
    range: [u8; WIDTH],
    digits: Digits,
    /// The time of a line whose digits are all zero.
    base: Nanos,
    pub assumptions: TimeAssumptions,
    /// All that the start settles: the format, where the stamp is, and perhaps the level.
    pub head: Head,
    /// Whether one of the user's layouts may match a line that starts so.
    pub may_be_layout: bool,
}

/// Where the digits that vary are.
struct Digits {
    seconds_at: usize,
    fraction_at: usize,
    /// These keep the value of each digit that the fraction has: the first eight, and the ninth.
    masks: (u64, u8),
}

pub struct Shapes {
    /// By a line's first byte and its telling byte, so that no branch depends on which level a line has.
    slots: [Option<Box<Shape>>; SLOTS],
    /// Where the telling byte is, by the first byte. Writers whose lines are mixed may have a format each.
    telling: [u8; LEADS],
    credit: u32,
}

impl Default for Shapes {
    fn default() -> Self {
        Self { slots: [const { None }; SLOTS], telling: [0; LEADS], credit: MOST_CREDIT }
    }
}

impl Shapes {
    /// The shape and the time of the line that starts at `at`, if its shape is known.
    #[inline(always)]
    pub fn recognise(&self, text: &[u8], at: usize) -> Option<(&Shape, Nanos)> {
        let window: &Window = text.get(at..)?.first_chunk()?;
        let shape = self.slots[self.slot_of(window.first_chunk()?)].as_deref()?;
        let excess = |quarter: usize| {
            let load = |bytes: &[u8]| lanes(&bytes.as_chunks().0[quarter]);
            (load(window) - load(&shape.lowest)).saturating_sub(load(&shape.range))
        };
        let fits = (excess(0) | excess(1) | excess(2) | excess(3)) == u8x16::splat(0);
        fits.then(|| (shape, shape.base + shape.digits.value(window)))
    }

    /// Offers a head whose shape was not known.
    #[inline]
    pub fn offer(&mut self, line: &[u8], head: &Head, layouts: &Layouts) {
        self.credit += 1;
        if self.credit >= LINES_PER_LESSON {
            self.credit -= LINES_PER_LESSON;
            self.learn(line, head, layouts);
        }
    }

    /// Lines that a shape spared from being read pay for more lessons.
    #[inline]
    pub fn reward(&mut self, lines: usize) {
        self.credit = MOST_CREDIT.min(self.credit + 8 * lines as u32);
    }

    #[inline(never)]
    fn learn(&mut self, line: &[u8], head: &Head, layouts: &Layouts) {
        let Some(shape) = Shape::of(line, head, layouts) else { return };
        let rival = self.slots[self.slot_of(&shape.lowest)].as_ref();
        if let Some(telling) = rival.and_then(|rival| shape.first_difference(rival)) {
            self.telling[usize::from(line[0]) % LEADS] = telling as u8;
        }
        let slot = self.slot_of(&shape.lowest);
        self.slots[slot] = Some(Box::new(shape));
    }

    #[inline(always)]
    fn slot_of(&self, start: &[u8; WIDTH]) -> usize {
        let lead = usize::from(start[0]) % LEADS;
        32 * lead + usize::from(start[usize::from(self.telling[lead]) % WIDTH]) % 32
    }
}

impl Digits {
    #[inline(always)]
    fn value(&self, window: &Window) -> Nanos {
        let (seconds, fraction) = (&window[self.seconds_at % WIDTH..], &window[self.fraction_at % WIDTH..]);
        let seconds = u64::from(seconds[0] & 0xf) * 10 + u64::from(seconds[1] & 0xf);
        // Neighbouring digits are joined into pairs, those into fours, and those into one number.
        let mut eight = fraction.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes)) & self.masks.0;
        eight = (eight.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        eight = (eight.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        eight = eight.wrapping_mul(10_000 << 32 | 1) >> 32;
        seconds as Nanos * SECOND + (eight * 10 + u64::from(fraction[8] & self.masks.1)) as Nanos
    }
}

impl Shape {
    fn of(line: &[u8], head: &Head, layouts: &Layouts) -> Option<Self> {
        let (time, stamp) = (head.time.filter(|time| time.has_date())?, head.time_at.range());
        let fixed = line.get(..=last_needed(line, head).filter(|last| *last < WIDTH)?)?;
        let (seconds_at, most_tens, fraction) = varying_digits(&line[stamp.start..])?;
        let (seconds_at, fraction) =
            (stamp.start + seconds_at, stamp.start + fraction.start..stamp.start + fraction.end);
        if fraction.end > stamp.end {
            return None;
        }

        let (mut lowest, mut range, mut masks) = ([0; WIDTH], [u8::MAX; WIDTH], [0; 9]);
        lowest[..fixed.len()].copy_from_slice(fixed);
        range[..fixed.len()].fill(0);
        for digit in (seconds_at..seconds_at + 2).chain(fraction.clone()) {
            (lowest[digit], range[digit]) = (b'0', if digit == seconds_at { most_tens } else { 9 });
        }
        masks.get_mut(..fraction.len())?.fill(0xf);
        let [first_eight @ .., ninth] = masks;
        let digits =
            Digits { seconds_at, fraction_at: fraction.start, masks: (u64::from_le_bytes(first_eight), ninth) };

        let mut window: Window = [0; _];
        window[..fixed.len()].copy_from_slice(fixed);
        let mut head = Head { time_at: head.time_at, ..Head::new(head.format, Span::default()) };
        if head.format == Format::Text
            && let Some(word) = header::word_at(fixed, stamp.end).filter(|word| word.text.len() > 1)
        {
            (head.level, head.level_at) =
                word.marked_level().map_or((None, Span::default()), |level| (Some(level), word.at));
        }
        let start: Vec<_> = (0..fixed.len()).map(|at| lowest[at]..=lowest[at] + range[at]).collect();
        Some(Self {
            may_be_layout: layouts.may_match_start(&start),
            base: time.nanos - digits.value(&window),
            assumptions: time.assumptions,
            lowest,
            range,
            digits,
            head,
        })
    }

    /// The first byte outside their stamps that tells two shapes apart.
    fn first_difference(&self, other: &Self) -> Option<usize> {
        let is_fixed = |shape: &Self, at: usize| shape.range[at] == 0 && !shape.head.time_at.range().contains(&at);
        (0..WIDTH).find(|at| is_fixed(self, *at) && is_fixed(other, *at) && self.lowest[*at] != other.lowest[*at])
    }
}

/// The last byte on which a head's format and time depend.
fn last_needed(line: &[u8], head: &Head) -> Option<usize> {
    let stamp = head.time_at.range();
    match head.format {
        Format::Json => json_line::ends_at_time(line, head).then_some(stamp.end),
        Format::Logfmt => logfmt_line::ends_at_time(line, head).then_some(stamp.end),
        Format::Text if stamp.start == 0 => {
            // With seven digits it takes the whole line to rule out an envelope, and with a spaced zone PostgreSQL.
            let read = stamp::parse(line).filter(|stamp| stamp.fraction_digits < 7 && !stamp.spaced_zone)?;
            let word = stamp.end + 1;
            // None of these can be a zone, or go on as a format that stands earlier in the table.
            match line[stamp.end..] {
                [b'\t', ..] => Some(stamp.end),
                [b' ', b' ' | b'[' | b'|', ..] => Some(word),
                [b' ', b'-', b' ', ..] if read.zone == Zone::Unknown => Some(word + 1),
                [b' ', ..] => Some(find(line, word, b' ')).filter(|end| Level::from_word(&line[word..*end]).is_some()),
                _ => None,
            }
        }
        _ => None,
    }
}

/// In the stamp that `text` starts with: where the seconds are, the highest first digit of them, and the fraction.
fn varying_digits(text: &[u8]) -> Option<(usize, u8, Range<usize>)> {
    let is_digit = |byte: u8| byte.is_ascii_digit();
    let (seconds_at, most_tens) = match skip(text, 0, is_digit) {
        10 | 13 | 16 | 19 => (EPOCH_SECONDS_AT, 9),
        _ if stamp::iso(text).is_some() && !text.get(ISO_SECONDS_AT + 2)?.is_ascii_digit() => (ISO_SECONDS_AT, 5),
        _ => return None,
    };
    let start = seconds_at + 2 + usize::from(matches!(text.get(seconds_at + 2..)?, [b'.' | b',', b'0'..=b'9', ..]));
    Some((seconds_at, most_tens, start..skip(text, start, is_digit)))
}
