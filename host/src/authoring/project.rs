//! A plugin's source folder.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::{Language, Sources, scaffold, toolchains};

pub struct Project {
    pub folder: PathBuf,
    language: Language,
}

/// What the language's own manifest says of the plugin.
#[derive(Deserialize)]
pub struct Identity {
    pub name: String,
    /// Cargo lets these two be inherited from a workspace, so they need not be text.
    #[serde(default)]
    pub version: Value,
    #[serde(default)]
    pub description: Value,
}

impl Project {
    pub fn open(folder: &Path) -> Result<Self> {
        let folder = dunce::canonicalize(folder).with_context(|| format!("cannot open {}", folder.display()))?;
        let has = |file: &str| folder.join(file).is_file();
        let candidates = Language::ALL.into_iter().filter(|language| has(language.manifest()));
        let Some(language) = candidates.min_by_key(|language| !has(language.main_source())) else {
            bail!(
                "{} is not a plugin project: it has no Cargo.toml, pyproject.toml or package.json. Pass the \
                 project's folder, or create a project with `cubby new NAME`.",
                folder.display()
            );
        };
        ensure!(
            language == Language::Rust || has(language.main_source()),
            "{} is not a plugin project: it has no {}. Create a project with `cubby new NAME`.",
            folder.display(),
            language.main_source()
        );
        Ok(Self { folder, language })
    }

    /// Returns the component's path. A failed build leaves the last good one in place.
    pub fn build(&self) -> Result<PathBuf> {
        let identity = self.identity()?;
        let output = self.output(&identity)?;
        self.restore_sdk()?;
        let dist = self.folder.join("dist");
        fs::create_dir_all(&dist).with_context(|| format!("cannot create {}", dist.display()))?;
        let scratch = tempfile::Builder::new().prefix(".build").tempdir_in(&dist)?;
        let built = scratch.path().join("plugin.wasm");
        _ = writeln!(io::stderr(), "Building {}", self.folder.display());
        match self.language {
            Language::Rust => toolchains::cargo(&self.folder, &built)?,
            Language::Python => toolchains::componentize_py(&self.folder, &identity, scratch.path(), &built)?,
            Language::Js => toolchains::jco(&self.folder, scratch.path(), &built)?,
        }
        fs::rename(&built, &output).with_context(|| format!("cannot write {}", output.display()))?;
        Ok(output)
    }

    /// Cargo knows best what is stale. The other two tools start from nothing each time.
    pub fn build_if_changed(&self) -> Result<PathBuf> {
        let output = self.output(&self.identity()?)?;
        if self.language != Language::Rust && Sources::of(&self.folder).are_older_than(&output) {
            return Ok(output);
        }
        self.build()
    }

    fn identity(&self) -> Result<Identity> {
        let path = self.folder.join(self.language.manifest());
        let read = || -> Result<Identity> {
            let text = fs::read_to_string(&path)?;
            let text = text.trim_start_matches('\u{feff}');
            let fields = match self.language {
                Language::Rust => toml_edit::de::from_str::<Value>(text)?["package"].take(),
                Language::Python => toml_edit::de::from_str::<Value>(text)?["project"].take(),
                Language::Js => serde_json::from_str(text)?,
            };
            serde_json::from_value(fields).ok().context("the package name is missing")
        };
        read().with_context(|| format!("cannot use {}", path.display()))
    }

    fn output(&self, identity: &Identity) -> Result<PathBuf> {
        let unscoped = identity.name.rsplit(['/', '\\']).next().unwrap_or_default();
        let name = unscoped.trim_start_matches("cubby-plugin-");
        ensure!(!name.is_empty(), "the package name is missing from {}", self.language.manifest());
        Ok(self.folder.join("dist").join(format!("{name}.wasm")))
    }

    /// A Rust project may get the SDK from elsewhere, or do without.
    fn restore_sdk(&self) -> Result<()> {
        let manifest = fs::read_to_string(self.folder.join(self.language.manifest()))?;
        let is_used = self.language != Language::Rust || manifest.contains("path = \"sdk\"");
        if is_used && !self.folder.join("sdk").exists() {
            _ = writeln!(io::stderr(), "Writing the SDK of Cubby {} to sdk/", env!("CARGO_PKG_VERSION"));
            scaffold::write_sdk(&self.folder, self.language)?;
        }
        Ok(())
    }
}
