//! Neighbouring lines mostly start alike but for their seconds. Recognising such a start gives
//! a line's time several times faster than reading it.

use wide::u8x16;

use super::{Format, Head, Time, record, stamp};
use crate::bytes::{find, lanes};
use crate::level::Level;
use crate::time::{Nanos, SECOND};

const WIDTH: usize = 48;
/// Enough for the levels that a log mostly has.
const MOST_SHAPES: usize = 4;
/// Where the seconds are in `2025-03-12T10:00:00`.
const SECONDS_AT: usize = 17;

/// A line's start that is enough to make it a head, of this format and in this minute.
struct Shape {
    /// Each byte must be from `lowest` to `lowest + range`.
    lowest: [u8x16; 3],
    range: [u8x16; 3],
    seconds_at: usize,
    fraction_digits: usize,
    /// The nanoseconds in one step of the last digit.
    unit: Nanos,
    minute: Time,
    format: Format,
}

#[derive(Default)]
pub struct Shapes(Vec<Shape>);

impl Shapes {
    /// The time and format of the line that `text` starts with, if its shape is known.
    #[inline(always)]
    pub fn recognise(&self, text: &[u8]) -> Option<(Time, Format)> {
        let start: &[u8; WIDTH] = text.first_chunk()?;
        let (thirds, _) = start.as_chunks();
        let shape = self.0.iter().find(|shape| {
            let excess =
                |third: usize| (lanes(&thirds[third]) - shape.lowest[third]).saturating_sub(shape.range[third]);
            (excess(0) | excess(1) | excess(2)).simd_eq(u8x16::splat(0)).all()
        })?;
        let digit = |at: usize| Nanos::from(start[shape.seconds_at + at] - b'0');
        let steps = (0..shape.fraction_digits).fold(digit(0) * 10 + digit(1), |steps, at| steps * 10 + digit(3 + at));
        Some((Time { nanos: shape.minute.nanos + steps * shape.unit, ..shape.minute }, shape.format))
    }

    pub fn learn(&mut self, line: &[u8], head: &Head) {
        if let Some(shape) = Shape::of(line, head) {
            self.0.retain(|known| known.minute == shape.minute);
            self.0.truncate(MOST_SHAPES - 1);
            self.0.push(shape);
        }
    }
}

impl Shape {
    fn of(line: &[u8], head: &Head) -> Option<Self> {
        let at = head.time_at.range();
        let last = match head.format {
            _ if at.end >= WIDTH => return None,
            Format::Json if record::ends_at_time(line, head) => at.end,
            // What follows a level cannot make the line a wrapper's, or add a zone to the stamp.
            Format::Text if at.start == 0 && line.get(at.end) == Some(&b' ') => {
                Some(find(line, at.end + 1, b' ')).filter(|end| Level::from_word(&line[at.end + 1..*end]).is_some())?
            }
            _ => return None,
        };
        let (fixed, time) = (line.get(..=last).filter(|_| last < WIDTH)?, head.time?);
        let stamp =
            stamp::iso(&line[at.start..]).filter(|stamp| stamp.fraction_digits < 9 && stamp.length <= at.len())?;
        let (seconds_at, fraction_digits) = (at.start + SECONDS_AT, usize::from(stamp.fraction_digits));

        let (mut lowest, mut range) = ([0; WIDTH], [u8::MAX; WIDTH]);
        lowest[..fixed.len()].copy_from_slice(fixed);
        range[..fixed.len()].fill(0);
        for digit in [0, 1].into_iter().chain(3..3 + fraction_digits) {
            (lowest[seconds_at + digit], range[seconds_at + digit]) = (b'0', if digit == 0 { 5 } else { 9 });
        }
        let thirds = |bytes: [u8; WIDTH]| std::array::from_fn(|third| lanes(&bytes.as_chunks().0[third]));
        let nanos = time.nanos - Nanos::from(stamp.second) * SECOND - Nanos::from(stamp.nanosecond);
        Some(Self {
            lowest: thirds(lowest),
            range: thirds(range),
            seconds_at,
            fraction_digits,
            unit: SECOND / Nanos::pow(10, stamp.fraction_digits.into()),
            minute: Time { nanos, ..time },
            format: head.format,
        })
    }
}
