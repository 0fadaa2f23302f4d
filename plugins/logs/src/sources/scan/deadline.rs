//! When reading must stop.

use std::time::Duration;

#[cfg(not(test))]
use cubby_sdk::call::time_left;
use serde::{Deserialize, Serialize};
#[cfg(test)]
use test_clock::time_left;

/// The time left at which reading stops, so that there is still time to answer.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Deadline(Duration);

impl Deadline {
    pub fn for_call() -> Self {
        Self((time_left() / 5).min(Duration::from_secs(2)))
    }

    /// Merging hundreds of thousands of groups takes seconds, after the reading has stopped.
    pub fn for_groups() -> Self {
        Self((time_left() / 3).min(Duration::from_secs(5)))
    }

    /// For work that must leave time for more.
    pub fn halfway() -> Self {
        Self(time_left() / 2)
    }

    /// For work that may take a quarter of the time until this deadline.
    pub fn after_a_quarter(self) -> Self {
        self.earlier_by(self.time_left() * 3 / 4)
    }

    pub fn earlier_by(self, time: Duration) -> Self {
        Self(self.0 + time)
    }

    /// For short work that must be done even after reading has stopped.
    pub fn at_timeout() -> Self {
        Self(Duration::ZERO)
    }

    pub fn has_passed(self) -> bool {
        self.time_left().is_zero()
    }

    pub fn time_left(self) -> Duration {
        time_left().saturating_sub(self.0)
    }
}

/// Lets a test make time run out at the same point in every run.
#[cfg(test)]
pub mod test_clock {
    use std::cell::Cell;
    use std::time::Duration;

    thread_local! {
        /// If set, the milliseconds that are left. Each look at the clock takes one.
        pub static TICKS: Cell<Option<u64>> = const { Cell::new(None) };
    }

    pub fn time_left() -> Duration {
        let Some(ticks) = TICKS.get() else { return cubby_sdk::call::time_left() };
        TICKS.set(Some(ticks.saturating_sub(1)));
        Duration::from_millis(ticks)
    }
}
