//! Takes the times and the line count of text that cannot match, without finding its entries.

use super::json_block::JsonBlock;
use super::line_ends::LineEnds;
use super::reader::trim;
use super::recognition::MOST_UNKNOWN_AT_END;
use super::{Evidence, Times};
use crate::bytes::find;
use crate::format::crash::is_indented;
use crate::format::decode::{ESCAPE, append_without_codes};
use crate::format::{Depth, Format, Line, Parser, Time};

pub struct Skimmed {
    pub evidence: Evidence,
    pub line_feeds: u64,
    /// Whether most of the text was in lines of no known shape.
    pub was_costly: bool,
}

/// What the lines so far have shown.
#[derive(Default)]
struct Glance {
    times: Times,
    stamped: u64,
    /// How many lines have no stamp and are not indented.
    loose: u64,
    loose_at_end: u64,
    /// The format of the entry that is sure to be open.
    open: Option<Format>,
}

/// `run` lies between two cuts. One with a line that needs more than a glance, such as an envelope, gives `None`.
#[inline(never)]
pub fn skim(run: &[u8], parser: &mut Parser) -> Option<Skimmed> {
    let (mut glance, mut uncoloured) = (Glance::default(), Vec::new());
    let (mut line_ends, mut lines, mut at) = (LineEnds::new(run), 0, 0);
    let mut classified = 0;
    let may_skip_frames = !parser.layouts.may_start_with(b'\t');
    while let Some(mut ends) = line_ends.next_batch() {
        lines += ends.len() as u64;
        while let [end, ..] = ends {
            // A stack trace's frames, which are many, are not worth a closer look.
            let is_frame = run.get(at) == Some(&b'\t') && may_skip_frames && glance.stamped > 0;
            let mut taken = 1;
            if !is_frame {
                taken = glance.take_known(run, at, ends, parser);
                parser.shapes.reward(taken);
            }
            if taken == 0 {
                let mut line = trim(&run[at..*end as usize]);
                classified += line.len();
                if find(line, 0, ESCAPE) < line.len() {
                    uncoloured.clear();
                    append_without_codes(line, &mut uncoloured);
                    line = &uncoloured;
                }
                glance.take(&parser.classify(line, Depth::Time), line)?;
                taken = 1;
            }
            (at, ends) = (ends[taken - 1] as usize + 1, &ends[taken..]);
        }
    }
    // Only a full reading can tell whether these lines were understood.
    if glance.stamped == 0 || glance.loose > glance.stamped || glance.loose_at_end >= MOST_UNKNOWN_AT_END {
        return None;
    }
    let mut evidence = Evidence { times: glance.times, ..Evidence::default() };
    evidence.recognition.add_skimmed(glance.stamped);
    Some(Skimmed { evidence, line_feeds: lines - u64::from(at > run.len()), was_costly: 2 * classified > run.len() })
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
    fn take_known(&mut self, run: &[u8], at: usize, ends: &[u32], parser: &Parser) -> usize {
        let Some((shape, first)) = parser.recognise(run, at..ends[0] as usize) else { return 0 };
        let (mut least, mut most, mut taken, assumptions) = (first, first, 1, shape.assumptions);
        for [previous, end] in ends.array_windows() {
            match parser.recognise(run, *previous as usize + 1..*end as usize) {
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
