//! What a pass did not read, and what it had to assume.

use super::feed::MARGIN_BEFORE;
use super::pass::{Pass, Read};
use super::{Gap, Streams};
use crate::query::Filter;
use crate::sources::scan::{Warning, Warnings, level_scale_guess, name_some, not_understood};
use crate::sources::{Coverage, Skipped};
use crate::time::{self, Nanos, widen};

pub const NARROW: &str = "Ask for one `service`, or pick a container, pod or namespace with `fields`.";
pub const OUT_OF_TIME: &str =
    "Time ran out. Narrow the window, ask for one `service`, or raise the plugin's `timeout`.";
pub const SKEWED: &str = "read only near the window. Its entries' own stamps are far from when they were logged, and it is \
                          too long to read whole.";
/// More streams than this with one reason are listed together.
const MOST_APART: usize = 3;

impl Streams {
    pub(super) fn empty_coverage(&self) -> Coverage {
        Coverage {
            timezone: self.setup.zone_name(None).into(),
            advice_if_empty: Some(self.listing.advice_if_empty.clone()),
            ..Coverage::default()
        }
    }

    pub(super) fn skipped(&self, stream: usize, gap: &Gap) -> Skipped {
        Skipped { file: gap.name.as_ref().unwrap_or(&self.paths[stream]).clone(), reason: gap.reason.clone() }
    }

    fn blind_spots(&self, read: &Read, filter: &Filter) -> Vec<Gap> {
        let spots = self.listing.streams[read.stream].blind_spots.iter().filter(|spot| {
            let (first, last) = spot.span;
            let is_asked_for = read.read_until <= Some(last) && filter.window.overlaps(first, last);
            is_asked_for && !spot.notice.is_some_and(|time| filter.window.contains(time))
        });
        spots.map(|spot| Gap { is_refusal: true, ..Gap::new(spot.reason.clone()) }).collect()
    }

    /// When the stream's log begins, if that is well after both its container's start and the window's.
    fn start_after_rotation(&self, read: &Read) -> Option<Nanos> {
        let expected = self.listing.streams[read.stream].started?.max(read.window.start.unwrap_or(0));
        self.states[read.stream].first_line?.filter(|first| *first > expected.saturating_add(MARGIN_BEFORE))
    }

    pub(super) fn coverage(&self, pass: &Pass, filter: &Filter) -> Coverage {
        let mut coverage = self.empty_coverage();
        coverage.is_partial = !self.listing.skipped.is_empty();
        let mut warnings = Warnings::default();
        let mut skipped = self.listing.skipped.clone();
        for (rank, read) in pass.reads.iter().enumerate() {
            let (log, evidence) = (self.log(read.stream), &read.block.evidence);
            let is_another_services = pass.selection.named.is_some_and(|count| rank >= count);
            for gap in read.fed.gaps.iter().cloned().chain(self.blind_spots(read, filter)) {
                if !(gap.is_refusal && is_another_services) {
                    coverage.is_partial |= !gap.is_refusal;
                    coverage.has_unavailable |= gap.is_refusal;
                    skipped.push(self.skipped(read.stream, &gap));
                }
            }
            if let Some(first) = self.start_after_rotation(read).filter(|_| !is_another_services) {
                warnings.add(Warning::Rotated, format!("{} (at {})", log.path, time::show(first)));
            }
            if let Some(span) = evidence.times.span() {
                widen(&mut coverage.span, span);
            }
            if read.block.cut_entries > 0 {
                warnings.add(Warning::CutEntry, log.path.into());
            }
            if read.fed.is_skewed && filter.window.is_set() && !self.states[read.stream].is_skewed {
                warnings.add(Warning::SkewedStamps, log.path.into());
            }
            if let Some((warning, detail)) = level_scale_guess(&self.setup, log.path, evidence) {
                warnings.add(warning, format!("{}{detail}", log.path));
            }
            coverage.not_understood.extend(not_understood(log, &[&read.block], evidence, filter));
        }
        let reaches_now = pass.selection.is_all && pass.reads.iter().all(|read| read.window.end.is_none());
        coverage.is_newest_unknown = self.listing.span.is_none() && !reaches_now;
        coverage.span = self.listing.span.or(coverage.span);
        coverage.skipped = grouped(skipped);
        coverage.notes = warnings.sentences();
        if pass.selection.is_narrowed {
            coverage.notes.push(
                "There are many containers, so only this service's own were read. That misses an entry of another \
                 that names this service in a field."
                    .into(),
            );
        }
        coverage
    }
}

fn grouped(skipped: Vec<Skipped>) -> Vec<Skipped> {
    let mut by_reason = std::collections::BTreeMap::<String, Vec<String>>::new();
    for Skipped { file, reason } in skipped {
        by_reason.entry(reason).or_default().push(file);
    }
    let (large, small): (Vec<_>, Vec<_>) = by_reason.into_iter().partition(|(_, names)| names.len() > MOST_APART);
    let together = large.into_iter().map(|(reason, names)| Skipped { file: name_some(&names), reason });
    let apart = small
        .into_iter()
        .flat_map(|(reason, names)| names.into_iter().map(move |file| Skipped { file, reason: reason.clone() }));
    together.chain(apart).collect()
}
