//! Compiled code, descriptions and failures, by the digest of the plugin's bytes.
//!
//! Each entry ends in a checksum of its name and contents. One that is damaged, or cannot be
//! written, is the same as none. The checksum is against accidents: only the user can write here.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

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
            Err(error) if error.kind() == io::ErrorKind::TimedOut => Ok(None),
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
    xxh3_128_with_seed(contents, xxh3_64(name.as_bytes())).to_le_bytes()
}
