//! Who a plugin's state belongs to.

use std::sync::atomic::{AtomicU64, Ordering};

use tokio_util::sync::{CancellationToken, DropGuard};

/// One party whose requests can be told from everyone else's.
#[derive(Clone, Debug)]
pub struct ClientId {
    id: u64,
    /// Only a session can end before the process does.
    session: Option<CancellationToken>,
}

impl ClientId {
    /// Whoever started this process: a client on stdio, or a person at a terminal.
    pub const PARENT: Self = Self { id: 0, session: None };

    /// A client that is gone once the guard is dropped.
    pub fn of_session() -> (Self, DropGuard) {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        let id = LAST_ID.fetch_add(1, Ordering::Relaxed) + 1;
        let ended = CancellationToken::new();
        (Self { id, session: Some(ended.clone()) }, ended.drop_guard())
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn is_gone(&self) -> bool {
        self.session.as_ref().is_some_and(CancellationToken::is_cancelled)
    }

    pub async fn gone(&self) {
        match &self.session {
            Some(ended) => ended.cancelled().await,
            None => std::future::pending().await,
        }
    }
}
