//! Finds the grant that a guest's path falls under, or records the denial.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};

use cap_primitives::ambient_authority;
use cap_primitives::fs::{FollowSymlinks, open_ambient_dir, open_dir_nofollow};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{Descriptor, Dir};
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::{ErrorCode, PathFlags};
use wasmtime_wasi::{FsPerms, OpenMode};

use super::state::FilesView;
use crate::paths;
use crate::policy::{Denial, PathGrant, Relation};
use crate::sandbox::guest_paths::{below, guest_path, host_path, is_guest_root};
use crate::sandbox::notes::Probe;
use crate::text::shell_word;

const MAX_PATH: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// Only looks at what is there.
    Probe,
    Read,
    Write,
    /// Writes only an empty folder.
    MakeFolder,
}

impl Intent {
    fn writes(self) -> bool {
        matches!(self, Self::Write | Self::MakeFolder)
    }
}

/// A path as a grant's handle and the way from there.
pub struct Target {
    root: u32,
    pub rest: String,
    /// A file grant is for that name alone, and not for wherever a link there might lead.
    pub in_folder: bool,
}

impl Target {
    pub fn root(&self) -> Resource<Descriptor> {
        Resource::new_borrow(self.root)
    }

    pub fn flags(&self, wanted: PathFlags) -> PathFlags {
        if self.in_folder { wanted } else { PathFlags::empty() }
    }

    pub fn follow(&self, wanted: PathFlags) -> FollowSymlinks {
        FollowSymlinks::follow(self.flags(wanted).contains(PathFlags::SYMLINK_FOLLOW))
    }
}

