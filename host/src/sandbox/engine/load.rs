//! From a plugin's bytes to its compiled code, through the cache.

use std::sync::Arc;

use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;
use wasmtime::component::Component;

use super::cache::Cache;
use super::compile::compile;
use super::error::LoadError;
use super::runtime::Runtime;
use super::source::ComponentSource;
use crate::sandbox::attached::split_attached;
use crate::sandbox::faults::is_out_of_memory;

/// `compilers` bounds how many compile at once.
pub async fn load_component(
    runtime: &Arc<Runtime>,
    cache: &Cache,
    source: &ComponentSource,
    compilers: &Semaphore,
) -> Result<Component, LoadError> {
    let name = runtime.code_name(source);
    #[cfg(target_os = "linux")]
    {
        let (runtime, cache, name) = (runtime.clone(), cache.clone(), name.clone());
        if let Some(component) = spawn_blocking(move || super::sealed::load(&runtime.engine, &cache, &name)).await? {
            return Ok(component);
        }
    }
    let cached = spawn_blocking({
        let (cache, name) = (cache.clone(), name.clone());
        move || cache.get(&name)
    });
    let compiled = match cached.await? {
        Some(compiled) => compiled,
        None => {
            let _permit = compilers.acquire().await;
            let owned = source.clone();
            let bytes = spawn_blocking(move || owned.bytes()).await??;
            let compiled = compile(split_attached(&bytes).0, runtime.layout, source.compile_timeout).await?;
            let cache = cache.clone();
            let stored = spawn_blocking(move || {
                cache.put(&name, &compiled);
                compiled
            });
            stored.await?
        }
    };
    let runtime = runtime.clone();
    // SAFETY: these bytes are the output of this binary's own compiler, straight from the
    // child or from the user's private cache with their checksum just verified. They are
    // copied, so a later change to the cache cannot alter the running code.
    let component = spawn_blocking(move || unsafe { Component::deserialize(&runtime.engine, &compiled) });
    match component.await? {
        Ok(component) => Ok(component),
        Err(error) if is_out_of_memory(&error) => Err(LoadError::OutOfMemory),
        Err(error) => Err(LoadError::TooLargeToRun(format!("{error:#}"))),
    }
}
