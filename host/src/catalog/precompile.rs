//! Picks the plugins to compile before their first call.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::{Hub, Plugin, Snapshot};
use crate::policy::Grants;
use crate::sandbox::{Code, Urgency};

/// A client's handshake and first lists are over by then.
const START_DELAY: Duration = Duration::from_secs(1);

/// Runs for as long as the server does, and tries each plugin's code once.
pub async fn in_background(hub: Arc<Hub>) {
    let mut snapshots = hub.snapshots.subscribe();
    let mut tried = HashSet::new();
    loop {
        sleep(START_DELAY).await;
        let snapshot = snapshots.borrow_and_update().clone();
        let mut codes = likely_to_be_used(&snapshot);
        drop(snapshot);
        codes.retain(|code| tried.insert(code.code_digest().to_owned()));
        if let Err(error) = hub.sandbox.precompile(&codes, Urgency::Idle).await {
            tracing::debug!("plugins will be compiled at their first call: {error}");
        }
        drop(codes);
        if snapshots.changed().await.is_err() {
            return;
        }
    }
}

/// The plugins that the user has granted something come first.
pub fn likely_to_be_used(snapshot: &Snapshot) -> Vec<Arc<Code>> {
    if !snapshot.config.server.precompile() {
        return Vec::new();
    }
    let (granted, others): (Vec<_>, Vec<_>) = snapshot.plugins.iter().partition(|plugin| has_grants(plugin));
    granted.into_iter().chain(others).map(|plugin| plugin.code().clone()).collect()
}

fn has_grants(plugin: &Plugin) -> bool {
    let held = plugin.permissions().held();
    Grants { settings: Default::default(), ..held } != Grants::default()
}
