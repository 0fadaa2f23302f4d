//! Takes the times and the line count of text that cannot match, without finding its entries.

use super::Times;
use super::line_ends::LineEnds;
use super::reader::trim;
use crate::format::{Depth, Line, Parser, Shapes, Time};

/// What the lines so far have shown.
struct Glance {
    times: Times,
    /// Whether a line with no head would get the time of the entry above.
    is_covered: bool,
}

/// Adds the times of a run between two cuts, and returns its count of line feeds. The run has no
/// colour codes. One with a line that needs more than a glance gives `None`.
#[inline(never)]
pub fn skim(run: &[u8], parser: &mut Parser, times: &mut Times) -> Option<u64> {
    let mut glance = Glance { times: *times, is_covered: false };
    let (mut line_ends, mut lines, mut at) = (LineEnds::new(run), 0, 0);
    while let Some(mut ends) = line_ends.next_batch() {
        lines += ends.len() as u64;
        while let [end, ..] = ends {
            // A stack trace's frames, which are many, are not worth a closer look.
            let is_frame = run.get(at) == Some(&b'\t') && parser.layouts.is_empty();
            let mut taken = if is_frame { 0 } else { glance.take_known(run, at, ends, &parser.shapes) };
            parser.shapes.reward(taken);
            if taken == 0 {
                let line = &run[at..*end as usize];
                glance.take(if is_frame { Line::Other } else { parser.classify(trim(line), Depth::Time) })?;
                taken = 1;
            }
            (at, ends) = (ends[taken - 1] as usize + 1, &ends[taken..]);
        }
    }
    *times = glance.times;
    Some(lines - u64::from(at > run.len()))
}

impl Glance {
    fn take(&mut self, line: Line) -> Option<()> {
        match line {
            Line::Head(head) => {
                self.times.add(head.time);
                self.is_covered = head.format.is_open_ended();
            }
            Line::Other => self.times.may_have_untimed |= !self.is_covered,
            Line::Sequel(_) if self.is_covered => {}
            Line::Sequel(_) | Line::Wrapped(_) | Line::Packed => return None,
        }
        Some(())
    }

    /// Takes lines from `at` on while their shapes are known and doubted alike, and counts them.
    #[inline(never)]
    fn take_known(&mut self, run: &[u8], at: usize, ends: &[u32], shapes: &Shapes) -> usize {
        let Some((mut shape, mut last)) = shapes.recognise(run, at) else { return 0 };
        let (mut least, mut most, mut taken, doubts) = (last, last, 1, shape.doubts);
        for end in &ends[..ends.len() - 1] {
            match shapes.recognise(run, *end as usize + 1) {
                Some(next) if next.0.doubts == doubts => (shape, last) = next,
                _ => break,
            }
            (least, most, taken) = (least.min(last), most.max(last), taken + 1);
        }
        [least, most, last].into_iter().for_each(|nanos| self.times.add(Some(Time { nanos, doubts })));
        self.is_covered = shape.head.format.is_open_ended();
        taken
    }
}
