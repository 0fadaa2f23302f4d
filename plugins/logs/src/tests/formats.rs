//! One entry in each layout.

use serde_json::json;

use super::{grant, query};

/// The text, its level, its service, and its time. An empty one stands for none.
pub const SAMPLES: &[(&str, &str, &str, &str)] = &[
    ("2025-03-12 10:00:01,500 - shop.cart - WARNING - low", "warn", "app", DATED_HALF),
    ("2025-03-12 10:00:01,500 - root - ERROR - low", "error", "app", DATED_HALF),
    ("2025-03-12 10:00:01.500 | ERROR    | cart:add:3 - low", "error", "app", DATED_HALF),
    ("[2025-03-12 10:00:01] production.ERROR: low", "error", "app", DATED),
    ("[ERROR] 2025-03-12 10:00:01 low", "error", "app", DATED),
    ("E, [2025-03-12T10:00:01.500000 #12] ERROR -- : low", "error", "app", DATED_HALF),
    ("cart.py 4312 2025-03-12 10:00:01 WARN low", "warn", "app", DATED),
    ("25/03/12 10:00:01 WARN Executor: low", "warn", "app", DATED),
    ("20250312 100001 W low", "warn", "app", DATED),
    ("20250312T100001Z [E] low", "error", "app", DATED),
    ("12-Mar-2025 10:00:01.500 SEVERE [main] low", "error", "app", DATED_HALF),
    ("12.03.2025 10:00:01 error: low", "error", "app", DATED),
    ("3/12/2025 10:00:01 AM [Warning] low", "warn", "app", DATED),
    ("2025年03月12日 10:00:01 ERROR low", "error", "app", DATED),
    ("[Wed Mar 12 10:00:01.500000 2025] [core:error] [pid 7] low", "error", "app", DATED_HALF),
    ("41:M 12 Mar 2025 10:00:01.500 # low", "warn", "app", DATED_HALF),
    ("2025-03-12 11:00:01 CET [9] ERROR:  low\n2025-03-12 11:00:01 CET [9] DETAIL:  x", "error", "app", DATED),
    ("2025/03/12 10:00:01 got ERROR from upstream", "", "app", DATED),
    ("<11>1 2025-03-12T10:00:01Z host pump 7 - - low", "error", "pump", DATED),
    ("2025-03-12T10:00:01.500000+00:00 host sshd[7]: error: low", "error", "sshd", DATED_HALF),
    ("::1 - bob [12/Mar/2025:10:00:01 +0000] \"GET /a HTTP/1.1\" 502 1", "error", "app", DATED),
    ("2025-03-12T10:00:01.500000000Z stdout P ERR\n2025-03-12T10:00:02.0Z stdout F OR low", "error", "app", DATED_HALF),
    ("[pod/web-0/api] 2025-03-12T10:00:01.500000000Z panic: low", "fatal", "api", DATED_HALF),
    (r#"{"level":"error","ts":1741773601.5,"msg":"low","err":{"a":[1,{"b":"}"}]}}"#, "error", "app", DATED_HALF),
    (r#"{"name":"cart","level":50,"msg":"low","time":"2025-03-12T10:00:01Z"}"#, "error", "cart", DATED),
    (r#"{"PRIORITY":"3","MESSAGE":[108],"__REALTIME_TIMESTAMP":"1741773601000000"}"#, "error", "app", DATED),
    ("10:00:01.500 [main] WARN  c.e.Cart - low", "warn", "app", ""),
    ("thread 'main' panicked at src/main.rs:2:5:\nlow\nnote: run with", "fatal", "app", ""),
    ("panic: low\n\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:5 +0x1\nexit status 2", "fatal", "app", ""),
    ("/srv/a.js:1\nthrow e\n^\n\nError: low\n    at f (/srv/a.js:1:7)\n\nNode.js v20.1.0", "fatal", "app", ""),
    ("41:signal-handler (1741773601) Received SIGTERM", "", "app", DATED),
    ("just words", "", "app", ""),
];
const DATED: &str = "2025-03-12T10:00:01Z";
const DATED_HALF: &str = "2025-03-12T10:00:01.500Z";

#[test]
fn each_layout_gives_its_level_service_and_time() {
    let misread = SAMPLES.iter().filter_map(|(text, level, service, time)| {
        let _folder = grant(&[("app.log", text.as_bytes())]);
        let answer = query(json!({}));
        let read = ["level", "service", "timestamp"].map(|key| answer["entries"][0][key].as_str().unwrap_or_default());
        (answer["total"] != 1 || read != [*level, *service, *time])
            .then(|| format!("{text}: {} {read:?}", answer["total"]))
    });
    assert_eq!(misread.collect::<Vec<_>>(), [""; 0]);
}
