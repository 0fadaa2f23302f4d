//! What all connections share.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::dialogue::StateSeal;
use crate::catalog::Catalog;

/// Requests being worked on, or waiting for a sandbox or for an answer. Listeners count too.
const MAX_OPEN_REQUESTS: usize = 4096;

pub struct Server {
    pub(super) catalog: Catalog,
    pub(super) seal: StateSeal,
    /// No client will answer or listen any more.
    pub(super) closing: CancellationToken,
    /// The time for calls to finish is up.
    pub(super) stopped: CancellationToken,
    slots: Semaphore,
}

/// Fires when the HTTP connection that carried a request is gone.
#[derive(Clone, Default)]
pub(super) struct Hangup(pub CancellationToken);

impl Server {
    pub fn new(catalog: Catalog, seal: StateSeal) -> Arc<Self> {
        let (closing, stopped) = Default::default();
        Arc::new(Self { catalog, seal, closing, stopped, slots: Semaphore::new(MAX_OPEN_REQUESTS) })
    }

    pub(super) fn open_requests(&self) -> usize {
        MAX_OPEN_REQUESTS - self.slots.available_permits()
    }

    /// Does a request's work, and drops it, guest and all, once nobody waits for the reply.
    pub(super) fn attend<T>(
        &self,
        context: &RequestContext<RoleServer>,
        work: impl Future<Output = Result<T, ErrorData>>,
    ) -> impl Future<Output = Result<T, ErrorData>> {
        // rmcp gives each request a future as large as its largest handler's, and moves it several times.
        self.supervise(context, Box::pin(work))
    }

    async fn supervise<T>(
        &self,
        context: &RequestContext<RoleServer>,
        work: impl Future<Output = Result<T, ErrorData>>,
    ) -> Result<T, ErrorData> {
        let fail = |message: &'static str| Err(ErrorData::internal_error(message, None));
        let Ok(_slot) = self.slots.try_acquire() else {
            return fail("Cubby has too many requests open. Wait for some to finish, then try again.");
        };
        let hangup = context.extensions.get::<http::request::Parts>().and_then(|parts| parts.extensions.get());
        let hung_up = async {
            match hangup {
                Some(Hangup(token)) => token.cancelled().await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            outcome = AssertUnwindSafe(work).catch_unwind() => {
                outcome.unwrap_or_else(|_| fail("Cubby failed on this request, which is a bug. Its log has the details."))
            }
            () = context.ct.cancelled() => fail("The request was cancelled."),
            () = hung_up => fail("The request was stopped because its connection closed. Send it again."),
            () = self.stopped.cancelled() => {
                fail("Cubby shut down before the request finished. `--shutdown-timeout` sets how long it waits.")
            }
        }
    }
}
