//! A bucket: the keys of the plugin's own store that start with the bucket's name.

use wasmtime::component::{ComponentType, Lower};

use crate::sandbox::bindings::store::{Host, StoreError};
use crate::sandbox::capabilities::store::{KeyRange, MAX_KEYS_LISTED, PluginStore};
use crate::text::size;

const MAX_NAME: usize = 256;
/// The host holds a batch's values, outside the guest's memory limit, until it has them all.
const MAX_BATCH_BYTES: usize = 32 << 20;

#[derive(ComponentType, Lower)]
#[component(variant)]
pub enum Error {
    #[component(name = "no-such-store")]
    NoSuchStore,
    #[component(name = "access-denied")]
    #[expect(dead_code, reason = "the interface names it, and a plugin's own store needs no grant")]
    AccessDenied,
    #[component(name = "other")]
    Other(String),
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Full(text) | StoreError::Failed(text) => Self::Other(text),
        }
    }
}

#[derive(Clone)]
pub struct Bucket {
    store: PluginStore,
    prefix: String,
}

impl Bucket {
    pub fn open(store: &PluginStore, name: &str) -> Result<Self, Error> {
        if name.len() > MAX_NAME {
            return Err(Error::NoSuchStore);
        }
        // With its length first, no bucket's prefix is the start of another's.
        Ok(Self { store: store.clone(), prefix: format!("{}:{name}/", name.len()) })
    }

    fn stored_key(&self, key: &str) -> String {
        format!("{}{key}", self.prefix)
    }

    pub async fn get(&mut self, key: &str) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.store.get(self.stored_key(key)).await?)
    }

    pub async fn set(&mut self, key: &str, value: Vec<u8>) -> Result<(), Error> {
        Ok(self.store.set(self.stored_key(key), value).await?)
    }

    pub async fn delete(&mut self, key: &str) -> Result<(), Error> {
        Ok(self.store.delete(self.stored_key(key)).await?)
    }

    pub async fn get_many(&mut self, keys: Vec<String>) -> Result<Vec<(String, Option<Vec<u8>>)>, Error> {
        let mut found = Vec::new();
        let mut bytes = 0;
        for key in keys {
            let value = self.get(&key).await?;
            bytes += value.as_ref().map_or(0, Vec::len);
            if bytes > MAX_BATCH_BYTES {
                return Err(Error::Other(format!(
                    "A batch may contain at most {}. Ask for fewer keys.",
                    size(MAX_BATCH_BYTES as u64)
                )));
            }
            found.push((key, value));
        }
        Ok(found)
    }

    /// One page of keys, and whether more may follow.
    pub async fn keys(&self, after: Option<&str>, skip: usize) -> Result<(Vec<String>, bool), Error> {
        let after = after.map(|key| self.stored_key(key));
        let keys =
            self.store.keys_in(KeyRange { prefix: self.prefix.clone(), after, skip, limit: MAX_KEYS_LISTED }).await?;
        let has_more = keys.len() == MAX_KEYS_LISTED as usize;
        Ok((keys.iter().map(|key| key[self.prefix.len()..].to_owned()).collect(), has_more))
    }

    /// A counter is kept as decimal text. `N` is the type that the interface gives it.
    pub async fn increment<N: Copy + Into<i128> + TryFrom<i128>>(&mut self, key: &str, delta: N) -> Result<N, Error> {
        let refuse = || Error::Other("The value is not an integer, or the sum is out of range.".into());
        loop {
            let old = self.get(key).await?;
            let count: i128 = match &old {
                Some(bytes) => String::from_utf8_lossy(bytes).parse().map_err(|_| refuse())?,
                None => 0,
            };
            let sum = count.checked_add(delta.into()).ok_or_else(refuse)?;
            let result = N::try_from(sum).map_err(|_| refuse())?;
            let new = Some(sum.to_string().into_bytes());
            if self.store.compare_and_swap(self.stored_key(key), old, new).await? {
                return Ok(result);
            }
        }
    }
}
