//! What `cubby new` writes, carried in the binary.

macro_rules! embed {
    ($folder:literal: $($path:literal,)*) => {
        &[$(($path, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), $folder, $path)))),*]
    };
}

/// `cargo xtask sdk` writes it.
pub const RUST_SDK: &[u8] = include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/plugins/dist/rust-sdk.tar"));

pub const WIT: &[(&str, &str)] = embed!["/wit/": "exports.wit", "imports.wit", "types.wit", "worlds.wit",];

pub const TEMPLATES: &[(&str, &str)] = embed!["/host/templates/":
    "js/basic/src/plugin.ts",
    "js/http/src/plugin.ts",
    "js/project/package.json.in",
    "js/project/tsconfig.json",
    "python/basic/src/plugin.py",
    "python/http/src/plugin.py",
    "python/project/pyproject.toml.in",
    "rust/basic/src/lib.rs",
    "rust/http/src/lib.rs",
    "rust/project/Cargo.toml.in",
    "rust/project/rustfmt.toml.in",
    "shared/basic/tests.toml",
    "shared/http/tests.toml",
    "shared/project/README.md.in",
    "shared/project/gitignore",
];

/// The Python and TypeScript SDKs, without the files that only their packages need. A project gets `WIT` too.
pub const SDKS: &[(&str, &str)] = embed!["/sdk/":
    "js/build/bundle.mjs",
    "js/build/describe.mjs",
    "js/build/forms.mjs",
    "js/build/node-modules.mjs",
    "js/build/schema.mjs",
    "js/src/access.ts",
    "js/src/ask.ts",
    "js/src/call.ts",
    "js/src/completions.ts",
    "js/src/content.ts",
    "js/src/description.ts",
    "js/src/dialogue.ts",
    "js/src/entry.ts",
    "js/src/errors.ts",
    "js/src/fs.ts",
    "js/src/host.d.ts",
    "js/src/http.ts",
    "js/src/index.ts",
    "js/src/locales.ts",
    "js/src/offers.ts",
    "js/src/plugin.ts",
    "js/src/redirects.ts",
    "js/src/sha256.ts",
    "js/src/stack.ts",
    "js/src/standard-schema.ts",
    "js/src/store.ts",
    "js/src/wire.ts",
    "js/wit/deps/cli.wit",
    "js/wit/deps/filesystem.wit",
    "js/wit/world.wit",
    "python/cubby_sdk/__init__.py",
    "python/cubby_sdk/_access.py",
    "python/cubby_sdk/_adapters/__init__.py",
    "python/cubby_sdk/_adapters/for_asyncio.py",
    "python/cubby_sdk/_adapters/for_http_client.py",
    "python/cubby_sdk/_adapters/for_httpx.py",
    "python/cubby_sdk/_adapters/for_requests.py",
    "python/cubby_sdk/_adapters/for_socket.py",
    "python/cubby_sdk/_adapters/for_urllib3.py",
    "python/cubby_sdk/_adapters/for_zoneinfo.py",
    "python/cubby_sdk/_adapters/headers.py",
    "python/cubby_sdk/_content.py",
    "python/cubby_sdk/_dialogue.py",
    "python/cubby_sdk/_docs.py",
    "python/cubby_sdk/_errors.py",
    "python/cubby_sdk/_event_loop.py",
    "python/cubby_sdk/_exports.py",
    "python/cubby_sdk/_kept_files.py",
    "python/cubby_sdk/_plugin.py",
    "python/cubby_sdk/_snapshot.py",
    "python/cubby_sdk/_source_files.py",
    "python/cubby_sdk/_types.py",
    "python/cubby_sdk/_wasi_http.py",
    "python/cubby_sdk/_wire.py",
    "python/cubby_sdk/ask.py",
    "python/cubby_sdk/call.py",
    "python/cubby_sdk/http.py",
    "python/cubby_sdk/py.typed",
    "python/cubby_sdk/store.py",
    "python/wit/deps/clocks.wit",
    "python/wit/deps/http.wit",
    "python/wit/deps/io.wit",
    "python/wit/world.wit",
];

#[test]
fn every_file_on_disk_is_embedded() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = [("wit", "", WIT), ("host/templates", "", TEMPLATES), ("sdk", "js", SDKS), ("sdk", "python", SDKS)];
    let not_for_projects = ["ruff.toml", "pyproject.toml", "package.json", "LICENSE"];
    for (base, below, embedded) in folders {
        let base = root.join(base);
        let copy_of_wit = base.join(below).join("wit/deps/cubby");
        for path in super::Sources::of(&base.join(below)).paths() {
            if path.starts_with(&copy_of_wit) || not_for_projects.iter().any(|name| path.ends_with(name)) {
                continue;
            }
            assert!(embedded.iter().any(|(name, _)| base.join(name) == path), "embed {}", path.display());
        }
    }
}
