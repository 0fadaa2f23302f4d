//! Turns the generated `Cargo.toml` into one that builds from crates.io alone, with the features that Cubby wants.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, value};

/// `logging` is left out because it sends `console` to a WASI interface, and `sqlite` because it needs a fork.
const FEATURES: [&str; 8] = ["p2", "fetch", "node-http", "crypto-full", "zlib", "brotli", "encoding", "timezone"];

/// Optional dependencies that exist only as forks in git.
const FORKS: [&str; 2] = ["rusqlite", "golem-websocket"];

/// Without `bindgen`, rquickjs uses the bindings that it ships, and the build needs no libclang.
const RQUICKJS_FEATURES: [&str; 5] = ["std", "futures", "loader", "macro", "disable-assertions"];

const PROFILE: &str = r#"
[release]
opt-level = "s"
lto = true
codegen-units = 1
panic = "abort"
strip = true

# The interpreter is where the time goes.
[release.package.rquickjs-sys]
opt-level = 3
"#;

pub fn adapt(path: &Path, edited_crates: &[&str]) -> Result<()> {
    let mut manifest: DocumentMut = fs::read_to_string(path)?.parse()?;
    manifest["features"]["default"] = value(Array::from_iter(FEATURES));
    manifest["dependencies"]["rquickjs"]["features"] = value(Array::from_iter(RQUICKJS_FEATURES));
    manifest["profile"] = PROFILE.parse::<DocumentMut>()?.as_item().clone();
    for fork in FORKS {
        remove_dependency(&mut manifest, fork)?;
    }

    // This replaces the patches from git. Those of rquickjs fix the freeing of a runtime, and Cubby never frees one.
    let mut patches = Table::new();
    for name in edited_crates {
        patches[name] = value(InlineTable::from_iter([("path", format!("edited/{name}"))]));
    }
    manifest["patch"]["crates-io"] = Item::Table(patches);
    Ok(fs::write(path, manifest.to_string())?)
}

fn remove_dependency(manifest: &mut DocumentMut, name: &str) -> Result<()> {
    let dependencies = manifest["dependencies"].as_table_mut().context("the crate has no dependencies")?;
    dependencies.remove(name).with_context(|| format!("the crate no longer depends on {name}"))?;
    let features = manifest["features"].as_table_mut().context("the crate has no features")?;
    for members in features.iter_mut().filter_map(|(_, members)| members.as_array_mut()) {
        members.retain(|member| !member.as_str().is_some_and(|member| member.contains(name)));
    }
    Ok(())
}
