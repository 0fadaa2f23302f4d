//! A plugin's questions, carried in both generations and in the shell.

use serde_json::{Value, json};

use crate::support::mcp::{accepted, legacy, spawn, with_plugins};
use crate::support::{Client, assert_has, text_of};

const GREET: &str = "test_input_required_result_elicitation";

fn everything() -> Value {
    json!({"elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {}})
}

fn sampled(text: &str) -> Value {
    json!({"role": "assistant", "content": {"type": "text", "text": text}, "model": "m"})
}

/// Repeats a request with the state of `paused` and these answers.
fn retry(client: &mut Client, method: &str, params: &Value, paused: &Value, responses: Value) -> Value {
    let mut params = params.clone();
    params["requestState"] = paused["result"]["requestState"].clone();
    params["inputResponses"] = responses;
    client.modern(method, params, &everything())
}

#[test]
fn a_legacy_client_is_asked_while_its_call_waits() {
    let scratch = with_plugins(&["conformance", "awkward"]);
    let mut client = legacy(&scratch, everything());
    let id = client.send_call("test_input_required_result_multiple_inputs", json!({}));
    let form = client.answer("elicitation/create", accepted(json!({"name": "Ada", "unasked": 1})));
    let schema = json!({"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]});
    assert_eq!((&form["message"], &form["requestedSchema"]), (&json!("What is your name?"), &schema));
    let sampling = client.answer("sampling/createMessage", sampled("Good day,"));
    assert_eq!(
        sampling["messages"],
        json!([{"role": "user", "content": {"type": "text", "text": "Generate a greeting"}}])
    );
    assert_eq!(sampling["maxTokens"], 100);
    client.answer("roots/list", json!({"roots": [{"uri": "file:///work"}]}));
    assert_eq!(text_of(&client.reply(id)["result"]), "Good day, Ada. Roots: file:///work");

    for (action, outcome) in [("accept", "visited"), ("decline", "stayed"), ("cancel", "stayed")] {
        let id = client.send_call("visit", json!({"url": "https://example.com/login"}));
        let page = client.answer("elicitation/create", json!({"action": action}));
        assert_eq!((&page["mode"], &page["url"]), (&json!("url"), &json!("https://example.com/login")));
        assert_eq!(text_of(&client.reply(id)["result"]), outcome);
    }
}

#[test]
fn an_answer_that_breaks_the_form_is_asked_for_again_with_the_reason() {
    let scratch = with_plugins(&["conformance"]);
    let mut client = legacy(&scratch, everything());
    let id = client.send_call(GREET, json!({}));
    client.answer("elicitation/create", accepted(json!({"name": 7})));
    let again = client.answer("elicitation/create", accepted(json!({"name": "Ada"})));
    assert_eq!(
        again["message"],
        "What is your name?\n\nThe last answer was not valid: `name`: expected string, but got 7."
    );
    assert_eq!(text_of(&client.reply(id)["result"]), "Hello, Ada!");
}

#[test]
fn a_legacy_client_that_refuses_or_never_answers_ends_the_call() {
    let scratch = with_plugins(&["conformance"]);
    let mut client = legacy(&scratch, everything());
    let id = client.send_call(GREET, json!({}));
    let asked = client.notification("elicitation/create");
    client.send_line(
        &json!({"jsonrpc": "2.0", "id": asked["id"], "error": {"code": -1, "message": "no way"}}).to_string(),
    );
    assert_has(&client.reply(id)["result"].to_string(), &["`conformance`", "no way", r#""isError":true"#]);

    let mut client = spawn(&scratch, &["--question-timeout", "100ms"]);
    client.initialize(everything());
    assert_has(&client.call_error(GREET, json!({})), &["did not answer", "timeout"]);
}

#[test]
fn cancelling_a_call_withdraws_its_question() {
    let scratch = with_plugins(&["conformance"]);
    let mut client = legacy(&scratch, everything());
    let id = client.send_call(GREET, json!({}));
    let asked = client.notification("elicitation/create");
    client.notify("notifications/cancelled", json!({"requestId": id}));
    assert_eq!(client.notification("notifications/cancelled")["params"]["requestId"], asked["id"]);
}

#[test]
fn a_modern_client_repeats_its_request_round_by_round() {
    let scratch = with_plugins(&["conformance"]);
    let mut client = spawn(&scratch, &[]);
    let call = json!({"name": "test_input_required_result_multi_round"});
    let first = client.modern("tools/call", call.clone(), &everything());
    assert_eq!(first["result"]["resultType"], "input_required");
    assert_eq!(first["result"]["inputRequests"]["step1"]["method"], "elicitation/create");
    let early = json!({"step1": accepted(json!({"name": "Ada"})), "step2": accepted(json!({"color": "unasked"}))});
    let second = retry(&mut client, "tools/call", &call, &first, early);
    let again = retry(&mut client, "tools/call", &call, &second, json!({"step2": "red"}));
    assert_eq!(again["result"]["inputRequests"].as_object().unwrap().keys().collect::<Vec<_>>(), ["step2"]);
    let last = retry(&mut client, "tools/call", &call, &again, json!({"step2": accepted(json!({"color": "red"}))}));
    assert_eq!(text_of(&last["result"]), "Ada likes red.");
}

#[test]
fn prompts_and_resources_can_ask_too() {
    let scratch = with_plugins(&["conformance", "awkward"]);
    let (mut old, mut new) = (legacy(&scratch, everything()), spawn(&scratch, &[]));
    let prompt = json!({"name": "test_input_required_result_prompt"});
    for (method, params, key, field, place, expected) in [
        ("prompts/get", prompt, "user_context", "context", "/messages/0/content/text", "Use this context: it"),
        ("resources/read", json!({"uri": "awkward://locked"}), "knock", "word", "/contents/0/text", "it"),
    ] {
        let answer = accepted(json!({field: "it"}));
        let id = old.send(method, params.clone());
        old.answer("elicitation/create", answer.clone());
        assert_eq!(old.reply(id)["result"].pointer(place).unwrap(), expected);
        let paused = new.modern(method, params.clone(), &everything());
        let done = retry(&mut new, method, &params, &paused, json!({key: answer}));
        assert_eq!(done["result"].pointer(place).unwrap(), expected);
    }
}

#[test]
fn state_serves_only_the_request_and_the_process_that_it_came_from() {
    let scratch = with_plugins(&["conformance"]);
    let (mut client, mut stranger) = (spawn(&scratch, &[]), spawn(&scratch, &[]));
    let call = json!({"name": "test_sampling", "arguments": {"prompt": "a"}});
    let paused = client.modern("tools/call", call.clone(), &everything());
    let answers = || json!({"sample": sampled("b")});
    let state = paused["result"]["requestState"].as_str().unwrap();
    let middle = state.len() / 2;
    let altered =
        [&state[..middle], if &state[middle..=middle] == "A" { "B" } else { "A" }, &state[middle + 1..]].concat();
    let refusals = [
        retry(&mut client, "tools/call", &call, &json!({"result": {"requestState": altered}}), answers()),
        retry(
            &mut client,
            "tools/call",
            &json!({"name": "test_sampling", "arguments": {"prompt": "z"}}),
            &paused,
            answers(),
        ),
        retry(
            &mut client,
            "tools/call",
            &json!({"name": "test_elicitation", "arguments": {"prompt": "a"}}),
            &paused,
            answers(),
        ),
        retry(&mut stranger, "tools/call", &call, &paused, answers()),
    ];
    for refusal in refusals {
        assert_has(&refusal["error"].to_string(), &["-32602", "was altered"]);
    }
    assert_eq!(text_of(&retry(&mut client, "tools/call", &call, &paused, answers())["result"]), "LLM response: b");
}

#[test]
fn expired_state_is_refused() {
    let scratch = with_plugins(&["conformance"]);
    let mut client = spawn(&scratch, &["--question-timeout", "10ms"]);
    let call = json!({"name": GREET});
    let paused = client.modern("tools/call", call.clone(), &everything());
    std::thread::sleep(std::time::Duration::from_millis(50));
    let late = retry(&mut client, "tools/call", &call, &paused, json!({"user_name": accepted(json!({"name": "Ada"}))}));
    assert_has(&late["error"].to_string(), &["-32602", "has expired"]);
}

#[test]
fn a_client_is_never_asked_what_it_did_not_declare() {
    let scratch = with_plugins(&["conformance", "awkward"]);
    let declared = json!({"elicitation": {}});
    let (mut old, mut new) = (legacy(&scratch, declared.clone()), spawn(&scratch, &[]));
    for (tool, arguments, required, remedy) in [
        ("test_missing_capability", json!({}), json!({"sampling": {}}), "under `[model]`"),
        ("test_input_required_result_list_roots", json!({}), json!({"roots": {}}), "MCP roots"),
        ("visit", json!({"url": "https://example.com"}), json!({"elicitation": {"url": {}}}), "URL elicitation"),
    ] {
        let text = old.call_error(tool, arguments.clone());
        assert_has(&text, &[remedy]);
        let error = new.modern("tools/call", json!({"name": tool, "arguments": arguments}), &declared)["error"].take();
        assert_eq!(error, json!({"code": -32021, "message": text, "data": {"requiredCapabilities": required}}));
    }
    let adaptive = json!({"name": "test_input_required_result_capabilities"});
    let paused = new.modern("tools/call", adaptive, &json!({"sampling": {}}));
    assert_eq!(paused["result"]["inputRequests"].as_object().unwrap().keys().collect::<Vec<_>>(), ["capital_question"]);
}

#[test]
fn bad_and_endless_questions_end_in_an_error_that_names_the_plugin() {
    let scratch = with_plugins(&["awkward"]);
    let mut client = legacy(&scratch, everything());
    assert_has(&client.call_error("nested_form", json!({})), &["`awkward`", "may contain only strings"]);
    assert_has(&client.call_error("visit", json!({"url": "javascript:alert(1)"})), &["`awkward`", "not an http"]);
    let id = client.send_call("pester", json!({}));
    (0..8).for_each(|_| _ = client.answer("roots/list", json!({"roots": []})));
    assert_has(&text_of(&client.reply(id)["result"]), &["`awkward`", "after 8 rounds"]);

    let (mut client, call) = (spawn(&scratch, &[]), json!({"name": "pester"}));
    let first = client.modern("tools/call", call.clone(), &everything());
    let last = (0..8).fold(first, |paused, _| retry(&mut client, "tools/call", &call, &paused, json!({})));
    assert_has(&text_of(&last["result"]), &["`awkward`", "after 8 rounds"]);
}

#[test]
fn a_shell_with_no_terminal_says_what_is_missing() {
    let scratch = with_plugins(&["conformance", "awkward"]);
    let failure = |command, name| scratch.run(&[command, name, "--no-bundled"]).failure();
    assert_has(&failure("call", GREET), &["What is your name?", "no terminal"]);
    assert_has(&failure("read", "awkward://locked"), &["Say the word", "no terminal"]);
    assert_has(&failure("call", "test_missing_capability"), &["needs a language model", "under `[model]`"]);
    assert_has(&failure("call", "pester"), &["from an MCP client"]);
}

#[test]
fn a_users_refusal_of_sampling_reaches_the_plugin_as_it_does_in_a_test() {
    let scratch = with_plugins(&["conformance"]);
    let mut client = legacy(scratch.config("[plugins.conformance]\nmodel = true"), everything());
    for (code, told) in [(-1, "The user did not let the model be asked"), (-32603, "the client did not answer")] {
        let id = client.send_call("test_sampling", json!({"prompt": "Why?"}));
        let asked = client.notification("sampling/createMessage");
        client.send_line(
            &json!({"jsonrpc": "2.0", "id": asked["id"], "error": {"code": code, "message": "no"}}).to_string(),
        );
        assert_has(&text_of(&client.reply(id)["result"]), &[told]);
    }
}
