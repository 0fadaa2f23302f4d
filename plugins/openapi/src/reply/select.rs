//! Keeps the parts of a body that some paths name, in the shape that they had.
//!
//! A path is fields with dots between them. It passes through lists, and `[3]` or `[10:20]` narrows a list, a text or
//! an object's fields. Paths are compared with the body's own names, so a name with a dot needs no quotes.

use std::ops::Range;

use super::json::{self, Level, MAX_DEPTH};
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

/// What a path came to. The greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Unreached,
    /// It led into a null or an empty list, which says nothing against it.
    Void,
    /// An object had no such field.
    Missed,
    Found,
}

struct Walk {
    outcomes: Vec<Outcome>,
    /// For each path, the depth and the fields of the deepest object that it missed.
    near_misses: Vec<Option<(usize, String)>>,
}

impl Walk {
    fn has_matched(&self, path: usize) -> bool {
        matches!(self.outcomes[path], Outcome::Void | Outcome::Found)
    }

    fn miss(&mut self, path: usize, depth: usize, fields: &[(String, &str)]) {
        self.record(path, Outcome::Missed);
        if self.near_misses[path].as_ref().is_none_or(|(deepest, _)| *deepest < depth) {
            let names: Vec<&String> = fields.iter().map(|(name, _)| name).collect();
            self.near_misses[path] = Some((depth, text::list(&names, 1500)));
        }
    }

    fn record(&mut self, path: usize, outcome: Outcome) {
        self.outcomes[path] = self.outcomes[path].max(outcome);
    }
}

pub fn apply(body: &str, written: &[String]) -> Selection {
    let mut paths: Vec<&str> = written.iter().map(|path| without_root(path.trim(), "$")).collect();
    let (mut json, mut walk) = select(body, &paths);
    // A result shows the body under `body`, so a path may start there.
    let rooted: Vec<usize> =
        (0..paths.len()).filter(|at| !walk.has_matched(*at) && paths[*at].starts_with("body")).collect();
    if !rooted.is_empty() {
        for at in rooted {
            paths[at] = without_root(paths[at], "body");
        }
        (json, walk) = select(body, &paths);
    }
    let unmatched: Vec<&String> = (0..paths.len()).filter(|at| !walk.has_matched(*at)).map(|at| &written[at]).collect();
    let json = json.filter(|_| unmatched.len() < paths.len());
    let note = (!unmatched.is_empty()).then(|| {
        let outcome = if json.is_none() { ", so nothing was selected away" } else { "" };
        let near_miss =
            (0..paths.len()).filter(|at| !walk.has_matched(*at)).find_map(|at| walk.near_misses[at].as_ref());
        let fields = near_miss.map(|(_, fields)| format!(" The fields there are: {fields}.")).unwrap_or_default();
        format!("The body has nothing at {}{outcome}.{fields}", text::list(&unmatched, 500))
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

fn select(body: &str, paths: &[&str]) -> (Option<String>, Walk) {
    let rests: Vec<Rest> = paths.iter().enumerate().map(|(path, text)| Rest { path, text }).collect();
    let mut walk = Walk { outcomes: vec![Outcome::Unreached; paths.len()], near_misses: vec![None; paths.len()] };
    (value(body, &rests, &mut walk, 0), walk)
}

fn value(json: &str, rests: &[Rest], walk: &mut Walk, depth: usize) -> Option<String> {
    if rests.is_empty() || depth > MAX_DEPTH {
        return None;
    }
    let is_void = matches!(json, "null" | "[]");
    let (ended, going): (Vec<Rest>, Vec<Rest>) = rests.iter().partition(|rest| rest.text.is_empty() || is_void);
    for rest in &ended {
        walk.record(rest.path, if rest.text.is_empty() { Outcome::Found } else { Outcome::Void });
    }
    let parts = if going.is_empty() { None } else { parts(json, &going, walk, depth) };
    if ended.is_empty() { parts } else { Some(json.to_owned()) }
}

fn parts(json: &str, rests: &[Rest], walk: &mut Walk, depth: usize) -> Option<String> {
    match json::open(json) {
        Level::List(items) => {
            let steps: Vec<_> =
                rests.iter().map(|rest| range(*rest, items.len()).unwrap_or((0..items.len(), *rest))).collect();
            let mut kept = Vec::new();
            for (index, item) in items.iter().enumerate() {
                let inner: Vec<Rest> =
                    steps.iter().filter(|(range, _)| range.contains(&index)).map(|step| step.1).collect();
                if !inner.is_empty() {
                    // An item with nothing selected keeps its place, so that positions and counts hold.
                    kept.push(value(item, &inner, walk, depth + 1).unwrap_or("null".into()));
                }
            }
            Some(json::list(&kept))
        }
        Level::Object(fields) => {
            let mut kept = Vec::new();
            let mut missed = rests.to_vec();
            for (index, (name, field)) in fields.iter().enumerate() {
                let inner: Vec<Rest> =
                    rests.iter().filter_map(|rest| enter(*rest, name, index, fields.len())).collect();
                missed.retain(|rest| inner.iter().all(|entered| entered.path != rest.path));
                if let Some(selected) = value(field, &inner, walk, depth + 1) {
                    kept.push((name.as_str(), selected));
                }
            }
            for rest in missed {
                walk.miss(rest.path, depth, &fields);
            }
            Some(json::object(&kept))
        }
        Level::Text(text) => {
            let length = text.chars().count();
            let mut kept = None;
            for (range, rest) in
                rests.iter().filter_map(|rest| range(*rest, length)).filter(|step| step.1.text.is_empty())
            {
                walk.record(rest.path, Outcome::Found);
                // Several ranges of one text are shown as one that spans them.
                let Range { start, end } = kept.unwrap_or(range.clone());
                kept = Some(start.min(range.start)..end.max(range.end));
            }
            kept.map(|range| json::string(&String::from_iter(text.chars().skip(range.start).take(range.len()))))
        }
        Level::Other => None,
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
        None if inside.trim().parse::<isize>().ok()? < -(length as isize) => 0..0,
        None => position(inside, 0).map(|index| index..index + 1)?,
    };
    Some((range, Rest { text: after_step(after)?, ..rest }))
}
