//! Passes over text that lacks a needle, with no look at its lines, and so with nothing for the index but their count.

use memchr::memchr_iter;

use super::{End, TextScan};
use crate::entries::{Runs, Sifter};
use crate::sources::files::io::OpenError;
use crate::sources::files::scan::boundaries::first_cut;
use crate::sources::files::scan::lines::count_line_feeds;
use crate::sources::scan::Block;

/// An offset, and the line feeds between the stretch's start and it.
#[derive(Clone, Copy)]
struct Counted {
    offset: u64,
    line_feeds: u64,
}

impl TextScan<'_, '_> {
    /// Gives `None` if the text from the block's end on must be read.
    pub(super) fn pass_over(&mut self) -> Result<Option<End>, OpenError> {
        let start = Counted { offset: self.collector.block.block.end, line_feeds: 0 };
        if start.offset == 0 {
            // The file's start is always read, since it shows whether the layout is understood.
            self.boundaries.hurry(self.sizes.step as u64);
            return Ok(None);
        }
        let (mut at, mut last_cut, mut last_whole) = (start, start, start.offset);
        let (mut sifter, mut needle) = (Sifter::new(self.sizes), None);
        let suspect_end = loop {
            let pause = self.boundaries.look_for_end(at.offset, self.reader.parser())?;
            let Some(run) = self.runs.next(pause, self.reader.parser()) else { break at.offset };
            // The file's end is always read, since an answer tells the age of the newest entry.
            let is_last = run.range.end >= self.task.file.size;
            // A line that was shortened must be reported.
            if is_last || run.lines.len() > self.sizes.longest_entry {
                break run.range.end;
            }
            let Some(hidden) = sifter.hidden_text(run.lines, self.reader.parser()) else { break run.range.end };
            let needles = self.collector.matcher.needles();
            let is_lacked = |index: &usize| [run.lines, hidden].iter().all(|text| !needles[*index].might_be_in(text));
            // One needle must be lacking all the way, since an entry may span runs.
            needle = needle.map_or(0..needles.len(), |index| index..index + 1).find(is_lacked);
            let stop = self.boundaries.stop_at(run.range.end);
            if needle.is_none() || sifter.awaits_fragment() && (run.ends_at_cut || stop.is_some()) {
                break run.range.end;
            }
            at = Counted {
                offset: run.range.end,
                line_feeds: at.line_feeds + memchr_iter(b'\n', run.lines).count() as u64,
            };
            if !sifter.awaits_fragment() {
                last_whole = at.offset;
            }
            if run.ends_at_cut {
                (last_cut, needle) = (at, None);
            }
            if let Some(stop) = stop {
                self.boundaries.take_stop(at.offset);
                self.add_passed_over(at);
                return Ok(Some(if stop.ends_task { End::Task } else { End::Cut }));
            }
            if self.deadline.has_passed() {
                break at.offset;
            }
        };

        if last_cut.offset < at.offset && !sifter.has_distant_fragments {
            last_cut = self.last_soft_cut(last_cut.offset, last_whole, at)?.unwrap_or(last_cut);
        }
        // Text with many matches is read in whole blocks.
        if last_cut.offset - start.offset >= self.sizes.block {
            self.add_passed_over(last_cut);
            self.backoff.note_success();
            self.boundaries.hurry(suspect_end);
        } else {
            self.backoff.note_failure();
        }
        self.read_until = suspect_end;
        let offset = self.collector.block.block.end;
        if self.runs.start() == offset {
            self.runs.repeat();
        } else {
            self.runs = Runs::new(self.task.file.open(offset, self.sizes)?, offset, self.runs.sizes());
        }
        Ok(None)
    }

    /// A cut after `earliest`, and not far above `latest`. `known` is no earlier than that.
    fn last_soft_cut(&mut self, earliest: u64, latest: u64, known: Counted) -> Result<Option<Counted>, OpenError> {
        let (file, reach) = (&self.task.file, self.sizes.reach);
        let latest = latest.min(file.size.saturating_sub(reach + reach / 8));
        for distance in [reach / 8, 2 * reach, 8 * reach] {
            let Some(from) = latest.checked_sub(distance).filter(|from| *from > earliest) else { break };
            if let Some(cut) = first_cut(file, from..latest + 1, true, self.sizes, self.reader.parser())? {
                let below = count_line_feeds(file.open(cut.offset, self.sizes)?.as_mut(), known.offset - cut.offset);
                let line_feeds = below.and_then(|below| known.line_feeds.checked_sub(below));
                return Ok(Some(Counted { offset: cut.offset, line_feeds: line_feeds.ok_or(OpenError::Changed)? }));
            }
        }
        Ok(None)
    }

    fn add_passed_over(&mut self, Counted { offset: end, line_feeds }: Counted) {
        self.finish_block();
        let block = &mut self.collector.block.block;
        self.blocks.push(Block { start: block.end, end, line_feeds, was_passed_over: true, ..Block::default() });
        (block.start, block.end) = (end, end);
    }
}
