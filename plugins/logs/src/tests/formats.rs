//! Each layout gives one entry, with its level and time.

use serde_json::json;

use super::query;
use super::samples::{SAMPLES, WRAPPED, column, entries_of, grant_log};

#[test]
fn each_layout_gives_its_level_service_and_time() {
    let plain = SAMPLES.iter().map(|(text, level, time)| (*text, *level, "shop", *time));
    let mut misread = Vec::new();
    for (text, level, service, time) in plain.chain(WRAPPED.iter().copied()) {
        let entries = entries_of(text);
        let read = ["level", "service", "timestamp"].map(|key| column(&entries, key));
        if read != [[level], [service], [time]] {
            misread.push(format!("{text}: {read:?}"));
        }
    }
    assert!(misread.is_empty(), "{misread:#?}");
}

#[test]
fn a_request_has_the_same_fields_in_each_access_layout() {
    let lines = [
        "192.0.2.1 - - [12/Mar/2025:10:00:01 +0000] \"POST /pay?a=1 HTTP/1.1\" 503 1",
        "192.0.2.1:5 [12/Mar/2025:10:00:01.500] www shop/a 0/0/1/2/3 503 512 - - ---- 1/1 \"POST /pay HTTP/1.1\"",
        "[GIN] 2025/03/12 - 10:00:01 | 503 |  1.2ms |  192.0.2.1 | POST     \"/pay\"",
    ];
    let _folder = grant_log("shop.log", &lines.join("\n"));
    let fields = json!({"client": "192.0.2.1", "method": "POST", "path": "/pay", "status": 503});
    assert_eq!(query(json!({"fields": fields}))["total"], 3);
}
