//! The part of [`Permissions`](super::Permissions) that decides on hosts and secrets.

use std::net::IpAddr;
use std::path::PathBuf;

use http::{HeaderMap, Method};
use url::{Host, Url};

use super::placeholders::Outgoing;
use super::{AskedHosts, Denial, Grants, HostGrant, HostPattern, Origin, RequestPattern, Scope, SecretGrant};
use super::{SecretSource, addresses, requests};
use crate::model::{AccessKind, AccessRequest, Methods, Placement};
use crate::text::{one_line, shorten};

/// A longer request is not offered as a grant.
const MAX_SHOWN: usize = 300;
const LIMITED_METHODS: &str =
    "the plugin asks only for certain requests to that host, and Cubby cannot enforce that limit on a page";

/// How a granted origin may be reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reach {
    /// At a loopback, private or link-local address too.
    pub private: bool,
    /// A grant names it, with no wildcard.
    pub exact: bool,
}

/// What a request that may be sent goes with.
pub struct Admission {
    pub reach: Reach,
    pub ca_file: Option<PathBuf>,
    pub secrets: Vec<(String, SecretGrant)>,
    /// For each placeholder that it will carry in place of its secret.
    pub unswapped: Vec<Denial>,
}

/// The default allows nothing.
#[derive(Clone, Debug, Default)]
pub struct Network {
    asked_hosts: AskedHosts,
    asked_secrets: Vec<(AccessRequest, Scope)>,
    hosts: Vec<HostGrant>,
    secrets: Vec<(String, SecretGrant)>,
}

impl Network {
    /// `refuse` hears of each grant that has no effect, and why.
    pub(super) fn new(asked: &[AccessRequest], granted: &Grants, mut refuse: impl FnMut(&str, &str)) -> Self {
        let of_kind = |kind: AccessKind| asked.iter().filter(move |request| request.kind == kind);
        let scope = |request| Scope::of(request, &granted.settings);
        let mut this = Self {
            asked_hosts: AskedHosts::new(asked, &granted.settings),
            asked_secrets: of_kind(AccessKind::Secret).map(|request| (request.clone(), scope(request))).collect(),
            ..Self::default()
        };
        for grant in &granted.hosts {
            this.hosts.extend(this.asked_hosts.effective(grant, &mut refuse));
        }
        for (name, grant) in &granted.secrets {
            let action = format!("send the secret {name} to {}", grant.host);
            if !this.asked_secrets.iter().any(|(asked, scope)| asked.names(name) && scope.includes(&grant.host)) {
                refuse(&action, "the plugin does not ask for that secret at that host");
            } else if !this.may_reach(&grant.host) {
                refuse(&action, "the plugin may not reach that host; add it to `hosts`");
            } else {
                this.secrets.push((name.clone(), grant.clone()));
            }
        }
        this
    }

    pub fn asked_hosts(&self) -> &AskedHosts {
        &self.asked_hosts
    }

    pub fn hosts(&self) -> &[HostGrant] {
        &self.hosts
    }

    pub fn secrets(&self) -> &[(String, SecretGrant)] {
        &self.secrets
    }

    /// Decides on one request. Its host's name must still be checked for where it leads, unless the answer says
    /// `private`.
    pub fn admit(&self, origin: &Origin, method: &Method, url: &Url, headers: &HeaderMap) -> Result<Admission, Denial> {
        let mut grants = self.grants_of(origin)?;
        let host = HostPattern::from(origin.clone());
        let methods = self.asked_hosts.methods(&host);
        if !methods.include(method.as_str()) {
            let action = format!("send a {} request to {origin}", shorten(method.as_str(), MAX_SHOWN));
            return Err(Denial::absolute(action, format!("the plugin asks only for {methods} on that host")));
        }
        // The CA is the server's, whichever of its grants admits the request.
        let ca_file = grants.iter().rev().find_map(|grant| grant.ca_file.clone());
        let request = RequestPattern::exactly(method, url);
        // The remedy must not turn a few paths into the whole server.
        let is_narrow = grants.iter().any(|grant| self.asked_hosts.is_narrowed_by(grant)) || origin.socket().is_some();
        grants.retain(|grant| grant.allow.admits(request.as_ref()));
        let must_be_listed = !self.asked_hosts.plain_methods(&host).include(method.as_str());
        let is_listed = grants.iter().any(|grant| grant.allow.is_limited());
        if (grants.is_empty() && is_narrow) || (must_be_listed && !is_listed) {
            return Err(path_denial(origin, method, url, request));
        }
        // A grant of the whole host lends its `+private` to a request that is listed for that host by name.
        let is_named = grants.iter().any(|grant| grant.allow.is_limited() && grant.host.origin().is_some());
        if must_be_listed && !is_named {
            grants.retain(|grant| grant.allow.is_limited());
        }
        let reach = reach(origin, &grants)?;

        let secrets = self.secrets_for(origin).filter(|(_, grant)| grant.allow.admits(request.as_ref()));
        let secrets: Vec<_> = secrets.cloned().collect();
        let has_limited_secret = secrets.iter().any(|(_, grant)| grant.allow.is_limited());
        let has_limited_methods = !self.asked_hosts.cover_without_limits(&host);
        let is_limited =
            has_limited_secret || has_limited_methods || grants.iter().all(|grant| grant.allow.is_limited());
        if is_limited && let Some(part) = requests::overriding_part(url, headers) {
            let action = format!("send {} to {origin}", shorten(&part, MAX_SHOWN));
            return Err(Denial::absolute(
                action,
                "its grant is limited to certain requests, and this could make the server treat the request as a \
                 different one",
            ));
        }
        let unswapped = self.unswapped(&Outgoing { origin, url, headers }, &secrets);
        Ok(Admission { reach, ca_file, secrets, unswapped })
    }

