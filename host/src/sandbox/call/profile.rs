//! What a plugin's calls share.

use std::sync::Arc;

use super::slots::CallQueue;
use crate::policy::{Permissions, SecretGrant};
use crate::sandbox::capabilities::http::Clients;
use crate::sandbox::capabilities::store::Database;
use crate::sandbox::context::PluginContext;

#[derive(Clone)]
pub struct Profile {
    pub context: Arc<PluginContext>,
    /// As the config has it, without a client's roots.
    pub(in crate::sandbox) configured: Arc<PluginContext>,
    pub(in crate::sandbox) database: Option<Arc<Database>>,
    pub(in crate::sandbox) clients: Arc<Clients>,
    pub(in crate::sandbox) queue: Arc<CallQueue>,
}

impl Profile {
    /// Its calls share the store, the connections and the queue with this one's.
    pub fn with_permissions(&self, permissions: Permissions) -> Self {
        let context = PluginContext { permissions, ..PluginContext::clone(&self.context) };
        Self { context: Arc::new(context), ..self.clone() }
    }

    /// Resolves a secret as a request would, and discards its value.
    pub async fn try_secret(&self, name: &str, grant: &SecretGrant) -> anyhow::Result<()> {
        self.clients.login(name, grant).await.map(drop)
    }
}
