//! Fields whose value is in the mapping alone.
//!
//! OpenSearch filters a `constant_keyword` by its value, but gives scripts and aggregations the index's name in its
//! place. So the values are read from the mapping, to be put back.

use std::collections::BTreeMap;

use cubby_sdk::Result;
use serde_json::{Value, json};

use super::client::Client;
use super::dsl::{any, exists};

/// For one field, the value that each index's name stands for. It is empty on a cluster that gives the values.
pub type Corrections = BTreeMap<String, String>;

/// The corrections for each of `fields`.
pub fn fetch(client: &Client, fields: &[&str]) -> Result<BTreeMap<String, Corrections>> {
    let mut mappings = Value::Null;
    if !fields.is_empty() && gives_index_names(client, fields)? {
        match client.field_mappings(fields) {
            Ok(reply) => mappings = reply,
            Err(error) => client.limit(format!(
                "The values of constant fields such as {:?} could not be read, so the index's name stands in for them \
                 in counts, `keyword` and `where`. {error}",
                fields[0]
            )),
        }
    }
    let corrections = |field: &str| {
        let indices = mappings.as_object().into_iter().flatten();
        indices.filter_map(|(index, reply)| Some((index.clone(), value_of(reply, field)?.into()))).collect()
    };
    Ok(fields.iter().map(|field| ((*field).into(), corrections(field))).collect())
}

fn gives_index_names(client: &Client, fields: &[&str]) -> Result<bool> {
    let query = any(fields.iter().map(|field| exists(field)));
    let body = json!({"size": 1, "terminate_after": 1, "_source": false, "docvalue_fields": fields, "query": query});
    let hit = &client.search(body)?["hits"]["hits"][0];
    Ok(hit.is_object() && fields.iter().any(|field| hit["fields"][field][0] == hit["_index"]))
}

/// `reply` is one index's part of the mappings.
fn value_of<'a>(reply: &'a Value, field: &str) -> Option<&'a str> {
    let mapping_of = |field: &str| reply["mappings"][field]["mapping"].as_object()?.values().next();
    let own = mapping_of(field)?;
    // An alias has a `path`.
    own["path"].as_str().map_or(Some(own), mapping_of)?["value"].as_str()
}
