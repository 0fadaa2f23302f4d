//! What rmcp reads from and writes to. rmcp starts a task for every message that it is given, so
//! requests are held back here until there is room for them. Other messages pass at once.

use std::io;
use std::sync::Arc;

use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, GetExtensions, JsonRpcMessage, ServerJsonRpcMessage, ServerNotification,
};
use rmcp::service::OriginatingRequestId;
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde_json::value::RawValue;
use tokio::sync::Semaphore;

use super::decode::decode;
use super::inbox::{Inbox, Read};
use super::outbox::Outbox;
use super::queue::{Queue, Turn};
use super::running::SMALL_REQUEST_BYTES;
use super::shutdown::Shutdown;
use crate::protocol::message::{ErrorReply, Message, MessageKind};
use crate::protocol::server::Server;

const MAX_LISTENERS: usize = 1000;
const ANSWERS_FIRST: &str = "Cubby's queue is full, and every running call is waiting for the answer to a question. \
    Answer or cancel those calls, then send this request again.";

pub struct Stdio {
    server: Arc<Server>,
    inbox: Inbox,
    queue: Arc<Queue>,
    outbox: Arc<Outbox>,
    shutdown: Shutdown,
    listeners: Arc<Semaphore>,
    /// rmcp ends the connection on a response that comes before the handshake.
    has_asked: bool,
    has_read_all: bool,
}

impl Stdio {
    pub fn new(server: Arc<Server>, inbox: Inbox, queue: Arc<Queue>, outbox: Arc<Outbox>, shutdown: Shutdown) -> Self {
        let listeners = Arc::new(Semaphore::new(MAX_LISTENERS));
        Self { server, inbox, queue, outbox, shutdown, listeners, has_asked: false, has_read_all: false }
    }

    /// Waits for a line, or for room. Returns a message if that is one to pass on at once.
    async fn advance(&mut self) -> Option<ClientJsonRpcMessage> {
        let is_output_full = self.outbox.is_full();
        let is_queue_full = !self.queue.has_room_for(self.inbox.held_bytes());
        // The answers that would free the queue are further on in the input, so reading must go on.
        let is_deadlocked = is_queue_full && !is_output_full && self.queue.all_wait_for_answers();
        if is_queue_full {
            self.shutdown.reading_paused.cancel();
        }
        let has_room = !is_queue_full || is_deadlocked;
        let read = tokio::select! {
            biased;
            read = self.inbox.read(), if has_room && !self.has_read_all => read,
            () = self.queue.changed() => return None,
            () = self.outbox.wait_for_room(), if is_output_full => return None,
        };
        match read {
            Read::Part => {}
            Read::End => {
                self.has_read_all = true;
                self.shutdown.input_ended.cancel();
                self.server.closing.cancel();
            }
            Read::Line(message) if message.is_blank() => {}
            Read::Line(message) if message.outline.kind() != MessageKind::Request => return self.pass_on(message),
            Read::Line(request) if is_deadlocked && request.outline.method() == "ping" => {
                return self.start(request, None);
            }
            Read::Line(request) if is_deadlocked => {
                self.refuse(&request, ErrorData::internal_error(ANSWERS_FIRST, None));
            }
            Read::Line(request) => self.queue.push(request),
        }
        None
    }

    /// Handles a notification or an answer.
    fn pass_on(&mut self, mut message: Message) -> Option<ClientJsonRpcMessage> {
        let is_answer = message.outline.kind() == MessageKind::Response;
        if is_answer && !self.has_asked {
            return None;
        }
        if let Some(id) = message.outline.cancelled_request() {
            self.queue.cancel(&id);
        }
        if let Some(question) = message.outline.id() {
            self.queue.record_answer(&question);
        }
        decode(&mut message).unwrap_or_else(|fault| {
            // An answer's id is one of Cubby's, and a client would take an error with it for its own.
            // Nobody waits for the error that a notification gets, so it is not worth a backlog.
            if !is_answer && !self.outbox.is_full() {
                self.refuse(&message, fault.to_error());
            }
            message.substitute(&fault)
        })
    }

    fn start(&mut self, mut message: Message, turn: Option<Turn>) -> Option<ClientJsonRpcMessage> {
        let mut request = match decode(&mut message) {
            Ok(Some(JsonRpcMessage::Request(request))) => request,
            Ok(other) => return other,
            Err(fault) => {
                self.refuse(&message, fault.to_error());
                return None;
            }
        };
        if !matches!(request.request, ClientRequest::SubscriptionsListenRequest(_)) {
            if let Some(turn) = turn {
                request.request.extensions_mut().insert(Arc::new(turn));
            }
            return Some(JsonRpcMessage::Request(request));
        }
        // A listener never finishes, so it must not keep a turn. A large one counts as several.
        let places = message.memory().div_ceil(SMALL_REQUEST_BYTES).try_into().unwrap_or(u32::MAX);
        let Ok(places) = self.listeners.clone().try_acquire_many_owned(places) else {
            let text = format!("A connection may have at most {MAX_LISTENERS} listeners. Cancel one first.");
            self.refuse(&message, ErrorData::internal_error(text, None));
            return None;
        };
        request.request.extensions_mut().insert(Arc::new(places));
        Some(JsonRpcMessage::Request(request))
    }

    fn refuse(&self, message: &Message, error: ErrorData) {
        let id = message.outline.raw_id().unwrap_or_else(|| RawValue::NULL.to_owned());
        _ = self.outbox.push(&ErrorReply::new(Some(id), error));
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        if let JsonRpcMessage::Request(question) = &message {
            self.has_asked = true;
            if let Some(OriginatingRequestId(asker)) = question.request.extensions().get() {
                self.queue.record_question(asker, &question.id);
            }
        }
        // A call may go on without an answer that came too late.
        if let JsonRpcMessage::Notification(notice) = &message
            && let ServerNotification::CancelledNotification(withdrawal) = &notice.notification
            && let Some(question) = &withdrawal.params.request_id
        {
            self.queue.record_answer(question);
        }
        let pushed = self.outbox.push(&message);
        // A call can send any number of notifications, so it waits for a slow reader after each.
        let backlog = matches!(message, JsonRpcMessage::Notification(_)).then(|| self.outbox.clone());
        async move {
            if let Some(outbox) = backlog {
                outbox.wait_for_room().await;
            }
            pushed
        }
    }

    /// rmcp drops this future whenever it has something else to do, so all progress is kept in `self`.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let next = if self.outbox.is_full() { None } else { self.queue.start_next() };
            let message = match next {
                Some((request, turn)) => self.start(request, Some(turn)),
                None if self.has_read_all && self.queue.is_idle() => return None,
                None => self.advance().await,
            };
            if message.is_some() {
                return message;
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
