//! How a package and its version are asked for, on the command line and in a `package.json`.

use std::fmt;
use std::str::FromStr;

use nodejs_semver::{Range, Version};

use crate::text::{one_line, shorten};

const MAX_NAME: usize = 214;
/// Words that say only that a package is an MCP server.
const GENERIC_WORDS: [&str; 4] = ["mcp", "server", "servers", "modelcontextprotocol"];

#[derive(Clone, Debug, thiserror::Error)]
pub enum SpecError {
    #[error("\"{0}\" is not a package name, such as tavily-mcp or @acme/server")]
    Name(String),
    #[error("\"{0}\" is a git, file or URL source, but Cubby installs packages only from a registry")]
    NotInRegistry(String),
    #[error("\"{0}\" is not a version, a range or a tag")]
    Version(String),
}

fn quote(text: &str) -> String {
    shorten(&one_line(text), 200).into_owned()
}

/// `npm:PACKAGE[@VERSION][#PROGRAM]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    pub wanted: Wanted,
    /// Which of the package's `bin` entries to run.
    pub program: Option<String>,
}

impl Spec {
    pub const SCHEME: &str = "npm:";

    pub fn package(&self) -> &str {
        &self.wanted.package
    }

    /// No version and `latest` mean the same.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let selector = |spec: &Self| match &spec.wanted.selector {
            Selector::Tag(tag) if tag == "latest" => Selector::Any,
            selector => selector.clone(),
        };
        self.package() == other.package() && self.program == other.program && selector(self) == selector(other)
    }

    /// The package's name without the words that every server's has.
    pub fn default_name(&self) -> String {
        let (scope, name) = self.package().split_once('/').unwrap_or(("", self.package()));
        let words = [name, scope].into_iter().map(distinctive_words).find(|words| !words.is_empty());
        words.map_or_else(|| "server".to_owned(), |words| words.join("-").chars().take(64).collect())
    }
}

/// The words of a name that tell it from other servers' names, in lower case.
pub fn distinctive_words(name: &str) -> Vec<String> {
    let words = name.split(|character: char| !character.is_ascii_alphanumeric()).map(str::to_ascii_lowercase);
    words.filter(|word| !word.is_empty() && !GENERIC_WORDS.contains(&word.as_str())).collect()
}

/// Parses what follows `npm:`.
impl FromStr for Spec {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let (package, program) = match text.split_once('#') {
            Some((package, program)) => (package, Some(program.to_owned())),
            None => (text, None),
        };
        Ok(Self { wanted: Wanted::parse(package)?, program })
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", Self::SCHEME, self.wanted)?;
        match &self.program {
            Some(program) => write!(formatter, "#{program}"),
            None => Ok(()),
        }
    }
}

/// A package in a registry, and which of its versions will do.
#[derive(Clone, Debug, PartialEq)]
pub struct Wanted {
    pub package: String,
    pub selector: Selector,
    /// The selector as it was written.
    text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Selector {
    Any,
    Range(Range),
    Tag(String),
}

impl Wanted {
    /// Parses `PACKAGE[@VERSION]`.
    fn parse(text: &str) -> Result<Self, SpecError> {
        let at = text.match_indices('@').map(|(at, _)| at).find(|at| *at > 0);
        let (package, version) = at.map_or((text, ""), |at| (&text[..at], &text[at + 1..]));
        if !package.starts_with('@') && is_location(text) {
            return Err(SpecError::NotInRegistry(quote(text)));
        }
        Self::new(package, version)
    }

    /// One entry of a `dependencies` table. With an alias, the package is another than `name`.
    pub fn of_dependency(name: &str, version: &str) -> Result<Self, SpecError> {
        check_name(name)?;
        match version.trim().strip_prefix(Spec::SCHEME) {
            Some(alias) => Self::parse(alias),
            None => Self::new(name, version),
        }
    }

