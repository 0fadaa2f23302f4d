//! Which of an MCP client's roots, the folders that it has open, a plugin may read.

use std::path::{Path, PathBuf};

use url::Url;

use super::Permissions;
use super::permissions::PathRefusal;
use crate::paths;
use crate::text::{one_line, shorten};

const MAX_ROOTS: usize = 32;

#[derive(Debug, thiserror::Error)]
enum RootRefusal {
    #[error("it is not the file:// URI of a path on this machine")]
    NotLocal,
    #[error("it is the root of a file system. Open a project folder instead")]
    Top,
    #[error("it is or contains the home folder. Open a project folder instead")]
    Home,
    #[error(transparent)]
    Path(#[from] PathRefusal),
}

impl Permissions {
    /// These permissions and the reading of each root that passes, with a sentence on each that does not.
    /// `cubby_folder` holds the config that allows it.
    pub fn with_roots(&self, uris: &[String], cubby_folder: &Path) -> (Self, Vec<String>) {
        let home = std::env::home_dir().map(|home| paths::real(&home));
        let roots: Vec<_> = uris.iter().take(MAX_ROOTS).map(|uri| project_folder(uri, home.as_deref())).collect();
        if let Some(project) = project_holding(cubby_folder, roots.iter().flatten(), home.as_deref()) {
            let (project, folder) = (project.display(), cubby_folder.display());
            let refusal = format!(
                "No root is read: Cubby's folder ({folder}) is inside the open project {project}, and a project cannot \
                 grant itself anything. Keep CUBBY_HOME outside it."
            );
            return (self.clone(), vec![refusal]);
        }
        let mut permissions = self.clone();
        let mut refusals = Vec::new();
        if uris.len() > MAX_ROOTS {
            refusals.push(format!("The client has {} roots, and only the first {MAX_ROOTS} are read.", uris.len()));
        }
        for (uri, root) in uris.iter().zip(roots) {
            if let Err(reason) = root.and_then(|root| Ok(permissions.add_read(&root)?)) {
                refusals.push(format!("The client's root {} is not read: {reason}.", one_line(&shorten(uri, 300))));
            }
        }
        (permissions, refusals)
    }
}

/// A root's path, with links resolved.
fn project_folder(uri: &str, home: Option<&Path>) -> Result<PathBuf, RootRefusal> {
    // Windows would connect to another host just to look the name up.
    let url = Url::parse(uri).ok().filter(|url| url.scheme() == "file" && url.host().is_none());
    let path = url.and_then(|url| url.to_file_path().ok()).ok_or(RootRefusal::NotLocal)?;
    as_project(paths::real(&path), home)
}

fn as_project(root: PathBuf, home: Option<&Path>) -> Result<PathBuf, RootRefusal> {
    if root.parent().is_none() {
        return Err(RootRefusal::Top);
    }
    if home.is_some_and(|home| home.starts_with(&root)) {
        return Err(RootRefusal::Home);
    }
    Ok(root)
}

/// A project's own entry for Cubby can point `CUBBY_HOME` at a config that came with the project.
fn project_holding<'a>(
    cubby_folder: &Path,
    roots: impl Iterator<Item = &'a PathBuf>,
    home: Option<&Path>,
) -> Option<PathBuf> {
    let cubby_folder = paths::real(cubby_folder);
    let is_usual = home.is_some_and(|home| paths::real(&home.join(".cubby")) == cubby_folder);
    if is_usual {
        return None;
    }
    // A root may be only a part of the project that the editor started Cubby in.
    let working = std::env::current_dir().ok().and_then(|folder| as_project(paths::real(&folder), home).ok());
    roots.cloned().chain(working).find(|project| cubby_folder.starts_with(project))
}
