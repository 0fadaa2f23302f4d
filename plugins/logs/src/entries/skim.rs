//! Takes the times and the line count of text that cannot match, without finding its entries.

use super::json_block::JsonBlock;
use super::line_ends::LineEnds;
use super::reader::trim;
use super::recognition::MOST_UNKNOWN_AT_END;
use super::{Evidence, Times};
use crate::format::crash::is_indented;
use crate::format::{Depth, Format, Line, Parser, Shapes, Time};

/// What the lines so far have shown.
struct Glance {
    times: Times,
    stamped: u64,
    /// How many lines have no stamp and are not indented.
    loose: u64,
    loose_at_end: u64,
    /// The format of the entry that is sure to be open.
    open: Option<Format>,
}

/// Adds the times of a run between two cuts, and returns its count of line feeds. The run has no
/// colour codes. One with a line that needs more than a glance gives `None`.
#[inline(never)]
pub fn skim(run: &[u8], parser: &mut Parser, evidence: &mut Evidence) -> Option<u64> {
    let mut glance = Glance { times: evidence.times, stamped: 0, loose: 0, loose_at_end: 0, open: None };
    let (mut line_ends, mut lines, mut at) = (LineEnds::new(run), 0, 0);
    while let Some(mut ends) = line_ends.next_batch() {
        lines += ends.len() as u64;
        while let [end, ..] = ends {
            // A stack trace's frames, which are many, are not worth a closer look.
            let is_frame = run.get(at) == Some(&b'\t') && parser.layouts.is_empty() && glance.stamped > 0;
            let mut taken = 1;
            if !is_frame {
                taken = glance.take_known(run, at, ends, &parser.shapes);
                parser.shapes.reward(taken);
            }
            if taken == 0 {
                let line = trim(&run[at..*end as usize]);
                glance.take(&parser.classify(line, Depth::Time), line)?;
                taken = 1;
            }
            (at, ends) = (ends[taken - 1] as usize + 1, &ends[taken..]);
        }
    }
    // Only a full reading can tell whether these lines were understood.
    if glance.loose > glance.stamped || glance.loose_at_end >= MOST_UNKNOWN_AT_END {
        return None;
    }
    evidence.times = glance.times;
    evidence.recognition.add_skimmed(glance.stamped);
    Some(lines - u64::from(at > run.len()))
}

impl Glance {
    fn take(&mut self, kind: &Line, line: &[u8]) -> Option<()> {
        match kind {
            Line::Head(head) if head.is_dated() => {
                self.times.add(head.time);
                self.stamped += 1;
                self.loose_at_end = 0;
                self.open = Some(head.format);
            }
            // Any entry that these start takes a time that is already counted.
            _ if self.stamped == 0 => return None,
            Line::Head(head) | Line::WeakHead(head) if head.time.is_none() => self.take_loose(),
            Line::Other if JsonBlock::is_opened_by(line) => return None,
            Line::Other if is_indented(line) || line.is_empty() => {}
            Line::Other => self.take_loose(),
            Line::Continuation(head) if self.open == Some(head.format) => {}
            _ => return None,
        }
        Some(())
    }

    fn take_loose(&mut self) {
        self.loose += 1;
        self.loose_at_end += 1;
        self.open = None;
    }

    /// Takes lines from `at` on while their shapes are known and assume the same, and counts them.
    #[inline(never)]
    fn take_known(&mut self, run: &[u8], at: usize, ends: &[u32], shapes: &Shapes) -> usize {
        let Some((shape, first)) = shapes.recognise(run, at) else { return 0 };
        let (mut least, mut most, mut taken, assumptions) = (first, first, 1, shape.assumptions);
        for end in &ends[..ends.len() - 1] {
            match shapes.recognise(run, *end as usize + 1) {
                Some((shape, nanos)) if shape.assumptions == assumptions => {
                    (least, most) = (least.min(nanos), most.max(nanos))
                }
                _ => break,
            }
            taken += 1;
        }
        for nanos in [least, most] {
            self.times.add(Some(Time { nanos, assumptions }));
        }
        self.stamped += taken as u64;
        self.loose_at_end = 0;
        self.open = None;
        taken
    }
}
