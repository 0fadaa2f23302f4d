//! `cubby logs`, through the real binary.

use std::fs;
use std::io::Write;

use serde_json::{Value, json};

use crate::plugin_commands::Running;
use crate::support::{Scratch, assert_has};

fn request(second: u32, client: &str, status: u32) -> String {
    format!("{client} - - [12/Mar/2025:10:00:{second:02} +0000] \"GET /orders/{second} HTTP/1.1\" {status} 12\n")
}

fn with_access_log() -> Scratch {
    let scratch = Scratch::new();
    let is_bad = |second: u32| second.is_multiple_of(5);
    let line = |second| if is_bad(second) { request(second, "192.0.2.66", 502) } else { request(second, "::1", 200) };
    scratch.write("logs/access.log", (0..60).map(line).collect::<String>());
    scratch.write("logs/other.log", "2025-03-12T10:00:00Z ERROR \u{1b}]0;title\u{7} not named\n");
    scratch
}

#[test]
fn flags_select_the_tool_and_only_the_typed_path_is_read() {
    let scratch = with_access_log();
    let log = scratch.arg("logs/access.log");
    let run = |flags: &[&str]| scratch.run(&[&["logs", &log], flags].concat()).success();
    let table: Value = serde_json::from_str(&run(&["--where", "status >= 500", "--by", "client", "--json"])).unwrap();
    assert_eq!(table["rows"], json!([["192.0.2.66", 12]]));
    assert_has(&run(&["--level", "error"]), &["12 matches", "  10:00:05 ┤"]);
    assert_has(&run(&["--level", "error", "--list-fields"]), &["100% of these have client=192.0.2.66"]);
}

#[test]
fn colour_is_the_only_escape_in_the_output() {
    let scratch = with_access_log();
    let log = scratch.arg("logs/other.log");
    let plain = scratch.run(&["logs", &log]).success();
    assert!(plain.contains("not named") && !plain.contains(['\u{1b}', '\u{7}']), "{plain:?}");
    let coloured = scratch.run(&["logs", &log, "--color", "always"]).success();
    assert!(coloured.contains("\u{1b}[31mERROR") && !coloured.contains("\u{1b}]"), "{coloured:?}");
    assert!(!scratch.run(&["logs", "--x\u{1b}[2J", "--color", "always"]).failure().contains('\u{1b}'));
}

#[test]
fn a_bad_condition_names_the_flag_however_deep_it_is() {
    let scratch = with_access_log();
    let log = scratch.arg("logs/access.log");
    let error = |condition: &str| scratch.run(&["logs", &log, "--where", condition]).failure();
    assert_has(&error("status >="), &["--where: at character 10", "A valid one: "]);
    for deep in ["(".repeat(2000), "f(".repeat(1000), "a".to_owned() + &" IS TRUE".repeat(500)] {
        assert_has(&error(&deep), &["nested more than 40 deep"]);
    }
}

#[test]
fn a_followed_pipe_is_printed_to_its_end() {
    let scratch = Scratch::new();
    let mut running = Running::start(&scratch, &["logs", "-", "--follow", "--where", "status >= 500"]);
    running.send(&(request(1, "::1", 200) + &request(2, "::1", 503)));
    assert_has(&running.line(), &["/orders/2"]);
    running.send(&request(3, "::1", 500));
    let (status, lines, _) = running.finish();
    assert_eq!((status, lines.len()), (Some(0), 1), "{lines:?}");
    assert_has(&lines[0], &["/orders/3"]);
}

#[test]
fn a_followed_pipe_names_a_field_that_it_lacks() {
    let scratch = Scratch::new();
    let mut running = Running::start(&scratch, &["logs", "-", "--follow", "--where", "staus = 200"]);
    running.send(&request(1, "::1", 200));
    assert_has(&running.finish().2, &["\"staus\"", "Nearest names: status"]);
}

#[cfg(unix)]
#[test]
fn a_link_is_read_once_beside_its_target_and_its_change_is_reported() {
    let scratch = with_access_log();
    let (link, log) = (scratch.arg("logs/current.log"), scratch.arg("logs/access.log"));
    std::os::unix::fs::symlink("access.log", &link).unwrap();
    assert_has(&scratch.run(&["logs", &log, &link]).success(), &["60 matches"]);

    let mut running = Running::start(&scratch, &["logs", &link, "--follow", "--limit", "1"]);
    running.line();
    fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink("other.log", &link).unwrap();
    // The second is read by a call that began after the change.
    for second in [1, 2] {
        fs::File::options().append(true).open(&log).unwrap().write_all(request(second, "::2", 200).as_bytes()).unwrap();
        running.line();
    }
    running.interrupt();
    assert_has(&running.finish().2, &["current.log now points to another file"]);
}

#[test]
fn a_followed_file_is_printed_through_its_rotation() {
    let scratch = with_access_log();
    let log = scratch.path("logs/access.log");
    let flags = ["logs", &scratch.arg("logs"), "--follow", "--service", "access", "--limit", "1"];
    let running = Running::start(&scratch, &flags);
    assert_has(&running.line(), &["/orders/59"]);
    fs::File::options().append(true).open(&log).unwrap().write_all(request(7, "::2", 200).as_bytes()).unwrap();
    fs::rename(&log, scratch.path("logs/access.log.1")).unwrap();
    fs::write(&log, request(8, "::3", 200)).unwrap();
    assert_has(&running.line(), &["::2", "/orders/7"]);
    assert_has(&running.line(), &["::3", "/orders/8"]);
}
