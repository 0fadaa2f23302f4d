//! `since` on files.

mod cases;
mod properties;
mod tokens;
mod tools;
mod writer;

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::entries::Sizes;
use crate::query::{Filter, Order, Search};
use crate::sources::files::Files;
use crate::sources::{Found, Source};

fn search(since: Option<&str>) -> Search {
    let filter = Filter { since: since.map(Into::into), ..Filter::default() };
    Search { filter, order: Order::Oldest, limit: 100_000, ..Search::default() }
}

fn open() -> Files {
    Files::open(None, Sizes::default()).unwrap()
}

/// Each search takes up where the last one stopped.
struct Follower(String);

impl Follower {
    fn new() -> Self {
        Self(open().search(&search(None)).unwrap().coverage.next_since.unwrap())
    }

    fn poll(&mut self) -> Found {
        self.poll_for(Filter::default())
    }

    fn poll_for(&mut self, filter: Filter) -> Found {
        let filter = Filter { since: Some(self.0.clone()), ..filter };
        let found = open().search(&Search { filter, ..search(None) }).unwrap();
        self.0 = found.coverage.next_since.clone().unwrap();
        found
    }
}

fn messages(found: &Found) -> Vec<&str> {
    found.entries.iter().map(|entry| entry.message.text()).collect()
}

fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    File::options().append(true).create(true).open(path).unwrap().write_all(bytes.as_ref()).unwrap();
}

/// Sets the last write to this many seconds from now.
fn set_last_write(path: &Path, seconds: i64) {
    let (now, distance) = (SystemTime::now(), Duration::from_secs(seconds.unsigned_abs()));
    let time = if seconds < 0 { now - distance } else { now + distance };
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

fn line(message: &str) -> String {
    format!("2025-03-12T10:00:00Z ERROR {message}\n")
}
