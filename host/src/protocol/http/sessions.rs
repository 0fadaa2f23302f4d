//! Legacy clients' sessions, and the cap on their number.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::HeaderMap;
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{SessionId, SessionManager};

/// Few clients say goodbye. So when there is no room, a session unused for this long gives way.
const GIVES_WAY_AFTER: Duration = Duration::from_secs(60);

pub struct Sessions {
    pub manager: Arc<LocalSessionManager>,
    max: usize,
    /// When each was last used. Every open request and stream holds a reference.
    last_uses: Mutex<HashMap<SessionId, Arc<Mutex<Instant>>>>,
    /// Held while a session opens, so that two cannot take the last place.
    opening: tokio::sync::Mutex<()>,
}

/// Marks a session as in use.
pub struct Use(Arc<Mutex<Instant>>);

impl Drop for Use {
    fn drop(&mut self) {
        *self.0.lock() = Instant::now();
    }
}

impl Sessions {
    pub fn new(max: usize, idle_timeout: Duration) -> Self {
        let mut manager = LocalSessionManager::default();
        manager.session_config.keep_alive = Some(idle_timeout);
        // A request ends with its connection, so there is nothing to resume, and no reply to keep.
        manager.session_config.sse_retry = None;
        manager.session_config.completed_cache_ttl = Duration::ZERO;
        Self { manager: Arc::new(manager), max, last_uses: Mutex::default(), opening: Default::default() }
    }

    pub async fn count(&self) -> usize {
        self.manager.sessions.read().await.len()
    }

    pub fn enter(&self, headers: &HeaderMap) -> Option<Use> {
        let id = headers.get("mcp-session-id")?.to_str().ok()?;
        self.last_uses.lock().get(id).cloned().map(Use)
    }

    /// Runs `initialize` if there is room for one more session.
    pub async fn open<B>(&self, initialize: impl Future<Output = http::Response<B>>) -> Option<http::Response<B>> {
        let _alone = self.opening.lock().await;
        if self.count().await >= self.max {
            let abandoned = self.longest_unused(Instant::now().checked_sub(GIVES_WAY_AFTER)?).await?;
            self.manager.close_session(&abandoned).await.ok()?;
        }
        let response = initialize.await;
        let open = self.manager.sessions.read().await;
        let mut last_uses = self.last_uses.lock();
        last_uses.retain(|id, _| open.contains_key(id));
        for id in open.keys() {
            last_uses.entry(id.clone()).or_insert_with(|| Arc::new(Mutex::new(Instant::now())));
        }
        Some(response)
    }

    async fn longest_unused(&self, since: Instant) -> Option<SessionId> {
        let open = self.manager.sessions.read().await;
        let last_uses = self.last_uses.lock();
        let unused =
            last_uses.iter().filter(|(id, last_use)| Arc::strong_count(last_use) == 1 && open.contains_key(*id));
        let (last_use, id) = unused.map(|(id, last_use)| (*last_use.lock(), id)).min()?;
        (last_use <= since).then(|| id.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn open(sessions: &Sessions) -> Option<SessionId> {
        let initialize = async { http::Response::new(sessions.manager.create_session().await.unwrap().0) };
        sessions.open(initialize).await.map(http::Response::into_body)
    }

    #[tokio::test]
    async fn only_a_session_that_is_long_unused_gives_way() {
        let sessions = Sessions::new(2, Duration::from_secs(3600));
        let (streaming, abandoned) = (open(&sessions).await.unwrap(), open(&sessions).await.unwrap());
        assert_eq!(open(&sessions).await, None);

        let headers = HeaderMap::from_iter([("mcp-session-id".parse().unwrap(), streaming.parse().unwrap())]);
        let _stream = sessions.enter(&headers).unwrap();
        sessions.last_uses.lock().values().for_each(|last_use| *last_use.lock() -= GIVES_WAY_AFTER);
        assert!(open(&sessions).await.is_some());
        assert!(sessions.manager.has_session(&streaming).await.unwrap());
        assert!(!sessions.manager.has_session(&abandoned).await.unwrap());
        assert_eq!(open(&sessions).await, None);
    }
}
