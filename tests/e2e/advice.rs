//! What commands say to someone who sets up a plugin from a document, and slips.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, assert_has};

const HOST: &str = "http://127.0.0.1:3000";

fn document() -> Value {
    let key = |name: &str| json!({"type": "apiKey", "in": "header", "name": name});
    json!({
        "openapi": "3.0.3",
        "info": {"title": "Depot", "version": "1"},
        "servers": [{"url": "/v1"}],
        "components": {"securitySchemes": {"a": key("A"), "b": key("B"), "c": key("C")}},
        "paths": {"/shelves": {"get": {"operationId": "list"}, "post": {"operationId": "create"}}},
    })
}

/// With its host granted, and what `add` printed.
fn added(document: &Value) -> (Scratch, String) {
    let scratch = Scratch::new();
    scratch.write("depot.json", document.to_string());
    let shown = scratch.run(&["add", "openapi:depot.json", "--name", "depot"]).success();
    scratch.run(&["grant", "depot", "--host", HOST]).success();
    (scratch, shown)
}

fn with_request(scratch: &Scratch, command: &str, request: &str) -> Ran {
    scratch.run(&[command, "depot", "--host", HOST, "--allow", request])
}

#[test]
fn grant_and_revoke_say_which_tools_came_and_went() {
    let (scratch, _) = added(&document());
    let unlisted = scratch.run(&["call", "--no-bundled", "depot_create"]).failure();
    assert_has(&unlisted, &["`cubby inspect depot`", "cubby grant depot --host HOST --allow"]);
    assert!(!scratch.run(&["call", "--no-bundled", "other_create"]).failure().contains("--allow"));

    assert_has(&with_request(&scratch, "grant", "POST /v1/{id}").failure(), &["write * in place of \"{id}\""]);
    let idle = with_request(&scratch, "grant", "POST /shelves");
    assert_has(&idle.stderr, &["warning: The grant 'POST /shelves'", "Did you mean 'POST /v1/shelves'?\n"]);
    let granted = with_request(&scratch, "grant", "POST /v1/shelves");
    assert_eq!(granted.stderr, "");
    assert_has(&granted.success(), &["\n  + new tool depot_create"]);
    assert_has(&with_request(&scratch, "revoke", "POST /v1/shelves").success(), &["- tool depot_create is gone"]);
}

#[test]
fn set_gives_a_tool_one_line_and_counts_what_does_not_fit() {
    let mut api = document();
    for number in 0..60 {
        let parameters = json!([{"name": "row", "in": "query", "schema": {"type": "string"}}]);
        api["paths"][format!("/bins/{number}")] = json!({"get": {"parameters": parameters}});
    }
    let shown = added(&api).0.run(&["set", "depot", "max_tools=100"]).success();
    assert_eq!(shown.matches("+ new tool depot_get_bins_").count(), 36, "{shown}");
    assert_has(&shown, &["more; see `cubby inspect depot`"]);
    assert!(shown.lines().count() <= 41, "{shown}");
}

#[test]
fn a_source_that_lacks_a_scheme_or_a_server_gets_the_remedy() {
    let scratch = Scratch::new();
    scratch.write("depot.json", document().to_string());
    assert_has(&scratch.run(&["add", "depot.json"]).failure(), &["cubby add ", "openapi:", "--name NAME"]);
    let add = |source: &str| scratch.run(&["add", source, "--name", "depot"]).failure();
    assert_has(&add("openapi:localhost:81/api/"), &["write openapi:http://localhost:81/api/"]);
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for scheme in ["", "openapi:"] {
        assert_has(&add(&format!("{scheme}http://{closed}/a")), &["refused the connection; start the server"]);
    }
}

#[test]
fn add_update_and_revoke_say_what_holds() {
    let mut api = document();
    let (scratch, shown) = added(&api);
    assert_eq!(shown.matches("--secret").count(), 1, "{shown}");
    assert_has(&shown, &["It can also use b, c, token; see `cubby inspect depot`.", "It sends POST only to the paths"]);

    scratch.run(&["grant", "depot", "--secret", "a", "--from-env", "KEY"]).success();
    api["info"]["version"] = "2".into();
    scratch.write("depot.json", api.to_string());
    let kept = format!("It would keep:\n  reach {HOST}, only GET and HEAD\n  have the secret a");
    assert_has(&scratch.run(&["update", "depot", "--dry-run"]).success(), &[&kept]);

    let revoked = scratch.run(&["revoke", "depot", "--host", &format!("{HOST}/v1")]).success();
    assert_has(&revoked, &["no longer sent", "cubby revoke depot --secret a\n"]);
    assert!(!revoked.contains("may still"), "{revoked}");
    scratch.run(&["revoke", "depot", "--secret", "a"]).success();
}

#[test]
fn doctor_only_warns_of_what_a_plugin_left_out() {
    let mut api = document();
    api["paths"]["/bins"] = json!({"get": {"parameters": [{"name": "a", "in": "air"}]}});
    let (scratch, _) = added(&api);
    scratch.run(&["install", "cursor", "--", "--no-bundled"]).success();
    assert_has(&scratch.run(&["doctor", "--timeout", "2m"]).success(), &["/bins is left out", "No problems found"]);
}
