//! The paths that no grant may reach, since a plugin could use them to grant itself more.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::client_files::{ClientFiles, Relation, relation_to};
use super::{KubeContext, SecretSource};
use crate::paths;

/// A plugin can nest folders thousands deep, and looking for links in each takes time.
const MAX_PROJECT_DEPTH: usize = 64;
const CLIENT_CONFIG: &str = "an MCP client's config";

#[derive(Debug, Default)]
pub struct Protected {
    guards: Vec<Guard>,
    project_configs: Vec<&'static str>,
    client_files: ClientFiles,
    secret_variables: Vec<String>,
}

/// Why a path cannot be granted.
#[derive(Debug, thiserror::Error)]
#[error("it overlaps {what} ({})", path.display())]
pub struct Overlap {
    what: &'static str,
    path: PathBuf,
}

#[derive(Debug)]
struct Guard {
    path: PathBuf,
    comparable: PathBuf,
    what: &'static str,
    writes_only: bool,
}

impl Protected {
    /// Keeps every grant away from this path. `what` names it for the user.
    pub fn guard(&mut self, path: &Path, what: &'static str) {
        self.add(path, what, false);
    }

    /// Keeps only write grants away from this path.
    pub fn guard_writes(&mut self, path: &Path, what: &'static str) {
        self.add(path, what, true);
    }

    /// Keeps write grants away from the file in which a client lists the user's servers.
    pub fn guard_client_config(&mut self, path: &Path) {
        self.guard_writes(path, CLIENT_CONFIG);
        self.guard_client_file(path.to_owned());
    }

    /// The same under any folder, by the file's path in a project.
    pub fn guard_project_config(&mut self, relative: &'static str) {
        self.project_configs.push(relative);
        self.guard_project_file(relative);
    }

    /// Keeps writes away from a file that a client starts commands from. Its folder can still be granted.
    pub fn guard_client_file(&mut self, path: PathBuf) {
        if let Some(second_path) = paths::on_data_volume(&path) {
            self.client_files.add_user_file(second_path);
        }
        self.client_files.add_user_file(path);
    }

    /// The same under any folder, by the file's path in a project.
    pub fn guard_project_file(&mut self, relative: &'static str) {
        self.client_files.add_project_file(relative);
    }

    pub fn guard_secret(&mut self, source: &SecretSource) {
        self.secret_variables.extend(source.variables().into_iter().map(String::from));
        for file in source.files() {
            self.guard(file, "a secret's file");
        }
        if let Some(command) = source.command() {
            if command.program.is_absolute() {
                self.guard_writes(&command.program, "a command that prints a secret");
            }
            for file in command.named_files() {
                self.guard(&file, "a file used by a command that prints a secret");
            }
        }
        if let SecretSource::Kubeconfig(login) = source
            && let Ok(context) = KubeContext::read(&login.files, Some(&login.context))
        {
            for file in context.secret_files() {
                self.guard(file, "a secret's file");
            }
            if let Some(file) = context.ca_file() {
                self.guard_ca(file);
            }
        }
    }

    /// Whoever can write it can pass for the server.
    pub fn guard_ca(&mut self, file: &Path) {
        self.guard_writes(file, "a CA certificate file");
    }

    /// Guards both where the path leads and, if it is a link, the link: replacing either would do.
    fn add(&mut self, path: &Path, what: &'static str, writes_only: bool) {
        let mut names = vec![paths::real(path), paths::real_up_to_name(path)];
        names.dedup();
        for name in names {
            let second_path = paths::on_data_volume(&name);
            for path in [name].into_iter().chain(second_path) {
                self.guards.push(Guard { comparable: paths::comparable(&path), path, what, writes_only });
            }
        }
    }

    /// Letter case is ignored, as Windows ignores it.
    pub fn holds_a_secret(&self, variable: &str) -> bool {
        self.secret_variables.iter().any(|name| name.eq_ignore_ascii_case(variable))
    }

    /// Says why this real path is out of every grant's reach, if it is.
    pub fn check(&self, path: &Path, write: bool) -> Result<(), Overlap> {
        let wanted = paths::comparable(path);
        let overlaps = |guard: &&Guard| guard.comparable.starts_with(&wanted) || wanted.starts_with(&guard.comparable);
        if let Some(guard) = self.guards.iter().filter(|guard| write || !guard.writes_only).find(overlaps) {
            return Err(Overlap { what: guard.what, path: guard.path.clone() });
        }
        if !write {
            return Ok(());
        }
        if let Some(file) = self.project_configs.iter().map(|file| path.join(file)).find(|file| file.exists()) {
            return Err(Overlap { what: CLIENT_CONFIG, path: file });
        }
        if self.is_client_file(path) {
            return Err(Overlap { what: CLIENT_CONFIG, path: path.to_owned() });
        }
        Ok(())
    }

    fn is_client_file(&self, path: &Path) -> bool {
        self.client_files.relation(path) == Some(Relation::Within)
    }

    /// Whether moving this real folder would take a link away from the client's file that it leads to.
    pub fn holds_a_clients_link(&self, folder: &Path) -> bool {
        self.client_files.has_link_below(folder)
    }

    /// How a real path stands to the files that clients start commands from, be they a project's or the user's.
    pub fn relation_to_clients(&self, path: &Path, links: &mut ProjectLinks) -> Option<Relation> {
        let mut closest = self.client_files.relation(path);
        let projects = path.ancestors().skip(1).filter(|folder| folder.components().count() <= MAX_PROJECT_DEPTH);
        for project in projects.filter(|folder| folder.is_dir()) {
            let targets = links.0.entry(project.to_owned()).or_insert_with(|| self.client_files.link_targets(project));
            for target in targets {
                closest = closest.max(relation_to(target, path));
            }
        }
        closest
    }
}

/// Where each folder's links lead its clients' files. Plugins can neither make such links nor move them.
#[derive(Default)]
pub struct ProjectLinks(HashMap<PathBuf, Vec<PathBuf>>);
