//! The changes that the property test leaves out, and those that cannot be told.

use std::fs;
use std::time::Duration;

use cubby_sdk::testing::Host;

use super::{Follower, append, line, messages, open, search, set_last_write};
use crate::query::{Filter, Goal, Place, Search};
use crate::sources::{Found, Source};
use crate::tests::grant;
use crate::tests::packing::{errors, gzip, tar};

#[track_caller]
fn assert_gives(found: &Found, expected: &[&str], is_complete: bool, note: &str) {
    assert_eq!((messages(found), !found.coverage.is_partial), (expected.to_vec(), is_complete), "{:?}", found.coverage);
    let notes = found.coverage.notes.concat();
    assert!(notes.contains(note) && notes.is_empty() == note.is_empty(), "{notes}");
}

#[test]
fn only_the_new_part_of_a_file_is_read() {
    let mut text = errors(5000);
    let folder = grant(&[("app.log", &text)]);
    let mut follower = Follower::new();
    // Reading the middle again would count fewer lines.
    text[50_000..100_000].fill(b'x');
    text.extend(line("new").bytes());
    fs::write(folder.path().join("app.log"), text).unwrap();
    let found = follower.poll();
    assert_gives(&found, &["new"], true, "");
    assert!(matches!(found.entries[0].place, Place::Line { line: Some(5001), .. }));
}

#[test]
fn a_half_written_line_waits_until_it_ends_or_the_file_is_still() {
    let folder = grant(&[("app.log", line("old").as_bytes())]);
    let (path, mut follower) = (folder.path().join("app.log"), Follower::new());
    append(&path, line("one") + line("tw").trim_end());
    assert_gives(&follower.poll(), &["one"], true, "still being written");
    append(&path, "o\n".to_owned() + line("three").trim_end());
    assert_gives(&follower.poll(), &["two"], true, "still being written");
    set_last_write(&path, -60);
    assert_gives(&follower.poll(), &["three"], true, "");
    append(&path, "\n".to_owned() + &line("four"));
    assert_gives(&follower.poll(), &["four"], true, "");
}

#[test]
fn a_line_that_the_first_search_saw_half_of_is_given_whole() {
    let folder = grant(&[("app.log", line("disk is").trim_end().as_bytes())]);
    let mut follower = Follower::new();
    append(&folder.path().join("app.log"), " full\n");
    assert_gives(&follower.poll(), &["disk is full"], true, "given again, whole");
}

#[test]
fn an_entry_that_gains_lines_is_given_once_when_it_first_matches() {
    let folder = grant(&[("app.log", line("old").as_bytes())]);
    let path = folder.path().join("app.log");
    let (mut all, mut picky) = (Follower::new(), Follower::new());
    let timeouts = || Filter { keyword: Some("timeout".into()), ..Filter::default() };
    append(&path, line("failed") + "\tat a.B.c(B.java:1)\n");
    assert_eq!((all.poll().total, picky.poll_for(timeouts()).total), (1, 0));
    append(&path, "Caused by: Timeout\n".to_owned() + &line("next"));
    assert_gives(&all.poll(), &["next"], true, "app.log:2. log_context gives it whole");
    assert_gives(&picky.poll_for(timeouts()), &["failed\n\tat a.B.c(B.java:1)\nCaused by: Timeout"], true, "");
}

#[test]
fn a_file_that_was_truncated_or_removed_makes_one_answer_incomplete() {
    let folder = grant(&[("app.log", line("first run").as_bytes())]);
    let (path, mut follower) = (folder.path().join("app.log"), Follower::new());
    fs::write(&path, line("second run") + &line("done")).unwrap();
    assert_gives(&follower.poll(), &["second run", "done"], false, "no telling");
    assert_gives(&follower.poll(), &[], true, "");
    set_last_write(&path, 60);
    assert_gives(&follower.poll(), &[], false, "whether the same entries were written again");
    fs::remove_file(&path).unwrap();
    assert_gives(&follower.poll(), &[], false, "no telling");
    assert_gives(&follower.poll(), &[], true, "");
}

#[test]
fn removing_an_old_rotated_file_loses_nothing() {
    let folder = grant(&[("app.log.2.gz", &gzip(line("oldest").as_bytes())), ("app.log", line("old").as_bytes())]);
    set_last_write(&folder.path().join("app.log.2.gz"), -3600);
    let mut follower = Follower::new();
    fs::remove_file(folder.path().join("app.log.2.gz")).unwrap();
    assert_gives(&follower.poll(), &[], true, "");
}

