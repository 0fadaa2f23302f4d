//! Guesses from a server's code which variables it reads and which hosts it calls. A guess grants nothing.

mod hosts;
mod variables;

use std::collections::{BTreeMap, BTreeSet};

pub use self::variables::{is_variable_name, looks_secret};
use super::release::Release;
use super::spec::distinctive_words;
use super::tarball::Files;

const MAX_HOSTS: usize = 5;
const MAX_VARIABLES: usize = 200;
const UNUSED_FOLDERS: [&str; 9] =
    ["node_modules", "test", "tests", "__tests__", "__mocks__", "example", "examples", "docs", "fixtures"];

/// Tells a server's own code, and its makers' libraries, from everybody else's.
pub struct Makers {
    server: String,
    /// The words of the server's name and scope.
    words: Vec<String>,
    dependencies: Vec<String>,
}

#[derive(Default)]
pub struct Findings {
    pub variables: BTreeSet<String>,
    hosts: BTreeMap<String, hosts::Evidence>,
}

impl Makers {
    pub fn of(server: &Release) -> Self {
        let words = distinctive_words(&server.package).into_iter().filter(|word| word.len() > 2).collect();
        let wanted = server.dependencies.iter().filter_map(|dependency| dependency.wanted.as_ref().ok());
        let dependencies = wanted.map(|wanted| wanted.package.clone()).collect();
        Self { server: server.package.clone(), words, dependencies }
    }

    pub fn scan(&self, package: &str, files: &Files) -> Findings {
        let mut findings = Findings::default();
        let is_server = package == self.server;
        if !is_server && !self.made(package) {
            return findings;
        }
        for (path, contents) in files.iter().filter(|(path, _)| is_used(path)) {
            let is_code =
                [".js", ".mjs", ".cjs"].iter().any(|ending| path.ends_with(ending)) || contents.starts_with(b"#!");
            let is_data = path.ends_with(".json") && !path.ends_with("package.json") && !path.contains("shrinkwrap");
            if !is_code && !is_data {
                continue;
            }
            let text = String::from_utf8_lossy(contents);
            hosts::find(&text, &self.words, &mut findings.hosts);
            if is_code && is_server {
                findings.variables.extend(variables::find(&text).map(str::to_owned));
            }
        }
        findings
    }

    /// A direct dependency that shares a word of the server's name is likely the client of the same service.
    fn made(&self, package: &str) -> bool {
        let shares_a_word = self.words.iter().any(|word| package.contains(word));
        shares_a_word && self.dependencies.iter().any(|dependency| dependency == package)
    }
}

impl Findings {
    pub fn merge(all: Vec<Self>) -> Self {
        let mut merged = Self::default();
        for findings in all {
            merged.variables.extend(findings.variables);
            for (host, evidence) in findings.hosts {
                merged.hosts.entry(host).or_default().add(evidence);
            }
        }
        // Of too many, those that look like secrets matter most.
        let mut variables: Vec<_> = merged.variables.into_iter().collect();
        variables.sort_by_key(|name| !looks_secret(name));
        merged.variables = variables.into_iter().take(MAX_VARIABLES).collect();
        merged
    }

    /// The likeliest first.
    pub fn hosts(&self) -> Vec<String> {
        let mut hosts: Vec<_> = self.hosts.iter().collect();
        hosts.sort_by_key(|(_, evidence)| std::cmp::Reverse(**evidence));
        hosts.into_iter().take(MAX_HOSTS).map(|(host, _)| host.clone()).collect()
    }
}

fn is_used(path: &str) -> bool {
    let is_test = path.contains(".test.") || path.contains(".spec.");
    !is_test && !path.split('/').any(|part| UNUSED_FOLDERS.contains(&part))
}
