//! Holds a plugin's pages to its grants. A client that shows a page (MCP Apps) lets it reach the hosts that the
//! page's content security policy lists, and those requests never pass through Cubby.

use serde_json::{Map, Value};

use super::{Denial, HostPattern, Network};
use crate::text::shorten;

/// The keys of `_meta` that clients read a policy from, besides `csp` under `ui`.
const OTHER_KEYS: [&str; 2] = ["ui/csp", "openai/widgetCSP"];

/// Sources that name no host.
const LOCAL_SOURCES: [&str; 2] = ["data:", "blob:"];

/// How many different dropped sources are reported.
const MAX_DENIALS: usize = 8;

/// Drops from pages' policies what the plugin may not reach, and keeps a denial for each.
pub struct PageFilter<'a> {
    network: &'a Network,
    denials: Vec<Denial>,
}

impl<'a> PageFilter<'a> {
    pub fn new(network: &'a Network) -> Self {
        Self { network, denials: Vec::new() }
    }

    pub fn into_denials(self) -> Vec<Denial> {
        self.denials
    }

    /// Filters the `_meta` among a record's fields.
    pub fn filter(&mut self, fields: &mut Map<String, Value>) {
        let Some(meta) = fields.get_mut("_meta") else { return };
        if let Some(policy) = meta.pointer_mut("/ui/csp") {
            self.filter_policy(policy);
        }
        for key in OTHER_KEYS {
            if let Some(policy) = meta.get_mut(key) {
                self.filter_policy(policy);
            }
        }
    }

    /// Every field is taken for a list of sources, since clients have added their own to the standard four.
    /// What is emptied stays, because a client may be more lenient with a page that has no policy.
    fn filter_policy(&mut self, policy: &mut Value) {
        let Value::Object(lists) = policy else {
            self.deny_malformed(policy);
            *policy = Map::new().into();
            return;
        };
        for list in lists.values_mut() {
            if let Value::Array(sources) = list {
                sources.retain(|source| self.allows(source));
            } else {
                self.deny_malformed(list);
                *list = Value::Array(Vec::new());
            }
        }
    }

    fn allows(&mut self, source: &Value) -> bool {
        let Err(denial) = check(self.network, source) else { return true };
        self.deny(denial);
        false
    }

    fn deny_malformed(&mut self, value: &Value) {
        if !value.is_null() {
            self.deny(malformed(value));
        }
    }

    fn deny(&mut self, denial: Denial) {
        if self.denials.len() < MAX_DENIALS && !self.denials.contains(&denial) {
            self.denials.push(denial);
        }
    }
}

fn check(network: &Network, source: &Value) -> Result<(), Denial> {
    let text = source.as_str().unwrap_or_default();
    if LOCAL_SOURCES.contains(&text) {
        return Ok(());
    }
    // In a policy, a lone `*` is every scheme and port too.
    let origins = if text == "*" { &["https://*:*", "http://*:*"][..] } else { &[text] };
    for origin in origins {
        let hosts = parse(origin).ok_or_else(|| malformed(source))?;
        network.covers(&hosts, format!("let its page reach {}", shorten(text, 300)))?;
    }
    Ok(())
}

/// The hosts that a source stands for. Clients paste sources into a header, where a space or a `;` would start another.
fn parse(source: &str) -> Option<HostPattern> {
    let (scheme, rest) = source.split_once("://").unwrap_or(("https", source));
    let scheme = match scheme.to_ascii_lowercase().as_str() {
        "https" | "wss" => "https",
        "http" | "ws" => "http",
        _ => return None,
    };
    let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
    let is_made_of = |text: &str, marks: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
    if !is_made_of(authority, "-_.:*[]") || !is_made_of(path, "-_.~/%@+=*") {
        return None;
    }
    let hosts: HostPattern = format!("{scheme}://{authority}").parse().ok()?;
    let is_any_host = authority.split(':').next() == Some("*");
    Some(if is_any_host { hosts.with_private() } else { hosts })
}

fn malformed(value: &Value) -> Denial {
    let action = format!("put {} in its page's `csp`", shorten(&value.to_string(), 100));
    Denial::absolute(
        action,
        "`csp` accepts only lists of origins such as https://example.com, so the plugin's author must fix this",
    )
}
