//! The filters that read an entry's text: `keyword` and `regex`.
//!
//! One fixed script judges each document's source, so no mapping changes their meaning. The user's
//! text reaches it only as parameters. The index is used to spare the script work.

use std::net::IpAddr;

use cubby_sdk::{Error, Result};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::Hir;
use regex_syntax::hir::literal::Extractor;
use serde_json::{Value, json};

use super::OpenSearch;
use super::automaton::Automaton;
use super::dsl::{all, any, term};
use super::mapping::{INTEGERS, Mapping, TEXTS};
use super::scripts::{self, HOLDS};
use super::searchable::MOST_CLAUSES;
use crate::query::Filter;

const MOST_ADDRESS_FIELDS: usize = 50;
const SHORTEST_WORD: usize = 3;
/// A tokenizer may split a longer one.
const LONGEST_WORD: usize = 32;

pub fn script(mapping: &Mapping, among: Value, mut params: Value) -> Value {
    params["constants"] = json!(mapping.constants);
    scripts::clause(HOLDS, among, params)
}

/// A `keyword` or a `regex`.
pub struct Term {
    pub regex: regex::Regex,
    params: Value,
    /// Every match holds one of these, in some case. If there are none, nothing is known.
    words: Vec<String>,
    /// The text as an IP address, which an index does not keep as text.
    address: Option<IpAddr>,
}

impl Term {
    pub fn all_of(filter: &Filter, notes: &mut Vec<String>) -> Result<Vec<Self>> {
        let mut terms = Vec::new();
        let mut may_span_fields = false;
        if let Some(keyword) = &filter.keyword {
            may_span_fields |= keyword.contains("\":") || keyword.contains('=') && keyword.contains(' ');
            let pattern = format!("(?i){}", regex::escape(keyword));
            let term = Self::new("keyword", &pattern, |_| Vec::from_iter(longest_word(keyword.as_bytes())))?;
            terms.push(Self { address: keyword.parse().ok(), ..term });
        }
        if let Some(regex) = &filter.regex {
            may_span_fields |= ["\":", ".*", ".+"].iter().any(|sign| regex.contains(sign));
            if regex.contains("\\b") && !regex.is_ascii() {
                notes.push("In a cluster, \\b knows only words of ASCII letters and digits.".into());
            }
            terms.push(Self::new("regex", &format!("(?m){regex}"), leading_words)?);
        }
        if may_span_fields {
            notes.push("In a cluster, a match lies within one field or one key=value, never across two.".into());
        }
        Ok(terms)
    }

    pub fn of_extract(regex: &str) -> Result<Self> {
        Self::new("extract", &format!("(?m){regex}"), |_| Vec::new())
    }

    fn new(argument: &str, pattern: &str, words: impl FnOnce(&Hir) -> Vec<String>) -> Result<Self> {
        let invalid = |why: &dyn std::fmt::Display| Error::invalid_input(format!("{argument}: {why}"));
        let regex = regex::Regex::new(pattern).map_err(|error| invalid(&error))?;
        let hir = ParserBuilder::new().build().parse(pattern).map_err(|error| invalid(&error))?;
        let automaton = Automaton::new(&hir).ok_or_else(|| {
            invalid(&"it is too complex to send to a cluster. Shorten it, or write [0-9a-z] in place of \\w or \\d.")
        })?;
        let mut params = serde_json::to_value(automaton)?;
        // As on files, where a key is part of the text but is at neither end of a line.
        params["keys"] = (!hir.properties().look_set().contains_anchor()).into();
        params["pairs"] = pattern.contains('=').into();
        Ok(Self { regex, params, words: words(&hir), address: None })
    }

    pub fn clause(&self, mapping: &Mapping) -> Value {
        script(mapping, all([]), self.params.clone())
    }

    pub fn has_words(&self) -> bool {
        !self.words.is_empty()
    }

