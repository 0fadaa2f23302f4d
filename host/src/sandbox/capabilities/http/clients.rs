//! One plugin's connections. A client serves one route, so a connection is reused only under the rules it was made by.

use std::collections::HashMap;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Result, anyhow};
use http::{HeaderValue, Uri};
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, ClientBuilder, Identity, Proxy, redirect};
use tokio::sync::{Mutex, Semaphore};

use super::canned::Responder;
use super::credentials::{CommandOutputs, Credentials, Login};
use crate::policy::{Origin, Reach, SecretGrant, addresses};

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
const IDLE_PER_HOST: usize = 4;
/// A lookup cannot be cancelled, and holds a thread until it ends.
const LOOKUPS_AT_ONCE: usize = 4;
/// The host holds the whole body of a request that it signs.
const SIGNED_AT_ONCE: usize = 8;

static PROXIES: LazyLock<Matcher> = LazyLock::new(Matcher::from_env);

pub struct Clients {
    /// If set, it answers every request, and no connection is opened.
    pub(super) responder: Option<Responder>,
    pub(super) command_outputs: CommandOutputs,
    /// Held while a login is refreshed.
    pub(super) refreshing: Mutex<()>,
    pub(super) signing: Semaphore,
    by_route: Mutex<HashMap<Route, Client>>,
    lookups: Arc<Semaphore>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Route {
    reach: Reach,
    tls: bool,
    proxy: Option<(Uri, Option<HeaderValue>)>,
    socket: Option<String>,
    identity: Option<Vec<u8>>,
    ca: Option<Vec<u8>>,
}

impl Clients {
    pub fn new(responder: Option<Responder>) -> Self {
        Self {
            responder,
            command_outputs: CommandOutputs::default(),
            refreshing: Mutex::default(),
            signing: Semaphore::new(SIGNED_AT_ONCE),
            by_route: Mutex::default(),
            lookups: Arc::new(Semaphore::new(LOOKUPS_AT_ONCE)),
        }
    }

    pub async fn login(&self, name: &str, grant: &SecretGrant) -> Result<Login> {
        let login = Login::of(name, grant, &self.command_outputs).await;
        if login.is_err() {
            self.command_outputs.forget(name);
        }
        login
    }

    pub async fn get(&self, origin: &Origin, reach: Reach, credentials: &Credentials) -> Result<Client> {
        let route = Route {
            reach,
            tls: origin.is_tls(),
            proxy: proxy_for(origin),
            socket: origin.socket(),
            identity: credentials.identity.clone(),
            ca: credentials.ca.clone(),
        };
        let mut by_route = self.by_route.lock().await;
        if let Some(client) = by_route.get(&route) {
            return Ok(client.clone());
        }
        // Behind a proxy, the one name that is looked up here is the proxy's, which the user chose.
        let resolver = Resolver { private: reach.private || route.proxy.is_some(), lookups: self.lookups.clone() };
        let client = build(&route, resolver)?;
        by_route.insert(route, client.clone());
        Ok(client)
    }
}

fn proxy_for(origin: &Origin) -> Option<(Uri, Option<HeaderValue>)> {
    if origin.is_loopback() {
        return None;
    }
    let scheme = if origin.is_tls() { "https" } else { "http" };
    let proxy = PROXIES.intercept(&format!("{scheme}://{}", origin.host()).parse().ok()?)?;
    Some((proxy.uri().clone(), proxy.basic_auth().cloned()))
}

fn build(route: &Route, resolver: Resolver) -> Result<Client> {
    let mut builder = route
        .ca
        .as_deref()
        .map_or_else(crate::tls::client, crate::tls::client_trusting)?
        .no_proxy()
        .dns_resolver(resolver)
        .http1_only()
        // The guest follows a redirect itself, so that each step is checked.
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(IDLE_TIMEOUT)
        // Under a wildcard, a plugin could leave idle connections to any number of hosts.
        .pool_max_idle_per_host(if route.reach.exact { IDLE_PER_HOST } else { 0 });
    if let Some((uri, login)) = &route.proxy {
        let proxy = Proxy::all(uri.to_string())?;
        builder = builder.proxy(login.iter().cloned().fold(proxy, Proxy::custom_http_auth));
    } else if !route.tls {
        // Plain HTTP needs no roots, which take time to load and which a small container lacks.
        builder = builder.tls_certs_only([]);
    }
    if let Some(pem) = &route.identity {
        let identity = Identity::from_pem(pem);
        builder =
            builder.identity(identity.map_err(|_| anyhow!("the client certificate or its key is not plain PEM"))?);
    }
    if let Some(path) = &route.socket {
        builder = through_socket(builder, path)?;
    }
    Ok(builder.build()?)
}

#[cfg(unix)]
fn through_socket(builder: ClientBuilder, path: &str) -> Result<ClientBuilder> {
    Ok(builder.unix_socket(path))
}

#[cfg(not(unix))]
fn through_socket(_: ClientBuilder, _: &str) -> Result<ClientBuilder> {
    Err(anyhow!("Unix sockets are not supported on Windows. Use an http:// or https:// address"))
}

/// The client connects to what this returns, so no second lookup can give another address.
struct Resolver {
    private: bool,
    lookups: Arc<Semaphore>,
}

#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    #[error("the name was not found")]
    NotFound,
    #[error("the name resolves only to private addresses")]
    Private,
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let private = self.private;
        let lookups = self.lookups.clone();
        Box::pin(async move {
            let permit = lookups.acquire_owned().await?;
            let found = tokio::task::spawn_blocking(move || {
                let _permit = permit;
                (name.as_str(), 0).to_socket_addrs().map(Vec::from_iter).unwrap_or_default()
            });
            Ok(Box::new(usable(found.await?, private)?.into_iter()) as Addrs)
        })
    }
}

fn usable(mut found: Vec<SocketAddr>, private: bool) -> Result<Vec<SocketAddr>, LookupError> {
    if found.is_empty() {
        return Err(LookupError::NotFound);
    }
    found.retain(|address| private || addresses::is_public(address.ip()));
    if found.is_empty() { Err(LookupError::Private) } else { Ok(found) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_private_address_is_not_reached_behind_a_public_one() {
        let [public, private] = ["11.0.0.1:0", "10.0.0.1:0"].map(|address| address.parse().unwrap());
        assert_eq!(usable(vec![public, private], false).unwrap(), [public]);
        assert_eq!(usable(vec![public, private], true).unwrap(), [public, private]);
        assert!(matches!(usable(vec![private], false), Err(LookupError::Private)));
    }
}
