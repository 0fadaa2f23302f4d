//! Searches that run out of time, and go on in later calls. Time is counted in looks at the clock.

mod cases;
mod envelopes;
mod properties;
mod tools;

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::sources::test_clock::TICKS;

const MOST_CALLS: usize = 300;

fn within<T>(ticks: u64, call: impl FnOnce() -> T) -> T {
    TICKS.set(Some(ticks));
    let answer = call();
    TICKS.set(None);
    answer
}

/// Every answer up to the first that `is_final`.
#[track_caller]
fn ask_until<T>(mut ask: impl FnMut() -> T, is_final: impl Fn(&T) -> bool) -> Vec<T> {
    let mut answers = Vec::new();
    while !answers.last().is_some_and(&is_final) {
        assert!(answers.len() < MOST_CALLS, "the calls get no further");
        answers.push(ask());
    }
    answers
}

fn append(path: &Path, bytes: &[u8]) {
    File::options().append(true).open(path).unwrap().write_all(bytes).unwrap();
}

/// Dates the file's last write this many seconds after a time in June 2025.
fn set_written(path: &Path, seconds: u64) {
    let written = SystemTime::UNIX_EPOCH + Duration::from_secs(1_750_000_000 + seconds);
    File::options().write(true).open(path).unwrap().set_modified(written).unwrap();
}

fn stored_keys() -> Vec<String> {
    cubby_sdk::store::keys("progress/").unwrap()
}
