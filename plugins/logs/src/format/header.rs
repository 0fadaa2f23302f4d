//! The words round a stamp: which of them is the level, and where the message starts.

use super::Span;
use super::formats::access::is_method;
use crate::bytes::{contains, find, find_either, skip};
use crate::level::Level;

/// How many words, beside separators, may stand between the stamp and the level.
const MOST_WORDS: usize = 7;
const MOST_WORDS_WITHOUT_STAMP: usize = 4;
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

    fn is_upper_case(&self) -> bool {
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
fn php_level(line: &[u8], word: &Word) -> Option<(Level, Span)> {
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

/// Finds the level among the words after the stamp. With `is_bare`, the layout usually has no
/// level, so an ordinary word is taken to start the message.
#[inline]
pub fn find_level(line: &[u8], from: usize, is_bare: bool) -> Option<(Level, Span)> {
    let (mut at, mut prose) = (from, 0);
    for index in 0..MOST_WORDS {
        let word = word_at(line, at)?;
        let (start, end) = (word.at.start(), word.at.end());
        // A letter in a sentence is a unit, a grade or a copyright sign.
        let is_stray_letter = word.text.len() == 1
            && line[start] != b'['
            && (prose > 0 && line[at..start] == *b" " || end == line.len() || line[start..].starts_with(b"(C)"));
        if end == line.len() && prose > 0 && line[at..start] == *b": " {
            // In `status: ERROR` it is a value.
            return None;
        }
        if let Some(level) = word.marked_level().filter(|_| !is_stray_letter) {
            let is_sure = word.text.len() > 1 && word.is_upper_case();
            return Some(if is_sure { (level, word.at) } else { unless_overruled(line, level, word.at) });
        }
        let is_fenced = word.is_set_off && (prose == 0 || line[at..start] != *b" ");
        let is_first = index == 0 && !is_bare;
        let level = match word.text {
            [_] if is_stray_letter => None,
            [letter] if is_first => Level::from_letter(*letter),
            // After a process id and a thread id, as in Android's logcat.
            [letter] if index == 2 && line[from..start].iter().all(|byte| matches!(byte, b' ' | b'0'..=b'9')) => {
                Level::from_letter(*letter)
            }
            b"PHP" => return php_level(line, &word),
            b"LOG" | b"CONFIG" if is_fenced || index == 0 => Some(Level::Info),
            // .NET's console logger, and the columns of macOS's `log show`.
            b"fail" if is_fenced => Some(Level::Error),
            b"Default" if line[end..].starts_with(b"  ") => Some(Level::Info),
            b"Fault" if line[end..].starts_with(b"  ") => Some(Level::Fatal),
            // Far into a line, `error:no-request` is a URI.
            [b'a'..=b'z', ..] if index > 2 && matches!(line[end..], [b':', b'a'..=b'z', ..]) => None,
            text if is_fenced || is_first && is_usual_name(text) => Level::from_word(text),
            _ => None,
        };
        if let Some(level) = level {
            return Some(unless_overruled(line, level, word.at));
        }
        if is_method(word.text) {
            let after_target = word_at(line, word_at(line, end)?.at.end()).filter(|word| word.text.len() > 1)?;
            return Some((after_target.marked_level()?, after_target.at));
        }
        if word.is_prose() {
            // One word can be a logger's name. Two in a row are the message, unless they are tags.
            let is_tag = word.is_upper_case() && word.text.is_ascii();
            prose += if is_tag || is_fenced && line.get(end) != Some(&b':') { 1 } else { 2 };
            if prose > 2 || is_bare {
                return None;
            }
        }
        at = end;
    }
    None
}

/// A logger may be named `alert` or `trace`. Then the true level follows, in upper case and set off.
fn unless_overruled(line: &[u8], level: Level, at: Span) -> (Level, Span) {
    let next =
        word_at(line, at.end()).filter(|word| word.is_set_off && word.is_upper_case() && word.at.end() < line.len());
    next.and_then(|word| Some((Level::from_word(word.text)?, word.at))).unwrap_or((level, at))
}

#[derive(Clone, Copy, PartialEq)]
pub enum Strength {
    /// The level is marked as one by its case or its brackets.
    Marked,
    /// It is an ordinary word in a level's place.
    Weak,
}

/// Finds the level of a line with no stamp. More is asked of it, as any line of a message has none.
pub fn find_leading_level(line: &[u8]) -> Option<(Level, Span, Strength)> {
    let indent = skip(line, 0, |byte| byte.is_ascii_whitespace());
    if let Some(command) = line.strip_prefix(b"::") {
        let name = &command[..skip(command, 0, |byte| byte.is_ascii_lowercase())];
        return Some((Level::from_word(name)?, Span::new(0, name.len() + 2), Strength::Marked));
    }
    let (mut at, mut names) = (indent, 0);
    for index in 0..MOST_WORDS_WITHOUT_STAMP {
        let word = word_at(line, at).filter(|word| index > 0 || word.at.start() == indent)?;
        let (gap, after) = (&line[at..word.at.start()], &line[word.at.end()..]);
        let is_placed = names == 0 || word.is_bracketed || word.is_set_off && gap != b" ";
        let is_long_enough = word.text.len() > 1 || index == 0 && line[indent] == b'[';
        // In `status: ERROR` it is a value.
        let is_value = index > 0 && after.trim_ascii().is_empty();
        if let Some(level) = word.marked_level().filter(|_| is_placed && is_long_enough && !is_value) {
            return Some((level, word.at, Strength::Marked));
        }
        if let Some((level, at)) = php_level(line, &word) {
            return Some((level, at, Strength::Marked));
        }
        if indent > 0 {
            return None;
        }
        let level = match word.text {
            b"fail" if after.starts_with(b": ") => Some(Level::Error),
            b"Fatal" | b"Parse" if after.starts_with(b" error: ") => Some(Level::Fatal),
            // npm writes its name or a line number first, and no colon.
            b"ERR!" if line.starts_with(b"npm ") => Some(Level::Error),
            text if index == 1 && is_npm_prefix(&line[..at]) => Level::from_word(text),
            // Compilers add these to the diagnostic above.
            b"note" | b"Note" => return None,
            b"Alert" | b"Success" | b"success" | b"Verbose" => return None,
            _ if is_value || is_plain_value(after) => None,
            text if is_placed && (after.starts_with(b": ") || after.starts_with(b"[")) => Level::from_word(text),
            text if index == 0 && after.starts_with(b"  ") && is_usual_name(text) => Level::from_word(text),
            _ => None,
        };
        if let Some(level) = level {
            return Some((level, word.at, Strength::Weak));
        }
        // One ordinary word can be a program's or a logger's name.
        names += usize::from(word.is_prose());
        if names > 1 {
            return None;
        }
        at = word.at.end();
    }
    None
}

/// Whether this makes the word before it the key of a setting, as in `error: false`.
fn is_plain_value(after: &[u8]) -> bool {
    after.strip_prefix(b": ").is_some_and(|value| {
        let value = value.trim_ascii().to_ascii_lowercase();
        matches!(&value[..], b"true" | b"false" | b"null" | b"none" | b"nil") || value.iter().all(u8::is_ascii_digit)
    })
}

fn is_npm_prefix(word: &[u8]) -> bool {
    word == b"npm" || word.iter().all(u8::is_ascii_digit)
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
