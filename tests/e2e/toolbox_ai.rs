//! The AI tools, against a loopback endpoint and a sampling client.

use std::cell::RefCell;
use std::sync::mpsc::Receiver;

use serde_json::{Value, json};

use crate::support::model::{Heard, completion, serve};
use crate::support::{Client, Ran, Scratch, assert_has, text_of};

const GRANT: &str = "[plugins.ai]\nmodel = true\n";

/// A Cubby whose model endpoint gives a script of replies, each with its finish reason.
struct Scripted {
    scratch: Scratch,
    heard: Receiver<Heard>,
    requests: RefCell<Vec<Value>>,
}

impl Scripted {
    fn new(replies: &'static [(&str, &str)]) -> Self {
        let (base_url, heard) = serve(replies.iter().map(|(text, reason)| completion(text, reason)).collect());
        let scratch = Scratch::new();
        scratch.config(&format!("[model]\nbase_url = '{base_url}'\nmodel = 'scripted'\n{GRANT}"));
        Self { scratch, heard, requests: RefCell::default() }
    }

    fn call(&self, words: &[&str]) -> Ran {
        self.scratch.run(&[&["call", "--only", "ai"], words].concat())
    }

    /// The last message of each request.
    fn asked(&self) -> Vec<String> {
        let last = |request: &Value| request["messages"].as_array()?.last()?["content"].as_str().map(str::to_owned);
        self.requests.borrow_mut().extend(self.heard.try_iter().map(|heard| heard.body));
        self.requests.borrow().iter().map(|request| last(request).unwrap()).collect()
    }
}

#[test]
fn the_answer_is_the_models_own_and_a_cut_off_one_says_so() {
    let model = Scripted::new(&[("It adds.", "stop"), ("It ad", "length"), ("<think>Hmm", "length"), (" ", "stop")]);
    let explain = || model.call(&["ai_explain_code", "code=a + b", "language=Rust"]);
    assert_eq!(explain().success(), "It adds.\n");
    assert_has(&model.asked()[0], &["Rust code", "a + b"]);
    assert_has(&explain().success(), &["It ad\n", "cut off"]);
    assert_has(&explain().failure(), &["ran out of tokens"]);
    assert_has(&explain().failure(), &["empty"]);
}

#[test]
fn a_long_log_is_condensed_and_a_short_one_is_sent_whole() {
    let model = Scripted::new(&[("The disk is full.", "stop"), ("A timeout.", "stop")]);
    let line =
        |number| if number == 7000 { "FATAL no space left\n".into() } else { format!("INFO paid order {number}\n") };
    let log: String = (1..=20_000).map(line).collect();
    let answer = model.scratch.serve(&["--only", "ai"]).call_ok("ai_analyze_log", json!({"log_content": log}));
    assert_eq!(answer, "The disk is full.");
    assert_has(&model.asked()[0], &["[line 7000] FATAL no space left", "19999 times] INFO paid order 1\n"]);
    assert!(model.asked()[0].len() < 1000);

    assert_eq!(model.call(&["ai_analyze_log", "log_content=ERROR 1\nERROR 2"]).success(), "A timeout.\n");
    assert_has(&model.asked()[1], &["ERROR 1\nERROR 2"]);
}

#[test]
fn a_regex_is_retried_with_its_failures() {
    let words = ["ai_generate_regex", "description=a number", "examples=7,42", "counterexamples=x"];
    let model = Scripted::new(&[(r"`\w`", "stop"), (r"\d+", "length"), ("```\n[0-9]+\n```", "stop")]);
    assert_has(&model.call(&words).success(), &["[0-9]+\n", "Examples matched: 2"]);
    assert_has(&model.asked()[1], &["does not match all of `42`", "must not match `x`"]);
    assert_has(&model.asked()[2], &["cut off"]);

    let model = Scripted::new(&[("(", "stop"); 3]);
    assert_has(&model.call(&words).failure(), &["3 attempts", "does not compile"]);
}

#[test]
fn with_no_endpoint_the_client_is_sampled() {
    let scratch = Scratch::new();
    let mut client = Client::spawn(&mut scratch.config(GRANT).command(&["serve", "--only", "ai"]));
    client.initialize(json!({"sampling": {}}));
    client.settle();
    let id = client.send_call("ai_generate_regex", json!({"description": "a number", "examples": ["42"]}));
    for (asked, reply) in [("a number", r"\d"), ("does not match all of `42`", r"\d+")] {
        let request = client.notification("sampling/createMessage");
        assert_has(&request["params"].to_string(), &[asked, "systemPrompt"]);
        let result = json!({"role": "assistant", "model": "scripted", "content": {"type": "text", "text": reply}});
        client.send_line(&json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string());
    }
    assert!(text_of(&client.reply(id)["result"]).starts_with("\\d+\nChecked"));
}

#[test]
fn with_no_grant_or_no_model_the_error_says_how_to_set_one_up() {
    let scratch = Scratch::new();
    let explain = || scratch.serve(&["--only", "ai"]).call_error("ai_explain_code", json!({"code": "x"}));
    assert_has(&explain(), &["cubby grant ai", "--model"]);
    scratch.config(GRANT);
    assert_has(&explain(), &["[model]", "base_url", "sampling"]);
}

#[test]
fn empty_and_oversized_input_never_reaches_the_model() {
    let model = Scripted::new(&[]);
    let mut client = model.scratch.serve(&["--only", "ai"]);
    for (tool, name) in
        [("ai_analyze_log", "log_content"), ("ai_generate_regex", "description"), ("ai_explain_code", "code")]
    {
        assert_has(&client.call_error(tool, json!({name: " \n"})), &[name, "is empty"]);
        assert_has(&client.call_error(tool, json!({name: "a".repeat((8 << 20) + 1)})), &[name, "over the limit"]);
    }
}

#[test]
fn the_prompts_need_no_grant_and_no_model() {
    let scratch = Scratch::new();
    let mut client = scratch.serve(&["--only", "ai"]);
    for (name, arguments, parts) in [
        ("ai_analyze_log", json!({"log_content": "ERROR boom"}), ["each kind of error", "ERROR boom"]),
        ("ai_generate_regex", json!({"description": "a year", "examples": "1999\r\n2024"}), ["a year", "1999\n2024"]),
        ("ai_explain_code", json!({"code": "x = 1"}), ["step by step", "x = 1"]),
    ] {
        let prompt = client.result("prompts/get", json!({"name": name, "arguments": arguments}));
        assert_has(prompt["messages"][0]["content"]["text"].as_str().unwrap(), &parts);
    }
}
