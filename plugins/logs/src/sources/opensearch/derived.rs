//! The field `pattern` and the groups of `extract`. A cluster can work out neither, nor mask the secrets that
//! they could take out of a message. So the plugin reads the entries, and hands their values to the scripts.

use cubby_sdk::{Error, Result};
use serde_json::{Map, Value, json};

use super::dsl::{all, items};
use super::text::Term;
use super::{OpenSearch, total_of};
use crate::query::extract::Extract;
use crate::query::{Filter, Order, write_pattern};

const MOST_FETCHED: u64 = 5000;
const PATTERN: &str = "pattern";

#[derive(Default)]
pub struct Derived {
    /// The names of `extract`'s groups.
    pub groups: Vec<String>,
    /// By sequence number, then by index and id, then by name.
    entries: Map<String, Value>,
    /// The names that some entry has a value for.
    seen: Vec<String>,
}

impl Derived {
    /// It has no values until they are fetched.
    pub fn new(filter: &Filter) -> Result<Self> {
        let extract = filter.extract.as_deref().map(Extract::new).transpose()?;
        let groups = extract.iter().flat_map(Extract::groups).map(|(_, name)| name.to_owned()).collect();
        Ok(Self { groups, ..Self::default() })
    }

    pub fn provides(&self, name: &str) -> bool {
        name == PATTERN || self.groups.iter().any(|group| group == name)
    }

    pub fn was_seen(&self, name: &str) -> bool {
        self.seen.iter().any(|seen| seen == name)
    }

    pub fn as_params(&self) -> Value {
        self.entries.clone().into()
    }

    /// Works out the fields `names` for the entries that match `scope`.
    pub fn fetch(&mut self, source: &OpenSearch, filter: &Filter, names: &[String], scope: Value) -> Result<()> {
        let mut extract = filter.extract.as_deref().map(Extract::new).transpose()?;
        let is_pattern = |name: &String| name == PATTERN && !self.groups.contains(name);
        let (query, what, which) = match filter.extract.as_deref().filter(|_| !names.iter().any(is_pattern)) {
            Some(regex) => (
                all([scope, Term::of_extract(regex)?.clause(&source.mapping)]),
                "`extract`",
                "it and the other filters",
            ),
            None => (scope, "`pattern`", "the other filters"),
        };
        let check = |reply: &Value| match total_of(reply) {
            ..=MOST_FETCHED => Ok(()),
            _ => Err(Error::invalid_input(format!(
                "A cluster cannot work out {what}, so Cubby fetches the entries for it, and over {MOST_FETCHED} match \
                 {which}. Narrow the window, add `service`, `keyword` or `log_levels`, or use a field of the entries."
            ))),
        };
        check(&source.client.search(json!({"size": 0, "terminate_after": MOST_FETCHED + 1, "query": query}))?)?;
        let reply =
            source.client.search(source.sorted(json!({"size": MOST_FETCHED, "query": query}), Order::Newest))?;
        check(&reply)?;

        for hit in items(&reply["hits"]["hits"]) {
            let document = source.document(hit);
            if let Some(extract) = &mut extract {
                extract.run_on(&[&document.bare_message(), &document.text()]);
            }
            let mut values = Map::new();
            for name in names {
                let mut pattern = Vec::new();
                let value = match extract.as_ref().and_then(|extract| Some((extract, extract.group(name)?))) {
                    Some((extract, group)) => extract.value(group),
                    None => {
                        write_pattern(&document.headline(), 0, &mut pattern);
                        Some(&pattern[..])
                    }
                };
                let Some(value) = value else { continue };
                values.insert(name.clone(), String::from_utf8_lossy(value).into());
                if !self.was_seen(name) {
                    self.seen.push(name.clone());
                }
            }
            let with_number = self.entries.entry(hit["sort"][2].to_string()).or_insert_with(|| json!({}));
            with_number[format!("{}/{}", document.index, document.id)] = values.into();
        }
        Ok(())
    }
}
