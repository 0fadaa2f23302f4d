//! What one plugin may do.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::path_grants::{PathGrant, PathGrants};
use super::protected::Overlap;
use super::{Denial, Grants, Network, Protected};
use crate::model::{AccessKind, AccessRequest, KEEP_STATE};
use crate::paths;

/// The default allows nothing.
#[derive(Clone, Debug, Default)]
pub struct Permissions {
    asked: Vec<AccessRequest>,
    protected: Arc<Protected>,
    paths: PathGrants,
    variables: Vec<String>,
    model: bool,
    roots: bool,
    state: bool,
    network: Network,
    refusals: Vec<String>,
}

/// Why a grant of a path has no effect.
#[derive(Debug, thiserror::Error)]
pub enum PathRefusal {
    #[error(transparent)]
    Protected(#[from] Overlap),
    #[error("{UNASKED}")]
    Unasked,
    #[error("it does not exist")]
    Missing,
    #[error("it is neither a regular file nor a folder")]
    SpecialFile,
    #[error(r"it is not an ordinary path on a local drive, such as C:\logs. Copy the files to a local drive")]
    NotPlain,
    #[error(transparent)]
    Io(std::io::Error),
}

impl Permissions {
    pub fn new(asked: &[AccessRequest], granted: &Grants, protected: &Arc<Protected>) -> Self {
        let mut this = Self { asked: asked.to_vec(), protected: protected.clone(), ..Self::default() };
        let reads = granted.read.iter().map(|path| (path, false));
        for (path, write) in reads.chain(granted.write.iter().map(|path| (path, true))) {
            match this.resolve_path(path, write) {
                Ok(grants) => {
                    for grant in grants {
                        this.paths.push(grant);
                    }
                }
                Err(reason) => this.refuse(&format!("{} {}", verb(write), path.display()), &reason.to_string()),
            }
        }
        for name in &granted.env {
            if protected.holds_a_secret(name) {
                this.refuse(&format!("see the variable {name}"), "it contains a secret, which no plugin may see");
            } else if this.asks(AccessKind::Env).any(|request| request.detail("name").is_none_or(|asked| asked == name))
            {
                this.variables.push(name.clone());
            } else {
                this.refuse(&format!("see the variable {name}"), UNASKED);
            }
        }
        this.model = granted.model && this.asks(AccessKind::Model).next().is_some();
        if granted.model && !this.model {
            this.refuse("ask a model", UNASKED);
        }
        this.state = granted.state && this.asks(AccessKind::State).next().is_some();
        if granted.state && !this.state {
            this.refuse(KEEP_STATE, UNASKED);
        }
        this.roots = granted.roots && this.asks_for_files();
        if granted.roots && !this.roots {
            this.refuse(Grants::ROOTS, UNASKED);
        }
        this.network = Network::new(asked, granted, |action, reason| this.refuse(action, reason));
        this
    }

    /// The grants that have an effect.
    pub fn held(&self) -> Grants {
        let paths =
            |write| self.paths().iter().filter(move |grant| grant.writable == write).map(|grant| grant.path.clone());
        Grants {
            read: paths(false).collect(),
            write: paths(true).collect(),
            hosts: self.network.hosts().to_vec(),
            secrets: self.network.secrets().iter().cloned().collect(),
            env: self.variables.clone(),
            model: self.model,
            roots: self.roots,
            state: self.state,
            ..Grants::default()
        }
    }

    pub fn protected(&self) -> &Protected {
        &self.protected
    }

    pub fn network(&self) -> &Network {
        &self.network
    }

    pub fn secret_request(&self, name: &str) -> Option<&AccessRequest> {
        self.asks(AccessKind::Secret).find(|request| request.names(name))
    }

    /// Each grant that has no effect, and why.
    pub fn refusals(&self) -> &[String] {
        &self.refusals
    }

    pub fn paths(&self) -> &[PathGrant] {
        self.paths.all()
    }

    pub fn asks_for_files(&self) -> bool {
        self.asks(AccessKind::Read).chain(self.asks(AccessKind::Write)).next().is_some()
    }

    pub fn keeps_state(&self) -> bool {
        self.state
    }

    /// Set if the plugin needs its state kept, and lacks the grant.
    pub fn state_denial(&self) -> Option<Denial> {
        let is_needed = self.asks(AccessKind::State).any(|request| !request.is_optional());
        let action = || format!("{KEEP_STATE}, so each call starts afresh");
        (is_needed && !self.state).then(|| Denial::grantable(action(), &["--state"]))
    }

    pub fn may_read_roots(&self) -> bool {
        self.roots
    }

    /// Says why a grant to read this path has no effect, if it has none.
    pub fn check_read(&self, path: &Path) -> Result<(), PathRefusal> {
        self.resolve_path(path, false).map(drop)
    }

    /// Adds a grant to read this path, less the parts that are granted already.
    pub(super) fn add_read(&mut self, path: &Path) -> Result<(), PathRefusal> {
        for grant in self.resolve_path(path, false)? {
            if self.path(&grant.real, false).is_none() {
                self.paths.push(grant);
            }
        }
        Ok(())
    }

