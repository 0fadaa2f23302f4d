//! What the logs plugin says when a cluster, played by a loopback server, fails in each way.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::opensearch_support::{ask, configure};
use crate::support::{Client, Scratch, assert_has};

#[derive(Default)]
struct Script {
    /// The status and body of the answer to every search. With none, the server stays silent.
    answer: Option<(u16, String)>,
    /// The request line and body of each search so far.
    searches: Vec<(String, String)>,
}

struct Mock {
    script: Arc<Mutex<Script>>,
    client: Client,
    _scratch: Scratch,
}

fn serve(mut stream: &TcpStream, script: &Mutex<Script>) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    (&mut reader).take(length.unwrap_or(0)).read_to_string(&mut body)?;
    let answer = if head[0].contains("_field_caps") {
        let field = |kind: &str| json!({kind: {"searchable": true, "aggregatable": true}});
        let fields = json!({"@timestamp": field("date"), "level": field("keyword"), "service": field("keyword")});
        Some((200, json!({"fields": fields}).to_string()))
    } else {
        let mut script = script.lock().unwrap();
        script.searches.push((head[0].clone(), body));
        script.answer.clone()
    };
    let Some((status, body)) = answer else { return reader.read_to_end(&mut Vec::new()).map(drop) };
    write!(stream, "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

impl Mock {
    fn start(timeout: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, script) = (listener.local_addr().unwrap().to_string(), Arc::<Mutex<Script>>::default());
        let shared = script.clone();
        std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(serve(&stream, &shared))));
        let scratch = Scratch::new();
        scratch.write("logs/app.log", "2025-03-12T10:00:00Z ERROR from a file\n");
        let sources = [("prod", "index = 'logs-*'"), ("staging", "index = 'staging-*'\nindex_only = true")];
        configure(&scratch, &address, &format!("timeout = '{timeout}'"), &sources);
        Self { script, client: scratch.serve(&["--only", "logs", "--logs", &scratch.arg("logs")]), _scratch: scratch }
    }

    fn answer(&self, status: u16, body: impl ToString) {
        self.script.lock().unwrap().answer = Some((status, body.to_string()));
    }
}

fn no_hits() -> Value {
    json!({"timed_out": false, "_shards": {"total": 3, "successful": 3, "failed": 0}, "hits": {"total": {"value": 0}}})
}

#[test]
fn files_are_the_default_and_every_result_names_its_source() {
    let mut mock = Mock::start("120s");
    mock.answer(200, no_hits());
    let at = json!({"timestamp": "2025-03-12T10:00:00Z"});
    for (tool, mut arguments) in [("query_logs", json!({})), ("list_log_services", json!({})), ("log_context", at)] {
        assert_has(&mock.client.call_ok(tool, arguments.clone()), &["Source: files", "prod, staging"]);
        arguments["source"] = "Prod".into();
        let found = ask(&mut mock.client, tool, &arguments);
        assert_eq!((&found["source"], &found["other_sources"]), (&json!("prod"), &json!(["files", "staging"])));
    }
    assert_has(&mock.client.call_error("query_logs", json!({"source": "prd"})), &["\"prd\"", "files, prod, staging"]);
}

#[test]
fn each_refusal_has_its_own_message() {
    let mut mock = Mock::start("120s");
    let error = |kind: &str, reason: &str| json!({"error": {"type": kind, "reason": reason}}).to_string();
    let amazon = |message: &str| json!({"Message": message}).to_string();
    for (status, body, parts) in [
        (401, "Unauthorized".into(), ["refused the login", "secrets.login"]),
        (403, error("security_exception", "no permissions"), ["may not read \"logs-*\"", "no permissions"]),
        (404, error("index_not_found_exception", "no such index"), ["no index matches", "`index`"]),
        (429, error("rejected_execution_exception", "queue is full"), ["overloaded (429", "try again"]),
        (504, "<html>".into(), ["timed out", "Narrow the time window"]),
        (503, error("search_phase_execution_exception", "all shards failed"), ["all shards failed", "503"]),
        (503, error("too_many_buckets_exception", "too many"), ["search.max_buckets", "Raise it"]),
        (400, error("illegal_argument_exception", "cannot execute [inline] scripts"), ["forbids", "`keyword`"]),
        (400, error("query_shard_exception", "No mapping found for [_seq_no]"), ["sequence numbers", "index_only"]),
        (403, amazon("User: anonymous is not authorized to perform: es:ESHttpPost"), ["Amazon", "--scheme aws"]),
        (403, amazon("User: arn:aws:iam::1:user/a is not authorized to perform: es:ESHttpPost"), ["Amazon", "policy"]),
        (200, "<html>".into(), ["did not answer as OpenSearch does", "`url`"]),
        (200, "{}".into(), ["did not answer as OpenSearch does", "`url`"]),
    ] {
        mock.answer(status, body);
        assert_has(&mock.client.call_error("query_logs", json!({"source": "prod"})), &parts);
    }
}

