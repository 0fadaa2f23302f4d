//! Where requests go. Documents often name no server, or another than the user's, so the grants decide.

use std::collections::BTreeMap;

use cubby_sdk::call::GrantedHost;
use cubby_sdk::{Error, Result, http};
use url::Url;

use crate::api::{Api, Server};
use crate::settings::{BASE_URL, Settings};
use crate::template::{self, Piece};

const SOCKET_SCHEME: &str = "unix:";
/// Stands in for an origin that is not known, so that a path can be resolved.
const NOWHERE: &str = "https://nowhere.invalid/";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Base {
    /// As a grant spells it.
    pub origin: Option<String>,
    /// Empty, or with a `/` at the start and none at the end.
    pub path: String,
}

impl Base {
    /// `source` is the document's own URL.
    fn parse(address: &str, source: Option<&str>) -> Self {
        if address.starts_with(SOCKET_SCHEME) {
            return Self { origin: Some(address.into()), path: String::new() };
        }
        let first = address.split('/').next().unwrap_or_default();
        let has_domain =
            first.rsplit_once('.').is_some_and(|(name, top)| !name.is_empty() && top.starts_with(char::is_alphabetic));
        let is_host = has_domain || first.contains(':') || first.parse::<std::net::Ipv4Addr>().is_ok();
        let lacks_scheme = is_host && !address.contains("://");
        let address = if lacks_scheme { format!("https://{address}") } else { address.to_owned() };
        let Ok(url) = Url::parse(source.unwrap_or(NOWHERE)).and_then(|source| source.join(&address)) else {
            // A host that is a placeholder, such as `https://<your host>/v1`, still has a path.
            let path = address.splitn(4, '/').nth(3).unwrap_or_default();
            return Self { origin: None, path: format!("/{path}").trim_end_matches('/').into() };
        };
        let is_named = !url.as_str().starts_with(NOWHERE) && !url.authority().contains('{');
        let is_known = is_named && matches!(url.scheme(), "http" | "https");
        Self {
            origin: is_known.then(|| url.origin().ascii_serialization()),
            path: url.path().trim_end_matches('/').into(),
        }
    }

    /// The start of each request's URL.
    pub fn url(&self, plugin: &str) -> Result<String> {
        let Some(origin) = &self.origin else {
            return Err(Error::failed(format!(
                "The API's document does not say where the API is. The user can name its host with: cubby grant \
                 {plugin} --host https://HOST"
            )));
        };
        if self.path.contains("%7B") {
            return Err(Error::failed(format!(
                "The API's base path has a variable with no value. The user can give the whole address with: cubby set \
                 {plugin} {BASE_URL}=URL"
            )));
        }
        let origin = origin.strip_prefix(SOCKET_SCHEME).map_or_else(|| origin.clone(), http::socket);
        Ok(origin + &self.path)
    }
}

pub struct Target<'a> {
    api: &'a Api,
    variables: &'a BTreeMap<String, String>,
    hosts: &'a [GrantedHost],
    /// The document's servers.
    documented: Vec<Base>,
    pub base: Base,
}

impl<'a> Target<'a> {
    pub fn new(api: &'a Api, settings: &'a Settings, hosts: &'a [GrantedHost]) -> Result<Self> {
        let variables = &settings.server_variables;
        let mut target = Self { api, variables, hosts, documented: Vec::new(), base: Base::default() };
        target.documented = target.resolve_all(&api.servers);
        target.base = match &settings.base_url {
            Some(address) => target.given(address)?,
            None => target.granted(),
        };
        Ok(target)
    }

    /// The host to ask for.
    pub fn documented_origin(&self) -> Option<&str> {
        self.documented.iter().find_map(|base| base.origin.as_deref())
    }

    /// For an operation that may have servers of its own.
    pub fn base_of(&self, servers: &[Server]) -> Base {
        let own = self.resolve_all(servers);
        let Some(base) = own.iter().find(|base| self.is_granted(base)).or(own.first()) else {
            return self.base.clone();
        };
        if self.documented.contains(base) {
            return self.base.clone();
        }
        let is_on_api_host = base.origin.is_none() || self.documented.iter().any(|api| api.origin == base.origin);
        if is_on_api_host {
            return Base { origin: self.base.origin.clone(), path: base.path.clone() };
        }
        base.clone()
    }

    /// An address that is only a host keeps the document's base path, unless it ends in `/`.
    fn given(&self, address: &str) -> Result<Base> {
        let mut base = Base::parse(address, None);
        if base.origin.is_none() || address.contains(['?', '#']) {
            return Err(Error::failed(format!("{BASE_URL} must be an address such as https://api.example.com/v1")));
        }
        if base.path.is_empty() && !address.ends_with('/') {
            base.path = self.path_at(base.origin.as_deref());
        }
        Ok(base)
    }

