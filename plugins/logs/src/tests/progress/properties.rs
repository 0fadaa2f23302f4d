//! However often a search is stopped, its last answer is the one that a single plain call gives.

use std::fs;

use cubby_sdk::testing::Host;
use fastrand::Rng;
use tempfile::TempDir;

use super::{append, ask_until, set_written, stored_keys, within};
use crate::entries::Sizes;
use crate::query::census::Detail;
use crate::query::stats::{Metric, Plan};
use crate::query::{Filter, Order, Place, Search};
use crate::sources::files::{Files, run_piece};
use crate::sources::{Found, Source};
use crate::tests::packing::gzip;
use crate::tests::properties::{assert_same, for_each_seed, run_plainly};
use crate::tests::{generate, grant};

/// It gives its answer as text, and whether that is complete.
type Question<'a> = &'a dyn Fn(&mut Files) -> (String, bool);

fn small(rng: &mut Rng) -> Sizes {
    // Some files are too small for the stored index, so that the checkpoint alone must do.
    let cached_file = if rng.bool() { 0 } else { u64::MAX };
    Sizes {
        step: rng.usize(200..500),
        block: rng.u64(1..900),
        piece: rng.u64(300..3000),
        cached_file,
        reach: rng.u64(20..200),
        ..Sizes::default()
    }
}

/// A large log, a small one, and a few compressed ones.
fn logs(rng: &mut Rng) -> TempDir {
    let folder =
        grant(&[("app.log", generate::log(rng, 250).0.as_bytes()), ("db.log", generate::log(rng, 20).0.as_bytes())]);
    for number in 0..rng.u8(..5) {
        fs::write(folder.path().join(format!("old.log.{number}.gz")), gzip(generate::log(rng, 15).0.as_bytes()))
            .unwrap();
    }
    if rng.bool() {
        set_written(&folder.path().join("app.log"), 0);
    }
    Host::new().read(folder.path()).pieces(rng.u32(1..4), run_piece).install();
    folder
}

fn search(rng: &mut Rng) -> Search {
    let order = if rng.u8(..3) == 0 { Order::Oldest } else { Order::Newest };
    Search { filter: generate::filter(rng), order, limit: rng.usize(1..40), ..Search::default() }
}

fn call<T>(rng: &mut Rng, sizes: Sizes, ask: impl FnOnce(&mut Files) -> T) -> T {
    within(rng.u64(60..130), || ask(&mut Files::open(None, sizes).unwrap()))
}

fn is_complete(found: &Found) -> bool {
    !found.coverage.is_partial
}

#[test]
fn a_search_in_many_calls_ends_with_the_plain_answer() {
    let mut resumed = 0;
    for_each_seed(40, |rng, seed| {
        let (folder, sizes) = (logs(rng), small(rng));
        // The later searches start from the index that the earlier ones left.
        for _ in 0..2 {
            let search = search(rng);
            let mut answers = ask_until(|| call(rng, sizes, |files| files.search(&search).unwrap()), is_complete);
            let all = run_plainly(folder.path(), &Search { limit: 500, ..search.clone() }, "UTC", sizes);
            for entry in answers.iter().flat_map(|found| &found.entries) {
                let is_numbered = matches!(entry.place, Place::Line { line: Some(_), .. });
                let same = all.entries.iter().find(|other| other.key == entry.key).unwrap();
                assert!(!is_numbered || same.place == entry.place, "seed {seed}");
            }
            assert!(answers.iter().all(|found| found.total <= all.total), "seed {seed}");
            resumed += usize::from(answers.len() > 1);
            assert_same(answers.pop().unwrap(), run_plainly(folder.path(), &search, "UTC", sizes), &search, seed);
            assert_eq!(stored_keys(), [""; 0], "seed {seed}");
        }
    });
    assert!(resumed > 40, "only {resumed} searches ran out of time");
}

