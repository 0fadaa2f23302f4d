//! MCP over standard input and output.

mod decode;
mod groups;
mod inbox;
mod outbox;
mod queue;
mod running;
mod shutdown;
mod streams;
mod transport;
mod waiting;

use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use self::inbox::Inbox;
use self::outbox::Outbox;
use self::queue::Queue;
pub(super) use self::queue::Turn;
use self::shutdown::Shutdown;
pub use self::shutdown::StdioTimeouts;
use self::transport::Stdio;
use super::handler::Handler;
use super::server::Server;

/// Serves until the input has ended and every request has its reply, or until `interrupted` resolves.
/// It is an error if a reply cannot be delivered.
pub async fn serve_stdio(
    server: Arc<Server>,
    timeouts: StdioTimeouts,
    request_memory: usize,
    interrupted: impl Future,
) -> anyhow::Result<()> {
    let (input, output, _restore) = streams::open();
    let queue = Queue::new(server.catalog.clone());
    let outbox = Arc::new(Outbox::default());
    let shutdown = Shutdown::new(timeouts);
    let transport =
        Stdio::new(server.clone(), Inbox::new(input, request_memory), queue.clone(), outbox.clone(), shutdown.clone());
    let writer = tokio::spawn(outbox.clone().write_to(output, queue.clone(), shutdown.clone()));
    let served = async {
        let outcome = run_session(server.clone(), transport).await;
        outbox.close();
        anyhow::Ok(outcome)
    };
    let written = async { anyhow::Ok(writer.await??) };
    let supervised = async {
        queue.await_plugins().await;
        shutdown.work_timeout(&server, &queue, &outbox).await;
        server.stopped.cancel();
        std::future::pending().await
    };
    tokio::select! {
        // A session that failed still has its last reply written.
        outcome = async { tokio::try_join!(served, written) } => outcome?.0,
        never = supervised => never,
        _ = interrupted => Ok(()),
    }
}

async fn run_session(server: Arc<Server>, transport: Stdio) -> anyhow::Result<()> {
    match Handler::for_stdio(server).serve(transport).await {
        Ok(running) => _ = running.waiting().await?,
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => return Err(error.into()),
    }
    Ok(())
}
