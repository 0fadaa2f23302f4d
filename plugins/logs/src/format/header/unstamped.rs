//! The level at the start of a line that has no stamp.

use super::word::{is_usual_name, php_level, word_at};
use crate::bytes::skip;
use crate::format::Span;
use crate::level::Level;

const MOST_WORDS: usize = 4;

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
    for index in 0..MOST_WORDS {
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
