//! What one call has used of the network.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use wasmtime_wasi_http::Error;

use super::clients::Clients;
use super::credentials::Login;
use crate::oauth::Session;
use crate::policy::{Denial, Origin, SecretGrant};
use crate::sandbox::context::{CallContext, Contact};

const MAX_REQUESTS: u32 = 1000;
/// The calls that can run at once must fit the descriptors that the files' capability leaves spare.
const MAX_CONNECTIONS: u32 = 24;

type SharedLogin = Result<Arc<Login>, Arc<anyhow::Error>>;
type Logins = tokio::sync::Mutex<HashMap<String, SharedLogin>>;

pub struct Traffic {
    pub(super) call: Arc<CallContext>,
    pub(super) clients: Arc<Clients>,
    counts: Mutex<Counts>,
    /// By the secret's name. A fault is kept too, so that a call runs each token command at most once.
    logins: Mutex<Arc<Logins>>,
    /// By the secret's name.
    sessions: Mutex<HashMap<String, Arc<Session>>>,
}

#[derive(Default)]
struct Counts {
    requests: u32,
    open: u32,
    contacts: Vec<Contact>,
}

impl Traffic {
    pub fn new(call: &Arc<CallContext>, clients: &Arc<Clients>) -> Self {
        Self {
            call: call.clone(),
            clients: clients.clone(),
            counts: Mutex::default(),
            logins: Mutex::default(),
            sessions: Mutex::default(),
        }
    }

    /// Starts the next call of an instance with state. The requests that it holds open still count.
    pub fn renew(&self) {
        self.counts.lock().requests = 0;
        *self.logins.lock() = Arc::default();
        self.sessions.lock().clear();
    }

    pub(super) fn session(&self, name: &str) -> Arc<Session> {
        self.sessions.lock().entry(name.into()).or_default().clone()
    }

    pub(super) async fn login(&self, name: &str, grant: &SecretGrant) -> SharedLogin {
        let logins = self.logins.lock().clone();
        let mut logins = logins.lock().await;
        if let Some(known) = logins.get(name) {
            return known.clone();
        }
        let login = self.clients.login(name, grant).await.map(Arc::new).map_err(Arc::new);
        logins.insert(name.into(), login.clone());
        login
    }

    /// Tells the plugin's observer of the hosts that were contacted since the last report.
    pub fn report(&self) {
        let contacts = std::mem::take(&mut self.counts.lock().contacts);
        if let Some(observer) = &self.call.plugin.observer {
            for contact in contacts {
                observer.contacted(contact);
            }
        }
    }
}

/// Nobody asks a cancelled call for its report.
impl Drop for Traffic {
    fn drop(&mut self) {
        self.report();
    }
}

/// The right to one request, held until its response has been read or dropped.
pub struct RequestPermit {
    pub traffic: Arc<Traffic>,
    pub origin: Origin,
    began: Instant,
}

impl RequestPermit {
    pub fn take(traffic: &Arc<Traffic>, origin: Origin) -> Result<Self, Error> {
        let mut counts = traffic.counts.lock();
        let refused = match *counts {
            Counts { requests: MAX_REQUESTS, .. } => Some(format!("make more than {MAX_REQUESTS} requests in a call")),
            Counts { open: MAX_CONNECTIONS, .. } => Some(format!("keep more than {MAX_CONNECTIONS} requests open")),
            _ => None,
        };
        if let Some(action) = refused {
            drop(counts);
            traffic.call.deny(over_limit(action));
            return Err(Error::ConnectionLimitReached);
        }
        counts.requests += 1;
        counts.open += 1;
        match counts.contacts.iter_mut().find(|contact| contact.origin == origin) {
            Some(contact) => contact.requests += 1,
            None => counts.contacts.push(Contact {
                origin: origin.clone(),
                requests: 1,
                outcome: "no answer".into(),
                waited: Duration::ZERO,
            }),
        }
        Ok(Self { traffic: traffic.clone(), origin, began: Instant::now() })
    }

    pub fn call(&self) -> &CallContext {
        &self.traffic.call
    }

    /// Notes the response's status, or why there was none.
    pub fn answered(&self, outcome: String) {
        let mut counts = self.traffic.counts.lock();
        if let Some(contact) = counts.contacts.iter_mut().find(|contact| contact.origin == self.origin) {
            contact.outcome = outcome;
            contact.waited += self.began.elapsed();
        }
    }
}

impl Drop for RequestPermit {
    fn drop(&mut self) {
        self.traffic.counts.lock().open -= 1;
    }
}

pub fn over_limit(action: String) -> Denial {
    Denial::absolute(action, "that is Cubby's limit, so ask for less")
}
