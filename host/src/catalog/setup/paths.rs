//! Looks at the paths in a plugin's grants. A granted path that does not exist is already in the status.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tokio::task::spawn_blocking;

use super::PluginCheck;
use crate::model::{Finding, FindingLevel};
use crate::policy::{HostGrant, PathGrant};
use crate::tls;

/// A shell's glob can grant thousands of files.
const MAX_SHOWN: usize = 10;

impl PluginCheck<'_> {
    pub(super) async fn check_paths(&self) -> Vec<Finding> {
        let granted = self.plugin.permissions().paths().to_vec();
        // A path may be on a disk that hangs.
        let look = spawn_blocking(move || {
            let mut findings: Vec<Finding> = granted.iter().filter_map(check_path).take(MAX_SHOWN).collect();
            if findings.is_empty() {
                findings.extend(confirmation(&granted));
            }
            findings
        });
        look.await.unwrap_or_default()
    }

    /// Looks at the sockets and CA files of the granted hosts.
    pub(super) async fn check_hosts(&self) -> Vec<Finding> {
        let hosts = self.plugin.permissions().network().hosts().to_vec();
        spawn_blocking(move || hosts.iter().filter_map(check_host).collect()).await.unwrap_or_default()
    }
}

fn confirmation(granted: &[PathGrant]) -> Option<Finding> {
    let message = match granted {
        [] => return None,
        [only] => format!("Cubby can open {}.", only.path.display()),
        all => format!("Cubby can open all {} granted paths.", all.len()),
    };
    Some(Finding { level: FindingLevel::Ok, message })
}

fn check_path(grant: &PathGrant) -> Option<Finding> {
    let path = grant.path.display();
    // A write grant may name a file that the plugin has yet to create.
    let existing = if grant.writable && !grant.real.exists() { grant.real.parent()? } else { &grant.real };
    let is_empty = match is_empty_folder(existing) {
        Ok(is_empty) => is_empty,
        Err(error) => return problem(format!("Cubby cannot read {path}: {error}. Give your user read access to it.")),
    };
    if grant.writable {
        if let Err(error) = check_writable(existing) {
            return problem(format!("Cubby cannot write to {path}: {error}. Give your user write access to it."));
        }
        let may_be_meant_as_folder = !grant.real.exists() && grant.real.extension().is_none();
        let message = format!("{}.", PathGrant::missing_folder_advice(&grant.path));
        return may_be_meant_as_folder.then_some(Finding { level: FindingLevel::Warning, message });
    }
    let message = format!("The granted folder {path} is empty. Check that it is the right one.");
    is_empty.then_some(Finding { level: FindingLevel::Warning, message })
}

fn check_host(grant: &HostGrant) -> Option<Finding> {
    if let Some(file) = &grant.ca_file
        && let Err(error) = tls::read_roots(file)
    {
        let (file, host) = (file.display(), &grant.host);
        return problem(format!("The CA file {file} for {host} cannot be used: {error:#}. Grant the host again."));
    }
    let socket = grant.host.origin()?.socket().filter(|socket| !Path::new(socket).exists())?;
    problem(format!("The granted socket {socket} does not exist. Start the service that listens on it."))
}

fn problem(message: String) -> Option<Finding> {
    Some(Finding { level: FindingLevel::Problem, message })
}

/// Fails if the file or folder cannot be opened.
fn is_empty_folder(path: &Path) -> io::Result<bool> {
    if path.is_dir() {
        return Ok(fs::read_dir(path)?.next().is_none());
    }
    File::open(path).map(|_| false)
}

/// Asks the system, since a trial write would change the user's folder.
#[cfg(unix)]
fn check_writable(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::access(path, rustix::fs::Access::WRITE_OK)?)
}

/// Windows ignores a folder's read-only attribute.
#[cfg(not(unix))]
fn check_writable(path: &Path) -> io::Result<()> {
    let is_read_only = path.is_file() && fs::metadata(path)?.permissions().readonly();
    if is_read_only { Err(io::ErrorKind::PermissionDenied.into()) } else { Ok(()) }
}