    fn granted(&self) -> Base {
        let origins = || self.hosts.iter().map(|host| host.origin.as_str());
        let is_documented = |origin: &&str| self.documented.iter().any(|base| base.origin.as_deref() == Some(origin));
        let has_wildcard = origins().any(|origin| origin.contains('*'));
        let origin = origins()
            .find(is_documented)
            .or(self.documented_origin().filter(|_| has_wildcard))
            .or(origins().find(|origin| !origin.contains('*')))
            .or(self.documented_origin());
        Base { origin: origin.map(str::to_owned), path: self.path_at(origin) }
    }

    fn path_at(&self, origin: Option<&str>) -> String {
        let there = self.documented.iter().find(|base| base.origin.as_deref() == origin);
        there.or(self.documented.first()).map(|base| base.path.clone()).unwrap_or_default()
    }

    fn is_granted(&self, base: &Base) -> bool {
        self.hosts.iter().any(|host| Some(&host.origin) == base.origin.as_ref())
    }

    fn resolve_all(&self, servers: &[Server]) -> Vec<Base> {
        servers.iter().map(|server| Base::parse(&self.fill(server), self.api.source.as_deref())).collect()
    }

    fn fill(&self, server: &Server) -> String {
        let fill = |piece| match piece {
            Piece::Literal(text) => text.to_owned(),
            Piece::Variable(name) => {
                let value = self.variables.get(name).or(server.defaults.get(name));
                value.cloned().unwrap_or_else(|| format!("{{{name}}}"))
            }
        };
        template::pieces(&server.url).into_iter().map(fill).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn server(url: &str) -> Server {
        Server { url: url.into(), defaults: [("region".into(), "us".into())].into() }
    }

    fn url(source: Option<&str>, servers: &[&str], own: &[&str], granted: &[&str], settings: Value) -> Result<String> {
        let api = Api {
            name: "shop".into(),
            title: String::new(),
            version: String::new(),
            source: source.map(Into::into),
            servers: servers.iter().copied().map(server).collect(),
            secrets: Vec::new(),
        };
        let hosts: Vec<_> =
            granted.iter().map(|origin| GrantedHost { origin: (*origin).into(), allow: Vec::new() }).collect();
        let settings = serde_json::from_value(settings).unwrap();
        let own: Vec<_> = own.iter().copied().map(server).collect();
        Target::new(&api, &settings, &hosts)?.base_of(&own).url("shop")
    }

    #[test]
    fn the_granted_host_gets_the_documents_base_path() {
        let two = ["https://a.example/v1/", "https://b.example/v2"];
        for (servers, granted, expected) in [
            (&two[..], &[][..], "https://a.example/v1"),
            (&two, &["https://cdn.example", "https://b.example"], "https://b.example/v2"),
            (&two, &["http://localhost:1", "https://cdn.example"], "http://localhost:1/v1"),
            (&two, &["https://cdn.example", "https://*.example"], "https://a.example/v1"),
            (&["/api/v1"], &["http://localhost:1"], "http://localhost:1/api/v1"),
            (&["v1.0"], &["http://localhost:1"], "http://localhost:1/v1.0"),
            (&["a.example/v1"], &[], "https://a.example/v1"),
            (&["https://<your host>/v1"], &["https://c.example"], "https://c.example/v1"),
            (&["https://{tenant}.example/v1"], &["https://c.example"], "https://c.example/v1"),
            (&["https://{region}.example:443"], &[], "https://us.example"),
            (&["/v1"], &["unix:/s"], "http://2f73.socket.invalid/v1"),
        ] {
            assert_eq!(url(None, servers, &[], granted, json!({})).unwrap(), expected);
        }
    }

    #[test]
    fn a_relative_server_starts_at_the_document() {
        let source = Some("http://localhost:1/shop/docs/api.json");
        assert_eq!(url(source, &["../v1"], &[], &[], json!({})).unwrap(), "http://localhost:1/shop/v1");
        assert_eq!(url(source, &["/"], &[], &[], json!({})).unwrap(), "http://localhost:1");
        let error = url(None, &["/v1"], &[], &[], json!({})).unwrap_err();
        assert!(error.message().contains("cubby grant shop --host"), "{error}");
    }

    #[test]
    fn settings_come_before_the_document() {
        let with = |settings| url(None, &["https://{region}.example/v1"], &[], &[], settings);
        assert_eq!(with(json!({"server_variables": {"region": "eu"}})).unwrap(), "https://eu.example/v1");
        assert_eq!(with(json!({"base_url": "https://c.example/x/"})).unwrap(), "https://c.example/x");
        assert_eq!(with(json!({"base_url": "https://c.example"})).unwrap(), "https://c.example/v1");
        assert_eq!(with(json!({"base_url": "https://c.example/"})).unwrap(), "https://c.example");
        assert!(with(json!({"base_url": "/v2"})).is_err());
    }

    #[test]
    fn an_operations_own_server_follows_the_api_only_if_it_shares_its_host() {
        let with = |own| url(None, &["https://a.example/v1"], &[own], &["https://c.example"], json!({})).unwrap();
        assert_eq!(with("https://a.example/v2"), "https://c.example/v2");
        assert_eq!(with("/v3"), "https://c.example/v3");
        assert_eq!(with("https://uploads.example"), "https://uploads.example");
    }
}