    /// The secrets that the plugin sees a placeholder for.
    pub fn placeholder_secrets(&self) -> impl Iterator<Item = &str> {
        self.asked_secrets.iter().filter_map(|(request, _)| request.placeholder_secret())
    }

    fn unswapped(&self, request: &Outgoing, carried: &[(String, SecretGrant)]) -> Vec<Denial> {
        let check = |secret: &str| {
            let grant = self.secrets.iter().find(|(name, _)| name == secret).map(|(_, grant)| grant);
            request.unswapped(secret, grant, carried.iter().any(|(name, _)| name == secret))
        };
        self.placeholder_secrets().filter_map(check).collect()
    }

    fn may_reach(&self, origin: &Origin) -> bool {
        self.grants_of(origin).is_ok_and(|grants| reach(origin, &grants).is_ok())
    }

    /// It is an error if the plugin does not ask for the origin.
    fn grants_of(&self, origin: &Origin) -> Result<Vec<&HostGrant>, Denial> {
        if self.asked_hosts.is_empty() {
            return Err(Denial::unasked(format!("reach {origin}")));
        }
        if !self.asked_hosts.overlap(&origin.clone().into()) {
            return Err(Denial::absolute(format!("reach {origin}"), self.asked_hosts.unasked_reason()));
        }
        Ok(self.hosts.iter().filter(|grant| grant.host.matches(origin)).collect())
    }

    /// Whether another program may be told to reach all of these hosts. Cubby never sees where their names lead, so
    /// only their spelling can be private. `action` is for the denial.
    pub fn covers(&self, hosts: &HostPattern, action: String) -> Result<(), Denial> {
        if self.asked_hosts.is_empty() {
            return Err(Denial::unasked(action));
        }
        if !self.asked_hosts.cover_without_limits(hosts) {
            let is_limited = self.asked_hosts.overlap(hosts) && self.asked_hosts.plain_methods(hosts) != Methods::Any;
            let reason = if is_limited { LIMITED_METHODS.into() } else { self.asked_hosts.unasked_reason() };
            return Err(Denial::absolute(action, reason));
        }
        let is_public_address = hosts.origin().and_then(|origin| address_of(&origin)).is_some_and(addresses::is_public);
        let is_private = hosts.allows_private() && !is_public_address;
        // Nothing holds that program to some paths.
        let mut grants = self.hosts.iter().filter(|grant| grant.host.covers(hosts) && !grant.allow.is_limited());
        if !grants.any(|grant| grant.host.allows_private() || !is_private) {
            return Err(Denial::grantable(action, &["--host", &hosts.to_string()]));
        }
        Ok(())
    }

    pub fn private_denial(&self, origin: &Origin) -> Denial {
        private_denial(origin, self.hosts.iter().filter(|grant| grant.host.matches(origin)))
    }

    fn secrets_for<'a>(&'a self, origin: &'a Origin) -> impl Iterator<Item = &'a (String, SecretGrant)> {
        self.secrets.iter().filter(move |(_, grant)| grant.host == *origin)
    }

