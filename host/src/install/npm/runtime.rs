//! The JavaScript runtime and the adapter that every npm server's plugin starts from. Both are inside the binary.

pub static COMPONENT: &[u8] = include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/plugins/dist/runtimes/node.wasm"));

/// Each file's path in the plugin's zip, and its contents.
pub static ADAPTER: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/adapter.rs"));
