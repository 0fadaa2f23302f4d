//! Generated from the WIT.

wasmtime::component::bindgen!({
    path: "wit",
    world: "cubby:plugin/configured-plugin",
    imports: {
        "cubby:plugin/store": async,
        "cubby:plugin/parallel.run": async | trappable,
    },
    exports: { default: async },
});

pub use self::cubby::plugin::{call, hosts, parallel, store, types};
pub use self::exports::cubby::plugin::{about, completions, configured, pieces, prompts, resources, tools};
