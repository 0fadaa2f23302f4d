//! Files whose records are not lines, through the tools.

use serde_json::json;

use super::query;
use super::samples::{column, entries_of, grant_log};
use crate::tools::context::{Around, log_context};

fn record(number: usize) -> String {
    let level = if number.is_multiple_of(4) { "ERROR" } else { "INFO" };
    json!({"timestamp": format!("2025-03-12T10:00:0{number}Z"), "severity": level, "message": format!("m{number}")})
        .to_string()
}

#[test]
fn each_record_of_an_array_on_one_line_is_an_entry_with_a_place() {
    let _folder = grant_log("export.json", &format!("[{}]", (0..8).map(record).collect::<Vec<_>>().join(",")));
    let answer = query(json!({"log_levels": ["error"]}));
    assert_eq!((&answer["total"], &answer["entries"][0]["part"]), (&json!(2), &json!(4)));
    let around = json!({"file": "export.json", "line": 1, "part": 4, "before": 1, "after": 1});
    let around: Around = serde_json::from_value(around).unwrap();
    let context = serde_json::to_value(log_context(around).unwrap().value).unwrap();
    assert_eq!(column(context["entries"].as_array().unwrap(), "message"), ["m3", "m4", "m5"]);
}

#[test]
fn a_broken_array_or_table_gives_a_partial_answer_that_says_so() {
    let array = format!("[\n{},\n{},\n{{\"message\": \"cut", record(0), record(1));
    let table = "time,level,message\n2025-03-12 10:00:01,ERROR,\"low\n2025-03-12 10:00:02,INFO,up\n";
    for text in [&array[..], table] {
        let _folder = grant_log("export.log", text);
        let answer = query(json!({"log_levels": ["error"]}));
        assert_eq!((&answer["total"], &answer["complete"]), (&json!(1), &json!(false)), "{text}");
        assert!(answer["skipped"][0]["file"].as_str().unwrap().ends_with("export.log"));
    }
}

#[test]
fn an_exports_message_gives_the_level_that_its_columns_lack() {
    let table = "timestamp,message\n1741773601000,2025-03-12 10:00:01 ERROR low\n1741773602000,\"{\"\"level\"\":30,\"\"msg\"\":\"\"up\"\"}\"\n";
    assert_eq!(column(&entries_of(table), "level"), ["error", "info"]);
}

#[test]
fn no_entry_is_lost_to_a_guess_at_a_table_or_a_wrapper() {
    let row = "2025-03-12 10:00:01,INFO,api,started\n";
    let attempts = r#""attempts":[{"at":"2025-03-12T10:00:01Z"}]"#;
    let cases = [
        (row.repeat(45) + "2025-03-12 10:00:02,000 ERROR low", 1),
        (format!("{{\"event\":\"low\",\"status\":\"error\",{attempts}}}\n").repeat(2), 2),
        (format!(r#"{{"@t":"2025-03-12T10:00:01Z","@l":"Error","@mt":"low",{attempts}}}"#), 1),
        (format!(r#"{{"logs":[{}],"errors":[{{"level":"error","message":"low"}}]}}"#, record(0)), 2),
        ("time,stream,message\n2025-03-12 10:00:01,err,INFO up\n2025-03-12 10:00:02,err,ERROR low".into(), 1),
    ];
    for (text, errors) in cases {
        let _folder = grant_log("shop.log", &text);
        assert_eq!(query(json!({"log_levels": ["error"]}))["total"], errors, "{text}");
    }
}

#[test]
fn a_quote_that_a_later_row_closes_by_chance_swallows_no_rows() {
    let row = "2025-03-12 10:00:01,ERROR";
    let _folder = grant_log("shop.csv", &format!("time,level,message\n{row},\"open\n{row},low\n{row},disk 5\"\n"));
    let answer = query(json!({}));
    assert_eq!((&answer["total"], &answer["complete"]), (&json!(3), &json!(false)));
}

#[test]
fn records_give_the_clean_files_answer_as_people_save_them() {
    let array = format!("[\n{},\n{}\n]\n", record(0), record(1));
    let objects = [0, 1].map(|number| record(number).replace('{', "{\n ").replace('}', "\n}\n")).concat();
    let table = "time,level,message\n2025-03-12T10:00:00Z,ERROR,m0\n2025-03-12T10:00:01Z,INFO,m1\n";
    let mut texts = vec![table.replace(',', ";"), table.replace(',', "\t")];
    for clean in [&array[..], table] {
        texts.push(format!("Export of the shop's logs\n\n{clean}"));
    }
    for clean in [&array[..], &objects, table] {
        texts.extend(["\r\n", "\r", "\n\n"].map(|ending| clean.replace('\n', ending)));
        texts.push(format!("\u{feff}{clean}"));
    }
    for text in texts {
        let entries = entries_of(&text);
        assert_eq!(
            ["level", "message"].map(|key| column(&entries, key)),
            [["error", "info"], ["m0", "m1"]],
            "{text:?}"
        );
    }
}
