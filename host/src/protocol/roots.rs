//! Learns a stdio client's roots, for a call to a plugin that the user lets read them.
//!
//! A legacy client is asked while the call waits. A modern one is asked in the call's result, and repeats the call.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{self as mcp, InputRequest, InputRequiredResult};
use rmcp::service::RequestContext;
use serde_json::Value;

use super::dialogue::{Retry, live};
use super::server::Server;
use super::wire::Dialect;
use crate::catalog::Tool;

/// No person is involved in the answer, so a working client gives it at once.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);
/// How long a client that did not answer is left alone, so that not every call waits for it.
const RETRY_AFTER: Duration = Duration::from_secs(60);
/// The key of the question to a modern client, and the state of a call that has asked nothing else. It needs no seal,
/// since it only keeps the question from being asked twice.
const KEY: &str = "cubby/roots";

/// What one call knows of the client's roots.
pub enum CallRoots {
    NotGranted,
    Unsupported,
    Unanswered,
    Listed(Vec<String>),
}

impl CallRoots {
    /// Gives nothing if the client has to be sent [`question`] first. What is for the host is taken out of `retry`.
    pub async fn find(
        client: Option<&ClientRoots>,
        tool: &Tool,
        server: &Server,
        context: &RequestContext<RoleServer>,
        retry: &mut Retry,
    ) -> Option<Self> {
        let was_asked = retry.state.is_some();
        retry.state.take_if(|state| state == KEY);
        let is_granted = tool.plugin().is_some_and(|plugin| plugin.permissions().may_read_roots());
        let Some(client) = client.filter(|_| is_granted) else { return Some(Self::NotGranted) };
        let Some(capability) = context.client_capabilities().and_then(|capabilities| capabilities.roots) else {
            return Some(Self::Unsupported);
        };
        let uris = if Dialect::of(context).is_modern() {
            match retry.responses.as_mut().and_then(|responses| responses.remove(KEY)) {
                None if !was_asked => return None,
                response => response.and_then(uris),
            }
        } else {
            let asked = Box::pin(client.ask_now(context, capability.list_changed == Some(true)));
            server.closing.run_until_cancelled(asked).await.flatten()
        };
        Some(uris.map_or(Self::Unanswered, Self::Listed))
    }

    pub fn uris(&self) -> Vec<String> {
        match self {
            Self::Listed(uris) => uris.clone(),
            _ => Vec::new(),
        }
    }

    /// Each repeat of a modern call stands alone, so each must bring the roots.
    pub fn ask_again(&self, mut questions: InputRequiredResult) -> InputRequiredResult {
        if matches!(self, Self::Listed(_) | Self::Unanswered) {
            questions.input_requests.get_or_insert_default().insert(KEY.into(), request());
        }
        questions
    }

    /// Why no root was read. A client with none to give is worth a note only if the plugin has nothing else.
    pub fn note(&self, tool: &Tool) -> Option<String> {
        let plugin = tool.plugin()?;
        let has_no_paths = plugin.permissions().paths().is_empty();
        let cause = match self {
            Self::Unanswered => "was asked for its roots and did not list them",
            Self::Unsupported if has_no_paths => "does not support MCP roots",
            Self::Listed(uris) if has_no_paths && uris.is_empty() => "lists no roots",
            _ => return None,
        };
        Some(format!("{}: The client {cause}, so no open folder was read.", plugin.name()))
    }
}

/// What a connection remembers of a legacy client's roots.
#[derive(Default)]
pub struct ClientRoots(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// How often the client has said that its roots changed.
    changes: u64,
    /// Kept only for a client that reports changes.
    uris: Option<Vec<String>>,
    timed_out: Option<Instant>,
}

impl ClientRoots {
    pub fn forget(&self) {
        let mut known = self.0.lock();
        *known = Known { changes: known.changes + 1, ..Known::default() };
    }

    async fn ask_now(&self, context: &RequestContext<RoleServer>, reports_changes: bool) -> Option<Vec<String>> {
        let changes = {
            let known = self.0.lock();
            if known.uris.is_some() || known.timed_out.is_some_and(|at| at.elapsed() < RETRY_AFTER) {
                return known.uris.clone();
            }
            known.changes
        };
        let response = live::ask(&context.peer, request(), ANSWER_TIMEOUT).await;
        let timed_out = matches!(response, Err(rmcp::ServiceError::Timeout { .. })).then(Instant::now);
        let listed = response.ok().and_then(uris);
        let mut known = self.0.lock();
        // Otherwise the answer may be older than the change.
        if known.changes == changes {
            *known = Known { changes, uris: listed.clone().filter(|_| reports_changes), timed_out };
        }
        listed
    }
}

/// The result that makes a modern client repeat its call with its roots.
pub fn question() -> InputRequiredResult {
    InputRequiredResult::new(Some([(KEY.into(), request())].into_iter().collect()), Some(KEY.into()))
}

fn request() -> InputRequest {
    InputRequest::ListRoots(mcp::ListRootsRequest::default())
}

fn uris(response: Value) -> Option<Vec<String>> {
    let result: mcp::ListRootsResult = serde_json::from_value(response).ok()?;
    Some(result.roots.into_iter().map(|root| root.uri).collect())
}
