//! Skims a run in which nothing can match, for the times that the index needs.

use super::{End, TextScan};
use crate::entries::{Skimmed, skim};
use crate::query::Window;
use crate::sources::files::io::OpenError;

impl TextScan<'_, '_> {
    /// Gives `None` if the run must be read after all.
    pub(super) fn skim_run(&mut self) -> Result<Option<End>, OpenError> {
        let pause = self.boundaries.look_for_end(self.collector.block.block.end, self.reader.parser())?;
        let Some(run) = self.runs.next(pause, self.reader.parser()) else { return Ok(Some(End::Task)) };
        let is_paused = run.range.end >= pause;
        let is_stretch = run.ends_at_cut || self.boundaries.stop_at(run.range.end).is_some();
        let is_short = run.lines.len() <= self.sizes.for_piece().longest_entry;
        let skimmed = if is_stretch && is_short { skim(run.lines, self.reader.parser()) } else { None };

        let is_costly = skimmed.as_ref().map_or(!is_stretch && !is_paused, |skimmed| skimmed.was_costly);
        if is_costly && self.may_pass_over {
            self.is_skimming_costly = true;
            self.runs.repeat();
            return self.pass_over();
        }
        let cannot_match = |skimmed: &Skimmed| {
            is_outside(self.windows.as_deref(), skimmed) || self.collector.matcher.rules_out(run.lines)
        };
        let Some(Skimmed { evidence, line_feeds, .. }) = skimmed.filter(cannot_match) else {
            self.backoff.note_failure();
            self.runs.repeat();
            return Ok(None);
        };
        self.backoff.note_success();
        self.reader.add_lines(line_feeds);
        self.collector.block.block.evidence.merge(&evidence);
        let end = run.range.end;
        self.collector.block.block.end = end;
        self.collector.block.was_skimmed = true;
        let stop = self.boundaries.take_stop(end);
        Ok(Some(if self.runs.is_done() || stop.is_some_and(|stop| stop.ends_task) { End::Task } else { End::Cut }))
    }
}

fn is_outside(windows: Option<&[Window]>, skimmed: &Skimmed) -> bool {
    let Some((windows, (first, last))) = windows.zip(skimmed.evidence.times.span()) else { return false };
    !windows.iter().any(|window| window.overlaps(first, last))
}
