use std::collections::HashSet;

use cubby_sdk::arguments;
use heck::{ToKebabCase, ToLowerCamelCase, ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use unicode_segmentation::UnicodeSegmentation;

#[arguments]
pub enum Operation {
    Upper,
    Lower,
    Title,
    Camel,
    Pascal,
    Snake,
    Kebab,
    Constant,
    Trim,
    Sort,
    Unique,
    Reverse,
    ReverseLines,
}

impl Operation {
    pub fn apply(self, text: &str) -> String {
        // A byte order mark would make the first line differ from its duplicates.
        let text = text.trim_start_matches('\u{feff}');
        let each_line = |change: fn(&str) -> String| with_lines(text, text.lines().map(change));
        match self {
            Self::Upper => text.to_uppercase(),
            Self::Lower => text.to_lowercase(),
            Self::Title => text.split_word_bounds().map(capitalize).collect(),
            Self::Camel => each_line(str::to_lower_camel_case),
            Self::Pascal => each_line(str::to_upper_camel_case),
            Self::Snake => each_line(str::to_snake_case),
            Self::Kebab => each_line(str::to_kebab_case),
            Self::Constant => each_line(str::to_shouty_snake_case),
            Self::Trim => with_lines(text.trim(), text.trim().lines().map(str::trim)),
            Self::Sort => {
                let mut lines: Vec<&str> = text.lines().collect();
                lines.sort_unstable();
                with_lines(text, lines)
            }
            Self::Unique => {
                let mut seen = HashSet::new();
                with_lines(text, text.lines().filter(|line| seen.insert(*line)))
            }
            Self::Reverse => text.graphemes(true).rev().collect(),
            Self::ReverseLines => with_lines(text, text.lines().rev()),
        }
    }
}

/// Joins `lines` with the first line ending of `original`, and ends with one only if it does.
fn with_lines(original: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let is_crlf = original.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let ending = if is_crlf { "\r\n" } else { "\n" };
    let mut text = String::with_capacity(original.len());
    for line in lines {
        text.extend([line.as_ref(), ending]);
    }
    if !original.ends_with('\n') {
        text.truncate(text.len().saturating_sub(ending.len()));
    }
    text
}

fn capitalize(word: &str) -> String {
    let (first, rest) = word.split_at(word.ceil_char_boundary(1));
    first.to_uppercase() + &rest.to_lowercase()
}
