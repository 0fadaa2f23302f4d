//! WIT values as the host's, on their way out of a guest. Everything is charged to a size limit
//! before it is parsed.

mod contents;
mod manifest;
mod replies;

use serde::de::DeserializeOwned;
use wasmtime::Result;

use super::bindings::types as wit;
use super::faults::{Exceeded, Malformed};
use crate::model::{Body, CallError, Content, Extra, Media, Message, ResourceContents, ResourceInfo, Role};

/// About what a list's item costs on the wire when it is empty.
const ITEM_COST: usize = 32;

pub struct Lift {
    left: u64,
}

impl Lift {
    pub fn new(limit: u64) -> Self {
        Self { left: limit }
    }

    pub fn reply<W, T>(
        mut self,
        reply: Result<W, wit::Error>,
        lift: impl FnOnce(&mut Self, W) -> Result<T>,
    ) -> Result<Result<T, CallError>> {
        Ok(match reply {
            Ok(value) => Ok(lift(&mut self, value)?),
            Err(wit::Error::NotFound(text)) => Err(CallError::NotFound(self.text(text)?)),
            Err(wit::Error::InvalidInput(text)) => Err(CallError::InvalidInput(self.text(text)?)),
            Err(wit::Error::Failed(text)) => Err(CallError::Failed(self.text(text)?)),
        })
    }

    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        self.left = self.left.checked_sub(bytes as u64).ok_or(Exceeded::Result)?;
        Ok(())
    }

    pub fn text(&mut self, text: String) -> Result<String> {
        self.charge(text.len()).map(|()| text)
    }

    pub fn each<W, T>(&mut self, items: Vec<W>, lift: impl Fn(&mut Self, W) -> Result<T>) -> Result<Vec<T>> {
        self.charge(items.len().saturating_mul(ITEM_COST))?;
        items.into_iter().map(|item| lift(self, item)).collect()
    }

    fn maybe_text(&mut self, text: Option<String>) -> Result<Option<String>> {
        text.map(|text| self.text(text)).transpose()
    }

    /// Charged as the Base64 that they become.
    fn bytes(&mut self, bytes: Vec<u8>) -> Result<Vec<u8>> {
        self.charge(bytes.len().div_ceil(3) * 4).map(|()| bytes)
    }

    fn json<T: DeserializeOwned>(&mut self, what: &str, text: String) -> Result<T> {
        let text = self.text(text)?;
        serde_json::from_str(&text)
            .map_err(|error| Malformed(format!("{what} is not the JSON that it should be ({error})")).into())
    }

    fn extra(&mut self, extra: Option<String>) -> Result<Extra> {
        extra.map_or_else(|| Ok(Extra::new()), |text| self.json("`extra`", text))
    }

    fn content(&mut self, content: wit::Content) -> Result<Content> {
        Ok(match content {
            wit::Content::Text(text) => Content::Text { text: self.text(text.text)?, extra: self.extra(text.extra)? },
            wit::Content::Image(image) => Content::Image(self.media(image)?),
            wit::Content::Audio(audio) => Content::Audio(self.media(audio)?),
            wit::Content::Link(link) => Content::Link(self.resource_info(link)?),
            wit::Content::Embedded(embedded) => {
                Content::Embedded { contents: self.contents(embedded.contents)?, extra: self.extra(embedded.extra)? }
            }
            wit::Content::Other(block) => Content::Other(self.json("a content block", block)?),
        })
    }

    fn media(&mut self, media: wit::MediaContent) -> Result<Media> {
        Ok(Media {
            data: self.bytes(media.data)?,
            mime_type: self.text(media.mime_type)?,
            extra: self.extra(media.extra)?,
        })
    }

    fn resource_info(&mut self, info: wit::ResourceInfo) -> Result<ResourceInfo> {
        Ok(ResourceInfo {
            uri: self.text(info.uri)?,
            name: self.text(info.name)?,
            title: self.maybe_text(info.title)?,
            description: self.maybe_text(info.description)?,
            mime_type: self.maybe_text(info.mime_type)?,
            size: info.size,
            extra: self.extra(info.extra)?,
        })
    }

    fn contents(&mut self, contents: wit::ResourceContents) -> Result<ResourceContents> {
        Ok(ResourceContents {
            uri: self.text(contents.uri)?,
            mime_type: self.maybe_text(contents.mime_type)?,
            body: match contents.body {
                wit::Body::Text(text) => Body::Text(self.text(text)?),
                wit::Body::Blob(bytes) => Body::Blob(self.bytes(bytes)?),
            },
            extra: self.extra(contents.extra)?,
        })
    }

    fn message(&mut self, message: wit::Message) -> Result<Message> {
        let role = match message.role {
            wit::Role::User => Role::User,
            wit::Role::Assistant => Role::Assistant,
        };
        Ok(Message { role, content: self.content(message.content)?, extra: self.extra(message.extra)? })
    }
}
