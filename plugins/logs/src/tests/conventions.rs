//! Guesses are settled for a whole file, or reported.

use cubby_sdk::testing::Host;
use serde_json::{Value, json};

use super::query;
use super::samples::{column, entries_of, grant_log};
use crate::tools::context::{Around, log_context};

fn warnings(arguments: Value) -> String {
    query(arguments)["warnings"].to_string()
}

fn numbered(numbers: &[u8]) -> String {
    numbers
        .iter()
        .map(|level| format!("{{\"time\":1741773601,\"level\":{level},\"message\":\"m{level}\"}}\n"))
        .collect()
}

#[test]
fn a_files_numbers_decide_its_scale_and_a_guess_is_reported() {
    let cases: [(&[u8], &[&str], bool); 6] = [
        (&[1, 1, 3], &["info", "info", "error"], true),
        (&[2, 4, 5], &["info", "error", "fatal"], true),
        (&[2, 3, 6], &["fatal", "error", "info"], false),
        (&[20, 30, 40], &["info", "warn", "error"], true),
        (&[20, 30, 60], &["debug", "info", "fatal"], false),
        (&[9, 13, 17], &["info", "warn", "error"], false),
    ];
    for (numbers, levels, is_guess) in cases {
        assert_eq!(column(&entries_of(&numbered(numbers)), "level"), levels);
        let _folder = grant_log("shop.log", &numbered(numbers));
        assert_eq!(warnings(json!({})).contains("level_numbers"), is_guess, "{numbers:?}");
    }
}

#[test]
fn the_setting_beats_the_guess() {
    let folder = grant_log("shop.log", &numbered(&[1, 1, 3]));
    Host::new().read(folder.path()).settings(json!({"level_numbers": "syslog"})).install();
    let answer = query(json!({"log_levels": ["fatal"]}));
    assert_eq!((&answer["total"], &answer["warnings"]), (&json!(2), &json!([])));
}

#[test]
fn one_date_that_can_only_be_day_first_settles_the_others_however_far_away() {
    let filler = "02/01/2025 10:00:00 INFO low\n".repeat(9000);
    let _folder =
        grant_log("shop.log", &format!("02/01/2025 10:00:00 ERROR rare\n{filler}13/01/2025 10:00:00 INFO low"));
    let answer = query(json!({"keyword": "rare"}));
    assert_eq!((&answer["entries"][0]["timestamp"], &answer["warnings"]), (&json!("2025-01-02T10:00:00Z"), &json!([])));
    let around = Around { file: Some("shop.log".into()), line: Some(1), ..Around::default() };
    let context = serde_json::to_value(log_context(around).unwrap().value).unwrap();
    assert_eq!(context["entries"][0]["timestamp"], "2025-01-02T10:00:00Z");
}

#[test]
fn a_date_that_stays_open_follows_the_last_write_and_is_reported() {
    for (stamp, day) in [("12/03/2025", "2025-03-12"), ("02/01/2025", "2025-02-01"), ("28/02/25", "2025-02-28")] {
        let _folder = grant_log("shop.log", &format!("{stamp} 10:00:01 INFO low"));
        assert_eq!(query(json!({}))["entries"][0]["timestamp"], format!("{day}T10:00:01Z"));
        assert!(warnings(json!({})).contains("date_order"), "{stamp}");
    }
}

#[test]
fn a_time_of_day_takes_its_date_from_stamps_the_name_or_the_last_write() {
    let night = "[23:59:58 INF] a\n[23:59:57 INF] b\n[00:00:02 ERR] c\n";
    let cases = [
        ("shop.log", night.to_owned(), "2025-03-11", "2025-03-12"),
        ("shop-20250301.log", night.to_owned(), "2025-03-01", "2025-03-02"),
        ("shop.log", format!("2025-02-03 22:00:00 DEBUG up\n{night}"), "2025-02-03", "2025-02-04"),
        ("shop.log", format!("{night}2025-02-03 08:00:00 DEBUG up\n"), "2025-02-02", "2025-02-03"),
    ];
    for (name, text, before, after) in cases {
        let _folder = grant_log(name, &text);
        let answer = query(json!({"log_levels": ["info", "error"], "order": "oldest"}));
        let expected = [format!("{before}T23:59:57Z"), format!("{before}T23:59:58Z"), format!("{after}T00:00:02Z")];
        assert_eq!(column(answer["entries"].as_array().unwrap(), "timestamp"), expected, "{name} {text}");
        assert!(warnings(json!({"start": "2025-01-01"})).contains("no date"));
    }
}

#[test]
fn a_date_that_cannot_be_day_first_keeps_short_years_first() {
    let entries = entries_of("24/03/25 10:00:01 INFO a\n24/03/28 10:00:01 INFO b");
    assert_eq!(column(&entries, "timestamp"), ["2024-03-25T10:00:01Z", "2024-03-28T10:00:01Z"]);
}
