//! Which of a package's files `npx` would run.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::spec::Spec;
use super::tarball::{Files, inner_path};
use crate::text::{one_line, shell_word, shorten};

/// The file's path within the package. `manifest` is its `package.json`.
pub fn entry(spec: &Spec, manifest: &Value, files: &Files) -> Result<String> {
    let short_name = spec.package().rsplit('/').next().unwrap_or_default();
    let programs = programs(manifest, short_name);
    let Some(first) = programs.keys().next() else {
        bail!(
            "it has no program to run (no `bin` in its package.json), so it is not an MCP server. It may be a library"
        );
    };
    let are_aliases = programs.values().collect::<BTreeSet<_>>().len() == 1;
    let name = spec.program.as_deref().unwrap_or(if are_aliases { first } else { short_name });
    let Some(file) = programs.get(name) else {
        let names = one_line(&programs.keys().copied().collect::<Vec<_>>().join(", "));
        let example = Spec { program: Some(one_line(first)), ..spec.clone() }.to_string();
        bail!(
            "its programs are {}. Specify which one is the server, as in {}",
            shorten(&names, 500),
            shell_word(&example)
        );
    };
    let shown = shorten(&one_line(file), 200).into_owned();
    let path = inner_path(file).with_context(|| format!("the path of its program is outside the package: {shown}"))?;
    let code = files.get(&path).with_context(|| format!("its program, {shown}, is not in the package"))?;
    ensure!(is_javascript(code), "its program, {shown}, is not JavaScript, so it cannot run in the sandbox");
    Ok(path)
}

fn programs<'a>(manifest: &'a Value, short_name: &'a str) -> BTreeMap<&'a str, &'a str> {
    if let Some(file) = manifest["bin"].as_str() {
        return BTreeMap::from([(short_name, file)]);
    }
    let entries = manifest["bin"].as_object().into_iter().flatten();
    entries.filter_map(|(name, file)| Some((name.rsplit('/').next()?, file.as_str()?))).collect()
}

/// Rules out a native program, and a script for a shell or for Python.
fn is_javascript(code: &[u8]) -> bool {
    let start = String::from_utf8_lossy(&code[..code.len().min(256)]);
    let Some(interpreter) = start.lines().next().and_then(|line| line.strip_prefix("#!")) else {
        return !start.contains('\0');
    };
    !interpreter.split([' ', '/']).any(|word| matches!(word, "sh" | "bash" | "zsh") || word.starts_with("python"))
}
