//! Puts one question to a legacy client, and waits.

use std::time::Duration;

use rmcp::model::{CancelledNotificationParam, InputRequest, RequestId, ServerRequest};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleServer, ServiceError};
use serde_json::{Value, json};

/// This must run in the request's own task: that is how rmcp finds its HTTP stream.
pub async fn ask(peer: &Peer<RoleServer>, question: InputRequest, timeout: Duration) -> Result<Value, ServiceError> {
    let request: ServerRequest = match question {
        InputRequest::CreateMessage(request) => request.into(),
        InputRequest::Elicitation(request) => request.into(),
        InputRequest::ListRoots(request) => request.into(),
        _ => return Err(ServiceError::UnexpectedResponse),
    };
    let sent = peer.send_request_with_option(request, PeerRequestOptions::with_timeout(timeout)).await?;
    let mut withdrawal = Withdrawal { peer, id: Some(sent.id.clone()) };
    let response = sent.await_response().await;
    withdrawal.id = None;
    Ok(json!(response?))
}

/// If the call ends first, the client is told, so that it can close the form.
struct Withdrawal<'a> {
    peer: &'a Peer<RoleServer>,
    id: Option<RequestId>,
}

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.id.take(), tokio::runtime::Handle::try_current()) {
            let peer = self.peer.clone();
            let notice =
                CancelledNotificationParam::new(Some(id), Some("The call that sent this request has ended.".into()));
            runtime.spawn(async move { peer.notify_cancelled(notice).await });
        }
    }
}
