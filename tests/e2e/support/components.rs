//! Small components in WebAssembly's text format, for what Rust cannot be made to do.

/// A component whose one tool, `name`, runs `body` and returns the number that it leaves.
pub fn with_function(name: &str, module_items: &str, body: &str) -> Vec<u8> {
    wat::parse_str(format!(
        r#"(component
            (core module $m {module_items} (func (export "f") (result i32) {body}))
            (core instance $i (instantiate $m))
            (func (export "{name}") (result u32) (canon lift (core func $i "f"))))"#
    ))
    .unwrap()
}

/// A component whose one tool, `name`, returns `number`.
pub fn constant(name: &str, number: u32) -> Vec<u8> {
    with_function(name, "", &format!("i32.const {number}"))
}

/// A component whose one tool, `name`, hands the host 24 MiB `count` times, with no loop.
pub fn row_of_host_calls(name: &str, count: usize) -> Vec<u8> {
    let calls = "(call $changed (i32.const 0) (i32.const 25165824))".repeat(count);
    wat::parse_str(format!(
        r#"(component
            (import "cubby:plugin/call@1.0.0" (instance $call (export "list-changed" (func (param "kind" string)))))
            (core module $storage (memory (export "memory") 400))
            (core instance $storage (instantiate $storage))
            (alias core export $storage "memory" (core memory $memory))
            (core func $changed (canon lower (func $call "list-changed") (memory $memory)))
            (core module $m
                (import "host" "changed" (func $changed (param i32 i32)))
                (func (export "f") (result i32) {calls} i32.const 1))
            (core instance $i (instantiate $m (with "host" (instance (export "changed" (func $changed))))))
            (func (export "{name}") (result u32) (canon lift (core func $i "f"))))"#
    ))
    .unwrap()
}
