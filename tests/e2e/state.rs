//! The `state` grant: one instance for each client, and a word whenever it is lost.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::web::{Web, WebServer, rpc};
use crate::support::{Client, Scratch, Site, assert_has, eventually, text_of};

const LOST: &str = "The plugin tally has lost its state";

fn with_state(more: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.install("tally").config(&format!("[plugins.tally]\nstate = true\n{more}"));
    scratch
}

fn serve(scratch: &Scratch) -> Client {
    scratch.serve(&["--no-bundled"])
}

fn count(client: &mut Client) -> String {
    client.call_ok("count", json!({}))
}

#[track_caller]
fn assert_lost_once(client: &mut Client, cause: &str) {
    let first = count(client);
    assert!(first.starts_with("1\n"), "{first}");
    assert_has(&first, &[LOST, cause]);
    assert_eq!(count(client), "2");
}

#[test]
fn without_the_grant_each_call_starts_afresh_and_says_so_until_the_user_decides() {
    let scratch = Scratch::new();
    let mut client = serve(scratch.install("tally"));
    for _ in 0..2 {
        let result = count(&mut client);
        assert!(result.starts_with("1\n") && result.contains("cubby grant tally --state"), "{result}");
    }
    scratch.run(&["grant", "tally", "--state"]).success();
    assert_eq!([count(&mut client), count(&mut client)], ["1", "2"]);
    assert_eq!(client.call_ok("lives_on", json!({})), "true");

    scratch.run(&["revoke", "tally", "--state"]).success();
    assert_has(&count(&mut client), &[LOST, "grants, settings or limits changed"]);
    assert_eq!([count(&mut client), count(&mut client)], ["1", "1"]);
    assert_eq!(client.call_ok("lives_on", json!({})), "false");

    scratch.run(&["grant", "tally", "--state"]).success();
    scratch.run(&["revoke", "tally", "--all"]).success();
    assert_has(&count(&mut client), &["cubby grant tally --state"]);
    assert_eq!(scratch.run(&["read", "--no-bundled", "tally://0"]).success().trim(), "0");
    scratch.run(&["revoke", "tally", "--state"]).success();
    assert_eq!(count(&mut client), "1");
}

#[test]
fn a_grant_that_changes_during_a_call_drops_the_instance_even_if_it_changes_back() {
    let scratch = with_state("");
    let mut client = serve(&scratch);
    let id = client.send_call("count", json!({"wait_ms": 3000}));
    client.notification("notifications/message");
    scratch.config("plugins.tally.state = false");
    client.tool_names();
    client.reply(id);
    scratch.config("plugins.tally.state = true");
    assert!(count(&mut client).starts_with('1'));
}

#[test]
fn a_cancelled_listing_leaves_the_state() {
    let scratch = with_state("");
    let mut client = serve(&scratch);
    for expected in 1..=100 {
        assert_eq!(count(&mut client), expected.to_string());
        let id = client.send("resources/list", json!({}));
        std::thread::sleep(Duration::from_micros(expected * 20));
        client.notify("notifications/cancelled", json!({"requestId": id}));
    }
}

#[test]
fn time_and_requests_start_again_with_each_call() {
    let (site, scratch) = (Site::start(), with_state("timeout = '5s'\nhosts = ['http://127.0.0.1:*']\n"));
    let mut client = serve(&scratch);
    for expected in ["1", "2", "3"] {
        assert_eq!(client.call_ok("count", json!({"wait_ms": 2000})), expected);
    }
    for _ in 0..1001 {
        client.call_ok("send", json!({"url": site.origin()}));
    }
    assert_eq!(count(&mut client), "4");
}

#[test]
fn a_plugin_that_does_not_ask_for_state_gets_none() {
    let scratch = Scratch::new();
    assert_has(&scratch.install("echo").run(&["grant", "echo", "--state"]).failure(), &["does not ask for it"]);
}

