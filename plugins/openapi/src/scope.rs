//! Which operations are on offer: those that the settings choose, less the writes that are not granted.
//!
//! This only decides what is listed. Cubby decides what is sent.

use cubby_sdk::call::GrantedHost;
use cubby_sdk::{Error, Result};
use percent_encoding::percent_decode_str;

use crate::api::{Api, Heading, IndexEntry, READING_METHODS, Skipped};
use crate::settings::Settings;
use crate::target::Target;
use crate::{template, text};

pub struct Scope<'a> {
    pub api: &'a Api,
    pub settings: &'a Settings,
    pub target: Target<'a>,
    hosts: &'a [GrantedHost],
}

impl<'a> Scope<'a> {
    pub fn new(api: &'a Api, settings: &'a Settings, hosts: &'a [GrantedHost]) -> Result<Self> {
        Ok(Self { target: Target::new(api, settings, hosts)?, api, settings, hosts })
    }

    pub fn is_listed(&self, operation: &Heading) -> bool {
        self.is_chosen(operation) && (operation.is_reading() || self.admits(operation, &operation.path))
    }

    pub fn is_chosen(&self, operation: &Heading) -> bool {
        let Settings { tags, paths, .. } = self.settings;
        (tags.is_empty() && paths.is_empty())
            || tags.iter().any(|tag| has_tag(operation, tag))
            || paths.iter().any(|path| self.is_below(operation, path))
    }

    /// Whether a grant lists this path of the operation, or some path of this template. A query is ignored.
    pub fn admits(&self, operation: &Heading, path: &str) -> bool {
        let base = self.target.base_of(&operation.servers);
        let path = format!("{}{}", base.path, path.split('?').next().unwrap_or(path));
        let is_there = |host: &&GrantedHost| Some(&host.origin) == base.origin.as_ref() || host.origin.contains('*');
        let patterns = self.hosts.iter().filter(is_there).flat_map(|host| &host.allow);
        let mut patterns = patterns.filter_map(|pattern| pattern.split_once(' '));
        patterns.any(|(method, pattern)| method == operation.method && is_meant_by(&path, pattern))
    }

    /// The grants of writes that no operation would use, each with the nearest that one would.
    pub fn idle_grants(&self, index: &[IndexEntry]) -> Vec<Skipped> {
        let mut idle = Vec::new();
        for pattern in self.hosts.iter().flat_map(|host| &host.allow) {
            let (method, path) = pattern.split_once(' ').unwrap_or_default();
            let operations = index.iter().map(|entry| &entry.heading).filter(|operation| operation.method == method);
            let paths: Vec<String> = operations.map(|one| self.target.base_of(&one.servers).path + &one.path).collect();
            if READING_METHODS.contains(&method) || paths.iter().any(|template| is_meant_by(template, path)) {
                continue;
            }
            let nearest = paths.iter().find(|template| has_same_ending(template, path));
            let advice = match nearest {
                Some(template) => format!("Did you mean '{method} {}'?", template::wildcards(template)),
                None => format!("`cubby inspect {}` lists them", self.api.name),
            };
            idle.push(Skipped {
                name: format!("The grant '{pattern}'"),
                reason: format!("it matches no operation. {advice}"),
            });
        }
        idle
    }

    /// As `cubby grant --allow` takes it.
    pub fn request_pattern(&self, operation: &Heading) -> String {
        let path = self.target.base_of(&operation.servers).path + &operation.path;
        format!("{} {}", operation.method, template::wildcards(&path))
    }

    pub fn grant_command(&self, operation: &Heading) -> String {
        let origin = self.target.base_of(&operation.servers).origin.unwrap_or("https://HOST".into());
        let quoted = |word: &str| format!("'{}'", word.replace('\'', r"'\''"));
        let is_plain = origin.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/".contains(c));
        let origin = if is_plain { origin } else { quoted(&origin) };
        format!("cubby grant {} --host {origin} --allow {}", self.api.name, quoted(&self.request_pattern(operation)))
    }

