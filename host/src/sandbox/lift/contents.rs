//! The lists in a manifest's `extra` that are for a person: what the plugin holds, and what it left out.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::model::{Extra, Manifest, Skipped};
use crate::text::shorten;

/// For each list.
const MAX_ENTRIES: usize = 50_000;

pub fn add_contents(manifest: &mut Manifest, extra: &mut Extra) {
    manifest.contents = entries(extra, "contents", &mut manifest.skipped);
    for Skipped { name, reason, .. } in entries(extra, "skipped", &mut manifest.skipped) {
        let name = shorten(&name, 300).into_owned();
        manifest.skipped.push(Skipped { name, reason: shorten(&reason, 1000).into_owned(), by_plugin: true });
    }
}

/// What cannot be read is noted in `faults`.
fn entries<T: DeserializeOwned>(extra: &mut Extra, key: &str, faults: &mut Vec<Skipped>) -> Vec<T> {
    let values = match extra.shift_remove(key) {
        None | Some(Value::Null) => return Vec::new(),
        Some(Value::Array(values)) => values,
        Some(_) => {
            faults.push(Skipped::new(format!("`{key}`"), "it must be a list"));
            return Vec::new();
        }
    };
    if values.len() > MAX_ENTRIES {
        faults.push(Skipped::new(format!("The end of `{key}`"), format!("it has more than {MAX_ENTRIES} entries")));
    }
    let mut entries = Vec::new();
    let mut errors = Vec::new();
    for value in values.into_iter().take(MAX_ENTRIES) {
        match serde_json::from_value(value) {
            Ok(entry) => entries.push(entry),
            Err(error) => errors.push(error),
        }
    }
    if let Some(first) = errors.first() {
        let reason = format!("malformed entries: {} (the first: {})", errors.len(), shorten(&first.to_string(), 200));
        faults.push(Skipped::new(format!("Part of `{key}`"), reason));
    }
    entries
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn lifted(extra: Value) -> Manifest {
        let mut manifest = Manifest::default();
        add_contents(&mut manifest, &mut serde_json::from_value(extra).unwrap());
        manifest
    }

    #[test]
    fn a_malformed_entry_costs_no_other() {
        let manifest = lifted(json!({"contents": [7, {"name": "a", "id": "b"}, {}], "skipped": "none"}));
        assert_eq!(json!(manifest.contents), json!([{"name": "a", "description": "", "id": "b"}]));
        let names: Vec<_> = manifest.skipped.iter().map(|item| item.name.as_str()).collect();
        assert_eq!(names, ["Part of `contents`", "`skipped`"]);
        assert!(manifest.skipped[0].reason.starts_with("malformed entries: 2 "));
    }

    #[test]
    fn a_list_ends_at_its_limit() {
        let manifest = lifted(json!({"contents": vec![json!({"name": "a"}); MAX_ENTRIES + 1]}));
        assert_eq!(manifest.contents.len(), MAX_ENTRIES);
        assert_eq!(manifest.skipped[0].name, "The end of `contents`");
    }
}
