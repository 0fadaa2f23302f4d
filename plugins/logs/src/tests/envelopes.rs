//! Any envelope round any line, to any depth.

use serde_json::{Value, json};

use super::properties::for_each_seed;
use super::query;
use super::samples::{SAMPLES, column, entries_of, grant_log};

/// Wraps a line for the writer with the given name.
type Wrap = fn(line: &str, name: &str) -> String;

/// An envelope, and whether it tells writers apart.
const ENVELOPES: [(Wrap, bool); 17] = [
    (|line, name| docker(&format!("{line}\n"), name), true),
    (split_docker, true),
    (|line, name| format!("2025-03-12T10:00:01.500000000Z {} F {line}", stream(name)), true),
    (|line, name| format!("{name}-1  | {line}"), true),
    (|line, name| format!("[pod/{name}-0/{name}] {line}"), true),
    (|line, name| format!("0|{name}      | {line}"), true),
    (|line, name| format!("10:00:01 {name}.1  | {line}"), true),
    (|line, name| format!("2025-03-12T10:00:01.500000+00:00 app[{name}.1]: {line}"), true),
    (|line, name| format!("2025-03-12T10:00:01.500000+00:00 ecs/{name}/{} {line}", "0a".repeat(16)), true),
    (|line, name| format!("{name}\tRun tests\t2025-03-12T10:00:01.5000000Z {line}"), true),
    (|line, name| format!("Mar 12 10:00:01 host {name}[7]: {}", line.replace('\t', "#011")), true),
    (|line, name| format!("2025-03-12T10:00:01.500000+00:00 host {name}[7]: {line}"), true),
    (journal, true),
    (|line, _| format!("2025-03-12T10:00:01.500000Z 01O {line}"), false),
    (|line, _| format!("2025-03-12T10:00:01.500000000Z {line}"), false),
    (|line, _| format!("2025-03-12T10:00:01.5000000Z {line}"), false),
    (|line, _| format!("2025-03-12T10:00:01: {line}"), false),
];

const NEIGHBOUR: &str = r#"{"time":"2025-03-12T10:00:01Z","level":"debug","msg":"neighbour"}"#;

fn stream(name: &str) -> &str {
    if name == "web" { "stdout" } else { "stderr" }
}

fn docker(log: &str, name: &str) -> String {
    json!({"log": log, "stream": stream(name), "time": "2025-03-12T10:00:01.5Z"}).to_string()
}

fn split_docker(line: &str, name: &str) -> String {
    let (front, back) = line.split_at(line.floor_char_boundary(line.len() / 2));
    format!("{}\n{}", docker(front, name), docker(&format!("{back}\n"), name))
}

fn journal(line: &str, name: &str) -> String {
    json!({"__REALTIME_TIMESTAMP": "1741773601500000", "SYSLOG_IDENTIFIER": name, "MESSAGE": line}).to_string()
}

/// The innermost envelope comes first. If the stack tells writers apart, another writes between the lines.
fn wrap(text: &str, stack: &[usize]) -> String {
    let wrap_line = |line: &str, name: &str| {
        stack.iter().fold(line.to_owned(), |inner, envelope| {
            inner.split('\n').map(|line| ENVELOPES[*envelope].0(line, name)).collect::<Vec<_>>().join("\n")
        })
    };
    let mut lines = vec![wrap_line(NEIGHBOUR, "web")];
    for line in text.split('\n') {
        lines.push(wrap_line(line, "web"));
        if stack.iter().any(|envelope| ENVELOPES[*envelope].1) {
            lines.push(wrap_line(NEIGHBOUR, "other"));
        }
    }
    lines.push(wrap_line(NEIGHBOUR, "web"));
    lines.join("\n")
}

/// How the entry in the envelopes differs from the entry with none.
fn difference(text: &str, stack: &[usize]) -> Option<String> {
    let own =
        |text: &str| -> Vec<Value> { entries_of(text).into_iter().filter(|entry| entry["level"] != "debug").collect() };
    let (plain, wrapped) = (own(&wrap(text, &[])), own(&wrap(text, stack)));
    let is_same = wrapped.len() == 1
        && wrapped[0]["level"] == plain[0]["level"]
        && column(&wrapped, "timestamp")[0].starts_with("2025-03-12T10:00:01")
        && column(&plain, "message")[0].lines().all(|line| column(&wrapped, "message")[0].contains(line.trim()));
    (!is_same).then(|| format!("{stack:?} {text:?}: {:?} {:?}", column(&wrapped, "level"), column(&wrapped, "message")))
}

#[test]
fn every_format_gives_the_same_entry_in_every_envelope() {
    let pairs = SAMPLES.iter().flat_map(|sample| (0..ENVELOPES.len()).map(|envelope| (sample.0, envelope)));
    let differences: Vec<String> = pairs.filter_map(|(text, envelope)| difference(text, &[envelope])).collect();
    assert!(differences.is_empty(), "{differences:#?}");
}

#[test]
fn every_format_gives_the_same_entry_in_envelopes_inside_envelopes() {
    let mut differences = Vec::new();
    for_each_seed(400, |rng, _| {
        let stack: Vec<usize> = (0..rng.usize(2..5)).map(|_| rng.usize(..ENVELOPES.len())).collect();
        differences.extend(difference(SAMPLES[rng.usize(..SAMPLES.len())].0, &stack));
    });
    assert!(differences.is_empty(), "{differences:#?}");
}

#[test]
fn the_envelope_and_the_line_inside_can_both_be_searched() {
    let inner = r#"{"level":50,"msg":"\u652f failed","order":7,"service":"till"}"#;
    let record = json!({"_HOSTNAME": "box", "_SYSTEMD_UNIT": "pay.service", "SYSLOG_IDENTIFIER": "node",
        "PRIORITY": "6", "MESSAGE": inner, "__REALTIME_TIMESTAMP": "1741773601000000"});
    let _folder = grant_log("journal.json", &record.to_string());
    for service in ["till", "node", "pay", "pay.service"] {
        let filter = json!({"service": service, "keyword": "支", "log_levels": ["error"],
            "fields": {"order": 7, "_HOSTNAME": "box"}});
        assert_eq!(query(filter)["total"], 1, "{service}");
    }
}

#[test]
fn no_entry_is_lost_among_very_many_writers_or_envelopes() {
    let lines: Vec<String> = (0..5000).map(|pid| format!("Mar 12 10:00:01 host cron[{pid}]: ERROR low")).collect();
    let deep = format!("{}ERROR low", "web-1  | ".repeat(50_000));
    let _folder = grant_log("syslog", &format!("{}\n{deep}", lines.join("\n")));
    assert_eq!(query(json!({"keyword": "low"}))["total"], 5001);
}

#[test]
fn an_object_on_many_lines_keeps_its_own_envelope() {
    let lines = ["{", "  \"order\": 7", "quota reached"].map(|line| journal(line, "web"));
    let _folder = grant_log("journal.json", &lines.join("\n"));
    assert_eq!(query(json!({"keyword": "quota"}))["total"], 1);
}
