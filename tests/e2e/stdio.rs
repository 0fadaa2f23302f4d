//! MCP over stdio: framing, errors, cancellation and the end of the connection.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::mcp::{NO_DEADLINE, assert_comes_to_rest, legacy, slow_call, spawn, with_plugins};
use crate::support::web::rpc;
use crate::support::{Ran, assert_has, text_of};

fn initialize(version: &str) -> Value {
    let info = json!({"name": "test", "version": "0"});
    rpc(0, "initialize", json!({"protocolVersion": version, "capabilities": {}, "clientInfo": info}))
}

fn echo(id: u64, text: &str) -> Value {
    rpc(id, "tools/call", json!({"name": "echo", "arguments": {"text": text}}))
}

#[test]
fn each_revision_is_served_and_an_unknown_one_gets_the_latest_with_a_handshake() {
    let scratch = with_plugins(&["echo"]);
    let same = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"].map(|version| (version, version));
    for (asked, agreed) in same.into_iter().chain([("2031-01-01", "2025-11-25")]) {
        let mut client = spawn(&scratch, &[]);
        client.send_line(&initialize(asked).to_string());
        let result = client.reply(0)["result"].take();
        assert_eq!((&result["protocolVersion"], &result["serverInfo"]["name"]), (&json!(agreed), &json!("cubby")));
        let expected = json!({"content": [{"type": "text", "text": "hi"}], "isError": false});
        assert_eq!(client.call("echo", json!({"text": "hi"})), expected);
    }
}

#[test]
fn a_modern_client_needs_no_handshake() {
    let scratch = with_plugins(&["echo"]);
    let mut client = spawn(&scratch, &[]);
    let none = json!({});
    let discovered = client.modern("server/discover", json!({}), &none);
    assert!(discovered["result"]["supportedVersions"].as_array().unwrap().contains(&json!("2026-07-28")));
    let expected = json!({
        "resultType": "complete",
        "content": [{"type": "text", "text": "hi"}],
        "isError": false,
        "_meta": {"io.modelcontextprotocol/serverInfo": {"name": "cubby", "version": env!("CARGO_PKG_VERSION")}},
    });
    assert_eq!(
        client.modern("tools/call", json!({"name": "echo", "arguments": {"text": "hi"}}), &none)["result"],
        expected
    );
    let error = client.modern("resources/read", json!({"uri": "echo://gone"}), &none)["error"].take();
    assert_eq!((&error["code"], &error["data"]), (&json!(-32602), &json!({"uri": "echo://gone"})));
}

