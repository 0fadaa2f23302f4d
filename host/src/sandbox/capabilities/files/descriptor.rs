//! The interface's functions. Each checks the grants, and leaves the work to wasmtime-wasi.

use std::path::Path;

use wasmtime::component::Resource;
use wasmtime_wasi::filesystem::{Descriptor, WasiFilesystemCtxView};
use wasmtime_wasi::p2::bindings::filesystem::types::{
    Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, DirectoryEntryStream, ErrorCode, Host,
    HostDescriptor, HostDirectoryEntryStream, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::pipe::MemoryInputPipe;
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::attached::{OpenAttached, hash_of_path, timeless_stat};
use super::resolve::{Intent, Target};
use super::state::{FilesView, Folder};
use super::times::status_change;
use crate::paths;

type Fd = Resource<Descriptor>;

const FOLLOW: PathFlags = PathFlags::SYMLINK_FOLLOW;
const NO_LINKS: &str = "another program could follow a link to a file outside the grant";

/// What the table holds for a directory-entry-stream.
struct Listing(Box<dyn Iterator<Item = FsResult<DirectoryEntry>> + Send>);

impl Listing {
    /// Each name comes with whether it is a folder.
    fn of_names(names: Vec<(String, bool)>) -> Self {
        let entry = |(name, is_folder)| {
            let type_ = if is_folder { DescriptorType::Directory } else { DescriptorType::RegularFile };
            Ok(DirectoryEntry { name, type_ })
        };
        Self(Box::new(names.into_iter().map(entry)))
    }
}

impl FilesView<'_> {
    /// The stock implementation, for a descriptor that is a file on a disk.
    fn file(&mut self, fd: &Fd) -> FsResult<WasiFilesystemCtxView<'_>> {
        if self.as_attached(fd).is_some() {
            return Err(ErrorCode::ReadOnly.into());
        }
        if self.folder(fd).is_some() { Err(ErrorCode::IsDirectory.into()) } else { Ok(self.filesystem()) }
    }

    fn open_file(&self, fd: &Fd) -> FsResult<&std::fs::File> {
        match self.table.get(fd)? {
            Descriptor::File(file) => Ok(&file.file),
            Descriptor::Dir(_) => Err(ErrorCode::IsDirectory.into()),
        }
    }

    fn writable(&mut self, fd: &Fd, path: &str, flags: PathFlags) -> FsResult<Target> {
        let path = self.join(fd, path)?;
        self.resolve(&path, Intent::Write, flags)
    }

    async fn list(&mut self, path: &Path) -> FsResult<Listing> {
        if let Some(attached) = self.attached(path) {
            return Ok(Listing::of_names(attached.list()));
        }
        if let Some(ways) = self.ways_to_grants(path) {
            // The listing looks complete, so the result has to say that it is not.
            self.files.call.deny(self.files.call.plugin.permissions.path_denial(path, false));
            return Ok(Listing::of_names(ways.into_iter().collect()));
        }
        let target = self.resolve(path, Intent::Read, FOLLOW)?;
        if !target.in_folder {
            return Err(ErrorCode::NotDirectory.into());
        }
        let mut stock = self.filesystem();
        let folder =
            stock.open_at(target.root(), FOLLOW, target.rest, OpenFlags::DIRECTORY, DescriptorFlags::READ).await?;
        let entries = stock.read_directory(Resource::new_borrow(folder.rep())).await;
        stock.table.delete(folder)?;
        Ok(Listing(stock.table.delete(entries?)?.into_iter()))
    }
}

impl Host for FilesView<'_> {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(&mut self, error: Resource<wasmtime::Error>) -> wasmtime::Result<Option<ErrorCode>> {
        self.filesystem().filesystem_error_code(error)
    }
}

