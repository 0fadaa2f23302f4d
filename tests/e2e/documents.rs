//! The syntax document, and a team's own documents under `--docs`.

use std::fs;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::support::{Client, Scratch, assert_has, repo};

const SYNTAX_URI: &str = "file:///docs/log-query-syntax.md";

fn serve(scratch: &Scratch, granted: &str) -> Client {
    scratch.serve(&["--only", "syntax-doc", "--docs", &scratch.arg(granted)])
}

fn resources(client: &mut Client) -> Vec<Value> {
    client.result("resources/list", json!({}))["resources"].as_array().unwrap().clone()
}

fn listed(client: &mut Client, name: &str) -> Value {
    resources(client).into_iter().find(|resource| resource["name"] == name).unwrap_or_default()
}

fn read(client: &mut Client, uri: &str) -> Value {
    client.result("resources/read", json!({"uri": uri}))["contents"][0].take()
}

fn read_error(client: &mut Client, name: &str) -> Value {
    client.request("resources/read", json!({"uri": format!("file:///docs/{name}")}))["error"].take()
}

#[test]
fn the_syntax_document_needs_no_grant() {
    let source = fs::read_to_string(repo("resources/log-query-syntax.md")).unwrap();
    let scratch = Scratch::new();
    let mut client = scratch.serve(&["--only", "syntax-doc"]);
    let info = listed(&mut client, "log-query-syntax");
    assert_eq!([&info["uri"], &info["mimeType"], &info["title"]], [SYNTAX_URI, "text/markdown", "Log query syntax"]);
    assert_eq!(info["size"], source.len());
    assert_has(info["description"].as_str().unwrap(), &["query_logs"]);
    assert_eq!(read(&mut client, SYNTAX_URI)["text"], source);
}

#[test]
fn the_log_tools_alone_serve_the_syntax_as_a_resource_and_a_tool() {
    let source = fs::read_to_string(repo("resources/log-query-syntax.md")).unwrap();
    let scratch = Scratch::new();
    let mut client = scratch.serve(&["--only", "logs"]);
    assert_eq!(listed(&mut client, "log-query-syntax")["size"], source.len());
    assert_eq!(read(&mut client, SYNTAX_URI)["text"], source);
    assert_eq!(client.call_ok("log_query_syntax", json!({})), source);
    assert_has(&client.call_error("query_logs", json!({"regex": "("})), &["call log_query_syntax"]);
}

#[test]
fn both_plugins_together_list_the_syntax_once_and_report_no_clash() {
    let scratch = Scratch::new();
    let mut client = scratch.serve(&[]);
    let uris: Vec<Value> = resources(&mut client).iter().map(|resource| resource["uri"].clone()).collect();
    assert_eq!(uris, [SYNTAX_URI]);
    assert!(read(&mut client, SYNTAX_URI)["text"].is_string());
    assert_eq!(client.call("cubby_status", json!({}))["structuredContent"]["problems"], json!([]));
}

#[test]
fn fixed_resources_are_listed_without_compiling_their_plugin() {
    let scratch = Scratch::with_own_cache();
    let mut client = scratch.config("[server]\nprecompile = false\n").serve(&["--only", "logs"]);
    assert_eq!(resources(&mut client).len(), 1);
    assert!(!scratch.home().join("cache").exists());
}

#[test]
fn a_fallback_never_gives_way_to_a_less_trusted_plugin() {
    let scratch = Scratch::new();
    let mut client = scratch.install("squatter").serve(&["--only", "logs", "--only", "squatter"]);
    assert_has(read(&mut client, SYNTAX_URI)["text"].as_str().unwrap(), &["# Log query syntax"]);
}

