//! Seeded properties. `LOG_TEST_ROUNDS` runs more of them.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use cubby_sdk::testing::Host;
use fastrand::Rng;
use serde_json::json;

use super::samples::{SAMPLES, WRAPPED};
use super::{generate, grant, query};
use crate::entries::Sizes;
use crate::query::{Filter, Goal, Place, Search};
use crate::sources::files::{Files, run_piece};
use crate::sources::{Found, Source};
use crate::tools::context::{Around, log_context};

pub fn for_each_seed(rounds: u64, mut test: impl FnMut(&mut Rng, u64)) {
    let rounds = std::env::var("LOG_TEST_ROUNDS").map_or(rounds, |rounds| rounds.parse().unwrap());
    (0..rounds).for_each(|seed| test(&mut Rng::with_seed(seed), seed));
}

pub fn tiny(rng: &mut Rng) -> Sizes {
    Sizes {
        step: rng.usize(1..700),
        block: rng.u64(1..900),
        piece: rng.u64(1..900),
        cached_file: 0,
        reach: rng.u64(1..600),
        ..Sizes::default()
    }
}

pub fn search(filter: Filter) -> Search {
    Search { baseline: None, filter, limit: 500, ..Search::default() }
}

pub fn run(search: &Search, sizes: Sizes) -> Found {
    Files::open(None, sizes).unwrap().search(search).unwrap()
}

/// The oracle: every line is read in full and in order, and nothing is stored.
pub fn run_plainly(folder: &Path, search: &Search, zone: &str, Sizes { reach, .. }: Sizes) -> Found {
    std::thread::scope(|scope| {
        let plainly = || {
            Host::new().read(folder).time_zone(zone).install();
            run(search, Sizes { takes_shortcuts: false, reach, ..Sizes::default() })
        };
        scope.spawn(plainly).join().unwrap()
    })
}

fn describe(mut found: Found, search: &Search) -> String {
    found.by_service.sort();
    // These rest on the lines that were read in full, which a search for text, a window or the index may spare.
    if search.filter.reads_text() || search.filter.window.is_set() {
        found.coverage.notes.retain(|note| !note.contains("level_numbers"));
    }
    // So do all the warnings about guesses, where text is passed over.
    if search.filter.reads_text() {
        found.coverage.notes.retain(|note| note.contains("was cut"));
    }
    found.coverage.not_understood.clear();
    format!("{found:#?}")
}

#[track_caller]
pub fn assert_same(mut a: Found, b: Found, search: &Search, seed: u64) {
    // A search for text may pass over the middle of a file, and so over its earliest or latest time.
    if let Some(whole) = b.coverage.span.filter(|_| search.filter.reads_text()) {
        assert!(a.coverage.span.is_some_and(|(first, last)| whole.0 <= first && last <= whole.1), "seed {seed}");
        a.coverage.span = Some(whole);
    }
    let (a, b) = (describe(a, search), describe(b, search));
    assert_eq!(a.lines().zip(b.lines()).find(|(a, b)| a != b), None, "seed {seed}");
}

#[test]
fn finds_exactly_the_entries_that_were_written_at_any_buffer_block_and_piece_boundary() {
    for_each_seed(60, |rng, seed| {
        let (text, known) = generate::log(rng, 80);
        let folder = grant(&[("app.log", text.as_bytes())]);
        Host::new().read(folder.path()).pieces(rng.u32(1..5), run_piece).install();
        for _ in 0..4 {
            let search = search(generate::filter(rng));
            let sizes = tiny(rng);
            let found = run(&search, sizes);
            let mut places: Vec<_> = found
                .entries
                .iter()
                .map(|entry| serde_json::to_value(&entry.place).unwrap()["line"].as_u64())
                .collect();
            places.sort();
            let expected: Vec<_> =
                known.iter().filter(|entry| entry.passes(&search.filter)).map(|entry| Some(entry.line)).collect();
            assert_eq!(places, expected, "seed {seed}, {:?}", search.filter);
            assert_same(found, run_plainly(folder.path(), &search, "UTC", sizes), &search, seed);
        }
    });
}

