//! The log tools, through the real binary.

use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Client, Scratch, assert_has, repo, text_of};

const SYNTAX: &str = "file:///docs/log-query-syntax.md";

fn on_samples(scratch: &Scratch) -> Client {
    scratch.serve(&["--logs", repo("resources/sample-logs").to_str().unwrap()])
}

#[track_caller]
fn query(client: &mut Client, arguments: Value) -> Value {
    let mut result = client.call("query_logs", arguments);
    assert_ne!(result["isError"], true, "{result}");
    result["structuredContent"].take()
}

fn entries(answer: &Value, key: &str) -> Vec<String> {
    answer["entries"].as_array().unwrap().iter().filter_map(|entry| entry[key].as_str().map(str::to_owned)).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A question about the folder of its name in `tests/log-cases`. A check that is not known here is an error.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    name: String,
    why: String,
    args: Value,
    total: u64,
    /// Each is in some entry's message.
    #[serde(default)]
    contains: Vec<String>,
    /// None is anywhere in the result.
    #[serde(default)]
    absent: Vec<String>,
    /// Each is in the summary's patterns.
    #[serde(default)]
    in_summary: Vec<String>,
    first_timestamp: Option<Timestamp>,
    empty_reason: Option<String>,
}

impl Case {
    /// The first way in which `result` is wrong.
    fn fault(&self, result: &Value) -> Option<String> {
        if result["isError"] == true {
            return Some(text_of(result));
        }
        let answer = &result["structuredContent"];
        if answer["total"] != self.total {
            return Some(format!("the total is {}, not {}", answer["total"], self.total));
        }
        let reason = answer["empty"]["reason"].as_str();
        if reason != self.empty_reason.as_deref() {
            return Some(format!("the reason is {reason:?}, not {:?}", self.empty_reason));
        }
        let messages = entries(answer, "message");
        if let Some(text) = self.contains.iter().find(|text| !messages.iter().any(|message| message.contains(*text))) {
            return Some(format!("no message holds {text:?}"));
        }
        if let Some(text) = self.absent.iter().find(|text| result.to_string().contains(*text)) {
            return Some(format!("the result shows {text:?}"));
        }
        let patterns = answer["summary"]["patterns"].to_string();
        if let Some(text) = self.in_summary.iter().find(|text| !patterns.contains(*text)) {
            return Some(format!("no pattern holds {text:?}"));
        }
        let first = entries(answer, "timestamp").iter().map(|stamp| stamp.parse::<Timestamp>().unwrap()).min();
        if self.first_timestamp.is_some() && first != self.first_timestamp {
            return Some(format!("the first entry is at {first:?}, not {:?}", self.first_timestamp));
        }
        None
    }
}

