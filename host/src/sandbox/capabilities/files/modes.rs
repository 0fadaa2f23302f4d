//! WASI has no file modes, so a guest that saves a file by renaming a new one over it cannot keep its mode.

use cap_primitives::fs::{FollowSymlinks, MetadataExt, Permissions, PermissionsExt, set_permissions, stat};
use wasmtime_wasi::p2::FsResult;

use super::resolve::Target;
use super::state::FilesView;

const READ_AND_WRITE: u32 = 0o666;
const EXECUTE: u32 = 0o111;
const GROUP: u32 = 0o070;

impl FilesView<'_> {
    /// A private file stays private and a script stays executable. Nobody gains the right to read or write `new`.
    pub(super) fn keep_mode(&self, new: &Target, replaced: &Target) -> FsResult<()> {
        let file_at = |target: &Target| {
            let found = stat(self.root_file(target).ok()?, target.rest.as_ref(), FollowSymlinks::No).ok()?;
            found.is_file().then_some(found)
        };
        if let Some((own, old)) = file_at(new).zip(file_at(replaced)) {
            let mut mode = (own.mode() & old.mode() & READ_AND_WRITE) | ((own.mode() | old.mode()) & EXECUTE);
            if own.gid() != old.gid() {
                // The new file's group had only the rights of all others.
                mode &= !GROUP | (old.mode() << 3);
            }
            // Some file systems have no modes, and the rename must still work there.
            _ = set_permissions(self.root_file(new)?, new.rest.as_ref(), Permissions::from_mode(mode));
        }
        Ok(())
    }
}