    pub fn new(package: &str, version: &str) -> Result<Self, SpecError> {
        check_name(package)?;
        let text = version.trim();
        if is_location(text) {
            return Err(SpecError::NotInRegistry(quote(text)));
        }
        let selector = match Range::parse(text) {
            _ if text.is_empty() || text == "*" => Selector::Any,
            Ok(range) => Selector::Range(range),
            Err(_) if text.chars().all(is_url_safe) => Selector::Tag(text.to_owned()),
            Err(_) => return Err(SpecError::Version(quote(text))),
        };
        Ok(Self { package: package.to_owned(), selector, text: one_line(text) })
    }

    /// As in npm, whichever version is already in the tree serves for a tag.
    pub fn accepts(&self, package: &str, version: &Version) -> bool {
        match &self.selector {
            _ if package != self.package => false,
            Selector::Any | Selector::Tag(_) => true,
            Selector::Range(range) => range.satisfies(version),
        }
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.text.as_str() {
            "" => formatter.write_str(&self.package),
            text => write!(formatter, "{}@{text}", self.package),
        }
    }
}

/// A name becomes a folder and a part of a URL, so it must not lead out of either.
pub fn check_name(name: &str) -> Result<(), SpecError> {
    let is_part = |part: &str| {
        !part.is_empty() && !part.starts_with('.') && part != "node_modules" && part.chars().all(is_url_safe)
    };
    let is_valid = match name.strip_prefix('@') {
        Some(scoped) => scoped.split_once('/').is_some_and(|(scope, name)| is_part(scope) && is_part(name)),
        None => is_part(name),
    };
    if is_valid && name.len() <= MAX_NAME { Ok(()) } else { Err(SpecError::Name(quote(name))) }
}

fn is_url_safe(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_.~!*'()".contains(character)
}

/// Such as `github:a/b`, `a/b`, `file:../a`, `https://…` or `a.tgz`.
fn is_location(text: &str) -> bool {
    let is_archive = [".tgz", ".tar.gz", ".tar"].iter().any(|ending| text.ends_with(ending));
    is_archive || text.starts_with('.') || text.contains([':', '/', '\\'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plugin_is_named_for_what_is_distinctive_in_its_package() {
        for (package, name) in [
            ("@modelcontextprotocol/server-memory", "memory"),
            ("@modelcontextprotocol/server-sequential-thinking@1", "sequential-thinking"),
            ("tavily-mcp", "tavily"),
            ("@playwright/mcp@latest", "playwright"),
            ("@acme/mcp-server-Shop.js", "shop-js"),
            ("mcp-server", "server"),
        ] {
            assert_eq!(package.parse::<Spec>().unwrap().default_name(), name);
        }
    }

    #[test]
    fn a_spec_is_recorded_as_it_was_given() {
        for text in ["a", "@a/b", "@a/b@1.2.3", "a@^1 || ^2", "a@next", "@a/b@1#serve"] {
            assert_eq!(text.parse::<Spec>().unwrap().to_string(), format!("npm:{text}"));
        }
    }

    #[test]
    fn only_a_registry_is_a_source() {
        for text in ["github:a/b", "a/b", "./a", "a@file:../b", "a@git+ssh://git@h/a.git", "https://h/a", "a.tgz"] {
            assert!(matches!(text.parse::<Spec>(), Err(SpecError::NotInRegistry(_))), "{text}");
        }
        for name in ["", "..", "@a", "@a/..", "@a/b/c", "a b", "a%2fb", "../a", "node_modules"] {
            assert!(matches!(Wanted::of_dependency(name, "npm:a@1"), Err(SpecError::Name(_))), "{name}");
        }
    }

    #[test]
    fn a_word_is_a_tag_and_not_a_range() {
        for tag in ["latest", "next", "beta", "v2-latest", "xenial"] {
            assert_eq!(Wanted::new("a", tag).unwrap().selector, Selector::Tag(tag.into()));
        }
    }
}