#[test]
fn documents_are_described_and_read() {
    let scratch = Scratch::new();
    let text = "# 支付故障\n\nWhat to do\nwhen payments fail.\n";
    let path = scratch.write("team/run books/支付 #1 100%.md", text);
    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_secs(1_700_000_000)).unwrap();
    scratch.write("team/map.png", b"\x89PNG\0");
    let mut client = serve(&scratch, "team");

    let uri = "file:///docs/run%20books/%E6%94%AF%E4%BB%98%20%231%20100%25.md";
    let expected = json!({
        "uri": uri,
        "name": "run books/支付 #1 100%.md",
        "title": "支付故障",
        "description": "What to do when payments fail.",
        "mimeType": "text/markdown",
        "size": text.len(),
        "annotations": {"lastModified": "2023-11-14T22:13:20Z"},
    });
    assert_eq!(listed(&mut client, "run books/支付 #1 100%.md"), expected);
    assert_eq!(read(&mut client, uri)["text"], text);
    assert_eq!(read(&mut client, "file:///docs/run books/支付 %231 100%25.md")["text"], text);
    let image = read(&mut client, "file:///docs/map.png");
    assert_eq!([&image["mimeType"], &image["blob"]], ["image/png", "iVBORwA="]);

    let template = client.result("resources/templates/list", json!({}))["resourceTemplates"][0]["uriTemplate"].take();
    assert_eq!(template, "file:///docs/{+path}");
    let typed = json!({"ref": {"type": "ref/resource", "uri": template}, "argument": {"name": "path", "value": "MA"}});
    assert_eq!(client.result("completion/complete", typed)["completion"]["values"], json!(["map.png"]));
}

#[test]
fn one_file_can_be_granted_without_its_neighbours() {
    let scratch = Scratch::new();
    scratch.write("team/guide.md", "# Guide");
    scratch.write("team/private.md", "# Private");
    let mut client = serve(&scratch, "team/guide.md");
    assert_eq!(resources(&mut client).len(), 2);
    assert_eq!(read(&mut client, "file:///docs/guide.md")["text"], "# Guide");
    assert_eq!(read_error(&mut client, "private.md")["code"], -32002);
}

#[test]
fn a_missing_file_is_not_found_and_an_unreadable_one_is_a_failure() {
    let scratch = Scratch::new();
    scratch.write("team/huge.md", "a".repeat(2 << 20));
    scratch.write("team/.env", "KEY=1");
    scratch.write("secret.md", "secret");
    let mut client = serve(&scratch, "team");
    for name in
        ["gone.md", "gone/a.md", "huge.md/a", ".env", "../secret.md", "%2E%2E%2Fsecret.md", &scratch.arg("secret.md")]
    {
        assert_eq!(read_error(&mut client, name)["code"], -32002, "{name}");
    }
    let error = read_error(&mut client, "huge.md");
    assert_eq!(error["code"], -32603);
    assert_has(error["message"].as_str().unwrap(), &["huge.md", "over the result limit"]);
}

#[cfg(unix)]
#[test]
fn links_and_pipes_neither_hang_nor_lead_outside() {
    let scratch = Scratch::new();
    scratch.write("team/guide.md", "# Guide");
    scratch.write("secret.md", "# Hidden");
    for (target, name) in [("guide.md", "alias.md"), ("../secret.md", "out.md"), (".", "loop"), ("self", "self")] {
        std::os::unix::fs::symlink(target, scratch.path("team").join(name)).unwrap();
    }
    assert!(std::process::Command::new("mkfifo").arg(scratch.path("team/pipe.md")).status().unwrap().success());
    let mut client = serve(&scratch, "team");
    let mut names: Vec<_> = resources(&mut client).iter().map(|resource| resource["name"].to_string()).collect();
    names.sort();
    assert_eq!(names, ["\"alias.md\"", "\"guide.md\"", "\"log-query-syntax\""]);
    for name in ["out.md", "pipe.md", "self"] {
        assert!(read_error(&mut client, name).is_object(), "{name}");
    }
}

#[test]
fn edits_and_new_files_are_announced() {
    let scratch = Scratch::new();
    scratch.write("team/deep/guide.md", "# One");
    let mut client = serve(&scratch, "team");
    let uri = "file:///docs/deep/guide.md";
    assert_eq!(listed(&mut client, "deep/guide.md")["title"], "One");
    client.result("resources/subscribe", json!({"uri": uri}));

    scratch.write("team/deep/guide.md", "# Two");
    assert_eq!(client.notification("notifications/resources/updated")["params"]["uri"], uri);
    assert_eq!(read(&mut client, uri)["text"], "# Two");

    client.unread.clear();
    scratch.write("team/deep/new.md", "# New");
    loop {
        client.notification("notifications/resources/list_changed");
        if listed(&mut client, "deep/new.md")["title"] == "New" {
            break;
        }
    }
}
