//! Which files below a grant are logs, and what they are called.

use std::fs;
use std::time::Duration;

use cubby_sdk::testing::Host;
use serde_json::json;

use super::packing::*;
use super::{query, try_query};

#[test]
fn a_project_gives_its_logs_and_nothing_else() {
    let logs: Files = &[
        (".pm2/logs/api-out.log", b"up\n"),
        (".pnpm-debug.log", ERROR),
        ("crash.txt", b"it broke\n"),
        ("exports/discover.csv", b"@timestamp,message\n\"Mar 12, 2025 @ 10:00:00.000\",low\n"),
        ("exports/run.json", b"[\n  {\n    \"timestamp\": 1741773600000,\n    \"message\": \"low\"\n  }\n]\n"),
        ("log/development.log", b"Started GET /\n"),
        ("messages", ERROR),
        ("npm-debug.log.123", b"0 info it worked\n"),
        ("storage/logs/worker", b"no layout\n"),
        ("tmp/run-7", b"<<10:00:00>> odd layout\n"),
    ];
    let others: Files = &[
        (".env", ERROR),
        (".env.production", ERROR),
        (".git/logs/HEAD", ERROR),
        ("Cargo.toml", b"[package]\n"),
        ("LICENSE", b"MIT\n"),
        ("README.md", ERROR),
        ("bin/start", b"#!/bin/sh\necho 10:00:00\n"),
        ("certs/server.key", ERROR),
        ("data/users.csv", b"id,name\n1,Ann\n"),
        ("locales/messages.json", b"{\n  \"error\": \"Oops\"\n}\n"),
        ("node_modules/left/install.log", ERROR),
        ("py311/pyvenv.cfg", b"home = /usr\n"),
        ("py311/pip.log", ERROR),
        ("src/log.rs", ERROR),
        ("src/logs/mod.rs", b"mod a;\n"),
        ("target/debug/build/output", ERROR),
    ];
    let folder = grant_tree(&[logs, others].concat());
    let answer = query(json!({"limit": 100}));
    assert_eq!(files_read(&answer, folder.path()), logs.iter().map(|(name, _)| *name).collect::<Vec<_>>());
    assert_eq!(answer["complete"], true);
    assert_eq!(answer["skipped"].as_array().unwrap().len(), 4, "{}", answer["skipped"]);
    assert_skipped(&answer, ".git", "node_modules");
    assert_skipped(&answer, "bin/start", "users.csv");
}

#[test]
fn outside_a_project_anything_but_source_and_secrets_is_a_log() {
    let logs: Files = &[("hosts/mail.example.pl", ERROR), ("notes", b"plain\n"), ("target/x.txt", b"plain\n")];
    let others: Files = &[(".env", ERROR), ("rotate.sh", b"mv a b\n")];
    let folder = grant_tree(&[logs, others].concat());
    assert_eq!(files_read(&query(json!({})), folder.path()), logs.iter().map(|(name, _)| *name).collect::<Vec<_>>());
}

#[test]
fn a_path_that_was_granted_by_name_is_read_once() {
    let folder = grant_tree(&[
        ("package.json", b"{}"),
        ("node_modules/x/a.log", ERROR),
        ("run.js", ERROR),
        ("log/b.log", ERROR),
    ]);
    let mut host = Host::new();
    for path in ["", "node_modules", "run.js", "log", "log"] {
        host = host.read(folder.path().join(path));
    }
    host.install();
    assert_total(&query(json!({})), 3, true);
}

#[test]
fn only_what_may_hold_a_log_makes_an_answer_incomplete() {
    let binary: Vec<u8> = (0..=255).collect();
    let journal = [b"LPKSHHRH", &binary[..]].concat();
    let lz4 = [b"\x04\x22\x4d\x18", &binary[..]].concat();
    for (name, bytes, is_complete) in [
        ("wtmp", &binary, true),
        ("b.log", &binary, false),
        ("system.journal", &journal, false),
        ("c.lz4", &lz4, false),
    ] {
        let _folder = grant_tree(&[("a.log", ERROR), (name, bytes)]);
        let answer = query(json!({}));
        assert_total(&answer, 1, is_complete);
        assert_skipped(&answer, name, "binary");
    }
    let folder = grant_tree(&[("a.log", ERROR)]);
    Host::new().read(folder.path()).read(folder.path().join("gone")).install();
    assert_total(&query(json!({})), 1, false);
}

#[cfg(unix)]
#[test]
fn a_link_to_a_log_outside_the_grant_makes_an_answer_incomplete() {
    let folder = grant_tree(&[("a.log", ERROR)]);
    std::os::unix::fs::symlink("a.log", folder.path().join("current.log")).unwrap();
    assert_total(&query(json!({})), 1, true);
    std::os::unix::fs::symlink("../elsewhere.log", folder.path().join("b.log")).unwrap();
    assert_total(&query(json!({})), 1, false);
}

#[test]
fn a_file_that_is_rotated_during_the_listing_is_counted() {
    let folder = grant_tree(&[("m.log", &errors(1000))]);
    for number in 0..3000 {
        fs::write(folder.path().join(format!("job-{number}.log")), "2025-03-12 10:00:00 INFO up\n").unwrap();
    }
    let path = |number: u64| folder.path().join(if number == 0 { "m.log".into() } else { format!("m.log.{number}") });
    for (number, delay) in (0..).zip([1, 5, 20, 60]) {
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(Duration::from_millis(delay));
                fs::rename(path(number), path(number + 1)).unwrap();
                fs::write(path(number), "").unwrap();
            });
            assert_total(&query(json!({"log_levels": ["error"]})), 1000, true);
        });
    }
}

#[test]
fn of_too_many_files_the_newest_are_read() {
    let folder = grant_tree(&[("api-2025-03-12.log", ERROR)]);
    // They are written later, as by a copy, so only their names show that they are older.
    let written = fs::metadata(folder.path().join("api-2025-03-12.log")).unwrap().modified().unwrap();
    for number in 0..50_005 {
        let file = fs::File::create(folder.path().join(format!("api-2024-01-01.{number}.log"))).unwrap();
        file.set_modified(written + Duration::from_nanos(1)).unwrap();
    }
    let answer = query(json!({}));
    assert_total(&answer, 1, false);
    assert_skipped(&answer, ".log", "newest 50000");
}

#[test]
fn a_paths_rule_that_starts_with_a_tilde_is_refused() {
    let folder = grant_tree(&[("a.log", ERROR)]);
    Host::new().read(folder.path()).settings(json!({"paths": [{"path": "~/logs", "timezone": "UTC"}]})).install();
    let message = try_query(json!({})).unwrap_err().to_string();
    assert!(message.contains("~/logs") && message.contains("full path"), "{message}");
}

#[test]
fn a_projects_logs_are_found_in_its_build_folder_and_its_data_is_not_shown() {
    let log = errors(1);
    let _folder = grant_tree(&[
        ("pom.xml", b"<project/>"),
        ("target/api.log", &log),
        ("target/logs/web.txt", &log),
        ("target/classes/notes.txt", &log),
        ("logs/secrets.err", &log),
        ("oauth.json", br#"{"refresh":"hidden","expiry":"2025-03-12T10:00:00Z"}"#),
        ("data/users.csv", b"id,email,created_at\n1,hidden,2025-03-12 10:00:00\n2,hidden,2025-03-12 10:00:01\n"),
    ]);
    let answer = query(json!({"log_levels": ["error"]}));
    assert_eq!((&answer["total"], answer.get("not_understood")), (&json!(3), None));
}