    /// The names of the environment variables that the plugin sees.
    pub fn variables(&self) -> &[String] {
        &self.variables
    }

    /// The grant that covers an absolute path with no `..` in it, and the part of it below that.
    pub fn path<'a>(&self, path: &'a Path, write: bool) -> Option<(usize, &'a Path)> {
        self.paths.covering(path, write)
    }

    /// What to tell the user when [`Self::path`] finds no grant.
    pub fn path_denial(&self, path: &Path, write: bool) -> Denial {
        let action = format!("{} {}", verb(write), path.display());
        let real = paths::real(path);
        if let Err(reason) = self.protected.check(&real, write) {
            return Denial::absolute(action, reason.to_string());
        }
        if self.asked_within(&real, write).is_empty() {
            return Denial::unasked(action);
        }
        let is_missing_folder =
            |grant: &&PathGrant| !grant.is_folder && real.starts_with(&grant.real) && !grant.real.exists();
        if let Some(grant) = self.paths().iter().find(is_missing_folder) {
            return Denial::absolute(action, PathGrant::missing_folder_advice(&grant.path));
        }
        let to_grant = self.folder_to_suggest(path, write).unwrap_or(path);
        Denial::grantable(action, &[&format!("--{}", verb(write)), &to_grant.to_string_lossy()])
    }

    /// A file that does not exist cannot be granted for reading. A new file beside a granted one is most likely a
    /// temporary one, with another name each time.
    fn folder_to_suggest<'a>(&self, path: &'a Path, write: bool) -> Option<&'a Path> {
        let folder = path.parent().filter(|folder| folder.is_dir() && !path.exists())?;
        let is_near = |grant: &PathGrant| grant.path == folder || grant.path.parent() == Some(folder);
        let real = paths::real(folder);
        let is_grantable = self.protected.check(&real, write).is_ok() && self.asked_within(&real, write) == [real];
        (is_grantable && (!write || self.paths().iter().any(is_near))).then_some(folder)
    }

    pub fn model(&self) -> Result<(), Denial> {
        let action = "ask a model".to_owned();
        match (self.model, self.asks(AccessKind::Model).next()) {
            (true, _) => Ok(()),
            (false, Some(_)) => Err(Denial::grantable(action, &["--model"])),
            (false, None) => Err(Denial::unasked(action)),
        }
    }

    fn asks(&self, kind: AccessKind) -> impl Iterator<Item = &AccessRequest> {
        self.asked.iter().filter(move |request| request.kind == kind)
    }

    fn refuse(&mut self, action: &str, reason: &str) {
        self.refusals.push(format!("The grant to {action} has no effect: {reason}."));
    }

    fn resolve_path(&self, path: &Path, writable: bool) -> Result<Vec<PathGrant>, PathRefusal> {
        // A mapped drive resolves to a network share, where wasmtime-wasi cannot list, create or rename.
        let granted = paths::is_plain(path).then(|| paths::real(path));
        let granted = granted.filter(|real| paths::is_plain(real)).ok_or(PathRefusal::NotPlain)?;
        self.protected.check(&granted, writable)?;
        let parts = self.asked_within(&granted, writable);
        if parts.is_empty() {
            return Err(PathRefusal::Unasked);
        }
        let grant = |real: PathBuf| {
            let is_folder = match std::fs::metadata(&real) {
                Ok(found) if found.is_dir() || found.is_file() => found.is_dir(),
                Ok(_) => return Err(PathRefusal::SpecialFile),
                // A write grant may name a file that the plugin is yet to make.
                Err(_) if writable && real.parent().is_some_and(Path::is_dir) => false,
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Err(PathRefusal::Missing),
                Err(error) => return Err(PathRefusal::Io(error)),
            };
            let keeps_its_name = real == granted && paths::normalize(path) == path;
            Ok(PathGrant {
                path: if keeps_its_name { path.to_owned() } else { real.clone() },
                real,
                is_folder,
                writable,
            })
        };
        parts.into_iter().map(grant).collect()
    }

    /// The parts of a real path that the plugin asked for. Asking to write is asking to read.
    fn asked_within(&self, real: &Path, write: bool) -> Vec<PathBuf> {
        let mut parts = Vec::new();
        for request in self.asks(AccessKind::Write).chain(self.asks(AccessKind::Read).filter(|_| !write)) {
            let Some(asked) = request.detail("path") else { return vec![real.to_owned()] };
            let asked = paths::expand(Path::new(asked)).ok();
            let asked = asked.filter(|asked| asked.is_absolute() && paths::is_plain(asked));
            match asked.map(|asked| paths::real(&paths::normalize(&asked))) {
                Some(asked) if real.starts_with(&asked) => return vec![real.to_owned()],
                Some(asked) if asked.starts_with(real) => parts.push(asked),
                _ => {}
            }
        }
        parts
    }
}

const UNASKED: &str = "the plugin does not ask for it";

fn verb(write: bool) -> &'static str {
    if write { "write" } else { "read" }
}
