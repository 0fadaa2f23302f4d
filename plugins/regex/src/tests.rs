use cubby_sdk::serde_json::{Value, from_str, from_value, json};

use super::*;

fn test(arguments: Value) -> Result<Value> {
    Ok(from_str(&regex_test(from_value(arguments).unwrap())?).unwrap())
}

#[test]
fn groups_have_names_and_character_positions() {
    let report = test(json!({"pattern": r"(?<=😀)(?<word>\w)\1(x)?", "input": "中😀好好"})).unwrap();
    let groups = json!({"1": {"text": "好", "start": 2, "end": 3, "name": "word"}, "2": {"text": null}});
    assert_eq!(report, json!({"count": 1, "matches": [{"text": "好好", "start": 2, "end": 4, "groups": groups}]}));
}

#[test]
fn flags_apply_and_crlf_ends_a_line() {
    let report = test(json!({"pattern": "^a .* $", "input": "Ab\r\nac\r\n", "flags": "gimx"})).unwrap();
    assert_eq!([&report["matches"][0]["text"], &report["matches"][1]["text"]], ["Ab", "ac"]);
}

#[test]
fn every_match_is_replaced_though_few_are_listed() {
    let replace = |input: &str, with| test(json!({"pattern": "(a)(?P<n>b)", "input": input, "replacement": with}));
    assert_eq!(replace("<ab>", "$2_$1 ${n}$<n> $& $$1 $").unwrap()["replaced"], "<b_a bb ab $1 $>");
    let report = replace(&"ab-".repeat(150), "").unwrap();
    assert_eq!((&report["count"], &report["replaced"]), (&json!(150), &json!("-".repeat(150))));
    assert_eq!(report["matches"].as_array().unwrap().len(), 100);
    assert!(replace("ab", "$3").unwrap_err().message().contains("group 3"));
}

#[test]
fn bad_patterns_and_endless_work_are_refused() {
    let error = |pattern: &str| test(json!({"pattern": pattern, "input": "a".repeat(40)})).unwrap_err().to_string();
    assert!(error(r"^(a+)+\1b").contains("backtracks too much"));
    assert!(error("[z-a]").contains("range"), "{}", error("[z-a]"));
    assert!(error(&"(".repeat(5000)).contains("nested"));
}
