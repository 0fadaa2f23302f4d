//! Whatever happens to the files between searches, each entry is given once.

use std::collections::BTreeMap;
use std::fs;

use cubby_sdk::testing::Host;
use fastrand::Rng;

use super::writer::Writer;
use super::{Follower, open, search};
use crate::entries::Sizes;
use crate::query::{Entry, Order, Search};
use crate::sources::Source;
use crate::sources::files::{Files, run_piece};
use crate::tests::grant;
use crate::tests::properties::{for_each_seed, tiny};

struct Trial<'a> {
    rng: &'a mut Rng,
    seed: u64,
    writers: Vec<Writer>,
    written: u64,
    since: String,
    seen: Vec<u64>,
}

fn number_of(entry: &Entry) -> Option<u64> {
    entry.message.text().split('#').nth(1)?.parse().ok()
}

/// A whole reading may take a half-written line below the entry for part of its message.
fn facts(entry: &Entry) -> String {
    format!("{:?}", (entry.time, entry.level, &entry.service, &entry.place))
}

impl Trial<'_> {
    fn write(&mut self, writer: usize) {
        let count = if self.rng.u8(..12) == 0 { 150 } else { self.rng.u64(2..6) };
        self.writers[writer].write(self.rng, self.written..self.written + count);
        self.written += count;
    }

    /// With `may_poll`, a search may also come between the two steps of a rotation.
    fn change(&mut self, may_poll: bool) {
        let writer = self.rng.usize(..self.writers.len());
        let polls = may_poll && self.rng.bool();
        match self.rng.u8(..9) {
            0 | 1 => {
                self.writers[writer].write_half(self.rng, self.written);
                self.written += 1;
            }
            2 if self.writers[writer].exists() => {
                self.write(writer);
                self.writers[writer].rename();
            }
            3 if self.writers[writer].exists() => {
                self.write(writer);
                self.writers[writer].copy();
                if polls {
                    self.poll(false);
                }
                self.writers[writer].truncate();
                // The hole appears only with the next write.
                if self.writers[writer].leaves_hole() {
                    self.write(writer);
                }
            }
            4 => {
                let Some(plain) = self.writers[writer].compress(self.rng) else { return };
                if polls {
                    self.poll(false);
                }
                fs::remove_file(plain).unwrap();
            }
            _ => self.write(writer),
        }
    }

    /// Takes all the pages of one search. With `is_busy`, the files change between them.
    fn poll(&mut self, is_busy: bool) {
        let (seed, order) = (self.seed, if self.rng.bool() { Order::Newest } else { Order::Oldest });
        let limit = if is_busy { self.rng.usize(3..60) } else { 100_000 };
        let mut search = Search { order, limit, ..search(Some(&self.since)) };
        let places = (!is_busy).then(|| whole_reading(seed));
        let (mut total, already) = (None, self.seen.len());
        loop {
            let sizes = if self.rng.bool() { tiny(self.rng) } else { Sizes::default() };
            let found = Files::open(None, sizes).unwrap().search(&search).unwrap();
            assert!(!found.coverage.is_partial, "seed {seed}: {:#?}", found.coverage);
            assert_eq!(*total.get_or_insert(found.total), found.total, "seed {seed}");
            self.since = found.coverage.next_since.unwrap();
            assert_eq!(*search.until.get_or_insert(self.since.clone()), self.since, "seed {seed}");
            for entry in &found.entries {
                assert!(entry.message.text().ends_with("end"), "seed {seed}: {entry:?}");
                let number = number_of(entry).unwrap();
                if let Some(places) = &places {
                    assert!(places[&number].contains(&facts(entry)), "seed {seed}: {entry:?} {:?}", places[&number]);
                }
                self.seen.push(number);
            }
            if !found.has_more {
                return assert_eq!((self.seen.len() - already) as u64, found.total, "seed {seed}");
            }
            search.after = found.entries.last().map(|entry| entry.key.clone());
            self.change(false);
        }
    }
}

/// Each entry as a search without `since` gives it. One that was just copied is there twice.
fn whole_reading(seed: u64) -> BTreeMap<u64, Vec<String>> {
    let found = open().search(&search(None)).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    let mut entries: BTreeMap<u64, Vec<String>> = BTreeMap::new();
    for entry in &found.entries {
        if let Some(number) = number_of(entry) {
            entries.entry(number).or_default().push(facts(entry));
        }
    }
    entries
}

#[test]
fn since_yields_each_entry_once_across_growth_rename_rotation_and_copytruncate() {
    for_each_seed(40, |rng, seed| {
        let folder = grant(&[]);
        Host::new().read(folder.path()).pieces(rng.u32(1..4), run_piece).install();
        let writers = ["api.log", "web.log"].map(|name| Writer::new(rng, folder.path(), name.into())).into();
        let mut trial = Trial { rng, seed, writers, written: 0, since: String::new(), seen: Vec::new() };
        if trial.rng.bool() {
            trial.write(0);
        }
        let first = trial.written;
        trial.since = Follower::new().0;
        for _ in 0..10 {
            for _ in 0..trial.rng.usize(..4) {
                trial.change(true);
            }
            let is_busy = trial.rng.u8(..3) == 0;
            trial.poll(is_busy);
        }
        trial.writers.iter_mut().for_each(Writer::finish);
        trial.poll(false);
        trial.seen.sort();
        assert_eq!(trial.seen, Vec::from_iter(first..trial.written), "seed {seed}");
    });
}