#[test]
fn a_silent_cluster_is_reported_before_the_call_runs_out() {
    let error = Mock::start("8s").client.call_error("query_logs", json!({"source": "prod"}));
    assert_has(&error, &["Source \"prod\"", "timed out", "raise `timeout`"]);
}

#[test]
fn a_partial_answer_is_never_complete() {
    let mut mock = Mock::start("120s");
    let failure = json!({"reason": {"type": "io_exception", "reason": "disk is gone"}});
    for (key, value, why) in [
        ("timed_out", json!(true), "timed out in the cluster"),
        ("_shards", json!({"total": 3, "successful": 2, "failed": 1, "failures": [failure]}), "disk is gone"),
        ("_shards", json!({"total": 3, "successful": 1, "failed": 0}), "2 of 3 shards failed"),
        ("_clusters", json!({"total": 2, "successful": 1, "skipped": 1}), "remote cluster"),
    ] {
        let mut reply = no_hits();
        reply[key] = value;
        mock.answer(200, reply);
        let at = json!({"source": "prod", "timestamp": "2025-03-12T10:00:00Z"});
        let plain = json!({"source": "prod"});
        for (tool, arguments) in [("query_logs", &plain), ("list_log_services", &plain), ("log_context", &at)] {
            let found = ask(&mut mock.client, tool, arguments);
            assert_eq!((&found["complete"], &found["empty"]), (&json!(false), &Value::Null), "{found}");
            assert_has(&mock.client.call_ok(tool, arguments.clone()), &["Incomplete", why]);
        }
    }
}

#[test]
fn a_callers_text_never_becomes_a_path_a_key_a_pattern_or_a_script() {
    fn check(key: &str, value: &Value) {
        assert!(!key.contains("marker"), "{key}");
        match value {
            Value::Object(members) => members.iter().for_each(|(key, value)| check(key, value)),
            Value::Array(items) => items.iter().for_each(|item| check(key, item)),
            _ => {}
        }
        let is_script = key == "source" || key.ends_with("_script");
        assert!(!is_script || !value.to_string().contains("marker"), "{key}: {value}");
        let is_interpreted = ["wildcard", "regexp", "query_string"].contains(&key);
        assert!(!is_interpreted || !value.to_string().contains("marker*"), "{key}: {value}");
    }
    let mut mock = Mock::start("120s");
    mock.answer(200, no_hits());
    let text = "marker*?\"}}/../_all'";
    let query = json!({"source": "prod", "service": text, "keyword": text, "regex": "marker*", "fields": {text: text}});
    mock.client.call_ok("query_logs", query);
    mock.client.call_error("log_context", json!({"source": "prod", "index": text, "id": text}));
    let condition = "marker = 'marker*''); return 1; //' OR \"marker*\" LIKE 'marker*%'";
    mock.client.call_ok("query_logs", json!({"source": "prod", "where": condition}));
    let metrics = [format!("share({condition})"), "sum(marker)".into()];
    let query = json!({"source": "prod", "where": condition, "group_by": ["marker*"], "metrics": metrics});
    assert_has(&mock.client.call_error("log_stats", query), &["no counts that could be read"]);
    let searches = &mock.script.lock().unwrap().searches;
    assert!(searches.iter().any(|(_, body)| body.contains("marker") && body.contains("map_script")));
    for (line, body) in searches {
        assert!(line.starts_with("POST /logs-%2A/_search?") && !line.contains("marker"), "{line}");
        check("", &serde_json::from_str(body).unwrap());
    }
}

#[test]
fn index_only_sends_no_script_and_no_sequence_number() {
    let mut mock = Mock::start("120s");
    let mut reply = no_hits();
    reply["hits"]["total"]["value"] = 1000.into();
    reply["aggregations"]["matches"] =
        json!({"doc_count": 1000, "first": {"value": 1.7e12}, "last": {"value": 1.8e12}});
    mock.answer(200, reply);
    for (source, has_them) in [("staging", false), ("prod", true)] {
        let query = json!({"source": source, "service": "cart", "keyword": "refused", "fields": {"level": "error"}});
        mock.client.call_ok("query_logs", query);
        let searches = std::mem::take(&mut mock.script.lock().unwrap().searches);
        for word in ["script", "_seq_no"] {
            assert_eq!(searches.iter().any(|(_, body)| body.contains(word)), has_them, "{source}: {word}");
        }
    }
}
