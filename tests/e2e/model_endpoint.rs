//! Questions for a model, answered by a loopback stand-in for an OpenAI-compatible API.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::mcp::{accepted, spawn, with_plugins};
use crate::support::model::{Heard, completion, response, serve};
use crate::support::{Ran, Scratch, assert_has, text_of};

const KEY: &str = "sk-test-1234";

fn endpoint(responses: Vec<String>, timeout: &str) -> (Scratch, Receiver<Heard>) {
    let scratch = with_plugins(&["conformance"]);
    let (base_url, heard) = serve(responses);
    scratch.config(&format!(
        "[model]\nbase_url = '{base_url}'\nmodel = 'tiny'\nkey_env = 'MODEL_KEY'\ntimeout = '{timeout}'\n\
         [plugins.conformance]\nmodel = true\n"
    ));
    (scratch, heard)
}

fn ask(scratch: &Scratch) -> Ran {
    Ran::of(scratch.command(&["call", "test_sampling", "prompt=Why?", "--no-bundled"]).env("MODEL_KEY", KEY))
}

#[test]
fn the_question_goes_out_as_a_chat_completion_and_a_cut_off_reply_is_marked() {
    let (scratch, heard) = endpoint(vec![completion("Because.", "stop"), completion("Beca", "length")], "2m");
    assert_eq!(ask(&scratch).success(), "LLM response: Because.\n");
    let request = heard.recv().unwrap();
    assert_has(&request.head, &["POST /v1/chat/completions ", &format!("authorization: Bearer {KEY}")]);
    assert_eq!(
        request.body,
        json!({"model": "tiny", "messages": [{"role": "user", "content": "Why?"}], "max_tokens": 100})
    );
    assert_eq!(ask(&scratch).success(), "LLM response: Beca [cut off]\n");
}

#[test]
fn azure_gets_its_key_header_and_its_api_version() {
    let (base_url, heard) = serve(vec![completion("Because.", "stop"); 2]);
    let scratch = with_plugins(&["conformance"]);
    let deployment = base_url.replace("/v1/", "/openai/deployments/tiny");
    let configure = |path: &str, key_lines: &str| {
        scratch.config(&format!(
            "[model]\nbase_url = '{deployment}{path}?api-version=2024-10-21'\nmodel = 'tiny'\n{key_lines}\n\
             [plugins.conformance]\nmodel = true\n"
        ))
    };
    for path in ["", "/chat/completions"] {
        ask(configure(path, "key_env = 'MODEL_KEY'\nkey_header = 'api-key'")).success();
        let head = heard.recv().unwrap().head;
        assert_has(&head, &["POST /openai/deployments/tiny/chat/completions?api-version=2024-10-21 "]);
        assert_has(&head, &[&format!("\napi-key: {KEY}\n")]);
        assert!(!head.contains("authorization"), "{head}");
    }
    let whole_header = ask(configure("", "key_env = 'MODEL_KEY'\nkey_header = 'api-key: x'"));
    assert_has(&whole_header.failure(), &["key_header must be just a header name"]);
    assert_has(&ask(configure("", "key_header = 'api-key'")).failure(), &["add key_env or key_file"]);
}

#[test]
fn thinking_that_comes_as_a_part_of_the_message_is_left_out() {
    let parts = json!([{"type": "reasoning", "text": "Hmm. "}, {"type": "text", "text": "Because."}]);
    let reply = response("200 OK", &json!({"choices": [{"message": {"content": parts}}]}));
    let (scratch, _heard) = endpoint(vec![reply], "2m");
    assert_eq!(ask(&scratch).success(), "LLM response: Because.\n");
}

#[test]
fn the_endpoint_comes_before_sampling_and_its_answer_waits_in_the_state() {
    let (scratch, heard) = endpoint(vec![completion("Hi", "stop"), completion("Good day,", "stop")], "2m");
    let config = std::fs::read_to_string(scratch.home().join("config.toml")).unwrap();
    scratch.config(&config.replace("key_env = 'MODEL_KEY'\n", ""));
    let mut client = spawn(&scratch, &[]);
    client.initialize(json!({"sampling": {}}));
    assert_eq!(client.call_ok("test_sampling", json!({"prompt": "Hello"})), "LLM response: Hi");

    let (mut client, able) = (spawn(&scratch, &[]), json!({"elicitation": {}, "roots": {}}));
    let mut call = json!({"name": "test_input_required_result_multiple_inputs"});
    let paused = client.modern("tools/call", call.clone(), &able)["result"].take();
    assert_eq!(paused["inputRequests"].as_object().unwrap().keys().collect::<Vec<_>>(), ["client_roots", "user_name"]);
    call["requestState"] = paused["requestState"].clone();
    call["inputResponses"] = json!({"user_name": accepted(json!({"name": "Ada"})), "client_roots": {"roots": []}});
    assert_eq!(text_of(&client.modern("tools/call", call, &able)["result"]), "Good day, Ada. Roots: ");
    assert_eq!(heard.iter().filter(|request| !request.head.contains("authorization")).count(), 2);
}

