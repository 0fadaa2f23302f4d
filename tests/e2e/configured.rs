//! What a plugin offers can depend on its settings, and on the config's `descriptions`.

use serde_json::json;

use crate::attached_files::with_files;
use crate::support::{Scratch, assert_has, eventually};

fn has(names: Vec<String>, tool: &str) -> bool {
    names.iter().any(|name| name == tool)
}

#[test]
fn a_change_of_settings_changes_the_tools_and_is_audited() {
    let scratch = Scratch::new();
    let mut client = scratch.install("tally").serve(&["--no-bundled"]);
    assert!(has(client.tool_names(), "send"));
    scratch.config("plugins.tally.settings.without = ['send']");
    // It waits for the new description, or on a very slow machine is refused.
    let at_once = client.request("tools/call", json!({"name": "send", "arguments": {"url": "none"}})).to_string();
    assert!(at_once.contains("Unknown tool") || at_once.contains("has not restarted with them yet"), "{at_once}");
    client.notification("notifications/tools/list_changed");
    assert!(!has(client.tool_names(), "send") && has(client.tool_names(), "count"));
    client.close();
    assert_has(&scratch.run(&["audit", "--all", "--json"]).success(), &["previous_sha256", "tool send"]);
}

#[test]
fn it_is_described_with_none_of_its_grants() {
    let scratch = Scratch::new();
    let file = scratch.write("files/a.txt", "the user's text");
    scratch.install("tally").config(&format!("[plugins.tally]\nwrite = [{file:?}]\nsettings.quote = {file:?}\n"));
    let shown = scratch.run(&["inspect", "tally"]).success();
    assert!(shown.contains("unreadable") && !shown.contains("the user's text"), "{shown}");
}

#[test]
fn a_file_that_was_not_approved_is_described_without_the_settings() {
    let scratch = Scratch::new();
    scratch.install("tally").config("plugins.tally.settings.without = ['send']");
    scratch.run(&["grant", "tally", "--state"]).success();
    std::fs::write(scratch.plugins().join("tally.wasm"), with_files("tally", &[("new", "")])).unwrap();
    let mut client = scratch.serve(&["--no-bundled"]);
    assert!(has(client.tool_names(), "send"));
    scratch.run(&["grant", "tally", "--approve"]).success();
    eventually("the settings apply", || !has(client.tool_names(), "send"));
}

#[test]
fn settings_that_it_cannot_start_with_are_named_and_can_be_fixed() {
    let scratch = Scratch::new();
    let mut client = scratch.install("tally").config("plugins.tally.settings.refuse = 'No such region'").serve(&[]);
    assert_has(&client.status(), &["tally: With its current settings, it could not start. No such region."]);
    assert_has(&client.call_error("count", json!({})), &["No such region"]);
    scratch.config("plugins.tally.state = true");
    eventually("it starts", || client.call("count", json!({}))["isError"] != true);
}

#[test]
fn the_config_can_replace_a_tools_description() {
    let scratch = Scratch::new();
    let mut client = scratch.install("foreign").serve(&["--no-bundled"]);
    let tool = client.tool_names().into_iter().find(|name| name != "cubby_status").unwrap();
    scratch.config(&format!("[plugins.foreign]\nprefix = 'my_'\ndescriptions = {{ {tool} = 'Mine.', nothing = '' }}"));
    let list = client.result("tools/list", json!({}));
    let described: Vec<_> =
        list["tools"].as_array().unwrap().iter().filter(|one| one["description"] == "Mine.").collect();
    assert_eq!(described.len(), 1);
    assert_eq!(described[0]["name"], format!("my_{tool}"));
    assert_has(&client.status(), &["`descriptions` in the config names nothing"]);
}
