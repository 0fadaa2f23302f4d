//! The paths that no grant may reach, since a plugin could use them to grant itself more.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::clients::{PROJECT_CONFIG_FILES, user_config_files};
use super::{Config, Options, SecretSource, paths};

const CLIENT_CONFIG: &str = "an MCP client's config";

#[derive(Debug, Default)]
pub struct Protected {
    guards: Vec<Guard>,
    secrets: Vec<SecretSource>,
}

#[derive(Debug)]
struct Guard {
    path: PathBuf,
    what: &'static str,
    writes_only: bool,
}

impl Protected {
    pub fn new(options: &Options, config: &Config) -> Self {
        let mut guards = Vec::new();
        let mut guard = |path: &Path, what, writes_only| {
            // Both where it leads and, if it is a link, the link: replacing either would do.
            let link = path.parent().zip(path.file_name()).map(|(folder, name)| paths::real(folder).join(name));
            let target = paths::real(path);
            let link = link.filter(|link| *link != target);
            guards.extend([target].into_iter().chain(link).map(|path| Guard { path, what, writes_only }));
        };
        guard(options.home.root(), "Cubby's own folder", false);
        guard(&options.home.data(), "plugins' data", false);
        guard(&options.home.cache(), "Cubby's cache", false);
        guard(&options.home.config(), "Cubby's config", false);
        guard(&options.config_file, "Cubby's config", false);
        config.secret_files().for_each(|file| guard(file, "a secret's file", false));
        options.secret_files.iter().for_each(|file| guard(file, "a secret's file", false));
        if cfg!(unix) {
            guard(Path::new("/proc"), "the system's processes", false);
            guard(Path::new("/dev"), "the system's devices", false);
        }
        std::env::current_exe().iter().for_each(|binary| guard(binary, "Cubby's binary", true));
        options.plugin_folders.iter().for_each(|folder| guard(folder, "a plugins folder", true));
        user_config_files().iter().for_each(|file| guard(file, CLIENT_CONFIG, true));
        Self { guards, secrets: config.secret_sources().cloned().collect() }
    }

    /// Letter case is ignored, as Windows ignores it.
    pub fn holds_a_secret(&self, variable: &str) -> bool {
        self.secrets
            .iter()
            .any(|source| matches!(source, SecretSource::Env(name) if name.eq_ignore_ascii_case(variable)))
    }

    /// Says why a grant of this real path is refused, if it is.
    pub fn check(&self, path: &Path, write: bool) -> Result<(), String> {
        let overlaps = |guard: &&Guard| guard.path.starts_with(path) || path.starts_with(&guard.path);
        if let Some(guard) = self.guards.iter().filter(|guard| write || !guard.writes_only).find(overlaps) {
            return Err(format!("it overlaps {} ({})", guard.what, guard.path.display()));
        }
        if write {
            let mut inside = PROJECT_CONFIG_FILES.iter().map(|file| path.join(file)).filter(|file| file.exists());
            if let Some(file) = inside.next().or_else(|| Self::is_project_config(path).then(|| path.to_owned())) {
                return Err(format!("it overlaps {CLIENT_CONFIG} ({})", file.display()));
            }
        }
        Ok(())
    }

    /// Whether an editor would start servers from this file, or from one in this folder. Any
    /// folder may be opened as a project, so this holds wherever the path is.
    pub fn is_project_config(path: &Path) -> bool {
        // As Windows reads names: in any case, with no stream after a colon and no dot or space at the end.
        let plain = |name: &OsStr| {
            name.to_string_lossy().split(':').next().unwrap_or_default().trim_end_matches(['.', ' ']).to_lowercase()
        };
        let path: PathBuf = path.iter().map(plain).collect();
        let names = PROJECT_CONFIG_FILES.iter().flat_map(|file| Path::new(file).ancestors());
        names.filter(|name| !name.as_os_str().is_empty()).any(|name| path.ends_with(name))
    }
}
