//! The words round a stamp: which of them is the level, and where the message starts.

use super::Span;
use crate::bytes::{find, find_either, skip};
use crate::level::Level;

/// How many words, beside separators, may stand between the stamp and the level.
const MOST_WORDS: usize = 7;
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
            let ends_here =
                letters > start && matches!(near.get(letters), Some(b' ' | b':' | b'[' | b',' | b';' | b'"'));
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

    fn is_upper_case(&self) -> bool {
        !self.text.iter().any(u8::is_ascii_lowercase)
    }

    /// The level, if the word is marked as one by its case or its brackets.
    #[inline]
    pub fn marked_level(&self) -> Option<Level> {
        match self.text {
            [letter] => Level::from_letter(*letter).filter(|_| self.is_bracketed || self.is_set_off),
            text if self.is_bracketed => {
                // Apache writes `[core:error]`.
                Level::from_word(text.rsplit(|byte| *byte == b':').next()?)
            }
            text => Level::from_word(text).filter(|_| self.is_upper_case()).or_else(|| compound_level(text)),
        }
    }
}

/// `level=warn`, Monolog's `app.ERROR:` and Android's `E/Tag`.
fn compound_level(text: &[u8]) -> Option<Level> {
    match text {
        [letter, b'/', b'A'..=b'Z' | b'a'..=b'z', _, ..] => Level::from_letter(*letter),
        [b'l' | b's', ..] if text.contains(&b'=') => {
            let value = [&b"level="[..], b"lvl=", b"severity="].iter().find_map(|key| text.strip_prefix(*key))?;
            Level::from_field(value.strip_prefix(b"\"").and_then(|value| value.strip_suffix(b"\"")).unwrap_or(value))
        }
        [name @ .., b'A'..=b'Z', b':'] => {
            Level::from_word(&text[memchr::memrchr(b'.', name).map_or(0, |dot| dot + 1)..text.len() - 1])
        }
        _ => None,
    }
}

pub enum Label {
    Level(Level, Span),
    /// PostgreSQL's DETAIL, HINT and the like.
    Sequel,
}

/// Finds the level among the words after the stamp. With `is_bare`, the layout usually has no
/// level, so an ordinary word is taken to start the message.
#[inline]
pub fn find_label(line: &[u8], from: usize, is_bare: bool) -> Option<Label> {
    let (mut at, mut prose) = (from, 0);
    for index in 0..MOST_WORDS {
        let word = word_at(line, at)?;
        let (start, end) = (word.at.range().start, word.at.range().end);
        if let Some(level) = word.marked_level() {
            return Some(Label::Level(level, word.at));
        }
        if line[end..].starts_with(b":  ") {
            match word.text {
                b"LOG" => return Some(Label::Level(Level::Info, word.at)),
                b"DETAIL" | b"HINT" | b"STATEMENT" | b"CONTEXT" | b"QUERY" | b"LOCATION" => return Some(Label::Sequel),
                _ => {}
            }
        }
        let is_fenced = word.is_set_off && (prose == 0 || line[at..start] != *b" ");
        let is_first = index == 0 && !is_bare;
        let level = match word.text {
            [letter] if is_first => Level::from_letter(*letter),
            // After a process id and a thread id, as in Android's logcat.
            [letter] if index == 2 && line[from..start].iter().all(|byte| matches!(byte, b' ' | b'0'..=b'9')) => {
                Level::from_letter(*letter)
            }
            b"Fatal" | b"Warning" | b"Notice" if index == 1 && line[..start].ends_with(b" PHP ") => {
                Level::from_word(word.text)
            }
            // "Alert sent" and "Error while" start messages as often as not.
            b"trace" | b"debug" | b"info" | b"warn" | b"warning" | b"error" | b"fatal" if is_first => {
                Level::from_word(word.text)
            }
            // .NET's console logger.
            b"fail" if is_fenced => Some(Level::Error),
            text if is_fenced => Level::from_word(text),
            _ => None,
        };
        if let Some(level) = level {
            return Some(Label::Level(level, word.at));
        }
        if word.is_prose() {
            // One word can be a logger's name. Two in a row are the message.
            prose += if is_fenced && line.get(end) != Some(&b':') { 1 } else { 2 };
            if prose > 2 || is_bare {
                return None;
            }
        }
        at = end;
    }
    None
}

/// Where the message starts, after a stamp or level that ends at `from`.
#[inline]
pub fn body_start(line: &[u8], from: usize) -> usize {
    let mut at = from + usize::from(matches!(line.get(from), Some(b']' | b')')));
    loop {
        match line[at..] {
            [b' ' | b'\t' | b':' | b'|' | b',', ..] => at += 1,
            [b'-', b' ' | b'-', ..] => at += 1,
            _ => return at,
        }
    }
}
