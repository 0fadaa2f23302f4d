//! Seeded requests with missing values and mixed types, and seeded questions about them.

use serde_json::{Value, json};

use crate::opensearch_support::{Random, START_MILLISECONDS, stamp};

/// Fields that any mapping keeps as they were written.
pub const PLAIN_FIELDS: &[&str] = &["http.status", "bytes", "user", "rt", "cached", "code", "level", "service"];
#[rustfmt::skip]
pub const ALL_FIELDS: &[&str] = &[
    "http.status", "bytes", "user", "rt", "cached", "code", "level", "service", "wait", "took", "tags", "route", "path",
    "shard", "message", "id", "rows",
];
const EXTRACT: &str = r"returned (?<rows>\d+) rows";

pub fn requests(count: usize) -> Vec<Value> {
    let mut random = Random(15);
    let entry = |_| {
        let number = random.below(400);
        let message = match random.below(6) {
            0 => format!("query returned {number} rows"),
            1 => format!("retrying (shard={}, why=\"no route\") soon", number % 5),
            2 => format!("\u{1b}[31mÉCHEC\u{1b}[0m 100% of job_{}\r\n", number % 3),
            3 => format!("fetched /x?all&shard=9&page={} shard=first größe=1 took=1.5 s", number % 2),
            _ => "request done".into(),
        };
        let paths = [format!("/orders/{number}"), format!("/users/u-{number}/cart?full=1"), "/v1/health".into()];
        let mut entry = json!({
            "@timestamp": stamp(START_MILLISECONDS + 2500 * random.below(1440) as i64),
            "level": random.pick(&["info", "INFO", "debug", "Warning", "ERROR", "err", "crit"]),
            "service": {"name": random.pick(&["checkout", "checkout", "Payments", "Überweisung"])},
            "message": message,
            "http": {"status": random.pick(&[200, 200, 200, 404, 500, 503])},
            "method": random.pick(&["GET", "POST"]),
            "path": random.pick(&paths),
            "bytes": random.below(2000) as i64 - 100,
            "rt": random.below(5000) as f64 / 1000.0,
            "cached": random.below(2) == 0,
            "user": random.pick(&["ann", "Ann", "ann lee", "bob", "", "émile", "🔥", "\u{ff21}", &"x".repeat(300)]),
            "code": random.pick(&["500", "007", "1.10", "-3", "1e3", "E42", "10.0.0.1", " 12 "]),
            "wait": random.pick(&[json!(0), json!(0.25), json!(1.0), json!(2.75), json!("3"), json!(-0.5)]),
            "took": random.pick(&[json!("12ms"), json!("1.5s"), json!("1m30s"), json!("250 us"), json!(40), json!("slow")]),
            "tags": random.pick(&[json!(["a", "b"]), json!(["b"]), json!([]), json!("a")]),
            "id": 9_007_199_254_740_992_u64 + random.below(3) as u64,
        });
        for key in ["@timestamp", "level", "http", "method", "bytes", "rt", "cached", "user", "code", "wait", "took"] {
            match random.below(if key == "@timestamp" { 60 } else { 12 }) {
                0 => drop(entry.as_object_mut().unwrap().shift_remove(key)),
                1 if key != "@timestamp" => entry[key] = Value::Null,
                _ => {}
            }
        }
        // In a file, but not in a cluster, a request with no level takes one from its status.
        if entry["level"].is_null() {
            entry.as_object_mut().unwrap().shift_remove("http");
        }
        entry
    };
    (0..count).map(entry).collect()
}

fn literals(field: &str) -> &'static [&'static str] {
    match field {
        "http.status" => &["200", "404", "500", "499.5", "'500'", "'teapot'"],
        "bytes" | "rows" => &["0", "-50", "250", "1000.5", "1e30"],
        "rt" | "wait" => &["0", "0.1", "0.25", "1", "2.5", "-0.25", "'1'"],
        "cached" => &["'true'", "'false'", "1"],
        "level" => &["'error'", "'WARN'", "'info'", "'trace'", "'fatal'"],
        "service" => &["'checkout'", "'payments'", "'üBERWEISUNG'"],
        "code" | "shard" => &["500", "7", "'007'", "'1.10'", "1.1", "'E42'", "3", "'first'"],
        "took" => &["40", "'1.5s'", "'12ms'", "0.25", "'slow'"],
        "id" => &["9007199254740993", "18446744073709551616"],
        "route" | "path" => &["'/orders/*'", "'/v1/health'", "'/users/*/cart'"],
        _ => &["'ann'", "'Ann'", "'a'", "''", "'\u{ff21}'", "'request done'", "'it''s'"],
    }
}

