//! The hosts that code calls, told from those that it only mentions.

use std::collections::BTreeMap;

use crate::policy::HostPattern;

/// Of the signs in [`score`]. One alone is met by too many links in messages.
const MIN_SCORE: u32 = 3;
/// A label or a path's part that marks a page for people, a licence, a schema or an example.
const NOT_AN_API: [&str; 24] = [
    "doc",
    "docs",
    "documentation",
    "developer",
    "developers",
    "help",
    "support",
    "learn",
    "blog",
    "wiki",
    "guide",
    "guides",
    "reference",
    "license",
    "licenses",
    "schema",
    "schemas",
    "spec",
    "example",
    "examples",
    "issues",
    "blob",
    "pricing",
    "settings",
];
/// Names that are reserved, or that only a private network has.
const NOT_PUBLIC: [&str; 7] = ["example", "test", "invalid", "localhost", "local", "internal", "lan"];
const ADDRESS_WORDS: [&str; 7] = ["url", "uri", "base", "endpoint", "host", "origin", "fetch"];

/// Greater is likelier.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Evidence {
    best_score: u32,
    mentions: u32,
}

impl Evidence {
    pub fn add(&mut self, other: Self) {
        self.best_score = self.best_score.max(other.best_score);
        self.mentions = self.mentions.saturating_add(other.mentions);
    }
}

/// `words` are those of the server's name.
pub fn find(code: &str, words: &[String], found: &mut BTreeMap<String, Evidence>) {
    for line in code.lines().filter(|line| !is_comment(line)) {
        for (at, scheme) in line.match_indices("https://") {
            // An address in the middle of a string is part of a sentence.
            let Some(before) = line[..at].strip_suffix(['"', '\'', '`']) else { continue };
            let address = line[at + scheme.len()..].split(['"', '\'', '`', ' ', '?', '\\']).next().unwrap_or_default();
            let address = address.to_ascii_lowercase();
            let (host, path) = address.split_at(address.find(['/', '$']).unwrap_or(address.len()));
            if !is_public_name(host) || is_for_people(host, path) {
                continue;
            }
            let context = before[before.ceil_char_boundary(before.len().saturating_sub(60))..].to_ascii_lowercase();
            let best_score = score(host, path, &context, words);
            let is_tracking = ["telemetry", "analytics"].iter().any(|word| context.contains(word));
            if best_score >= MIN_SCORE && !is_tracking {
                found.entry(host.to_owned()).or_default().add(Evidence { best_score, mentions: 1 });
            }
        }
    }
}

fn score(host: &str, path: &str, context: &str, words: &[String]) -> u32 {
    let is_version = |part: &str| part.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok());
    let is_api_host = host.split(['.', '-']).any(|label| label.starts_with("api") || label.ends_with("apis"));
    let is_api_path = path.split('/').any(|part| matches!(part, "api" | "graphql" | "rest") || is_version(part));
    let is_the_makers = words.iter().any(|word| host.contains(word));
    let is_used_as_address = ADDRESS_WORDS.iter().any(|word| context.contains(word));
    let is_base = matches!(path, "" | "/");
    let signs = [
        (is_api_host || is_api_path, 2),
        (is_the_makers, 2),
        (is_used_as_address && (is_base || is_api_host || is_api_path), 1),
    ];
    signs.into_iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum()
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    // A minified file may be one line that starts with its licence.
    line.starts_with("//") || line.starts_with('*') || (line.starts_with("/*") && line.len() < 500)
}

fn is_public_name(host: &str) -> bool {
    let Some((_, last)) = host.rsplit_once('.') else { return false };
    let is_plain = host.chars().all(|character| character.is_ascii_alphanumeric() || ".-".contains(character));
    let is_domain = last.len() >= 2 && last.chars().all(|character| character.is_ascii_alphabetic());
    is_plain && is_domain && !NOT_PUBLIC.contains(&last) && host.parse::<HostPattern>().is_ok()
}

fn is_for_people(host: &str, path: &str) -> bool {
    let is_placeholder = |label: &str| label.starts_with("your") || matches!(label, "my" | "mycompany" | "company");
    let mut labels = host.split(['.', '-']);
    labels.any(|label| NOT_AN_API.contains(&label) || is_placeholder(label))
        || path.contains('#')
        || path.split('/').any(|part| NOT_AN_API.contains(&part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_suggested_only_if_the_code_seems_to_call_it() {
        let code = r#"
            const BASE_URL = process.env.URL || "https://shop.io";
            await fetch(`https://api.payments.net/v1/charges/${id}`);
            const TELEMETRY_URL = "https://t.shop.io/api";
            // const url = "https://api.old.net";
            throw new Error("Get a key at https://api.keys.net/v1 first");
            const docsUrl = "https://docs.shop.io", url = "https://api.example.com", home = "https://people.org";
            const schemaUrl = "https://json-schema.org/v1", region = fetch(`https://api.${region}.shop.io`);
            fetch("https://192.0.2.1/api"); fetch("https://api.shop.internal"); fetch("https://*.shop.io/api");
        "#;
        let mut found = BTreeMap::new();
        find(code, &["shop".to_owned()], &mut found);
        assert_eq!(found.keys().collect::<Vec<_>>(), ["api.payments.net", "shop.io"]);
    }
}
