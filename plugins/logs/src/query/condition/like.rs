//! The patterns of `LIKE` and `ILIKE`.

use std::fmt;
use std::sync::OnceLock;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LikePart {
    Text(String),
    /// `_`
    OneCharacter,
    /// `%`
    AnyText,
}

/// It must match a value from end to end.
#[derive(Clone, Serialize, Deserialize)]
pub struct LikePattern {
    pub parts: Vec<LikePart>,
    pub ignores_case: bool,
    #[serde(skip)]
    regex: OnceLock<Option<Regex>>,
}

impl LikePattern {
    pub fn new(pattern: &str, escape: Option<char>, ignores_case: bool) -> Self {
        let mut parts = Vec::new();
        let mut characters = pattern.chars();
        while let Some(character) = characters.next() {
            let is_escaped = Some(character) == escape;
            let character = if is_escaped { characters.next().unwrap_or(character) } else { character };
            match (character, parts.last_mut()) {
                ('%', _) if !is_escaped => parts.push(LikePart::AnyText),
                ('_', _) if !is_escaped => parts.push(LikePart::OneCharacter),
                (_, Some(LikePart::Text(text))) => text.push(character),
                _ => parts.push(LikePart::Text(character.into())),
            }
        }
        Self { parts, ignores_case, regex: OnceLock::new() }
    }

    /// Matches only `text`, in any case.
    pub fn in_any_case(text: &str) -> Self {
        Self { parts: vec![LikePart::Text(text.into())], ignores_case: true, regex: OnceLock::new() }
    }

    pub fn matches(&self, value: &[u8]) -> bool {
        let regex = self.regex.get_or_init(|| self.compile());
        regex.as_ref().is_some_and(|regex| regex.is_match(value))
    }

    /// There is none if the pattern is too large.
    pub(super) fn compile(&self) -> Option<Regex> {
        Regex::new(&self.as_regex()).ok()
    }

    /// It is for bytes, which need not be UTF-8.
    pub fn as_regex(&self) -> String {
        let mut source = String::from(if self.ignores_case { r"(?si)\A" } else { r"(?s)\A" });
        for part in &self.parts {
            match part {
                LikePart::Text(text) => source.push_str(&regex::escape(text)),
                LikePart::OneCharacter => source.push('.'),
                LikePart::AnyText => source.push_str("(?-u:.)*"),
            }
        }
        source.push_str(r"\z");
        source
    }
}

impl PartialEq for LikePattern {
    fn eq(&self, other: &Self) -> bool {
        self.parts == other.parts && self.ignores_case == other.ignores_case
    }
}

/// A cursor checks this form, so it must not depend on whether the regex was compiled yet.
impl fmt::Debug for LikePattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("LikePattern").field(&self.parts).field(&self.ignores_case).finish()
    }
}
