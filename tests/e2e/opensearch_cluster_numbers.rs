//! Conditions, metrics and lists of fields are the same from files and from a real cluster.

use serde_json::{Value, json};

use crate::opensearch_questions::{ALL_FIELDS, PLAIN_FIELDS, condition, filters, requests, stats_query};
use crate::opensearch_support::{
    Random, START_MILLISECONDS, address, ask, cluster, configure, create_index, load, stamp,
};
use crate::support::{Client, Scratch, assert_has};

const ENTRIES: usize = 1200;

fn mappings() -> [(&'static str, Value); 3] {
    let typed = |kind: &str| json!({"type": kind});
    let strings_as = |mapping: Value| json!([{"strings": {"match_mapping_type": "string", "mapping": mapping}}]);
    [
        // What the default mapping makes of first values such as 0 and "12ms".
        ("dynamic", json!({"properties": {"wait": typed("long"), "rt": typed("float"), "took": typed("text")}})),
        (
            "keywords",
            json!({
                "dynamic_templates": strings_as(json!({"type": "keyword", "ignore_above": 1024})),
                "properties": {
                    "@timestamp": typed("date_nanos"), "http": {"properties": {"status": typed("keyword")}},
                    "rt": typed("double"), "wait": typed("keyword"), "took": {"type": "long", "ignore_malformed": true},
                },
            }),
        ),
        (
            "unmapped",
            json!({"dynamic": false, "properties": {
                "@timestamp": typed("date"), "level": typed("keyword"), "user": typed("text"),
                "service": {"properties": {"name": typed("keyword")}},
            }}),
        ),
    ]
}

fn serve(scratch: &Scratch, sources: &[(&str, &str)]) -> Client {
    let mut entries = requests(ENTRIES);
    // In a file, one with no time would take the time of the entry above.
    entries.sort_by_key(|entry| entry.get("@timestamp").is_some());
    scratch.write("logs/app.log", entries.iter().map(|entry| format!("{entry}\n")).collect::<String>());
    configure(scratch, &address(), "timeout = '120s'", sources);
    scratch.serve(&["--only", "logs", "--logs", &scratch.arg("logs")])
}

/// The parts of an answer that must be the same from any source.
fn answer(client: &mut Client, tool: &str, source: &str, query: &Value) -> Value {
    let mut query = query.clone();
    query["source"] = source.into();
    let found = ask(client, tool, &query);
    assert_eq!(found["complete"], true, "{query}: {found}");
    let parts = ["total", "columns", "rows", "groups", "left_out", "before", "missing", "not_numbers", "standouts"];
    let mut answer: Value = parts.into_iter().map(|part| (part, found[part].clone())).collect();
    answer["by_service"] = found["by_service"].clone();
    answer["overall"] = found["overall"].clone();
    answer["dropped"] = json!([found["query"]["dropped_no_time"], found["query"]["dropped_no_level"]]);
    answer["empty"] = json!([found["empty"]["reason"], found["empty"]["suggestions"]]);
    answer["by_level"] = found["summary"]["by_level"].clone();
    // A cluster's `file` is its index.
    let fields = found["fields"].as_array().into_iter().flatten().filter(|field| field["name"] != "file");
    let describe = |field: &Value| {
        let first = field["values"].as_array().unwrap().iter().take(2);
        let values: Vec<Value> =
            first.map(|value| json!([format!("{:.20}", value["value"].to_string()), value["count"]])).collect();
        json!([field["name"], field["type"], field["count"], field["min"], field["max"], values])
    };
    answer["fields"] = fields.map(describe).collect();
    answer
}

/// Takes the cluster's percentiles for the files' where the two are within 1% of each other.
fn allow_for_percentiles(expected: &Value, actual: &mut Value) {
    let is_percentile =
        |name: &str| ["p0", "p5", "p9"].iter().any(|start| name.trim_start_matches("before:").starts_with(start));
    let columns = expected["columns"].as_array().into_iter().flatten().map(|name| name.as_str().unwrap());
    for (column, name) in columns.enumerate().filter(|(_, name)| is_percentile(name)) {
        let cells = (0..expected["rows"].as_array().unwrap().len()).map(|row| format!("/rows/{row}/{column}"));
        for place in cells.chain([format!("/left_out/metrics/{name}"), format!("/overall/{name}")]) {
            if let (Some(ours), Some(theirs)) = (expected.pointer(&place), actual.pointer_mut(&place))
                && ours.as_f64().zip(theirs.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= 0.01 * a.abs())
            {
                *theirs = ours.clone();
            }
        }
    }
}

#[derive(Default)]
struct Comparison {
    compared: usize,
    with_matches: usize,
    differences: Vec<String>,
}

impl Comparison {
    fn add(&mut self, client: &mut Client, tool: &str, source: &str, query: &Value) {
        let expected = answer(client, tool, "files", query);
        let mut actual = answer(client, tool, source, query);
        allow_for_percentiles(&expected, &mut actual);
        self.compared += 1;
        self.with_matches += usize::from(expected["total"] != 0);
        if let Some((part, ours)) = expected.as_object().unwrap().iter().find(|(part, ours)| actual[part] != **ours) {
            let (ours, theirs) = (ours.to_string(), actual[part].to_string());
            self.differences
                .push(format!("{source} {tool} {query}: {part}\n  files   {ours:.2000}\n  cluster {theirs:.2000}"));
        }
    }

    fn finish(self) {
        let Self { compared, with_matches, differences } = self;
        println!("{} of {compared} queries agree, and {with_matches} match entries", compared - differences.len());
        assert!(differences.is_empty(), "{}", differences.join("\n"));
        assert!(with_matches * 2 > compared);
    }
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn files_and_a_cluster_agree_on_conditions_metrics_and_fields() {
    let entries = requests(ENTRIES);
    for (number, (name, mapping)) in mappings().iter().enumerate() {
        create_index(&format!("numbers-{name}"), 3, mapping);
        load(&format!("numbers-{name}"), &entries);
        create_index(&format!("varied-{name}"), 1, mapping);
        load(&format!("varied-{name}"), entries.iter().skip(number).step_by(3));
    }
    let sources = [
        ("dynamic", "index = 'numbers-dynamic'"),
        ("keywords", "index = 'numbers-keywords'"),
        ("unmapped", "index = 'numbers-unmapped'"),
        ("varied", "index = 'varied-*'"),
    ];
    let scratch = Scratch::new();
    let mut client = serve(&scratch, &sources);
    let (mut random, mut comparison) = (Random(1), Comparison::default());
    for (source, _) in sources {
        for _ in 0..40 {
            comparison.add(&mut client, "log_stats", source, &stats_query(&mut random, ALL_FIELDS));
        }
        for (tool, limit, count) in [("query_logs", 1, 8), ("list_log_fields", 100, 3)] {
            for _ in 0..count {
                let mut query = filters(&mut random, ALL_FIELDS);
                query["limit"] = limit.into();
                comparison.add(&mut client, tool, source, &query);
            }
        }
        for query in [json!({"where": "usr = 'ann'"}), json!({"group_by": ["http.stats"]})] {
            assert_eq!(answer(&mut client, "log_stats", source, &query)["empty"][0], "unknown_field");
            comparison.add(&mut client, "log_stats", source, &query);
        }
    }
    comparison.finish();
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn they_also_agree_when_the_index_stands_in_for_too_many_entries() {
    let [(_, mapping), ..] = mappings();
    create_index("crowded", 2, &mapping);
    load("crowded", requests(ENTRIES));
    let time = stamp(START_MILLISECONDS);
    let filler = |number: usize| {
        let key = if number.is_multiple_of(10) { 1_000_000 + number % 30 } else { number };
        format!(r#"{{"@timestamp":"{time}","service":{{"name":"filler"}},"key":{key},"serial":{number}}}"#)
    };
    load("crowded", (0..120_000).map(filler));
    let scratch = Scratch::new();
    let mut client = serve(&scratch, &[("crowded", "index = 'crowded'")]);
    let (mut random, mut comparison) = (Random(2), Comparison::default());
    for _ in 0..30 {
        let mut query = stats_query(&mut random, PLAIN_FIELDS);
        query["where"] = format!("service != 'filler' AND {}", condition(&mut random, PLAIN_FIELDS, 2)).into();
        let narrowing = ["start", "time_range", "compare", "service", "log_levels", "fields"];
        query.as_object_mut().unwrap().retain(|argument, _| !narrowing.contains(&argument.as_str()));
        comparison.add(&mut client, "log_stats", "crowded", &query);
    }
    comparison.finish();

    let query = json!({"source": "crowded", "service": "filler", "group_by": ["key"], "limit": 3});
    let found = ask(&mut client, "log_stats", &query);
    assert_eq!(found["rows"], json!([[1_000_000, 4000], [1_000_010, 4000], [1_000_020, 4000]]));
    assert_eq!((&found["total"], &found["left_out"]["entries"]), (&json!(120_000), &json!(108_000)));
    assert!(found["groups"].as_u64().unwrap().abs_diff(108_003) < 2000, "{found}");
    assert_has(&found.to_string(), &["too many groups", "counted again in full", "came from the index"]);

    let metrics = ["distinct(serial)", "p50(serial)", "sum(serial)"];
    let found = ask(&mut client, "log_stats", &json!({"source": "crowded", "metrics": metrics}));
    let [distinct, median, sum] = [0, 1, 2].map(|column| found["rows"][0][column].as_u64().unwrap());
    assert!(distinct.abs_diff(120_000) < 2400 && median.abs_diff(60_000) < 600 && sum == 119_999 * 60_000, "{found}");
    assert_has(&found["approximate"].to_string(), &["distinct(serial) is estimated", "within 1%"]);

    let found = ask(&mut client, "list_log_fields", &json!({"source": "crowded", "limit": 100}));
    let serial = found["fields"].as_array().unwrap().iter().find(|field| field["name"] == "serial").unwrap();
    assert!(serial["count"].as_u64().unwrap().abs_diff(120_000) < 1200, "{found}");
    assert_has(&found["approximate"].to_string(), &["a sample of"]);

    for (tool, query) in [
        ("log_stats", json!({"source": "crowded", "service": "checkout", "group_by": ["usr"]})),
        ("query_logs", json!({"source": "crowded", "service": "checkout", "where": "usr = 'ann'"})),
    ] {
        let empty = ask(&mut client, tool, &query)["empty"].take();
        assert_eq!((&empty["reason"], &empty["suggestions"][0]), (&json!("unknown_field"), &json!("user")), "{empty}");
    }

    let error = client.call_error("log_stats", json!({"source": "crowded", "group_by": ["pattern"]}));
    assert_has(&error, &["cannot work out `pattern`", "over 5000", "Narrow the window"]);
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn secrets_stay_masked_in_groups_and_values() {
    let note = format!("password=hunter2hunter2 {}", "x".repeat(9000));
    let message = "login with password=hunter2hunter2 failed. Cookie: sid=hunter2; csrf=hunter2 \
        Authorization: Basic hunter2hunter2= secret: hunter2=hunter2";
    let entry = json!({
        "@timestamp": stamp(START_MILLISECONDS), "message": message,
        "api_key": "hunter2hunter2", "url": "https://ann:hunter2hunter2@example.com/", "note": note,
    });
    create_index("secrets", 1, &json!({}));
    load("secrets", [&entry, &entry]);
    let scratch = Scratch::new();
    let mut client = serve(&scratch, &[("secrets", "index = 'secrets'")]);
    for (tool, mut query) in [
        ("log_stats", json!({"group_by": ["api_key", "url", "note"]})),
        ("log_stats", json!({"group_by": ["message", "pattern", "password"]})),
        ("log_stats", json!({"extract": "password=(?<word>\\S+)", "group_by": ["word"]})),
        ("log_stats", json!({"extract": "api_key=(?<word>\\S+)", "group_by": ["word"]})),
        ("list_log_fields", json!({"extract": "ann:(?<word>[^@]+)"})),
    ] {
        query["source"] = "secrets".into();
        let result = client.call(tool, query.clone());
        assert_eq!(result["structuredContent"]["total"], 2, "{result}");
        assert!(result["structuredContent"]["empty"].is_null() && !result.to_string().contains("hunter2"), "{result}");
    }
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn a_clusters_own_limits_are_explained() {
    create_index("limited", 1, &mappings()[0].1);
    load("limited", requests(50));
    let scratch = Scratch::new();
    let mut client = serve(&scratch, &[("limited", "index = 'limited'")]);
    for (setting, value, parts) in [
        ("search.allow_expensive_queries", json!(false), ["forbids the scripts", "`where`"]),
        ("search.max_buckets", json!(1), ["search.max_buckets", "Raise it"]),
    ] {
        let set = |value| cluster("PUT", "/_cluster/settings", &json!({"transient": {setting: value}}).to_string());
        set(value);
        let result = client.call("log_stats", json!({"source": "limited", "where": "rt > 1"}));
        set(Value::Null);
        assert_eq!(result["isError"], true, "{result}");
        assert_has(&result.to_string(), &parts);
    }
}
