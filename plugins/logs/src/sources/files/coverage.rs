//! What a pass did not read, and what it had to assume.

use super::Files;
use super::scan::{Ending, Pass};
use crate::format::Doubts;
use crate::sources::files::index::Block;
use crate::sources::{Coverage, Skipped};
use crate::time::{self, HOUR, MINUTE, Nanos, SECOND, widen};

/// How many files one warning names.
const MOST_NAMED: usize = 3;

impl Files {
    pub(super) fn coverage(&self, pass: &Pass) -> Coverage {
        let mut coverage = Coverage {
            timezone: self.setup.zone_name(None).into(),
            is_partial: self.listing.is_partial,
            ..Coverage::default()
        };
        let [mut wrong_zone, mut ambiguous, mut cut] = [Vec::new(), Vec::new(), Vec::new()];
        for (number, (file, index)) in self.listing.files.iter().zip(&self.indexes).enumerate() {
            let unfinished = pass.unfinished.iter().filter(|(file, _)| *file == number).map(|(_, block)| block);
            let blocks: Vec<&Block> = index.blocks.values().chain(unfinished).collect();
            blocks.iter().filter_map(|block| block.times.span).for_each(|span| widen(&mut coverage.span, span));
            let last_zoneless = blocks.iter().rev().find_map(|block| block.times.last_zoneless);
            if let Some(evidence) = last_zoneless.and_then(|last| zone_evidence(last, file.modified, self.listed)) {
                wrong_zone.push(format!(
                    "{} (read as {}, its last stamp is {evidence})",
                    file.path,
                    self.setup.zone_name(Some(&file.path))
                ));
            }
            if blocks.iter().any(|block| block.times.doubts.has(Doubts::DATE_ORDER)) {
                ambiguous.push(file.path.clone());
            }
            if blocks.iter().any(|block| block.cut_entries > 0) {
                cut.push(file.path.clone());
            }
            let reason = match pass.faults.get(&number) {
                None | Some(Ending::Done) => continue,
                Some(Ending::Failed(reason)) => reason.as_str(),
                Some(Ending::Changed) => "not read to its end: it kept being rotated or rewritten. Ask again.",
                Some(Ending::OutOfTime) => {
                    "not read to its end: time ran out. Ask again, or raise the plugin's `timeout`."
                }
            };
            coverage.is_partial |= !matches!(pass.faults.get(&number), Some(Ending::Failed(_)));
            coverage.skipped.push(Skipped { file: file.path.clone(), reason: reason.into() });
        }
        coverage.skipped.extend(self.listing.skipped.iter().cloned());
        let warnings = [
            (wrong_zone, "The zone is probably wrong for", "Pass `timezone`, or set it in the plugin's settings."),
            (ambiguous, "Dates such as 01/02/2025 were read month first in", "The setting `date_order` decides."),
            (cut, "An entry over 16 MiB was cut there in", "The rest of it was not searched."),
        ];
        for (files, what, remedy) in warnings.into_iter().filter(|(files, ..)| !files.is_empty()) {
            let more =
                files.len().checked_sub(MOST_NAMED).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
            let named = files[..files.len().min(MOST_NAMED)].join(", ");
            coverage.notes.push(format!("{what} {named}{}. {remedy}", more.unwrap_or_default()));
        }
        coverage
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
