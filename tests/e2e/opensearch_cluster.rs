//! The logs plugin against a real OpenSearch, and nginx in front of it.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::opensearch_support::{
    Random, START_MILLISECONDS, address, ask, cluster, configure, create_index, load, stamp, variable,
};
use crate::support::{Client, Scratch, assert_has, eventually};

fn serve(scratch: &Scratch, sources: &[(&str, &str)]) -> Client {
    configure(scratch, &address(), "timeout = '120s'", sources);
    scratch.serve(&["--only", "logs"])
}

/// Cubby, with nginx between it and the cluster.
fn serve_guarded(scratch: &Scratch, login: Option<&str>, sources: &[(&str, &str)]) -> Client {
    let address = variable("OPENSEARCH_GUARDED_ADDRESS");
    let secret =
        login.map(|_| format!("secrets.login = {{ host = 'http://{address}', scheme = 'basic', env = 'LOGIN' }}"));
    configure(scratch, &address, &format!("timeout = '300s'\n{}", secret.unwrap_or_default()), sources);
    Client::connect(scratch.command(&["serve", "--only", "logs"]).env("LOGIN", login.unwrap_or_default()))
}

fn entries(result: &Value) -> &[Value] {
    result["entries"].as_array().unwrap()
}

#[test]
#[ignore = "needs OpenSearch and nginx; .ci/run runs it"]
fn the_login_reaches_the_server_and_a_refusal_is_explained() {
    create_index("guarded", 1, &json!({}));
    load("guarded", [json!({"@timestamp": stamp(START_MILLISECONDS), "message": "behind the door"})]);
    let (scratch, sources) = (Scratch::new(), [("prod", "index = 'guarded'")]);
    let text = serve_guarded(&scratch, Some("reader:sesame"), &sources).call_ok("query_logs", json!({}));
    assert_has(&text, &["behind the door", "Source: prod"]);
    for login in [Some("reader:stale"), None] {
        let error = serve_guarded(&scratch, login, &sources).call_error("query_logs", json!({}));
        assert_has(&error, &["\"prod\"", "refused the login (401)", "secrets.login"]);
        assert!(!error.contains("stale"), "{error}");
    }
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn pages_pass_ten_thousand_entries_with_one_time_while_the_index_changes() {
    let entry = |number: usize| json!({"@timestamp": stamp(START_MILLISECONDS), "message": number.to_string()});
    create_index("ties", 20, &json!({}));
    load("ties", (0..10_600).map(entry));
    let scratch = Scratch::new();
    let mut client = serve(&scratch, &[("ties", "index = 'ties'")]);
    for (order, limit, pages) in [("oldest", 1, 45), ("newest", 499, usize::MAX), ("oldest", 500, usize::MAX)] {
        let mut query = json!({"order": order, "limit": limit, "end": stamp(START_MILLISECONDS + 1)});
        let mut seen = Vec::new();
        for number in 0..pages {
            let page = ask(&mut client, "query_logs", &query);
            seen.extend(entries(&page).iter().map(|entry| entry["message"].to_string()));
            let Some(cursor) = page.get("next_cursor") else { break };
            query["cursor"] = cursor.clone();
            if number == 5 {
                load("ties", (0..100).map(|_| json!({"@timestamp": stamp(START_MILLISECONDS + 1), "message": "late"})));
                cluster("POST", "/ties/_forcemerge?max_num_segments=1", "");
                cluster("POST", "/ties/_refresh", "");
            }
        }
        assert_eq!(seen.len(), pages.min(10_600));
        assert_eq!(seen.iter().collect::<BTreeSet<_>>().len(), seen.len());
    }
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn the_defaults_read_ecs_opentelemetry_and_fluent_bit() {
    let time = stamp(START_MILLISECONDS);
    let shapes = [
        json!({"@timestamp": time, "log.level": "ERROR", "service": {"name": "cart"}, "message": "it broke"}),
        json!({"@timestamp": time, "severity": {"text": "Error"}, "resource": {"service.name": "cart"}, "body": "it broke"}),
        json!({"time": time, "severityNumber": 17, "serviceName": "cart", "body": "it broke"}),
        json!({"@timestamp": time, "level": 50, "kubernetes": {"container_name": "cart"}, "log": "it broke\n"}),
    ];
    let scratch = Scratch::new();
    for shape in shapes {
        create_index("shape", 1, &json!({}));
        load("shape", [&shape]);
        let query = json!({"service": "Cart", "log_levels": ["error"], "start": time, "keyword": "T BRO"});
        let found = ask(&mut serve(&scratch, &[("shape", "index = 'shape'")]), "query_logs", &query);
        let entry = &found["entries"][0];
        let read = json!([entry["timestamp"], entry["level"], entry["service"], entry["message"], found["warnings"]]);
        assert_eq!(read, json!([time, "error", "cart", "it broke", []]), "{shape}: {found}");
    }
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn context_takes_an_index_and_id_and_keeps_nanoseconds() {
    let entry = |number: usize| {
        let service = ["api", "db"][number % 2];
        json!({"at": format!("2025-03-12T10:00:00.{number:09}Z"), "who": service, "sev": "info", "what": format!("step {number}.")})
    };
    create_index("steps", 3, &json!({"properties": {"at": {"type": "date_nanos"}}}));
    load("steps", (0..20).map(entry));
    let fields = "index = 'steps'\ntime_field = 'at'\nservice_field = 'who.keyword'\nlevel_field = 'sev'\nmessage_field = 'what'";
    let scratch = Scratch::new();
    let mut client = serve(&scratch, &[("steps", fields)]);
    let window = json!({"start": "2025-03-12T10:00:00.000000007Z", "end": "2025-03-12T10:00:00.000000008Z"});
    let found = ask(&mut client, "query_logs", &window);
    assert_eq!((&found["total"], &found["entries"][0]["timestamp"]), (&json!(1), &window["start"]));

    let (index, id) = (&found["entries"][0]["index"], &found["entries"][0]["id"]);
    let near = ask(&mut client, "log_context", &json!({"index": index, "id": id, "before": 2, "after": 1}));
    let messages: Vec<_> = entries(&near).iter().map(|entry| &entry["message"]).collect();
    assert_eq!(messages, ["step 3.", "step 5.", "step 7.", "step 9."]);
    assert_eq!(near["entries"][2]["anchor"], true);
    let near = ask(&mut client, "log_context", &json!({"timestamp": window["start"], "before": 1, "after": 0}));
    assert_eq!(entries(&near).iter().map(|entry| &entry["message"]).collect::<Vec<_>>(), ["step 6.", "step 7."]);
    assert_has(&client.call_error("log_context", json!({"index": index, "id": "gone"})), &["no entry", "\"gone\""]);
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn what_a_cluster_lacks_is_named() {
    let entry = json!({"@timestamp": stamp(START_MILLISECONDS), "level": "error", "app": "cart", "message": "lost"});
    for (index, mapping) in [
        ("lacks-nothing", json!({})),
        ("lacks-source", json!({"_source": {"enabled": false}})),
        ("textual", json!({"properties": {"level": {"type": "text"}}})),
    ] {
        create_index(index, 1, &mapping);
        load(index, [&entry]);
    }
    create_index("unused", 1, &json!({}));
    let scratch = Scratch::new();
    let mut client = serve(
        &scratch,
        &[
            ("absent", "index = 'absent-*'"),
            ("misnamed", "index = 'textual'\nlevel_field = 'levle'"),
            ("undated", "index = 'textual'\ntime_field = 'app'"),
            ("textual", "index = 'textual'"),
            ("unused", "index = 'unused'"),
            ("lacks", "index = 'lacks-*'"),
        ],
    );
    for (source, parts) in [
        ("absent", ["no index matches", "absent-*"]),
        ("misnamed", ["no field \"levle\"", "Nearest: level"]),
        ("undated", ["mapped as a date", "@timestamp"]),
    ] {
        assert_has(&client.call_error("query_logs", json!({"source": source})), &parts);
    }
    for (query, parts) in [
        (json!({"source": "textual", "log_levels": ["error"]}), ["Incomplete", "\"level\" is mapped as text"]),
        (json!({"source": "textual", "fields": {"ap": "cart"}}), ["No index maps a field \"ap\"", "Nearest: app"]),
        (json!({"source": "unused"}), ["no_logs", "no entries in \"unused\""]),
        (json!({"source": "lacks", "keyword": "lost"}), ["at least 1 match", "1 of 2 shards failed"]),
    ] {
        assert_has(&client.call_ok("query_logs", query), &parts);
    }
}

/// One day of a shop's traffic, with the same mix at any size.
fn ordinary_entries(count: usize) -> impl Iterator<Item = String> {
    let mut random = Random(3);
    (0..count).map(move |number| {
        let time = stamp(START_MILLISECONDS + (86_400_000 * number / count) as i64);
        let (service, id) = (random.pick(&["checkout", "payments", "auth", "search"]), random.below(100_000));
        let (level, status, message) = match random.below(20) {
            0 => ("error", 503, format!("connection refused by db-{id}")),
            1 => ("warn", 200, format!("slow query took {id} ms")),
            _ => ("info", 200, format!("GET /orders/{id} done")),
        };
        let rest = format!(r#""message":"{message}","status":{status},"request":"req-{number:07x}""#);
        format!(r#"{{"@timestamp":"{time}","level":"{level}","service":"{service}",{rest}}}"#)
    })
}

/// The requests and the bytes, headers included, that nginx has answered with so far.
fn traffic() -> (usize, usize) {
    let log = || fs::read_to_string(variable("OPENSEARCH_ACCESS_LOG")).unwrap();
    // nginx logs after it answers, and in order. So all is there once a later request is.
    let marks = log().matches("/mark").count();
    let address = variable("OPENSEARCH_GUARDED_ADDRESS");
    let mut stream = std::net::TcpStream::connect(address).unwrap();
    std::io::Write::write_all(&mut stream, b"GET /mark HTTP/1.0\r\n\r\n").unwrap();
    eventually("nginx has logged the mark", || log().matches("/mark").count() > marks);
    let sizes: Vec<usize> =
        log().lines().filter_map(|line| line.strip_prefix("reader 200 ")?.split(' ').next()?.parse().ok()).collect();
    (sizes.len(), sizes.iter().sum())
}

#[test]
#[ignore = "needs OpenSearch and nginx; .ci/run runs it"]
fn traffic_does_not_grow_with_the_entries() {
    let large: usize = std::env::var("OPENSEARCH_ENTRIES").map_or(150_000, |count| count.parse().unwrap());
    let sizes = [("small", large / 10), ("large", large)];
    for (index, count) in sizes {
        create_index(index, 3, &json!({}));
        load(index, ordinary_entries(count));
    }
    let scratch = Scratch::new();
    let sources = [("small", "index = 'small'"), ("large", "index = 'large'")];
    let mut client = serve_guarded(&scratch, Some("reader:sesame"), &sources);
    for (tool, arguments) in [
        ("query_logs", json!({})),
        ("query_logs", json!({"log_levels": ["error"]})),
        ("query_logs", json!({"service": "checkout", "start": "2025-03-12T12:00:00Z", "time_range": "6h"})),
        ("query_logs", json!({"keyword": "Refused"})),
        ("query_logs", json!({"keyword": "req-00002a7"})),
        ("query_logs", json!({"regex": "took \\d+ ms"})),
        ("query_logs", json!({"fields": {"status": 503}})),
        ("query_logs", json!({"service": "chekout"})),
        ("log_context", json!({"timestamp": "2025-03-12T12:00:00Z", "before": 2, "after": 2})),
        ("log_context", json!({"timestamp": "2025-03-12T12:00:00Z"})),
        ("list_log_services", json!({})),
        ("query_logs", json!({"where": "status >= 500"})),
        ("log_stats", json!({"group_by": ["service"], "metrics": ["share(status >= 500)", "p95(status)"]})),
        ("list_log_fields", json!({"log_levels": ["error"]})),
    ] {
        let [small, large] = sizes.map(|(source, count)| {
            let mut query = arguments.clone();
            query["source"] = source.into();
            let (before, begun) = (traffic(), std::time::Instant::now());
            let found = ask(&mut client, tool, &query);
            let (time, after) = (begun.elapsed(), traffic());
            assert_eq!(found["complete"], true, "{found}");
            if arguments["keyword"] == "Refused" {
                assert_eq!(found["total"], ordinary_entries(count).filter(|entry| entry.contains("refused")).count());
                assert_eq!(found["warnings"].to_string().contains("only those with"), count > 100_000);
                assert_has(&found["warnings"].to_string(), &["random sample"]);
            }
            let (requests, bytes) = (after.0 - before.0, after.1 - before.1);
            println!("{count:>8} entries {requests:>2} requests {bytes:>7} bytes {time:>7.1?}  {tool} {arguments}");
            (requests, bytes)
        });
        // Folding reads a sample of each service, which grows until it is full.
        let is_folded = tool == "log_context" && arguments["before"].is_null();
        let most = if is_folded { (150, 4_000_000) } else { (small.0, small.1 * 11 / 10) };
        assert!(large.0 > 0 && large.0 <= most.0 && large.1 <= most.1, "{arguments}: {small:?} {large:?}");
    }
}
