//! The documents of one API, read through their references.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use crate::text;

/// For references that lead straight to references.
const MAX_HOPS: usize = 64;

pub struct Parsed {
    /// What references call it.
    pub url: Url,
    /// Where its own references start.
    pub base: Url,
    pub value: Value,
}

pub struct Documents<'a> {
    parsed: &'a [Parsed],
    by_url: HashMap<&'a Url, usize>,
    /// By document and `$anchor`.
    anchors: HashMap<(usize, &'a str), &'a Value>,
}

/// A value, and the document that its references start from.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    documents: &'a Documents<'a>,
    document: usize,
    pub value: &'a Value,
}

pub enum Unresolved {
    /// It is in a document that has not been fetched.
    Elsewhere(Url),
    Dangling,
    Circle,
}

impl<'a> Documents<'a> {
    pub fn new(parsed: &'a [Parsed]) -> Self {
        let mut documents = Self { parsed, by_url: HashMap::new(), anchors: HashMap::new() };
        for (document, Parsed { url, value, .. }) in parsed.iter().enumerate() {
            documents.by_url.entry(url).or_insert(document);
            documents.find_anchors(document, value);
        }
        documents
    }

    pub fn root(&'a self) -> Option<Node<'a>> {
        Some(Node { documents: self, document: 0, value: &self.parsed.first()?.value })
    }

    fn find_anchors(&mut self, document: usize, value: &'a Value) {
        let items = value.as_array().into_iter().flatten();
        for (key, field) in value.as_object().into_iter().flatten() {
            if let Some(name) = field.as_str().filter(|_| key == "$anchor") {
                self.anchors.insert((document, name), value);
            }
            self.find_anchors(document, field);
        }
        for item in items {
            self.find_anchors(document, item);
        }
    }
}

/// For messages.
pub fn file_name(url: &Url) -> &str {
    url.path().rsplit('/').find(|name| !name.is_empty()).unwrap_or(url.as_str())
}

impl<'a> Node<'a> {
    /// Another value of the same document, as it is written.
    pub fn at(self, value: &'a Value) -> Self {
        Self { value, ..self }
    }

    /// A field, or what it refers to. One that is missing is null.
    pub fn get(self, key: &str) -> Self {
        self.written(key).followed()
    }

    /// A field as it is written, since a schema can have more than its reference.
    pub fn written(self, key: &str) -> Self {
        self.at(&self.value[key])
    }

    pub fn fields(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.written_fields().map(|(key, field)| (key, field.followed()))
    }

    pub fn written_fields(self) -> impl Iterator<Item = (&'a str, Self)> {
        self.value.as_object().into_iter().flatten().map(move |(key, value)| (key.as_str(), self.at(value)))
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.value.as_array().into_iter().flatten().map(move |value| self.at(value).followed())
    }

    /// Empty unless it is a string.
    pub fn text(self) -> &'a str {
        self.value.as_str().unwrap_or_default()
    }

    /// YAML turns a name or a version that is not quoted into a number.
    pub fn scalar(self) -> Option<String> {
        let is_scalar = matches!(self.value, Value::String(_) | Value::Number(_) | Value::Bool(_));
        is_scalar.then(|| text::of_value(self.value).into_owned())
    }

    pub fn is_true(self, key: &str) -> bool {
        self.value[key] == true || self.value[key] == "true"
    }

    pub fn base(self) -> &'a Url {
        &self.documents.parsed[self.document].base
    }

    pub fn file_name(self) -> &'a str {
        file_name(self.base())
    }

    pub fn reference(self) -> Option<&'a str> {
        self.value.get("$ref")?.as_str()
    }

    /// The end of a row of references. One that is broken was refused before, or is in a part that is not used.
    pub fn followed(self) -> Self {
        self.try_follow().unwrap_or(self.at(&Value::Null))
    }

    pub fn try_follow(mut self) -> Result<Self, Unresolved> {
        let mut hops = MAX_HOPS;
        while let Some(reference) = self.reference() {
            self = self.resolve_within(reference, &mut hops)?;
        }
        Ok(self)
    }

    /// One step only.
    pub fn resolve(self, reference: &str) -> Result<Self, Unresolved> {
        let mut hops = MAX_HOPS;
        self.resolve_within(reference, &mut hops)
    }

    fn resolve_within(self, reference: &str, hops: &mut usize) -> Result<Self, Unresolved> {
        *hops = hops.checked_sub(1).ok_or(Unresolved::Circle)?;
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let mut document = self.document;
        if !address.is_empty() {
            let url = self.base().join(address).map_err(|_| Unresolved::Dangling)?;
            let enters_files = url.scheme() == "file" && self.base().scheme() != "file";
            document = self.documents.by_url.get(&url).copied().ok_or(Unresolved::Elsewhere(url))?;
            // Cubby gives a download no local file, but cannot see it refer to one that is here already.
            if enters_files {
                return Err(Unresolved::Dangling);
            }
        }
        let mut node = Self { document, value: &self.documents.parsed[document].value, ..self };
        if !fragment.is_empty() && !fragment.starts_with('/') {
            let anchored = self.documents.anchors.get(&(document, fragment));
            return anchored.map(|value| node.at(value)).ok_or(Unresolved::Dangling);
        }
        for step in fragment.split('/').skip(1) {
            node = node.step(step, hops)?;
        }
        Ok(node)
    }

    /// Generators forget to escape a `%`, and split documents point through references.
    fn step(mut self, step: &str, hops: &mut usize) -> Result<Self, Unresolved> {
        let keys = [&*percent_decode_str(step).decode_utf8_lossy(), step];
        let keys = keys.map(|key| key.replace("~1", "/").replace("~0", "~"));
        loop {
            let child = |key: &String| self.value.get(key).or_else(|| self.value.get(key.parse::<usize>().ok()?));
            if let Some(value) = keys.iter().find_map(child) {
                return Ok(self.at(value));
            }
            self = self.resolve_within(self.reference().ok_or(Unresolved::Dangling)?, hops)?;
        }
    }
}
