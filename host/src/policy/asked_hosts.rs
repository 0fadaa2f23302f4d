//! A plugin's requests for `http`, and what they make of a grant.

use serde_json::{Map, Value};

use super::{Allowed, HostGrant, HostPattern, RequestPattern, Scope};
use crate::model::{AccessKind, AccessRequest, Methods};

const MALFORMED_METHODS: &str = "hosts with a malformed list of `methods`";

#[derive(Clone, Debug)]
struct Asked {
    scope: Scope,
    methods: Methods,
    /// Only a grant that lists a request meets it.
    by_path: bool,
}

/// The default asks for nothing.
#[derive(Clone, Debug, Default)]
pub struct AskedHosts(Vec<Asked>);

impl AskedHosts {
    pub fn new(access: &[AccessRequest], settings: &Map<String, Value>) -> Self {
        let asked = |request: &AccessRequest| {
            let methods = request.methods();
            let is_malformed = methods == Methods::NONE;
            let scope =
                if is_malformed { Scope::Invalid(MALFORMED_METHODS.into()) } else { Scope::of(request, settings) };
            Asked { scope, methods, by_path: request.is_by_path() }
        };
        Self(access.iter().filter(|request| request.kind == AccessKind::Http).map(asked).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn overlap(&self, hosts: &HostPattern) -> bool {
        self.at(hosts).next().is_some()
    }

    /// Whether it asks to send any request to all of these hosts.
    pub fn cover_without_limits(&self, hosts: &HostPattern) -> bool {
        self.0.iter().any(|asked| asked.scope.covers(hosts) && asked.methods == Methods::Any && !asked.by_path)
    }

    /// The methods that some grant can allow there.
    pub fn methods(&self, hosts: &HostPattern) -> Methods {
        Methods::union(self.at(hosts).map(|asked| &asked.methods))
    }

    /// The methods that a grant with no `allow` gives there.
    pub fn plain_methods(&self, hosts: &HostPattern) -> Methods {
        Methods::union(self.at(hosts).filter(|asked| !asked.by_path).map(|asked| &asked.methods))
    }

    /// Whether it asks for some requests there to be granted one by one.
    pub fn go_by_path(&self, hosts: &HostPattern) -> bool {
        self.at(hosts).any(|asked| asked.by_path)
    }

    /// Whether the grant lists a request that a grant of the whole host would allow too.
    pub fn is_narrowed_by(&self, grant: &HostGrant) -> bool {
        let plain = self.plain_methods(&grant.host);
        grant.allow.patterns().iter().any(|pattern| plain.include(pattern.method()))
    }

    /// Whether granting `new` beside `held` would add nothing.
    pub fn is_redundant(&self, new: &HostGrant, held: &HostGrant) -> bool {
        let plain = self.plain_methods(&new.host);
        let is_plain = |pattern: &RequestPattern| {
            let must_list = |asked: &Asked| asked.by_path && asked.methods.include(pattern.method());
            plain.include(pattern.method()) && !self.at(&new.host).any(must_list)
        };
        held.includes(new) && (held.allow.is_limited() || new.allow.patterns().iter().all(is_plain))
    }

    /// The part of a grant that has an effect. `refuse` hears of the rest, and why.
    pub(super) fn effective(&self, grant: &HostGrant, refuse: &mut impl FnMut(&str, &str)) -> Option<HostGrant> {
        let host = &grant.host;
        if !self.overlap(host) {
            refuse(&format!("reach {host}"), &self.unasked_reason());
            return None;
        }
        if !grant.allow.is_limited() {
            if self.plain_methods(host) == Methods::NONE {
                refuse(&format!("reach all of {host}"), &self.by_path_reason());
                return None;
            }
            return Some(grant.clone());
        }
        let methods = self.methods(host);
        let (asked, unasked): (Vec<_>, Vec<_>) =
            grant.allow.patterns().iter().cloned().partition(|pattern| methods.include(pattern.method()));
        for pattern in unasked {
            refuse(&format!("send {pattern} to {host}"), &format!("the plugin asks only for {methods} on that host"));
        }
        (!asked.is_empty()).then(|| HostGrant { allow: Allowed::new(asked), ..grant.clone() })
    }

    /// The grant, and the methods that the plugin holds it to.
    pub fn describe(&self, grant: &HostGrant) -> String {
        match self.plain_methods(&grant.host) {
            methods if grant.allow.is_limited() || [Methods::Any, Methods::NONE].contains(&methods) => {
                grant.to_string()
            }
            methods => format!("{grant}, only {methods}"),
        }
    }

    pub(super) fn unasked_reason(&self) -> String {
        match self.named_hosts() {
            hosts if hosts.is_empty() => "the plugin does not ask for it".into(),
            hosts => format!("the plugin asks only for {hosts}"),
        }
    }

    fn by_path_reason(&self) -> String {
        let reason = "on that host, the plugin asks only for requests that are listed with --allow";
        match Self(self.0.iter().filter(|asked| !asked.by_path).cloned().collect()).named_hosts() {
            hosts if hosts.is_empty() => reason.into(),
            hosts => format!("{reason}, and otherwise for {hosts}"),
        }
    }

    fn named_hosts(&self) -> String {
        let names = self.0.iter().filter_map(|asked| match &asked.scope {
            Scope::Only(host) => Some(host.to_string()),
            Scope::Invalid(what) => Some(what.clone()),
            Scope::Picked => None,
        });
        let mut names: Vec<_> = names.collect();
        names.dedup();
        names.join(", ")
    }

    fn at(&self, hosts: &HostPattern) -> impl Iterator<Item = &Asked> {
        self.0.iter().filter(move |asked| asked.scope.overlaps(hosts))
    }
}
