//! Cubby's own folder.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::files::{create_private, remove_abandoned, temporary_file};
use crate::{paths, write_error};

/// `$CUBBY_HOME`, else `~/.cubby`.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    pub fn locate() -> Result<Self> {
        paths::cubby_home().map(Self).context("cannot find Cubby's folder. Set CUBBY_HOME to the folder to use")
    }

    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    /// Makes the folder and its `plugins`, for this user alone, since the cache holds native code.
    pub fn create(&self) -> Result<()> {
        create_private(&self.plugins()).with_context(|| format!("cannot create {}", self.plugins().display()))
    }

    /// Writes and deletes a small file in each folder that a server writes to.
    pub fn check_writable(&self) -> io::Result<()> {
        for folder in [self.data(), self.cache()] {
            create_private(&folder)?;
            temporary_file(&folder)?.write_all(b"\n").map_err(|error| write_error::explain(&folder, error))?;
        }
        Ok(())
    }

    /// Deletes what killed writes left behind.
    pub fn remove_abandoned_files(&self) {
        for folder in [self.0.clone(), self.plugins(), self.cache(), self.audit(), self.secrets()] {
            remove_abandoned(&folder);
        }
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn config(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    pub fn plugins(&self) -> PathBuf {
        self.0.join("plugins")
    }

    pub fn data(&self) -> PathBuf {
        self.0.join("data")
    }

    pub fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    pub fn audit(&self) -> PathBuf {
        self.data().join("audit")
    }

    /// Holds the secrets that were typed into `cubby grant`, and the tokens of `cubby login`.
    pub fn secrets(&self) -> PathBuf {
        self.data().join("secrets")
    }

    /// Each value gets a new name, so that no config ever pairs a new secret with an old host.
    pub fn new_secret_file(&self) -> Result<PathBuf> {
        Ok(self.secrets().join(format!("{:016x}", getrandom::u64()?)))
    }
}
