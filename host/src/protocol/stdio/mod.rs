//! MCP over standard input and output.

mod inbox;
mod message;
mod outbox;
mod streams;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Fuse};
use rmcp::model::{ClientJsonRpcMessage, GetExtensions, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio_util::task::TaskTracker;

use self::inbox::{Inbox, Line};
use self::outbox::Outbox;
use super::handler::Handler;
use super::server::Server;

/// Serves until the input ends, the output breaks or `interrupted` resolves.
/// After the input ends, requests under way get `grace` to finish.
pub async fn serve_stdio(server: Arc<Server>, grace: Duration, interrupted: impl Future) -> anyhow::Result<()> {
    let (input, output, _restore) = streams::open();
    let outbox = Arc::new(Outbox::default());
    let requests = TaskTracker::new();
    let transport = Stdio {
        inbox: Inbox::new(input),
        outbox: outbox.clone(),
        wind_down: wind_down(server.clone(), requests.clone(), grace).boxed().fuse(),
        requests,
        has_asked: false,
    };
    let session = async {
        // Behind a box, a request's large future is moved once, and not at each step of its spawning.
        let outcome = match Handler::new(server).into_dyn().serve(transport).await {
            Ok(running) => running.waiting().await.map(drop).map_err(anyhow::Error::from),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
        };
        outbox.close();
        outcome
    };
    let writer = tokio::spawn(outbox.clone().write_to(output));
    let written = async {
        match writer.await? {
            Err(error) => Err(anyhow::Error::new(error).context("cannot write to standard output")),
            Ok(()) => Ok(()),
        }
    };
    let outcome = tokio::select! {
        outcome = async { tokio::try_join!(session, written) } => outcome.map(drop),
        _ = interrupted => Ok(()),
    };
    let has_left =
        |error: &io::Error| matches!(error.kind(), io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset);
    outcome.or_else(|error| if error.downcast_ref().is_some_and(has_left) { Ok(()) } else { Err(error) })
}

/// Lets `echo REQUEST | cubby serve` have its reply, yet leaves no orphan behind a client that died.
async fn wind_down(server: Arc<Server>, requests: TaskTracker, grace: Duration) {
    server.closing.cancel();
    requests.close();
    let time_is_up = async {
        server.catalog.snapshot().await;
        tokio::time::sleep(grace).await;
    };
    tokio::select! {
        biased;
        () = requests.wait() => {}
        () = time_is_up => server.stopped.cancel(),
    }
}

struct Stdio {
    inbox: Inbox,
    outbox: Arc<Outbox>,
    requests: TaskTracker,
    wind_down: Fuse<BoxFuture<'static, ()>>,
    /// rmcp ends the connection on a response that comes before the handshake.
    has_asked: bool,
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.has_asked |= matches!(message, JsonRpcMessage::Request(_));
        std::future::ready(self.outbox.push(&message))
    }

    /// rmcp drops this future whenever it has something else to do, so all progress is kept in `self`.
    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            self.outbox.has_room().await;
            let parsed = match self.inbox.next_line().await {
                Some(Line::Whole(line)) => message::parse(line),
                Some(Line::TooLong { head, tail }) => Err(message::too_long(head, tail)),
                None => {
                    if !futures::future::FusedFuture::is_terminated(&self.wind_down) {
                        (&mut self.wind_down).await;
                    }
                    return None;
                }
            };
            match parsed {
                Ok(Some(JsonRpcMessage::Request(mut request))) => {
                    request.request.extensions_mut().insert(self.requests.token());
                    return Some(JsonRpcMessage::Request(request));
                }
                Ok(Some(message)) if self.has_asked || matches!(message, JsonRpcMessage::Notification(_)) => {
                    return Some(message);
                }
                Ok(_) => {}
                Err(refusal) => self.outbox.push(&refusal).ok()?,
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
