//! The interface's functions.

use std::sync::Arc;

use wasmtime::component::{HasSelf, Linker};

use super::connection::DatabaseError;
use super::database::{Database, KeyRange};
use crate::sandbox::bindings::store::{self as wit, Host, StoreError};
use crate::sandbox::context::CallContext;
use crate::text::size;

const MAX_KEY: usize = 1024;
const MAX_VALUE: usize = 1 << 20;
pub const MAX_KEYS_LISTED: u32 = 1000;

pub fn link<T: Send>(linker: &mut Linker<T>, get: fn(&mut T) -> &mut PluginStore) -> wasmtime::Result<()> {
    wit::add_to_linker::<_, HasSelf<PluginStore>>(linker, get)
}

#[derive(Clone)]
pub struct PluginStore {
    call: Arc<CallContext>,
    database: Option<Arc<Database>>,
}

impl PluginStore {
    pub fn new(call: &Arc<CallContext>, database: Option<Arc<Database>>) -> Self {
        Self { call: call.clone(), database }
    }

    pub async fn keys_in(&self, range: KeyRange) -> Result<Vec<String>, StoreError> {
        let range = KeyRange { limit: range.limit.min(MAX_KEYS_LISTED), ..range };
        self.with_database(move |database| database.keys(&range)).await
    }

    /// SQLite waits for the disk and for other processes, so it runs off the guests' threads.
    async fn with_database<T: Send + 'static>(
        &self,
        operation: impl FnOnce(&Database) -> Result<T, DatabaseError> + Send + 'static,
    ) -> Result<T, StoreError> {
        let plugin = &self.call.plugin;
        let database = self
            .database
            .clone()
            .ok_or_else(|| StoreError::Failed("the store is not available during `describe`".into()))?;
        let turn = database.turn().await;
        let path = database.path.clone();
        let task = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            (operation(&database), database.take_set_aside())
        });
        let (outcome, set_aside) = task.await.map_err(|panic| StoreError::Failed(panic.to_string()))?;
        if let Some(path) = set_aside {
            self.call.warn(format!(
                "The store of the plugin {} was damaged, so it now has an empty one. The damaged file is kept as {}.",
                plugin.name,
                path.display()
            ));
        }
        outcome.map_err(|error| match error {
            DatabaseError::OverQuota => StoreError::Full(format!(
                "The store of the plugin {} is full at {}. Delete keys, or raise {}.",
                plugin.name,
                size(plugin.limits.store_size),
                plugin.setting("store_size")
            )),
            DatabaseError::Sqlite(error) => StoreError::Failed(format!(
                "The store of the plugin {} failed, in {}: {error}. If the disk is not full and the error persists, \
                 move that file away to start with an empty store.",
                plugin.name,
                path.display()
            )),
            error => StoreError::Failed(format!(
                "The store of the plugin {} failed, in {}: {error}.",
                plugin.name,
                path.display()
            )),
        })
    }
}

fn check_sizes(key: &str, value: Option<&[u8]>) -> Result<(), StoreError> {
    if key.len() > MAX_KEY || value.is_some_and(|value| value.len() > MAX_VALUE) {
        return Err(StoreError::Full(format!(
            "A key may be at most {MAX_KEY} bytes, and a value at most {}.",
            size(MAX_VALUE as u64)
        )));
    }
    Ok(())
}

impl Host for PluginStore {
    async fn get(&mut self, key: String) -> Result<Option<Vec<u8>>, StoreError> {
        self.with_database(move |database| database.get(&key)).await
    }

    async fn set(&mut self, key: String, value: Vec<u8>) -> Result<(), StoreError> {
        check_sizes(&key, Some(&value))?;
        self.with_database(move |database| database.replace(&key, Some(&value), |_| true).map(drop)).await
    }

    async fn delete(&mut self, key: String) -> Result<(), StoreError> {
        self.with_database(move |database| database.replace(&key, None, |_| true).map(drop)).await
    }

    async fn compare_and_swap(
        &mut self,
        key: String,
        expected: Option<Vec<u8>>,
        value: Option<Vec<u8>>,
    ) -> Result<bool, StoreError> {
        check_sizes(&key, value.as_deref())?;
        self.with_database(move |database| database.replace(&key, value.as_deref(), |old| old == expected.as_deref()))
            .await
    }

    async fn keys(&mut self, prefix: String, after: Option<String>, limit: u32) -> Result<Vec<String>, StoreError> {
        self.keys_in(KeyRange { prefix, after, skip: 0, limit }).await
    }
}