#[test]
fn files_may_change_in_any_way_between_the_calls() {
    for_each_seed(60, |rng, seed| {
        let (folder, sizes, search) = (logs(rng), small(rng), search(rng));
        let (path, mut changes) = (folder.path().join("app.log"), 0);
        let ask = || {
            changes += 1;
            let more = generate::log(rng, 3).0.into_bytes();
            match rng.u8(..10) {
                // The text after a growing log's last cut is read again by every call, so it must stay short.
                _ if changes > 6 && changes % 4 == 0 => append(&path, b"\n2025-03-12T10:00:00Z INFO fine\n"),
                _ if changes > 6 => append(&path, &more[..rng.usize(..20)]),
                0 => {
                    let mut bytes = fs::read(&path).unwrap();
                    let middle = bytes.len() / 2;
                    bytes[middle..].iter_mut().filter(|byte| **byte == b'1').take(90).for_each(|byte| *byte = b'0');
                    fs::write(&path, bytes).unwrap();
                    set_written(&path, changes);
                }
                1 => {
                    fs::rename(&path, folder.path().join("app.log.1")).unwrap();
                    fs::write(&path, generate::log(rng, 100).0).unwrap();
                }
                2 => fs::write(folder.path().join(format!("a{changes}.log")), more).unwrap(),
                3 => append(&folder.path().join("db.log"), b"\tat a.B.c(B.java:1)\nCaused by: refused\n"),
                _ => append(&path, &more[..rng.usize(..=more.len())]),
            }
            call(rng, sizes, |files| files.search(&search).unwrap())
        };
        let last = ask_until(ask, is_complete).pop().unwrap();
        assert_same(last, run_plainly(folder.path(), &search, "UTC", sizes), &search, seed);
    });
}

#[test]
fn metrics_fields_and_services_in_many_calls_are_those_of_one() {
    let mut resumed = 0;
    for_each_seed(12, |rng, seed| {
        let (_folder, sizes) = (logs(rng), small(rng));
        let filter = Filter { service: None, ..generate::filter(rng) };
        let plan = Plan::new(vec!["service".into(), "level".into()], vec![Metric::Count], 50);
        let questions: [Question; 3] = [
            &|files| {
                files.services().map(|(services, coverage)| (format!("{services:?}"), coverage.is_partial)).unwrap()
            },
            &|files| {
                let (table, coverage) = files.stats(&filter, &plan).unwrap();
                (format!("{:?}", (table.total, table.dropped, table.rows)), coverage.is_partial)
            },
            &|files| {
                let (list, coverage) = files.fields(&filter, Detail::Values).unwrap();
                let mut counts: Vec<_> = list.fields.iter().map(|field| (&field.name, field.count)).collect();
                counts.sort();
                (format!("{:?}", (list.total, counts)), coverage.is_partial)
            },
        ];
        for question in questions {
            let answers = ask_until(|| call(rng, sizes, question), |(_, is_partial)| !is_partial);
            let plain = question(&mut Files::open(None, Sizes { takes_shortcuts: false, ..sizes }).unwrap());
            assert_eq!(answers.last(), Some(&plain), "seed {seed}");
            resumed += usize::from(answers.len() > 1);
        }
    });
    assert!(resumed > 20, "only {resumed} searches ran out of time");
}

#[test]
fn the_next_since_of_partial_answers_gives_each_entry_once() {
    for_each_seed(20, |rng, seed| {
        let (folder, sizes) = (logs(rng), small(rng));
        // A last entry that may still be being written is held back.
        for name in ["app.log", "db.log"] {
            set_written(&folder.path().join(name), 0);
        }
        let mut search = Search { limit: 500, ..Search::default() };
        let all = run_plainly(folder.path(), &search, "UTC", sizes);
        let ask = || {
            let found = call(rng, sizes, |files| files.search(&search).unwrap());
            search.filter.since.clone_from(&found.coverage.next_since);
            found
        };
        let answers = ask_until(ask, is_complete);
        let mut keys: Vec<&String> = answers.iter().flat_map(|found| &found.entries).map(|entry| &entry.key).collect();
        let mut expected: Vec<&String> = all.entries.iter().map(|entry| &entry.key).collect();
        keys.sort();
        expected.sort();
        assert_eq!(keys, expected, "seed {seed}");
    });
}
