//! A file that the reader does not understand never gives an unexplained zero.

use fastrand::Rng;
use serde_json::{Value, json};

use super::properties::for_each_seed;
use super::query;
use super::samples::grant_log;

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Forty errors from 2025-03-12 in an invented layout, perhaps below a banner in a known one.
fn invented_log(rng: &mut Rng) -> String {
    let stamp = pick(
        rng,
        &[
            "2025~03~12~10~00~{s}",
            "D071Y2025 10h00m{s}s",
            "12 mars 2025 10:00:{s}",
            "45728.4166{s}",
            "2025-W11-3T10{s}",
            "2025-03-12 10:00:{s}",
            "R7.3.12 10時00分{s}秒",
            "[{s}.120345]",
            "",
        ],
    );
    let level = pick(rng, &["OOPS", "!!", "sev9", "<<e>>", "ERROR", "kaputt", "✖", ""]);
    let mut parts = vec![stamp, level, pick(rng, &["node7", "pid=41", ""])];
    rng.shuffle(&mut parts);
    parts.insert(if rng.u8(..4) == 0 { 0 } else { 3 }, "the card was refused");
    parts.retain(|part| !part.is_empty());
    let layout = parts.join(pick(rng, &[" ", " | ", "\t", ";", "~", " :: ", "^"]));
    let mut text = pick(rng, &["", "2025-03-01 08:00:00 INFO started\n", "Shop 1.0\n\n"]).to_owned();
    for second in 10..50 {
        text += &(layout.replace("{s}", &second.to_string()) + "\n");
    }
    text
}

fn names_the_file(answer: &Value, lack: &str) -> bool {
    let note = &answer["not_understood"][0];
    note[lack] == true
        && note["example"].as_str().unwrap().contains("refused")
        && answer["warnings"].to_string().contains("shop.log")
}

#[test]
fn a_level_or_time_filter_finds_the_entries_or_names_the_file() {
    let mut explained = 0;
    for_each_seed(400, |rng, seed| {
        let text = invented_log(rng);
        let _folder = grant_log("shop.log", &text);
        let filters = [
            (json!({"log_levels": ["error"]}), "lacks_level"),
            (json!({"start": "2025-03-12", "end": "2025-03-13"}), "lacks_time"),
            (json!({"log_levels": ["error"], "keyword": "refused"}), "lacks_level"),
        ];
        for (filter, lack) in filters {
            let answer = query(filter.clone());
            explained += usize::from(answer["total"] != 40);
            assert!(answer["total"] == 40 || names_the_file(&answer, lack), "seed {seed}, {filter}: {text}\n{answer}");
        }
    });
    assert!(explained > 0);
}

#[test]
fn a_healthy_file_with_a_banner_and_long_messages_gets_no_note() {
    let banner = "  .   ____\n /\\\\ / ___'_ __\n( ( )\\___ | '_ |\n=========|_|======\n :: Shop ::  (v3.4.1)\nready\n";
    let error = "2025-03-12 10:00:01 ERROR low\nSELECT a\nFROM b\n#0 /srv/a.php(120034): pay()\n";
    let _folder = grant_log("shop.log", &format!("{banner}{error}2025-03-12 10:00:02 INFO up\n"));
    let answer = query(json!({"log_levels": ["error"], "start": "2025-03-12"}));
    assert_eq!((&answer["total"], answer.get("not_understood")), (&json!(1), None));
}

#[test]
fn the_note_is_masked_and_only_for_the_files_that_were_asked_about() {
    let folder = grant_log("odd.log", "~1~ password=hunter2\n");
    std::fs::write(folder.path().join("shop.log"), "2025-03-12 10:00:01 ERROR low").unwrap();
    assert_eq!(query(json!({"log_levels": ["error"]}))["not_understood"][0]["example"], "~1~ password=[masked]");
    assert_eq!(query(json!({"log_levels": ["error"], "service": "shop"})).get("not_understood"), None);
}

#[test]
fn a_layout_that_changes_late_in_a_file_is_reported() {
    let text = "2025-03-01 08:00:00 INFO up\n".repeat(100) + &"~071/10h00m56s~SEV2~refused\n".repeat(40);
    let _folder = grant_log("shop.log", &text);
    assert!(names_the_file(&query(json!({"start": "2025-03-12"})), "lacks_time"));
}
