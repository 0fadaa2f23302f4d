//! Tells clients what changed: a legacy session unasked, a modern client while it listens.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rmcp::model::{self as mcp, ServerNotification, SubscriptionFilter};
use rmcp::service::SubscriptionContext;
use rmcp::{ErrorData, Peer, RoleServer};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use tokio_util::task::AbortOnDropHandle;

use super::wire;
use crate::catalog::{Catalog, Subscription};
use crate::model::{Change, ClientId};

const MAX_SUBSCRIPTIONS: usize = 256;

pub struct Notices {
    catalog: Catalog,
    /// A legacy session's subscriptions, by URI. One that is still being set up is `None`.
    subscriptions: Arc<Mutex<HashMap<String, Option<Subscription>>>>,
    session_task: OnceLock<AbortOnDropHandle<()>>,
    /// Opened before a listener is acknowledged, so that it misses nothing that follows.
    prepared: Mutex<VecDeque<Receiver<Change>>>,
}

/// Takes a URI out again if its subscription failed or was cancelled.
struct Pending<'a> {
    notices: &'a Notices,
    uri: &'a str,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        self.notices.subscriptions.lock().retain(|uri, entry| uri != self.uri || entry.is_some());
    }
}

impl Notices {
    pub fn new(catalog: Catalog) -> Self {
        Self { catalog, subscriptions: Arc::default(), session_task: OnceLock::new(), prepared: Mutex::default() }
    }

    pub fn start_session(&self, peer: Peer<RoleServer>) {
        let mut changes = self.catalog.changes();
        let subscriptions = self.subscriptions.clone();
        let forward = async move {
            while let Some(batch) = next(&mut changes, || subscriptions.lock().keys().cloned().collect()).await {
                for change in batch {
                    if !matches!(&change, Change::Resource(uri) if !subscriptions.lock().contains_key(uri)) {
                        // A session with no stream open misses the notice, and may open one later.
                        _ = peer.send_notification(notification(change)).await;
                    }
                }
            }
        };
        self.session_task.get_or_init(|| AbortOnDropHandle::new(tokio::spawn(forward)));
    }

    /// The URI is entered before any wait, so that an `unsubscribe` right behind this finds it.
    pub async fn subscribe(&self, uri: String, client: Option<&ClientId>) -> Result<(), ErrorData> {
        let _pending = self.enter(&uri)?;
        let subscription =
            self.catalog.subscribe(&uri, client).await.map_err(|error| wire::resource_error(error, &uri))?;
        if let Some(entry) = self.subscriptions.lock().get_mut(&uri) {
            *entry = Some(subscription);
        }
        Ok(())
    }

    fn enter<'a>(&'a self, uri: &'a str) -> Result<Pending<'a>, ErrorData> {
        let mut subscriptions = self.subscriptions.lock();
        if subscriptions.len() >= MAX_SUBSCRIPTIONS && !subscriptions.contains_key(uri) {
            let message =
                format!("A session may have at most {MAX_SUBSCRIPTIONS} subscriptions. Unsubscribe from one first.");
            return Err(ErrorData::invalid_params(message, None));
        }
        subscriptions.entry(uri.to_owned()).or_default();
        Ok(Pending { notices: self, uri })
    }

    pub fn unsubscribe(&self, uri: &str) {
        self.subscriptions.lock().remove(uri);
    }

    /// The part of a listener's wishes that will be served. The acknowledgement tells the client.
    pub fn prepare_listener(&self, requested: &SubscriptionFilter) -> SubscriptionFilter {
        self.prepared.lock().push_back(self.catalog.changes());
        let mut accepted = requested.clone();
        if let Some(uris) = &mut accepted.resource_subscriptions {
            uris.truncate(MAX_SUBSCRIPTIONS);
        }
        accepted
    }

    pub async fn listen(&self, context: &SubscriptionContext, client: Option<&ClientId>) {
        let mut changes = self.prepared.lock().pop_front().unwrap_or_else(|| self.catalog.changes());
        let uris = context.accepted().resource_subscriptions.clone().unwrap_or_default();
        let mut watched = Vec::new();
        for uri in uris.iter().take(MAX_SUBSCRIPTIONS) {
            if let Ok(subscription) = self.catalog.subscribe(uri, client).await {
                watched.push(subscription);
            }
        }
        while let Some(batch) = next(&mut changes, || uris.clone()).await {
            for change in batch {
                // The sink refuses what the listener did not ask for.
                _ = context.sink().send(notification(change)).await;
            }
        }
    }
}

/// A client that fell behind is told that everything changed.
async fn next(changes: &mut Receiver<Change>, subscribed: impl FnOnce() -> Vec<String>) -> Option<Vec<Change>> {
    match changes.recv().await {
        Ok(change) => Some(vec![change]),
        Err(RecvError::Lagged(_)) => {
            *changes = changes.resubscribe();
            let resources = subscribed().into_iter().map(Change::Resource);
            Some([Change::Tools, Change::Prompts, Change::Resources].into_iter().chain(resources).collect())
        }
        Err(RecvError::Closed) => None,
    }
}

fn notification(change: Change) -> ServerNotification {
    match change {
        Change::Tools => mcp::ToolListChangedNotification::default().into(),
        Change::Prompts => mcp::PromptListChangedNotification::default().into(),
        Change::Resources => mcp::ResourceListChangedNotification::default().into(),
        Change::Resource(uri) => {
            mcp::ResourceUpdatedNotification::new(mcp::ResourceUpdatedNotificationParam::new(uri)).into()
        }
    }
}
