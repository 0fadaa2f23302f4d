//! An operation's parameters.

use serde_json::{Value, json};

use super::documents::Node;
use super::error::OperationError;
use super::names::Names;
use super::operation::{Converter, Definition};
use super::schema;
use crate::api::{Argument, Encoding, Location, Parameter, Secret, SecretKind, Style};
use crate::template::{self, Piece};
use crate::text;

const MAX_PARAMETERS: usize = 1000;
/// OpenAPI 3 says to ignore `Accept` and the first two, and the others are the connection's own.
const OWN_HEADERS: [&str; 8] = [
    "content-type",
    "authorization",
    "host",
    "content-length",
    "connection",
    "transfer-encoding",
    "accept-encoding",
    "upgrade",
];
/// The ways in which documents say that a path's parameter holds several segments.
const MULTI_SEGMENT_KEYS: [&str; 3] = ["allowReserved", "x-multi-segment", "x-ms-skip-url-encoding"];

pub struct Declared<'a> {
    pub name: String,
    /// `None` for Swagger's body.
    pub location: Option<Location>,
    pub node: Node<'a>,
}

/// The path's, less those that the operation declares again, and the operation's.
pub fn declared<'a>(definition: &Definition<'a>) -> Result<Vec<Declared<'a>>, OperationError> {
    let mut declared: Vec<Declared> = Vec::new();
    for list in [definition.item, definition.node].map(|owner| owner.get("parameters")) {
        if !list.value.is_array() && !list.value.is_null() {
            return Err(OperationError::ParameterList);
        }
        if list.items().nth(MAX_PARAMETERS).is_some() {
            return Err(OperationError::TooManyParameters(MAX_PARAMETERS));
        }
        for node in list.items() {
            let name = node.get("name").scalar().filter(|name| !name.is_empty()).ok_or(OperationError::Nameless)?;
            let location = location(&name, node.get("in").text())?;
            declared.retain(|earlier| earlier.name != name || earlier.location != location);
            declared.push(Declared { name, location, node });
        }
    }
    // If two share a name, the one in the path keeps it.
    declared.sort_by_key(|parameter| parameter.location);
    Ok(declared)
}

fn location(name: &str, written: &str) -> Result<Option<Location>, OperationError> {
    Ok(Some(match written.to_ascii_lowercase().as_str() {
        "path" => Location::Path,
        "query" => Location::Query,
        "header" => Location::Header,
        "cookie" => Location::Cookie,
        "formdata" => Location::Form,
        "body" => return Ok(None),
        _ => return Err(OperationError::Location { name: name.into(), location: written.into() }),
    }))
}

/// Also gives the path, with each variable spelled as its parameter's name.
pub fn convert(
    converter: &Converter,
    operation: Node,
    declared: &[Declared],
    template: &str,
    names: &mut Names,
) -> Result<(String, Vec<Parameter>), OperationError> {
    let mut path = String::new();
    let mut parameters: Vec<Parameter> = Vec::new();
    for piece in template::pieces(template) {
        let variable = match piece {
            Piece::Literal(text) => {
                path += text;
                continue;
            }
            Piece::Variable(variable) => variable,
        };
        let in_path = |name: &str| declared.iter().find(|one| one.location == Some(Location::Path) && one.name == name);
        let bare = variable.trim_matches(['+', '*']);
        let found = in_path(variable).or_else(|| in_path(bare));
        let name = found.map_or(bare, |found| &found.name);
        path += &format!("{{{name}}}");
        if parameters.iter().all(|earlier| earlier.name != name) {
            let node = found.map_or(converter.root.at(&Value::Null), |found| found.node);
            let mut parameter = parameter(converter, name, Location::Path, node, names)?;
            parameter.encoding.allow_reserved =
                bare != variable || MULTI_SEGMENT_KEYS.iter().any(|key| node.is_true(key));
            parameters.push(parameter);
        }
    }
    for Declared { name, location, node } in declared {
        if let Some(location) = location.filter(|location| *location != Location::Path)
            && !is_supplied(converter, operation, name, location)
        {
            parameters.push(parameter(converter, name, location, *node, names)?);
        }
    }
    Ok((path, parameters))
}

