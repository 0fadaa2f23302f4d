//! Runs each language's own tool. Whatever it prints goes to stderr, so that stdout holds only the result.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::project::Identity;

const TARGET: &str = "wasm32-wasip2";
const GET_RUST: &str = "Install Rust from https://rustup.rs, then run `rustup target add wasm32-wasip2`.";
const GET_COMPONENTIZE_PY: &str = "Install it with `pip install 'componentize-py>=0.25'`.";
const GET_NODE: &str = "Install Node.js 22 or later from https://nodejs.org, then run `npm install` to get jco.";

pub fn cargo(project: &Path, output: &Path) -> Result<()> {
    let mut cargo = tool("cargo", project, GET_RUST)?;
    let libraries = run(tool("rustc", project, GET_RUST)?
        .args(["--print", "target-libdir", "--target", TARGET])
        .stdout(Stdio::piped()))?;
    ensure!(
        Path::new(libraries.trim()).is_dir(),
        "Rust's {TARGET} target is not installed. Install it with `rustup target add {TARGET}`."
    );
    let messages = run(cargo
        .args(["build", "--release", "--target", TARGET, "--message-format", "json-render-diagnostics"])
        .stdout(Stdio::piped()))?;
    // The project's own artifact comes after those of its dependencies.
    let artifacts = messages.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let built = artifacts
        .filter_map(|mut artifact| serde_json::from_value::<Vec<PathBuf>>(artifact["filenames"].take()).ok())
        .flatten()
        .find(|path| path.extension().is_some_and(|extension| extension == "wasm"))
        .context("cargo did not produce a component. Add `crate-type = [\"cdylib\"]` under `[lib]` in Cargo.toml.")?;
    fs::copy(&built, output).with_context(|| format!("cannot copy {}", built.display()))?;
    Ok(())
}

pub fn componentize_py(project: &Path, identity: &Identity, scratch: &Path, output: &Path) -> Result<()> {
    let environment = project.join(".venv");
    let own = environment.join(if cfg!(windows) { "Scripts" } else { "bin" }).join("componentize-py");
    let mut command = tool(own, project, "").or_else(|_| tool("componentize-py", project, GET_COMPONENTIZE_PY))?;
    if environment.is_dir() {
        // That is where it looks for the packages that the plugin imports.
        command.env("VIRTUAL_ENV", environment);
    }
    // A JSON string is also a Python one.
    let fields = [
        Some(identity.name.trim_start_matches("cubby-plugin-")),
        identity.version.as_str(),
        identity.description.as_str(),
    ];
    let fields = fields.map(|field| Value::from(field.unwrap_or_default()).to_string()).join(", ");
    // The project's SDK may be an older one, so it decides which exports there are.
    let entry = format!("from cubby_sdk._exports import *\nload({fields})\n");
    fs::write(scratch.join("cubby_entry.py"), entry)?;
    // The SDK runs in a sandbox that can neither start Git nor print, so a file goes each way.
    fs::write(scratch.join("cubby_ignored"), git_ignored(&project.join("src")))?;
    run(command
        .args(["--quiet", "--wit-path", "sdk/wit", "--world", "plugin", "componentize", "cubby_entry"])
        .args(["--python-path", "src", "--python-path", "sdk", "--python-path"])
        .arg(scratch)
        .arg("--output")
        .arg(output)
        .env("RUST_BACKTRACE", "0"))?;
    if let Ok(report) = fs::read(scratch.join("cubby_report")) {
        _ = io::stderr().write_all(&report);
    }
    Ok(())
}

/// The files in `folder` that Git ignores, each followed by a NUL. There are none without Git or a repository.
fn git_ignored(folder: &Path) -> Vec<u8> {
    let arguments = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard"];
    let output = Command::new("git").args(arguments).current_dir(folder).output();
    output.map(|output| output.stdout).unwrap_or_default()
}

pub fn jco(project: &Path, scratch: &Path, output: &Path) -> Result<()> {
    let mut node = tool("node", project, GET_NODE)?;
    let jco = project.join("node_modules/@bytecodealliance/jco/dist/jco.js");
    if !jco.exists() {
        _ = writeln!(io::stderr(), "Running `npm install`, to get jco and TypeScript");
        run(tool("npm", project, GET_NODE)?.args(["install", "--include=dev", "--no-audit", "--no-fund"]))?;
        ensure!(jco.exists(), "jco is not installed. Install it with `npm install --save-dev @bytecodealliance/jco`.");
    }
    // jco edits the WIT that it is given, when the code imports one of Node's modules.
    let wit = scratch.join("wit");
    copy_folder(&project.join("sdk/wit"), &wit)
        .context("cannot copy sdk/wit. Delete sdk/ and build again to recreate it")?;
    let printed = run(node
        .arg(jco)
        .args(["componentize", "sdk/src/entry.ts", "--bundle-config", "sdk/build/bundle.mjs"])
        .arg("--wit")
        .arg(wit)
        .args(["--world-name", "plugin", "--disable", "fetch-event", "--out"])
        .arg(output)
        .stdout(Stdio::piped()))?;
    // That line names a temporary file.
    for line in printed.lines().filter(|line| !line.contains("Successfully written")) {
        _ = writeln!(io::stderr(), "{line}");
    }
    Ok(())
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target)?;
        } else {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}

fn tool(name: impl AsRef<Path>, project: &Path, remedy: &str) -> Result<Command> {
    let name = name.as_ref();
    let path = which::which(name).ok().with_context(|| format!("{} is not on the PATH. {remedy}", name.display()))?;
    let mut command = Command::new(path);
    command.current_dir(project).stdin(Stdio::null()).stdout(io::stderr()).stderr(Stdio::inherit());
    Ok(command)
}

/// Returns what the tool printed, if that was piped.
fn run(command: &mut Command) -> Result<String> {
    let program = Path::new(command.get_program()).file_stem().unwrap_or_default().display().to_string();
    let output = command.output().with_context(|| format!("cannot start {program}"))?;
    ensure!(output.status.success(), "The build failed. See what {program} printed above.");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
