//! The AI tools, against a loopback endpoint and a sampling client.

use std::cell::RefCell;
use std::sync::mpsc::Receiver;

use serde_json::{Value, json};

use crate::support::model::{Heard, completion, completion_with, serve};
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
        Self::responding(replies.iter().map(|(text, reason)| completion(text, reason)).collect())
    }

    fn responding(responses: Vec<String>) -> Self {
        let (base_url, heard) = serve(responses);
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
    assert_has(&explain().success(), &["It ad\n", "cut off", "`max_tokens`"]);
    assert_has(&explain().failure(), &["ran out of tokens", "`max_tokens`"]);
    assert_has(&explain().failure(), &["empty"]);
}

#[test]
fn thinking_is_left_out_when_only_its_closing_tag_is_there() {
    let model = Scripted::new(&[
        ("The user wants `a + b`.\n</think>\n\nIt adds.", "stop"),
        ("Perhaps\n```\n.+\n```\nNo.</think>```\n[0-9]+\n```", "stop"),
        ("It drops all up to </think> and returns the rest.", "stop"),
    ]);
    assert_eq!(model.call(&["ai_explain_code", "code=a + b"]).success(), "It adds.\n");
    assert!(model.call(&["ai_generate_regex", "description=a number"]).success().starts_with("[0-9]+\n"));
    let about_the_tag = model.call(&["ai_explain_code", "code=text.split('</think>')[1]"]);
    assert_eq!(about_the_tag.success(), "It drops all up to </think> and returns the rest.\n");
}

#[test]
fn max_tokens_is_a_setting() {
    let model = Scripted::new(&[("x", "stop"); 3]);
    let sent_by = |words: &[&str]| {
        model.call(words).success();
        model.heard.recv().unwrap().body["max_tokens"].take()
    };
    assert_eq!(sent_by(&["ai_explain_code", "code=x"]), 4096);

    let config = std::fs::read_to_string(model.scratch.home().join("config.toml")).unwrap();
    model.scratch.config(&format!("{config}settings = {{ max_tokens = 20000 }}"));
    assert_eq!(sent_by(&["ai_explain_code", "code=x"]), 20_000);
    assert_eq!(sent_by(&["ai_generate_regex", "description=x"]), 20_000);

    model.scratch.config(&format!("{config}settings = {{ max_tokens = 0 }}"));
    assert_has(&model.call(&["ai_explain_code", "code=x"]).failure(), &["max_tokens"]);
}

fn usage(prompt_tokens: u64) -> Value {
    json!({"usage": {"prompt_tokens": prompt_tokens}})
}

fn ollama_usage(prompt_tokens: u64) -> Value {
    json!({"system_fingerprint": "fp_ollama", "usage": {"prompt_tokens": prompt_tokens}})
}

/// The answer of `ai_explain_code` to each piece of code, when the reply has those fields.
fn explanations(cases: &[(String, Value)]) -> Vec<String> {
    let model =
        Scripted::responding(cases.iter().map(|(_, fields)| completion_with("Fine.", fields.clone())).collect());
    let mut client = model.scratch.serve(&["--only", "ai"]);
    cases.iter().map(|(code, _)| client.call_ok("ai_explain_code", json!({"code": code}))).collect()
}

/// Seven tokens in OpenAI's tokenizers.
const CODE_LINE: &str = "let total = price * count;\n";
/// Eleven characters, which no usual tokenizer makes fewer than four tokens.
const CHINESE_LINE: &str = "数据库连接失败，请重试\n";

#[test]
fn a_prompt_that_the_server_cut_is_reported() {
    let cases = [
        (CODE_LINE.repeat(2000), usage(4096)),
        (CODE_LINE.repeat(2000), ollama_usage(3000)),
        (CHINESE_LINE.repeat(1500), usage(2048)),
        // These lose too little for the count to be impossible, but it is exactly one of Ollama's limits.
        (CODE_LINE.repeat(600), ollama_usage(4096)),
        (CODE_LINE.repeat(600), ollama_usage(4095)),
        (CODE_LINE.repeat(600), ollama_usage(2050)),
    ];
    for ((_, fields), answer) in cases.iter().zip(explanations(&cases)) {
        let read = format!("read only {} tokens", fields["usage"]["prompt_tokens"]);
        assert_has(&answer, &["Fine.\n\n[The prompt was probably truncated", &read, "OLLAMA_CONTEXT_LENGTH"]);
    }
}

#[test]
fn a_prompt_that_was_read_whole_raises_no_alarm() {
    let long = || CODE_LINE.repeat(2000);
    let cases = [
        (long(), ollama_usage(14_060)),
        (long(), json!({})),
        (long(), json!({"usage": null})),
        (long(), usage(0)),
        (long(), usage(u64::MAX)),
        (long(), ollama_usage(1)),
        (long(), json!({"usage": {"prompt_tokens": 300, "prompt_tokens_details": {"cached_tokens": 13_760}}})),
        (long(), json!({"usage": {"prompt_tokens": 300, "cache_read_input_tokens": 13_760}})),
        (CODE_LINE.repeat(576), usage(4096)),
        (CHINESE_LINE.repeat(1500), usage(6060)),
        (format!("{}x\n", " ".repeat(200)).repeat(300), usage(360)),
        (format!("{}\n", "=".repeat(79)).repeat(500), usage(560)),
    ];
    for ((code, fields), answer) in cases.iter().zip(explanations(&cases)) {
        assert_eq!(answer, "Fine.", "{fields} for {code:.30}");
    }
}

#[test]
fn a_regex_says_that_the_prompt_of_an_earlier_attempt_was_cut() {
    let model = Scripted::responding(vec![completion_with("(", usage(512)), completion(r"\d+", "stop")]);
    let description = format!("description={}", "a number ".repeat(800));
    assert_has(&model.call(&["ai_generate_regex", &description]).success(), &["\\d+\n", "read only 512 tokens"]);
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
