//! Why a document is refused, or one operation is left out.

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("each tool's name starts with the plugin's, so choose a --name of at most {0} characters")]
    LongName(usize),
    #[error("{0} is empty")]
    Empty(String),
    #[error("{0} is not UTF-8 text. Save it as UTF-8, or unpack it if it is compressed")]
    NotText(String),
    #[error(
        "{0} is a web page, not an OpenAPI document. A page that shows an API links to its document, often just below its \
         title. Usual addresses end in openapi.json, swagger.json, api-docs or schema/"
    )]
    WebPage(String),
    #[error("{file} is not valid {language}: {cause}")]
    Syntax { file: String, language: &'static str, cause: String },
    #[error("{file} is nested too deeply, or its YAML aliases expand without bound: {cause}")]
    YamlLimit { file: String, cause: String },
    #[error(
        "{file} is not an OpenAPI document, since it has neither `openapi` nor `swagger` at its top. It has {found}"
    )]
    NotOpenApi { file: String, found: String },
    #[error("{file} has the version {version}. Convert it to Swagger 2.0 or OpenAPI 3")]
    Version { file: String, version: String },
    #[error("the reference at {place} leads nowhere: there is no {reference}. Correct it in the document")]
    Dangling { place: String, reference: String },
    #[error("the reference at {place} expands without bound: it leads only to other references, in a circle")]
    Circle { place: String },
    #[error("{place} expands without bound: with its references written out, it has over {limit} values")]
    Expansion { place: String, limit: u64 },
    #[error("the document has more than {0} operations")]
    TooManyOperations(usize),
    #[error("{file} has no usable operation under `paths`{first}")]
    NoOperations { file: String, first: String },
}

#[derive(Debug, thiserror::Error)]
pub enum OperationError {
    #[error("it is not an object")]
    NotAnObject,
    #[error("Cubby never sends that method")]
    Method,
    #[error("its path has a control character, a backslash, a stray brace or a dot segment")]
    Path,
    #[error("its `parameters` is not a list")]
    ParameterList,
    #[error("one of its parameters has no name")]
    Nameless,
    #[error("its parameter {name} is in {location:?}, which is not a path, query, header or cookie")]
    Location { name: String, location: String },
    #[error("{name} has the style {style:?}, which is not one for its place")]
    Style { name: String, style: String },
    #[error("{0:?} cannot be the name of a header")]
    HeaderName(String),
    #[error("it has more than {0} parameters")]
    TooManyParameters(usize),
    #[error("the schema of its arguments is too large, even without their nested fields")]
    LargeSchema,
}
