//! What the tests of Docker, the journal and Kubernetes share.
#![cfg(unix)]

use std::fs;

use serde_json::{Value, json};

use crate::opensearch_cluster_parity::{answer, sorted};
use crate::opensearch_support::{Random, ask, stamp};
use crate::support::{Client, Scratch, assert_has};

pub fn now_milliseconds() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Docker and a kubelet always write nine digits.
pub fn runtime_stamp(milliseconds: i64) -> String {
    format!("{:.9}", jiff::Timestamp::from_millisecond(milliseconds).unwrap())
}

/// One entry, in one of the ways that programs write them. It has `time` in it, if that is given.
pub fn program_entry(random: &mut Random, time: Option<i64>) -> String {
    let id = random.below(900);
    let level = random.pick(&["INFO", "INFO", "INFO", "DEBUG", "WARN", "ERROR"]);
    let prefix = time.map(|time| stamp(time) + " ").unwrap_or_default();
    match random.below(8) {
        0 => format!(
            "{prefix}ERROR Checkout failed\njava.lang.IllegalStateException: cart {id}\n\tat shop.Cart.total(Cart.java:41)\n\
             Caused by: java.net.SocketTimeoutException: deep-{id}\n\tat shop.Db.read(Db.java:7)"
        ),
        1 => format!("{prefix}\u{1b}[31m{level}\u{1b}[0m 支付失败：订单 {id} 超时"),
        2 | 3 => {
            let status = random.pick(&[200, 200, 404, 503]);
            let mut record = json!({"level": level, "msg": "request done", "status": status, "ms": id});
            if let Some(time) = time {
                record["time"] = stamp(time).into();
            }
            record.to_string()
        }
        4 => format!("{prefix}{level} connection refused by db-{id} password=hunter{id}"),
        _ => format!("{prefix}{level} GET /orders/{id} status=200 ms={}", id / 2),
    }
}

/// All five tools answer from `source` as from the granted files. `middle` is a time among the entries.
#[track_caller]
pub fn assert_same_as_export(client: &mut Client, source: &str, service: &str, middle: i64) {
    for query in [
        json!({}),
        json!({"log_levels": ["error"]}),
        json!({"service": service, "order": "oldest"}),
        json!({"keyword": "sockettimeout"}),
        json!({"keyword": "订单"}),
        json!({"regex": "refused by db-\\d{3}\\b"}),
        json!({"where": "status >= 400 AND ms < 500"}),
        json!({"start": stamp(middle)}),
        json!({"end": stamp(middle), "log_levels": ["warn"]}),
        json!({"start": stamp(middle), "time_range": "7m", "service": service}),
    ] {
        let (exported, live) = (answer(client, "files", &query), answer(client, source, &query));
        assert_ne!(exported["total"], 0, "{query}");
        for part in ["total", "counts", "patterns", "times", "entries"] {
            let items = |answer: &Value| answer[part].as_array().cloned().unwrap_or_else(|| vec![answer[part].clone()]);
            let differing = items(&exported).into_iter().zip(items(&live)).find(|(left, right)| left != right);
            assert_eq!((differing, items(&exported).len()), (None, items(&live).len()), "{query}: {part}");
        }
    }
    let metrics = ["count", "p95(ms)", "share(status >= 400)", "min(timestamp)"];
    let place = ["file", "line", "index", "id", "formats", "files", "file_count"];
    let mut assert_same = |tool: &str, arguments: Value, part: &dyn Fn(&Value) -> Vec<String>| {
        let [exported, live] = ["files", source].map(|source| {
            let mut arguments = arguments.clone();
            arguments["source"] = source.into();
            part(&ask(client, tool, &arguments))
        });
        assert!(!exported.is_empty(), "{tool}");
        assert_eq!(exported, live, "{tool}");
    };
    let list = |key: &'static str| move |result: &Value| sorted(result[key].as_array().unwrap(), &place);
    assert_same("log_stats", json!({"group_by": ["service", "level"], "metrics": metrics, "limit": 100}), &|result| {
        result["rows"].as_array().unwrap().iter().map(Value::to_string).collect()
    });
    assert_same("list_log_services", json!({}), &list("services"));
    assert_same("log_context", json!({"timestamp": stamp(middle), "before": 3, "after": 3}), &list("entries"));
    assert_same("list_log_fields", json!({"service": service}), &|result| {
        let fields = result["fields"].as_array().unwrap().iter();
        fields.filter(|field| field["name"] == "status" || field["name"] == "ms").map(Value::to_string).collect()
    });
}

pub fn messages(result: &Value) -> Vec<&str> {
    result["entries"].as_array().unwrap().iter().map(|entry| entry["message"].as_str().unwrap()).collect()
}

/// Gives the test plugin `fetch` the hosts and secrets that `cubby connect` gave the plugin `logs`.
pub fn lend_grants_to_fetch(scratch: &Scratch) {
    let mut config: toml_edit::DocumentMut =
        fs::read_to_string(scratch.home().join("config.toml")).unwrap().parse().unwrap();
    let mut grants = config["plugins"]["logs"].clone();
    grants.as_table_like_mut().unwrap().remove("settings");
    config["plugins"]["fetch"] = grants;
    scratch.install("fetch").config(&config.to_string());
}

/// Each of `requests`, which is a method and a target, is refused by Cubby and not by the server.
#[track_caller]
pub fn assert_denied(client: &mut Client, origin: &str, requests: &[String]) {
    for request in requests {
        let (method, target) = request.split_once(' ').unwrap();
        let error = client.call_error("fetch", json!({"method": method, "url": format!("{origin}{target}")}));
        assert_has(&error, &[&format!("send {method} /")]);
    }
}