    /// A choice that matches nothing is a slip, and would silently hide operations.
    pub fn check_settings(&self, index: &[IndexEntry]) -> Result<()> {
        let operations = || index.iter().map(|entry| &entry.heading);
        for tag in &self.settings.tags {
            if !operations().any(|operation| has_tag(operation, tag)) {
                let known = text::list(&tags(operations()), 2000);
                return Err(Error::failed(format!("No operation has the tag {tag:?}. The API's tags: {known}.")));
            }
        }
        for path in &self.settings.paths {
            if !operations().any(|operation| self.is_below(operation, path)) {
                let name = &self.api.name;
                return Err(Error::failed(format!(
                    "No operation is at or below {path:?}. See `cubby inspect {name}`."
                )));
            }
        }
        let servers = self.api.servers.iter().chain(operations().flat_map(|operation| &operation.servers));
        let mut known: Vec<&str> = servers.flat_map(|server| template::variables(&server.url)).collect();
        known.sort_unstable();
        known.dedup();
        if let Some(name) = self.settings.server_variables.keys().find(|name| !known.contains(&name.as_str())) {
            let known = if known.is_empty() { "none".into() } else { text::list(&known, 500) };
            return Err(Error::failed(format!("No server has the variable {name:?}. Their variables: {known}.")));
        }
        Ok(())
    }

    /// The user may write the path with the base path or without.
    fn is_below(&self, operation: &Heading, prefix: &str) -> bool {
        let starts = |path: &str| {
            let mut segments = template::segments(path);
            let is_same = |wanted: &str, found: &str| {
                wanted == "*" || wanted == found || (wanted.starts_with('{') && found.starts_with('{'))
            };
            template::segments(prefix).all(|wanted| segments.next().is_some_and(|found| is_same(wanted, found)))
        };
        starts(&operation.path) || starts(&format!("{}{}", self.target.base.path, operation.path))
    }
}

pub fn has_tag(operation: &Heading, tag: &str) -> bool {
    operation.tags.iter().any(|own| own.eq_ignore_ascii_case(tag.trim()))
}

/// The most used come first.
pub fn tags<'a>(operations: impl Iterator<Item = &'a Heading>) -> Vec<&'a str> {
    let mut counts = std::collections::BTreeMap::<&str, usize>::new();
    for tag in operations.flat_map(|operation| &operation.tags) {
        *counts.entry(tag).or_default() += 1;
    }
    let mut tags: Vec<&str> = counts.keys().copied().collect();
    tags.sort_by_key(|tag| std::cmp::Reverse(counts[tag]));
    tags
}

/// Whether a grant's pattern admits some path of this template.
fn is_meant_by<'a>(template: &'a str, pattern: &'a str) -> bool {
    let decode = |segment| percent_decode_str(segment).decode_utf8_lossy();
    let overlaps = |(segment, allowed): (_, &'a str)| match allowed {
        "*" => !str::is_empty(segment),
        // A variable that was copied into a grant stands only for itself.
        _ if allowed.starts_with("%7B") => false,
        _ => template::fits(&decode(segment), &decode(allowed)),
    };
    template.split('/').count() == pattern.split('/').count()
        && template.split('/').zip(pattern.split('/')).all(overlaps)
}

/// Whether the pattern is the template, but for its base path, a last `/` or variables in place of wildcards.
fn has_same_ending(template: &str, pattern: &str) -> bool {
    let [template, pattern] = [template, pattern].map(|path| Vec::from_iter(template::segments(path)));
    let Some(start) = template.len().checked_sub(pattern.len()) else { return false };
    let mut pairs = template[start..].iter().zip(&pattern);
    template[..start].iter().all(|segment| !segment.contains('{'))
        && pairs.all(|(segment, allowed)| segment == allowed || segment.contains('{'))
        && !pattern.is_empty()
}
