//! The entries round one of a stream.

use cubby_sdk::{Error, Result};

use super::{REACHES, Streams};
use crate::query::Window;
use crate::sources::scan::{Nearest, Position};
use crate::sources::{Coverage, Neighbours};
use crate::time::Nanos;

pub fn write_id((position, part): Position) -> String {
    if part == 0 { format!("{position:x}") } else { format!("{position:x}.{part}") }
}

fn parse_id(id: &str) -> Option<Position> {
    let (position, part) = id.split_once('.').unwrap_or((id, "0"));
    Some((
        u64::from_str_radix(position, 16).ok().filter(|position| *position <= Nanos::MAX as u64)?,
        part.parse().ok()?,
    ))
}

impl Streams {
    pub(super) fn around_entry(&mut self, path: &str, id: &str, before: usize, after: usize) -> Result<Neighbours> {
        let source = self.name.clone();
        let missing = |why: &str| {
            Error::not_found(format!(
                "Source {source:?} has no entry with the id {id:?} in {path:?}. Pass both as query_logs returned them. {why}"
            ))
        };
        let found = self.paths.iter().position(|other| other == path).zip(parse_id(id));
        let (stream, target) = found.ok_or_else(|| missing("If you did, its container was removed since."))?;
        let time = target.0 as Nanos;
        // For each side, which of the reaches is tried. Past the last, it is all time.
        let (mut above, mut below) = (0, 0);
        loop {
            let reach = |step: usize| REACHES.get(step).copied().unwrap_or(Nanos::MAX);
            let window =
                Window { start: Some(time.saturating_sub(reach(above))), end: Some(time.saturating_add(reach(below))) };
            let window = self.with_margins(window);
            let mut nearest = Nearest::new(self.log(stream), target, before, after);
            let mut opened = self.open_stream(stream, window);
            let fed = self.feed(&mut opened, self.deadline.time_left(), u64::MAX, None, &mut nearest)?;
            let used = self.states[stream].conventions;
            let conventions = nearest.evidence.conventions(used, false, self.opened);
            if used.level_scale.is_none() && conventions.level_scale.is_some() {
                self.states[stream].conventions = conventions;
                continue;
            }
            if !nearest.has_target() {
                let gap = fed.gaps.first().map(|gap| format!("It was {}", gap.reason));
                return Err(missing(gap.as_deref().unwrap_or("The log may have been rotated since.")));
            }
            let widens_above = !nearest.has_all_above() && above < REACHES.len();
            let widens_below = !nearest.has_all_below() && window.end.is_some();
            if (widens_above || widens_below) && !self.deadline.has_passed() {
                above += usize::from(widens_above);
                below += usize::from(widens_below);
                continue;
            }
            let skipped: Vec<_> = fed.gaps.iter().map(|gap| self.skipped(stream, gap)).collect();
            let is_partial = !skipped.is_empty() || widens_above || widens_below;
            let coverage = Coverage { is_partial, skipped, ..self.empty_coverage() };
            return Ok(nearest.finish(|position| self.place(stream, position), coverage));
        }
    }
}