pub fn condition(random: &mut Random, fields: &[&str], depth: usize) -> String {
    let field = random.pick(fields);
    let [first, second] = [(); 2].map(|()| random.pick(literals(field)));
    let not = random.pick(&["", "", "NOT "]);
    let operator = random.pick(&["=", "=", "!=", "<", "<=", ">", ">="]);
    let inner = |random: &mut Random| condition(random, fields, depth - 1);
    match random.below(if depth == 0 { 9 } else { 18 }) {
        0 => format!("{field} IS {not}NULL"),
        1 => format!("{field} {not}IN ({first}, {})", random.pick(&[second, second, "NULL"])),
        2 => format!("{field} {not}BETWEEN {first} AND {second}"),
        3 => {
            let patterns = ["a%", "%N%", "_", "5__", "%é%", "/%/*", "%0!% of job!__", "x%x", "%.%", "%"];
            format!("{field} {not}{} '{}' ESCAPE '!'", random.pick(&["LIKE", "ILIKE"]), random.pick(&patterns))
        }
        4 => format!("{field} {operator} {}", random.pick(fields)),
        5..=8 => format!("{field} {operator} {first}"),
        9..=11 => format!("{not}({} AND {})", inner(random), inner(random)),
        12..=15 => format!("{not}({} OR {})", inner(random), inner(random)),
        16 => format!("NOT ({})", inner(random)),
        _ => format!("(({}) IS {not}{})", inner(random), random.pick(&["TRUE", "FALSE"])),
    }
}

/// The arguments that every tool that filters takes.
pub fn filters(random: &mut Random, fields: &[&str]) -> Value {
    let mut query = json!({"extract": EXTRACT});
    if random.below(4) > 0 {
        query["where"] = condition(random, fields, 2).into();
    }
    if random.below(3) == 0 {
        query["start"] = stamp(START_MILLISECONDS + 60_000 * (10 + random.below(30) as i64)).into();
        query["time_range"] = random.pick(&["4m", "20m"]).into();
    }
    match random.below(10) {
        0 => query["log_levels"] = json!(["error"]),
        1 => query["service"] = "checkout".into(),
        2 => {
            query["fields"] =
                random.pick(&[json!({"route": "/orders/*"}), json!({"shard": 3}), json!({"cached": true})])
        }
        _ => {}
    }
    query
}

/// The arguments of `log_stats`.
pub fn stats_query(random: &mut Random, fields: &[&str]) -> Value {
    let mut query = filters(random, fields);
    let mut group_by: Vec<&str> = (0..random.below(4)).map(|_| random.pick(fields)).collect();
    if random.below(12) == 0 && fields.contains(&"message") {
        group_by = vec!["pattern"];
    }
    let metric = |random: &mut Random, function: &str| match function {
        "count" | "min(timestamp)" | "max(timestamp)" => function.to_owned(),
        "share" => format!("share({})", condition(random, fields, 1)),
        "count if" => format!("count({})", condition(random, fields, 0)),
        _ => format!("{function}({})", random.pick(fields)),
    };
    // Estimates may order the rows differently, so a percentile is never the first.
    let exact = ["count", "count", "count if", "share", "distinct", "sum", "avg", "min", "max"];
    let exact = [&exact[..], &["min(timestamp)", "max(timestamp)"]].concat();
    let functions = [random.pick(&exact), random.pick(&exact), random.pick(&["p50", "p95", "p99.9", "p0"])];
    let metrics = functions.map(|function| metric(random, function));
    query["limit"] = random.pick(&[0, 3, 20, 20]).into();
    if random.below(3) == 0 {
        query["interval"] = random.pick(&["5s", "7m", "1h", "1d"]).into();
        query["timezone"] = random.pick(&["UTC", "Asia/Kathmandu", "America/St_Johns"]).into();
    }
    query["compare"] = (query["start"].is_string() && random.below(3) > 0).into();
    if random.below(2) == 0 {
        let mut columns = [&group_by[..], &[&metrics[0], &metrics[1]]].concat();
        columns.extend(query.get("interval").map(|_| "time"));
        query["order_by"] = format!("{} {}", random.pick(&columns), random.pick(&["asc", "desc"])).into();
    }
    query["group_by"] = json!(group_by);
    query["metrics"] = json!(metrics);
    query
}
