//! What a partial answer holds and says, and when a checkpoint is not used.

use std::fs;

use cubby_sdk::store;

use super::{append, ask_until, set_written, stored_keys, within};
use crate::entries::Sizes;
use crate::query::{Order, Place, Search};
use crate::sources::files::Files;
use crate::sources::{Found, Source};
use crate::tests::grant;
use crate::tests::packing::{errors, gzip};
use crate::time::{self, SECOND};

const LINES: usize = 3000;
const ASK_AGAIN: &str = "Ask again with the same arguments";

fn numbered(count: usize) -> String {
    let line = |number: usize| format!("{} ERROR job {number}\n", time::show((1_741_773_600 + number as i64) * SECOND));
    (1..=count).map(line).collect()
}

fn ask(order: Order, ticks: u64) -> Found {
    let sizes = Sizes { step: 500, block: 2000, piece: 4000, cached_file: 0, reach: 200, ..Sizes::default() };
    let search = Search { order, limit: 3, ..Search::default() };
    within(ticks, || Files::open(None, sizes).unwrap().search(&search).unwrap())
}

fn finish() -> Vec<Found> {
    ask_until(|| ask(Order::Newest, 100), |found| !found.coverage.is_partial)
}

fn says(found: &Found, words: &str) -> bool {
    let reasons = found.coverage.skipped.iter().map(|skipped| &skipped.reason);
    reasons.chain(&found.coverage.notes).any(|text| text.contains(words))
}

#[test]
fn a_partial_answer_has_the_newest_entries_with_their_lines_and_each_call_gets_further() {
    let _folder = grant(&[("app.log", numbered(LINES).as_bytes())]);
    let first = ask(Order::Newest, 200);
    assert!(
        first.coverage.is_partial && says(&first, ASK_AGAIN) && says(&first, "of its 104.4 KiB"),
        "{:?}",
        first.coverage
    );
    assert_eq!(first.entries[0].message.text(), "job 3000");
    assert!(matches!(first.entries[0].place, Place::Line { line: Some(3000), .. }));

    let totals: Vec<u64> = [first].iter().chain(&finish()).map(|found| found.total).collect();
    assert!(totals.is_sorted_by(|a, b| a < b) && totals.last() == Some(&3000), "{totals:?}");
}

#[test]
fn the_oldest_file_is_read_first_and_from_its_start_if_the_oldest_entries_are_wanted() {
    let folder = grant(&[("app.log", &errors(LINES)), ("app.log.1", numbered(LINES).as_bytes())]);
    set_written(&folder.path().join("app.log"), 60);
    set_written(&folder.path().join("app.log.1"), 0);
    let found = ask(Order::Oldest, 100);
    assert!(found.coverage.is_partial);
    assert_eq!(found.entries[0].message.text(), "job 1");
}

#[test]
fn a_compressed_file_that_outlasts_a_call_is_named_with_its_remedy_and_holds_up_no_other() {
    let folder = grant(&[("big.log.gz", &gzip(&errors(LINES))), ("small.log.gz", &gzip(numbered(7).as_bytes()))]);
    set_written(&folder.path().join("small.log.gz"), 0);
    let answers = ask_until(|| ask(Order::Newest, 100), |found| !says(found, ASK_AGAIN));
    let last = &answers[1];
    assert_eq!((answers.len(), last.coverage.skipped.len()), (2, 1));
    assert!(last.coverage.is_partial && says(last, "Unpack it, or raise the plugin's `timeout`"));
    assert!(last.by_service.contains(&("small".into(), 7)));
    assert_eq!(ask(Order::Newest, 10_000).total, 3007);
}

#[test]
fn many_compressed_files_are_read_over_several_calls() {
    let folder = grant(&[]);
    for number in 0..12 {
        let text = numbered(100).replace("job", &format!("job{number}"));
        fs::write(folder.path().join(format!("app.log.{number}.gz")), gzip(text.as_bytes())).unwrap();
    }
    let answers = finish();
    assert!(answers.len() > 1 && answers[..answers.len() - 1].iter().all(|found| says(found, ASK_AGAIN)));
    assert_eq!(answers.last().unwrap().total, 1200);
}

#[test]
fn a_file_that_was_rewritten_in_the_middle_and_has_grown_is_read_again() {
    let folder = grant(&[("app.log", numbered(LINES).as_bytes())]);
    let path = folder.path().join("app.log");
    assert!(ask(Order::Newest, 200).coverage.is_partial);
    fs::write(&path, numbered(LINES).replace("ERROR job 2800", "FATAL job 2800")).unwrap();
    append(&path, &errors(1));
    let found = ask(Order::Newest, 10_000);
    assert_eq!((found.total, found.by_level.iter().filter(|count| **count == 1).count()), (3001, 1));
}

#[test]
fn a_file_whose_dates_are_day_first_is_read_again_over_several_calls() {
    let text = "02/03/2025 10:00:00 ERROR early\n".repeat(LINES / 2) + "13/03/2025 10:00:00 ERROR late\n";
    let _folder = grant(&[("app.log", text.as_bytes())]);
    let last = finish().pop().unwrap();
    let days = last.coverage.span.map(|(first, last)| (time::show(first), time::show(last)));
    assert_eq!((last.total, days), (1501, Some(("2025-03-02T10:00:00Z".into(), "2025-03-13T10:00:00Z".into()))));
}

#[test]
fn a_damaged_or_expired_checkpoint_costs_only_time() {
    let _folder = grant(&[("app.log", numbered(LINES).as_bytes())]);
    assert!(ask(Order::Newest, 100).coverage.is_partial);
    let [key] = &stored_keys()[..] else { panic!("there should be one checkpoint") };
    let mut bytes = store::get(key).unwrap().unwrap();
    let expired = format!("progress/1/{:x}-8/0", time::now() - time::HOUR);
    store::set(&expired, b"log text").unwrap();
    bytes.iter_mut().skip(100).for_each(|byte| *byte ^= 1);
    store::set(key, &bytes).unwrap();
    assert_eq!(finish().last().unwrap().total, 3000);
    assert_eq!(stored_keys(), [""; 0]);
}