#[test]
fn a_rate_limit_is_waited_out_and_a_renamed_limit_is_followed() {
    let limited = response("429 Too Many Requests\r\nretry-after: 1", &json!({"error": {"message": "Slow down"}}));
    let renamed =
        response("400 Bad Request", &json!({"error": {"param": "max_tokens", "code": "unsupported_parameter"}}));
    let (scratch, heard) = endpoint(vec![limited, renamed, completion("Now.", "stop")], "2m");
    assert_eq!(ask(&scratch).success(), "LLM response: Now.\n");
    let requests: Vec<_> = heard.iter().collect();
    assert!(requests[1].at - requests[0].at >= Duration::from_secs(1));
    assert_eq!(
        (&requests[2].body["max_tokens"], &requests[2].body["max_completion_tokens"]),
        (&Value::Null, &json!(100))
    );
}

#[test]
fn each_failure_names_its_cause_and_never_the_key() {
    let error = |status, message: &str, code| response(status, &json!({"error": {"message": message, "code": code}}));
    let busy = error("503 Service Unavailable\r\nretry-after: Thu, 01 Jan 2026 00:00:00 GMT", "Loading", "");
    let whole = completion("Because.", "stop");
    let cases = [
        (vec![error("401 Unauthorized", &format!("Bad key {KEY}"), "")], &["401", "Bad key [key]", "`key_env`"][..]),
        (vec![error("404 Not Found", "No such model", "")], &["404", "No such model", "`base_url`"]),
        (vec![error("429 Too Many Requests\r\nretry-after: 3600", "Slow", "")], &["429", "Try again in 3600 s"]),
        (vec![error("429 Too Many Requests", "Pay up", "insufficient_quota")], &["Pay up", "quota"]),
        (
            vec![response("400 Bad Request", &json!([{"error": {"message": format!("API key {KEY} not valid")}}]))],
            &["(API key [key] not valid)", "`key_env`"],
        ),
        (
            vec![response("429 Too Many Requests", &json!([{"error": {"code": "insufficient_quota"}}]))],
            &["insufficient_quota"],
        ),
        (vec![response("200 OK", &json!([{"error": {"message": "Overloaded"}}]))], &["(Overloaded)"]),
        (vec![response("400 Bad Request", &json!({"errors": [{"message": "No route"}]}))], &["(No route)"]),
        (vec![response("422 Unprocessable Entity", &json!({"detail": [{"msg": "Too long"}]}))], &["(Too long)"]),
        (vec![response("400 Bad Request", &json!([]))], &["400"]),
        (vec![busy; 4], &["503", "Loading"]),
        (vec![response("200 OK", &json!("<html>"))], &["did not answer with a chat completion"]),
        (vec![completion("", "content_filter")], &["content filter"]),
        (vec![whole[..whole.len() - 9].into()], &["was incomplete"]),
    ];
    for (responses, parts) in cases {
        let count = responses.len();
        let (scratch, heard) = endpoint(responses, "2m");
        let message = ask(&scratch).failure();
        assert_has(&message, parts);
        assert!(!message.contains(KEY));
        assert_eq!(heard.try_iter().count(), count, "{message}");
    }
}

#[test]
fn silence_a_missing_key_and_a_missing_grant_are_each_explained() {
    let (scratch, _heard) = endpoint(vec![String::new()], "300ms");
    assert_has(&ask(&scratch).failure(), &["did not answer within 300ms", "`timeout`"]);
    assert_has(
        &scratch.run(&["call", "test_sampling", "prompt=a", "--no-bundled"]).failure(),
        &["MODEL_KEY", "not set"],
    );
    let (scratch, heard) = endpoint(vec![completion("Because.", "stop")], "2m");
    let config = std::fs::read_to_string(scratch.home().join("config.toml")).unwrap();
    assert_has(
        &ask(scratch.config(&config.replace("model = true", ""))).failure(),
        &["cubby grant conformance", "--model"],
    );
    assert_eq!(heard.try_iter().count(), 0);
}

#[test]
fn a_call_that_waits_for_the_endpoint_does_not_use_up_its_plugins_concurrency() {
    let (base_url, heard) = serve(vec![String::new()]);
    let scratch = with_plugins(&["conformance"]);
    scratch.config(&format!(
        "[model]\nbase_url = '{base_url}'\nmodel = 'tiny'\ntimeout = '1h'\n\
         [plugins.conformance]\nmodel = true\nconcurrency = 1\n"
    ));
    let mut client = scratch.serve(&["--no-bundled"]);
    client.send_call("test_sampling", json!({"prompt": "Why?"}));
    heard.recv().unwrap();
    assert_has(&client.call_ok("test_simple_text", json!({})), &["simple text"]);
}
