//! `cubby serve`.

use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::builder::RangedU64ValueParser;
use futures::{Stream, StreamExt};
use url::{Host, Origin, Url};

use super::flags::{CatalogFlags, size};
use crate::catalog::{Catalog, Watch};
use crate::paths;
use crate::policy::SecretSource;
use crate::protocol::{DEFAULT_REQUEST_MEMORY, HttpOptions, Server, StateSeal, StdioTimeouts, serve_http, serve_stdio};

const STDIO_GRACE: Duration = Duration::from_secs(5);
/// Longer, since a script may start to read only after other work.
const STDIO_READER_GRACE: Duration = Duration::from_secs(30);
/// Even a reader that keeps up can take a moment on a busy machine.
const LEAST_READER_GRACE: Duration = Duration::from_secs(1);
const HTTP_GRACE: Duration = Duration::from_secs(30);

const EXAMPLES: &str = "\
Examples:
  cubby serve --logs ~/shop/logs
  cubby serve --http
  cubby serve --http 0.0.0.0:8000 --token-file ~/.cubby/token --allow-host mcp.example.com";

/// Serve MCP over stdio or HTTP
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Serve Streamable HTTP at / and /mcp, on a port or an address [default: 127.0.0.1:8000]
    #[arg(long, value_name = "ADDR", num_args = 0..=1, default_missing_value = "8000", value_parser = address)]
    http: Option<SocketAddr>,

    /// How long to wait for the answer to a plugin's question
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = duration)]
    question_timeout: Duration,

    /// After stdin closes, how long to wait for the next call to finish [default: 5s] and for the client to read stdout
    /// [default: 30s]. Over HTTP, how long running calls may continue after a shutdown signal [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    shutdown_timeout: Option<Duration>,

    /// Memory limit for one parsed request. Over HTTP, it also limits all requests and unsent replies together
    /// [default: 128MiB]
    #[arg(long, value_name = "SIZE", value_parser = size, default_value_t = DEFAULT_REQUEST_MEMORY, hide_default_value = true)]
    max_request_memory: usize,

    #[command(flatten)]
    pub catalog: CatalogFlags,

    #[command(flatten)]
    web: HttpFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "HTTP")]
#[group(requires = "http", multiple = true)]
struct HttpFlags {
    /// Require the bearer token in this file. You can set CUBBY_TOKEN instead
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,

    /// Sign the state of paused calls with the key in this file. Replicas must share the key. You can set
    /// CUBBY_STATE_KEY instead
    #[arg(long, value_name = "FILE")]
    state_key_file: Option<PathBuf>,

    /// Also accept requests for this host name (repeatable)
    #[arg(long, value_name = "NAME", value_parser = host_name)]
    allow_host: Vec<String>,

    /// Accept requests from web pages at this origin, such as https://app.example.com (repeatable)
    #[arg(long, value_name = "ORIGIN", value_parser = origin)]
    allow_origin: Vec<Origin>,

    /// Close a session that has been idle for this long
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = duration)]
    idle_timeout: Duration,

    /// Maximum number of open sessions
    #[arg(long, value_name = "N", default_value = "1000", value_parser = count())]
    max_sessions: usize,

    /// Maximum number of open notification streams
    #[arg(long, value_name = "N", default_value = "1000", value_parser = count())]
    max_streams: usize,

    /// Maximum number of requests that are running or queued
    #[arg(long, value_name = "N", default_value = "512", value_parser = count())]
    max_requests: usize,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let Some(address) = args.http else {
        // One thread: a hop to another would cost more than the protocol's own work.
        return super::block_on(run_stdio(args));
    };
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(run_http(args, address));
    runtime.shutdown_background();
    outcome
}

