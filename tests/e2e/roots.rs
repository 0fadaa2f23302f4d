//! The grant to read a client's roots.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use url::Url;

use crate::plugin_commands::with_lines;
use crate::support::web::WebServer;
use crate::support::{Client, Scratch, assert_has, mcp, text_of};

fn granted() -> Scratch {
    let scratch = with_lines();
    scratch.run(&["grant", "lines", "--roots"]).success();
    scratch
}

fn project(scratch: &Scratch, name: &str) -> PathBuf {
    scratch.write(&format!("{name}/app.log"), "").parent().unwrap().to_owned()
}

fn listing(folders: &[&Path]) -> Value {
    let root = |folder: &&Path| json!({"uri": Url::from_file_path(folder).unwrap()});
    json!({"roots": folders.iter().map(root).collect::<Vec<_>>()})
}

fn only(folder: &Path) -> String {
    format!("ro {}\n", folder.display())
}

/// The text of a call during which the client is asked for its roots.
fn call_with(client: &mut Client, roots: Value) -> String {
    let id = client.send_call("list_grants", json!({}));
    client.answer("roots/list", roots);
    text_of(&client.reply(id)["result"])
}

fn assert_never_asked(client: &Client) {
    assert!(client.unread.iter().all(|message| message["method"] != "roots/list"), "{:?}", client.unread);
}

#[test]
fn the_grant_is_shown_and_holds_until_it_is_revoked() {
    let scratch = with_lines();
    let shop = project(&scratch, "my shop");
    let mut client = mcp::legacy(&scratch, json!({"roots": {}}));
    assert_eq!(client.call_ok("list_grants", json!({})), "");
    assert_never_asked(&client);

    let grant = "read a stdio client's roots";
    assert_has(&scratch.run(&["grant", "lines", "--roots"]).success(), &[grant]);
    assert_has(&scratch.run(&["inspect", "lines"]).success(), &[grant]);
    assert_has(&scratch.run(&["list", "--no-bundled"]).success(), &[grant]);
    assert_has(&client.status(), &[grant]);
    assert_eq!(call_with(&mut client, listing(&[&shop, &shop.join("app.log")])), only(&shop));
    // This client reports no changes, so it is asked each time.
    assert_has(&call_with(&mut client, listing(&[])), &["lists no roots"]);

    scratch.run(&["revoke", "lines", "--roots"]).success();
    assert_eq!(client.call_ok("list_grants", json!({})), "");
    assert_has(&scratch.install("echo").run(&["grant", "echo", "--roots"]).failure(), &["does not ask for it"]);
}

#[test]
fn changes_are_followed_in_every_legacy_revision() {
    let scratch = granted();
    let (shop, blog) = (project(&scratch, "shop"), project(&scratch, "blog"));
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut client = Client::spawn(&mut scratch.command(&["serve", "--no-bundled"]));
        let (capabilities, info) = (json!({"roots": {"listChanged": true}}), json!({"name": "test", "version": "0"}));
        client.result(
            "initialize",
            json!({"protocolVersion": version, "capabilities": capabilities, "clientInfo": info}),
        );
        client.notify("notifications/initialized", json!({}));
        client.settle();
        assert_eq!(call_with(&mut client, listing(&[&shop])), only(&shop));
        assert_eq!(client.call_ok("list_grants", json!({})), only(&shop));
        assert_never_asked(&client);
        client.notify("notifications/roots/list_changed", json!({}));
        assert_eq!(call_with(&mut client, listing(&[&blog])), only(&blog));
    }
}

#[test]
fn a_modern_client_brings_its_roots_with_each_repeat_of_a_call() {
    let scratch = granted();
    let shop = project(&scratch, "shop");
    let mut client = mcp::spawn(&scratch, &[]);
    let capabilities = json!({"roots": {}, "elicitation": {}});
    let mut call = |confirm: bool, earlier: &Value, responses: Value| {
        let mut params = json!({"name": "list_grants", "arguments": {"confirm": confirm}});
        if !earlier.is_null() {
            params["requestState"] = earlier["requestState"].clone();
            params["inputResponses"] = responses;
        }
        client.modern("tools/call", params, &capabilities)["result"].take()
    };
    let asked = call(false, &Value::Null, json!({}));
    assert_eq!(asked["inputRequests"]["cubby/roots"]["method"], "roots/list");
    assert_eq!(text_of(&call(false, &asked, json!({"cubby/roots": listing(&[&shop])}))), only(&shop));
    assert_has(&text_of(&call(false, &asked, json!({}))), &["did not list them"]);

    let form = call(true, &asked, json!({"cubby/roots": listing(&[&shop])}));
    assert_eq!(form["inputRequests"]["cubby/roots"]["method"], "roots/list");
    let responses = json!({"cubby/roots": listing(&[&shop]), "confirm": mcp::accepted(json!({}))});
    assert_eq!(text_of(&call(true, &form, responses)), only(&shop));
}

