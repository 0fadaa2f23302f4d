//! Compiled code, descriptions and failures, by the digest of the plugin's bytes.
//!
//! Each entry ends in a checksum of its name and contents. One that is damaged, or cannot be
//! written, is the same as none. The checksum is against accidents: only the user can write here.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::files::{FileLock, create_private, persist, temporary_file};
use crate::write_error;

const LOCK_FILE: &str = "precompile.lock";
const CHECKSUM_BYTES: usize = 16;
/// The oldest entries are removed to stay under this.
pub const MAX_BYTES: u64 = 1 << 30;

#[derive(Clone)]
pub struct Cache(PathBuf);

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn get(&self, name: &str) -> Option<Vec<u8>> {
        let mut entry = fs::read(self.0.join(name)).ok()?;
        let checksum = entry.split_off(entry.len().checked_sub(CHECKSUM_BYTES)?);
        if checksum != checksum_of(name, &entry) {
            tracing::warn!("the cache entry {name} is damaged, so it is being rebuilt");
            return None;
        }
        Some(entry)
    }

    /// Like [`Self::get`], without holding the whole entry. After an error, what was written must not be used.
    #[cfg(target_os = "linux")]
    pub fn copy_to(&self, name: &str, output: &mut impl Write) -> io::Result<()> {
        use std::io::Read;

        /// Small enough to stay in the processor's cache between being read, hashed and written.
        const CHUNK_BYTES: u64 = 128 << 10;

        let mut file = fs::File::open(self.0.join(name))?;
        let mut left = file.metadata()?.len().saturating_sub(CHECKSUM_BYTES as u64);
        let mut hasher = hasher_for(name);
        let mut buffer = vec![0; CHUNK_BYTES as usize];
        while left > 0 {
            let chunk = &mut buffer[..left.min(CHUNK_BYTES) as usize];
            file.read_exact(chunk)?;
            hasher.update(chunk);
            output.write_all(chunk)?;
            left -= chunk.len() as u64;
        }
        let mut checksum = [0; CHECKSUM_BYTES];
        file.read_exact(&mut checksum)?;
        if checksum == hasher.digest128().to_le_bytes() { Ok(()) } else { Err(ErrorKind::InvalidData.into()) }
    }

    pub fn get_if_younger(&self, name: &str, age: Duration) -> Option<Vec<u8>> {
        let written = fs::metadata(self.0.join(name)).and_then(|entry| entry.modified()).ok()?;
        written.elapsed().is_ok_and(|elapsed| elapsed < age).then(|| self.get(name))?
    }

    /// It does not read the entry, which may yet turn out to be damaged.
    pub fn size_of(&self, name: &str) -> Option<u64> {
        Some(fs::metadata(self.0.join(name)).ok()?.len())
    }

    pub fn put(&self, name: &str, contents: &[u8]) {
        if let Err(error) = self.try_put(name, contents).map_err(|error| write_error::explain(&self.0, error)) {
            tracing::warn!("cannot write to {}, so plugins will be compiled at each start: {error}", self.0.display());
        }
    }

    pub fn try_put(&self, name: &str, contents: &[u8]) -> io::Result<()> {
        create_private(&self.0)?;
        let mut file = temporary_file(&self.0)?;
        file.write_all(contents)?;
        file.write_all(&checksum_of(name, contents))?;
        persist(file, &self.0.join(name))?;
        self.prune()
    }

    /// For those who fill the cache ahead of need. There is none while another process holds it.
    pub fn try_lock(&self) -> io::Result<Option<FileLock>> {
        create_private(&self.0)?;
        match FileLock::acquire(&self.0.join(LOCK_FILE), Duration::ZERO) {
            Err(error) if error.kind() == ErrorKind::TimedOut => Ok(None),
            lock => lock.map(Some),
        }
    }

    fn prune(&self) -> io::Result<()> {
        let entries = fs::read_dir(&self.0)?.filter_map(|entry| {
            let entry = entry.ok().filter(|entry| entry.file_name() != LOCK_FILE)?;
            let found = entry.metadata().ok()?;
            Some((found.modified().ok()?, found.len(), entry.path()))
        });
        let mut entries: Vec<(SystemTime, u64, PathBuf)> = entries.collect();
        entries.sort();
        let mut kept = 0;
        for (_, size, path) in entries.into_iter().rev() {
            kept += size;
            if kept > MAX_BYTES {
                // Another process may have got there first.
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn checksum_of(name: &str, contents: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = hasher_for(name);
    hasher.update(contents);
    hasher.digest128().to_le_bytes()
}

fn hasher_for(name: &str) -> Xxh3 {
    Xxh3::with_seed(xxh3_64(name.as_bytes()))
}
