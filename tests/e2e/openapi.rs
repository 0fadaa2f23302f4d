//! An API that was added from its OpenAPI document, as a client sees it.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::support::{Client, Received, Scratch, StandIn, assert_has, eventually, respond};

const DEPOT: &str = "
openapi: 3.0.3
info: {title: Depot, version: '1'}
servers: [{url: /v1}]
components:
  securitySchemes:
    key: {type: apiKey, in: query, name: key}
paths:
  /shelves:
    post:
      operationId: addShelf
      tags: [stock]
      requestBody: {content: {application/json: {schema: {properties: {label: {type: string, nullable: true}}}}}}
  /shelves/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: getShelf, summary: Get a shelf, tags: [stock]}
    delete: {operationId: deleteShelf, tags: [stock]}
  /shelves/{id}/keys:
    get: {tags: [keys]}
";

struct Depot {
    scratch: Scratch,
    api: StandIn,
    origin: String,
}

impl Depot {
    /// Added, and with its host granted. The API answers with the request's first line, or the status in its path.
    fn new(document: &str) -> Self {
        let answer = |request: &Received, out: &mut dyn std::io::Write| {
            let status = request.path().rsplit('/').next().unwrap().parse().unwrap_or(0).max(200);
            respond(out, status, json!({"line": request.line}).to_string())
        };
        let (api, port) = StandIn::on_port(answer);
        let depot = Self { scratch: Scratch::new(), api, origin: format!("http://127.0.0.1:{port}") };
        depot.scratch.write("depot.yaml", document);
        depot.scratch.run(&["add", "openapi:depot.yaml", "--name", "depot"]).success();
        depot.scratch.run(&["grant", "depot", "--host", &depot.origin]).success();
        depot
    }

    fn allow(&self, request: &str) {
        self.scratch.run(&["grant", "depot", "--host", &self.origin, "--allow", request]).success();
    }

    fn serve(&self) -> Client {
        self.scratch.serve(&["--no-bundled"])
    }

    fn lines(&self) -> Vec<String> {
        self.api.take_requests().iter().map(|request| request.line.replace(" HTTP/1.1", "")).collect()
    }
}

fn tools(client: &mut Client) -> Vec<Value> {
    let mut tools = client.result("tools/list", json!({}))["tools"].as_array().unwrap().clone();
    tools.retain(|tool| tool["name"] != "cubby_status");
    tools
}

