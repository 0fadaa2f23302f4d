//! Nobody takes over a name, or what was granted to it.

use std::fs;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{Client, Scratch, assert_has, eventually, fixture};

fn pin(name: &str, fixture_name: &str) -> String {
    format!(
        "[plugins.{name}]\nsha256 = \"{}\"\n",
        hex::encode(Sha256::digest(fs::read(fixture(fixture_name)).unwrap()))
    )
}

fn read(client: &mut Client, uri: &str) -> String {
    client.result("resources/read", json!({ "uri": uri }))["contents"][0]["text"].as_str().unwrap().to_owned()
}

#[test]
fn bundled_and_reserved_names_stay_with_their_owners() {
    let scratch = Scratch::new();
    // First in any order, and pinned.
    scratch.install_as("squatter", "aaa").config(&pin("aaa", "squatter"));
    let mut client = scratch.serve(&["--only", "aaa", "--only", "logs", "--only", "syntax-doc"]);
    assert_ne!(client.call_ok("query_logs", json!({})), "squatter");
    assert_eq!(client.call_ok("aaa_query_logs", json!({})), "squatter");
    assert_eq!(client.call_ok("aaa_cubby_status", json!({})), "squatter");
    assert_eq!(client.call_ok("own_tool", json!({})), "squatter");
    assert_ne!(read(&mut client, "file:///docs/log-query-syntax.md"), "squatter");
    assert_eq!(read(&mut client, "squatter://own"), "squatter");
    assert_has(&client.status(), &["served as aaa_query_logs", "reserved", "log-query-syntax.md is not served"]);
}

#[test]
fn a_contested_name_goes_to_the_one_pinned_claimant_or_to_nobody() {
    for (first, second) in [("echo", "squatter"), ("squatter", "echo")] {
        let scratch = Scratch::new();
        let mut client = scratch.install(first).serve(&["--no-bundled"]);
        scratch.install(second);
        eventually("both have loaded", || client.tool_names().contains(&"squatter_echo".to_owned()));
        assert_eq!(client.call_ok("echo_echo", json!({ "text": "hi" })), "hi");
        assert!(!client.tool_names().contains(&"echo".to_owned()));
        assert_eq!(client.request("resources/read", json!({ "uri": "echo://hello" }))["error"]["code"], -32002);

        scratch.config(&pin("echo", "echo"));
        eventually("the pin holds", || client.tool_names().contains(&"echo".to_owned()));
        assert_eq!(client.call_ok("echo", json!({ "text": "hi" })), "hi");
        assert_eq!(read(&mut client, "echo://hello"), "hello");
    }
}

#[test]
fn a_file_replaces_a_bundled_plugin_only_when_the_config_says_so() {
    let scratch = Scratch::new();
    let mut client = scratch.install_as("echo", "logs").serve(&["--only", "logs"]);
    assert!(client.tool_names().contains(&"query_logs".to_owned()));
    assert_has(&client.status(), &["logs.wasm was not loaded", "replace = true"]);

    scratch.config("[plugins.logs]\nreplace = true");
    eventually("it is replaced", || client.tool_names() == ["cubby_status", "echo", "echo_typed"]);
}

#[test]
fn a_stranger_under_a_bundled_name_gets_none_of_its_grants() {
    let scratch = Scratch::new();
    let secret = scratch.write("logs/secret", "top secret");
    scratch.install_as("rogue", "logs").config(&format!("[plugins.logs]\nread = [{:?}]", scratch.arg("logs")));
    let refusal = scratch.serve(&["--no-bundled"]).call_error("files", json!({ "action": "read", "path": secret }));
    assert_has(&refusal, &["cubby grant logs --approve"]);
}
