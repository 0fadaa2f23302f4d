//! What a pass did not read, and what it had to assume.

use super::Files;
use super::io::LogFile;
use super::scan::{Ending, Pass};
use crate::entries::{Conventions, Evidence};
use crate::format::TimeAssumptions;
use crate::query::Filter;
use crate::sources::scan::{Warning, Warnings, level_scale_guess, not_understood};
use crate::sources::{Coverage, Skipped};
use crate::time::{self, DAY, HOUR, MINUTE, Nanos, SECOND, widen};

impl Files {
    pub(super) fn coverage(&self, pass: &Pass, filter: &Filter) -> Coverage {
        let mut coverage = Coverage {
            timezone: self.setup.zone_name(None).into(),
            is_partial: self.listing.is_partial || !pass.faults.is_empty(),
            ..Coverage::default()
        };
        let mut warnings = Warnings::default();
        for (number, (file, index)) in self.listing.files.iter().zip(&self.indexes).enumerate() {
            let blocks = index.summaries_with(pass.unindexed_in(number));
            let evidence = index.evidence(pass.unindexed_in(number));
            if let Some(span) = evidence.times.span() {
                widen(&mut coverage.span, span);
            }
            if file.is_passed_over() {
                continue;
            }
            if let Some(reason) = self.reason(number, pass) {
                coverage.skipped.push(Skipped { file: file.path.clone(), reason });
            }
            if blocks.iter().any(|block| block.cut_entries > 0) {
                warnings.add(Warning::CutEntry, file.path.clone());
            }
            for (warning, detail) in self.guesses(file, &evidence, index.conventions, filter) {
                warnings.add(warning, format!("{}{detail}", file.path));
            }
            coverage.not_understood.extend(not_understood(file.as_log(), &blocks, &evidence, filter));
        }
        coverage.skipped.extend(self.listing.skipped.iter().cloned());
        coverage.notes.extend(self.out_of_time_note(pass));
        coverage.notes.extend(warnings.sentences());
        coverage
    }

    /// Why the file was not read to its end, if it was not.
    fn reason(&self, number: usize, pass: &Pass) -> Option<String> {
        match pass.faults.get(&number)? {
            Ending::Done => None,
            Ending::Failed(reason) => Some(reason.clone()),
            Ending::Changed => Some("not read to its end: it kept being rotated or rewritten. Ask again.".into()),
            Ending::OutOfTime => Some(self.out_of_time_reason(number, pass)),
        }
    }

    /// What was assumed of the file and could be wrong, each with what follows the file's name.
    fn guesses(
        &self,
        file: &LogFile,
        evidence: &Evidence,
        used: Conventions,
        filter: &Filter,
    ) -> Vec<(Warning, String)> {
        let mut guesses = Vec::new();
        let last_zoneless = evidence.times.latest_zoneless;
        if let Some(sign) = last_zoneless.and_then(|last| zone_evidence(last, file.modified, self.listed)) {
            let zone = self.setup.zone_name(Some(&file.path));
            guesses.push((Warning::WrongZone, format!(" (read as {zone}, its last stamp is {sign})")));
        }
        if evidence.leaves_date_order_open() && self.setup.date_order(&file.path).is_none() {
            let order = if used.is_day_first { "day first" } else { "month first, or year first" };
            guesses.push((Warning::DateOrder, format!(" (read {order})")));
        }
        // A date in a message may have been taken for a stamp, and would then date all that follows.
        let fits_last_write = evidence.times.dated.is_some_and(|(_, last)| last.abs_diff(file.modified) < DAY as u64);
        if filter.window.is_set() && evidence.times.assumptions.has(TimeAssumptions::DAY_INFERRED) && !fits_last_write {
            guesses.push((Warning::GuessedDay, String::new()));
        }
        guesses.extend(level_scale_guess(&self.setup, &file.path, evidence));
        guesses
    }
}

/// A file's last stamp was written at its modification time, so a round gap is a zone's offset.
fn zone_evidence(last: Nanos, modified: Nanos, now: Nanos) -> Option<String> {
    let gap = last.saturating_sub(modified);
    let rounded = gap.saturating_add(15 * MINUTE).div_euclid(30 * MINUTE).saturating_mul(30 * MINUTE);
    if (HOUR..=24 * HOUR).contains(&rounded.saturating_abs()) && (gap - rounded).abs() <= 60 * SECOND {
        let side = if gap > 0 { "after" } else { "before" };
        return Some(format!("{} {side} the file's last write", time::show_length(rounded)));
    }
    (last > now + 5 * MINUTE).then(|| format!("{} in the future", time::show_length(last - now)))
}
