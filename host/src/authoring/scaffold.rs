//! Writes a new project, and the SDK that it carries.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::embedded::{RUST_SDK, SDKS, TEMPLATES, WIT};
use super::{Language, Template};
use crate::install::is_bundled;

const MAX_NAME_LENGTH: usize = 40;

/// Files by their paths in the project.
type Files = Vec<(PathBuf, String)>;

pub fn create(folder: &Path, language: Language, template: Template) -> Result<()> {
    let absolute = dunce::canonicalize(folder).unwrap_or_else(|_| folder.into());
    let name = absolute.file_name().unwrap_or_default().to_string_lossy();
    check_name(&name)?;
    let mut files = project_files(&name, language, template);
    files.extend(sdk_files(language)?);
    write_new(folder, files)
}

pub fn write_sdk(folder: &Path, language: Language) -> Result<()> {
    write_new(folder, sdk_files(language)?)
}

/// Writes all of the files or none, and replaces nothing. The folder may hold others, such as `.git` or a licence.
fn write_new(folder: &Path, files: Files) -> Result<()> {
    let tops: BTreeSet<PathBuf> = files.iter().filter_map(|(path, _)| Some(folder.join(path.iter().next()?))).collect();
    for top in &tops {
        ensure!(
            top.symlink_metadata().is_err(),
            "{} already exists. Pick another name, or move it away.",
            top.display()
        );
    }
    let existed = folder.exists();
    let outcome = write(folder, files);
    if outcome.is_err() {
        for top in &tops {
            _ = if top.is_dir() { fs::remove_dir_all(top) } else { fs::remove_file(top) };
        }
        if !existed {
            _ = fs::remove_dir(folder);
        }
    }
    outcome
}

/// The name must suit Cubby, and also cargo, pip and npm.
fn check_name(name: &str) -> Result<()> {
    let is_valid = name.len() <= MAX_NAME_LENGTH
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && !name.ends_with(['-', '_'])
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_'));
    ensure!(
        is_valid,
        "{name:?} is not a valid plugin name. Use up to {MAX_NAME_LENGTH} lower-case letters, digits, `-` and `_`, \
         starting with a letter, as in `my-tools`."
    );
    ensure!(
        name != "cubby" && !is_bundled(name),
        "Cubby itself uses the name {name}. Pick another, such as my-{name}."
    );
    Ok(())
}

fn project_files(name: &str, language: Language, template: Template) -> Files {
    let (kind, description, commands) = match template {
        Template::Basic => ("basic", "Greets people", "cubby call greet name=Ada"),
        Template::Http => (
            "http",
            "Lists a repository's issues",
            "cubby grant {{name}}   # asks before it allows the host and the token\n\
             cubby call list_issues owner=rust-lang repo=rust",
        ),
    };
    let own = folder_of(language);
    let folders =
        ["shared/project".into(), format!("shared/{kind}"), format!("{own}/project"), format!("{own}/{kind}")];
    let fields = [("try", commands), ("name", name), ("description", description), ("source", language.main_source())];
    let fill = |text: &str| {
        fields.iter().fold(text.to_owned(), |text, (key, value)| text.replace(&format!("{{{{{key}}}}}"), value))
    };
    // Under their real names, cargo and git would take these files for the repository's own.
    let rename = |path: &str| path.trim_end_matches(".in").replace("gitignore", ".gitignore").into();
    folders
        .iter()
        .flat_map(|folder| files_in(TEMPLATES, folder))
        .map(|(path, text)| (rename(path), fill(text)))
        .collect()
}

fn sdk_files(language: Language) -> Result<Files> {
    let sdk = Path::new("sdk");
    if language == Language::Rust {
        let mut files = Files::new();
        for entry in tar::Archive::new(RUST_SDK).entries()? {
            let mut entry = entry?;
            let mut text = String::new();
            entry.read_to_string(&mut text)?;
            files.push((sdk.join(entry.path()?), text));
        }
        return Ok(files);
    }
    let layer = files_in(SDKS, folder_of(language)).map(|(path, text)| (sdk.join(path), text.into()));
    Ok(layer.chain(WIT.iter().map(|(name, text)| (sdk.join("wit/deps/cubby").join(name), text.to_string()))).collect())
}

fn folder_of(language: Language) -> &'static str {
    match language {
        Language::Rust => "rust",
        Language::Python => "python",
        Language::Js => "js",
    }
}

fn files_in<'a>(embedded: &'a [(&str, &str)], folder: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
    embedded.iter().filter_map(move |(path, text)| Some((path.strip_prefix(folder)?.strip_prefix('/')?, *text)))
}

fn write(folder: &Path, files: Files) -> Result<()> {
    for (path, text) in files {
        let path = folder.join(path);
        let written = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, text));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
