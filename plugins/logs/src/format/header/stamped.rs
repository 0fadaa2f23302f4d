//! The level among the words that follow a stamp.

use super::word::{is_usual_name, php_level, word_at};
use crate::format::Span;
use crate::format::formats::access::is_method;
use crate::level::Level;

/// How many words, beside separators, may stand between the stamp and the level.
const MOST_WORDS: usize = 7;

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
