//! What `cubby doctor` is told.

use cubby_sdk::Error;
use cubby_sdk::doctor::{Finding, Level, Setup};
use cubby_sdk::testing::Host;
use serde_json::json;

use super::grant;
use crate::tools::check::check;

const LINE: &[u8] = b"2025-03-12 10:00:00 ERROR low\n";

#[track_caller]
fn assert_only_finding(level: Level, parts: &[&str]) {
    let findings = check(&Setup::default()).unwrap();
    let [Finding { level: found, message }] = &findings[..] else { panic!("{findings:?}") };
    assert_eq!(*found, level, "{message}");
    for part in parts {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn no_grant_is_a_problem_unless_roots_are_granted() {
    Host::new().install();
    assert_only_finding(Level::Problem, &["No logs are granted", "cubby grant logs --read PATH"]);
    let mut setup = Setup::default();
    setup.has_roots_grant = true;
    assert_eq!(check(&setup).unwrap(), []);
}

#[test]
fn a_folder_is_judged_by_the_logs_in_it() {
    let _folder = grant(&[("a.log", LINE), ("b.log", b"2025-03-12 11:00:00 INFO up\n"), ("main.rs", b"fn main() {}")]);
    assert_only_finding(Level::Ok, &["Found 2 log files in"]);
    let _folder = grant(&[("main.rs", b"fn main() {}")]);
    assert_only_finding(Level::Problem, &["Found no log files in", "main.rs: not a log", "cubby grant logs"]);
    let event_log = [&b"ElfFile\0"[..], &[1, 0, 0, 0, 0x80, 0, 3, 0].repeat(64)].concat();
    let _folder = grant(&[("a.log", LINE), ("system.evtx", &event_log)]);
    assert_only_finding(Level::Warning, &["Found 1 log file in", "export the Windows event log"]);
}

#[test]
fn a_source_that_is_down_is_a_problem() {
    let sources = json!({"sources": {"prod": {"type": "opensearch", "url": "http://127.0.0.1:9", "index": "logs"}}});
    Host::new().settings(sources).http(|_| Err(Error::failed("connection refused"))).install();
    assert_only_finding(Level::Problem, &["The source prod cannot be read", "connection refused"]);
}
