//! What a document says of an operation's successful reply.

use serde_json::Value;

use super::body::concrete;
use super::documents::Node;
use crate::api::Reply;
use crate::text;

const MAX_OUTLINE_BYTES: usize = 1500;
const MAX_HEADERS: usize = 20;
/// For the schemas that one value is made of.
const MAX_PARTS: usize = 30;
const MAX_FIELDS: usize = 300;

/// `produces` is Swagger's.
pub fn convert(responses: Node, produces: &[String]) -> Reply {
    let success = responses.fields().find(|(status, _)| status.starts_with('2'));
    let response = success.map_or(responses.get("default"), |(_, response)| response);
    let offered = response.get("content").fields().map(|(media_type, content)| (media_type, content.get("schema")));
    let produced = produces.iter().map(|media_type| (media_type.as_str(), response.get("schema")));
    let json = offered.chain(produced).filter(|(media_type, _)| text::is_json_type(media_type) || *media_type == "*/*");
    let best = json.min_by_key(|(media_type, _)| *media_type != "application/json");
    let schema = best.map_or(response.get("schema"), |(_, schema)| schema);

    let deep = outline(schema, 2);
    let outline = if deep.len() <= MAX_OUTLINE_BYTES { deep } else { outline(schema, 1) };
    let headers = response.get("headers").fields().map(|(name, _)| name.to_ascii_lowercase());
    Reply {
        media_type: best.map(|(media_type, _)| concrete(media_type).unwrap_or("application/json").to_owned()),
        headers: headers.filter(|name| name != "link").take(MAX_HEADERS).collect(),
        outline: text::one_line(&outline, MAX_OUTLINE_BYTES),
    }
}

/// The names of its fields, `depth` objects deep. Empty if it has none.
fn outline(schema: Node, depth: usize) -> String {
    let parts = parts(schema);
    match parts.iter().map(|part| part.get("items")).find(|items| items.value.is_object()) {
        Some(items) => match fields(&self::parts(items), depth) {
            fields if fields.is_empty() => fields,
            fields => format!("[{fields}]"),
        },
        None => fields(&parts, depth),
    }
}

fn fields(parts: &[Node], depth: usize) -> String {
    let mut names = Vec::new();
    let mut written = Vec::new();
    let mut size = 0;
    for (name, property) in parts.iter().flat_map(|part| part.get("properties").fields()).take(MAX_FIELDS) {
        if names.contains(&name) || property.is_true("writeOnly") {
            continue;
        }
        let inner = if depth > 1 && size <= MAX_OUTLINE_BYTES { outline(property, depth - 1) } else { String::new() };
        size += name.len() + inner.len();
        names.push(name);
        written.push(if inner.is_empty() { name.to_owned() } else { format!("{name}: {inner}") });
    }
    if written.is_empty() { String::new() } else { format!("{{{}}}", written.join(", ")) }
}

/// The schema, and those that it combines.
fn parts(schema: Node) -> Vec<Node> {
    let mut parts = vec![schema];
    let mut next = 0;
    while let Some(part) = parts.get(next).copied() {
        for inner in ["allOf", "oneOf", "anyOf"].into_iter().flat_map(|key| part.get(key).items().take(MAX_PARTS)) {
            if parts.len() < MAX_PARTS && !parts.iter().any(|known| std::ptr::eq::<Value>(known.value, inner.value)) {
                parts.push(inner);
            }
        }
        next += 1;
    }
    parts
}
