//! The source `journal`, on files that systemd's own programs wrote, against `journalctl`.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::opensearch_support::{Random, START_MILLISECONDS, ask, stamp};
use crate::stream_support::{assert_same_as_export, messages, program_entry};
use crate::support::{Background, Client, Ran, Scratch, assert_has, eventually};

/// A field in the form that both journald's socket and the export format take.
fn field(name: &str, value: impl AsRef<[u8]>) -> Vec<u8> {
    let value = value.as_ref();
    [name.as_bytes(), b"\n", &(value.len() as u64).to_le_bytes(), value, b"\n"].concat()
}

/// One in ten is long enough to be compressed.
fn random_fields(random: &mut Random, number: usize) -> Vec<u8> {
    let padding = if number.is_multiple_of(10) { " and so on".repeat(100) } else { String::new() };
    let message =
        if padding.is_empty() { program_entry(random, None) } else { format!("long{padding} needle-{number}") };
    let priority = random.pick(&["2", "3", "4", "6", "6", "6", "7"]);
    [field("MESSAGE", message), field("PRIORITY", priority), field("SYSLOG_IDENTIFIER", random.pick(&["api", "db"]))]
        .concat()
}

/// Has systemd-journal-remote write entries with these numbers, `step` milliseconds apart.
fn write_file(scratch: &Scratch, name: &str, numbers: std::ops::Range<usize>, step: i64, is_compact: bool) -> PathBuf {
    let mut random = Random(numbers.start as u64);
    let mut export = Vec::new();
    for number in numbers {
        let micros = (START_MILLISECONDS + number as i64 * step) * 1000;
        let head =
            format!("__REALTIME_TIMESTAMP={micros}\n__MONOTONIC_TIMESTAMP={}\n_BOOT_ID={:032x}\n", number + 1, 7);
        export.extend([head.as_bytes(), &random_fields(&mut random, number), b"\n"].concat());
    }
    write_export(scratch, name, &export, is_compact)
}

fn write_export(scratch: &Scratch, name: &str, export: &[u8], is_compact: bool) -> PathBuf {
    let (input, output) = (scratch.write("input.export", export), scratch.path(&format!("journal/{name}.journal")));
    fs::create_dir_all(output.parent().unwrap()).unwrap();
    let mut remote = Command::new("/lib/systemd/systemd-journal-remote");
    remote.env("SYSTEMD_JOURNAL_COMPACT", is_compact.to_string()).args(["--compress=yes", "--split-mode=none", "-o"]);
    Ran::of(remote.arg(&output).arg(input)).success();
    output
}

fn journalctl(folder: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new("journalctl");
    Ran::of(command.env("TZ", "UTC").args(["--all", "-o", "json", "-D"]).arg(folder).args(arguments)).success()
}

fn connect(scratch: &Scratch, flags: &[&str]) -> Client {
    scratch.config("[plugins.logs]\ntimeout = '2m'");
    scratch.run(&["connect", "journal", "--path", &scratch.arg("journal"), "--yes"]).success();
    scratch.serve(&[&["--only", "logs"], flags].concat())
}

#[track_caller]
fn assert_count(client: &mut Client, scratch: &Scratch, mut query: Value, arguments: &[&str]) {
    query["source"] = "journal".into();
    let (found, count) =
        (ask(client, "query_logs", &query), journalctl(&scratch.path("journal"), arguments).lines().count());
    assert!(count > 0, "{arguments:?}");
    assert_eq!((&found["total"], &found["complete"]), (&json!(count), &json!(true)), "{query}: {}", found["skipped"]);
}

