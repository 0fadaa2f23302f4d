use serde_json::{Map, Value, json};

use crate::bindings::resources::exports::cubby::plugin::resources::ReadOutcome;
use crate::bindings::types::Round;
use crate::error::Reply;
use crate::{Listing, ReadResult, ResourceContents, ResourceInfo, ResourceTemplate, Result, ask};

/// Documents that a client can list and read. Export the type with `resources: MyType`.
pub trait Resources {
    /// Whether [`list`](Self::list) always returns the same resources, and no templates. Cubby then learns the list
    /// when it loads the plugin, and does not start the plugin each time that a client asks for it.
    const IS_FIXED: bool = false;

    /// What there is to read.
    fn list() -> Result<Listing>;

    /// Reads a URI that the listing holds or that matches one of its templates.
    fn read(uri: &str) -> Result<ReadResult>;
}

impl Listing {
    /// A listing of these resources.
    pub fn new(resources: Vec<ResourceInfo>) -> Self {
        Self { resources, templates: Vec::new(), depends_on: Vec::new(), extra: None }
    }

    /// Adds a family of URIs.
    pub fn template(mut self, template: ResourceTemplate) -> Self {
        self.templates.push(template);
        self
    }

    /// Has Cubby tell clients that the list changed when this granted path does.
    pub fn depends_on(mut self, path: impl Into<String>) -> Self {
        self.depends_on.push(path.into());
        self
    }
}

impl ReadResult {
    /// Has Cubby tell the resource's subscribers when this granted path changes.
    pub fn depends_on(mut self, path: impl Into<String>) -> Self {
        self.depends_on.push(path.into());
        self
    }
}

impl From<ResourceContents> for ReadResult {
    fn from(contents: ResourceContents) -> Self {
        Self { contents: vec![contents], depends_on: Vec::new(), extra: None }
    }
}

macro_rules! descriptive_setters {
    () => {
        /// Sets the name that a person sees.
        pub fn title(mut self, title: impl Into<String>) -> Self {
            self.title = Some(title.into());
            self
        }

        /// Tells a model when to read it.
        pub fn description(mut self, description: impl Into<String>) -> Self {
            self.description = Some(description.into());
            self
        }

        /// Sets the MIME type.
        pub fn mime_type(mut self, mime_type: impl Into<String>) -> Self {
            self.mime_type = Some(mime_type.into());
            self
        }

        /// Sets further MCP fields, such as `annotations` or `icons`, from a JSON object.
        pub fn extra(mut self, fields: serde_json::Value) -> Self {
            self.extra = Some(fields.to_string());
            self
        }
    };
}

impl ResourceInfo {
    /// A resource with this URI and name.
    pub fn new(uri: impl Into<String>, name: impl Into<String>) -> Self {
        let (uri, name) = (uri.into(), name.into());
        Self { uri, name, title: None, description: None, mime_type: None, size: None, extra: None }
    }

    /// Sets the size in bytes.
    pub fn size(mut self, size: u64) -> Self {
        self.size = Some(size);
        self
    }

    /// Gives way, with no complaint, to another plugin of equal trust that lists the same URI. Call it after
    /// [`extra`](Self::extra), which would replace it.
    pub fn fallback(self) -> Self {
        let mut fields = self.extra_fields();
        let mut meta = fields.get("_meta").and_then(Value::as_object).cloned().unwrap_or_default();
        meta.insert("cubby/fallback".into(), true.into());
        fields.insert("_meta".into(), meta.into());
        self.extra(fields.into())
    }

    fn extra_fields(&self) -> Map<String, Value> {
        self.extra.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    descriptive_setters!();
}

impl ResourceTemplate {
    /// A family of URIs in RFC 6570 form, such as `file:///docs/{+path}`.
    pub fn new(uri_template: impl Into<String>, name: impl Into<String>) -> Self {
        let (uri_template, name) = (uri_template.into(), name.into());
        Self { uri_template, name, title: None, description: None, mime_type: None, extra: None }
    }

    descriptive_setters!();
}

/// The listing for the manifest, if it can stand there.
#[doc(hidden)]
pub fn fixed_resources<R: Resources>() -> Option<Vec<Value>> {
    if !R::IS_FIXED {
        return None;
    }
    let listing = R::list().ok().filter(|listing| listing.templates.is_empty())?;
    let describe = |info: &ResourceInfo| {
        json!({
            "uri": info.uri,
            "name": info.name,
            "title": info.title,
            "description": info.description,
            "mime_type": info.mime_type,
            "size": info.size,
            "extra": info.extra_fields(),
        })
    };
    Some(listing.resources.iter().map(describe).collect())
}

#[doc(hidden)]
pub fn read_resource<R: Resources>(uri: &str, round: Round) -> Reply<ReadOutcome> {
    ask::in_round(round, ReadOutcome::NeedsInput, || R::read(uri).map(ReadOutcome::Done))
}
