//! The plugin's own attached files, which it reads with no grant.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::Descriptor;
use wasmtime_wasi::p2::bindings::filesystem::types::{DescriptorStat, DescriptorType, ErrorCode, MetadataHashValue};
use wasmtime_wasi::p2::{FsError, FsResult};

use super::state::FilesView;
use crate::sandbox::attached::{AttachedFiles, Entry};
use crate::sandbox::context::CallContext;
use crate::sandbox::faults::Exceeded;

/// A path among the attached files. There may be nothing at it.
pub(super) struct AttachedPath {
    files: Arc<AttachedFiles>,
    name: String,
}

impl AttachedPath {
    pub fn entry(&self) -> Result<Entry<'_>, ErrorCode> {
        self.files.find(&self.name).ok_or(ErrorCode::NoEntry)
    }

    pub fn stat(&self) -> FsResult<DescriptorStat> {
        Ok(match self.entry()? {
            Entry::File(file) => timeless_stat(DescriptorType::RegularFile, file.size),
            Entry::Folder => timeless_stat(DescriptorType::Directory, 0),
        })
    }

    pub fn list(&self) -> Vec<(String, bool)> {
        self.files.list(&self.name)
    }
}

/// What the table holds for an attached file that is open.
pub(super) struct OpenAttached {
    pub path: PathBuf,
    bytes: Bytes,
}

impl OpenAttached {
    pub fn bytes_from(&self, offset: u64) -> Bytes {
        self.bytes.slice(offset.min(self.bytes.len() as u64) as usize..)
    }

    pub fn stat(&self) -> DescriptorStat {
        timeless_stat(DescriptorType::RegularFile, self.bytes.len() as u64)
    }
}

/// Counts against the call's memory until the last descriptor or stream that reads it is dropped.
struct Unpacked {
    bytes: Vec<u8>,
    charge: u64,
    call: Arc<CallContext>,
}

impl AsRef<[u8]> for Unpacked {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Unpacked {
    fn drop(&mut self) {
        self.call.memory.give_back(self.charge);
    }
}

impl FilesView<'_> {
    /// A plugin with no attached files has no such folder.
    pub(super) fn attached(&self, path: &Path) -> Option<AttachedPath> {
        let files = self.files.attached.as_ref()?;
        Some(AttachedPath { name: AttachedFiles::name_of(path)?, files: files.clone() })
    }

    pub(super) fn as_attached(&self, descriptor: &Resource<Descriptor>) -> Option<&OpenAttached> {
        self.table.get(&Resource::<OpenAttached>::new_borrow(descriptor.rep())).ok()
    }

    pub(super) fn open_attached(
        &mut self,
        attached: &AttachedPath,
        path: PathBuf,
        wants_folder: bool,
    ) -> FsResult<Resource<Descriptor>> {
        let file = match attached.entry()? {
            Entry::Folder => return Ok(self.push_folder(path)?),
            Entry::File(_) if wants_folder => return Err(ErrorCode::NotDirectory.into()),
            Entry::File(file) => file,
        };
        if !self.files.call.memory.take(file.size) {
            return Err(FsError::trap(Exceeded::Memory));
        }
        let mut unpacked = Unpacked { bytes: Vec::new(), charge: file.size, call: self.files.call.clone() };
        unpacked.bytes = attached.files.read(file).map_err(|error| {
            let call = &self.files.call;
            call.warn(format!(
                "The file {} of the plugin {} is damaged: {error}. Install it again.",
                path.display(),
                call.plugin.name
            ));
            ErrorCode::Io
        })?;
        let open = self.table.push(OpenAttached { path, bytes: Bytes::from_owner(unpacked) })?;
        Ok(Resource::new_own(open.rep()))
    }
}

/// For what has no place on a disk.
pub(super) fn timeless_stat(type_: DescriptorType, size: u64) -> DescriptorStat {
    DescriptorStat {
        type_,
        link_count: 1,
        size,
        data_access_timestamp: None,
        data_modification_timestamp: None,
        status_change_timestamp: None,
    }
}

pub(super) fn hash_of_path(path: &Path) -> MetadataHashValue {
    let mut hasher = DefaultHasher::new();
    path.hash(&mut hasher);
    MetadataHashValue { lower: hasher.finish(), upper: 0 }
}