/// The answers in cases.json are model-labelled.
#[test]
fn every_log_case_gives_its_answer() {
    let cases: Vec<Case> = serde_json::from_slice(&fs::read(repo("tests/log-cases/cases.json")).unwrap()).unwrap();
    assert_eq!(cases.len(), 67);
    let scratch = Scratch::new();
    let mut failures = Vec::new();
    for case in cases {
        let folder = repo("tests/log-cases").join(&case.name);
        let mut client = scratch.serve(&["--only", "logs", "--logs", folder.to_str().unwrap()]);
        if let Some(fault) = case.fault(&client.call("query_logs", case.args.clone())) {
            failures.push(format!("{}: {fault}. {}", case.name, case.why));
        }
    }
    assert!(failures.is_empty(), "{} cases failed:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn three_calls_walk_the_sample_incident_to_its_cause_in_under_16_kb() {
    let scratch = Scratch::new();
    let mut client = on_samples(&scratch);
    let errors = client.call("query_logs", json!({ "log_levels": ["error"] }));
    let patterns = errors["structuredContent"]["summary"]["patterns"].as_array().unwrap();
    let since = patterns.iter().map(|pattern| pattern["first_seen"].as_str().unwrap()).min().unwrap();

    let before = client.call_ok("log_context", json!({ "timestamp": since, "before": 20, "after": 3 }));
    assert_has(&before, &["config changed", "db.pool.max_size", "new=5"]);

    let failed = entries(&errors["structuredContent"], "message").join(" ");
    let request = failed.split(['=', ' ', '\n']).find(|word| word.starts_with("req-")).unwrap();
    let trail = client.call("query_logs", json!({ "keyword": request, "order": "oldest" }));
    assert_has(&entries(&trail["structuredContent"], "service").join(" "), &["gateway", "checkout", "payments"]);
    assert_has(&text_of(&trail), &["connection is not available"]);
    assert!(text_of(&errors).len() < 8000);
    assert!(text_of(&errors).len() + before.len() + text_of(&trail).len() < 16_000);
}

#[test]
fn each_example_in_the_syntax_document_finds_something() {
    let scratch = Scratch::new();
    let mut client = on_samples(&scratch);
    let document = client.result("resources/read", json!({ "uri": SYNTAX }))["contents"][0]["text"].take();
    let document = document.as_str().unwrap();
    assert_eq!(document, fs::read_to_string(repo("resources/log-query-syntax.md")).unwrap());
    let examples: Vec<&str> =
        document.split("```json ").skip(1).map(|rest| rest.split_once("```").unwrap().0).collect();
    assert!(examples.len() >= 8);
    for example in examples {
        let (tool, arguments) = example.split_once('\n').unwrap();
        let answer = client.call(tool, serde_json::from_str(arguments).unwrap())["structuredContent"].take();
        let listed =
            ["entries", "services"].iter().any(|key| answer[key].as_array().is_some_and(|items| !items.is_empty()));
        assert!(listed || answer["total"].as_u64() > Some(0), "{example}: {answer}");
    }
}

#[test]
fn each_kind_of_empty_is_explained_and_points_to_the_document() {
    let scratch = Scratch::new();
    let explain = |client: &mut Client, arguments: Value, reason: &str| {
        let result = client.call("query_logs", arguments);
        assert_eq!(result["structuredContent"]["empty"]["reason"], reason, "{result}");
        assert_has(&text_of(&result), &[SYNTAX]);
        text_of(&result)
    };
    assert_has(&explain(&mut scratch.serve(&[]), json!({}), "no_logs"), &["cubby grant logs --read PATH", "--logs"]);
    let client = &mut on_samples(&scratch);
    assert_has(&explain(client, json!({ "service": "chekout" }), "unknown_service"), &["checkout"]);
    explain(client, json!({ "service": "checkout", "time_range": "30 minutes" }), "empty_window");
    explain(client, json!({ "service": "deployer", "log_levels": ["error"] }), "filtered_out");
}

#[test]
fn a_bad_argument_is_named() {
    let scratch = Scratch::new();
    let mut client = on_samples(&scratch);
    for (name, value) in [
        ("start", json!("teatime")),
        ("time_range", json!("a while")),
        ("log_levels", json!(["loud"])),
        ("regex", json!("(")),
        ("timezone", json!("Mars/Olympus")),
        ("cursor", json!("nonsense")),
    ] {
        assert_has(&client.call_error("query_logs", json!({ name: value })), &[name, SYNTAX]);
    }
    assert_has(&client.call_error("query_logs", json!({ "level": "error" })), &["level", "log_levels"]);
}

#[cfg(unix)]
#[test]
fn files_that_cannot_be_read_are_skipped_and_the_rest_is_answered() {
    let scratch = Scratch::new();
    let line = "2025-03-12 10:00:00 ERROR disk failed\n";
    scratch.write("logs/app.log", line);
    scratch.write("logs/empty.log", "");
    scratch
        .write("logs/core", [&b"\x7fELF\x02\x01\x01"[..], &(0..=255).cycle().take(9000).collect::<Vec<u8>>()].concat());
    let whole = gzip((0..5000).map(|n| format!("2025-03-12 10:00:00 INFO step {n}\n")).collect::<String>().as_bytes());
    scratch.write("logs/cut.log.gz", &whole[..whole.len() / 2]);
    std::os::unix::fs::symlink(".", scratch.path("logs/loop")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(scratch.path("logs/pipe.log")).status().unwrap().success());

    let answer = query(&mut scratch.serve(&["--logs", "logs"]), json!({ "log_levels": ["error"] }));
    assert_eq!(answer["total"], 1, "{answer}");
    assert_has(&answer["skipped"].to_string(), &["core", "cut.log.gz", "pipe.log"]);
}

#[cfg(unix)]
#[test]
fn stored_summaries_never_outlive_a_rewrite_that_keeps_the_size_and_the_time() {
    let scratch = Scratch::new();
    let line = |second: u32| format!("2025-03-12T10:{:02}:{:02}Z INFO step {:080}\n", second / 60, second % 60, second);
    let text: String = (0..3600).flat_map(|second| vec![line(second); 10]).collect();
    let path = scratch.write("logs/app.log", &text);
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    let mut client = scratch.serve(&["--logs", "logs"]);
    // A keyword leaves skimmed blocks behind, and a level hashed ones.
    for (first, minute, hour) in [(json!({ "keyword": "absent" }), 30, 11), (json!({ "log_levels": ["info"] }), 40, 12)]
    {
        // Summaries are trusted unchecked only once the file has been still for a moment.
        std::thread::sleep(std::time::Duration::from_millis(100));
        query(&mut client, first);
        fs::write(&path, text.replace(&format!("T10:{minute}:"), &format!("T{hour}:{minute}:"))).unwrap();
        fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
        assert_eq!(query(&mut client, json!({ "start": format!("2025-03-12T{hour}:00:00Z") }))["total"], 600);
    }
}

#[test]
fn a_decompression_bomb_gets_a_partial_answer_that_says_so() {
    let scratch = Scratch::new();
    // Tens of gigabytes once unpacked.
    let member =
        gzip("2025-03-12 10:00:00 ERROR disk failed yet again, as it always will\n".repeat(1 << 16).as_bytes());
    let mut bomb = fs::File::create(scratch.write("logs/bomb.log.gz", "")).unwrap();
    (0..(200 << 20) / member.len()).for_each(|_| bomb.write_all(&member).unwrap());
    let result =
        scratch.config("[plugins.logs]\ntimeout = '5s'").serve(&["--logs", "logs"]).call("query_logs", json!({}));
    assert_eq!(result["structuredContent"]["complete"], false, "{result}");
    assert_has(&text_of(&result).to_lowercase(), &["at least", "bomb.log.gz"]);
}

#[test]
fn a_window_marks_the_patterns_that_are_new() {
    let scratch = Scratch::new();
    let answer = query(
        &mut on_samples(&scratch),
        json!({ "service": "checkout", "start": "2025-03-12T10:14:00Z", "time_range": "6m" }),
    );
    let patterns = answer["summary"]["patterns"].as_array().unwrap();
    let is_new = |level: &str| patterns.iter().any(|pattern| pattern["level"] == level && pattern["change"] == "new");
    assert!(is_new("error") && !is_new("info"), "{patterns:?}");
}

#[test]
fn the_prompt_embeds_the_document_and_completes_service_names() {
    let scratch = Scratch::new();
    let mut client = on_samples(&scratch);
    let prompt =
        client.result("prompts/get", json!({ "name": "investigate_incident", "arguments": { "service": "checkout" } }));
    assert_has(&prompt.to_string(), &["checkout", SYNTAX, "# Log query syntax"]);
    let reference = json!({ "type": "ref/prompt", "name": "investigate_incident" });
    let completed = client
        .result("completion/complete", json!({ "ref": reference, "argument": { "name": "service", "value": "pay" } }));
    assert_eq!(completed["completion"]["values"], json!(["payments"]));
}

#[test]
fn credentials_are_masked_and_control_codes_stripped() {
    let scratch = Scratch::new();
    scratch.write(
        "logs/app.log",
        "2025-03-12 10:00:00 ERROR \u{1b}[2Jlogin failed password=hunter2 Authorization: Bearer abc123def456\n",
    );
    let result = scratch.serve(&["--logs", "logs"]).call("query_logs", json!({})).to_string();
    assert_has(&result, &["login failed", "[masked]"]);
    assert!(["hunter2", "abc123def456", "\\u001b"].iter().all(|text| !result.contains(text)), "{result}");
}

#[test]
fn peoples_own_layouts_give_their_time_and_level() {
    let layouts = [
        ("250312 100000 148 WARN dfs.DataNode: no room", "warn"),
        ("25/03/12 10:00:00 ERROR executor.Executor: lost task", "error"),
        ("2025-03-12 10:00:00.000  1702  2395 E WindowManager: no surface", "error"),
        ("[Wed Mar 12 10:00:00.000000 2025] [core:notice] [pid 35708] started", "info"),
        ("api.log.1 2025-03-12 10:00:00.000 25746 WARNING nova.api slow", "warn"),
        ("2025-03-12 10:00:00, Warning               CBS    Loaded", "warn"),
        ("E, [2025-03-12T10:00:00.000000 #123] ERROR -- app: no route", "error"),
        ("2025-03-12T18:00:00.000+0800\tERROR\tmain.go:12\tno reply", "error"),
        ("[12-Mar-2025 10:00:00 UTC] PHP Fatal error:  Uncaught TypeError", "fatal"),
        ("[2025-03-12 10:00:00] production.ERROR: no key", "error"),
        ("12-Mar-2025 10:00:00.000 SEVERE [main] org.shop.Start failed", "error"),
        ("<11>1 2025-03-12T10:00:00Z host app 12 ID47 - failed", "error"),
        ("2025-03-12 10:00:00.000 +00:00 [WRN] low stock", "warn"),
        ("[pod/web-1/app] 2025-03-12T10:00:00Z level=warn msg=slow", "warn"),
        (r#"{"level":"error","ts":1741773600.0,"msg":"no reply"}"#, "error"),
    ];
    let scratch = Scratch::new();
    scratch.write("logs/app.log", "");
    let mut client = scratch.serve(&["--logs", "logs"]);
    for (line, level) in layouts {
        scratch.write("logs/app.log", format!("{line}\n"));
        let answer = query(&mut client, json!({}));
        assert_eq!(
            [entries(&answer, "timestamp"), entries(&answer, "level")],
            [["2025-03-12T10:00:00Z"], [level]],
            "{line}"
        );
    }
}
