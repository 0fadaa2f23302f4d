//! Only Unicode escapes are touched: `\n` and `\\` pass through both ways.

use cubby_sdk::{Error, Result};

pub fn encode(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        // A backslash is escaped only where decoding would join it to what follows.
        let joins = |next: &char| matches!(next, 'u' | 'U' | '\\') || !next.is_ascii();
        if character.is_ascii() && !(character == '\\' && characters.peek().is_some_and(joins)) {
            escaped.push(character);
        } else {
            escaped.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    escaped
}

/// Reads `\uXXXX` and its surrogate pairs, `\u{X}` and `\UXXXXXXXX`.
pub fn decode(text: &str) -> Result<String> {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = rest.find('\\') {
        plain.push_str(&rest[..at]);
        rest = &rest[at..];
        if rest.starts_with("\\u") || rest.starts_with("\\U") {
            let (character, after) = character(rest).map_err(|cause| {
                let position = text[..text.len() - rest.len()].chars().count() + 1;
                Error::invalid_input(format!("The escape at character {position} of `input` {cause}."))
            })?;
            plain.push(character);
            rest = after;
        } else {
            let kept;
            (kept, rest) = rest.split_at(if rest.starts_with("\\\\") { 2 } else { 1 });
            plain.push_str(kept);
        }
    }
    Ok(plain + rest)
}

fn character(text: &str) -> Result<(char, &str), &'static str> {
    const LONE: &str = "is half of a surrogate pair. A whole pair looks like \\ud83d\\ude00";
    let (code, rest) = match number(text).ok_or("is malformed. Write \\u4e2d, \\u{1f600} or \\U0001f600")? {
        (high @ 0xd800..=0xdbff, rest) => match number(rest) {
            Some((low @ 0xdc00..=0xdfff, rest)) => (0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00), rest),
            _ => return Err(LONE),
        },
        (0xdc00..=0xdfff, _) => return Err(LONE),
        other => other,
    };
    Ok((char::from_u32(code).ok_or("is past the last code point, 10ffff")?, rest))
}

/// The value of the escape that starts `text`, and what follows it.
fn number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = match (text.strip_prefix("\\u{"), text.strip_prefix("\\u")) {
        (Some(braced), _) => braced.split_once('}')?,
        (_, Some(short)) => short.split_at_checked(4)?,
        _ => text.strip_prefix("\\U")?.split_at_checked(8)?,
    };
    Some((u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?, rest))
}
