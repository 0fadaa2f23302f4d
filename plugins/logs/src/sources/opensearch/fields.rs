//! The filter `fields`. The index answers where it holds whole values, and the script elsewhere.

use cubby_sdk::Result;
use serde_json::{Value, json};

use super::OpenSearch;
use super::dsl::{all, any, exists, not, term};
use super::mapping::{INTEGERS, LONGEST_INDEXED, TEXTS, WHOLE_STRINGS};
use super::text::{is_integer, script};

impl OpenSearch {
    /// A quick clause that every match passes, and the exact one.
    pub(super) fn field(&self, path: &str, value: &str, notes: &mut Vec<String>) -> Result<(Value, Value)> {
        let mapping = &self.mapping;
        let in_source = |among| script(among, json!({"path": path, "value": value}));
        let is_indexed_whole = value.encode_utf16().count() <= LONGEST_INDEXED && value != "null";
        let is_scalar = mapping.is_only(path, INTEGERS) && is_integer(value)
            || mapping.is_only(path, &["boolean"]) && ["true", "false"].contains(&value);
        let (quick, exact) = if mapping.is_only(path, WHOLE_STRINGS) && is_indexed_whole {
            (term(path, value), term(path, value))
        } else if is_scalar {
            let equals = json!({"match": {path: {"query": value, "lenient": true}}});
            (equals.clone(), equals)
        } else if mapping.is_only(path, TEXTS) && is_indexed_whole {
            let has_words = json!({"match": {path: {"query": value, "operator": "and", "zero_terms_query": "all"}}});
            let exact = match mapping.twin(path) {
                // Some indices may lack the subfield.
                Some(twin) => any([term(twin, value), in_source(all([has_words.clone(), not(exists(twin))]))]),
                None => in_source(has_words.clone()),
            };
            (has_words, exact)
        } else {
            if !mapping.has(path) {
                notes.push(mapping.unmapped_note(path));
            }
            return Ok((all([]), in_source(all([]))));
        };
        // An index may keep a field in the source without mapping it.
        let unmapped = self.client.indices_without(path)?;
        if unmapped.is_empty() {
            return Ok((quick, exact));
        }
        let unmapped = json!({"terms": {"_index": unmapped}});
        Ok((any([quick, unmapped.clone()]), any([exact, in_source(unmapped)])))
    }
}
