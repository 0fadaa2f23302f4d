//! The filter `fields`. The index answers where it holds whole values, and the script elsewhere.

use cubby_sdk::Result;
use serde_json::{Map, Value, json};

use super::OpenSearch;
use super::dsl::{all, any, exists, not, term};
use super::mapping::{INTEGERS, LONGEST_INDEXED, TEXTS, WHOLE_STRINGS};
use super::text::{is_integer, script};

impl OpenSearch {
    /// A script can read such a field only from the source, where an alias or a copy has no value.
    pub(super) fn check_source_has(&self, path: &str) -> Result<()> {
        let body = json!({"size": 1, "terminate_after": 1, "_source": [path], "query": exists(path)});
        let reply = self.client.search(body)?;
        if reply["hits"]["hits"].get(0).is_some_and(|hit| hit["_source"].as_object().is_none_or(Map::is_empty)) {
            self.client.limit(format!(
                "{path:?} is indexed but is not in the entries under that name, as an alias or a copy is not, so it \
                 counts as missing. Use the field that it stands for."
            ));
        }
        Ok(())
    }

    /// A quick clause that every match passes, and the exact one.
    pub(super) fn field(&self, path: &str, value: &str, notes: &mut Vec<String>) -> Result<(Value, Value)> {
        let mapping = &self.mapping;
        let in_source = |among| {
            if !self.client.settings.index_only {
                return script(mapping, among, json!({"path": path, "value": value}));
            }
            self.client.limit(format!(
                "With `index_only`, an entry whose {path:?} is not indexed as a whole value cannot match `fields`."
            ));
            any([])
        };
        let is_indexed_whole = value.encode_utf16().count() <= LONGEST_INDEXED && value != "null";
        let is_scalar = mapping.is_only(path, INTEGERS) && is_integer(value)
            || mapping.is_only(path, &["boolean"]) && ["true", "false"].contains(&value);
        let (quick, exact) = if mapping.is_only(path, WHOLE_STRINGS) && is_indexed_whole {
            (term(path, value), term(path, value))
        } else if is_scalar || self.client.settings.index_only && !mapping.is_only(path, TEXTS) {
            let equals = json!({"match": {path: {"query": value, "lenient": true}}});
            (equals.clone(), equals)
        } else if mapping.is_only(path, TEXTS) && is_indexed_whole {
            let has_words = json!({"match": {path: {"query": value, "operator": "and", "zero_terms_query": "all"}}});
            let exact = match mapping.twin(path) {
                Some(twin) if self.client.settings.index_only => term(twin, value),
                // Some indices may lack the subfield.
                Some(twin) => any([term(twin, value), in_source(all([has_words.clone(), not(exists(twin))]))]),
                None => {
                    self.check_source_has(path)?;
                    in_source(has_words.clone())
                }
            };
            (has_words, exact)
        } else {
            if mapping.has(path) {
                self.check_source_has(path)?;
            } else if !mapping.is_in_flat_object(path) {
                notes.push(mapping.unmapped_note(path));
            }
            return Ok((all([]), in_source(all([]))));
        };
        if self.client.settings.index_only {
            notes.push(format!("With `index_only`, `fields` misses the entries in which {path:?} is not indexed."));
        }
        // An index may keep a field in the source without mapping it.
        let unmapped = self.client.indices_without(path)?;
        if unmapped.is_empty() {
            return Ok((quick, exact));
        } else if self.client.settings.index_only {
            self.client
                .limit(format!("Some indices do not map {path:?}, so with `index_only` their entries cannot match."));
            return Ok((quick, exact));
        }
        let unmapped = json!({"terms": {"_index": unmapped}});
        Ok((any([quick, unmapped.clone()]), any([exact, in_source(unmapped)])))
    }
}