    /// Matches the entries that have one of the words in an indexed field, and says what it may miss. It gets one of
    /// `shares` equal parts of a query's clauses.
    pub fn narrowing(&self, source: &OpenSearch, scope: &Value, shares: usize) -> Result<(Value, String)> {
        let room = MOST_CLAUSES / (shares * self.words.len()).max(1);
        let fields = source.searchable_fields(self.words.iter().any(|word| is_integer(word)), room, scope)?;
        // A word is letters and digits, so it holds no wildcard of its own.
        let clause = |field: &str, word: &String| match source.mapping.is_only(field, INTEGERS) {
            true => json!({"match": {field: {"query": word, "lenient": true}}}),
            false => json!({"wildcard": {field: {"value": format!("*{word}*"), "case_insensitive": true}}}),
        };
        let clauses = fields.iter().flat_map(|field| self.words.iter().map(move |word| clause(field, word)));
        let blind_spots = format!(
            "only those with {} in an indexed field were read. That misses matches in field names, parts of \
             numbers, dates and addresses, nested fields, and text that the mapping drops or stems",
            self.words.iter().map(|word| format!("{word:?}")).collect::<Vec<_>>().join(" or ")
        );
        Ok((any(clauses.chain(self.address_clauses(&source.mapping))), blind_spots))
    }

    /// For `index_only`: the entries that have the keyword as a phrase of a text field, or as another field's value.
    pub fn in_index(&self, source: &OpenSearch, keyword: &str, scope: &Value) -> Result<Value> {
        let mapping = &source.mapping;
        let clause = |field: &str| match (mapping.is_only(field, TEXTS), mapping.is_only(field, INTEGERS)) {
            (true, _) => json!({"match_phrase": {field: keyword}}),
            (_, true) => json!({"match": {field: {"query": keyword, "lenient": true}}}),
            _ => json!({"term": {field: {"value": keyword, "case_insensitive": true}}}),
        };
        let fields = source.searchable_fields(is_integer(keyword), MOST_CLAUSES, scope)?;
        source.client.limit(
            "With `index_only`, `keyword` finds only whole words of text fields, whatever the punctuation between them, \
             and whole values of other fields. It misses parts of words, such as Timeout in SocketTimeoutException, and \
             what is not indexed."
                .into(),
        );
        Ok(any(fields.into_iter().map(clause).chain(self.address_clauses(mapping))))
    }

    fn address_clauses(&self, mapping: &Mapping) -> Vec<Value> {
        let fields = mapping.fields_of(&["ip"]).take(MOST_ADDRESS_FIELDS);
        fields.filter_map(|field| Some(term(field, &self.address?.to_string()))).collect()
    }
}

/// The run of ASCII letters and digits that is likely to be rarest. Tokenizers keep such a run whole.
fn longest_word(text: &[u8]) -> Option<String> {
    // In `key=value`, only the value is indexed.
    let value = text.rsplit(|byte| *byte == b'=').next()?;
    let words = value.split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| word.len() >= SHORTEST_WORD);
    let word = words.max_by_key(|word| word.len())?;
    Some(String::from_utf8_lossy(&word[..word.len().min(LONGEST_WORD)]).to_ascii_lowercase())
}

fn leading_words(regex: &Hir) -> Vec<String> {
    let prefixes = Extractor::new().extract(regex);
    let has_pairs = regex.to_string().contains('=');
    let words = prefixes.literals().unwrap_or_default().iter().map(|prefix| {
        // A prefix that reaches no `=` may be a key.
        longest_word(prefix.as_bytes()).filter(|_| prefix.as_bytes().contains(&b'=') || !has_pairs)
    });
    let mut words: Vec<String> = words.collect::<Option<_>>().unwrap_or_default();
    words.sort();
    words.dedup();
    if words.len() <= 10 { words } else { Vec::new() }
}

pub fn is_integer(text: &str) -> bool {
    text.parse::<i64>().is_ok_and(|number| number.to_string() == text)
}
