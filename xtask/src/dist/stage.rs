//! A temporary folder in which one package's files are laid out.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::TempDir;

use super::notices;
use crate::{root, sources};

pub const PLAIN: u32 = 0o644;
pub const EXECUTABLE: u32 = 0o755;

pub struct Stage(TempDir);

impl Stage {
    pub fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir().context("cannot create a temporary folder")?))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>, mode: u32) -> Result<()> {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
        set_mode(&path, mode)
    }

    pub fn write_json(&self, name: &str, value: &Value) -> Result<()> {
        self.write(name, format!("{value:#}\n"), PLAIN)
    }

    /// A relative `source` is in the repository.
    pub fn copy(&self, name: &str, source: impl AsRef<Path>, mode: u32) -> Result<()> {
        self.write(name, read(source)?, mode)
    }

    pub fn add_readme_and_licenses(&self) -> Result<()> {
        self.copy("README.md", "README.md", PLAIN)?;
        for (name, bytes) in licenses()? {
            self.write(&name, bytes, PLAIN)?;
        }
        Ok(())
    }
}

/// Cubby's licence, and those of the crates and runtimes in the binary, by file name.
pub fn licenses() -> Result<Vec<(String, Vec<u8>)>> {
    let mut licenses = vec![("LICENSE".to_owned(), read("LICENSE")?)];
    licenses.push(("crates.licenses.txt".to_owned(), notices::text()?.into()));
    for file in sources::files(&root().join("plugins/dist/runtimes"))? {
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if name.ends_with(".licenses.txt") {
            licenses.push((name, read(file)?));
        }
    }
    licenses.sort();
    Ok(licenses)
}

/// A relative path is in the repository.
pub fn read(path: impl AsRef<Path>) -> Result<Vec<u8>> {
    let path = root().join(path);
    fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) -> Result<()> {
    Ok(fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))?)
}

#[cfg(not(unix))]
fn set_mode(_: &Path, _: u32) -> Result<()> {
    Ok(())
}
