//! Replacement templates. The engine's own reads `$1_x` as a group named `1_x`, and silently
//! puts nothing for a group that does not exist.

use cubby_sdk::{Error, Result, check};
use fancy_regex::{Captures, Regex};

const MAX_TEMPLATE: usize = 8 * check::KIB;

pub enum Part<'a> {
    Text(&'a str),
    Group(usize),
}

/// Reads `$1`, `${1}`, `${name}`, `$<name>`, `$&` and `$$`. Any other `$` is itself.
pub fn parse<'a>(mut template: &'a str, regex: &Regex) -> Result<Vec<Part<'a>>> {
    check::size("replacement", template, MAX_TEMPLATE)?;
    let mut parts = Vec::new();
    while let Some((text, after)) = template.split_once('$') {
        let (part, rest) = match reference(after) {
            Some((name, rest)) => (Part::Group(group_number(name, regex)?), rest),
            None => (Part::Text("$"), after.strip_prefix('$').unwrap_or(after)),
        };
        parts.extend([Part::Text(text), part]);
        template = rest;
    }
    parts.push(Part::Text(template));
    Ok(parts)
}

pub fn expand(parts: &[Part], captures: &Captures<str>, output: &mut String) -> Result<()> {
    parts.iter().try_for_each(|part| {
        output.push_str(match part {
            Part::Text(text) => text,
            Part::Group(number) => captures.get(*number).map_or("", |group| group.as_str()),
        });
        check::result_size(output.len())
    })
}

/// The group that the text after a `$` names, and what follows.
fn reference(text: &str) -> Option<(&str, &str)> {
    match text.chars().next()? {
        '&' => Some(("0", &text[1..])),
        '{' => text[1..].split_once('}'),
        '<' => text[1..].split_once('>'),
        '0'..='9' => Some(text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())),
        _ => None,
    }
}

fn group_number(name: &str, regex: &Regex) -> Result<usize> {
    let by_number = name.parse().ok().filter(|&number| number < regex.captures_len());
    by_number.or_else(|| regex.capture_names().position(|other| other == Some(name))).ok_or_else(|| {
        Error::invalid_input(format!(
            "`replacement` uses the group {name}, which `pattern` does not define. Write a literal dollar sign as $$."
        ))
    })
}
