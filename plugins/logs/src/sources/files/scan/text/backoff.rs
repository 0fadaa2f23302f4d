//! Where stretch after stretch must be read after all, trying to spare each only adds to the work.

/// At least one stretch in this many is tried.
const MOST_BETWEEN_TRIES: u32 = 4;

#[derive(Default)]
pub struct Backoff {
    failures: u32,
    to_skip: u32,
}

impl Backoff {
    pub fn allows_try(&mut self) -> bool {
        let allows = self.to_skip == 0;
        self.to_skip = self.to_skip.saturating_sub(1);
        allows
    }

    pub fn note_success(&mut self) {
        self.failures = 0;
    }

    pub fn note_failure(&mut self) {
        self.to_skip = self.failures;
        self.failures = (self.failures + 1).min(MOST_BETWEEN_TRIES - 1);
    }
}
