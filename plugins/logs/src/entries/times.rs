//! The times in a stretch of text.

use serde::{Deserialize, Serialize};

use crate::format::{Time, TimeAssumptions};
use crate::time::{Nanos, widen};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Times {
    /// The span of the times whose date is known, and that of the times whose date is a guess.
    pub dated: Option<(Nanos, Nanos)>,
    pub guessed: Option<(Nanos, Nanos)>,
    pub has_untimed: bool,
    pub assumptions: TimeAssumptions,
    pub latest_zoneless: Option<Nanos>,
}

impl Times {
    #[inline]
    pub fn add(&mut self, time: Option<Time>) {
        let Some(Time { nanos, assumptions }) = time else {
            self.has_untimed = true;
            return;
        };
        widen(
            if assumptions.has(TimeAssumptions::DAY_GUESSED) { &mut self.guessed } else { &mut self.dated },
            (nanos, nanos),
        );
        self.assumptions.add(assumptions);
        if assumptions.has(TimeAssumptions::ZONE) {
            self.latest_zoneless = self.latest_zoneless.max(Some(nanos));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (span, more) in [(&mut self.dated, other.dated), (&mut self.guessed, other.guessed)] {
            if let Some(more) = more {
                widen(span, more);
            }
        }
        self.has_untimed |= other.has_untimed;
        self.assumptions.add(other.assumptions);
        self.latest_zoneless = self.latest_zoneless.max(other.latest_zoneless);
    }

    pub fn span(&self) -> Option<(Nanos, Nanos)> {
        let mut span = self.dated;
        if let Some(guessed) = self.guessed {
            widen(&mut span, guessed);
        }
        span
    }
}