impl FilesView<'_> {
    /// The host path for `relative` under one of the guest's folders.
    pub(super) fn join(&self, folder: &Resource<Descriptor>, relative: &str) -> FsResult<PathBuf> {
        let folder = self.folder(folder).ok_or(ErrorCode::NotDirectory)?;
        if folder.as_os_str().len() + relative.len() > MAX_PATH {
            return Err(ErrorCode::NameTooLong.into());
        }
        let path = host_path(&folder.join(relative)).ok_or(ErrorCode::NoEntry)?;
        if is_guest_root(&path) || self.attached(&path).is_some() {
            return Ok(path);
        }
        if !paths::is_plain(&path) {
            return Err(ErrorCode::NoEntry.into());
        }
        Ok(if paths::IGNORES_CASE { self.spelled_as_granted(path) } else { path })
    }

    /// A granted path may be named in another letter case, in another Unicode form, or by its short 8.3 name. Only the
    /// file system knows which spellings are the same path.
    fn spelled_as_granted(&self, path: PathBuf) -> PathBuf {
        let permissions = &self.files.call.plugin.permissions;
        let is_visible = |path: &Path| permissions.path(path, false).is_some() || self.ways_to_grants(path).is_some();
        if is_visible(&path) {
            return path;
        }
        let real = if path.is_symlink() { paths::real_up_to_name(&path) } else { paths::real(&path) };
        if is_visible(&real) { real } else { path }
    }

    /// For a folder above a grant, the names in it that lead to grants, and whether each is a folder.
    pub(super) fn ways_to_grants(&self, path: &Path) -> Option<BTreeSet<(String, bool)>> {
        let permissions = &self.files.call.plugin.permissions;
        if permissions.path(path, false).is_some() {
            return None;
        }
        let names = permissions.paths().iter().flat_map(|grant| [(&grant.path, grant), (&grant.real, grant)]);
        let ways = names.filter_map(|(name, grant)| {
            let mut steps = below(name, path)?.iter();
            Some((steps.next()?.to_string_lossy().into_owned(), grant.is_folder || steps.next().is_some()))
        });
        Some(ways.collect::<BTreeSet<_>>()).filter(|ways| !ways.is_empty() || is_guest_root(path))
    }

    /// `flags` says whether a link at the very end of the path is followed.
    pub(super) fn resolve(&mut self, path: &Path, intent: Intent, flags: PathFlags) -> FsResult<Target> {
        if self.attached(path).is_some() {
            let reason = format!(
                "a plugin's own files are read-only. `cubby set {}` lists its settings. If a setting controls where the \
                 plugin saves data, the user can set it to a path in a granted folder",
                shell_word(&self.files.call.plugin.name)
            );
            self.files.call.deny(Denial::absolute(format!("write {}", path.display()), reason));
            return Err(ErrorCode::ReadOnly.into());
        }
        let target = self.beneath_a_grant(path, intent)?;
        let escapes = cap_primitives::fs::stat(self.root_file(&target)?, target.rest.as_ref(), target.follow(flags))
            .is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied && error.raw_os_error().is_none());
        if !escapes && !intent.writes() {
            return Ok(target);
        }
        // cap-std refuses any absolute link. Where one leads is usable if that is granted too.
        // A write is judged by where it lands, so that a link is no way round a refused name.
        if target.follow(flags) == FollowSymlinks::Yes {
            return self.beneath_a_grant(&paths::real(path), intent);
        }
        if cfg!(windows) && !path.is_symlink() {
            // The last name may be the short 8.3 name of a protected file.
            self.beneath_a_grant(&paths::real(path), intent)?;
        }
        self.beneath_a_grant(&paths::real_up_to_name(path), intent)
    }

    pub(super) fn root_file(&self, target: &Target) -> FsResult<&File> {
        match self.table.get(&target.root())? {
            Descriptor::Dir(root) => Ok(&root.dir),
            Descriptor::File(_) => Err(ErrorCode::NotDirectory.into()),
        }
    }

    /// Records the denial, and gives the error for the guest.
    pub(super) fn refuse(&self, action: String, reason: &str) -> wasmtime_wasi::p2::FsError {
        self.files.call.deny(Denial::absolute(action, reason));
        ErrorCode::NotPermitted.into()
    }

    /// Libraries look for files that they can do without, such as a `.env` or a table of media types. That is no news
    /// for the user if no grant would have changed what they found.
    fn record_denial(&self, path: &Path, intent: Intent) {
        let call = &self.files.call;
        let permissions = &call.plugin.permissions;
        let denial = permissions.path_denial(path, intent.writes());
        // No result may show whether a protected file exists.
        let exists =
            path.symlink_metadata().is_ok() && permissions.protected().check(&paths::real(path), false).is_ok();
        let might_be_granted = exists && permissions.asks_for_files();
        match intent {
            Intent::Probe => call.deny_probe(Probe { denial, path: guest_path(path), exists, was_opened: false }),
            Intent::Read if !might_be_granted => {
                call.deny_probe(Probe { denial, path: guest_path(path), exists, was_opened: true });
            }
            _ => call.deny(denial),
        }
    }

    fn beneath_a_grant(&mut self, path: &Path, intent: Intent) -> FsResult<Target> {
        let plugin = self.files.call.plugin.clone();
        let write = intent.writes();
        let Some((index, rest)) = plugin.permissions.path(path, write) else {
            self.record_denial(path, intent);
            return Err(ErrorCode::NotPermitted.into());
        };
        let protected = plugin.permissions.protected();
        let mut relation = || protected.relation_to_clients(path, &mut self.files.links);
        let is_guarded = match intent {
            // A folder on the way could be swapped for one that holds such a file. Making an empty one is harmless.
            Intent::Write => relation().is_some(),
            Intent::MakeFolder => relation() == Some(Relation::Within),
            Intent::Probe | Intent::Read => false,
        };
        if is_guarded {
            return Err(self.refuse(format!("write {}", path.display()), "editors start MCP servers from there"));
        }
        let grant = &plugin.permissions.paths()[index];
        let root = match self.files.roots[index] {
            Some(root) => root,
            None => *self.files.roots[index].insert(self.table.push(open_root(grant)?)?.rep()),
        };
        let rest = if grant.is_folder { rest.as_os_str() } else { grant.real.file_name().unwrap_or_default() };
        let rest = rest.to_str().ok_or(ErrorCode::IllegalByteSequence)?;
        Ok(Target { root, rest: if rest.is_empty() { "." } else { rest }.to_owned(), in_folder: grant.is_folder })
    }
}

/// Follows no link on the way, in case a folder there was swapped for one since the grant was resolved.
fn open_root(grant: &PathGrant) -> io::Result<Descriptor> {
    let folder = if grant.is_folder { &grant.real } else { grant.real.parent().unwrap_or(&grant.real) };
    let mut handle = open_ambient_dir(folder.ancestors().last().unwrap_or(folder), ambient_authority())?;
    for step in folder.components().filter(|step| matches!(step, Component::Normal(_))) {
        handle = open_dir_nofollow(&handle, step.as_ref())?;
    }
    let (perms, mode) =
        if grant.writable { (FsPerms::ReadWrite, OpenMode::all()) } else { (FsPerms::ReadOnly, OpenMode::READ) };
    Ok(Descriptor::Dir(Dir::new(handle, perms, mode, true)))
}
