//! The loopback port that a provider sends the browser back to (RFC 8252).

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use http::{Response, StatusCode, Uri};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use subtle::ConstantTimeEq;
use tokio::net::{TcpListener, TcpStream};
use url::{Url, form_urlencoded};

use super::Choices;
use crate::text::{one_line, shorten};

const USUAL_URI: &str = "http://127.0.0.1/callback";
const MAX_CONNECTIONS: usize = 64;
/// A browser opens connections that it may never use.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Callback {
    listener: TcpListener,
    pub redirect_uri: Url,
}

impl Callback {
    /// The redirect URI, with this port.
    pub fn uri(choices: &Choices, port: Option<u16>) -> Result<Url> {
        let mut uri = choices.redirect_uri.clone().map_or_else(|| USUAL_URI.parse(), Ok)?;
        uri.set_port(port).map_err(|()| anyhow!("the redirect URI cannot have a port"))?;
        Ok(uri)
    }

    pub async fn listen(choices: &Choices) -> Result<Self> {
        let port = choices.port.unwrap_or_default();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener = listener.with_context(|| format!("cannot listen on port {port}; choose another with --port"))?;
        let redirect_uri = Self::uri(choices, Some(listener.local_addr()?.port()))?;
        Ok(Self { listener, redirect_uri })
    }

    /// Waits for the one request that has this state, and gives its code.
    pub(super) async fn code(&self, state: &str) -> Result<String> {
        let mut connections = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                    Ok((stream, _)) => connections.push(serve(stream, self.redirect_uri.path(), state)),
                    Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => {}
                    Err(error) => return Err(error).context("cannot accept the browser's connection"),
                },
                Some(served) = connections.next() => {
                    if let Some(outcome) = served {
                        return outcome;
                    }
                }
            }
        }
    }
}

/// Gives nothing for a stray request.
async fn serve(stream: TcpStream, path: &str, state: &str) -> Option<Result<String>> {
    let found = Mutex::new(None);
    let service = service_fn(|request| {
        let outcome = outcome(request.uri(), path, state);
        let (status, text) = match &outcome {
            Some(Ok(_)) => (StatusCode::OK, "Cubby received the provider's response. You can close this page."),
            Some(Err(_)) => (StatusCode::OK, "The login failed. See the terminal for the reason."),
            None if request.uri().path() == path => {
                (StatusCode::BAD_REQUEST, "This response does not belong to the login that Cubby is waiting for.")
            }
            None => (StatusCode::NOT_FOUND, "There is nothing here."),
        };
        *found.lock() = outcome;
        let mut response = Response::new(text.to_owned());
        *response.status_mut() = status;
        std::future::ready(Ok::<_, Infallible>(response))
    });
    let connection = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
    _ = tokio::time::timeout(CONNECTION_TIMEOUT, connection).await;
    found.into_inner()
}

fn outcome(uri: &Uri, path: &str, state: &str) -> Option<Result<String>> {
    let mut query: HashMap<_, _> = form_urlencoded::parse(uri.query()?.as_bytes()).collect();
    if uri.path() != path || !bool::from(query.get("state")?.as_bytes().ct_eq(state.as_bytes())) {
        return None;
    }
    if let Some(error) = query.get("error") {
        let description = query.get("error_description").map(|text| format!(": {text}")).unwrap_or_default();
        return Some(Err(anyhow!(
            "the provider answered {}",
            shorten(&one_line(&format!("{error}{description}")), 300)
        )));
    }
    Some(
        query
            .remove("code")
            .map(Into::into)
            .context("the provider redirected the browser back without an authorization code"),
    )
}
