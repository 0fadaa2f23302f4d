//! Where Cubby's runtime departs from the engine's published sources.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

struct Edit {
    file: &'static str,
    /// Must occur exactly once, so that a new version of the engine cannot drop an edit unnoticed.
    find: &'static str,
    replace: &'static str,
}

const EDITS: &[Edit] = &[
    // An export returns as soon as it has its result. A server's timers and requests stay pending in one event loop,
    // which the next export resumes.
    Edit { file: "src/internal/p2.rs", find: "drain_and_idle(js_state).await;\n        result", replace: "result" },
    Edit {
        file: "edited/wstd/src/runtime/block_on.rs",
        find: "let reactor = Reactor::new();",
        replace: "thread_local!(static KEPT: Reactor = Reactor::new());
            let reactor = KEPT.with(Reactor::clone);",
    },
    Edit {
        file: "edited/wstd/src/runtime/block_on.rs",
        find: "    loop {",
        replace: "    while !root_task.is_finished() {",
    },
    // These two put `hooks.rs` in place.
    Edit {
        file: "src/internal/mod.rs",
        find: "pub(crate) mod module_loading;",
        replace: "pub(crate) mod hooks; pub(crate) mod module_loading;",
    },
    Edit {
        file: "src/internal/module_loading.rs",
        find: "rt.set_loader(resolver, loader).await;",
        replace: "use super::hooks::AdapterModules;
            rt.set_loader((AdapterModules, resolver), (AdapterModules, loader)).await;
            ctx.with(|ctx| super::hooks::install(&ctx).expect(\"a global can be set\")).await;",
    },
    // Writing the facade of every built-in module at each start takes 100 ms, and a server imports few of them.
    Edit {
        file: "src/builtin/sync_exports.rs",
        find: "let facade = cached_facade_source(name, &implementation, exports_source);",
        replace: "let facade = move || facade_source(name, &implementation_name(name), exports_source);
            crate::internal::hooks::defer(name, Box::new(facade));",
    },
    Edit {
        file: "src/builtin/sync_exports.rs",
        find: "fn cached_facade_source",
        replace: "#[expect(dead_code)] fn cached_facade_source",
    },
    Edit { file: "src/builtin/sync_exports.rs", find: ".with_module(name, facade)", replace: "" },
    // These three scans of each ES module only reword errors that QuickJS raises anyway. They take time that grows
    // with the square of a file's size, and they refuse some valid minified code.
    Edit {
        file: "src/internal/module_loading.rs",
        find: "esm_file_preflight_error_module_source(source, preflight_mode, raw_cjs_global_messages)\n",
        replace: "None::<String>\n",
    },
    Edit {
        file: "src/internal/module_loading.rs",
        find: "cjs_named_import_error_module_source(ctx, &fs_abs_path, source)",
        replace: "None::<String>",
    },
    Edit {
        file: "src/internal/module_loading.rs",
        find: "let has_top_level_await = source_has_top_level_await(source, true);",
        replace: "let has_top_level_await = false;",
    },
    // The scans that remain look behind by reading the file again from its start.
    Edit {
        file: "src/internal/module_loading.rs",
        find: "fn previous_significant_code_byte(source: &str, pos: usize) -> Option<u8> {",
        replace: "fn previous_significant_code_byte(source: &str, pos: usize) -> Option<u8> {
            if let Some(byte) = super::hooks::plain_last_byte(&source[..pos]) {
                return Some(byte);
            }",
    },
    Edit {
        file: "src/builtin/timeout.js",
        find: "import * as timeoutNative from '__wasm_rquickjs_builtin/timeout_native'",
        replace: include_str!("../../timer-queue.js"),
    },
    // One pending timer is enough to wake the queue of `nextTick`. The engine sets another each time it drains it.
    Edit { file: "src/builtin/process.js", find: "    __nextTickWakeupScheduled = false;\n", replace: "" },
    Edit {
        file: "src/builtin/process.js",
        find: "function __nextTickWakeup() {",
        replace: "function __nextTickWakeup() { __nextTickWakeupScheduled = false;",
    },
    // `await` bypasses `Promise.prototype.then`, so AsyncLocalStorage needs a hook to follow it.
    Edit {
        file: "edited/rquickjs-sys/quickjs/quickjs.c",
        find: "        rd->handler = js_dup(handler);\n",
        replace: r#"
        rd->handler = js_dup(handler);
        if (JS_IsUndefined(cap_resolving_funcs[0]) && !JS_IsUndefined(handler)) {
            JSValue hook = JS_GetPropertyStr(ctx, ctx->global_obj, "__cubby_bindAwait");
            if (JS_IsFunction(ctx, hook)) {
                JSValue bound = JS_Call(ctx, hook, JS_UNDEFINED, 1, &handler);
                if (JS_IsException(bound))
                    JS_FreeValue(ctx, JS_GetException(ctx));
                else
                    set_value(ctx, &rd->handler, bound);
            }
            JS_FreeValue(ctx, hook);
        }
"#,
    },
];

pub fn apply(folder: &Path) -> Result<()> {
    for edit in EDITS {
        let path = folder.join(edit.file);
        let source = fs::read_to_string(&path).with_context(|| format!("cannot read {}", edit.file))?;
        let count = source.matches(edit.find).count();
        ensure!(count == 1, "{} holds {:?} {count} times, and an edit expects it once", edit.file, edit.find);
        fs::write(&path, source.replace(edit.find, edit.replace))?;
    }
    Ok(())
}
