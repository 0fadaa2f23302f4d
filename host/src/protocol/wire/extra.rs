//! A plugin's open fields. Clients reject a whole list for one malformed field, so each is
//! parsed here, and left out if it is not what MCP says.

use rmcp::model::{Annotations, Icon, MetaObject};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::model::Extra;

/// Clients' JSON parsers give up at about 128 levels, the message's own included.
const MAX_META_DEPTH: usize = 32;

pub fn field<T: DeserializeOwned>(extra: &Extra, name: &str) -> Option<T> {
    let parsed = T::deserialize(extra.get(name)?);
    parsed.inspect_err(|error| tracing::debug!("skipped a plugin's malformed `{name}`: {error}")).ok()
}

pub fn meta(extra: &Extra) -> Option<MetaObject> {
    let is_reserved = |key: &str| key == "progressToken" || key.starts_with("io.modelcontextprotocol/");
    let mut meta: MetaObject = field(extra, "_meta")?;
    meta.0.retain(|key, value| !is_reserved(key) && nests_within(value, MAX_META_DEPTH));
    Some(meta).filter(|meta| !meta.0.is_empty())
}

pub fn annotations(extra: &Extra) -> Option<Annotations> {
    let mut annotations: Annotations = field(extra, "annotations")?;
    annotations.priority = annotations.priority.filter(|priority| (0.0..=1.0).contains(priority));
    let instant = annotations.last_modified.and_then(|text| text.parse::<jiff::Timestamp>().ok());
    annotations.last_modified = instant.map(|instant| instant.to_string()).filter(|text| !text.starts_with('-'));
    Some(annotations)
}

pub fn icons(extra: &Extra) -> Option<Vec<Icon>> {
    let mut icons: Vec<Icon> = field(extra, "icons")?;
    icons.retain(|icon| Url::parse(&icon.src).is_ok_and(|url| matches!(url.scheme(), "https" | "data")));
    Some(icons).filter(|icons| !icons.is_empty())
}

fn nests_within(value: &Value, levels: usize) -> bool {
    let within = |inner| levels > 0 && nests_within(inner, levels - 1);
    match value {
        Value::Array(items) => items.iter().all(within),
        Value::Object(fields) => fields.values().all(within),
        _ => true,
    }
}
