//! Keeps the parts of a body that some paths name, in the shape that they had.
//!
//! A path is fields with dots between them. It passes through lists, and `[3]` or `[10:20]` narrows a list, a text or
//! an object's fields. Paths are compared with the body's own names, so a name with a dot needs no quotes.

use std::ops::Range;

use super::json::{self, MAX_DEPTH, Node};
use crate::text;

pub struct Selection {
    /// `None` if no path matched.
    pub json: Option<String>,
    pub note: Option<String>,
}

/// What is left of one path.
#[derive(Clone, Copy)]
struct Rest<'a> {
    path: usize,
    text: &'a str,
}

pub fn apply(body: &str, written: &[String]) -> Selection {
    let mut paths: Vec<&str> = written.iter().map(|path| without_root(path.trim(), "$")).collect();
    let (mut json, mut matched) = select(body, &paths);
    // A result shows the body under `body`, so a path may start there.
    if paths.iter().zip(&matched).any(|(path, matched)| !matched && path.starts_with("body")) {
        for (path, _) in paths.iter_mut().zip(&matched).filter(|(_, matched)| !**matched) {
            *path = without_root(path, "body");
        }
        (json, matched) = select(body, &paths);
    }
    let unmatched: Vec<&String> =
        written.iter().zip(&matched).filter(|(_, has)| !**has).map(|(path, _)| path).collect();
    let json = json.filter(|_| matched.contains(&true));
    let note = (!unmatched.is_empty()).then(|| {
        let outcome = if json.is_none() { ", so nothing was selected away" } else { "" };
        format!("The body has nothing at {}{outcome}.{}", text::list(&unmatched, 500), top_fields(body))
    });
    Selection { json, note }
}

fn without_root<'a>(path: &'a str, root: &str) -> &'a str {
    path.strip_prefix(root).and_then(after_step).unwrap_or(path)
}

/// `None` if the text is still within a name.
fn after_step(text: &str) -> Option<&str> {
    text.strip_prefix('.').or(Some(text).filter(|text| text.is_empty() || text.starts_with('[')))
}

fn select(body: &str, paths: &[&str]) -> (Option<String>, Vec<bool>) {
    let rests: Vec<Rest> = paths.iter().enumerate().map(|(path, text)| Rest { path, text }).collect();
    let mut matched = vec![false; paths.len()];
    (value(body, &rests, &mut matched, 0), matched)
}

fn value(json: &str, rests: &[Rest], matched: &mut [bool], depth: usize) -> Option<String> {
    if rests.is_empty() || depth > MAX_DEPTH {
        return None;
    }
    // Nothing can be said against a path that leads into one of these.
    let is_void = matches!(json, "null" | "[]");
    let (ended, going): (Vec<Rest>, Vec<Rest>) = rests.iter().partition(|rest| rest.text.is_empty() || is_void);
    for rest in &ended {
        matched[rest.path] = true;
    }
    let parts = if going.is_empty() { None } else { parts(json, &going, matched, depth) };
    if ended.is_empty() { parts } else { Some(json.to_owned()) }
}

fn parts(json: &str, rests: &[Rest], matched: &mut [bool], depth: usize) -> Option<String> {
    match json::open(json) {
        Node::List(items) => {
            let steps: Vec<_> =
                rests.iter().map(|rest| range(*rest, items.len()).unwrap_or((0..items.len(), *rest))).collect();
            let mut kept = Vec::new();
            for (index, item) in items.iter().enumerate() {
                let inner: Vec<Rest> =
                    steps.iter().filter(|(range, _)| range.contains(&index)).map(|step| step.1).collect();
                if !inner.is_empty() {
                    // An item with nothing selected keeps its place, so that positions and counts hold.
                    kept.push(value(item, &inner, matched, depth + 1).unwrap_or("null".into()));
                }
            }
            Some(json::list(&kept))
        }
        Node::Object(fields) => {
            let mut kept = Vec::new();
            for (index, (name, field)) in fields.iter().enumerate() {
                let inner: Vec<Rest> =
                    rests.iter().filter_map(|rest| enter(*rest, name, index, fields.len())).collect();
                if let Some(selected) = value(field, &inner, matched, depth + 1) {
                    kept.push((name.as_str(), selected));
                }
            }
            Some(json::object(&kept))
        }
        Node::Text(text) => {
            let length = text.chars().count();
            let (range, rest) =
                rests.iter().filter_map(|rest| range(*rest, length)).find(|step| step.1.text.is_empty())?;
            matched[rest.path] = true;
            Some(json::string(&String::from_iter(text.chars().skip(range.start).take(range.len()))))
        }
        Node::Other => None,
    }
}

/// Into the field at `index` of `count`, by its name, a `*` or a range.
fn enter<'a>(rest: Rest<'a>, name: &str, index: usize, count: usize) -> Option<Rest<'a>> {
    let after = |name: &str| rest.text.strip_prefix(name).filter(|_| !name.is_empty()).and_then(after_step);
    if let Some(text) = after(name).or_else(|| after("*")) {
        return Some(Rest { text, ..rest });
    }
    range(rest, count).filter(|(range, _)| range.contains(&index)).map(|(_, rest)| rest)
}

/// A negative position counts from the end.
fn range(rest: Rest<'_>, length: usize) -> Option<(Range<usize>, Rest<'_>)> {
    let (inside, after) = rest.text.strip_prefix('[')?.split_once(']')?;
    let position = |text: &str, default: usize| {
        if text.trim().is_empty() {
            return Some(default);
        }
        let number: isize = text.trim().parse().ok()?;
        Some(usize::try_from(number).unwrap_or(length.saturating_add_signed(number)))
    };
    let range = match inside.split_once(':') {
        Some((start, end)) => position(start, 0)?..position(end, length)?,
        None if matches!(inside, "" | "*") => 0..length,
        None => position(inside, 0).map(|index| index..index + 1)?,
    };
    Some((range, Rest { text: after_step(after)?, ..rest }))
}

fn top_fields(body: &str) -> String {
    let (owner, node) = match json::open(body) {
        Node::List(items) => {
            (format!("Of its {} items, the first has", items.len()), json::open(items.first().unwrap_or(&"")))
        }
        node => ("It has".to_owned(), node),
    };
    let Node::Object(fields) = node else { return String::new() };
    let names: Vec<&String> = fields.iter().map(|(name, _)| name).collect();
    format!(" {owner} the fields: {}.", text::list(&names, 1500))
}
