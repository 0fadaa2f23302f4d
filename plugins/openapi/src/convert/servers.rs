//! The addresses that a document gives.

use url::Url;

use super::documents::Node;
use crate::api::Server;

const MAX_SERVERS: usize = 50;
const MAX_URL_BYTES: usize = 2000;

pub fn of_api(root: Node, is_swagger: bool) -> Vec<Server> {
    let servers = if is_swagger { of_swagger(root) } else { listed(root) };
    if servers.is_empty() { vec![fixed("/".into())] } else { servers }
}

/// The `servers` of a document, a path or an operation.
pub fn listed(owner: Node) -> Vec<Server> {
    let server = |node: Node| {
        let defaults = node.get("variables").fields();
        let defaults = defaults.filter_map(|(name, variable)| Some((name.into(), variable.get("default").scalar()?)));
        Server { url: node.get("url").text().trim().into(), defaults: defaults.collect() }
    };
    let servers = owner.get("servers").items().take(MAX_SERVERS).map(server);
    servers.filter(|server| (1..MAX_URL_BYTES).contains(&server.url.len())).collect()
}

/// The document's own address, if it has one on the web. Its query may hold a key.
pub fn source(url: &Url) -> Option<String> {
    matches!(url.scheme(), "http" | "https").then(|| url.origin().ascii_serialization() + url.path())
}

fn of_swagger(root: Node) -> Vec<Server> {
    let path = format!("/{}", root.get("basePath").text().trim().trim_start_matches('/'));
    let host = root.get("host").text().trim().trim_end_matches('/');
    if host.is_empty() || host.contains("://") {
        return vec![fixed(format!("{host}{path}"))];
    }
    let is_listed = |scheme: &&str| root.get("schemes").items().any(|one| one.text().eq_ignore_ascii_case(scheme));
    let schemes = ["https", "http"].into_iter().filter(is_listed);
    let servers: Vec<_> = schemes.map(|scheme| fixed(format!("{scheme}://{host}{path}"))).collect();
    if servers.is_empty() { vec![fixed(format!("//{host}{path}"))] } else { servers }
}

fn fixed(url: String) -> Server {
    Server { url, defaults: Default::default() }
}