#[test]
fn calls_run_one_at_a_time_and_share_their_state_with_prompts_and_resources() {
    let scratch = with_state("");
    let mut client = serve(&scratch);
    let ids: Vec<u64> = (0..12).map(|_| client.send_call("count", json!({"wait_ms": 10}))).collect();
    let mut counts: Vec<u32> =
        ids.into_iter().map(|id| text_of(&client.reply(id)["result"]).parse().unwrap()).collect();
    counts.sort();
    assert_eq!(counts, Vec::from_iter(1..=12));
    assert_eq!(client.result("prompts/get", json!({"name": "recall"}))["messages"][0]["content"]["text"], "12");
    assert_eq!(client.result("resources/read", json!({"uri": "tally://12"}))["contents"][0]["text"], "12");
}

#[test]
fn a_trap_a_timeout_and_a_cancellation_each_drop_it() {
    let scratch = with_state("timeout = '3s'\n");
    let mut client = serve(&scratch);
    count(&mut client);
    assert!(!client.call_error("count", json!({"crash": true})).contains(LOST));
    assert_lost_once(&mut client, "crashed");

    assert_has(&client.call_error("count", json!({"wait_ms": 600_000})), &["timed out"]);
    assert_lost_once(&mut client, "timed out");

    client.unread.clear();
    let id = client.send_call("count", json!({"wait_ms": 600_000}));
    client.notification("notifications/message");
    client.notify("notifications/cancelled", json!({"requestId": id}));
    assert_lost_once(&mut client, "cancelled");
}

#[test]
fn a_prompt_or_a_resource_tells_of_the_loss_too_and_a_listing_does_not_use_it_up() {
    let scratch = with_state("");
    let mut client = serve(&scratch);
    client.call_error("count", json!({"crash": true}));
    client.result("resources/list", json!({}));
    assert_has(&client.result("resources/read", json!({"uri": "tally://0"}))["contents"][1].to_string(), &[LOST]);
    client.call_error("count", json!({"crash": true}));
    assert_has(&client.result("prompts/get", json!({"name": "recall"}))["messages"][1].to_string(), &[LOST]);
    assert_eq!(count(&mut client), "1");
    client.call_error("count", json!({"crash": true}));
    assert_has(&client.request("resources/read", json!({"uri": "tally://1"})).to_string(), &["Unknown resource", LOST]);
    assert_lost_once(&mut client, "crashed");
}

#[test]
fn only_the_plugins_own_file_grants_and_settings_drop_it() {
    let scratch = with_state("");
    let mut client = serve(&scratch);
    count(&mut client);
    scratch.install("fetch").run(&["grant", "fetch", "--host", "a.test"]).success();
    client.settle();
    assert_eq!(count(&mut client), "2");

    scratch.config("[plugins.tally]\nstate = true\nhosts = ['a.test']\n");
    assert_lost_once(&mut client, "grants, settings or limits changed");
    scratch.config("[plugins.tally]\nstate = true\nhosts = ['a.test']\nsettings.without = ['send']\n");
    assert_lost_once(&mut client, "grants, settings or limits changed");

    let newer = crate::attached_files::with_files("tally", &[("new", "")]);
    std::fs::rename(scratch.write("tally.wasm", newer), scratch.plugins().join("tally.wasm")).unwrap();
    let is_new = |client: &mut Client| client.call("use_file", json!({"path": "/plugin-files"}));
    let mut first = Value::Null;
    eventually("the new file serves", || {
        first = is_new(&mut client);
        first["isError"] != true
    });
    assert_has(&text_of(&first), &[LOST, "updated"]);
    assert_eq!(count(&mut client), "1");
}

#[test]
fn an_idle_instance_is_dropped() {
    let scratch = with_state("idle_timeout = '200ms'\n");
    let mut client = serve(&scratch);
    count(&mut client);
    eventually("the state is dropped", || {
        for _ in 0..8 {
            std::thread::sleep(Duration::from_millis(50));
            client.result("resources/list", json!({}));
        }
        count(&mut client).contains("was idle for 200ms")
    });
}

