//! HTTP under pressure: many clients, clients that vanish, the caps, and shutting down.

use std::sync::Barrier;

use serde_json::json;

use crate::support::mcp::{NO_DEADLINE, assert_comes_to_rest, slow_call, with_plugins};
use crate::support::web::{Response, Web, WebServer, rpc};
use crate::support::{assert_has, eventually, text_of};

/// A call that has begun to run, in a session if `web` has one.
fn begun(web: &Web, in_session: bool, tool: &str, arguments: serde_json::Value) -> Response {
    let call = slow_call(tool, arguments);
    let mut response = if in_session { web.post(&rpc(1, "tools/call", call)) } else { web.modern("tools/call", call) };
    assert_eq!(response.message()["method"], "notifications/progress");
    response
}

fn listen(web: &Web) -> Response {
    web.modern("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}}))
}

#[test]
fn two_hundred_clients_at_once_each_get_their_own_replies() {
    let scratch = with_plugins(&["echo"]);
    let WebServer { web, process: _process } = WebServer::start(&scratch, &[]);
    let together = Barrier::new(200);
    let client = |number: u64| {
        let session = number.is_multiple_of(2).then(|| web.session(json!({})));
        together.wait();
        for id in 1..=5 {
            let text = format!("client {number}, call {id}");
            let call = json!({"name": "echo", "arguments": {"text": text}});
            let mut response = match &session {
                Some(session) => session.post(&rpc(id, "tools/call", call)),
                None => web.modern("tools/call", call),
            };
            assert_eq!(text_of(&response.message()["result"]), text);
        }
    };
    std::thread::scope(|scope| (0..200).for_each(|number| _ = scope.spawn(move || client(number))));
    assert_eq!(web.health(), json!({"status": "ok", "sessions": 100, "requests": 0}));
}

#[test]
fn clients_that_vanish_leave_no_guest_and_in_time_no_session() {
    let scratch = with_plugins(&["awkward"]);
    let WebServer { web, process } = WebServer::start(scratch.config(NO_DEADLINE), &["--idle-timeout", "3s"]);
    let [caller, asked, streaming] = [(); 3].map(|()| web.session(json!({"roots": {}})));
    let stream = streaming.fetch("GET", "/mcp", "");
    let mut question = asked.post(&rpc(1, "tools/call", json!({"name": "pester"})));
    let calls = [begun(&caller, true, "churn", json!({})), begun(&web, false, "churn", json!({}))];
    assert_eq!(question.message()["method"], "roots/list");
    let (silent_call, listener) = (web.send_modern("tools/call", json!({"name": "churn"}), &json!({})), listen(&web));
    eventually("all five are open", || web.health() == json!({"status": "ok", "sessions": 3, "requests": 5}));

    drop((calls, silent_call, question, listener, stream));
    eventually("nothing is left", || web.health() == json!({"status": "ok", "sessions": 0, "requests": 0}));
    assert_comes_to_rest(process.pid());
}

#[test]
fn past_each_cap_comes_a_refusal_that_names_its_flag() {
    let scratch = with_plugins(&["awkward"]);
    let flags = ["--max-sessions", "1", "--max-streams", "1", "--max-requests", "2"];
    let WebServer { web, process: _process } = WebServer::start(scratch.config(NO_DEADLINE), &flags);
    let refused = |response: Response, flag| {
        assert_eq!((response.status, response.header("retry-after").as_deref()), (503, Some("1")), "{flag}");
        assert_has(&response.refusal().1, &[flag]);
    };
    let session = web.session(json!({}));
    refused(web.initialize("2025-11-25", json!({})), "--max-sessions");

    let stream = session.fetch("GET", "/mcp", "");
    refused(listen(&web), "--max-streams");
    drop(stream);
    eventually("a stream can open again", || listen(&web).status == 200);

    let hour = json!({"milliseconds": 3_600_000});
    let _calls = [begun(&session, true, "dawdle", hour.clone()), begun(&web, false, "dawdle", hour)];
    refused(web.modern("tools/list", json!({})), "--max-requests");
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    assert_eq!(session.post(&cancel).status, 202);
    eventually("the cancelled call's place is free", || web.modern("tools/list", json!({})).status == 200);
}

#[cfg(unix)]
fn terminate(server: &WebServer) {
    use rustix::process::{Pid, Signal, kill_process};
    kill_process(Pid::from_raw(server.process.pid() as i32).unwrap(), Signal::TERM).unwrap();
}

#[cfg(unix)]
#[test]
fn a_shutdown_refuses_new_calls_and_lets_the_rest_finish() {
    let scratch = with_plugins(&["awkward"]);
    let mut server = WebServer::start(&scratch, &["--shutdown-timeout", "2m"]);
    let web = server.web.clone();
    let session = web.session(json!({"elicitation": {"url": {}}}));
    let mut asking =
        session.post(&rpc(1, "tools/call", json!({"name": "visit", "arguments": {"url": "https://example.com"}})));
    let question = asking.message();
    let (mut listener, mut stream) = (listen(&web), session.fetch("GET", "/mcp", ""));
    listener.message();
    let mut running = begun(&web, false, "dawdle", json!({"milliseconds": 500}));

    terminate(&server);
    eventually("the health route fails", || web.fetch("GET", "/health", "").status == 503);
    assert_eq!(
        web.modern("tools/list", json!({})).refusal(),
        (503, "Cubby is shutting down. Try again shortly.".into())
    );
    assert_eq!(text_of(&running.message()["result"]), "rested");
    session.post(&json!({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "accept"}}));
    assert_eq!(text_of(&asking.message()["result"]), "visited");
    assert_eq!(listener.message()["result"]["resultType"], "complete");
    while !stream.message().is_null() {}
    assert!(server.process.close().success());
}

#[cfg(unix)]
#[test]
fn a_call_that_outlasts_the_shutdown_is_told_so() {
    let scratch = with_plugins(&["awkward"]);
    let mut server = WebServer::start(scratch.config(NO_DEADLINE), &["--shutdown-timeout", "100ms"]);
    let call = begun(&server.web, false, "dawdle", json!({"milliseconds": 3_600_000}));
    terminate(&server);
    assert_has(&call.refusal().1, &["shut down", "--shutdown-timeout"]);
    assert!(server.process.close().success());
}
