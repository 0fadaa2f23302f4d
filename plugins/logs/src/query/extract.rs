//! The argument `extract`: a regex whose named groups become fields.

use cubby_sdk::{Error, Result};
use regex::bytes::{CaptureLocations, Regex, RegexBuilder};

use super::row;
use crate::entries::RawEntry;
use crate::format::{Syntax, decode, fields};
use crate::mask;

const EXAMPLE: &str = r#"Give one such as "took (?<ms>[\\d.]+) ms", and use `ms` as a field."#;

pub struct Extract {
    regex: Regex,
    /// Whether it could be meant for a record as it is shown, with `key=value`.
    is_for_shown: bool,
    groups: CaptureLocations,
    /// The text that `groups` are in, if the last entry matched.
    matched: Option<Vec<u8>>,
    buffer: Vec<u8>,
}

impl Extract {
    pub fn new(pattern: &str) -> Result<Self> {
        let regex = RegexBuilder::new(pattern).multi_line(true).build();
        let regex = regex.map_err(|error| Error::invalid_input(format!("extract: {error}\n{EXAMPLE}")))?;
        if regex.capture_names().flatten().next().is_none() {
            return Err(Error::invalid_input(format!("extract: it has no named group. {EXAMPLE}")));
        }
        let groups = regex.capture_locations();
        Ok(Self { regex, is_for_shown: pattern.contains('='), groups, matched: None, buffer: Vec::new() })
    }

    /// Each named group, with its number.
    pub fn groups(&self) -> impl Iterator<Item = (usize, &str)> {
        self.regex.capture_names().enumerate().filter_map(|(group, name)| Some((group, name?)))
    }

    pub fn group(&self, name: &str) -> Option<usize> {
        self.groups().find(|(_, other)| *other == name).map(|(group, _)| group)
    }

    /// The message is tried first, so that `.*` ends with it and does not run on into a record's other fields.
    pub fn run(&mut self, entry: &RawEntry) {
        let mut buffer = std::mem::take(&mut self.buffer);
        self.matched = None;
        self.try_each_form(entry, &mut buffer);
        self.buffer = buffer;
    }

    fn try_each_form(&mut self, entry: &RawEntry, buffer: &mut Vec<u8>) {
        let (head, text) = (entry.head, entry.text);
        if self.try_on(row::message(entry, buffer)) {
            return;
        }
        if self.try_on(decode::decoded(head.format, text, buffer)) {
            return;
        }
        if self.is_for_shown && head.format.traits().syntax != Syntax::Text {
            fields::write_message(head, text, buffer);
            self.try_on(buffer);
        }
    }

    /// Takes its groups from the first of these texts that matches.
    pub fn run_on(&mut self, texts: &[&[u8]]) {
        self.matched = None;
        for text in texts {
            if self.try_on(text) {
                break;
            }
        }
    }

    /// A group would take a secret away from the words by which it is recognised, so secrets are masked first.
    fn try_on(&mut self, text: &[u8]) -> bool {
        if self.regex.captures_read(&mut self.groups, text).is_none() {
            return false;
        }
        if mask::may_hide(text) {
            let masked = mask::clean(text).into_bytes();
            self.matched = self.regex.captures_read(&mut self.groups, &masked).is_some().then_some(masked);
        } else {
            self.matched = Some(text.into());
        }
        true
    }

    pub fn value(&self, group: usize) -> Option<&[u8]> {
        let (start, end) = self.groups.get(group)?;
        self.matched.as_ref()?.get(start..end)
    }
}