#[test]
fn memory_adds_up_over_calls_while_writes_start_again() {
    let scratch = Scratch::new();
    let file = scratch.write("files/a.txt", "");
    let limits = "memory = '32MiB'\nwrite_size = '8KiB'\nresult_size = '4KiB'";
    scratch.install("tally").config(&format!("[plugins.tally]\nstate = true\nwrite = [{file:?}]\n{limits}\n"));
    let mut client = serve(&scratch);
    for _ in 0..4 {
        assert_eq!(client.call_ok("use_file", json!({"path": file, "text": "x".repeat(6000)})), "written");
    }
    assert_has(&client.call_error("count", json!({"padding": 5000})), &["result size limit"]);
    assert_eq!(client.call_ok("count", json!({"keep_mib": 20})), "2");
    assert_has(&client.call_error("count", json!({"keep_mib": 20})), &["memory limit"]);
    assert_lost_once(&mut client, "went over a limit");
}

#[test]
fn a_granted_folder_that_is_made_anew_between_calls_is_found() {
    let scratch = Scratch::new();
    let (folder, file) = (scratch.path("files"), scratch.write("files/a.txt", "old"));
    scratch.install("tally").config(&format!("[plugins.tally]\nstate = true\nwrite = [{folder:?}]\n"));
    let mut client = serve(&scratch);
    assert_eq!(client.call_ok("use_file", json!({"path": file})), "old");
    std::fs::remove_dir_all(folder).unwrap();
    scratch.write("files/a.txt", "new");
    assert_eq!(client.call_ok("use_file", json!({"path": file})), "new");
}

fn count_in(session: &Web) -> String {
    text_of(&session.post(&rpc(1, "tools/call", json!({"name": "count"}))).message()["result"])
}

#[test]
fn each_http_session_has_its_own_and_a_request_without_one_is_refused() {
    let scratch = with_state("");
    let server = WebServer::start(&scratch, &[]);
    let (ann, bob) = (server.web.session(json!({})), server.web.session(json!({})));
    assert_eq!([count_in(&ann), count_in(&ann), count_in(&bob), count_in(&ann)], ["1", "2", "1", "3"]);
    let listed =
        |session: &Web| session.post(&rpc(1, "resources/list", json!({}))).message()["result"]["resources"].take();
    assert_eq!([&listed(&ann)[0]["uri"], &listed(&bob)[0]["uri"]], ["tally://3", "tally://1"]);
    assert_has(&bob.post(&rpc(1, "resources/read", json!({"uri": "tally://3"}))).refusal().1, &["Unknown resource"]);

    let refused = server.web.modern("tools/call", json!({"name": "count"})).message()["result"].take();
    assert_eq!(refused["isError"], true);
    assert_has(&text_of(&refused), &["no session", "cubby revoke tally --state"]);
    let listed = server.web.modern("resources/list", json!({})).message();
    assert_eq!(listed["result"]["resources"][0]["uri"], "tally://0");
}

#[test]
fn past_the_limit_the_longest_idle_goes_and_an_ended_session_frees_its_place() {
    let scratch = with_state("");
    let server = WebServer::start(&scratch, &[]);
    let counted_session = || {
        let session = server.web.session(json!({}));
        assert_eq!(count_in(&session), "1");
        session
    };
    let (oldest, second) = (counted_session(), counted_session());
    for _ in 0..70 {
        server.web.session(json!({})).post(&rpc(1, "resources/list", json!({}))).message();
    }
    assert_eq!(count_in(&oldest), "2", "a listing took the place of state");
    assert_eq!(count_in(&second), "2");
    let mut others: Vec<Web> = (0..63).map(|_| counted_session()).collect();
    assert_eq!(count_in(&second), "3");
    for ended in others.split_off(30) {
        assert!(ended.fetch("DELETE", "/mcp", "").status < 300);
    }
    assert_has(&count_in(&oldest), &[LOST, "at most 64 idle instances"]);
    for _ in 0..10 {
        counted_session();
    }
    assert_eq!(count_in(&others[0]), "2");
}
