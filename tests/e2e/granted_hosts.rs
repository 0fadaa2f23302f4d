//! A plugin that imports `hosts` sees its grants, and is described by them.

use std::fs;

use serde_json::{Value, json};

use crate::attached_files::with_files;
use crate::support::{Scratch, Site, assert_has, fixture};

#[test]
fn it_sees_each_grant_as_an_origin_in_calls_and_when_it_is_described() {
    let scratch = Scratch::new();
    let socket = if cfg!(unix) { "unix:/run/depot.sock" } else { "a.test" };
    let hosts = format!(
        "['Shop.test:443+private', 'http://*.shop.test:*', {{ host = 'b.test:81', allow = ['post /a/*'] }}, '{socket}']"
    );
    scratch.install("depot").config(&format!("plugins.depot.hosts = {hosts}"));
    let seen = json!([
        ["https://shop.test", []],
        ["http://*.shop.test:*", []],
        ["https://b.test:81", ["POST /a/*"]],
        [if cfg!(unix) { socket } else { "https://a.test" }, []]
    ]);
    let called = scratch.run(&["call", "--no-bundled", "hosts"]).success();
    assert_eq!(serde_json::from_str::<Value>(&called).unwrap(), seen);
    assert_has(&scratch.run(&["inspect", "depot"]).success(), &[&format!("Sees {seen}")]);
}

#[test]
fn a_running_server_lists_a_tool_once_its_request_is_granted() {
    let scratch = Scratch::new();
    let mut client = scratch.install("depot").serve(&["--no-bundled"]);
    assert_eq!(client.tool_names(), ["cubby_status", "hosts", "send"]);
    scratch.run(&["grant", "depot", "--host", "a.test", "--allow", "POST /a"]).success();
    client.notification("notifications/tools/list_changed");
    assert_eq!(client.call_ok("restock", json!({})), "Restocked");
    scratch.run(&["revoke", "depot", "--host", "a.test"]).success();
    client.notification("notifications/tools/list_changed");
    assert_eq!(client.tool_names(), ["cubby_status", "hosts", "send"]);
}

#[test]
fn a_plugin_that_does_not_import_it_is_not_described_again() {
    let scratch = Scratch::with_own_cache();
    scratch.install("tally").run(&["grant", "tally", "--state"]).success();
    let cached = || fs::read_dir(scratch.home().join("cache")).unwrap().count();
    let loads = || scratch.run(&["audit", "--all", "--event", "load", "--json"]).success().matches("tally").count();
    let (cached_before, loads_before) = (cached(), loads());
    let mut client = scratch.serve(&["--no-bundled"]);
    let config = fs::read_to_string(scratch.home().join("config.toml")).unwrap();
    scratch.config(&format!("{config}hosts = ['tally.example']\n"));
    assert_has(&client.status(), &["may reach tally.example"]);
    client.close();
    assert_eq!(loads(), loads_before + 1);
    scratch.run(&["inspect", "tally"]).success();
    assert_eq!(cached(), cached_before);
}

#[test]
fn only_the_approved_file_sees_them() {
    let scratch = Scratch::new();
    fs::copy(fixture("depot"), scratch.path("depot.wasm")).unwrap();
    scratch.run(&["add", "depot.wasm"]).success();
    scratch.run(&["grant", "depot", "--host", "a.test", "--allow", "POST /a"]).success();
    let other = with_files("depot", &[("new", "")]);
    scratch.write("depot.wasm", &other);
    // Described without the name's hosts, it would seem to lose a tool.
    assert_has(&scratch.run(&["update", "depot", "--dry-run"]).success(), &["Its tools and requests did not"]);

    fs::write(scratch.plugins().join("depot.wasm"), other).unwrap();
    assert_has(&scratch.run(&["inspect", "depot"]).success(), &["  Sees []\n"]);
    assert!(scratch.run(&["call", "--no-bundled", "hosts"]).success().starts_with("[]"));
}

#[test]
fn it_cannot_ask_for_more_once_it_has_a_host() {
    let (scratch, site) = (Scratch::new(), Site::start());
    scratch.install("depot").run(&["grant", "depot", "--host", &site.origin()]).success();
    let request = json!({"method": "PUT", "url": site.url("/")});
    assert_has(&scratch.serve(&["--no-bundled"]).call_error("send", request), &["may not send a PUT request"]);
    assert!(site.requests().is_empty());
}
