//! The filters that read an entry's text: `keyword`, `regex` and `fields`.

use cubby_sdk::{Error, Result};
use regex::bytes::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::needle::Needle;
use crate::entries::RawEntry;
use crate::format::{Head, Layouts, Outer, decode, fields};
use crate::query::{Excerpt, Filter};

#[derive(Default)]
pub struct Matcher {
    /// Each is in every entry that matches. The longest comes first.
    needles: Vec<Needle>,
    terms: Vec<Term>,
    fields: Vec<(String, String)>,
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
        let mut matcher = Self { fields: filter.fields.clone(), ..Self::default() };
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
        matcher.needles.extend(filter.fields.iter().filter_map(|(_, value)| Needle::within(value, false)));
        matcher.needles.sort_by_key(|needle| std::cmp::Reverse(needle.length()));
        Ok(matcher)
    }

    /// For the entries round one. An entry that is asked for alone is given whole.
    pub fn for_neighbours(is_alone: bool) -> Self {
        Self { keeps_whole: is_alone, ..Self::default() }
    }

    /// Whether no entry in these raw, unwrapped lines can match.
    pub fn rules_out(&self, lines: &[u8]) -> bool {
        self.needles.iter().any(|needle| !needle.might_be_in(lines))
    }

    #[inline]
    pub fn matches(&mut self, entry: &RawEntry, layouts: &Layouts) -> bool {
        if self.terms.is_empty() && self.fields.is_empty() {
            return true;
        }
        let is_ruled_out = entry.outer.is_none() && self.rules_out(entry.text);
        !is_ruled_out && self.matches_closely(entry, layouts)
    }

    /// Each filter may be met by the entry itself or by its envelope.
    fn matches_closely(&mut self, entry: &RawEntry, layouts: &Layouts) -> bool {
        let buffer = &mut self.buffer;
        let parts = [Some((entry.head, entry.text)), entry.outer.map(|outer| (&outer.head, &outer.line[..]))];
        let parts = || parts.into_iter().flatten();
        self.terms.iter().all(|term| parts().any(|(head, text)| term.matches(head, text, buffer)))
            && self.fields.iter().all(|(path, value)| {
                parts().any(|(head, text)| fields::has_field(head, text, layouts, path, value.as_bytes(), buffer))
            })
    }

    pub fn excerpt(&mut self, head: &Head, text: &[u8], outer: Option<&Outer>) -> Excerpt {
        fields::write_message(head, text, &mut self.buffer);
        if let Some(outer) = outer {
            fields::add_envelope(outer, &mut self.buffer);
        }
        if self.keeps_whole {
            return Excerpt::whole(&self.buffer);
        }
        let in_field = |message: &str| self.fields.iter().find_map(|(_, value)| message.find(value));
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