#[test]
fn the_cache_gives_a_cold_scans_answer_after_any_change() {
    for_each_seed(40, |rng, seed| {
        let (folder, sizes) = (grant(&[]), tiny(rng));
        let path = folder.path().join("app.log");
        let (mut bytes, mut zone) = (generate::log(rng, 60).0.replace("Z [", " [").into_bytes(), "UTC");
        for step in 0..10 {
            match rng.u8(..7) {
                0 | 1 => bytes.extend(generate::log(rng, 10).0.bytes().take(rng.usize(..900))),
                2 => bytes.truncate(rng.usize(..=bytes.len())),
                3 => {
                    let from = rng.usize(..=bytes.len());
                    bytes[from..].iter_mut().filter(|byte| **byte == b'1').take(9).for_each(|byte| *byte = b'0');
                }
                4 if path.exists() => {
                    fs::rename(&path, folder.path().join("app.log.1")).unwrap();
                    bytes = generate::log(rng, 40).0.into_bytes();
                }
                _ => zone = ["UTC", "Asia/Shanghai"][rng.usize(..2)],
            }
            fs::write(&path, &bytes).unwrap();
            // Often the time is put back, as `cp -p` and `touch -r` do.
            let written = SystemTime::UNIX_EPOCH + Duration::from_secs(1_750_000_000 + step / 4);
            File::options().write(true).open(&path).unwrap().set_modified(written).unwrap();
            if seed % 8 == 0 {
                // Blocks are trusted unchecked only once the file has been still for a moment.
                std::thread::sleep(Duration::from_millis(60));
            }
            Host::new().keep_store().read(folder.path()).time_zone(zone).pieces(2, run_piece).install();
            for goal in [Goal::Everything, Goal::Count, Goal::Page] {
                let mut search = Search { goal, limit: 3, ..search(generate::filter(rng)) };
                let (warm, cold) = (run(&search, sizes), run_plainly(folder.path(), &search, zone, sizes));
                match std::mem::take(&mut search.goal) {
                    Goal::Everything => assert_same(warm, cold, &search, seed),
                    Goal::Count | Goal::Aggregate => {
                        assert_eq!((warm.total, warm.dropped), (cold.total, cold.dropped), "seed {seed}")
                    }
                    Goal::Page => {
                        assert_eq!(format!("{:?}", warm.entries), format!("{:?}", cold.entries), "seed {seed}")
                    }
                }
            }
        }
        assert!(!cubby_sdk::store::keys("blocks/").unwrap().is_empty());
    });
}

#[test]
fn paging_yields_each_match_once_while_the_file_grows_and_is_renamed() {
    for_each_seed(20, |rng, seed| {
        let (mut text, known) = generate::log(rng, 50);
        let folder = grant(&[("app.log", text.as_bytes())]);
        let mut path = folder.path().join("app.log");
        let mut arguments = json!({"limit": rng.usize(5..15), "order": if rng.bool() { "newest" } else { "oldest" }});
        let mut seen = Vec::new();
        for page in 0.. {
            let answer = query(arguments.clone());
            seen.extend(answer["entries"].as_array().unwrap().iter().map(|entry| entry["line"].as_u64().unwrap()));
            let Some(cursor) = answer.get("next_cursor") else { break };
            arguments["cursor"] = cursor.clone();
            text += &generate::log(rng, 2).0;
            fs::remove_file(&path).unwrap();
            path.set_file_name(format!("app.log.{page}"));
            fs::write(&path, &text).unwrap();
        }
        seen.sort();
        assert!(seen.windows(2).all(|pair| pair[0] != pair[1]), "seed {seed}");
        assert!(known.iter().all(|entry| seen.contains(&entry.line)), "seed {seed}");
    });
}

#[test]
fn damaged_logs_cause_no_panic_and_read_the_same_in_pieces() {
    for_each_seed(150, |rng, seed| {
        let mut bytes = generate::log(rng, 8).0.into_bytes();
        for _ in 0..25 {
            let sample = match rng.u8(..8) {
                0 => WRAPPED[rng.usize(..WRAPPED.len())].0,
                _ => SAMPLES[rng.usize(..SAMPLES.len())].0,
            };
            bytes.extend(sample.bytes().chain([b'\n']));
        }
        (0..rng.usize(..150)).for_each(|_| generate::mutate(rng, &mut bytes));
        let folder = grant(&[("app.log", &bytes)]);
        Host::new().read(folder.path()).pieces(3, run_piece).install();
        let fields = vec![("status".into(), "502".into())];
        for filter in [Filter::default(), generate::filter(rng), Filter { fields, ..Filter::default() }] {
            let (search, sizes) = (search(filter), tiny(rng));
            assert_same(run(&search, sizes), run_plainly(folder.path(), &search, "UTC", sizes), &search, seed);
        }
        query(json!({"regex": "=.*$"}));
        let place = Place::Line { file: "app.log".into(), line: Some(3), part: 0 };
        let near = |sizes| format!("{:?}", Files::open(None, sizes).unwrap().around(&place, 2, 5).unwrap().entries);
        let sizes = tiny(rng);
        assert_eq!(near(sizes), near(Sizes { reach: sizes.reach, ..Sizes::default() }), "seed {seed}");
        log_context(Around { timestamp: Some("2025-03-12 10:00".into()), ..Around::default() }).unwrap();
    });
}