    /// The grant that was probably missing, when a server answers a request that carried no secret with `status`.
    pub fn missing_secret(&self, origin: &Origin, status: u16) -> Option<Denial> {
        let held: Vec<_> = self.secrets_for(origin).map(|(name, _)| name.as_str()).collect();
        if !held.is_empty() {
            let name = held.join(" or ");
            let action = format!("use the secret {name} for this request to {origin}, which answered {status}");
            let reason = "the secret's `allow` does not list the request. The user can add it there, in config.toml";
            return (status == 401).then(|| Denial::absolute(action, reason));
        }
        // A placeholder shows where its secret is wanted, so there is no need to guess.
        let asked = self.asked_secrets.iter().filter(|(request, _)| request.placeholder_secret().is_none());
        let asked = asked.filter(|(_, scope)| scope.includes(origin));
        let unused = asked.filter_map(|(request, _)| Some((request, self.unused_name(request)?)));
        let is_wanted = |request: &AccessRequest| status == 401 || (status == 403 && !request.is_optional());
        let mut wanted: Vec<_> = unused.filter(|(request, _)| is_wanted(request)).collect();
        wanted.dedup_by(|(_, one), (_, other)| one == other);
        let (request, name) = wanted.first()?;
        let host = origin.to_string();
        let action = format!("use a secret to sign in to {host}, which answered {status}");
        if wanted.len() > 1 {
            let logins = wanted.iter().filter(|(request, _)| request.oauth().is_some());
            let logins = logins.map(|(_, name)| name.clone()).collect();
            let secrets = wanted.into_iter().map(|(_, name)| name).collect();
            return Some(Denial::needs_one_of(action, secrets, logins, host));
        }
        let arguments = ["--secret", name.as_str(), "--host", &host];
        if request.oauth().is_some() {
            return Some(Denial::needs_login(action, None, &arguments));
        }
        Some(Denial::grantable(action, &arguments))
    }

    /// For a secret that a server answered with 401, if the user gave its value.
    pub fn refused_secret(&self, name: &str, grant: &SecretGrant) -> Option<Denial> {
        let is_given = matches!(grant.source, SecretSource::Env(_) | SecretSource::File(_));
        // The plugin may have left the placeholder out.
        if !is_given || matches!(grant.placement, Placement::Placeholder(_)) {
            return None;
        }
        let (request, _) = self.asked_secrets.iter().find(|(request, _)| request.names(name))?;
        let purpose = shorten(&one_line(&request.reason), MAX_SHOWN).into_owned();
        Some(Denial::refused_secret(name, grant.host.to_string(), purpose))
    }

    fn unused_name(&self, request: &AccessRequest) -> Option<String> {
        let unused = |name: &String| self.secrets.iter().all(|(used, _)| used != name);
        let asked = request.detail("name")?;
        let Some(stem) = asked.strip_suffix('*') else { return Some(asked.to_owned()).filter(unused) };
        let stem = if stem.is_empty() { "login" } else { stem };
        [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}{number}"))).find(unused)
    }
}

/// `grants` are those that admit the request.
fn reach(origin: &Origin, grants: &[&HostGrant]) -> Result<Reach, Denial> {
    if grants.is_empty() {
        return Err(Denial::grantable(format!("reach {origin}"), &["--host", &origin.to_string()]));
    }
    let private = grants.iter().any(|grant| grant.host.allows_private());
    let public = address_of(origin).is_none_or(addresses::is_public);
    if !public && !private {
        return Err(private_denial(origin, grants.iter().copied()));
    }
    Ok(Reach { private, exact: grants.iter().any(|grant| grant.host.origin().is_some()) })
}

/// The remedy keeps the limits of the origin's grants.
fn private_denial<'a>(origin: &Origin, mut grants: impl Iterator<Item = &'a HostGrant> + Clone) -> Denial {
    let mut words = vec!["--host".to_owned(), HostPattern::from(origin.clone()).with_private().to_string()];
    let patterns = grants.clone().flat_map(|grant| grant.allow.patterns());
    if grants.all(|grant| grant.allow.is_limited()) {
        words.extend(patterns.flat_map(|pattern| ["--allow".into(), pattern.to_string()]));
    }
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    Denial::grantable(format!("reach {origin}, which is at a private address"), &words)
}

fn path_denial(origin: &Origin, method: &Method, url: &Url, request: Option<RequestPattern>) -> Denial {
    let action = format!("send {method} {} to {origin}", shorten(url.path(), MAX_SHOWN));
    // Only what a pattern can spell is offered.
    let pattern = request.map(|request| request.to_string()).filter(|text| text.parse::<RequestPattern>().is_ok());
    match pattern.filter(|text| text.len() <= MAX_SHOWN) {
        Some(pattern) => Denial::grantable(action, &["--host", &origin.to_string(), "--allow", &pattern]),
        None => Denial::absolute(
            action,
            "its grant is limited to certain paths, and a server could interpret this path as a different one",
        ),
    }
}

fn address_of(origin: &Origin) -> Option<IpAddr> {
    match origin.host() {
        Host::Domain(_) => None,
        Host::Ipv4(address) => Some((*address).into()),
        Host::Ipv6(address) => Some((*address).into()),
    }
}

#[cfg(test)]
mod tests;
