//! An API as it is stored: the same for every version of OpenAPI, and with no reference left.

use std::collections::BTreeMap;

use cubby_sdk::OAuth;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const READING_METHODS: [&str; 2] = ["GET", "HEAD"];

#[derive(Debug, Serialize, Deserialize)]
pub struct Api {
    /// The plugin's name.
    pub name: String,
    pub title: String,
    pub version: String,
    /// Where the document was downloaded. A relative server starts there.
    pub source: Option<String>,
    /// At least one.
    pub servers: Vec<Server>,
    pub secrets: Vec<Secret>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Server {
    /// It may be relative, and hold variables.
    pub url: String,
    pub defaults: BTreeMap<String, String>,
}

/// A security scheme.
#[derive(Debug, Serialize, Deserialize)]
pub struct Secret {
    pub name: String,
    /// Its name in the document.
    pub scheme: String,
    pub reason: String,
    pub kind: SecretKind,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum SecretKind {
    OAuth(OAuth),
    Bearer,
    Header(String),
    Basic,
    Query(String),
    Cookie(String),
    Certificate,
}

/// What lists and searches need to know of an operation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heading {
    /// Its id in snake case. No other operation has it.
    pub name: String,
    /// As the document spells it.
    pub id: Option<String>,
    pub method: String,
    /// The template, which starts with `/`.
    pub path: String,
    /// The query or fragment with which the document tells it from others of that path.
    pub variant: String,
    pub summary: String,
    pub tags: Vec<String>,
    pub is_deprecated: bool,
    /// Empty if they are the API's.
    pub servers: Vec<Server>,
}

impl Heading {
    pub fn is_reading(&self) -> bool {
        READING_METHODS.contains(&self.method.as_str())
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct IndexEntry {
    pub heading: Heading,
    /// Their names, with `?` after each that is optional.
    pub arguments: String,
    /// Of the whole operation, so that `cubby update` sees any change.
    pub checksum: String,
    pub terms: Terms,
}

/// Stems, with spaces between them.
#[derive(Debug, Serialize, Deserialize)]
pub struct Terms {
    /// Of the name and the summary.
    pub title: String,
    pub path: String,
    pub tags: String,
    pub description: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Operation {
    pub heading: Heading,
    pub description: String,
    /// Some documents tell operations apart by a query in the path's template.
    pub fixed_query: Option<String>,
    pub parameters: Vec<Parameter>,
    pub body: Option<Body>,
    pub reply: Reply,
    /// The names of the secrets that it can sign in with.
    pub secrets: Vec<String>,
}

impl Operation {
    pub fn arguments(&self) -> impl Iterator<Item = &Argument> {
        let body = self.body.iter().flat_map(|body| &body.argument);
        self.parameters.iter().map(|parameter| &parameter.argument).chain(body)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Argument {
    /// The parameter's own name, unless that is taken or a client would refuse it.
    pub name: String,
    pub schema: Value,
    pub is_required: bool,
    /// Sent if it is not given, since the API requires it.
    pub fallback: Option<Value>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub location: Location,
    pub encoding: Encoding,
    pub argument: Argument,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Location {
    Path,
    Query,
    Header,
    Cookie,
    /// A field of the body, in Swagger 2.0.
    Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Encoding {
    pub style: Style,
    pub explode: bool,
    /// Reserved characters stay as they are where that is safe. In a path, only `/` does.
    pub allow_reserved: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Style {
    Simple,
    Label,
    Matrix,
    Form,
    SpaceDelimited,
    PipeDelimited,
    TabDelimited,
    DeepObject,
    /// The value's JSON text.
    Json,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Body {
    /// None if it is made of [`Location::Form`] parameters.
    pub argument: Option<Argument>,
    pub media_type: String,
    pub format: BodyFormat,
    /// Those of a form that are not plain.
    pub fields: BTreeMap<String, Field>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum BodyFormat {
    Json,
    Form,
    Multipart,
    /// Text or bytes, sent as they are given.
    Raw,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Field {
    pub encoding: Option<Encoding>,
    pub content_type: Option<String>,
    pub is_file: bool,
}

/// What the document says of a successful reply.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Reply {
    /// Its JSON type, if it has one.
    pub media_type: Option<String>,
    pub headers: Vec<String>,
    /// The names of its fields, as in `[{id, user: {login}}]`.
    pub outline: String,
}

/// An operation that could not be converted.
#[derive(Debug, Serialize, Deserialize)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}
