//! The licences of the crates that go into the binary and its bundled plugins.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const HEADING: &str = "\
Cubby and its bundled plugins are built from the crates below. The list also has those that only build or test them.
";
const FILE_PREFIXES: [&str; 5] = ["LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE"];

/// It is the same for every platform, so it is gathered once.
pub fn text() -> Result<&'static str> {
    static TEXT: OnceLock<String> = OnceLock::new();
    if let Some(text) = TEXT.get() {
        return Ok(text);
    }
    let text = gather()?;
    Ok(TEXT.get_or_init(|| text))
}

fn gather() -> Result<String> {
    let output = crate::cargo().args(["metadata", "--locked", "--format-version", "1"]).output()?;
    ensure!(output.status.success(), "cargo metadata failed:\n{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout)?;
    let packages = metadata["packages"].as_array().context("cargo metadata lists no packages")?;

    let mut notices = format!("{HEADING}\n");
    let mut crates_by_text: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for package in packages.iter().filter(|package| !package["source"].is_null()) {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        notices += &format!("{} {}: {}\n", field("name"), field("version"), field("license"));
        for text in licence_texts(&Path::new(field("manifest_path")).with_file_name(""))? {
            crates_by_text.entry(text).or_default().insert(field("name"));
        }
    }
    for (text, crates) in crates_by_text {
        notices += &format!("\n==== {}\n\n{}\n", Vec::from_iter(crates).join(", "), text.trim());
    }
    Ok(notices)
}

fn licence_texts(folder: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        if entry.path().is_file() && FILE_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            texts.push(String::from_utf8_lossy(&fs::read(entry.path())?).into_owned());
        }
    }
    Ok(texts)
}
