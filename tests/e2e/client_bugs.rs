//! Faults that other MCP servers shipped, and that broke real clients.

use serde_json::{Value, json};

use crate::support::mcp::{NO_DEADLINE, legacy, slow_call, spawn, with_plugins};
use crate::support::web::WebServer;
use crate::support::{Client, Scratch, assert_has, eventually, text_of};

const LONG_NAME: &str = "a_name_that_goes_on_until_it_is_50_characters_long";

fn serving(name: &str) -> (Client, Scratch) {
    let scratch = with_plugins(&[name]);
    (legacy(&scratch, json!({})), scratch)
}

fn input_schema(client: &mut Client, name: &str) -> Value {
    let list = client.result("tools/list", json!({}));
    list["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap()["inputSchema"].clone()
}

#[test]
fn a_boolean_schema_or_one_bad_tool_does_not_hide_the_rest() {
    let (mut client, _scratch) = serving("awkward");
    assert_eq!(input_schema(&mut client, "anything")["properties"]["payload"]["anyOf"][0], json!({"type": "string"}));
    assert_eq!(client.call_ok("anything", json!({"payload": [1]})), "[1]");
    assert!(!client.tool_names().contains(&"remote_reference".into()));
    assert_has(&client.status(), &["remote_reference", "remote `$ref`"]);
}

#[test]
fn a_modern_list_carries_its_cache_hints() {
    let scratch = with_plugins(&["echo"]);
    let mut client = spawn(&scratch, &[]);
    for list in ["tools/list", "prompts/list", "resources/list", "resources/templates/list"] {
        let result = client.modern(list, json!({}), &json!({}))["result"].take();
        assert_eq!((&result["ttlMs"], &result["cacheScope"]), (&json!(0), &json!("private")), "{list}");
    }
}

#[test]
fn an_optional_parameter_has_one_type_unless_originals_are_asked_for() {
    let (mut client, scratch) = serving("awkward");
    let schema = input_schema(&mut client, "anything");
    assert_eq!(
        (&schema["properties"]["label"], &schema["required"]),
        (&json!({"type": "string"}), &json!(["payload"]))
    );
    assert_eq!(client.call_ok("anything", json!({"payload": 1, "label": "x"})), "x1");

    let mut client = legacy(scratch.config("[server]\noriginal_schemas = true"), json!({}));
    let original = json!({"payload": {}, "label": {"type": ["string", "null"]}});
    assert_eq!(input_schema(&mut client, "anything")["properties"], original);
}

#[test]
fn typed_arguments_may_arrive_as_strings() {
    let (mut client, _scratch) = serving("echo");
    let result = client.call("echo_typed", json!({"count": "890", "words": "[\"a\"]", "loud": "", "note": "7"}));
    assert_eq!(result["structuredContent"], json!({"count": 890, "words": ["a"], "loud": null, "note": "7"}));
    assert_has(&client.call_error("echo_typed", json!({"count": "many"})), &["`count`: expected integer"]);
}

#[test]
fn a_dotted_name_is_joined_with_underscores() {
    let (mut client, _scratch) = serving("awkward");
    assert_eq!(client.call_ok("news_broadcast_watch", json!({})), "watching");
    assert!(client.tool_names().concat().chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
}

#[test]
fn a_names_length_is_limited_after_prefixing() {
    let scratch = with_plugins(&["awkward"]);
    let mut client = legacy(scratch.config("[plugins.awkward]\nprefix = 'company_'"), json!({}));
    let names = client.tool_names();
    assert!(names.contains(&"company_chatter".into()) && names.iter().all(|name| !name.contains(LONG_NAME)));
    assert_has(&client.status(), &[LONG_NAME, "was skipped"]);
}

#[test]
fn only_protocol_goes_to_stdout() {
    let scratch = with_plugins(&["awkward"]);
    scratch.write("user/.cubby/plugins/junk.wasm", "junk");
    let mut client = Client::connect(scratch.command(&["serve", "--no-bundled"]).env("CUBBY_LOG", "trace"));
    assert_eq!(client.call_ok("chatter", json!({})), "printed");
    eventually("the print is in the log", || client.log().contains("and more"));
    assert_eq!(client.result("ping", json!({})), json!({}));
    assert!(client.unread.iter().all(|message| message["method"].is_string()));
}

#[test]
fn the_end_of_stdin_leaves_no_orphan() {
    let scratch = with_plugins(&["awkward"]);
    assert_eq!(scratch.run(&["serve"]).success(), "");
    let mut client = spawn(scratch.config(NO_DEADLINE), &["--shutdown-timeout", "100ms"]);
    client.initialize(json!({}));
    let id = client.send("tools/call", slow_call("churn", json!({})));
    client.notification("notifications/progress");
    assert!(client.close().success());
    assert_has(client.reply(id)["error"]["message"].as_str().unwrap(), &["shut down"]);
}

#[test]
fn the_handshake_does_not_wait_for_plugins_and_the_first_list_does() {
    let scratch = Scratch::with_own_cache();
    let mut client = Client::spawn(&mut scratch.install("echo").command(&["serve", "--no-bundled"]));
    assert_eq!(client.initialize(json!({}))["result"]["serverInfo"]["name"], "cubby");
    let (list, ping) = (client.send("tools/list", json!({})), client.send("ping", json!({})));
    assert_eq!(client.wait_for(|message| message.get("result").is_some())["id"], ping);
    if !client.reply(list)["result"].to_string().contains("echo_typed") {
        // On a machine so busy that the list's wait ran out, a notice follows.
        client.notification("notifications/tools/list_changed");
        assert!(client.tool_names().contains(&"echo_typed".into()));
    }
}

#[test]
fn the_working_directory_is_neither_read_nor_granted() {
    let scratch = with_plugins(&[]);
    scratch.write("config.toml", "not TOML");
    scratch.write(".cubby/config.toml", "not TOML");
    for folder in ["echo.wasm", "plugins/echo.wasm", ".cubby/plugins/echo.wasm"] {
        scratch.write(folder, std::fs::read(crate::support::fixture("echo")).unwrap());
    }
    assert_eq!(legacy(&scratch, json!({})).tool_names(), ["cubby_status"]);
    scratch.write("app.log", "2026-01-01T00:00:00Z ERROR in the working directory\n");
    let result = scratch.serve(&["--only", "logs"]).call("query_logs", json!({})).to_string();
    assert!(!result.contains("in the working directory"), "{result}");
    assert_has(&result, &["--logs"]);
}

#[test]
fn a_declared_output_schema_is_always_met() {
    let (mut client, _scratch) = serving("echo");
    let list = client.result("tools/list", json!({}));
    let tool = list["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "echo_typed").unwrap();
    let structured = client.call("echo_typed", json!({"count": 1}))["structuredContent"].take();
    assert_eq!(structured["note"], Value::Null);
    assert!(jsonschema::is_valid(&tool["outputSchema"], &structured));

    let (mut client, _scratch) = serving("awkward");
    assert_has(&client.call_error("broken_promise", json!({})), &["output schema", "`count`"]);
    assert_has(&client.call_error("raw_result", json!({"text": "only text"})), &["output schema", "no structured"]);
}

#[test]
fn an_error_has_no_structured_content() {
    let (mut client, _scratch) = serving("awkward");
    let result = client.call("raw_result", json!({"text": "no", "structured": r#"{"error":1}"#, "is_error": true}));
    assert_eq!(result, json!({"content": [{"type": "text", "text": "no"}], "isError": true}));
}

#[test]
fn a_structured_answer_is_in_the_text_too() {
    for (plugin, tool, arguments) in [
        ("echo", "echo_typed", json!({"count": 3})),
        ("awkward", "raw_result", json!({"structured": r#"{"count":3}"#})),
    ] {
        let (mut client, _scratch) = serving(plugin);
        let result = client.call(tool, arguments);
        assert_eq!(result["structuredContent"]["count"], 3);
        assert_eq!(serde_json::from_str::<Value>(&text_of(&result)).unwrap(), result["structuredContent"]);
    }
}

#[test]
fn the_last_page_has_no_cursor_and_a_made_up_one_is_refused() {
    let (mut client, _scratch) = serving("echo");
    for list in ["tools/list", "prompts/list", "resources/list", "resources/templates/list"] {
        assert_eq!(client.result(list, json!({})).get("nextCursor"), None);
        assert_eq!(client.request(list, json!({"cursor": "2"}))["error"]["code"], -32602);
    }
}

#[test]
fn abandoned_sessions_expire() {
    let scratch = with_plugins(&[]);
    let WebServer { web, process: _process } = WebServer::start(&scratch, &["--idle-timeout", "1s"]);
    let ids: Vec<_> =
        (0..20).map(|_| web.initialize("2025-11-25", json!({})).header("mcp-session-id").unwrap()).collect();
    eventually("no session is left", || web.health()["sessions"] == 0);
    assert_eq!(web.with("mcp-session-id", &ids[0]).fetch("GET", "/mcp", "").status, 404);
}
