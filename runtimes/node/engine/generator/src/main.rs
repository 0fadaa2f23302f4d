//! `cubby-node-generator ROOT OUTPUT` writes the runtime's crate into OUTPUT, from the repository at ROOT.

mod edits;
mod manifest;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;
use wasm_rquickjs::{EmbeddingMode, JsModuleSpec, generate_wrapper_crate};

/// The dependencies that are built from an edited copy.
const EDITED_CRATES: [&str; 2] = ["rquickjs-sys", "wstd"];

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [root, output] = arguments.as_slice() else {
        bail!("usage: cubby-node-generator ROOT OUTPUT");
    };
    let draft = output.with_extension("draft");
    if draft.exists() {
        fs::remove_dir_all(&draft)?;
    }
    let written = write_crate(root, &draft)?;
    copy_changed(&written, output)
}

fn write_crate(root: &Path, draft: &Path) -> Result<PathBuf> {
    let engine = root.join("runtimes/node/engine");
    let wit = draft.join("wit");
    copy_changed(&engine.join("wit"), &wit)?;
    copy_changed(&root.join("wit"), &wit.join("deps/cubby"))?;

    let folder = draft.join("crate");
    let bootstrap = EmbeddingMode::EmbedFile(text(&engine.join("bootstrap.js"))?.into());
    let module = JsModuleSpec { name: "bootstrap".into(), mode: bootstrap };
    generate_wrapper_crate(text(&wit)?.into(), &[module], text(&folder)?.into(), None)?;

    let metadata = own_metadata()?;
    for name in EDITED_CRATES {
        copy_changed(&source_folder(&metadata, name)?, &folder.join("edited").join(name))?;
    }
    fs::copy(engine.join("hooks.rs"), folder.join("src/internal/hooks.rs"))?;
    edits::apply(&folder)?;
    manifest::adapt(&folder.join("Cargo.toml"), &EDITED_CRATES)?;
    fs::copy(engine.join("Cargo.lock"), folder.join("Cargo.lock"))?;
    Ok(folder)
}

fn own_metadata() -> Result<serde_json::Value> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(["metadata", "--locked", "--format-version=1"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    let output = cargo.output()?;
    ensure!(output.status.success(), "cargo metadata failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn source_folder(metadata: &serde_json::Value, name: &str) -> Result<PathBuf> {
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == name);
    let manifest = package.and_then(|package| package["manifest_path"].as_str());
    Ok(Path::new(manifest.with_context(|| format!("Cargo did not fetch {name}"))?).with_file_name(""))
}

/// Leaves equal files alone, so that Cargo rebuilds only what changed.
fn copy_changed(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let target = to.join(entry.path().strip_prefix(from)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(&target)?;
            continue;
        }
        let bytes = fs::read(entry.path())?;
        if fs::read(&target).ok().as_ref() != Some(&bytes) {
            fs::write(&target, bytes)?;
        }
    }
    Ok(())
}

fn text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))
}
