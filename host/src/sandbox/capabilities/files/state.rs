//! What one instance holds of the file system.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use wasmtime::component::{Resource, ResourceTable, ResourceTableError};
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemCtx, WasiFilesystemCtxView};
use wasmtime_wasi::p2::bindings::filesystem::preopens;

use crate::policy::ProjectLinks;
use crate::sandbox::attached::AttachedFiles;
use crate::sandbox::context::CallContext;

pub struct Files {
    pub(super) call: Arc<CallContext>,
    pub(super) attached: Option<Arc<AttachedFiles>>,
    /// The table index of each grant's handle, once it is opened.
    pub(super) roots: Vec<Option<u32>>,
    /// Streams keep a file open after its descriptor is dropped, so the files themselves count.
    pub(super) open: Vec<Weak<std::fs::File>>,
    pub(super) listings: u64,
    pub(super) links: ProjectLinks,
}

impl Files {
    pub fn new(call: &Arc<CallContext>, attached: Option<Arc<AttachedFiles>>) -> Self {
        Self {
            call: call.clone(),
            attached,
            roots: vec![None; call.plugin.permissions.paths().len()],
            open: Vec::new(),
            listings: 0,
            links: ProjectLinks::default(),
        }
    }

    /// Takes one from the call's budget of open files and listings.
    pub(super) fn claim(&mut self) -> bool {
        let before = self.open.len();
        self.open.retain(|file| file.strong_count() > 0);
        self.call.open_files.give_back((before - self.open.len()) as u64);
        self.call.open_files.take(1)
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        self.call.open_files.give_back(self.open.len() as u64 + self.listings);
    }
}

/// What the table holds for a folder, in place of a real descriptor.
pub(super) struct Folder(PathBuf);

/// What the interface's functions work on.
pub struct FilesView<'a> {
    pub files: &'a mut Files,
    pub stock: &'a mut WasiFilesystemCtx,
    pub table: &'a mut ResourceTable,
}

impl FilesView<'_> {
    /// For an instance that outlives its call. A granted folder may be replaced before the next one.
    pub fn forget_folders(&mut self) {
        for root in self.files.roots.iter_mut().filter_map(Option::take) {
            _ = self.table.delete(Resource::<Descriptor>::new_own(root));
        }
        self.files.links = ProjectLinks::default();
    }

    /// wasmtime-wasi's own implementation, which checks no grant.
    pub(super) fn filesystem(&mut self) -> WasiFilesystemCtxView<'_> {
        WasiFilesystemCtxView { ctx: self.stock, table: self.table }
    }

    pub(super) fn push_folder(&mut self, path: PathBuf) -> Result<Resource<Descriptor>, ResourceTableError> {
        Ok(Resource::new_own(self.table.push(Folder(path))?.rep()))
    }

    pub(super) fn folder(&self, descriptor: &Resource<Descriptor>) -> Option<&Path> {
        Some(&self.table.get(&Resource::<Folder>::new_borrow(descriptor.rep())).ok()?.0)
    }
}

impl preopens::Host for FilesView<'_> {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Resource<Descriptor>, String)>> {
        Ok(vec![(self.push_folder("/".into())?, "/".into())])
    }
}
