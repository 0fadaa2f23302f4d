//! Opens only regular files and folders, and never waits to.

use std::path::PathBuf;
use std::sync::Arc;

use cap_fs_ext::{OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_primitives::fs::{OpenOptions, open, stat};
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{Descriptor, File};
use wasmtime_wasi::p2::FsResult;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorFlags, ErrorCode, OpenFlags, PathFlags};
use wasmtime_wasi::{FsPerms, OpenMode};

use super::limit::claim_descriptors;
use super::resolve::Intent;
use super::state::FilesView;

impl FilesView<'_> {
    pub(super) fn open(
        &mut self,
        path: PathBuf,
        path_flags: PathFlags,
        open_flags: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Resource<Descriptor>> {
        let write =
            flags.contains(DescriptorFlags::WRITE) || open_flags.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE);
        let wants_folder = open_flags.contains(OpenFlags::DIRECTORY);
        if !write && let Some(attached) = self.attached(&path) {
            return self.open_attached(&attached, path, wants_folder);
        }
        if !write && self.ways_to_grants(&path).is_some() {
            return Ok(self.push_folder(path)?);
        }
        let target = self.resolve(&path, if write { Intent::Write } else { Intent::Read }, path_flags)?;
        let follow = target.follow(path_flags);

        // Opening a device can have effects of its own, so look first.
        match stat(self.root_file(&target)?, target.rest.as_ref(), follow) {
            Ok(found) if found.is_dir() && target.in_folder && !write => return Ok(self.push_folder(path)?),
            Ok(found) if found.is_dir() => return Err(ErrorCode::IsDirectory.into()),
            Ok(found) if found.is_symlink() => return Err(ErrorCode::Loop.into()),
            Ok(_) if wants_folder => return Err(ErrorCode::NotDirectory.into()),
            Ok(found) if !found.is_file() => return Err(ErrorCode::Unsupported.into()),
            Err(error) if wants_folder || !open_flags.contains(OpenFlags::CREATE) => return Err(error.into()),
            Err(_) => self.charge_new_name()?,
            Ok(_) => {}
        }

        let read = flags.contains(DescriptorFlags::READ) || !write;
        let mut options = OpenOptions::new();
        options.read(read).write(write).truncate(open_flags.contains(OpenFlags::TRUNCATE));
        options.create(open_flags.contains(OpenFlags::CREATE));
        options.create_new(open_flags.contains(OpenFlags::CREATE | OpenFlags::EXCLUSIVE));
        // It may have been swapped for a FIFO since the look.
        options.follow(follow).nonblock(true);
        let file = open(self.root_file(&target)?, target.rest.as_ref(), &options)?;
        if !file.metadata()?.is_file() {
            return Err(ErrorCode::Unsupported.into());
        }
        self.claim_open_file()?;

        let mut mode = OpenMode::empty();
        mode.set(OpenMode::READ, read);
        mode.set(OpenMode::WRITE, write);
        let file = File::new(file, if write { FsPerms::ReadWrite } else { FsPerms::ReadOnly }, mode, true);
        self.files.open.push(Arc::downgrade(&file.file));
        Ok(self.table.push(Descriptor::File(file))?)
    }

    pub(super) fn claim_open_file(&mut self) -> FsResult<()> {
        if self.files.claim() {
            return Ok(());
        }
        let limit = claim_descriptors();
        Err(self.refuse("open another file".into(), &format!("a call may have at most {limit} files open at once")))
    }
}
