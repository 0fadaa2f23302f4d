//! Converts one operation.

use super::documents::Node;
use super::error::OperationError;
use super::names::Names;
use super::schema::Schemas;
use super::{body, parameters, reply, security, servers};
use crate::api::{Heading, Operation, Secret};
use crate::template::{self, Piece};
use crate::text;

pub const METHODS: [&str; 9] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "QUERY"];
const MAX_PATH_BYTES: usize = 2000;
const MAX_SUMMARY_BYTES: usize = 150;
const MAX_DESCRIPTION_BYTES: usize = 3000;
const MAX_TAGS: usize = 10;
/// Cubby leaves out a tool of more than 128 KiB.
const MAX_ARGUMENTS_BYTES: usize = 100_000;

/// An operation as the document has it.
pub struct Definition<'a> {
    pub method: &'static str,
    pub path: &'a str,
    /// Its path's.
    pub item: Node<'a>,
    pub node: Node<'a>,
}

pub struct Converter<'a> {
    pub root: Node<'a>,
    pub is_swagger: bool,
    pub secrets: &'a [Secret],
    pub schemas: Schemas,
}

impl Converter<'_> {
    pub fn convert(&self, definition: &Definition, names: &mut Names) -> Result<Operation, OperationError> {
        let Definition { method, item, node, .. } = *definition;
        if !node.value.is_object() {
            return Err(OperationError::NotAnObject);
        }
        if method == "TRACE" {
            return Err(OperationError::Method);
        }
        let (path, fixed_query) = split_path(definition.path)?;
        let mut arguments = Names::default();
        let declared = parameters::declared(definition)?;
        let (path, mut parameters) = parameters::convert(self, node, &declared, &path, &mut arguments)?;
        let body = if self.is_swagger {
            let consumes = self.media_types(node, "consumes");
            body::of_swagger(&self.schemas, &consumes, &declared, &mut parameters, &mut arguments)
        } else {
            body::of_openapi(&self.schemas, node.get("requestBody"), &mut arguments)?
        };

        let inherited =
            |key: &str| [node, item].map(|owner| owner.get(key).text()).into_iter().find(|one| !one.is_empty());
        let description = inherited("description").unwrap_or_default();
        let first_line = description.trim_start().lines().next().unwrap_or_default();
        let id = node.get("operationId").scalar().map(|id| text::shorten(&id, 300));
        let mut own_servers = servers::listed(node);
        if own_servers.is_empty() {
            own_servers = servers::listed(item);
        }
        let tags = node.get("tags").items().filter_map(Node::scalar).take(MAX_TAGS);
        let heading = Heading {
            name: names.operation(id.as_deref(), method, &path),
            id,
            method: method.into(),
            path,
            variant: definition.path.find(['?', '#']).map_or("", |start| &definition.path[start..]).into(),
            summary: text::one_line(inherited("summary").unwrap_or(first_line), MAX_SUMMARY_BYTES),
            tags: tags.map(|tag| text::one_line(&tag, 80)).collect(),
            is_deprecated: node.is_true("deprecated"),
            servers: own_servers,
        };
        let operation = Operation {
            heading,
            description: text::shorten(description, MAX_DESCRIPTION_BYTES),
            fixed_query,
            parameters,
            body,
            reply: reply::convert(node.get("responses"), &self.media_types(node, "produces")),
            secrets: security::of_operation(self.root, node, self.secrets),
        };
        let size: usize = operation.arguments().map(|argument| argument.schema.to_string().len()).sum();
        if size > MAX_ARGUMENTS_BYTES {
            return Err(OperationError::LargeSchema);
        }
        Ok(operation)
    }

    /// Swagger's `consumes` or `produces`.
    fn media_types(&self, operation: Node, key: &str) -> Vec<String> {
        let own = operation.get(key);
        let listed = if own.value.is_array() { own.value } else { self.root.get(key).value };
        listed.as_array().into_iter().flatten().filter_map(|one| one.as_str().map(str::to_owned)).collect()
    }
}

/// A fragment only keeps two paths apart in the document. A query's variables are parameters too, and are sent as such.
fn split_path(written: &str) -> Result<(String, Option<String>), OperationError> {
    let written = written.split('#').next().unwrap_or_default().trim();
    let (path, query) = written.split_once('?').unwrap_or((written, ""));
    // RFC 6570's `{?a,b}`.
    let (path, query) = path.strip_suffix('{').map_or((path, query), |path| (path, ""));
    let has_stray_brace = |piece: &Piece| matches!(piece, Piece::Literal(text) if text.contains(['{', '}']));
    let is_dots = |segment: &str| matches!(&*segment.to_ascii_lowercase().replace("%2e", "."), "." | "..");
    let is_malformed = written.len() > MAX_PATH_BYTES
        || written.contains(|c: char| c.is_control() || c == '\\')
        || template::pieces(path).iter().any(has_stray_brace)
        || template::segments(path).any(is_dots);
    if is_malformed {
        return Err(OperationError::Path);
    }
    let fixed: Vec<&str> = query.split('&').filter(|pair| !pair.is_empty() && !pair.contains('{')).collect();
    let path = format!("/{}", path.strip_prefix('/').unwrap_or(path));
    Ok((path, (!fixed.is_empty()).then(|| fixed.join("&"))))
}