fn names(client: &mut Client) -> Vec<String> {
    tools(client).iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

fn call(client: &mut Client, tool: &str, arguments: Value) -> Value {
    serde_json::from_str(&client.call_ok(tool, arguments)).unwrap()
}

/// With 200 more operations that read, each with a long tag of its own.
fn large_depot() -> String {
    let operation =
        |n| format!("  /bins/{n}:\n    get: {{summary: Count bin {n}, tags: [the bins of aisle number {n}]}}\n");
    DEPOT.to_owned() + &(0..200).map(operation).collect::<String>()
}

#[test]
fn a_write_is_listed_and_sent_only_where_it_is_granted() {
    let depot = Depot::new(DEPOT);
    let mut client = depot.serve();
    assert_eq!(names(&mut client), ["depot_get_shelf", "depot_get_shelves_id_keys"]);
    assert_eq!(tools(&mut client)[0]["annotations"]["readOnlyHint"], true);
    let result = call(&mut client, "depot_get_shelf", json!({"id": "a b?"}));
    assert_eq!(result, json!({"status": 200, "body": {"line": "GET /v1/shelves/a%20b%3F HTTP/1.1"}}));

    depot.allow("DELETE /v1/shelves/old");
    depot.allow("POST /v1/shelves");
    eventually("both writes are listed", || names(&mut client).len() == 4);
    assert_eq!(tools(&mut client)[0]["annotations"]["readOnlyHint"], false);
    depot.lines();
    assert_has(&client.call_error("depot_delete_shelf", json!({"id": "new"})), &["--allow 'DELETE /v1/shelves/new'"]);
    client.call_ok("depot_delete_shelf", json!({"id": "old"}));
    assert_eq!(depot.lines(), ["DELETE /v1/shelves/old"]);
    client.call_ok("depot_add_shelf", json!({"body": {"label": null}}));
    assert_eq!(depot.api.take_requests()[0].body, br#"{"label":null}"#);
}

#[test]
fn an_argument_that_would_change_the_operation_sends_nothing() {
    let depot = Depot::new(DEPOT);
    let mut client = depot.serve();
    for id in ["..", "../admin", "", "7/keys"] {
        assert_has(&client.call_error("depot_get_shelf", json!({"id": id})), &["another operation"]);
    }
    client.call_ok("depot_get_shelf", json!({"id": "a/b c?"}));
    assert_eq!(depot.lines(), ["GET /v1/shelves/a%2Fb%20c%3F"]);
}

#[test]
fn a_write_that_fails_is_sent_once() {
    let depot = Depot::new(DEPOT);
    depot.allow("DELETE /v1/shelves/*");
    let mut client = depot.serve();
    for status in ["401", "429", "503"] {
        assert_has(&client.call_error("depot_delete_shelf", json!({"id": status})), &[&format!("answered {status}")]);
        assert_eq!(depot.lines(), [format!("DELETE /v1/shelves/{status}")]);
    }
}

#[test]
fn a_large_api_has_three_small_tools() {
    let depot = Depot::new(&large_depot());
    let mut client = depot.serve();
    assert_eq!(names(&mut client), ["depot_call_operation", "depot_describe_operation", "depot_search_operations"]);
    assert!(client.result("tools/list", json!({})).to_string().len() < 4000);

    let found = call(&mut client, "depot_search_operations", json!({"query": "shelf"}));
    let shelf = json!({"operation": "get_shelf", "method": "GET", "path": "/shelves/{id}", "summary": "Get a shelf"});
    assert_eq!(found["operations"], json!([shelf]));
    let described = call(&mut client, "depot_describe_operation", json!({"operation": "get_shelf"}));
    assert_eq!(described["arguments"]["required"], json!(["id"]));
    for operation in ["get_shelf", "getShelf", "GET /shelves/{id}"] {
        client.call_ok("depot_call_operation", json!({"operation": operation, "arguments": {"id": 7}}));
        assert_eq!(depot.lines(), ["GET /v1/shelves/7"]);
    }
    assert_has(&client.call_error("depot_call_operation", json!({"operation": "show_shelf"})), &["nearest: get_shelf"]);

    let delete = json!({"operation": "delete_shelf", "arguments": {"id": "7"}});
    let refusal = client.call_error("depot_call_operation", delete.clone());
    assert_has(&refusal, &["--allow 'DELETE /v1/shelves/*'", "may not send DELETE /v1/shelves/7"]);
    assert!(depot.lines().is_empty());
    depot.allow("DELETE /v1/shelves/*");
    eventually("the call tool can write", || tools(&mut client)[0]["annotations"]["readOnlyHint"] == false);
    client.call_ok("depot_call_operation", delete);
    assert_eq!(depot.lines(), ["DELETE /v1/shelves/7"]);
}

#[test]
fn tags_and_paths_choose_the_operations() {
    let depot = Depot::new(&large_depot());
    depot.scratch.run(&["set", "depot", "tags=Keys", "paths=/v1/bins/7"]).success();
    assert_eq!(names(&mut depot.serve()), ["depot_get_bins_7", "depot_get_shelves_id_keys"]);
    assert_has(&depot.scratch.run(&["set", "depot", "tags=stok"]).failure(), &["No operation has the tag", "stock"]);

    depot.scratch.run(&["set", "depot", "paths=/bins"]).success();
    let unchosen = json!({"operation": "get_shelf", "arguments": {"id": "7"}});
    assert_has(&depot.serve().call_error("depot_call_operation", unchosen), &["leaves out get_shelf"]);
}

#[test]
fn a_key_is_sent_and_never_comes_back() {
    let depot = Depot::new(DEPOT);
    depot.scratch.run(&["grant", "depot", "--secret", "key", "--from-env", "DEPOT_KEY"]).success();
    let mut client = Client::connect(depot.scratch.command(&["serve"]).env("DEPOT_KEY", "the-key-to-the-depot"));
    let result = client.call_ok("depot_get_shelf", json!({"id": "7"}));
    assert_eq!(depot.lines(), ["GET /v1/shelves/7?key=the-key-to-the-depot"]);
    assert!(result.contains("?key=") && !result.contains("the-key"), "{result}");
}

#[test]
fn a_long_name_is_cut_and_still_called() {
    let depot = Depot::new(&DEPOT.replace("getShelf", &"getShelf".repeat(9)));
    let mut client = depot.serve();
    let name = names(&mut client).remove(0);
    assert!(name.starts_with("depot_get_shelfget_") && name.len() <= 54, "{name}");
    client.call_ok(&name, json!({"id": "7"}));
    assert_eq!(depot.lines(), ["GET /v1/shelves/7"]);
}

#[test]
fn a_grant_that_no_operation_would_use_is_pointed_out() {
    let depot = Depot::new(DEPOT);
    for slip in ["DELETE /shelves/*", "DELETE /v1/shelves/%7Bid%7D", "POST /v1/shelves/"] {
        depot.allow(slip);
    }
    let mut client = depot.serve();
    assert_eq!(names(&mut client).len(), 2);
    let status = client.status();
    assert_eq!(status.matches("Did you mean 'DELETE /v1/shelves/*'?").count(), 2, "{status}");
    assert_has(&status, &["Did you mean 'POST /v1/shelves'?"]);
}

#[test]
fn a_single_tool_and_the_call_tool_agree() {
    let parameters = "parameters: [{name: n, in: query, schema: {type: integer, maximum: 9}}, \
                      {name: s, in: query, schema: {type: string, maxLength: 2}}]";
    let depot = Depot::new(&DEPOT.replace("summary: Get a shelf", parameters));
    let mut outcomes = Vec::new();
    for max_tools in ["30", "0"] {
        depot.scratch.run(&["set", "depot", &format!("max_tools={max_tools}")]).success();
        let mut client = depot.serve();
        for mut arguments in
            [json!({"n": 7.0}), json!({"n": "7"}), json!({"n": 10}), json!({"s": "abc"}), json!({"s": null})]
        {
            arguments["id"] = "a".into();
            if max_tools == "0" {
                client.call("depot_call_operation", json!({"operation": "get_shelf", "arguments": arguments}));
            } else {
                client.call("depot_get_shelf", arguments);
            }
        }
        outcomes.push(depot.lines());
    }
    assert_eq!(outcomes, [["GET /v1/shelves/a?n=7", "GET /v1/shelves/a?n=7", "GET /v1/shelves/a"]; 2]);
}
