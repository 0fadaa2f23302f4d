//! Loads cached code by way of a sealed file in memory.
//!
//! Reading the code into a buffer and having wasmtime copy it again costs two page faults for every page. A file in
//! memory is filled with none, and unlike the cache entry it can be mapped, because no process can change it.

use std::fs::File;
use std::os::fd::AsRawFd;

use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};
use rustix::process::{Resource, getrlimit};
use wasmtime::Engine;
use wasmtime::component::Component;

use super::cache::Cache;

/// There is none if the entry is missing or damaged, or if the system does not allow a step. Loading from a buffer then
/// either works or finds the cause.
pub fn load(engine: &Engine, cache: &Cache, name: &str) -> Option<Component> {
    // The limit applies to files in memory too, and a write past it kills the process.
    if getrlimit(Resource::Fsize).current.is_some() {
        return None;
    }
    let mut copy = File::from(memfd_create("cubby-code", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING).ok()?);
    cache.copy_to(name, &mut copy).ok()?;
    fcntl_add_seals(&copy, SealFlags::WRITE | SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL).ok()?;
    // SAFETY: the file holds the output of this binary's own compiler, from the user's private cache, and the bytes
    // that were written to it matched their checksum. The seals keep it from changing while it is mapped.
    unsafe { Component::deserialize_file(engine, format!("/proc/self/fd/{}", copy.as_raw_fd())) }.ok()
}
