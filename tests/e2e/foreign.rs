//! Components that know nothing of Cubby.

use serde_json::{Value, json};

use crate::support::{Client, Scratch, assert_has, components};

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

#[test]
fn a_feature_that_cubby_does_not_run_is_named() {
    let scratch = Scratch::new();
    let in_core = |items: &str, body: &str| components::with_function("run", items, body);
    let lifts_async = r#"(component
        (core module $m
            (func (export "f") (result i32) i32.const 0)
            (func (export "callback") (param i32 i32 i32) (result i32) i32.const 0))
        (core instance $i (instantiate $m))
        (func (export "run") async (canon lift (core func $i "f") async (callback (core func $i "callback")))))"#;
    for (component, feature) in [
        (in_core("(tag $e)", "(block $caught (try_table (catch $e $caught) throw $e)) i32.const 1"), "exceptions"),
        (in_core("(tag $e)", "try throw $e catch $e end i32.const 1"), "exceptions"),
        (in_core("(type $s (struct (field i32)))", "(struct.get $s 0 (struct.new $s (i32.const 1)))"), "(GC)"),
        (in_core("(memory 1 1 shared)", "(i32.atomic.load (i32.const 0))"), "threads"),
        (wat::parse_str(lifts_async).unwrap(), "async"),
    ] {
        scratch.write("theirs.wasm", component);
        let error = scratch.run(&["add", "theirs.wasm"]).failure();
        assert_has(&error, &[feature, "which Cubby does not run"]);
        assert!(!error.contains("corrupt"), "{error}");
    }
    scratch.write("theirs.wasm", in_core("", "f32.const 1"));
    assert_has(&scratch.run(&["add", "theirs.wasm"]).failure(), &["corrupt"]);
}

#[test]
fn wasi_logging_reaches_the_client() {
    let scratch = Scratch::new();
    let mut client = scratch.install("portable").serve(&["--no-bundled"]);
    client.result("logging/setLevel", json!({"level": "debug"}));
    client.call_ok("warn", json!({"message": "low on ink"}));
    let line = client.notification("notifications/message");
    assert_has(&line.to_string(), &["\"warning\"", "printer: low on ink"]);
}

#[test]
fn wasi_keyvalue_keeps_each_bucket_apart_in_the_plugins_own_store() {
    let scratch = Scratch::new();
    let mut client = scratch.install("portable").serve(&["--no-bundled"]);
    client.call_ok("put", json!({"bucket": "a", "key": "b/c", "value": "one"}));
    client.call_ok("put", json!({"bucket": "a/b", "key": "c", "value": "two"}));
    assert_eq!(client.call_ok("add", json!({"bucket": "a", "key": "n", "delta": 5})), "4");
    assert_has(&client.call_error("add", json!({"bucket": "a", "key": "b/c", "delta": 1})), &["not an integer"]);
    client.call_ok("fill", json!({"bucket": "many", "count": 1001}));
    client.close();

    let mut client = scratch.serve(&["--no-bundled"]);
    let mut dump =
        |bucket: &str| -> Value { serde_json::from_str(&client.call_ok("dump", json!({"bucket": bucket}))).unwrap() };
    assert_eq!(dump("a"), json!(["b/c=one", "n=4"]));
    assert_eq!(dump("a/b"), json!(["c=two"]));
    assert_eq!(dump("many").as_array().unwrap().len(), 1001);
    client.call_ok("clear", json!({"bucket": "a"}));
    assert_eq!(client.call_ok("dump", json!({"bucket": "a"})), "[]");

    let other = ["call", "--only", "other", "dump", "bucket=a/b"];
    assert_eq!(scratch.install_as("portable", "other").run(&other).success(), "[]\n");
}
