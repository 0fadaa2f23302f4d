//! What tools, resources and prompts return.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Extra, Object};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Text {
        text: String,
        extra: Extra,
    },
    Image(Media),
    Audio(Media),
    Link(ResourceInfo),
    Embedded {
        contents: ResourceContents,
        extra: Extra,
    },
    /// A whole block, as MCP spells it.
    Other(Object),
}

impl Content {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into(), extra: Extra::new() }
    }

    /// Text about a result that is no part of it. A plugin's command prints it to stderr.
    pub fn note(text: impl Into<String>) -> Self {
        Self::Text { text: text.into(), extra: Extra::from_iter([("note".into(), true.into())]) }
    }

    pub fn is_note(&self) -> bool {
        matches!(self, Self::Text { extra, .. } if extra.get("note") == Some(&Value::Bool(true)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Media {
    pub data: Vec<u8>,
    pub mime_type: String,
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResourceInfo {
    pub uri: String,
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    pub mime_type: Option<String>,
    pub size: Option<u64>,
    #[serde(default)]
    pub extra: Extra,
}

impl ResourceInfo {
    /// Whether its plugin serves it only when no other plugin of equal trust does.
    pub fn is_fallback(&self) -> bool {
        self.extra.get("_meta").is_some_and(|meta| meta["cubby/fallback"] == true)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ResourceTemplate {
    pub uri_template: String,
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    pub mime_type: Option<String>,
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResourceContents {
    pub uri: String,
    pub mime_type: Option<String>,
    pub body: Body,
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Body {
    Text(String),
    Blob(Vec<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub role: Role,
    pub content: Content,
    pub extra: Extra,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolResult {
    pub content: Vec<Content>,
    pub structured: Option<Value>,
    pub is_error: bool,
    pub extra: Extra,
}

impl ToolResult {
    pub fn text(text: impl Into<String>) -> Self {
        Self { content: vec![Content::text(text)], ..Self::default() }
    }

    pub fn error(text: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::text(text) }
    }

    /// The host's notes join an error's own text, since some clients show only its first block. A successful
    /// answer stays as the plugin gave it.
    pub fn add_notes(&mut self, notes: &[String]) {
        if notes.is_empty() {
            return;
        }
        let notes = from_cubby(&notes.join("\n"));
        match self.content.first_mut() {
            Some(Content::Text { text, .. }) if self.is_error => *text = format!("{text}\n\n{notes}"),
            _ => self.content.push(Content::note(notes)),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing {
    pub resources: Vec<ResourceInfo>,
    pub templates: Vec<ResourceTemplate>,
    /// Granted host paths whose change changes the listing.
    pub depends_on: Vec<std::path::PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ReadResult {
    pub contents: Vec<ResourceContents>,
    /// Granted host paths whose change changes the resource.
    pub depends_on: Vec<std::path::PathBuf>,
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PromptResult {
    pub description: Option<String>,
    pub messages: Vec<Message>,
    pub extra: Extra,
}

impl ReadResult {
    /// The note is a further item, so the resource itself stays as the plugin gave it.
    pub fn add_note(&mut self, note: &str) {
        if let Some(first) = self.contents.first() {
            let (uri, body) = (first.uri.clone(), Body::Text(from_cubby(note)));
            self.contents.push(ResourceContents {
                uri,
                mime_type: Some("text/plain".into()),
                body,
                extra: Extra::new(),
            });
        }
    }
}

impl PromptResult {
    pub fn add_note(&mut self, note: &str) {
        self.messages.push(Message { role: Role::User, content: Content::text(from_cubby(note)), extra: Extra::new() });
    }
}

fn from_cubby(note: &str) -> String {
    format!("Note from Cubby: {note}")
}
