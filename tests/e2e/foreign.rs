//! Components that know nothing of Cubby.

use serde_json::{Value, json};

use crate::support::{Client, Scratch, assert_has};

fn tool(client: &mut Client, name: &str) -> Value {
    let list = client.result("tools/list", json!({}));
    list["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap().clone()
}

#[test]
fn exported_functions_are_tools_described_by_their_wit() {
    let scratch = Scratch::new();
    let mut client = scratch.install("foreign").serve(&["--no-bundled"]);
    let names = ["cubby_status", "divide", "numbers_name", "read_file", "reverse_order", "setting", "shapes_name"];
    assert_eq!(client.tool_names(), names);
    assert_has(
        &client.status(),
        &["visit is left out: it takes or gives a resource", "[constructor]workshop is left out"],
    );

    let read_file = tool(&mut client, "read_file");
    assert_eq!(read_file["description"], "Reads a text file.");
    assert_eq!(read_file["inputSchema"]["properties"], json!({ "file_path": { "type": "string" } }));
    let divide = tool(&mut client, "divide");
    assert_eq!(divide["description"], "Divides one whole number by another.");
    assert_eq!(divide["inputSchema"]["required"], json!(["dividend"]));
    let order = &tool(&mut client, "reverse_order")["inputSchema"]["properties"]["order"];
    assert_eq!(order["description"], "A thing to be made.");
    assert_eq!(order["properties"]["customer_name"]["description"], "Who it is for.");
    assert_eq!(order["properties"]["unit"]["enum"], json!(["metres", "feet"]));
}

#[test]
fn every_type_makes_the_round_trip_and_err_is_an_error() {
    let scratch = Scratch::new();
    let mut client = scratch.install("foreign").serve(&["--no-bundled"]);
    let shapes = [
        json!({ "tag": "point" }),
        json!({ "tag": "circle", "value": 1.5 }),
        json!({ "tag": "rectangle", "value": [2, 3] }),
    ];
    let mut order = json!({ "customer_name": "李", "shapes": shapes, "unit": "feet", "finish": ["matt", "hand-made"], "discount": 0.1 });
    let result = client.call("reverse_order", json!({ "order": order }));
    order["shapes"].as_array_mut().unwrap().reverse();
    assert_eq!(result["structuredContent"], order, "{result}");

    order["unit"] = json!("cubits");
    assert_has(&client.call_error("reverse_order", json!({ "order": order })), &["unit"]);
    assert_eq!(client.call_ok("divide", json!({ "dividend": i64::MAX, "divisor": 1.0 })), i64::MAX.to_string());
    assert_eq!(client.call_ok("divide", json!({ "dividend": "10" })), "5");
    assert_eq!(client.call_error("divide", json!({ "dividend": 1, "divisor": 0 })), "cannot divide by zero");
    assert_has(&client.call_error("divide", json!({ "dividend": u64::MAX })), &["dividend"]);
}

#[test]
fn imports_stand_for_requests_and_the_same_grants_apply() {
    let scratch = Scratch::new();
    let file = scratch.write("shared/a.txt", "alpha");
    let mut client = scratch.install("foreign").serve(&["--no-bundled"]);
    assert_has(&client.call_error("read_file", json!({ "file_path": file })), &["cubby grant foreign --read"]);
    assert_eq!(client.call_ok("setting", json!({ "key": "TZ" })), "null");

    let mut client =
        scratch.config("[plugins.foreign]\nread = ['../../shared']\nenv = ['TZ']").serve(&["--no-bundled"]);
    assert_eq!(client.call_ok("read_file", json!({ "file_path": file })), "alpha");
    assert_eq!(client.call_ok("setting", json!({ "key": "TZ" })), "UTC");
}
