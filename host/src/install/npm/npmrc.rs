//! The text of an `.npmrc`.
//!
//! It is not quite INI. A key holds colons and may repeat, where INI libraries split it or keep the last value.

use std::collections::BTreeMap;
use std::convert::Infallible;

use crate::text::fill_references;

/// The keys above the first section. The values of `key[]` are joined with line breaks.
pub fn parse(text: &str, variable: impl Fn(&str) -> Option<String>) -> BTreeMap<String, String> {
    let mut entries = BTreeMap::<String, String>::new();
    let lines = text.trim_start_matches('\u{feff}').split(['\r', '\n']).map(str::trim);
    for line in lines.take_while(|line| !line.starts_with('[')).filter(|line| !line.starts_with([';', '#'])) {
        let (key, value) = line.split_once('=').unwrap_or((line, "true"));
        let key = expand(&unquote(key), &variable);
        let value = expand(&unquote(value), &variable);
        match key.strip_suffix("[]") {
            Some(key) => *entries.entry(key.to_owned()).or_default() += &format!("{value}\n"),
            None => _ = entries.insert(key, value),
        }
    }
    entries
}

/// Takes off the quotes, or else a comment.
fn unquote(text: &str) -> String {
    let text = text.trim();
    if let Some(inner) = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        return inner.to_owned();
    }
    if let Some(inner) = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        return serde_json::from_str(text).unwrap_or_else(|_| inner.to_owned());
    }
    let mut plain = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            ';' | '#' => break,
            '\\' => plain.push(characters.next_if(|next| matches!(next, ';' | '#' | '\\')).unwrap_or('\\')),
            _ => plain.push(character),
        }
    }
    plain.trim_end().to_owned()
}

/// Fills in `${NAME}`, which stays if it is not set, and `${NAME?}`, which does not.
fn expand(text: &str, variable: impl Fn(&str) -> Option<String>) -> String {
    let value = |name: &str| match name.strip_suffix('?') {
        Some(name) => variable(name).unwrap_or_default(),
        None => variable(name).unwrap_or_else(|| format!("${{{name}}}")),
    };
    let Ok(expanded) = fill_references::<Infallible>(text, |name| Ok(value(name)));
    expanded
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_is_read_as_npm_reads_it() {
        let text = "\u{feff}registry = https://a.example/npm/ ; ours\r\n# b=1\n//a.example:8/npm/:_authToken=${T}==\n\
                    quoted=\"a#b\\n\"\nescaped=a\\;b\\c\nunset=${U}${U?}\nca[]=one\nca[]='two'\n[other]\nregistry=no";
        let entries = super::parse(text, |name| (name == "T").then(|| "token".to_owned()));
        for (key, value) in [
            ("registry", "https://a.example/npm/"),
            ("//a.example:8/npm/:_authToken", "token=="),
            ("quoted", "a#b\n"),
            ("escaped", "a;b\\c"),
            ("unset", "${U}"),
            ("ca", "one\ntwo\n"),
        ] {
            assert_eq!(entries[key], value);
        }
        assert!(!entries.contains_key("# b"));
    }
}
