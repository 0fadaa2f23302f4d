//! stdio under pressure: floods of requests, and readers that are slow, late or gone.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ExitStatus, Stdio};
use std::thread::{JoinHandle, sleep};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::mcp::{NO_DEADLINE, assert_comes_to_rest, legacy, slow_call, spawn, with_plugins};
use crate::support::web::{modern, rpc};
use crate::support::{Scratch, assert_has, assert_peak_under, eventually, text_of};

/// A server whose output is read only when the test says so.
struct Piped(Child);

impl Piped {
    fn start(scratch: &Scratch, flags: &[&str], input: impl Into<Stdio>) -> Self {
        scratch.run(&["list", "--no-bundled"]).success();
        let mut command = scratch.command(&["serve"]);
        Self(command.args(flags).stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    fn from_file(scratch: &Scratch, flags: &[&str], requests: impl Iterator<Item = String>) -> Self {
        let file = scratch.write("requests", requests.collect::<String>());
        Self::start(scratch, flags, File::open(file).unwrap())
    }

    /// Stdin stays open until the handle is dropped.
    fn write(&mut self, requests: impl Iterator<Item = String> + Send + 'static) -> JoinHandle<ChildStdin> {
        let mut input = self.0.stdin.take().unwrap();
        std::thread::spawn(move || {
            for request in requests {
                input.write_all(request.as_bytes()).unwrap();
            }
            input
        })
    }

    fn replies(&mut self) -> impl Iterator<Item = Value> {
        let lines = BufReader::new(self.0.stdout.as_mut().unwrap()).lines();
        let messages = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        messages.filter(|message| message.get("method").is_none())
    }

    /// Its status and its log.
    fn exit(&mut self) -> (ExitStatus, String) {
        eventually("the server exits", || self.0.try_wait().unwrap().is_some());
        (self.0.wait().unwrap(), std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap())
    }
}

impl Drop for Piped {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn request(id: u64, method: &str, params: Value) -> String {
    format!("{}\n", rpc(id, method, modern(params, &json!({}))))
}

fn call(id: u64, tool: &str, arguments: Value) -> String {
    request(id, "tools/call", json!({"name": tool, "arguments": arguments}))
}

/// The text is spliced in, since an unoptimised build is slow to escape it.
fn long_echo(id: u64, bytes: usize) -> String {
    call(id, "echo", json!({"text": "TEXT"})).replace("TEXT", &"a".repeat(bytes))
}

const PEAK_MIB: u64 = 200;
/// With room for one of the largest requests, and for the plugin that parses it.
const LARGEST_PEAK_MIB: u64 = 256;

/// Reads nothing until the server has done all that it can, then checks that each request has one good reply.
fn flood(
    scratch: &Scratch,
    flags: &[&str],
    count: u64,
    peak_mib: u64,
    line: fn(u64) -> String,
    is_good: fn(&Value) -> bool,
) {
    let mut server = Piped::start(scratch, flags, Stdio::piped());
    let input = server.write((0..count).map(line));
    assert_comes_to_rest(server.0.id());
    let mut ids = Vec::new();
    for reply in server.replies().take(count as usize) {
        assert!(is_good(&reply), "{:.500}", reply.to_string());
        ids.push(reply["id"].as_u64().unwrap());
    }
    ids.sort();
    assert!(ids.into_iter().eq(0..count));
    assert_peak_under(server.0.id(), peak_mib);
    drop(input.join());
    assert!(server.exit().0.success());
}

#[test]
fn ten_thousand_piped_calls_are_all_answered() {
    let line = |id| call(id, "echo", json!({"text": id.to_string()}));
    let is_echoed = |reply: &Value| text_of(&reply["result"]).parse().ok() == reply["id"].as_u64();
    flood(&with_plugins(&["echo"]), &["--no-bundled"], 10_000, PEAK_MIB, line, is_echoed);
}

#[test]
fn piped_lists_take_bounded_memory() {
    let line = |id| request(id, "tools/list", json!({}));
    flood(&with_plugins(&[]), &[], 2_000, PEAK_MIB, line, |reply| reply["result"]["tools"].is_array());
}

#[test]
fn large_requests_and_replies_take_bounded_memory() {
    let is_echoed = |reply: &Value| text_of(&reply["result"]).len() == 900_000;
    flood(&with_plugins(&["echo"]), &["--no-bundled"], 100, PEAK_MIB, |id| long_echo(id, 900_000), is_echoed);
}

#[test]
fn requests_of_many_small_values_take_bounded_memory() {
    let line = |id| call(id, "anything", json!({"payload": "ZEROS"})).replace("\"ZEROS\"", &zeros(400_000));
    flood(&with_plugins(&["awkward"]), &["--no-bundled"], 8, LARGEST_PEAK_MIB, line, |reply| {
        text_of(&reply["result"]) == zeros(400_000)
    });
}

#[test]
fn requests_at_the_line_limit_take_bounded_memory() {
    let has_run = |reply: &Value| text_of(&reply["result"]).contains("result size limit");
    flood(&with_plugins(&["echo"]), &["--no-bundled"], 6, LARGEST_PEAK_MIB, |id| long_echo(id, 16_000_000), has_run);
}

#[test]
fn the_flag_lets_in_a_request_with_more_values() {
    let scratch = with_plugins(&["awkward"]);
    let line = call(1, "anything", json!({"extra": "ZEROS"})).replace("\"ZEROS\"", &zeros(700_000));
    for (flags, is_served) in
        [(&["--no-bundled"][..], false), (&["--no-bundled", "--max-request-memory", "256MiB"], true)]
    {
        let reply = Piped::from_file(&scratch, flags, [line.clone()].into_iter()).replies().next().unwrap();
        assert_eq!(reply["error"].is_null(), is_served, "{:.300}", reply.to_string());
    }
}

#[test]
fn neither_a_very_large_request_nor_a_smaller_one_waits_for_the_other_to_end() {
    let scratch = with_plugins(&["awkward"]);
    for (running_bytes, waiting_values) in [(20_000, 300_000), (8_500_000, 5_000)] {
        let mut client = legacy(scratch.config(NO_DEADLINE), json!({}));
        let mut endless = slow_call("dawdle", json!({"milliseconds": 3_600_000}));
        endless["_meta"]["padding"] = "a".repeat(running_bytes).into();
        client.send("tools/call", endless);
        client.notification("notifications/progress");
        assert_eq!(client.call_ok("anything", json!({"payload": vec![0; waiting_values]})), zeros(waiting_values));
    }
}

#[test]
fn a_call_logs_at_the_level_that_was_set_when_it_was_sent() {
    let scratch = with_plugins(&["conformance"]);
    let mut client = legacy(scratch.config("[plugins.conformance]\nconcurrency = 1"), json!({}));
    client.result("logging/setLevel", json!({"level": "error"}));
    for _ in 0..50 {
        client.send("tools/list", json!({}));
    }
    client.send("logging/setLevel", json!({"level": "info"}));
    for _ in 0..3 {
        client.send_call("test_tool_with_logging", json!({}));
    }
    client.send("logging/setLevel", json!({"level": "error"}));
    client.call_ok("test_tool_with_logging", json!({}));
    let logs = client.unread.iter().filter(|message| message["method"] == "notifications/message");
    assert_eq!(logs.count(), 3 * 3);
}

#[test]
fn calls_that_come_before_their_plugin_has_loaded_keep_their_order() {
    let scratch = with_plugins(&["rogue"]);
    scratch.config("[plugins.rogue]\nconcurrency = 1");
    for value in 0..10 {
        let store = |id, action| call(id, "store", json!({"action": action, "key": "k", "value": value.to_string()}));
        let mut server = Piped::from_file(&scratch, &["--no-bundled"], [store(1, "set"), store(2, "get")].into_iter());
        assert_eq!(text_of(&server.replies().last().unwrap()["result"]), value.to_string());
    }
}

fn zeros(count: usize) -> String {
    format!("[{}0]", "0,".repeat(count - 1))
}

#[test]
fn slow_calls_from_a_file_outlast_their_plugins_timeout_and_the_shutdown_timeout() {
    let scratch = with_plugins(&["awkward"]);
    scratch.config("[plugins.awkward]\ntimeout = '3s'\nconcurrency = 1");
    let calls = (0..40).map(|id| call(id, "dawdle", json!({"milliseconds": 100})));
    let mut server = Piped::from_file(&scratch, &["--no-bundled", "--shutdown-timeout", "3s"], calls);
    let replies: Vec<_> = server.replies().map(|reply| (reply["id"].clone(), text_of(&reply["result"]))).collect();
    assert_eq!(replies, (0..40).map(|id| (json!(id), "rested".into())).collect::<Vec<_>>());
    assert!(server.exit().0.success());
}

#[test]
fn when_the_work_stalls_after_the_input_ends_the_waiting_calls_are_told() {
    let scratch = with_plugins(&["awkward"]);
    let calls = (0..500).map(|id| call(id, "dawdle", json!({"milliseconds": 3_600_000})));
    let flags = ["--no-bundled", "--shutdown-timeout", "2s"];
    let mut server = Piped::from_file(scratch.config(NO_DEADLINE), &flags, calls);
    let told = server.replies().filter(|reply| reply["error"].to_string().contains("--shutdown-timeout"));
    assert_eq!(told.count(), 500);
    assert!(server.exit().0.success());
}

#[test]
fn other_traffic_passes_a_plugins_backlog_and_a_waiting_call_can_be_cancelled() {
    let scratch = with_plugins(&["awkward", "echo"]);
    let mut client = legacy(scratch.config(NO_DEADLINE), json!({}));
    let stuck: Vec<_> = (0..2_000).map(|_| client.send_call("dawdle", json!({"milliseconds": 3_600_000}))).collect();
    let last = client.send_call("dawdle", json!({"milliseconds": 0}));
    assert_eq!(client.result("ping", json!({})), json!({}));
    assert!(client.tool_names().contains(&"dawdle".into()));
    assert_eq!(client.call_ok("echo", json!({"text": "hi"})), "hi");
    assert_has(&client.request("tools/call", json!({"name": "gone"})).to_string(), &["Unknown tool"]);

    for id in stuck.iter().rev() {
        client.notify("notifications/cancelled", json!({"requestId": id}));
    }
    assert_eq!(text_of(&client.reply(last)["result"]), "rested");
    assert!(client.unread.iter().all(|message| message.get("id").is_none()), "{:?}", client.unread);
}

#[test]
fn calls_that_wait_for_an_answer_hold_up_nothing_and_all_finish() {
    let scratch = with_plugins(&["awkward"]);
    let mut client = legacy(&scratch, json!({"elicitation": {"url": {}}}));
    let page = json!({"url": "https://example.com"});
    let mut calls: Vec<_> = (0..20).map(|_| client.send_call("visit", page.clone())).collect();
    assert_eq!(client.call_ok("dawdle", json!({"milliseconds": 0})), "rested");

    calls.extend((0..400).map(|_| client.send_call("visit", page.clone())));
    for _ in &calls {
        client.answer("elicitation/create", json!({"action": "accept"}));
    }
    for id in calls {
        assert_eq!(text_of(&client.reply(id)["result"]), "visited");
    }
}

#[test]
fn an_answer_behind_a_full_queue_still_arrives() {
    let scratch = with_plugins(&["awkward"]);
    let mut client = legacy(&scratch, json!({"elicitation": {"url": {}}}));
    // Each is so large that it runs alone, and the queue holds only two.
    let arguments = json!({"url": "https://example.com"});
    let visit = |id| rpc(id, "tools/call", json!({"name": "visit", "arguments": arguments})).to_string();
    let padded = |id| visit(id).replacen('{', &format!("{{\"padding\":\"{}\",", "a".repeat(10 << 20)), 1);
    for id in 101..=104 {
        client.send_line(&padded(id));
    }
    assert_has(&client.reply(104)["error"].to_string(), &["waiting for the answer"]);
    for id in 101..=103 {
        client.answer("elicitation/create", json!({"action": "accept"}));
        assert_eq!(text_of(&client.reply(id)["result"]), "visited");
    }
}

#[test]
fn listeners_hold_up_nothing_and_are_bounded() {
    let scratch = with_plugins(&["echo"]);
    let mut client = spawn(&scratch, &[]);
    let listen = modern(json!({"notifications": {"toolsListChanged": true}}), &json!({}));
    let listeners: Vec<_> = (0..1_001).map(|_| client.send("subscriptions/listen", listen.clone())).collect();
    assert_has(&client.reply(listeners[1_000])["error"].to_string(), &["1000 listeners"]);
    assert!(client.modern("tools/list", json!({}), &json!({}))["result"]["tools"].is_array());
    assert!(client.close().success());
    for id in &listeners[..1_000] {
        assert_eq!(client.reply(*id)["result"]["resultType"], "complete");
    }
}

#[test]
fn output_that_nobody_reads_is_a_failure_once_the_input_has_ended() {
    let scratch = with_plugins(&["echo"]);
    // The second file is more than the queue holds, so its end is never read.
    for count in [1, 40] {
        let calls = (0..count).map(|id| long_echo(id, 900_000));
        let (status, log) = Piped::from_file(&scratch, &["--no-bundled", "--shutdown-timeout", "2s"], calls).exit();
        assert_eq!(status.code(), Some(1));
        assert_has(&log, &["not delivered", "--shutdown-timeout"]);
    }
}

#[cfg(unix)]
#[test]
fn a_client_that_stops_reading_and_closes_a_full_pipe_leaves_no_orphan() {
    let scratch = with_plugins(&["echo"]);
    let mut server = Piped::start(&scratch, &["--no-bundled", "--shutdown-timeout", "1s"], Stdio::piped());
    let mut input = server.0.stdin.take().unwrap();
    rustix::fs::fcntl_setfl(&input, rustix::fs::OFlags::NONBLOCK).unwrap();
    let requests: String = (0..60).map(|id| long_echo(id, 900_000)).collect();
    let mut rest = requests.as_bytes();
    let mut refusals = 0;
    while refusals < 500 && !rest.is_empty() {
        match input.write(rest) {
            Ok(written) => {
                rest = &rest[written..];
                refusals = 0;
            }
            Err(_) => {
                sleep(Duration::from_millis(2));
                refusals += 1;
            }
        }
    }
    assert!(!rest.is_empty(), "the server read everything");
    drop(input);
    assert_eq!(server.exit().0.code(), Some(1));
}

#[test]
fn a_closed_output_is_a_failure() {
    let scratch = with_plugins(&["awkward"]);
    let mut server = Piped::start(scratch.config(NO_DEADLINE), &["--no-bundled"], Stdio::piped());
    server.0.stdout = None;
    let _input = server.write([request(1, "tools/call", slow_call("churn", json!({})))].into_iter());
    let (status, log) = server.exit();
    assert_eq!(status.code(), Some(1));
    assert_has(&log, &["not delivered"]);
}

#[test]
fn a_slow_reader_gets_everything() {
    let scratch = with_plugins(&["echo"]);
    let calls = (0..20).map(|id| long_echo(id, 300_000));
    let mut server = Piped::from_file(&scratch, &["--no-bundled", "--shutdown-timeout", "3s"], calls);
    let mut stdout = server.0.stdout.take().unwrap();
    let mut output = String::new();
    // The first megabyte alone takes longer than the timeout.
    for _ in 0..20 {
        (&mut stdout).take(50_000).read_to_string(&mut output).unwrap();
        sleep(Duration::from_millis(200));
    }
    stdout.read_to_string(&mut output).unwrap();
    let lengths = output.lines().map(|line| text_of(&serde_json::from_str::<Value>(line).unwrap()["result"]).len());
    assert_eq!(lengths.collect::<Vec<_>>(), [300_000; 20]);
    assert!(server.exit().0.success());
}
