//! Chooses the file that a client's config names, which must still exist after a package manager cleans up.

use std::env::{self, consts::EXE_SUFFIX};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::copy;
use crate::cli::terminal;
use crate::config::Home;
use crate::paths;

/// Each marks a folder that a tool may delete whole: a cache, a Python virtual environment and a conda environment.
const DISPOSABLE_MARKERS: [&str; 3] = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];

pub enum Binary {
    /// The running binary, or a link to it.
    InPlace(PathBuf),
    /// Where a copy of the running binary goes.
    Copy(PathBuf),
}

impl Binary {
    /// A binary is copied unless it is on `PATH`, in a folder that no tool is known to delete.
    pub fn locate(home: &Home) -> Result<Self> {
        let running = env::current_exe().and_then(dunce::canonicalize).context("cannot find Cubby's own path")?;
        let copy = home.root().join("bin").join(format!("cubby{EXE_SUFFIX}"));
        if paths::real(&copy) == running {
            return Ok(Self::InPlace(copy));
        }
        let is_cargo_build = running.with_file_name(".cargo-lock").exists();
        if is_disposable(&running) && !is_cargo_build {
            return Ok(Self::Copy(copy));
        }
        // A link on PATH outlasts the file behind it, which a package manager moves with each upgrade.
        if let Some(link) = on_path(&running).into_iter().find(|link| !is_disposable(link)) {
            return Ok(Self::InPlace(link));
        }
        // Whoever runs a build in a checkout wants the client to run the next build too.
        Ok(if is_cargo_build { Self::InPlace(running) } else { Self::Copy(copy) })
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::InPlace(path) | Self::Copy(path) => path,
        }
    }

    /// Makes or upgrades the copy, if there is to be one. Returns whether a file was written.
    pub fn put_in_place(&self) -> Result<bool> {
        let Self::Copy(path) = self else { return Ok(false) };
        let Some(bytes) = copy::needed_at(path)? else { return Ok(false) };
        let is_upgrade = path.exists();
        copy::write(path, &bytes)?;

        let version = env!("CARGO_PKG_VERSION");
        let path = path.display();
        terminal::report(&if is_upgrade {
            format!("Replaced {path} with this binary, version {version}.")
        } else {
            format!(
                "Copied Cubby {version} to {path}, because the folder that it ran from may be deleted.\n\
                 To upgrade the copy, run `install` again from a newer package."
            )
        });
        Ok(true)
    }

    /// Says what `put_in_place` would do, and returns what it would return.
    pub fn preview(&self) -> Result<bool> {
        let Self::Copy(path) = self else { return Ok(false) };
        let is_needed = copy::needed_at(path)?.is_some();
        if is_needed {
            terminal::print(&format!("Without --dry-run, this binary would be copied to {}.", path.display()))?;
        }
        Ok(is_needed)
    }
}

/// The commands named `cubby` on `PATH` that are this file, or links to it.
pub fn on_path(file: &Path) -> Vec<PathBuf> {
    let file = paths::real(file);
    let commands = which::which_all("cubby").into_iter().flatten();
    commands.filter(|command| command.is_absolute() && paths::real(command) == file).collect()
}

/// Being on `PATH` is not enough, since npx, uvx and their like add their own folder for one command.
fn is_disposable(file: &Path) -> bool {
    let folder = paths::real(file.parent().unwrap_or(file));
    let is_marked = |folder: &Path| DISPOSABLE_MARKERS.iter().any(|marker| folder.join(marker).exists());
    folder.starts_with(paths::real(&env::temp_dir()))
        || folder.ancestors().any(|folder| folder.ends_with("node_modules") || is_marked(folder))
}