/// Whether Cubby sends it, so that a model is never asked for a key.
fn is_supplied(converter: &Converter, operation: Node, name: &str, location: Location) -> bool {
    let own = operation.get("security");
    let applies =
        |secret: &&Secret| !own.value.is_array() || own.items().any(|one| one.value.get(&secret.scheme).is_some());
    let is_secret = converter.secrets.iter().filter(applies).any(|secret| match (&secret.kind, location) {
        (SecretKind::Header(header), Location::Header) => header.eq_ignore_ascii_case(name),
        (SecretKind::Query(key), Location::Query) | (SecretKind::Cookie(key), Location::Cookie) => key == name,
        _ => false,
    });
    let header = name.to_ascii_lowercase();
    let is_own_header = OWN_HEADERS.contains(&header.as_str()) || (header == "accept" && !converter.is_swagger);
    is_secret || (location == Location::Header && is_own_header)
}

fn parameter(
    converter: &Converter,
    name: &str,
    location: Location,
    node: Node,
    names: &mut Names,
) -> Result<Parameter, OperationError> {
    if location == Location::Header && !is_header_name(name) {
        return Err(OperationError::HeaderName(name.into()));
    }
    let mut encoding = if converter.is_swagger { collection_format(node) } else { encoding(name, location, node)? };
    let written_schema = if let Some((media_type, content)) = node.get("content").fields().next() {
        if text::is_json_type(media_type) {
            encoding.style = Style::Json;
        }
        content.written("schema")
    } else if node.value.get("schema").is_some() {
        node.written("schema")
    } else {
        // In Swagger a parameter is its own schema.
        node
    };
    let mut schema = converter.schemas.plain(written_schema);
    if schema.get("type").is_none() && schema.get("anyOf").is_none() && encoding.style != Style::Json {
        schema["type"] = json!(["string", "number", "boolean", "array"]);
    }
    schema::describe(&mut schema, node.get("description").text());

    let argument_name = names.argument(name, &format!("{location:?}").to_lowercase());
    if argument_name != name {
        schema::annotate(&mut schema, &format!("Sent as {}.", text::one_line(name, 100)));
    }
    let is_required = location == Location::Path || node.is_true("required");
    let only_choice = schema["enum"].as_array().filter(|choices| choices.len() == 1).map(|choices| &choices[0]);
    // Which thing a path names is never left to a default.
    let default = schema.get("default").filter(|_| location != Location::Path);
    let fallback = only_choice.or(default).filter(|value| is_required && !value.is_null()).cloned();
    let argument = Argument { name: argument_name, schema, is_required: is_required && fallback.is_none(), fallback };
    Ok(Parameter { name: name.into(), location, encoding, argument })
}

/// For a parameter, or a field of a form.
pub fn encoding(name: &str, location: Location, node: Node) -> Result<Encoding, OperationError> {
    let is_named = !matches!(location, Location::Path | Location::Header);
    let style = match (node.get("style").text(), is_named) {
        ("" | "simple" | "form", false) => Style::Simple,
        ("label", false) => Style::Label,
        ("matrix", false) => Style::Matrix,
        ("" | "form" | "simple" | "cookie", true) => Style::Form,
        ("spaceDelimited", _) => Style::SpaceDelimited,
        ("pipeDelimited", _) => Style::PipeDelimited,
        ("deepObject", true) => Style::DeepObject,
        (other, _) => return Err(OperationError::Style { name: name.into(), style: other.into() }),
    };
    let explodes_by_default = style == Style::Form && node.get("style").text() != "simple";
    let explode = node.value["explode"].as_bool().unwrap_or(explodes_by_default);
    Ok(Encoding { style, explode, allow_reserved: node.is_true("allowReserved") })
}

fn collection_format(node: Node) -> Encoding {
    let format = node.get("collectionFormat").text();
    let style = match format {
        "ssv" => Style::SpaceDelimited,
        "tsv" => Style::TabDelimited,
        "pipes" => Style::PipeDelimited,
        _ => Style::Form,
    };
    Encoding { style, explode: format == "multi", allow_reserved: false }
}

pub fn is_header_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}
