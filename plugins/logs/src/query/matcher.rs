//! The filters that read an entry's text: `keyword`, `regex`, `fields` and `where`.

use cubby_sdk::{Error, Result};
use regex::bytes::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::condition::Condition;
use super::needle::Needle;
use super::row::{Row, Slot, Subject};
use crate::format::{Format, Head, Outer, decode, fields};
use crate::query::{Excerpt, Filter, Number};

#[derive(Default)]
pub struct Matcher {
    /// Each is in every entry that matches. The longest comes first.
    needles: Vec<Needle>,
    terms: Vec<Term>,
    /// Each path, its value, and its place in `row`.
    fields: Vec<(String, String, Slot)>,
    condition: Option<Condition<Slot>>,
    row: Row,
    buffer: Vec<u8>,
    /// Whether an excerpt is the whole message, however long.
    keeps_whole: bool,
}

struct Term {
    finder: Finder,
    /// Whether it could be meant for the message as shown, with `key=value` and without the stamp.
    is_for_shown: bool,
}

enum Finder {
    Ascii(Needle),
    Regex(Regex),
}

impl Finder {
    fn find(&self, text: &[u8]) -> Option<usize> {
        match self {
            Self::Ascii(needle) => needle.find(text),
            Self::Regex(regex) => regex.find(String::from_utf8_lossy(text).as_bytes()).map(|found| found.start()),
        }
    }
}

impl Matcher {
    pub fn new(filter: &Filter) -> Result<Self> {
        let mut matcher = Self { row: Row::new(filter.extract.as_deref())?, ..Self::default() };
        if let Some(keyword) = &filter.keyword {
            let is_for_shown = keyword.contains('=');
            let finder = match Needle::new(keyword).filter(|_| keyword.is_ascii()) {
                Some(needle) => Finder::Ascii(needle),
                None => Finder::Regex(Regex::new(&any_case(keyword))?),
            };
            matcher.needles.extend(Needle::within(keyword, is_for_shown));
            matcher.terms.push(Term { finder, is_for_shown });
        }
        if let Some(pattern) = &filter.regex {
            let is_for_shown = pattern.contains(['=', '^', '$']);
            let regex = Regex::new(&format!("(?m){pattern}"))
                .map_err(|error| Error::invalid_input(format!("regex: {error}")))?;
            let mut literals = vec![String::new()];
            regex_syntax::parse(pattern).iter().for_each(|hir| required_literals(hir, &mut literals));
            let needles = literals.iter().filter_map(|literal| Needle::within(literal, is_for_shown));
            matcher.needles.extend(needles.max_by_key(Needle::length));
            matcher.terms.push(Term { finder: Finder::Regex(regex), is_for_shown });
        }
        for (path, value) in &filter.fields {
            let slot = matcher.require_text(path, value);
            matcher.fields.push((path.clone(), value.clone(), slot));
        }
        if let Some(condition) = &filter.condition {
            // A JSON number can be written in several ways.
            let is_text = |(_, text): &(&str, &str)| Number::parse(text.as_bytes()).is_none();
            for (field, text) in condition.required_texts().into_iter().filter(is_text) {
                matcher.require_text(field, text);
            }
            matcher.condition = Some(condition.map_fields(&mut |name| matcher.row.slot(name)));
        }
        matcher.needles.sort_by_key(|needle| std::cmp::Reverse(needle.length()));
        Ok(matcher)
    }

    fn require_text(&mut self, field: &str, text: &str) -> Slot {
        let slot = self.row.slot(field);
        if self.row.is_written(slot) {
            self.needles.extend(Needle::within(text, false));
        }
        slot
    }

    /// The fields of the filter that some entry had.
    pub fn seen_fields(&self) -> impl Iterator<Item = &str> {
        self.row.seen()
    }

    /// For the entries round one. An entry that is asked for alone is given whole.
    pub fn for_neighbours(is_alone: bool) -> Self {
        Self { keeps_whole: is_alone, ..Self::default() }
    }

    /// Whether no entry in these unwrapped lines can match.
    pub fn rules_out(&self, lines: &[u8]) -> bool {
        self.needles.iter().any(|needle| !needle.might_be_in(lines))
    }

    /// The strings that every match holds, longest first.
    pub fn needles(&self) -> &[Needle] {
        &self.needles
    }

