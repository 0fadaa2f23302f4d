//! Gathers a JSON object that is printed on many lines, from a `{` alone to the `}` below it.

use std::rc::Rc;

use super::entry::Origin;
use crate::format::crash::is_indented;
use crate::format::{Outer, Time};

pub struct JsonBlock {
    pub origin: Origin,
    pub outer: Option<Rc<Outer>>,
    /// The position after its last line, and the last time that had been seen by then.
    pub end: (u64, Option<Time>),
    /// The lines as they were, with line feeds between.
    text: Vec<u8>,
}

/// What a line is to the block above it.
#[derive(PartialEq)]
pub enum Fit {
    Inside,
    Last,
    /// The block was no JSON object after all.
    Outside,
}

impl JsonBlock {
    #[inline]
    pub fn is_opened_by(line: &[u8]) -> bool {
        line.starts_with(b"{") && line.trim_ascii_end().len() == 1
    }

    pub fn new(line: &[u8], origin: Origin, outer: Option<Rc<Outer>>, end: (u64, Option<Time>)) -> Self {
        Self { origin, outer, end, text: line.into() }
    }

    /// Adds the line, unless it lies outside.
    pub fn offer(&mut self, line: &[u8], longest: usize) -> Fit {
        let fit = if self.text.len() + line.len() < longest { fit_of(line) } else { Fit::Outside };
        if fit != Fit::Outside {
            self.text.push(b'\n');
            self.text.extend_from_slice(line);
        }
        fit
    }

    #[inline]
    pub fn may_take(line: &[u8]) -> bool {
        fit_of(line) != Fit::Outside
    }

    pub fn is_closed(&self) -> bool {
        self.lines().last().is_some_and(|line| fit_of(line) == Fit::Last)
    }

    pub fn lines(&self) -> impl Iterator<Item = &[u8]> {
        self.text.split(|byte| *byte == b'\n')
    }

    /// No JSON string holds a line feed, so the lines can be joined as they are.
    pub fn on_one_line(&self) -> Vec<u8> {
        let mut line: Vec<u8> = self.lines().flat_map(<[u8]>::trim_ascii).copied().collect();
        line.pop_if(|last| *last == b',');
        line
    }

    pub fn bytes_held(&self) -> usize {
        self.text.len()
    }
}

fn fit_of(line: &[u8]) -> Fit {
    match line.trim_ascii_end() {
        b"}" | b"}," => Fit::Last,
        [] | [b'"', ..] => Fit::Inside,
        _ if is_indented(line) => Fit::Inside,
        _ => Fit::Outside,
    }
}
