//! What a call is told: its environment, settings and limits. And its parallel pieces.

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, assert_has};

fn seen(scratch: &Scratch) -> Value {
    let mut command = scratch.command(&["call", "surroundings", "--no-bundled"]);
    command.env("ASKED", "yes").env("UNASKED", "no").env("TZ", "Asia/Shanghai");
    serde_json::from_str(Ran::of(&mut command).success().lines().next().unwrap()).unwrap()
}

#[test]
fn a_call_starts_with_nothing() {
    let seen = seen(Scratch::new().install("rogue"));
    assert_eq!((&seen["env"], &seen["paths"], &seen["settings"]), (&json!({}), &json!([]), &json!({})));
    assert_eq!((&seen["stdin"], &seen["zone"], &seen["terminal"]), (&json!(""), &json!("Asia/Shanghai"), &Value::Null));
    assert_eq!(seen["result_limit"], 1 << 20);
    assert!(seen["seconds_left"].as_u64().unwrap() <= 30);
}

#[test]
fn a_call_sees_the_variables_that_were_both_asked_for_and_granted_and_its_settings() {
    let scratch = Scratch::new();
    scratch
        .install("rogue")
        .config("[plugins.rogue]\nenv = ['ASKED', 'UNASKED']\nsettings = { greeting = 2026-01-02, retries = 3 }");
    let seen = seen(&scratch);
    assert_eq!(seen["env"], json!({ "ASKED": "yes" }));
    assert_eq!(seen["settings"], json!({ "greeting": "2026-01-02", "retries": 3 }));
}

#[test]
fn bad_settings_are_reported_with_their_line() {
    let scratch = Scratch::new();
    scratch.install("rogue").config("[plugins.rogue.settings]\ngreeting = 'hi'\n\nretries = 'many'");
    assert_has(&scratch.run(&["call", "marker", "--no-bundled"]).failure(), &["config.toml, line 4", "retries"]);
    scratch.config("[plugins.rogue.settings]\ngreeting = 'hi'\ngreting = 'hi'");
    assert_has(&scratch.run(&["call", "marker", "--no-bundled"]).failure(), &["config.toml, line 3", "greting"]);
}

#[test]
fn pieces_keep_their_order_and_share_the_calls_grants() {
    let scratch = Scratch::new();
    let file = scratch.write("shared/a.txt", "alpha");
    let mut client = scratch.install("rogue").serve(&["--no-bundled", "--read", "rogue=shared"]);
    let words: Vec<String> = (100..300).map(|number| number.to_string()).collect();
    let reversed: Vec<String> = words.iter().map(|word| word.chars().rev().collect()).collect();
    assert_eq!(client.call_ok("pieces", json!({ "inputs": words })), reversed.join(" "));
    assert_eq!(client.call_ok("pieces", json!({ "inputs": ["ab", "fail", file] })), "ba (failed) alpha");
    assert_eq!(client.call_ok("pieces", json!({ "inputs": [] })), "");
}