#[test]
fn a_bad_line_gets_its_error_and_the_connection_lives_on() {
    let scratch = with_plugins(&["echo"]);
    let mut client = legacy(&scratch, json!({}));
    let too_deep = "[".repeat(100_000);
    let cases = [
        ("{not json", Value::Null, -32700),
        (too_deep.as_str(), Value::Null, -32700),
        ("42", Value::Null, -32600),
        ("[]", Value::Null, -32600),
        (r#"{"jsonrpc":"2.0","id":70}"#, json!(70), -32600),
        (r#"{"jsonrpc":"1.0","id":"a","method":"ping"}"#, json!("a"), -32600),
        (r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, Value::Null, -32600),
        (r#"{"jsonrpc":"2.0","id":71,"method":7}"#, json!(71), -32600),
        (r#"{"jsonrpc":"2.0","id":72,"method":"tools/dance"}"#, json!(72), -32601),
    ];
    for (line, id, code) in cases {
        client.send_line(line);
        let reply = client.wait_for(|message| message.get("error").is_some());
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(code)), "{line:.80}");
        assert_eq!(client.result("ping", json!({})), json!({}));
    }
}

#[test]
fn each_kind_of_bad_request_has_its_code() {
    let scratch = with_plugins(&["echo"]);
    let mut client = legacy(&scratch, json!({}));
    let cases = [
        ("tools/call", json!({"name": "ecko"}), -32602, "ecko"),
        ("tools/call", json!({}), -32602, "`name`"),
        ("tools/call", json!({"name": "echo", "arguments": [1]}), -32602, "`arguments`"),
        ("tools/call", json!("echo"), -32602, "`params`"),
        ("prompts/get", json!({"name": 1}), -32602, "prompts/get"),
        ("prompts/get", json!({"name": "gone"}), -32602, "gone"),
        ("prompts/get", json!({"name": "repeat"}), -32602, "text"),
        ("resources/read", json!({}), -32602, "uri"),
        ("logging/setLevel", json!({"level": "loud"}), -32602, "loud"),
        ("resources/read", json!({"uri": "echo://gone"}), -32002, "echo://gone"),
        ("resources/read", json!({"uri": "echo://broken"}), -32603, "the disk is on fire"),
    ];
    for (method, params, code, cause) in cases {
        let error = client.request(method, params.clone())["error"].take();
        assert_eq!(error["code"], code, "{method} {params}: {error}");
        assert_has(error["message"].as_str().unwrap(), &[cause]);
        assert_eq!(error["data"]["uri"], params["uri"]);
    }
    assert_has(&client.call_error("echo", Value::Null), &["`text`: required"]);
}

#[test]
fn strays_before_the_handshake_and_odd_framing_do_no_harm() {
    let scratch = with_plugins(&["echo"]);
    let mut client = spawn(&scratch, &[]);
    client.send_line(r#"{"jsonrpc":"2.0","id":9,"result":{}}"#);
    client.send_line(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
    client.send_line(&format!("\u{feff}{}\r\n\r\n  ", initialize("2025-06-18")));
    assert_eq!(client.wait_for(|_| true)["result"]["protocolVersion"], "2025-06-18");
    assert_eq!(client.call_ok("echo", json!({"text": "行\u{2028}\n"})), "行\u{2028}\n");
}

#[test]
fn an_overlong_line_is_refused_by_its_id_wherever_that_stands() {
    let scratch = with_plugins(&["echo"]);
    let mut client = legacy(&scratch, json!({}));
    let params = format!(r#""params":{{"name":"echo","arguments":{{"id":1,"text":"{}"}}}}"#, "a".repeat(17 << 20));
    client.send_line(&format!(r#"{{"jsonrpc":"2.0","id":80,"method":"tools/call",{params}}}"#));
    client.send_line(&format!(r#"{{"method":"tools/call",{params},"jsonrpc":"2.0","id":81}}"#));
    for id in [80, 81] {
        assert_has(&client.reply(id)["error"].to_string(), &["-32600", "16 MiB"]);
    }
    assert_eq!(client.call_ok("echo", json!({"text": "still here"})), "still here");
}

#[test]
fn requests_from_a_file_are_all_answered_before_the_exit() {
    let scratch = with_plugins(&["echo"]);
    let calls = (1..=200).map(|id| echo(id, &id.to_string()));
    let lines: Vec<_> = [initialize("2025-11-25")].into_iter().chain(calls).map(|line| line.to_string()).collect();
    let input = File::open(scratch.write("requests", lines.join("\n"))).unwrap();
    let output =
        Ran::of(scratch.command(&["serve", "--no-bundled", "--shutdown-timeout", "2m"]).stdin(input)).success();
    let replies = output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let calls = replies.filter(|reply| reply["result"]["content"].is_array());
    assert_eq!(calls.filter(|reply| text_of(&reply["result"]).parse().ok() == reply["id"].as_u64()).count(), 200);
}

#[cfg(unix)]
#[test]
fn a_socket_serves_as_stdio_and_is_left_blocking() {
    use std::io::{BufRead, BufReader, Write};
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;

    let scratch = with_plugins(&["echo"]);
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let copy = || OwnedFd::from(theirs.try_clone().unwrap());
    let mut server = scratch.command(&["serve", "--no-bundled"]).stdin(copy()).stdout(copy()).spawn().unwrap();
    let long = "a".repeat(900_000);
    writeln!(ours, "{}\n{}", initialize("2025-11-25"), echo(1, &long)).unwrap();
    let mut replies = BufReader::new(&ours).lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert!(text_of(&replies.find(|reply| reply["id"] == 1).unwrap()["result"]) == long);
    ours.shutdown(std::net::Shutdown::Write).unwrap();
    assert!(server.wait().unwrap().success());
    assert!(!rustix::fs::fcntl_getfl(&theirs).unwrap().contains(rustix::fs::OFlags::NONBLOCK));
}

#[test]
fn cancelling_stops_the_guest_and_sends_no_reply() {
    let scratch = with_plugins(&["awkward"]);
    let mut client = legacy(scratch.config(NO_DEADLINE), json!({}));
    let id = client.send("tools/call", slow_call("churn", json!({})));
    client.notification("notifications/progress");
    assert_eq!(client.result("ping", json!({})), json!({}));
    client.notify("notifications/cancelled", json!({"requestId": id}));
    assert_comes_to_rest(client.pid());
    assert_eq!(client.result("ping", json!({})), json!({}));
    assert!(client.unread.iter().all(|message| message["id"] != id));
}

#[test]
fn a_call_under_way_when_stdin_closes_still_gets_its_reply() {
    let scratch = with_plugins(&["awkward"]);
    let mut client = spawn(&scratch, &["--shutdown-timeout", "2m"]);
    client.initialize(json!({}));
    let id = client.send_call("dawdle", json!({"milliseconds": 300}));
    assert!(client.close().success());
    assert_eq!(text_of(&client.reply(id)["result"]), "rested");
}