#[test]
fn a_client_with_no_roots_or_no_answer_still_gets_its_result() {
    let scratch = granted();
    let mut client = mcp::legacy(&scratch, json!({}));
    assert_has(&client.call_ok("list_grants", json!({})), &["does not support MCP roots"]);
    assert_never_asked(&client);

    let mut client = mcp::legacy(&scratch, json!({"roots": {}}));
    assert_has(&call_with(&mut client, json!({"roots": 7})), &["did not list them"]);
    assert_has(&client.call_ok("list_grants", json!({})), &["did not list them"]);
    client.notification("roots/list");
    assert_has(&client.call_ok("list_grants", json!({})), &["did not list them"]);
    assert_never_asked(&client);
}

#[cfg(unix)]
#[test]
fn each_refused_root_is_explained_and_the_rest_are_read() {
    let scratch = granted();
    let shop = project(&scratch, "user/shop");
    std::os::unix::fs::symlink(scratch.user(), scratch.path("link")).unwrap();
    let mut client = mcp::legacy(&scratch, json!({"roots": {}}));
    let uri = |path: PathBuf| format!("file://{}", path.display());
    for (refused, reason) in [
        ("file:///".into(), "root of a file system"),
        (uri(scratch.user()), "home folder"),
        (uri(scratch.path("")), "home folder"),
        (uri(scratch.path("link")), "home folder"),
        (uri(shop.join("..")), "home folder"),
        (uri(scratch.home()), "Cubby's own folder"),
        (uri(scratch.path("absent")), "does not exist"),
        ("untitled:notes".into(), "not the file:// URI"),
    ] {
        let text = call_with(&mut client, json!({"roots": [{"uri": refused}, {"uri": uri(shop.clone())}]}));
        assert!(text.starts_with(&format!("{}\nNote from Cubby", only(&shop))), "{text}");
        assert_has(&text, &[&refused, reason]);
        assert_has(&client.status(), &[&refused]);
    }
}

#[test]
fn a_project_cannot_turn_it_on() {
    let scratch = with_lines();
    let (shop, blog) = (project(&scratch, "shop"), project(&scratch, "blog"));
    scratch.write("shop/.cubby/config.toml", "[plugins.lines]\nroots = true");
    let config = ["--config", "shop/.cubby/config.toml"];
    assert_has(&scratch.run(&[&["grant", "lines", "--roots"], &config[..]].concat()).failure(), &["own config"]);

    let mut client = mcp::spawn(&scratch, &config);
    client.initialize(json!({"roots": {}}));
    assert_has(&client.call_ok("list_grants", json!({})), &["has no effect", "--config"]);
    assert_never_asked(&client);

    #[cfg(unix)]
    std::os::unix::fs::symlink(fs::read_link(scratch.home().join("cache")).unwrap(), shop.join(".cubby/cache"))
        .unwrap();
    let mut serve = scratch.command(&["serve", "--no-bundled", "--plugins", "user/.cubby/plugins"]);
    let mut client = Client::spawn(serve.env("CUBBY_HOME", shop.join(".cubby")));
    client.initialize(json!({"roots": {}}));
    client.settle();
    for open in [shop.clone(), shop.join(".cubby")] {
        let text = call_with(&mut client, listing(&[&blog, &open]));
        assert!(text.starts_with("\nNote from Cubby: lines: No root is read"), "{text}");
    }

    let mut serve = scratch.command(&["serve", "--no-bundled", "--plugins", &scratch.arg("user/.cubby/plugins")]);
    let mut client = Client::spawn(serve.env("CUBBY_HOME", ".cubby").current_dir(&shop));
    client.initialize(json!({"roots": {}}));
    client.settle();
    assert_has(&call_with(&mut client, listing(&[&blog])), &["No root is read"]);
}

#[test]
fn it_does_not_hold_over_http() {
    let scratch = granted();
    let shop = project(&scratch, "shop");
    let server = WebServer::start(&scratch, &[]);
    let params = json!({"name": "list_grants", "inputResponses": {"cubby/roots": listing(&[&shop])}});
    let stream = server.web.send_modern("tools/call", params, &json!({"roots": {}}));
    let reply = crate::support::web::Response::read(stream).message();
    assert_eq!(reply["result"]["content"], json!([{"type": "text", "text": ""}]));
}