    /// Whether every entry matches.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty() && self.fields.is_empty() && self.condition.is_none()
    }

    #[inline]
    pub fn matches(&mut self, subject: Subject) -> bool {
        let is_all_in_text = subject.entry.outer.is_none() && subject.labels.is_empty();
        let is_ruled_out = is_all_in_text && self.rules_out(subject.entry.text);
        !is_ruled_out && self.matches_closely(subject)
    }

    /// Each filter may be met by the entry itself or by its envelope.
    fn matches_closely(&mut self, subject: Subject) -> bool {
        let (entry, buffer, row) = (subject.entry, &mut self.buffer, &mut self.row);
        let parts = [Some((entry.head, entry.text)), entry.outer.map(|outer| (&outer.head, &outer.line[..]))];
        let parts = || parts.into_iter().flatten();
        if !self.terms.iter().all(|term| parts().any(|(head, text)| term.matches(head, text, buffer))) {
            return false;
        }
        if self.fields.is_empty() && self.condition.is_none() {
            return true;
        }
        row.read(&subject);
        for (path, value, slot) in &self.fields {
            let first = row.text(*slot);
            if first == Some(value.as_bytes()) {
                continue;
            }
            // `fields` also takes an array's item or a later key of the same name, but not a URL's for a request's.
            let is_label = subject.labels.iter().any(|(name, _)| name == path);
            let is_settled = is_label || first.is_some() && entry.head.format == Format::Access;
            let has_it = |(head, text)| fields::has_field(head, text, subject.layouts, path, value.as_bytes(), buffer);
            if is_settled || !parts().any(has_it) {
                return false;
            }
            row.mark_seen(*slot);
        }
        self.condition.as_ref().is_none_or(|condition| condition.evaluate(row) == Some(true))
    }

    pub fn excerpt(&mut self, head: &Head, text: &[u8], outer: Option<&Outer>) -> Excerpt {
        fields::write_message(head, text, &mut self.buffer);
        if let Some(outer) = outer {
            fields::add_envelope(outer, self.keeps_whole, &mut self.buffer);
        }
        if self.keeps_whole {
            return Excerpt::whole(&self.buffer);
        }
        let in_field = |message: &str| self.fields.iter().find_map(|(_, value, _)| message.find(value));
        Excerpt::new(&self.buffer, |message| {
            self.terms.iter().find_map(|term| term.finder.find(message.as_bytes())).or_else(|| in_field(message))
        })
    }
}

impl Term {
    fn matches(&self, head: &Head, text: &[u8], buffer: &mut Vec<u8>) -> bool {
        let is_in = |text: &[u8]| self.finder.find(text).is_some();
        // As written too, since not every backslash in a line of JSON or logfmt is an escape.
        if matches!(self.finder, Finder::Ascii(_)) && is_in(text) || is_in(decode::decoded(head.format, text, buffer)) {
            return true;
        }
        self.is_for_shown && {
            fields::write_message(head, text, buffer);
            is_in(buffer) || !head.body.is_empty() && is_in(decode::decoded(head.format, head.body.of(text), buffer))
        }
    }
}

/// ASCII letters fold only to each other, as they do in a [`Needle`].
fn any_case(keyword: &str) -> String {
    let fold = |character: char| {
        format!(
            "(?i{}:{})",
            if character.is_ascii() { "-u" } else { "" },
            regex::escape(character.encode_utf8(&mut [0; 4]))
        )
    };
    keyword.chars().map(fold).collect()
}

/// Collects strings that every match holds, but for ASCII case. The last one is still growing.
fn required_literals(hir: &Hir, literals: &mut Vec<String>) {
    let text = match hir.kind() {
        HirKind::Literal(literal) => str::from_utf8(&literal.0).ok().map(str::to_owned),
        HirKind::Class(Class::Unicode(class)) => match class.ranges() {
            [upper, lower]
                if upper.len() == 1 && lower.len() == 1 && upper.start().eq_ignore_ascii_case(&lower.start()) =>
            {
                Some(lower.start().to_string())
            }
            _ => None,
        },
        HirKind::Capture(capture) => return required_literals(&capture.sub, literals),
        HirKind::Concat(parts) => return parts.iter().for_each(|part| required_literals(part, literals)),
        _ => None,
    };
    match (text, literals.last_mut()) {
        (Some(text), Some(last)) => last.push_str(&text),
        _ => literals.push(String::new()),
    }
}
