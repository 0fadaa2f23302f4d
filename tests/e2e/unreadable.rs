//! Messages that cannot be parsed. Whoever waits on one must still get a reply that it can match.

use serde_json::{Value, json};

use crate::support::mcp::{NO_DEADLINE, assert_comes_to_rest, legacy, slow_call, with_plugins};
use crate::support::web::{WebServer, rpc};
use crate::support::{assert_has, assert_peak_under, eventually, text_of};

/// A value, the error's code, and part of its message.
fn bad_values() -> Vec<(Vec<u8>, i32, &'static str)> {
    let list = |item: &str, count| format!("[{}{item}]", format!("{item},").repeat(count)).into_bytes();
    vec![
        (br#""cut \ud83d""#.into(), -32700, "surrogate"),
        (br#"{"\udc00":1}"#.into(), -32700, "surrogate"),
        (b"1e999".into(), -32700, "64-bit float"),
        (b"\"\xff\xc3\"".into(), -32700, "UTF-8"),
        (format!("{}{}", "[".repeat(5_000), "]".repeat(5_000)).into(), -32700, "127 levels"),
        (b"NaN".into(), -32700, "Not JSON"),
        (b"[1,]".into(), -32700, "Not JSON"),
        (b"\"a\tb \\x \\\" }}} \\\\\"".into(), -32700, "Not JSON"),
        (list("0", 1_900_000), -32600, "--max-request-memory"),
        (list("[]", 300_000), -32600, "--max-request-memory"),
    ]
}

/// Calls with the id first, last and in the middle, each with other keys named `id` around it.
fn calls_with(value: &[u8]) -> [(Vec<u8>, Value); 3] {
    let call = |before: &str, after: &str| {
        let open = format!(r#"{{{before}"params":{{"id":1,"name":"echo","arguments":{{"id":2,"text":"#);
        [open.as_bytes(), value, format!(r#","z":{{"id":3}}}},"_meta":{{"id":4}}}}{after}}}"#).as_bytes()].concat()
    };
    [
        (call(r#""id":70,"jsonrpc":"2.0","method":"tools/call","#, ""), json!(70)),
        (call(r#""method":"tools/call","#, r#","jsonrpc":"2.0", "id" : "a\"}" "#), json!("a\"}")),
        (call("", r#","\u0069d":-7,"jsonrpc":"2.0","method":"tools/call","x":{"id":5}"#), json!(-7)),
    ]
}

fn bad_requests() -> Vec<(Vec<u8>, Value, i32, &'static str)> {
    let ping = |rest: &str| format!(r#"{{"jsonrpc":"2.0","method":"ping",{rest}"#).into_bytes();
    let wide_meta = format!(r#""params":{{"_meta":{{"a":[{}0]}}}},"id":73}}"#, "0,".repeat(50_000));
    let mut requests = vec![
        (ping(r#""id":71,"params":{"cut":"#), json!(71), -32700, "Not JSON"),
        (ping(r#""id":72} and more"#), json!(72), -32700, "Not JSON"),
        (ping(&wide_meta), json!(73), -32600, "outside a tool's arguments"),
        (ping(r#""id":1.5}"#), json!(1.5), -32600, "`id`"),
        (ping(r#""id":18446744073709551615}"#), json!(u64::MAX), -32600, "`id`"),
        (ping(r#""params":{"id":74,"a":1e999}}"#), Value::Null, -32700, "64-bit float"),
    ];
    for (value, code, cause) in bad_values() {
        requests.extend(calls_with(&value).map(|(request, id)| (request, id, code, cause)));
    }
    requests
}

#[track_caller]
fn assert_refused(reply: &Value, id: &Value, code: i32, cause: &str) {
    assert_eq!((&reply["id"], &reply["error"]["code"]), (id, &json!(code)), "{reply}");
    assert_has(reply["error"]["message"].as_str().unwrap(), &[cause]);
}

#[test]
fn on_stdio_the_error_has_the_requests_id() {
    let scratch = with_plugins(&["echo"]);
    let mut client = legacy(&scratch, json!({}));
    for (request, id, code, cause) in bad_requests() {
        client.send_bytes(&request);
        assert_refused(&client.wait_for(|message| message.get("method").is_none()), &id, code, cause);
    }
    assert_eq!(client.call_ok("echo", json!({"text": "still here"})), "still here");
    assert_peak_under(client.pid(), 200);
}

#[test]
fn over_http_the_error_has_the_requests_id() {
    let scratch = with_plugins(&["echo"]);
    let WebServer { web, process } = WebServer::start(&scratch, &[]);
    let session = web.session(json!({}));
    let too_long = calls_with(format!("\"{}\"", "a".repeat(4 << 20)).as_bytes());
    for (request, id, code, cause) in
        bad_requests().into_iter().chain(too_long.map(|(call, id)| (call, id, -32600, "4 MiB")))
    {
        let mut response = session.fetch("POST", "/mcp", &request);
        assert!(matches!(response.status, 400 | 413), "{}", response.status);
        assert_refused(&response.message(), &id, code, cause);
    }
    assert_peak_under(process.pid(), 200);
}

#[test]
fn an_overlong_lines_id_is_found_far_from_both_ends() {
    let scratch = with_plugins(&[]);
    let mut client = legacy(&scratch, json!({}));
    let half = "a".repeat(9 << 20);
    client.send_line(&format!(r#"{{"params":{{"a":"{half}"}},"id":80,"method":"ping","b":"{half}"}}"#));
    assert_refused(&client.reply(80), &json!(80), -32600, "16 MiB");
}

/// The members of a response other than its id, and part of what the call then says.
const BAD_ANSWERS: [(&str, &str); 3] = [
    (r#""jsonrpc":"2.0","result":{"action":"accept","note":"\ud83d"}"#, "surrogate"),
    (r#""jsonrpc":"2.0","error":"no""#, "Invalid response"),
    (r#""result":{"action":"accept"}"#, "Invalid response"),
];

fn visit() -> Value {
    json!({"name": "visit", "arguments": {"url": "https://example.com"}})
}

#[test]
fn on_stdio_an_unreadable_answer_or_cancellation_ends_its_call() {
    let scratch = with_plugins(&["awkward"]);
    let mut client = legacy(scratch.config(NO_DEADLINE), json!({"elicitation": {"url": {}}}));
    for (answer, cause) in BAD_ANSWERS {
        let call = client.send("tools/call", visit());
        let question = client.notification("elicitation/create");
        client.send_line(&format!(r#"{{{answer},"id":{}}}"#, question["id"]));
        assert_has(&text_of(&client.reply(call)["result"]), &["rejected the client's response", cause]);
    }
    assert!(client.unread.iter().all(|message| message.get("error").is_none()));

    let call = client.send("tools/call", slow_call("churn", json!({})));
    client.notification("notifications/progress");
    client.send_line(&bad_cancellation(call));
    assert_comes_to_rest(client.pid());
}

fn bad_cancellation(id: u64) -> String {
    format!(r#"{{"jsonrpc":"2.0","method":"notifications/cancelled","params":{{"reason":"\ud83d","requestId":{id}}}}}"#)
}

#[test]
fn over_http_an_unreadable_answer_or_cancellation_ends_its_call() {
    let scratch = with_plugins(&["awkward"]);
    let WebServer { web, process: _process } = WebServer::start(scratch.config(NO_DEADLINE), &[]);
    let session = web.session(json!({"elicitation": {"url": {}}}));
    for (id, (answer, cause)) in (1..).zip(BAD_ANSWERS) {
        let mut call = session.post(&rpc(id, "tools/call", visit()));
        let question = call.message();
        let mut refusal = session.fetch("POST", "/mcp", format!(r#"{{{answer},"id":{}}}"#, question["id"]));
        assert_eq!((refusal.status, refusal.message()["id"].take()), (400, Value::Null));
        assert_has(&text_of(&call.message()["result"]), &["rejected the client's response", cause]);
    }

    let mut call = session.post(&rpc(9, "tools/call", slow_call("churn", json!({}))));
    assert_eq!(call.message()["method"], "notifications/progress");
    assert_eq!(session.fetch("POST", "/mcp", bad_cancellation(9)).status, 400);
    eventually("the call has ended", || web.health()["requests"] == 0);
}
