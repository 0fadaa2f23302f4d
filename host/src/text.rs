//! Keeps third parties' text harmless and short.

use std::borrow::Cow;
use std::path::Path;

/// Replaces whatever could steer a terminal. Tabs and line breaks stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t')) || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if text.contains(steers) { text.replace("\r\n", "\n").replace(steers, "\u{fffd}").into() } else { text.into() }
}

/// Writes the characters that a model reads and a person cannot see as escapes. Tabs and line breaks stay.
pub fn visible(text: &str) -> String {
    let mut shown = String::new();
    for character in text.replace("\r\n", "\n").chars() {
        if is_invisible(character) && !matches!(character, '\n' | '\t') {
            shown.extend(character.escape_unicode());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// The same, on one line.
pub fn one_line(text: &str) -> String {
    visible(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn is_invisible(character: char) -> bool {
    let is_format = matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}');
    let is_tag_or_selector = matches!(character, '\u{fe00}'..='\u{fe0f}' | '\u{e0000}'..='\u{e0fff}');
    character.is_control() || is_format || is_tag_or_selector
}

/// At most `characters` of `text`, with `…` where it was cut.
pub fn shorten(text: &str, characters: usize) -> Cow<'_, str> {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Such as `256 MiB`.
pub fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().iec().to_string().replace(".0 ", " ")
}

/// Quotes a word for the user's shell, since a plugin chooses the paths that it is refused.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_alphanumeric() || "_-./:=".contains(c) || (cfg!(windows) && c == '\\');
    if !word.is_empty() && word.chars().all(plain) {
        return word.into();
    }
    let word = word.replace(char::is_control, "?");
    if cfg!(windows) { quote_for_windows(&word).into() } else { format!("'{}'", word.replace('\'', r"'\''")).into() }
}

/// The shell may be cmd or PowerShell. Only double quotes work in both, and no escape does, so a character that either
/// shell would expand or take for a quote becomes `?`.
fn quote_for_windows(word: &str) -> String {
    // An editor's variable must survive. PowerShell needs single quotes for that, and this word is harmless in cmd.
    if word.contains("${") && word.chars().all(|c| c.is_alphanumeric() || r"_-./:=\${}".contains(c)) {
        return format!("'{word}'");
    }
    let word = word.replace(['"', '“', '”', '„', '$', '`', '%'], "?");
    // A single backslash would escape the closing quote.
    let last_backslashes = &word[word.trim_end_matches('\\').len()..];
    format!("\"{word}{last_backslashes}\"")
}

/// Quotes each word, and joins them into a command line.
pub fn shell_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let words: Vec<String> = words.into_iter().map(|word| shell_word(word.as_ref()).into_owned()).collect();
    words.join(" ")
}

/// The known name that is most like `name`, if its similarity, from 0 to 1, is above `threshold`.
pub fn nearest_name<'a>(name: &str, known: impl Iterator<Item = &'a str>, threshold: f64) -> Option<&'a str> {
    let scored = known.map(|other| (strsim::jaro_winkler(name, other), other));
    let (_, nearest) = scored.filter(|(score, _)| *score > threshold).max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(nearest)
}

/// The command that creates a folder and any above it.
pub fn mkdir_command(folder: &Path) -> String {
    let mkdir = if cfg!(windows) { "mkdir" } else { "mkdir -p" };
    format!("{mkdir} {}", shell_word(&folder.to_string_lossy()))
}

/// Splits a command line into words. Returns nothing if a quote is not closed.
pub fn split_words(line: &str) -> Option<Vec<String>> {
    if cfg!(windows) { split_keeping_backslashes(line) } else { shlex::split(line) }
}

fn split_keeping_backslashes(line: &str) -> Option<Vec<String>> {
    // No command line can contain a NUL.
    let words = shlex::split(&line.replace('\\', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

/// Replaces each `${…}` with what `fill` gives for the text between its braces.
pub fn fill_references<E>(text: &str, mut fill: impl FnMut(&str) -> Result<String, E>) -> Result<String, E> {
    let mut filled = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${")
        && let Some((name, after)) = after.split_once('}')
    {
        filled += before;
        filled += &fill(name)?;
        rest = after;
    }
    Ok(filled + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_quoted_for_both_cmd_and_powershell() {
        assert_eq!(quote_for_windows(r"C:\R&D logs\it's.log"), r#""C:\R&D logs\it's.log""#);
        assert_eq!(quote_for_windows("${workspaceFolder}/logs"), "'${workspaceFolder}/logs'");
        assert_eq!(quote_for_windows("${a}&calc"), r#""?{a}&calc""#);
        assert_eq!(quote_for_windows(r"D:\"), r#""D:\\""#);
        assert_eq!(quote_for_windows("a\" $(b) `c %D% ”"), r#""a? ?(b) ?c ?D? ?""#);
    }

    #[test]
    fn a_windows_command_line_keeps_its_backslashes() {
        let words = split_keeping_backslashes(r#""C:\Program Files\op.exe" read C:\vault\ 'a\b'"#).unwrap();
        assert_eq!(words, [r"C:\Program Files\op.exe", "read", r"C:\vault\", r"a\b"]);
    }
}
