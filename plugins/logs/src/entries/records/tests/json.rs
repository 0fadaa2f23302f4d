use super::*;

const A: &str = r#"{"time":"2025-03-12T10:00:00Z","msg":"a ] \" }, b\\","tags":[1,{"x":[]}]}"#;
const B: &str = r#"{"time":"2025-03-12T10:00:01Z","level":"error","msg":"no room"}"#;

fn pretty(text: &str) -> String {
    serde_json::to_string_pretty(&serde_json::from_str::<serde_json::Value>(text).unwrap()).unwrap()
}

#[test]
fn an_array_gives_its_elements_however_it_is_laid_out_or_wrapped() {
    for text in [
        format!("[{A},{B}]"),
        format!("[{A},null,{{}},{B}]"),
        format!("[[{A}],[{B}]]"),
        format!(r#"{{"events":[{A},{B}],"nextToken":"f/1","searched":[{{"name":"a"}}]}}"#),
        format!(r#"{{"code":0,"message":"ok","data":{{"tags":["a"],"list":[{A},{B}]}}}}"#),
        format!(r#"{{"exported":"2025-03-12T11:00:00Z","entries":[{A},{B}]}}"#),
        format!(r#"{{"api":[{A}],"web":[{B}]}}"#),
        format!(r#"{{"hits":{{"hits":[{A},{B}]}},"buckets":[{{"key":"2025-03-12T10:00:00Z"}}]}}"#),
        format!(r#"[{{"events":[{A}]}},{{"events":[]}},{{"events":[{B}]}}]"#),
    ] {
        assert_eq!(read(&text), [A, B], "{text}");
        assert_eq!(read(&format!("\u{feff}\n{}\n", pretty(&text)).replace('\n', "\r\n")), [A, B], "{text}");
    }
}

#[test]
fn arrays_and_wrappers_may_follow_each_other() {
    assert_eq!(read(&format!("[{A}][{B}]")), [A, B]);
    assert_eq!(read(&format!("[]\n[\n{A},\n]\n\u{feff}[{B}]\n")), [A, B]);
    assert_eq!(read(&format!("{{\"Records\":[{A}]}}{{\"Records\":[]}}\n{{\"Records\":[{B}]}}")), [A, B]);
    assert_eq!(read("[]\n"), [""; 0]);
}

#[test]
fn what_follows_an_array_is_passed_on() {
    let text = format!("[{A}]\n[INFO] done\n  at main\n{}\n", pretty(B));
    assert_eq!(read(&text), [A, "[INFO] done", "  at main", B]);
}

#[test]
fn strings_are_lines() {
    let lines = r#"["10:00:00 ERROR caf\u00e9\n\tat main", "10:00:01 INFO ok"]"#;
    let expected = ["10:00:00 ERROR café", "\tat main", "10:00:01 INFO ok"];
    assert_eq!(read(lines), expected);
    assert_eq!(read(&format!(r#"{{"lines":{lines}}}"#)), expected);
}

#[test]
fn search_results_give_the_entries_in_them() {
    let hits = r#"{"took":1,"hits":{"hits":[{"_id":"7","_source":{"@timestamp":"2025-03-12T10:00:00Z"},"sort":[1]}]}}"#;
    assert_eq!(read(hits), [r#"{"@timestamp":"2025-03-12T10:00:00Z","_id":"7","sort":[1]}"#]);
    let rows = r#"{"results":[[{"field":"@timestamp","value":"2025-03-12 10:00:00"},{"field":"n","value":"1"}]]}"#;
    assert_eq!(read(rows), [r#"{"@timestamp":"2025-03-12 10:00:00","n":"1"}"#]);
}

#[test]
fn records_know_their_place() {
    let text = "[{\"a\":1},{\"a\":2},\n\n {\n\"a\":3}]";
    assert_eq!(places(text), [(1, 0, 0), (9, 0, 1), (20, 2, 0)]);
    let mut records = open(text, LIMIT);
    drain(&mut records);
    assert_eq!(records.lines(), 4);
}

#[test]
fn records_that_hold_arrays_and_lines_that_start_with_a_bracket_are_not_framed() {
    let with_array = format!(r#"{{"steps":[{B},{B}],"time":"2025-03-12T10:00:00Z","msg":"done"}}"#);
    assert_lines(&[
        A,
        &with_array,
        &pretty(&with_array),
        &format!(r#"{{"level":"info","steps":[{B}]}}"#),
        r#"{"name":"shop","files":["a.js"],"authors":[{"name":"A"}]}"#,
        r#"{"resourceLogs":[{"time":"2025-03-12T10:00:00Z"}]}"#,
        "[2025-03-12 10:00:00] production.ERROR: no key",
        "[INFO] started",
        r#"["main"] started"#,
        r#"[{"id":1}] was sent"#,
        "[] [INFO] started",
        "[[main]] started",
        r#"["2025-03-12 10:00:00","ERROR","no room"]"#,
    ]);
    let stream = format!("{{\"ts\":1741773600,\"steps\":[{B}]}}\n").repeat(2);
    assert_eq!(Framing::of(stream.as_bytes()), None);
}

#[test]
fn json_that_never_ends_is_a_fault_and_the_records_before_count() {
    let (texts, fault) = read_faulty(&format!("\n[{A},\n{B},\n"), LIMIT);
    assert_eq!(texts, [A, B]);
    assert!(fault.contains("line 2 never ends"), "{fault}");

    let (texts, fault) = read_faulty(&format!("{{\"events\":[{A},\n{{\"msg\":\"{}", "x".repeat(5000)), 200);
    assert_eq!([texts[0].len(), texts[1].len()], [A.len(), 200]);
    assert!(fault.contains("element that starts on line 2"), "{fault}");
}

#[test]
fn reading_recovers_after_a_broken_element() {
    for broken in [r#"{"msg":"half"#, r#"{"msg":"whole","#, r#"{"a":{"b":1},"#, "out of memory"] {
        let (texts, fault) = read_faulty(&format!("[{A},\n{broken}\n{B}]"), LIMIT);
        assert_eq!([&texts[0], &texts[2]], [A, B]);
        assert!(texts[1].starts_with(broken) && fault.contains("line 2 is invalid"), "{texts:?} {fault}");
    }
}

#[test]
fn a_long_element_is_cut_and_the_next_is_whole() {
    let mut records = open(&format!("[{{\"msg\":\"{}\"}},{B}]", "x".repeat(5000)), 100);
    assert!(records.next().is_some_and(|record| record.was_cut && record.text.len() == 100));
    assert!(records.next().is_some_and(|record| !record.was_cut && record.text == B.as_bytes()));
    assert!(records.next().is_none() && records.fault().is_none());
}
