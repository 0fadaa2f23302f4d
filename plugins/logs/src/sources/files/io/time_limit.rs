//! Keeps one step of a call from using the time that the later steps need.

use std::io;
use std::time::Duration;

use cubby_sdk::call;

use crate::sources::scan::Deadline;

#[derive(Clone, Copy)]
pub struct TimeLimit {
    deadline: Deadline,
    /// The call's time that is kept for later steps.
    kept: Duration,
}

impl TimeLimit {
    /// Allows `share` of the time that is left now, from 0 to 1.
    pub fn new(deadline: Deadline, share: f64) -> Self {
        Self { deadline, kept: call::time_left().mul_f64(1.0 - share) }
    }

    pub fn has_passed(self) -> bool {
        call::time_left() <= self.kept || self.deadline.has_passed()
    }

    pub fn check(self) -> io::Result<()> {
        if self.has_passed() { Err(io::ErrorKind::TimedOut.into()) } else { Ok(()) }
    }
}