#[test]
fn what_is_written_to_a_file_after_its_rename_is_new() {
    let folder = grant(&[("app.log", &errors(20))]);
    let mut follower = Follower::new();
    fs::create_dir(folder.path().join("old")).unwrap();
    fs::rename(folder.path().join("app.log"), folder.path().join("old/app-20250312.log")).unwrap();
    assert_gives(&follower.poll(), &[], true, "");
    append(&folder.path().join("old/app-20250312.log"), line("late"));
    assert_gives(&follower.poll(), &["late"], true, "");
}

#[test]
fn a_copy_that_lacks_the_last_entries_is_not_given_again() {
    let folder = grant(&[("app.log", &errors(1000))]);
    let mut follower = Follower::new();
    fs::write(folder.path().join("app.log.1"), errors(990)).unwrap();
    fs::write(folder.path().join("app.log"), line("new")).unwrap();
    assert_gives(&follower.poll(), &["new"], false, "no telling");
    assert_gives(&follower.poll(), &[], true, "");
}

#[test]
fn files_that_are_not_plain_lines_grow_too() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let record = |message: &str| format!(r#"{{"time":"2025-03-12T10:00:00Z","level":"info","msg":"{message}"}}"#);
    let versions = |messages: &[&str]| {
        let lines: String = messages.iter().map(|message| line(message)).collect();
        let rows: String = messages.iter().map(|message| format!("2025-03-12T10:00:00Z,info,{message}\n")).collect();
        let records: Vec<String> = messages.iter().map(|message| record(message)).collect();
        let undated: String = messages.iter().map(|message| format!("10:00:00 INFO {message}\n")).collect();
        [
            ("app.csv", format!("time,level,message\n{rows}").into_bytes()),
            ("app.json", format!("[\n{}\n]\n", records.join(",\n")).into_bytes()),
            ("app.log", utf16(&format!("\u{feff}{lines}"))),
            ("app.log", undated.into_bytes()),
            ("app.log.gz", messages.iter().flat_map(|message| gzip(line(message).as_bytes())).collect()),
            ("app.tar", tar(&[("app.log", lines.as_bytes())])),
        ]
    };
    for ((name, before), (_, after)) in versions(&["a", "b", "c"]).iter().zip(versions(&["a", "b", "c", "d", "e"])) {
        let folder = grant(&[(name, before)]);
        let mut follower = Follower::new();
        fs::write(folder.path().join(name), after).unwrap();
        let found = follower.poll();
        assert_eq!((messages(&found), found.coverage.is_partial), (vec!["d", "e"], false), "{name}");
        assert_eq!(follower.poll().total, 0, "{name}");
    }
}

#[test]
fn new_lines_are_read_by_the_conventions_of_their_whole_file() {
    let dated = |day: u8| format!("{day:02}/03/2025 10:00:00 ERROR low\n");
    let folder = grant(&[("app.log", (dated(25) + &dated(1).repeat(500)).as_bytes())]);
    let mut follower = Follower::new();
    append(&folder.path().join("app.log"), dated(2));
    let found = follower.poll();
    assert_gives(&found, &["low"], true, "");
    assert_eq!(found.entries[0].time.map(crate::time::show).unwrap(), "2025-03-02T10:00:00Z");
}

#[test]
fn what_could_not_be_read_comes_later() {
    let packed = gzip(&errors(3000));
    let folder = grant(&[("app.log.gz", &packed[..packed.len() / 2])]);
    let first = open().search(&search(None)).unwrap();
    let mut follower = Follower(first.coverage.next_since.unwrap());
    fs::write(folder.path().join("app.log.gz"), packed).unwrap();

    Host::new().keep_store().read(folder.path()).time_left(Duration::ZERO).install();
    let late = follower.poll();
    assert!(first.coverage.is_partial && late.coverage.is_partial && late.total == 0);
    Host::new().keep_store().read(folder.path()).install();
    let rest = follower.poll();
    // The line that the fault cut is given again, and the answer says so.
    let repeats = rest.coverage.notes.iter().filter(|note| note.contains("given again")).count() as u64;
    assert_eq!((first.total + rest.total - repeats, rest.coverage.is_partial), (3000, false));
}

#[test]
fn the_searches_of_one_call_see_the_same_end() {
    let folder = grant(&[("app.log", line("old").as_bytes())]);
    let (path, follower) = (folder.path().join("app.log"), Follower::new());
    append(&path, line("new"));
    let mut files = open();
    let first = files.search(&search(Some(&follower.0))).unwrap();
    append(&path, line("too late"));
    assert_eq!(files.search(&Search { goal: Goal::Count, ..search(None) }).unwrap().total, 2);
    assert_eq!(files.services().unwrap().0[0].by_level.iter().sum::<u64>(), 2);
    let second = files.search(&search(Some(&follower.0))).unwrap();
    assert_eq!((messages(&second), &second.coverage.next_since), (vec!["new"], &first.coverage.next_since));
    assert_gives(&Follower(second.coverage.next_since.unwrap()).poll(), &["too late"], true, "");
}
