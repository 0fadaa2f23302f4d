//! Builds `node.wasm`, the runtime that every npm server shares, and records what it was built from.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::plugins::{TARGET, erase_registries, rust_flags};
use crate::{root, sources};

/// What `cargo xtask plugins` calls it.
pub const NAME: &str = "node";

const ENGINE: &str = "runtimes/node/engine";
const OUTPUT: &str = "plugins/dist/runtimes/node.wasm";

/// QuickJS recurses for each JavaScript call and each level of imports, and the linker's default is 1 MiB.
const STACK_BYTES: usize = 8 << 20;

const NOTICE: &str = "\
node.wasm is built from wasm-rquickjs, which is under the Apache License 2.0, whose text is below.
runtimes/node/engine/generator/src/edits.rs lists Cubby's changes to it, to QuickJS and to wstd.
";

pub fn is_stale() -> Result<bool> {
    let output = root().join(OUTPUT);
    let recorded = fs::read_to_string(output.with_extension("sources")).unwrap_or_default();
    Ok(!output.exists() || recorded.trim() != sources_digest()?)
}

/// The WIT's comments are left out, so that rewording one needs no C compiler.
fn sources_digest() -> Result<String> {
    let mut files = sources::files(&root().join(ENGINE))?;
    files.retain(|file| !file.starts_with(root().join(ENGINE).join("generator/target")));
    files.extend(sources::files(&root().join("wit"))?);

    let mut hasher = Sha256::new();
    hasher.update(STACK_BYTES.to_string());
    for file in files {
        let is_wit = file.extension().is_some_and(|extension| extension == "wit");
        hasher.update(file.strip_prefix(root())?.to_string_lossy().replace('\\', "/"));
        for line in fs::read_to_string(&file)?.lines() {
            let is_wit_comment = is_wit && line.trim_start().starts_with("//");
            if !is_wit_comment {
                hasher.update(format!("{line}\n"));
            }
        }
    }
    Ok(hex::encode(hasher.finalize()))
}

pub fn build() -> Result<()> {
    ensure!(
        std::env::var_os("WASI_SDK").is_some(),
        "The Node runtime holds C, so building it needs WASI_SDK to name a wasi-sdk folder. See runtimes/node/README.md."
    );
    let work = crate::target_folder().join("node-runtime");
    let folder = generate(&work)?;
    let built = compile(&work, &folder)?;

    let mut bytes = fs::read(&built).with_context(|| format!("cannot read {}", built.display()))?;
    erase_registries(&mut bytes)?;
    let output = root().join(OUTPUT);
    fs::create_dir_all(output.with_file_name(""))?;
    fs::write(&output, &bytes)?;
    fs::write(output.with_extension("licenses.txt"), licence_notice(&folder)?)?;
    fs::write(output.with_extension("sources"), format!("{}\n", sources_digest()?))?;
    eprintln!("{OUTPUT}: {} KiB", bytes.len() / 1024);
    Ok(())
}

/// The generator's notice covers crates alone, so QuickJS's own licence goes before it.
fn licence_notice(folder: &Path) -> Result<String> {
    let quickjs = fs::read_to_string(folder.join("edited/rquickjs-sys/quickjs/LICENSE"))?;
    let crates = fs::read_to_string(folder.join("THIRD_PARTY_COMPONENT_LICENSES.txt"))?;
    Ok(format!("{NOTICE}\nQuickJS\n=======\n\n{quickjs}\n{crates}"))
}

/// Writes the runtime's crate, and gives its folder.
fn generate(work: &Path) -> Result<PathBuf> {
    let folder = work.join("crate");
    let status = crate::cargo()
        .args(["run", "--quiet", "--locked", "--example", "generator", "--manifest-path"])
        .arg(root().join(ENGINE).join("generator/Cargo.toml"))
        .args(["--".as_ref(), root(), &folder])
        .env("CARGO_TARGET_DIR", work.join("target"))
        .status()?;
    ensure!(status.success(), "the Node runtime's crate was not generated");
    Ok(folder)
}

fn compile(work: &Path, folder: &Path) -> Result<PathBuf> {
    let mut flags = rust_flags()?;
    flags.push(format!("--remap-path-prefix={}=node-runtime", work.display()));
    flags.push(format!("-Clink-arg=-zstack-size={STACK_BYTES}"));
    let status = crate::cargo()
        .args(["build", "--release", "--locked", "--target", TARGET])
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", work.join("target"))
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .status()?;
    ensure!(status.success(), "the Node runtime did not build. See runtimes/node/README.md.");
    Ok(work.join("target").join(TARGET).join("release/node.wasm"))
}
