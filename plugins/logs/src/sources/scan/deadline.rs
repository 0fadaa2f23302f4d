//! When reading must stop.

use std::time::Duration;

use cubby_sdk::call;
use serde::{Deserialize, Serialize};

/// The time left at which reading stops, so that there is still time to answer.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Deadline(Duration);

impl Deadline {
    pub fn for_call() -> Self {
        Self((call::time_left() / 5).min(Duration::from_secs(2)))
    }

    /// Merging hundreds of thousands of groups takes seconds, after the reading has stopped.
    pub fn for_groups() -> Self {
        Self((call::time_left() / 3).min(Duration::from_secs(5)))
    }

    /// For work that must leave time for more.
    pub fn halfway() -> Self {
        Self(call::time_left() / 2)
    }

    pub fn has_passed(self) -> bool {
        self.time_left().is_zero()
    }

    pub fn time_left(self) -> Duration {
        call::time_left().saturating_sub(self.0)
    }
}
