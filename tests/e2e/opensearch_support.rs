//! Seeded log entries, and the means to put them in a cluster and to ask Cubby about them.

use std::io::Write;
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::support::web::Response;
use crate::support::{Client, Scratch};

/// 2025-03-12T10:00:00Z.
pub const START_MILLISECONDS: i64 = 1_741_773_600_000;

pub fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run .ci/steps/70-opensearch.sh"))
}

pub fn address() -> String {
    variable("OPENSEARCH_ADDRESS")
}

/// A request straight to the cluster, which must succeed.
pub fn cluster(method: &str, path: &str, body: &str) -> Value {
    let mut stream = TcpStream::connect(address()).unwrap();
    let head = format!("{method} {path} HTTP/1.0\r\ncontent-type: application/json\r\ncontent-length: {}", body.len());
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
    let mut response = Response::read(stream);
    let reply = response.message();
    assert!(response.status == 200 && reply["errors"] != true, "{method} {path}: {reply}");
    reply
}

pub fn create_index(name: &str, shards: usize, mappings: &Value) {
    cluster("DELETE", &format!("/{name}?ignore_unavailable=true"), "");
    let settings = json!({"number_of_shards": shards, "number_of_replicas": 0, "refresh_interval": -1});
    cluster("PUT", &format!("/{name}"), &json!({"settings": settings, "mappings": mappings}).to_string());
}

pub fn load(index: &str, entries: impl IntoIterator<Item = impl std::fmt::Display>) {
    let mut lines = entries.into_iter().map(|entry| format!("{{\"index\":{{}}}}\n{entry}\n")).peekable();
    while lines.peek().is_some() {
        let batch: String = lines.by_ref().take(5000).collect();
        cluster("POST", &format!("/{index}/_bulk?filter_path=errors,items.*.error"), &batch);
    }
    cluster("POST", &format!("/{index}/_refresh"), "");
}

/// Grants the server at `address`. `sources` are names, each with the rest of its settings.
pub fn configure(scratch: &Scratch, address: &str, more: &str, sources: &[(&str, &str)]) {
    let mut config = format!("[plugins.logs]\nhosts = ['http://{address}']\n{more}\n");
    for (name, settings) in sources {
        config += &format!("[plugins.logs.settings.sources.{name}]\nurl = 'http://{address}'\n{settings}\n");
    }
    scratch.config(&config);
}

/// The structured result of a call that must succeed.
#[track_caller]
pub fn ask(client: &mut Client, tool: &str, arguments: &Value) -> Value {
    let mut result = client.call(tool, arguments.clone());
    assert_ne!(result["isError"], true, "{arguments}: {result}");
    result["structuredContent"].take()
}

pub fn stamp(milliseconds: i64) -> String {
    jiff::Timestamp::from_millisecond(milliseconds).unwrap().to_string()
}

/// SplitMix64, so that a seed means the same entries for ever.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}

/// An hour of entries that hold what an index is likely to lose. Many share a time.
pub fn awkward_entries(count: usize) -> Vec<Value> {
    let mut random = Random(8);
    let frames = "\n\tat com.shop.Cart.total(Cart.java:41)".repeat(40);
    let entry = |number: usize| {
        let id = random.below(900);
        let message = match random.below(12) {
            0 => format!("Connection REFUSED by db-{id}.internal:5432"),
            1 => format!("request timed out after {id} ms"),
            2 => format!("Checkout failed{frames}\nCaused by: java.net.SocketTimeoutException: deep-{id}"),
            3 => format!("支付失败：订单 {id} 超时 🔥"),
            4 => format!("ÉCHEC de la requête {id}"),
            5 => format!("glob *.tmp? matched C:\\temp\\{id} \"quoted\" 100%"),
            6 => format!("\u{1b}[31mdisk\u{1b}[0m full on /dev/sda{id}"),
            7 => format!("the cache is warm\r\nsecond line {id}"),
            _ => format!("GET /api/orders/{id} done"),
        };
        let mut entry = json!({
            "@timestamp": stamp(START_MILLISECONDS + 2500 * random.below(1440) as i64),
            "level": random.pick(&["info", "INFO", "notice", "debug", "Warning", "warn", "ERROR", "err", "Fatal", "crit", "odd"]),
            "service": {"name": random.pick(&["checkout", "checkout", "Payments", "auth-api", "Überweisung", "cron.service"])},
            "message": message,
            "number": number,
            "http": {"status": random.pick(&[200, 200, 404, 500, 503]), "cached": random.below(2) == 0},
            "user": random.pick(&["ann", "Ann", "ann lee", "bob", &"x".repeat(300)]),
            "ratio": random.pick(&[0.25, 1.5]),
        });
        if let Some(key) = ["@timestamp", "level"].get(random.below(40)) {
            entry.as_object_mut().unwrap().shift_remove(*key);
        }
        entry
    };
    (0..count).map(entry).collect()
}

pub fn random_query(random: &mut Random) -> Value {
    let minute = |minutes: usize| stamp(START_MILLISECONDS + 60_000 * minutes as i64);
    let first = random.below(60);
    let choices = json!({
        "service": ["checkout", "payments", "AUTH-API", "üBERWEISUNG", "cron", "chekout", "check*"],
        "log_levels": [["error"], ["fatal"], ["WARN", "err"], ["info"], ["debug"], ["trace"]],
        "start": [minute(first), minute(first), "2025-03-12T10:30:00.0004Z", minute(70)],
        "end": [minute(first + 71), minute(71)],
        "keyword": [
            "refused", "ion REFUSED by", "timeout", "deep-1", "sockettimeoutexception: DEEP", "订单", "🔥", "échec", "*.tmp?",
            "*", "c:\\temp", "\"quoted\"", "disk full", "/api/orders/1", "503", "ann l", "status=404", "the", "absent", "xxxx",
        ],
        "regex": [
            "timed? ?out|REFUSED", "after \\d{3} ms", "(?i)caused BY: \\S+", "^second line", "warm$", "\\bdb-\\d+\\b",
            "订单 \\d+ .时", "(?i)échec \\w+ la",
        ],
        "fields": [
            {"http.status": 500}, {"http": {"status": "404", "cached": true}}, {"user": "ann"}, {"user": "ann lee"},
            {"user": "x".repeat(300)}, {"ratio": 1.5}, {"http.status": "teapot"}, {"nowhere": 1}, {"user": "a*"},
        ],
        "order": ["oldest"],
    });
    let mut query = json!({});
    for (argument, values) in choices.as_object().unwrap() {
        if random.below(if argument == "keyword" { 2 } else { 4 }) == 0 {
            query[argument] = random.pick(values.as_array().unwrap());
        }
    }
    if query["start"].is_string() && query["end"].is_null() && random.below(2) == 0 {
        query["time_range"] = random.pick(&["45s", "4m", "20m"]).into();
    }
    query
}