async fn run_stdio(args: Args) -> Result<ExitCode> {
    let mut signals = std::pin::pin!(signals()?);
    let catalog = args.catalog.start(Watch::Yes)?;
    let server = Server::new(catalog.clone(), StateSeal::new(None, args.question_timeout)?);
    let timeouts = StdioTimeouts {
        work: args.shutdown_timeout.unwrap_or(STDIO_GRACE),
        reader: args.shutdown_timeout.unwrap_or(STDIO_READER_GRACE).max(LEAST_READER_GRACE),
    };
    let outcome = serve_stdio(server, timeouts, args.max_request_memory, signals.next()).await;
    catalog.close();
    if let Err(error) = outcome {
        // Only the log never blocks, and stderr may be the same full pipe as stdout.
        tracing::error!("{error:#}");
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::SUCCESS)
}

async fn run_http(args: Args, address: SocketAddr) -> Result<ExitCode> {
    let web = args.web;
    let http = HttpOptions {
        address,
        token: secret(web.token_file.as_deref(), "CUBBY_TOKEN")?,
        hosts: web.allow_host,
        origins: web.allow_origin,
        max_sessions: web.max_sessions,
        max_streams: web.max_streams,
        max_requests: web.max_requests,
        max_request_memory: args.max_request_memory,
        idle_timeout: web.idle_timeout,
    };
    let seal = StateSeal::new(secret(web.state_key_file.as_deref(), "CUBBY_STATE_KEY")?, args.question_timeout)?;
    let signals = signals()?;
    let mut options = args.catalog.resolve()?;
    for file in web.token_file.iter().chain(&web.state_key_file) {
        options.secret_files.push(paths::from_command_line(file)?);
    }
    let catalog = Catalog::start(options, Watch::Yes)?;
    let grace = args.shutdown_timeout.unwrap_or(HTTP_GRACE);
    let outcome = serve_http(Server::new(catalog.clone(), seal), http, grace, signals).await;
    catalog.close();
    outcome.map(|()| ExitCode::SUCCESS)
}

fn secret(file: Option<&Path>, variable: &str) -> Result<Option<String>> {
    let source = match file {
        Some(file) => Some(SecretSource::File(paths::from_command_line(file)?)),
        None => std::env::var_os(variable).map(|_| SecretSource::Env(variable.into())),
    };
    source.map(|source| source.read()).transpose()
}

#[cfg(unix)]
fn signals() -> Result<impl Stream<Item = ()> + use<>> {
    use tokio::signal::unix::{SignalKind, signal};

    let stream_of =
        |kind| signal(kind).map(|mut signal| futures::stream::poll_fn(move |context| signal.poll_recv(context)));
    Ok(futures::stream::select(stream_of(SignalKind::interrupt())?, stream_of(SignalKind::terminate())?))
}

#[cfg(windows)]
fn signals() -> Result<impl Stream<Item = ()> + use<>> {
    Ok(crate::process::console_signals()?)
}

fn address(text: &str) -> Result<SocketAddr> {
    if let Ok(port) = text.parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = text.to_socket_addrs().into_iter().flatten().min_by_key(SocketAddr::is_ipv6);
    found.context("write a port, or an address and a port, such as 8000 or 127.0.0.1:8000")
}

fn duration(text: &str) -> Result<Duration> {
    let time = humantime::parse_duration(text).context("write a time with its unit, such as 30s or 10m")?;
    ensure!(!time.is_zero() && time.as_secs() <= 30 * 24 * 60 * 60, "it must be more than zero, and at most 30 days");
    Ok(time)
}

fn count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=100_000)
}

fn host_name(text: &str) -> Result<String> {
    let host = Host::parse(text).ok().filter(|_| !text.contains('*'));
    Ok(host.context("write one name with no scheme, port or wildcard, such as mcp.example.com")?.to_string())
}

fn origin(text: &str) -> Result<Origin> {
    let origin =
        Url::parse(text).ok().map(|url| url.origin()).filter(|origin| origin.is_tuple() && !text.contains('*'));
    origin.context("write a scheme and a host with no wildcard, such as https://app.example.com")
}
