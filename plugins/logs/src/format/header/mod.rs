//! The words round a stamp: which of them is the level, and where the message starts.

mod stamped;
mod unstamped;
mod word;

pub use stamped::find_level;
pub use unstamped::{Strength, find_leading_level};
pub use word::{Word, is_separator, is_usual_name, word_at};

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
