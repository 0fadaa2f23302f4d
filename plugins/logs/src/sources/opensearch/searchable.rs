//! The fields in which the index is asked for a word. A template such as ECS's maps far more than a query may name,
//! and the entries use few of them.

use std::collections::BTreeSet;

use cubby_sdk::Result;
use serde_json::{Value, json};

use super::OpenSearch;
use super::dsl::{all, any, items};
use super::mapping::{INTEGERS, TEXTS, WHOLE_STRINGS};

/// A cluster allows a query 1,024 clauses by default.
pub const MOST_CLAUSES: usize = 600;
/// Each round finds the fields of up to this many entries that have a field which is still in doubt.
const ENTRIES_IN_ROUND: usize = 100;
const MOST_ROUNDS: usize = 12;

impl OpenSearch {
    /// At most `room` fields, the messages first. If entries in `scope` may have others, the answer is incomplete.
    pub(super) fn searchable_fields(&self, has_numbers: bool, room: usize, scope: &Value) -> Result<Vec<&str>> {
        let mapping = &self.mapping;
        let kinds = [TEXTS, WHOLE_STRINGS, &["flat_object"], if has_numbers { INTEGERS } else { &[] }];
        let mut fields: Vec<&str> = kinds.into_iter().flat_map(|kinds| mapping.fields_of(kinds)).collect();
        if fields.len() > room {
            let mut used = Vec::new();
            for some in fields.chunks(MOST_CLAUSES) {
                used.extend(self.fields_in_use(some, scope)?);
            }
            fields = used;
        }
        fields.sort_by_key(|field| !mapping.messages.iter().any(|message| message == field));
        if let [first, ..] = fields.get(room..).unwrap_or_default() {
            self.client.limit(format!(
                "The entries have more fields than one query may name, so {} such as {first:?} were not searched. Name \
                 the field in `fields`, or narrow the window or the service.",
                fields.len() - room
            ));
            fields.truncate(room);
        }
        Ok(fields)
    }

    /// All of `fields` but those that no entry in `scope` has.
    fn fields_in_use<'a>(&self, fields: &[&'a str], scope: &Value) -> Result<Vec<&'a str>> {
        let mut in_doubt: BTreeSet<&str> = fields.iter().copied().collect();
        for _ in 0..MOST_ROUNDS {
            let has_one = any(in_doubt.iter().map(|field| json!({"exists": {"field": field, "_name": field}})));
            let query = all([scope.clone(), has_one]);
            let body = json!({"size": ENTRIES_IN_ROUND, "terminate_after": ENTRIES_IN_ROUND, "_source": false, "query": query});
            let reply = self.client.search(body)?;
            let hits = items(&reply["hits"]["hits"]);
            if hits.is_empty() {
                return Ok(fields.iter().copied().filter(|field| !in_doubt.contains(field)).collect());
            }
            for name in hits.iter().flat_map(|hit| items(&hit["matched_queries"])).filter_map(Value::as_str) {
                in_doubt.remove(name);
            }
        }
        // Those that were found come first.
        let (unknown, found): (Vec<_>, Vec<_>) = fields.iter().copied().partition(|field| in_doubt.contains(field));
        Ok([found, unknown].concat())
    }
}
