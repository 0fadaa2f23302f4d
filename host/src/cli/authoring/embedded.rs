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
    "js/sdk/build/bundle.mjs",
    "js/sdk/build/describe.mjs",
    "js/sdk/build/schema.mjs",
    "js/sdk/src/access.ts",
    "js/sdk/src/call.ts",
    "js/sdk/src/content.ts",
    "js/sdk/src/description.ts",
    "js/sdk/src/entry.ts",
    "js/sdk/src/errors.ts",
    "js/sdk/src/fs.ts",
    "js/sdk/src/host.d.ts",
    "js/sdk/src/http.ts",
    "js/sdk/src/index.ts",
    "js/sdk/src/plugin.ts",
    "js/sdk/src/stack.ts",
    "js/sdk/src/store.ts",
    "js/sdk/wit/deps/filesystem.wit",
    "js/sdk/wit/world.wit",
    "python/basic/src/plugin.py",
    "python/http/src/plugin.py",
    "python/project/pyproject.toml.in",
    "python/sdk/cubby_sdk/__init__.py",
    "python/sdk/cubby_sdk/_access.py",
    "python/sdk/cubby_sdk/_content.py",
    "python/sdk/cubby_sdk/_docs.py",
    "python/sdk/cubby_sdk/_errors.py",
    "python/sdk/cubby_sdk/_exports.py",
    "python/sdk/cubby_sdk/_plugin.py",
    "python/sdk/cubby_sdk/_snapshot.py",
    "python/sdk/cubby_sdk/_types.py",
    "python/sdk/cubby_sdk/_wasi_http.py",
    "python/sdk/cubby_sdk/call.py",
    "python/sdk/cubby_sdk/http.py",
    "python/sdk/cubby_sdk/store.py",
    "python/sdk/wit/deps/clocks.wit",
    "python/sdk/wit/deps/http.wit",
    "python/sdk/wit/deps/io.wit",
    "python/sdk/wit/world.wit",
    "rust/basic/src/lib.rs",
    "rust/http/src/lib.rs",
    "rust/project/Cargo.toml.in",
    "rust/project/rustfmt.toml.in",
    "shared/basic/tests.toml",
    "shared/http/tests.toml",
    "shared/project/README.md.in",
    "shared/project/gitignore",
];

#[test]
fn every_file_on_disk_is_embedded() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    for (folder, embedded) in [(root.join("wit"), WIT), (root.join("host/templates"), TEMPLATES)] {
        for path in super::Sources::of(&folder).paths().filter(|path| !path.ends_with("ruff.toml")) {
            assert!(embedded.iter().any(|(name, _)| folder.join(name) == path), "embed {}", path.display());
        }
    }
}
