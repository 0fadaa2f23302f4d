//! One entry in each layout, and a way to read a text as one file.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{grant, query};

/// 2025-03-12T12:00:00Z
const LAST_WRITE: u64 = 1_741_780_800;
pub const DATED: &str = "2025-03-12T10:00:01Z";
pub const DATED_HALF: &str = "2025-03-12T10:00:01.500Z";

/// Grants one file that was last written two hours after the samples' time.
pub fn grant_log(name: &str, text: &str) -> TempDir {
    let folder = grant(&[(name, text.as_bytes())]);
    let file = File::options().write(true).open(folder.path().join(name)).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(LAST_WRITE)).unwrap();
    folder
}

/// The entries of a file, in the order in which they start.
pub fn entries_of(text: &str) -> Vec<Value> {
    let _folder = grant_log("shop.log", text);
    let mut entries = query(json!({"limit": 500}))["entries"].as_array().unwrap().clone();
    entries.sort_by_key(|entry| (entry["line"].as_u64(), entry["part"].as_u64()));
    entries
}

/// One key of each entry. An empty string stands for none.
pub fn column<'a>(entries: &'a [Value], key: &str) -> Vec<&'a str> {
    entries.iter().map(|entry| entry[key].as_str().unwrap_or_default()).collect()
}

/// The text, its level and its time. An empty one stands for none.
pub const SAMPLES: &[(&str, &str, &str)] = &[
    // Where the level stands.
    ("2025-03-12 10:00:01,500 - shop.cart - WARNING - low", "warn", DATED_HALF),
    ("2025-03-12 10:00:01,500 - root - ERROR - low", "error", DATED_HALF),
    ("2025-03-12 10:00:01.500 | ERROR    | cart:add:3 - low", "error", DATED_HALF),
    ("[2025-03-12 10:00:01] production.ERROR: low", "error", DATED),
    ("[2025-03-12 10:00:01,500: WARNING/Pool-2] low", "warn", DATED_HALF),
    ("[2025-03-12 10:00:01] [Server thread/WARN]: low", "warn", DATED),
    ("2025-03-12 10:00:01.500:WARN :oejs.Server:main: low", "warn", DATED_HALF),
    ("2025-03-12 10:00:01.5000|ERROR|Shop.Cart|low", "error", DATED_HALF),
    ("12.03.2025 10:00:01.500 *ERROR* [main] low", "error", DATED_HALF),
    ("2025-03-12T10:00:01Z E! [inputs.disk] low", "error", DATED),
    ("[ERROR] 2025-03-12 10:00:01 low", "error", DATED),
    ("[E 250312 10:00:01 web:12] low", "error", DATED),
    ("E, [2025-03-12T10:00:01.500000 #12] ERROR -- : low", "error", DATED_HALF),
    ("cart.py 4312 2025-03-12 10:00:01 WARN low", "warn", DATED),
    ("[Wed Mar 12 10:00:01.500000 2025] [core:error] [pid 7] low", "error", DATED_HALF),
    ("[12-Mar-2025 11:00:01 Europe/Berlin] PHP Parse error:  low", "fatal", DATED),
    ("=ERROR REPORT==== 12-Mar-2025::10:00:01 ===", "error", DATED),
    ("2025-03-12 10:00:01.500000+0000 0x1a     Fault       0x0     41    0    Paint: low", "fatal", DATED_HALF),
    ("2025/03/12 10:00:01 got ERROR from upstream", "", DATED),
    ("2025-03-12 10:00:01 opened /var/ERROR/1.txt", "", DATED),
    ("2025-03-12 10:00:01 Wrote ERROR.txt", "", DATED),
    ("2025-03-12 10:00:01 Deleting C:\\a\\b", "", DATED),
    ("2025-03-12 10:00:01 Copyright (C) 2021 Shop", "", DATED),
    ("2025-03-12 10:00:01 Temperature 21 C", "", DATED),
    ("2025-03-12 10:00:01 C:\\shop\\main.py INFO low", "info", DATED),
    ("2025-03-12 10:00:01,500 - alert - INFO - low", "info", DATED_HALF),
    ("2025-03-12 10:00:01 POST /pay ERROR low", "error", DATED),
    ("[main:41] warning @2025-03-12 10:00:01> low", "warn", DATED),
    ("=CRASH REPORT==== 12-Mar-2025::10:00:01 ===\n  crasher:", "error", DATED),
    // How the stamp is spelled.
    ("2025-03-12 07:00:01 -03 a@b ERROR:  low", "error", DATED),
    ("2025-03-12 15:30:01 UTC+5:30 ERROR low", "error", DATED),
    ("25/03/12 10:00:01 WARN Executor: low", "warn", DATED),
    ("20250312 100001 W low", "warn", DATED),
    ("20250312T100001Z [E] low", "error", DATED),
    ("20250312-10:0:1:500|Counter|41|low", "", DATED_HALF),
    ("12-Mar-2025 10:00:01.500 SEVERE [main] low", "error", DATED_HALF),
    ("12.03.2025 10:00:01 error: low", "error", DATED),
    ("3/12/2025 10:00:01 AM [Warning] low", "warn", DATED),
    ("3/12/2025, 10:00:01\u{202f}AM   ERROR [Cart] low", "error", DATED),
    ("2025-03-12 7:00:01 p.m. JST ERROR low", "error", DATED),
    ("2025年03月12日 10:00:01 ERROR low", "error", DATED),
    ("Wed Mar 12 11:00:01 CET 2025 ERROR low", "error", DATED),
    ("Wed Mar 12 13:00:01 +03 2025 ERROR low", "error", DATED),
    ("Wed Mar 12 2025 11:00:01 GMT+0100 (CET) ERROR low", "error", DATED),
    ("March 12th 2025, 10:00:01.500 ERROR low", "error", DATED_HALF),
    ("10:00:01 2025-03-12 ERROR low", "error", DATED),
    ("1741773601: low", "", DATED),
    ("[1741773601500] ERROR low", "error", DATED_HALF),
    ("@4000000067d15b2b1dcd6500 ERROR low", "error", DATED_HALF),
    ("10:00:01.500 [main] WARN  c.e.Cart - low", "warn", DATED_HALF),
    ("[10:00:01 ERR] low\nSystem.FormatException: bad\n   at Cart.Add()", "error", DATED),
    // A time of day after a date that was not understood is not put on another day.
    ("12 mars 2025 10:00:01 ERROR low", "error", ""),
    // Formats of their own.
    ("41:M 12 Mar 2025 10:00:01.500 # low", "warn", DATED_HALF),
    ("41:signal-handler (1741773601) Received SIGTERM", "", DATED),
    ("E0312 10:00:01.500000       7 sync.go:12] low", "error", DATED_HALF),
    ("[41:42:0312/100001.500000:ERROR:sync.cc(12)] low", "error", DATED_HALF),
    ("2025-03-12 11:00:01 CET [9] ERROR:  low\n2025-03-12 11:00:01 CET [9] DETAIL:  x", "error", DATED),
    ("2025-03-12 10:00:01 UTC:192.0.2.1(5):a@b:[9]:FATAL:  low", "fatal", DATED),
    ("Mar 12, 2025 10:00:01 AM shop.Cart add\nSEVERE: low", "error", DATED),
    ("# Time: 2025-03-12T10:00:01Z\n# User@Host: a[a] @ b []\n# Query_time: 4.2\nSELECT 1;", "", DATED),
    ("type=USER_LOGIN msg=audit(1741773601.500:45): res=failed", "", DATED_HALF),
    ("REPORT RequestId: 8f\tDuration: 3000.00 ms\tStatus: timeout", "error", ""),
    ("time=2025-03-12T10:00:01Z level=warn msg=low", "warn", DATED),
    ("date=2025-03-12 time=10:00:01 level=\"error\" msg=low", "error", DATED),
    // Requests.
    ("::1 - bob [12/Mar/2025:10:00:01 +0000] \"GET /a HTTP/1.1\" 502 1", "error", DATED),
    (
        "192.0.2.1:5 [12/Mar/2025:10:00:01.500] www shop/a 0/0/1/2/3 404 512 - - ---- 1/1 \"GET /a HTTP/1.1\"",
        "warn",
        DATED_HALF,
    ),
    (
        "h2 2025-03-12T10:00:01Z app/a/b 192.0.2.1:5 - 0.1 -1 -1 504 - 120 204 \"GET https://a/b HTTP/2.0\" \"c\"",
        "error",
        DATED,
    ),
    ("1741773601.500    123 192.0.2.1 TCP_MISS/503 90 GET http://a/b - DIRECT/- -", "error", DATED_HALF),
    ("1741773601.500      0 192.0.2.1 NONE/000 0 - error:no-request - NONE/- -", "", DATED_HALF),
    ("[GIN] 2025/03/12 - 10:00:01 | 500 |  1.2ms |  192.0.2.1 | POST     \"/pay\"", "error", DATED),
    ("GET /pay 500 1.201 ms - 404", "error", ""),
    ("::1 - INFO [12/Mar/2025:10:00:01 +0000] \"TRACE / HTTP/1.1\" 405 1", "warn", DATED),
    // JSON.
    (r#"{"time":"2025-03-12T10:00:01Z","msg":"sent","type":"alert"}"#, "", DATED),
    (r#"{"time":"2025-03-12T10:00:01Z","type":"info","method":"GET","status":500}"#, "error", DATED),
    (r#"{"updateTime":"2019-01-01T00:00:00Z","logTime":"2025-03-12T10:00:01Z","level":"error"}"#, "error", DATED),
    (r#"{"level":"error","ts":1741773601.5,"msg":"low","err":{"a":[1,{"b":"}"}]}}"#, "error", DATED_HALF),
    (r#"{"level":50,"msg":"low","time":"2025-03-12T10:00:01Z"}"#, "error", DATED),
    (r#"{"level":3,"levelName":"warn","TimeGenerated":"2025-03-12T10:00:01Z","Msg":"low"}"#, "warn", DATED),
    (r#"{"levelno":40,"created":1741773601.5,"msg":"low"}"#, "error", DATED_HALF),
    (
        r#"{"text":"x","record":{"level":{"name":"ERROR"},"message":"low","time":{"timestamp":1741773601}}}"#,
        "error",
        DATED,
    ),
    (r#"{"timestamp":1741773601000,"message":"2025-03-12 10:00:01 ERROR low"}"#, "error", DATED),
    (r#"{"time":"2025-03-12T10:00:01Z","msg":"up","player":{"level":3}}"#, "", DATED),
    (
        "{\n  \"time\": \"2025-03-12T10:00:01Z\",\n  \"level\": \"error\",\n  \"a\": {\n    \"b\": 1\n  }\n}",
        "error",
        DATED,
    ),
    // No stamp.
    ("fail: Shop.Cart[13]\n      low", "error", ""),
    ("[main] WARN shop.Cart - low", "warn", ""),
    ("##[error]low", "error", ""),
    ("src/cart.c:3:5: warning: low", "warn", ""),
    ("PHP Fatal error:  Uncaught low\nStack trace:\n#0 {main}", "fatal", ""),
    ("the job saw ERROR twice", "", ""),
    ("Status: ERROR", "", ""),
    ("[ERROR] 1500000000 bytes is too many", "error", ""),
    ("just words", "", ""),
    // Crashes.
    ("thread 'main' panicked at src/main.rs:2:5:\nlow\nnote: run with", "fatal", ""),
    ("panic: low\n\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:5 +0x1\nexit status 2", "fatal", ""),
    ("/srv/a.js:1\nthrow e\n^\n\nError: low\n    at f (/srv/a.js:1:7)\n\nNode.js v20.1.0", "fatal", ""),
    ("lua5.1: a.lua:3: low\nstack traceback:\n\t[C]: ?", "fatal", ""),
    ("TypeError: low\n    at f (/srv/a.js:1:7)", "fatal", ""),
    ("Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'low'", "fatal", ""),
    ("a.rb:2:in 'pay': low (RuntimeError)\n\tfrom a.rb:5:in '<main>'", "fatal", ""),
    ("terminate called after throwing an instance of 'int'\n  what():  low\nAborted (core dumped)", "fatal", ""),
];

/// Entries in an envelope: the text, its level, its service and its time.
pub const WRAPPED: &[(&str, &str, &str, &str)] = &[
    ("Mar 12 10:00:01 host job: {\"level\":\"error\",\"created_at\":\"2019-01-01T00:00:00Z\"}", "error", "job", DATED),
    ("<11>1 2025-03-12T10:00:01Z host pump 7 - - low", "error", "pump", DATED),
    ("<14>1 2025-03-12T10:00:01Z host pump 7 - [a b=\"] c\"] ERROR low", "error", "pump", DATED),
    ("2025-03-12T10:00:01.500000+00:00 host sshd[7]: error: low", "error", "sshd", DATED_HALF),
    ("Mar 12 10:00:01 host daemon.err ntpd[7]: low", "error", "ntpd", DATED),
    ("Mar 12 10:00:01 host job: ERROR low#012INFO is in the same message", "error", "job", DATED),
    (
        "2025-03-12T10:00:01.500000000Z stdout P ERR\n2025-03-12T10:00:02.0Z stdout F OR low",
        "error",
        "shop",
        DATED_HALF,
    ),
    ("[pod/web-0/api] 2025-03-12T10:00:01.500000000Z panic: low", "fatal", "api", DATED_HALF),
    ("web-1  | {\"name\":\"cart\",\"level\":50,\"msg\":\"low\",\"time\":1741773601000}", "error", "cart", DATED),
    (r#"{"PRIORITY":"3","MESSAGE":[108],"__REALTIME_TIMESTAMP":"1741773601000000"}"#, "error", "shop", DATED),
];
