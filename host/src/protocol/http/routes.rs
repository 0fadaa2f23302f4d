//! What stands before rmcp's service: the routes, the checks and the caps.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::ORIGIN;
use http::{HeaderMap, Method, Request, StatusCode};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Incoming;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use super::HttpOptions;
use super::access::Access;
use super::reply::{self, Refusal, Response};
use super::sessions::Sessions;
use crate::protocol::handler::Handler;
use crate::protocol::server::{Hangup, Server};

const MAX_BODY_BYTES: usize = 4 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const LINGER: Duration = Duration::from_secs(2);

pub struct Routes {
    server: Arc<Server>,
    access: Access,
    mcp: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Sessions,
    request_slots: Arc<Semaphore>,
    stream_slots: Arc<Semaphore>,
    /// Closed when the server starts to shut down.
    requests: TaskTracker,
    listeners: TaskTracker,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Initialize,
    Request,
    /// A legacy session's stream of notices.
    Stream,
    /// A modern client's.
    Listen,
    /// An answer, a notification or a farewell. These are done at once and free things, so no cap stops them.
    Brief,
}

impl Routes {
    pub fn new(server: Arc<Server>, access: Access, options: &HttpOptions) -> Self {
        let sessions = Sessions::new(options.max_sessions, options.idle_timeout);
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts() // `Access` checks these, and names the remedy.
            .with_sse_retry(None)
            .with_json_response(true)
            .with_max_request_body_bytes(MAX_BODY_BYTES);
        let shared = server.clone();
        Self {
            mcp: StreamableHttpService::new(move || Ok(Handler::new(shared.clone())), sessions.manager.clone(), config),
            server,
            access,
            sessions,
            request_slots: Arc::new(Semaphore::new(options.max_requests)),
            stream_slots: Arc::new(Semaphore::new(options.max_streams)),
            requests: TaskTracker::new(),
            listeners: TaskTracker::new(),
        }
    }

    /// Refuses new requests, and waits for those under way.
    pub async fn drain(&self) {
        self.requests.close();
        self.requests.wait().await;
    }

    /// Lets stopped requests and listeners send their last message, then ends every stream.
    pub async fn end_streams(&self) {
        let _end = self.mcp.config.cancellation_token.clone().drop_guard();
        self.listeners.close();
        tokio::join!(self.drain(), self.listeners.wait());
    }

    pub async fn answer(&self, request: Request<Incoming>) -> Response {
        if request.uri().path() == "/health" {
            return self.health(request.headers()).await;
        }
        if let Err(refusal) = self.access.check_source(request.headers()) {
            return refusal.into_response();
        }
        let origin = request.headers().get(ORIGIN).cloned();
        let mut response = match (request.uri().path(), request.method()) {
            ("/" | "/mcp" | "/mcp/", &Method::OPTIONS) => reply::preflight(request.headers()),
            ("/" | "/mcp" | "/mcp/", _) => self.serve(request).await.unwrap_or_else(Refusal::into_response),
            _ => Refusal::new(StatusCode::NOT_FOUND, "There is nothing here. MCP is at /mcp.").into_response(),
        };
        origin.into_iter().for_each(|origin| reply::share_with(origin, &mut response));
        response
    }

    /// Any load balancer may ask. Only a caller that could use MCP sees the counts.
    async fn health(&self, headers: &HeaderMap) -> Response {
        let (status, mut body) = match self.requests.is_closed() {
            true => (StatusCode::SERVICE_UNAVAILABLE, json!({"status": "stopping"})),
            false => (StatusCode::OK, json!({"status": "ok"})),
        };
        if self.access.check_source(headers).and(self.access.check_token(headers)).is_ok() {
            body["sessions"] = self.sessions.count().await.into();
            body["requests"] = self.server.open_requests().into();
        }
        reply::json(status, &body)
    }

    async fn serve(&self, request: Request<Incoming>) -> Result<Response, Refusal> {
        self.access.check_token(request.headers())?;
        let (mut parts, body) = request.into_parts();
        let mut body = read(body).await?;
        let kind = if parts.method == Method::GET { Kind::Stream } else { classify(&mut body) };
        let tracker = match kind {
            Kind::Initialize | Kind::Request => Some(&self.requests),
            Kind::Listen => Some(&self.listeners),
            Kind::Stream | Kind::Brief => None,
        };
        let hangup = Hangup::default();
        let slot = self.admit(kind)?;
        let session = self.sessions.enter(&parts.headers);
        let held = (slot, session, tracker.map(TaskTracker::token), hangup.0.clone().drop_guard());
        parts.extensions.insert(hangup);

        let ends_session = parts.method == Method::DELETE;
        let handling = self.mcp.handle(Request::from_parts(parts, Full::new(body)));
        let response = match kind {
            Kind::Initialize => self.sessions.open(handling).await,
            _ => Some(handling.await),
        };
        let mut response = response.ok_or_else(|| Refusal::overloaded("sessions", "--max-sessions"))?;
        // The Python client takes rmcp's 202 for a failure.
        if ends_session && response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        Ok(reply::holding(held, response))
    }

    fn admit(&self, kind: Kind) -> Result<Option<OwnedSemaphorePermit>, Refusal> {
        let (slots, what, flag) = match kind {
            Kind::Brief => return Ok(None),
            Kind::Initialize | Kind::Request => (&self.request_slots, "requests", "--max-requests"),
            Kind::Stream | Kind::Listen => (&self.stream_slots, "streams", "--max-streams"),
        };
        if self.requests.is_closed() {
            return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "Cubby is shutting down. Try again shortly."));
        }
        slots.clone().try_acquire_owned().map(Some).map_err(|_| Refusal::overloaded(what, flag))
    }
}

async fn read(mut body: Incoming) -> Result<Bytes, Refusal> {
    match timeout(BODY_TIMEOUT, Limited::new(&mut body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            // A client that is cut off while it writes sees a reset, and never the reason.
            _ = timeout(LINGER, async { while let Some(Ok(_)) = body.frame().await {} }).await;
            let message = format!("The body is larger than {} MiB, which is the limit.", MAX_BODY_BYTES >> 20);
            Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message))
        }
        Ok(Err(error)) => Err(Refusal::new(StatusCode::BAD_REQUEST, format!("The body cannot be read: {error}."))),
        Err(_) => Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, "The body took too long to arrive.")),
    }
}

/// Also takes out `"arguments": null`, which rmcp refuses and some clients send for "none".
/// What does not parse is left for rmcp to refuse.
fn classify(body: &mut Bytes) -> Kind {
    #[derive(Deserialize)]
    struct Envelope<'a> {
        id: Option<IgnoredAny>,
        method: Option<String>,
        #[serde(borrow)]
        params: Option<&'a RawValue>,
    }
    #[derive(Deserialize)]
    struct NullArguments {
        #[serde(rename = "arguments", deserialize_with = "Deserialize::deserialize")]
        _null: (),
    }
    let (method, params) = match serde_json::from_slice(body) {
        Ok(Envelope { id: Some(_), method: Some(method), params }) => (method, params),
        Err(_) if !body.is_empty() => return Kind::Request,
        _ => return Kind::Brief,
    };
    if params.is_some_and(|params| serde_json::from_str::<NullArguments>(params.get()).is_ok())
        && let Ok(mut message) = serde_json::from_slice::<Value>(body)
        && let Some(Value::Object(params)) = message.get_mut("params")
    {
        params.swap_remove("arguments");
        *body = message.to_string().into();
    }
    match method.as_str() {
        "initialize" => Kind::Initialize,
        "subscriptions/listen" => Kind::Listen,
        _ => Kind::Request,
    }
}
