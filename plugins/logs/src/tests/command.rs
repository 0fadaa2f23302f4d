//! `cubby logs`: the text for a person, and following.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use cubby_sdk::testing::Host;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{grant, json_lines};
use crate::tools::query::query_logs;
use crate::tools::stats::log_stats;

/// Plays the host's part in `--follow`.
struct Following {
    _folder: TempDir,
    log: PathBuf,
    flags: Value,
    changes: Value,
    notes: Vec<String>,
    is_pending: bool,
}

impl Following {
    fn start(text: &str, flags: Value) -> Self {
        let folder = grant(&[("api.log", text.as_bytes())]);
        Host::new().read(folder.path()).result_limit(200_000).command("logs", true).install();
        let log = folder.path().join("api.log");
        Self { _folder: folder, log, flags, changes: json!({}), notes: Vec::new(), is_pending: false }
    }

    fn append(&self, text: &str) {
        File::options().append(true).open(&self.log).unwrap().write_all(text.as_bytes()).unwrap();
    }

    /// The messages of one call, and whether the next should wait.
    fn call(&mut self) -> (Vec<String>, bool) {
        let mut arguments = self.flags.as_object().unwrap().clone();
        arguments.extend(self.changes.as_object().unwrap().clone());
        let result = query_logs(serde_json::from_value(arguments.into()).unwrap()).unwrap();
        let next = result.next_call().unwrap();
        (self.changes, self.is_pending) = (next.arguments.clone(), next.pending);
        self.notes = result.notes().to_vec();
        let messages: Vec<String> = result.value.entries.iter().map(|entry| entry.message.clone()).collect();
        let lines = messages.iter().map(|message| message.lines().count()).sum::<usize>();
        assert_eq!(result.text.as_ref().unwrap().lines().count(), lines);
        (messages, next.wait)
    }

    /// All that is printed until the next pause.
    fn poll(&mut self) -> Vec<String> {
        let mut all = Vec::new();
        loop {
            let (messages, waits) = self.call();
            all.extend(messages);
            if waits {
                return all;
            }
        }
    }
}

fn line(number: usize) -> String {
    format!("2025-03-12T10:00:00Z ERROR job {number}")
}

fn lines(numbers: std::ops::Range<usize>) -> Vec<String> {
    numbers.map(line).collect()
}

fn text(numbers: std::ops::Range<usize>) -> String {
    lines(numbers).join("\n") + "\n"
}

fn numbers(messages: &[String]) -> Vec<usize> {
    messages.iter().map(|message| message.rsplit(' ').next().unwrap().parse().unwrap()).collect()
}

#[test]
fn following_prints_the_last_entries_and_then_each_new_one_once() {
    let mut following = Following::start(&text(0..50), json!({"limit": 3, "log_levels": ["error"]}));
    assert_eq!(numbers(&following.poll()), [47, 48, 49]);
    assert!(following.poll().is_empty());

    following.append(&(text(50..2000) + "2025-03-12T10:00:00Z INFO routine\n"));
    let (mut printed, waits) = following.call();
    assert!(!waits);
    following.append(&text(2000..2010));
    printed.extend(following.poll());
    printed.extend(following.poll());
    assert_eq!(numbers(&printed), (50..2010).collect::<Vec<_>>());
    assert_eq!(following.notes, ["Following the logs. Times are UTC."]);
}

#[test]
fn following_from_the_oldest_prints_everything() {
    let mut following = Following::start(&text(0..1000), json!({"order": "oldest"}));
    assert_eq!(numbers(&following.poll()), (0..1000).collect::<Vec<_>>());
    following.append(&text(1000..1001));
    assert_eq!(numbers(&following.poll()), [1000]);
}

#[test]
fn following_waits_for_half_a_line_and_prints_the_rest_of_a_trace() {
    let mut following = Following::start("", json!({}));
    assert!(following.poll().is_empty());
    following.append("2025-03-12T10:00:00Z ERROR fai");
    assert!(following.poll().is_empty());
    assert!(following.is_pending);
    assert_eq!(following.notes.len(), 1, "{:?}", following.notes);

    following.append("led\n");
    assert_eq!(following.poll().len(), 1);
    assert!(!following.is_pending);
    following.append("\tat Shop.pay(Shop.java:7)\n");
    let again = following.poll();
    assert!(again.len() == 1 && again[0].ends_with("failed\n\tat Shop.pay(Shop.java:7)"), "{again:?}");
    assert!(following.notes[1].contains("given again, whole"), "{:?}", following.notes);
}

#[test]
fn following_explains_a_first_zero_and_needs_something_to_follow() {
    let mut following = Following::start(&json_lines([json!({"status": 500})]), json!({"where": "stauts = 500"}));
    following.poll();
    assert!(following.notes[1].ends_with("Nearest names: status"), "{:?}", following.notes);

    Host::new().command("logs", true).install();
    let error = query_logs(Default::default()).err().unwrap().to_string();
    assert!(error.contains("cubby logs PATH"), "{error}");
}

#[test]
fn a_person_gets_aligned_rows_with_bars_and_advice_that_names_flags() {
    let folder = grant(&[("api.log", json_lines((0..75).map(|_| json!({"level": "info"}))).as_bytes())]);
    Host::new().read(folder.path()).command("logs", false).install();
    let table = log_stats(serde_json::from_value(json!({"interval": "1m"})).unwrap()).unwrap().text.unwrap();
    let bars = ["█".repeat(40), "█".repeat(10)];
    let rows = format!("  time      count\n│ 10:00:00     60  {}\n│ 10:01:00     15  {}\n", bars[0], bars[1]);
    assert!(table.contains(&rows), "{table}");

    let page = query_logs(Default::default()).unwrap().text.unwrap();
    for part in ["  10:00:00 ┤ ", "For more, add --cursor ", "add --since f1"] {
        assert!(page.contains(part), "{page}");
    }
    Host::new().read(folder.path()).command("logs", false).piped().install();
    let page = query_logs(Default::default()).unwrap().text.unwrap();
    assert!(page.ends_with("For more, raise --limit.\n"), "{page}");
}

#[test]
fn a_long_value_is_wrapped_so_that_the_table_stays_aligned() {
    let log = json_lines([json!({"job": "very long ".repeat(30)}), json!({"job": "short"}), json!({"job": "short"})]);
    let folder = grant(&[("api.log", log.as_bytes())]);
    Host::new().read(folder.path()).command("logs", false).install();
    let table = log_stats(serde_json::from_value(json!({"group_by": ["job"]})).unwrap()).unwrap().text.unwrap();
    let rows: Vec<&str> = table.lines().filter(|line| line.starts_with('│')).collect();
    let ends = [0, 1].map(|row| (rows[row].chars().count(), rows[row].chars().last().unwrap()));
    assert_eq!(ends, [(100, '2'), (100, '1')], "{table}");
    assert_eq!(rows.concat().matches("very").count(), 30, "{table}");
}
