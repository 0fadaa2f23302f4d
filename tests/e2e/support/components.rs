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
