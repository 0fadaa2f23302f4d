//! One word of a line's header, and the ways that it can be marked as a level.

use crate::bytes::{contains, find, find_either, skip};
use crate::format::Span;
use crate::level::Level;

const LONGEST_WORD: usize = 160;

pub struct Word<'a> {
    pub at: Span,
    /// The word without its brackets, padding and closing colon.
    pub text: &'a [u8],
    pub is_bracketed: bool,
    /// Whether a separator other than one space follows.
    pub is_set_off: bool,
}

#[inline]
pub fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'|' | b'-' | b':' | b',' | b';' | b']' | b')' | b'>' | b'"')
}

/// The next word or bracketed group at or after `from`.
#[inline]
pub fn word_at(line: &[u8], from: usize) -> Option<Word<'_>> {
    let start = skip(line, from, is_separator);
    let near = &line[..line.len().min(start + LONGEST_WORD)];
    let closer = match *line.get(start)? {
        b'[' => b']',
        b'(' => b')',
        b'<' => b'>',
        _ => {
            let letters = skip(near, start, |byte| byte.is_ascii_alphabetic());
            let is_drive = matches!(near[start..], [_, b':', b'\\' | b'/', ..]);
            let ends_here = letters > start
                && !is_drive
                && matches!(near.get(letters), Some(b' ' | b':' | b'[' | b',' | b';' | b'"'));
            let end = if ends_here { letters } else { find_either(near, letters, b' ', b'\t') };
            let end = if ends_here { end } else { find(&near[..end], letters, b'|') };
            let is_set_off = !matches!(line[end..], [b' ', b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | 0x80.., ..]);
            return Some(Word { at: Span::new(start, end), text: &line[start..end], is_bracketed: false, is_set_off });
        }
    };
    let close = find(near, start, closer);
    let at = Span::new(start, near.len().min(close + 1));
    Some(Word { at, text: line[start + 1..close].trim_ascii(), is_bracketed: true, is_set_off: true })
}

impl Word<'_> {
    /// Whether it is an ordinary word, and not a number, a path, a logger's name or the like.
    pub fn is_prose(&self) -> bool {
        !self.is_bracketed && self.text.iter().all(|byte| byte.is_ascii_alphabetic() || *byte >= 0x80)
    }

    pub fn is_upper_case(&self) -> bool {
        !self.text.iter().any(u8::is_ascii_lowercase)
    }

    /// The level, if the word is marked as one by its case or its brackets.
    #[inline]
    pub fn marked_level(&self) -> Option<Level> {
        match self.text {
            [letter] => Level::from_letter(*letter).filter(|_| self.is_bracketed || self.is_set_off),
            text if self.is_bracketed => Level::from_word(text).or_else(|| bracketed_level(text)),
            text => Level::from_word(text).filter(|_| self.is_upper_case()).or_else(|| compound_level(text)),
        }
    }
}

/// Xorg's `(EE)`, MySQL's `[System]`, Apache's `[core:error]`, and `[main/WARN]`.
fn bracketed_level(text: &[u8]) -> Option<Level> {
    match text {
        b"EE" | b"fail" | b"FAIL" => Some(Level::Error),
        b"WW" => Some(Level::Warn),
        b"II" | b"System" | b"log" | b"LOG" => Some(Level::Info),
        _ => {
            let last = text.rsplit(|byte| *byte == b':').next().and_then(Level::from_word);
            let first_word = &text[..find(text, 0, b' ')];
            last.or_else(|| joined_level(first_word))
                .or_else(|| joined_level(text.rsplit(|byte| *byte == b'/').next()?))
        }
    }
}

/// `level=warn`, Android's `E/Tag`, Telegraf's `E!`, a CI job's `##[error]`, and [`joined_level`].
fn compound_level(text: &[u8]) -> Option<Level> {
    match text {
        [letter, b'/', b'A'..=b'Z' | b'a'..=b'z', _, ..] | [letter, b'!'] => Level::from_letter(*letter),
        [b'#', b'#', b'[', rest @ ..] => Level::from_word(&rest[..find(rest, 0, b']')]),
        [b'l' | b's', ..] if text.contains(&b'=') => {
            let value = [&b"level="[..], b"lvl=", b"severity="].iter().find_map(|key| text.strip_prefix(*key))?;
            let value = value.strip_suffix(b",").unwrap_or(value);
            Level::from_field(value.strip_prefix(b"\"").and_then(|value| value.strip_suffix(b"\"")).unwrap_or(value))
        }
        // Erlang's `=CRASH REPORT====`.
        b"=CRASH" | b"=SUPERVISOR" => Some(Level::Error),
        [b'/', ..] | [_, b':', b'\\' | b'/', ..] => None,
        _ => joined_level(text),
    }
}

/// A level in upper case that is joined to its neighbours: `ERROR/Worker-2`, `app.ERROR:`, `*WARN*`.
fn joined_level(text: &[u8]) -> Option<Level> {
    let is_joint =
        |byte: &u8| matches!(byte, b'/' | b'.' | b':' | b'|' | b'*' | b'#' | b'!' | b',' | b';' | b'[' | b']' | b'"');
    let text = &text[skip(text, 0, |byte| byte == b'=')..];
    let mut parts = text.split(is_joint).filter(|part| part.len() >= 3 && !part.iter().any(u8::is_ascii_lowercase));
    let level = parts.find_map(Level::from_word)?;
    // A file's name, a URL or a pair such as `state=Job.ERROR` is part of the message.
    let extension =
        memchr::memrchr(b'.', text).map(|dot| &text[dot + 1..]).filter(|last| (1..=4).contains(&last.len()));
    let is_file = extension.is_some_and(|last| last.iter().all(u8::is_ascii_lowercase)) && !text.contains(&b':');
    (!is_file && !text.contains(&b'=') && !contains(text, b"://")).then_some(level)
}

/// The level in `PHP Warning:` or `PHP Parse error:`, and where it ends.
pub fn php_level(line: &[u8], word: &Word) -> Option<(Level, Span)> {
    let start = word.at.end() + 1;
    let rest = line.get(start..).filter(|_| word.text == b"PHP")?;
    let label = &rest[..find(rest, 0, b':')];
    let level = match label {
        b"Fatal error" | b"Parse error" | b"Recoverable fatal error" => Level::Fatal,
        b"Warning" | b"Deprecated" | b"Strict Standards" => Level::Warn,
        b"Notice" => Level::Info,
        _ => return None,
    };
    Some((level, Span::new(start, start + label.len())))
}

/// Whether it is a level's usual name in lower case. "Alert sent" and "Error while" start messages.
pub fn is_usual_name(word: &[u8]) -> bool {
    matches!(word, b"trace" | b"debug" | b"info" | b"warn" | b"warning" | b"error" | b"fatal")
}
