use serde_json::{Value, json};

use super::*;

fn objects(text: &str) -> Vec<Value> {
    read(text).iter().map(|text| serde_json::from_str(text).unwrap_or_else(|_| json!(text))).collect()
}

#[test]
fn fields_may_change_within_a_file() {
    let records = objects(
        "\u{feff}#Software: IIS\r\n#Fields: date time cs-uri-query sc-status time-taken\r\n\
         2025-03-12 10:00:01 - 200 500\r\n\r\nthe disk is full\r\n\
         #Date: 2025-03-13 00:00:00\r\n#Fields: time cs(User-Agent) sc-status\r\n00:01 \"A B\"  503\r\n00:02:00 C\r\n",
    );
    let first = json!({
        "timestamp": "2025-03-12T10:00:01Z", "level": "info", "message": "2025-03-12 10:00:01 - 200 500",
        "date": "2025-03-12", "time": "10:00:01", "sc-status": "200", "time-taken": "500",
    });
    assert_eq!(records[..2], [first, json!("the disk is full")]);
    assert_eq!([&records[2]["timestamp"], &records[2]["level"]], ["2025-03-13T00:01:00Z", "error"]);
    assert_eq!([&records[2]["cs(User-Agent)"], &records[3]["cs(User-Agent)"]], ["A B", "C"]);
}

#[test]
fn cells_may_be_separated_by_tabs_or_commas() {
    for text in [
        "#Version: 1.0\n#Fields: date time agent sc-status\n2025-03-12\t10:00:01\tA B\t404\n",
        "#separator \\x09\n#fields\tts\tagent\tstatus_code\n#types\ttime\n1741773601.5\tA B\t404\n#close\t2025\n",
        "#Fields: date-time,empty,agent,sc-status\n2025-03-12T10:00:01Z,,A B,404\n",
    ] {
        let records = objects(text);
        assert_eq!(records.len(), 1, "{text}");
        assert_eq!([&records[0]["agent"], &records[0]["level"]], ["A B", "warn"], "{text}");
    }
}

#[test]
fn local_times_get_no_zone() {
    let records = objects("#Time Format: Local\n#Fields: date time action\n2025-03-12 10:00:01 DROP\n");
    assert_eq!(records[0]["timestamp"], "2025-03-12T10:00:01");
    assert_eq!(records[0]["level"], Value::Null);
}
