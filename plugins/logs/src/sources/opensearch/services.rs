//! Filtering and counting by service. An entry's service is in the first service field that it
//! has, and is the source's name if it has none.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::OpenSearch;
use super::dsl::{all, any, doc_count, items, not};
use super::mapping::Column;
use crate::query::Filter;

const MOST_SERVICES: usize = 1000;

/// A systemd unit is known without its suffix.
pub fn plain(name: &str) -> &str {
    name.strip_suffix(".service").unwrap_or(name)
}

/// `case_insensitive` folds only ASCII, so another name needs a regexp.
fn equals_in_any_case(field: &str, name: &str) -> Value {
    if name.is_ascii() {
        return json!({"term": {field: {"value": name, "case_insensitive": true}}});
    }
    let either_case = |character: char| match character.is_alphanumeric() {
        true => format!("({character}|{}|{})", character.to_lowercase(), character.to_uppercase()),
        false => format!("\\{character}"),
    };
    json!({"regexp": {field: {"value": name.chars().map(either_case).collect::<String>(), "flags": "NONE"}}})
}

impl OpenSearch {
    /// Matches the entries that have no service in the first `count` columns.
    fn unnamed_in(&self, count: usize) -> Value {
        not(any(self.mapping.service.columns[..count].iter().map(Column::has_value)))
    }

    pub(super) fn of_service(&self, filter: &Filter) -> Value {
        let Some(name) = filter.service.as_deref().map(plain) else { return all([]) };
        let columns = &self.mapping.service.columns;
        let named = columns.iter().enumerate().map(|(index, column)| {
            let names = [name.to_owned(), format!("{name}.service")];
            let is_named = any(names.map(|name| equals_in_any_case(&column.field, &name)));
            all([column.scoped(is_named), self.unnamed_in(index)])
        });
        any(named.chain(filter.accepts_service(&self.client.name).then(|| self.unnamed_in(columns.len()))))
    }

    /// Aggregations that run `each` for every service.
    pub(super) fn by_service(&self, each: &Value) -> Map<String, Value> {
        let columns = &self.mapping.service.columns;
        let named = columns.iter().enumerate().map(|(index, column)| {
            let names = json!({"names": {"terms": column.terms(MOST_SERVICES), "aggs": each}});
            let filter = all([column.has_value(), self.unnamed_in(index)]);
            (format!("service{index}"), json!({"filter": filter, "aggs": names}))
        });
        named.chain([("unnamed".into(), json!({"filter": self.unnamed_in(columns.len()), "aggs": each}))]).collect()
    }

    /// How many entries each service has, from the aggregations of [`Self::by_service`].
    pub(super) fn service_counts(&self, reply: &Value, notes: &mut Vec<String>) -> Vec<(String, u64)> {
        let sum = |(name, buckets): (String, Vec<Value>)| (name, buckets.iter().map(doc_count).sum());
        self.service_buckets(reply, notes).into_iter().map(sum).collect()
    }

    /// The buckets of each service, from the aggregations of [`Self::by_service`].
    pub(super) fn service_buckets(&self, reply: &Value, notes: &mut Vec<String>) -> BTreeMap<String, Vec<Value>> {
        let mut services: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        let mut add = |name: &str, bucket: &Value| {
            if doc_count(bucket) > 0 {
                services.entry(plain(name).into()).or_default().push(bucket.clone());
            }
        };
        for (index, column) in self.mapping.service.columns.iter().enumerate() {
            let names = &reply[format!("service{index}")]["names"];
            items(&names["buckets"]).iter().for_each(|bucket| add(&column.read(&bucket["key"]), bucket));
            if let Some(others @ 1..) = names["sum_other_doc_count"].as_u64() {
                add("(others)", &json!({"doc_count": others}));
                notes.push(format!(
                    "There are over {MOST_SERVICES} services. The rarer are counted together, and the counts by \
                     service may be low."
                ));
            }
        }
        add(&self.client.name, &reply["unnamed"]);
        services
    }
}