#[test]
#[ignore = "needs systemd's programs; .ci/run runs it"]
fn both_layouts_give_journalctls_counts_and_the_answers_of_its_export() {
    let scratch = Scratch::new();
    write_file(&scratch, "compact", 0..900, 2000, true);
    let regular = write_file(&scratch, "regular", 900..1800, 2000, false);
    fs::copy(regular, scratch.path("journal/copy.journal~")).unwrap();
    let headers = journalctl(&scratch.path("journal"), &["--header"]);
    assert!(headers.contains("COMPRESSED-ZSTD") && headers.matches("COMPACT").count() == 1, "{headers}");
    scratch.write("export/journal.json", journalctl(&scratch.path("journal"), &[]));
    let mut client = connect(&scratch, &["--logs", &scratch.arg("export")]);

    let window = json!({"start": "2025-03-12T10:20:01Z", "end": "2025-03-12T10:40:01Z"});
    for (query, arguments) in [
        (json!({}), &[][..]),
        (json!({"service": "db"}), &["-t", "db"]),
        (json!({"keyword": "on needle"}), &["--grep", "on needle"]),
        (json!({"keyword": "on needle", "log_levels": ["error"]}), &["--grep", "on needle", "-p", "err"]),
        (json!({"where": "PRIORITY <= 4"}), &["-p", "warning"]),
        (window, &["--since", "2025-03-12 10:20:01", "--until", "2025-03-12 10:40:01"]),
    ] {
        assert_count(&mut client, &scratch, query, arguments);
    }
    assert_same_as_export(&mut client, "journal", "api", START_MILLISECONDS + 1_700_000);
}

#[test]
#[ignore = "needs systemd's programs, as root; .ci/run runs it"]
fn a_running_journald_is_followed_across_a_rotation() {
    let scratch = Scratch::new();
    let settings = "[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=no\nRateLimitBurst=0\n";
    scratch.write("run/systemd/journald.conf.d/test.conf", settings);
    fs::create_dir_all(scratch.path("run/log/journal")).unwrap();
    std::os::unix::fs::symlink("run/log/journal", scratch.path("journal")).unwrap();
    // It gets a /run of its own, so that it cannot meet the machine's.
    let mut command = Command::new("unshare");
    command.args(["--mount", "--net", "sh", "-c", "mount --bind \"$0\" /run && exec /lib/systemd/systemd-journald"]);
    let journald = Background::start(command.arg(scratch.path("run")), &scratch.path("journald.log"));
    let (socket, address) = (UnixDatagram::unbound().unwrap(), scratch.path("run/systemd/journal/socket"));
    eventually("journald listens", || socket.connect(&address).is_ok());
    let mut random = Random(2);
    let mut log = |numbers: std::ops::Range<usize>| {
        let last = format!("needle-{}$", numbers.end - 1);
        for number in numbers {
            socket.send(&random_fields(&mut random, number)).unwrap();
        }
        eventually("journald has written", || {
            journalctl(&scratch.path("journal"), &[]).contains(&last.replace('$', "\""))
        });
    };

    log(0..501);
    let mut client = connect(&scratch, &[]);
    let token = ask(&mut client, "query_logs", &json!({}))["next_since"].take();
    log(501..701);
    Ran::of(Command::new("kill").args(["-USR2", &journald.0.id().to_string()])).success();
    eventually("journald has rotated", || journalctl(&scratch.path("journal"), &["--header"]).contains("ARCHIVED"));
    log(701..1001);
    assert_count(&mut client, &scratch, json!({}), &[]);
    assert_count(&mut client, &scratch, json!({"service": "api", "time_range": "1h"}), &["-t", "api"]);
    let new = json!({"since": token, "where": "service IN ('api', 'db')"});
    assert_eq!(ask(&mut client, "query_logs", &new)["total"], 500);
}

#[test]
#[ignore = "needs systemd's programs; .ci/run runs it"]
fn a_window_reads_a_small_part_of_the_journal() {
    let scratch = Scratch::new();
    write_file(&scratch, "days", 0..100_000, 10_000, true);
    let mut client = connect(&scratch, &[]);
    let pid = client.pid();
    let mut bytes_read = |query: Value| {
        let so_far = || -> u64 {
            let counters = fs::read_to_string(format!("/proc/{pid}/io")).unwrap();
            counters.lines().find_map(|line| line.strip_prefix("rchar: ")?.parse().ok()).unwrap()
        };
        let before = so_far();
        let found = ask(&mut client, "log_stats", &query);
        (found["total"].as_u64().unwrap(), so_far() - before)
    };
    let all = bytes_read(json!({}));
    let window = bytes_read(json!({"start": stamp(START_MILLISECONDS + 500_000_000), "time_range": "1h"}));
    assert_eq!((all.0, window.0), (100_000, 360));
    assert!(window.1 * 10 < all.1, "{window:?} of {all:?}");
}

