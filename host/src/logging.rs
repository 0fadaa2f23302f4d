//! The host's log, on stderr. A client that never reads it must not be able to stall the server.

use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const BACKLOG: usize = 256;
const FLUSH_WAIT: Duration = Duration::from_millis(500);

enum Job {
    Write(Vec<u8>),
    Flush(SyncSender<()>),
}

static WRITER: OnceLock<SyncSender<Job>> = OnceLock::new();

/// `CUBBY_LOG` sets the level: `off`, `error`, `warn`, `info` (the default), `debug` or `trace`.
pub fn start() {
    let level = std::env::var("CUBBY_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::INFO);
    // Libraries' own chatter may quote requests, so they get no more than errors.
    let filter = Targets::new().with_target("cubby", level).with_default(level.min(LevelFilter::ERROR));
    // This one calls it an error whenever a client hangs up.
    let filter = if level < LevelFilter::DEBUG { filter.with_target("rmcp", LevelFilter::OFF) } else { filter };
    let format = tracing_subscriber::fmt::layer().with_target(false).with_writer(|| Lossy);
    tracing_subscriber::registry().with(format.with_filter(filter)).init();
}

/// Waits a moment for the lines that are still queued.
pub fn flush() {
    let (done, wait) = sync_channel(1);
    if WRITER.get().is_some_and(|writer| writer.try_send(Job::Flush(done)).is_ok()) {
        _ = wait.recv_timeout(FLUSH_WAIT);
    }
}

struct Lossy;

impl Write for Lossy {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        _ = WRITER.get_or_init(spawn_writer).try_send(Job::Write(line.to_vec()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn spawn_writer() -> SyncSender<Job> {
    let (sender, jobs) = sync_channel(BACKLOG);
    // With no thread, the receiver is dropped and lines are lost, as they are when it is full.
    _ = std::thread::Builder::new().name("log".into()).spawn(move || {
        for job in jobs {
            match job {
                Job::Write(line) => {
                    _ = io::stderr().write_all(crate::text::printable(&String::from_utf8_lossy(&line)).as_bytes())
                }
                Job::Flush(done) => _ = done.send(()),
            }
        }
    });
    sender
}