impl HostDescriptor for FilesView<'_> {
    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        if let Some(file) = self.as_attached(&fd) {
            let stream: DynInputStream = Box::new(MemoryInputPipe::new(file.bytes_from(offset)));
            return Ok(self.table.push(stream)?);
        }
        self.file(&fd)?.read_via_stream(fd, offset)
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        let stream = self.file(&fd)?.write_via_stream(fd, offset)?;
        self.meter(stream)
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        let stream = self.file(&fd)?.append_via_stream(fd)?;
        self.meter(stream)
    }

    async fn read(&mut self, fd: Fd, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        if let Some(file) = self.as_attached(&fd) {
            let rest = file.bytes_from(offset);
            let count = length.min(rest.len() as u64) as usize;
            return Ok((rest[..count].to_vec(), rest.is_empty()));
        }
        #[cfg(unix)]
        if let Ok(file) = self.open_file(&fd) {
            return Ok(super::bulk::read(file, length, offset)?);
        }
        self.file(&fd)?.read(fd, length, offset).await
    }

    async fn write(&mut self, fd: Fd, bytes: Vec<u8>, offset: u64) -> FsResult<u64> {
        self.charge_written(bytes.len() as u64)?;
        self.file(&fd)?.write(fd, bytes, offset).await
    }

    async fn set_size(&mut self, fd: Fd, size: u64) -> FsResult<()> {
        let now = self.file(&fd)?.stat(Resource::new_borrow(fd.rep())).await?.size;
        self.charge_written(size.saturating_sub(now))?;
        self.filesystem().set_size(fd, size).await
    }

    async fn advise(&mut self, fd: Fd, offset: u64, length: u64, advice: Advice) -> FsResult<()> {
        if self.as_attached(&fd).is_some() {
            return Ok(());
        }
        self.file(&fd)?.advise(fd, offset, length, advice).await
    }

    async fn sync_data(&mut self, fd: Fd) -> FsResult<()> {
        self.sync(fd).await
    }

    async fn sync(&mut self, fd: Fd) -> FsResult<()> {
        let is_on_disk = self.folder(&fd).is_none() && self.as_attached(&fd).is_none();
        if is_on_disk { self.filesystem().sync(fd).await } else { Ok(()) }
    }

    async fn get_flags(&mut self, fd: Fd) -> FsResult<DescriptorFlags> {
        match self.folder(&fd) {
            Some(_) => Ok(DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY),
            None if self.as_attached(&fd).is_some() => Ok(DescriptorFlags::READ),
            None => self.filesystem().get_flags(fd).await,
        }
    }

    async fn get_type(&mut self, fd: Fd) -> FsResult<DescriptorType> {
        Ok(if self.folder(&fd).is_some() { DescriptorType::Directory } else { DescriptorType::RegularFile })
    }

    async fn stat(&mut self, fd: Fd) -> FsResult<DescriptorStat> {
        if self.folder(&fd).is_some() {
            return self.stat_at(fd, FOLLOW, ".".into()).await;
        }
        if let Some(file) = self.as_attached(&fd) {
            return Ok(file.stat());
        }
        let status_change_timestamp = status_change(&self.open_file(&fd)?.metadata()?);
        Ok(DescriptorStat { status_change_timestamp, ..self.filesystem().stat(fd).await? })
    }

    async fn stat_at(&mut self, fd: Fd, flags: PathFlags, path: String) -> FsResult<DescriptorStat> {
        let path = self.join(&fd, &path)?;
        if let Some(attached) = self.attached(&path) {
            return attached.stat();
        }
        if self.ways_to_grants(&path).is_some() {
            return Ok(timeless_stat(DescriptorType::Directory, 0));
        }
        let target = self.resolve(&path, Intent::Probe, flags)?;
        self.filesystem().stat_at(target.root(), target.flags(flags), target.rest).await
    }

    async fn metadata_hash(&mut self, fd: Fd) -> FsResult<MetadataHashValue> {
        if let Some(file) = self.as_attached(&fd) {
            return Ok(hash_of_path(&file.path));
        }
        match self.folder(&fd) {
            Some(_) => self.metadata_hash_at(fd, FOLLOW, ".".into()).await,
            None => self.filesystem().metadata_hash(fd).await,
        }
    }

    async fn metadata_hash_at(&mut self, fd: Fd, flags: PathFlags, path: String) -> FsResult<MetadataHashValue> {
        let path = self.join(&fd, &path)?;
        if let Some(attached) = self.attached(&path) {
            attached.entry()?;
            return Ok(hash_of_path(&path));
        }
        if self.ways_to_grants(&path).is_some() {
            return Ok(hash_of_path(&path));
        }
        let target = self.resolve(&path, Intent::Probe, flags)?;
        self.filesystem().metadata_hash_at(target.root(), target.flags(flags), target.rest).await
    }

    async fn is_same_object(&mut self, a: Fd, b: Fd) -> wasmtime::Result<bool> {
        let (a, b) = (self.metadata_hash(a).await.ok(), self.metadata_hash(b).await.ok());
        Ok(a.zip(b).is_some_and(|(a, b)| (a.lower, a.upper) == (b.lower, b.upper)))
    }

    async fn set_times(&mut self, fd: Fd, accessed: NewTimestamp, modified: NewTimestamp) -> FsResult<()> {
        match self.folder(&fd) {
            Some(_) => self.set_times_at(fd, FOLLOW, ".".into(), accessed, modified).await,
            None => self.file(&fd)?.set_times(fd, accessed, modified).await,
        }
    }

    async fn set_times_at(
        &mut self,
        fd: Fd,
        flags: PathFlags,
        path: String,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> FsResult<()> {
        // The path is fully resolved by now. Following would open it, which waits on a FIFO.
        let target = self.writable(&fd, &path, flags)?;
        self.filesystem().set_times_at(target.root(), PathFlags::empty(), target.rest, accessed, modified).await
    }

    async fn open_at(
        &mut self,
        fd: Fd,
        path_flags: PathFlags,
        path: String,
        open_flags: OpenFlags,
        flags: DescriptorFlags,
    ) -> FsResult<Fd> {
        let path = self.join(&fd, &path)?;
        self.open(path, path_flags, open_flags, flags)
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        let path = self.join(&fd, ".")?;
        let listing = self.list(&path).await?;
        self.claim_open_file()?;
        self.files.listings += 1;
        Ok(Resource::new_own(self.table.push(listing)?.rep()))
    }

    async fn readlink_at(&mut self, fd: Fd, path: String) -> FsResult<String> {
        let path = self.join(&fd, &path)?;
        if let Some(attached) = self.attached(&path) {
            attached.entry()?;
            return Err(ErrorCode::Invalid.into());
        }
        if self.ways_to_grants(&path).is_some() {
            return Err(ErrorCode::Invalid.into());
        }
        let target = self.resolve(&path, Intent::Probe, PathFlags::empty())?;
        self.filesystem().readlink_at(target.root(), target.rest).await
    }

    async fn create_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        // Runtimes make each ancestor in turn, and go on past those that exist.
        let path = self.join(&fd, &path)?;
        let is_attached = self.attached(&path).is_some_and(|attached| attached.entry().is_ok());
        if is_attached || self.ways_to_grants(&path).is_some() {
            return Err(ErrorCode::Exist.into());
        }
        let target = self.resolve(&path, Intent::MakeFolder, PathFlags::empty())?;
        self.charge_new_name()?;
        self.filesystem().create_directory_at(target.root(), target.rest).await
    }

    async fn remove_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let target = self.writable(&fd, &path, PathFlags::empty())?;
        self.filesystem().remove_directory_at(target.root(), target.rest).await
    }

    async fn unlink_file_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        let target = self.writable(&fd, &path, PathFlags::empty())?;
        self.filesystem().unlink_file_at(target.root(), target.rest).await
    }

    async fn rename_at(&mut self, fd: Fd, path: String, new_fd: Fd, new_path: String) -> FsResult<()> {
        let from = self.writable(&fd, &path, PathFlags::empty())?;
        let to = self.writable(&new_fd, &new_path, PathFlags::empty())?;
        let source = paths::real(&self.join(&fd, &path)?);
        match self.filesystem().stat_at(from.root(), PathFlags::empty(), from.rest.clone()).await?.type_ {
            DescriptorType::SymbolicLink => Err(self.refuse("rename a link".into(), NO_LINKS)),
            // That would turn a file grant into a folder of files that nobody granted.
            DescriptorType::Directory if !(from.in_folder && to.in_folder) => Err(ErrorCode::IsDirectory.into()),
            DescriptorType::Directory
                if self.files.call.plugin.permissions.protected().holds_a_clients_link(&source) =>
            {
                Err(self.refuse(format!("rename {}", source.display()), "an editor's config in it is a link"))
            }
            _ => {
                #[cfg(unix)]
                self.keep_mode(&from, &to)?;
                self.filesystem().rename_at(from.root(), from.rest.clone(), to.root(), to.rest).await
            }
        }
    }

    async fn symlink_at(&mut self, _: Fd, _: String, _: String) -> FsResult<()> {
        Err(self.refuse("make a link".into(), NO_LINKS))
    }

    async fn link_at(&mut self, _: Fd, _: PathFlags, _: String, _: Fd, _: String) -> FsResult<()> {
        Err(self.refuse("make a link".into(), NO_LINKS))
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        match self.folder(&fd) {
            Some(_) => _ = self.table.delete(Resource::<Folder>::new_own(fd.rep()))?,
            None if self.as_attached(&fd).is_some() => {
                self.table.delete(Resource::<OpenAttached>::new_own(fd.rep()))?;
            }
            None => _ = self.table.delete(fd)?,
        }
        Ok(())
    }
}

impl HostDirectoryEntryStream for FilesView<'_> {
    async fn read_directory_entry(
        &mut self,
        stream: Resource<DirectoryEntryStream>,
    ) -> FsResult<Option<DirectoryEntry>> {
        self.table.get_mut(&Resource::<Listing>::new_borrow(stream.rep()))?.0.next().transpose()
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        self.table.delete(Resource::<Listing>::new_own(stream.rep()))?;
        self.files.listings -= 1;
        self.files.call.open_files.give_back(1);
        Ok(())
    }
}