#[test]
#[ignore = "needs systemd's programs; .ci/run runs it"]
fn a_torn_or_damaged_file_gives_what_is_left_and_is_named() {
    let scratch = Scratch::new();
    write_file(&scratch, "sound", 0..100, 1000, true);
    let path = write_file(&scratch, "torn", 100..2100, 1000, true);
    let whole = fs::read(&path).unwrap();
    let mut client = connect(&scratch, &[]);
    let middle = memchr::memmem::rfind(&whole, b"/orders/").unwrap() - 100_000;
    let zeroed = [&whole[..middle], &[0; 4096], &whole[middle + 4096..]].concat();
    for (bytes, least, part) in [
        (&whole[..middle], 1000, "cut short"),
        (&zeroed, 1000, "damaged"),
        (&whole[..100], 100, "cut short"),
        (b"Mar 12 10:00:00 host app: text\n", 100, "not a journal file"),
    ] {
        fs::write(&path, bytes).unwrap();
        let found = ask(&mut client, "query_logs", &json!({}));
        assert!((least..2100).contains(&found["total"].as_u64().unwrap()) && found["complete"] == false, "{found}");
        assert_has(&found["skipped"].to_string(), &["torn.journal", part]);
    }

    let (mut random, used) = (Random(5), middle + 100_000);
    for _ in 0..40 {
        let mut bytes = whole[..used].to_vec();
        for _ in 0..200 {
            let place = if random.below(50) == 0 { random.below(256) } else { used - 1 - random.below(400_000) };
            bytes[place] = random.pick(&[0, 1, 0x7f, 0xff]);
        }
        fs::write(&path, bytes).unwrap();
        let first =
            json!({"start": stamp(START_MILLISECONDS), "time_range": "1h", "keyword": "needle-10", "order": "oldest"});
        assert!(!messages(&ask(&mut client, "query_logs", &first)).is_empty());
    }
}

#[test]
#[ignore = "needs systemd's programs; .ci/run runs it"]
fn a_boot_that_began_with_an_earlier_clock_is_found_by_its_window() {
    let scratch = Scratch::new();
    let entry = |number: i64| {
        let (boot, seconds) = match number {
            ..510 => (1, number),
            510..520 => (2, number - 86_400),
            _ => (3, number),
        };
        let micros = (START_MILLISECONDS + seconds * 1000) * 1000;
        format!(
            "__REALTIME_TIMESTAMP={micros}\n__MONOTONIC_TIMESTAMP={}\n_BOOT_ID={boot:032x}\nMESSAGE=up\n\n",
            number + 1
        )
    };
    write_export(&scratch, "boots", (0..1000).map(entry).collect::<String>().as_bytes(), true);
    let mut client = connect(&scratch, &[]);
    for (start, total) in [(-86_400, 10), (0, 990), (515, 480)] {
        let window = json!({"start": stamp(START_MILLISECONDS + start * 1000), "time_range": "1h"});
        assert_eq!(ask(&mut client, "query_logs", &window)["total"], total);
    }

    // Two machines take turns, and the second's clock is two days ahead.
    let mixed = |number: i64| {
        let micros = (START_MILLISECONDS + (1 + number % 2 * 2) * 86_400_000 + number * 1000) * 1000;
        let boot = 4 + number % 2;
        format!(
            "__REALTIME_TIMESTAMP={micros}\n__MONOTONIC_TIMESTAMP={}\n_BOOT_ID={boot:032x}\nMESSAGE=up\n\n",
            number + 1
        )
    };
    write_export(&scratch, "mixed", (0..1025).map(mixed).collect::<String>().as_bytes(), true);
    let window = json!({"start": stamp(START_MILLISECONDS + 3 * 86_400_000), "time_range": "1h"});
    assert_eq!(ask(&mut client, "query_logs", &window)["total"], 512);

    assert_has(&scratch.run(&["logs", "journal", "--count"]).success(), &["2,025", "Source: journal"]);
    fs::rename(scratch.path("journal"), scratch.path("moved")).unwrap();
    assert_has(&scratch.run(&["logs"]).failure(), &["no longer exists"]);
}
