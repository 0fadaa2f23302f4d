//! Arguments, settings, bad files, and the parts of a result.

use std::io::Write;
use std::time::Duration;

use cubby_sdk::testing::Host;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;

use super::{grant, query, try_query};

const LINE: &[u8] = b"2025-03-12 10:00:00 ERROR low\n";

#[test]
fn a_bad_argument_is_named() {
    let _folder = grant(&[("app.log", LINE)]);
    let bad = json!({"time_range": "soon", "start": "01/02/2025", "log_levels": ["loud"], "regex": "(", "timezone": "Mars", "cursor": "x"});
    for (name, value) in bad.as_object().unwrap() {
        let message = try_query(json!({name: value})).unwrap_err().to_string();
        assert!(message.starts_with(name) && message.ends_with("log-query-syntax.md"), "{message}");
    }
}

#[test]
fn lengths_of_time_have_many_spellings() {
    let _folder = grant(&[("app.log", LINE)]);
    for range in ["90m", "90 minutes", "1h30m", "1.5 hours", "90分钟", "PT1H30M", "last 1 hour and 30 min"] {
        assert_eq!(
            query(json!({"time_range": range, "end": "2025-03-12 11:00"}))["query"]["start"],
            "2025-03-12T09:30:00Z"
        );
    }
}

#[test]
fn bad_files_are_skipped_and_the_rest_answered() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(LINE).unwrap();
    let gzip = gzip.finish().unwrap();
    let frames = compress_to_vec(LINE, CompressionLevel::Fastest).repeat(2);
    let binary: Vec<u8> = (0..=255).collect();
    let _folder = grant(&[("a.gz", &gzip[..gzip.len() - 4]), ("b.zst", &frames), ("c.bin", &binary), ("d.log", LINE)]);
    let answer = query(json!({}));
    assert_eq!(answer["summary"]["by_service"], json!({"a": 1, "b": 2, "d": 1}));
    assert_eq!(answer["skipped"].as_array().unwrap().len(), 2);
}

#[test]
fn lines_may_end_in_a_carriage_return_alone() {
    let _folder = grant(&[("app.log", b"2025-03-12 10:00:00 INFO up\r2025-03-12 10:00:01 ERROR low\r")]);
    assert_eq!(query(json!({"log_levels": ["error"]}))["entries"][0]["line"], 2);
}

#[test]
fn an_answer_out_of_time_says_so() {
    let folder = grant(&[("app.log", LINE)]);
    Host::new().read(folder.path()).time_left(Duration::ZERO).install();
    let answer = query(json!({}));
    assert_eq!((&answer["complete"], answer.get("empty")), (&json!(false), None));
}

#[test]
fn an_overlong_entry_is_cut_and_the_next_is_read() {
    let text = [b"2025-03-12 09:00:00 INFO ", &vec![b'x'; 17 << 20][..], b"\n", LINE].concat();
    let _folder = grant(&[("app.log", &text)]);
    let answer = query(json!({"log_levels": ["error"]}));
    assert_eq!(answer["entries"][0]["line"], 2);
    assert!(answer["warnings"][0].as_str().unwrap().contains("16 MiB"));
}

#[test]
fn empty_results_are_explained() {
    let _folder = grant(&[("payments.log", LINE)]);
    assert_eq!(query(json!({"service": "paymnets"}))["empty"]["suggestions"], json!(["payments"]));
    assert_eq!(query(json!({"start": "2025-03-13"}))["empty"]["before"]["message"], "low");
    let remaining = &query(json!({"log_levels": ["error"], "keyword": "high"}))["empty"]["remaining"];
    assert_eq!((&remaining[1]["count"], &remaining[2]), (&json!(1), &json!({"filter": "keyword", "count": 0})));
    Host::new().install();
    assert_eq!(query(json!({}))["empty"]["reason"], "no_logs");
}

#[test]
fn patterns_that_are_new_or_up_are_marked() {
    let lines =
        |minute, message: &str, count| format!("2025-03-12 10:0{minute}:00 INFO {message} {minute}\n").repeat(count);
    let text = [
        lines(0, "steady", 9),
        lines(0, "retry", 2),
        lines(1, "steady", 9),
        lines(1, "retry", 8),
        lines(1, "deploy", 1),
        lines(2, "end", 1),
    ];
    let _folder = grant(&[("app.log", text.concat().as_bytes())]);
    let answer = query(json!({"start": "2025-03-12 10:01", "time_range": "1m"}));
    let patterns = answer["summary"]["patterns"].as_array().unwrap().iter();
    let changes: Vec<_> = patterns.map(|pattern| json!([pattern["pattern"], pattern["change"]])).collect();
    assert_eq!(json!(changes), json!([["steady <*>", null], ["retry <*>", "up"], ["deploy <*>", "new"]]));
}

#[test]
fn a_long_message_keeps_its_causes_and_match_and_no_credential_shows() {
    let frames = "\tat a.B.c(B.java:1)\n".repeat(200);
    let head =
        "2025-03-12 10:00:00 ERROR login password=hunter2 via db://bob:s3cret@db Authorization: Bearer abc123def";
    let _folder = grant(&[(
        "app.log",
        format!("{head}\n{frames}Caused by: root\n{frames}\tat needle\n{frames}the end").as_bytes(),
    )]);
    let answer = query(json!({"keyword": "needle"}));
    let message = answer["entries"][0]["message"].as_str().unwrap();
    assert!(["login", "Caused by: root", "needle", "the end"].iter().all(|part| message.contains(part)), "{message}");
    assert!(message.chars().count() <= 2000);
    assert!(["hunter", "s3cret", "abc123"].iter().all(|secret| !answer.to_string().contains(secret)), "{answer}");
}

#[test]
fn settings_give_a_layout_and_a_paths_zone_and_encoding() {
    let folder = grant(&[("old.log", &encoding_rs::GBK.encode("E~12|03|2025 18:00~支付").0)]);
    let layout = json!({"name": "ours", "regex": r"^(?<level>\w)~(?<time>[^~]+)~(?<message>.*)", "time_format": "%d|%m|%Y %H:%M"});
    let rule = json!({"path": "old.*", "encoding": "gbk", "timezone": "Asia/Shanghai"});
    Host::new().read(folder.path()).settings(json!({"layouts": [layout], "paths": [rule]})).install();
    let answer = query(json!({"keyword": "支付", "log_levels": ["error"]}));
    assert_eq!(answer["entries"][0]["timestamp"], "2025-03-12T10:00:00Z");
}
