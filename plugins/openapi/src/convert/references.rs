//! Checks every reference before any is used: that it leads somewhere, and that it does not expand without bound.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use serde_json::Value;

use super::documents::{Node, Unresolved};
use super::error::Refusal;
use crate::text;

/// Far above any real schema. One that recurs is not counted, since it is cut where it does.
const MAX_EXPANDED_VALUES: u64 = 100_000_000;
const SECTIONS: [&str; 7] =
    ["paths", "x-ms-paths", "components", "definitions", "parameters", "responses", "securityDefinitions"];
/// Their values are data, or play no part in a call.
const IGNORED: [&str; 8] = ["example", "examples", "default", "enum", "const", "callbacks", "links", "externalDocs"];
/// Their keys are the author's names, and not keywords.
const NAME_MAPS: [&str; 11] = [
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "schemas",
    "parameters",
    "requestBodies",
    "responses",
    "headers",
    "content",
    "encoding",
];

/// A document that must be fetched first.
#[derive(Serialize)]
pub struct Need {
    url: String,
    /// Of its first reference.
    place: String,
}

/// A section of the document, or what some reference leads to.
struct Part<'a> {
    node: Node<'a>,
    place: String,
    holds_names: bool,
    /// Its own values, and in the end those of what it refers to.
    values: u64,
    references: usize,
    /// Once for each reference to it.
    referrers: Vec<usize>,
}

#[derive(Default)]
struct Graph<'a> {
    parts: Vec<Part<'a>>,
    by_address: HashMap<*const Value, usize>,
    needs: BTreeMap<String, String>,
    /// From the part being read to the value being read.
    steps: Vec<Step<'a>>,
}

enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

pub fn check(root: Node) -> Result<Vec<Need>, Refusal> {
    let mut graph = Graph::default();
    for section in SECTIONS.into_iter().filter(|section| root.value.get(section).is_some()) {
        let place = || format!("{}#/{section}", root.file_name());
        graph.add(root.written(section), NAME_MAPS.contains(&section), place);
    }
    let sections = graph.parts.len();
    // A queue, since references can lead deeper than a stack goes.
    let mut next = 0;
    while let Some(part) = graph.parts.get(next) {
        graph.read(next, part.node, part.holds_names)?;
        next += 1;
    }
    graph.check_expansion(sections)?;
    Ok(graph.needs.into_iter().map(|(url, place)| Need { url, place }).collect())
}

impl<'a> Graph<'a> {
    fn add(&mut self, node: Node<'a>, holds_names: bool, place: impl FnOnce() -> String) -> usize {
        *self.by_address.entry(node.value).or_insert_with(|| {
            let place = place();
            self.parts.push(Part { node, place, holds_names, values: 0, references: 0, referrers: Vec::new() });
            self.parts.len() - 1
        })
    }

    fn read(&mut self, part: usize, node: Node<'a>, holds_names: bool) -> Result<(), Refusal> {
        self.parts[part].values += 1;
        if let Some(reference) = node.reference() {
            self.follow(part, node, reference, holds_names)?;
        }
        for (key, value) in node.value.as_object().into_iter().flatten() {
            let is_ignored = key.starts_with("x-") || IGNORED.contains(&key.as_str());
            if holds_names || !is_ignored {
                self.steps.push(Step::Key(key));
                self.read(part, node.at(value), !holds_names && NAME_MAPS.contains(&key.as_str()))?;
                self.steps.pop();
            }
        }
        for (index, value) in node.value.as_array().into_iter().flatten().enumerate() {
            self.steps.push(Step::Index(index));
            self.read(part, node.at(value), false)?;
            self.steps.pop();
        }
        Ok(())
    }

    fn follow(&mut self, part: usize, node: Node<'a>, reference: &str, holds_names: bool) -> Result<(), Refusal> {
        let target = match node.resolve(reference) {
            Ok(target) if matches!(target.try_follow(), Err(Unresolved::Circle)) => Err(Unresolved::Circle),
            outcome => outcome,
        };
        match target {
            Ok(target) => {
                let fragment = reference.split_once('#').map_or("", |(_, fragment)| fragment);
                let target = self.add(target, holds_names, || format!("{}#{fragment}", target.file_name()));
                self.parts[target].referrers.push(part);
                self.parts[part].references += 1;
            }
            Err(Unresolved::Elsewhere(url)) => {
                let place = self.place(part);
                self.needs.entry(url.into()).or_insert(place);
            }
            Err(Unresolved::Dangling) => {
                return Err(Refusal::Dangling { place: self.place(part), reference: text::one_line(reference, 300) });
            }
            Err(Unresolved::Circle) => return Err(Refusal::Circle { place: self.place(part) }),
        }
        Ok(())
    }

    /// A JSON pointer.
    fn place(&self, part: usize) -> String {
        let mut place = self.parts[part].place.clone();
        for step in &self.steps {
            match step {
                Step::Key(key) => place += &format!("/{}", key.replace('~', "~0").replace('/', "~1")),
                Step::Index(index) => place += &format!("/{index}"),
            }
        }
        text::one_line(&place, 500)
    }

    /// Adds up from the parts that refer to nothing. A part in or above a cycle is never reached.
    fn check_expansion(&mut self, sections: usize) -> Result<(), Refusal> {
        let mut complete: Vec<usize> = (0..self.parts.len()).filter(|part| self.parts[*part].references == 0).collect();
        while let Some(part) = complete.pop() {
            let values = self.parts[part].values;
            // A whole section adds up every operation, and is never written out.
            if values > MAX_EXPANDED_VALUES && part >= sections {
                let place = text::one_line(&self.parts[part].place, 500);
                return Err(Refusal::Expansion { place, limit: MAX_EXPANDED_VALUES });
            }
            for index in std::mem::take(&mut self.parts[part].referrers) {
                let referrer = &mut self.parts[index];
                referrer.values = referrer.values.saturating_add(values);
                referrer.references -= 1;
                if referrer.references == 0 {
                    complete.push(index);
                }
            }
        }
        Ok(())
    }
}
