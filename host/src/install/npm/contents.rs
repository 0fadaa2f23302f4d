//! The files of releases, under one budget for a whole server.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tokio::task::spawn_blocking;

use super::limits::Budget;
use super::registry::Registry;
use super::release::Release;
use super::tarball::{self, Files};

/// The same version is checked again for a shrinkwrap's hash.
type Key = (String, Option<String>);

fn key(release: &Release) -> Key {
    (release.to_string(), release.locked_integrity.clone())
}

pub struct Contents<'a> {
    registry: &'a Registry,
    budget: Arc<Budget>,
    kept: Mutex<HashMap<Key, Arc<Files>>>,
}

impl<'a> Contents<'a> {
    pub fn new(registry: &'a Registry) -> Self {
        Self { registry, budget: Arc::default(), kept: Mutex::default() }
    }

    pub async fn get(&self, release: &Release) -> Result<Arc<Files>> {
        if let Some(files) = self.kept.lock().get(&key(release)) {
            return Ok(files.clone());
        }
        let tarball = self.registry.download(release).await?;
        let budget = self.budget.clone();
        let files = spawn_blocking(move || tarball::unpack(&tarball, &budget)).await?;
        files.map(Arc::new).with_context(|| format!("{release} was rejected"))
    }

    /// For files that will be asked for again.
    pub async fn get_and_keep(&self, release: &Release) -> Result<Arc<Files>> {
        let files = self.get(release).await?;
        self.kept.lock().insert(key(release), files.clone());
        Ok(files)
    }
}
