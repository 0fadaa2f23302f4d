use cubby_sdk::{Error, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// All but the unreserved characters of RFC 3986.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn encode(text: &str, form: bool) -> String {
    let encoded = utf8_percent_encode(text, ESCAPED).to_string();
    if form { encoded.replace("%20", "+") } else { encoded }
}

pub fn decode(text: &str, form: bool) -> Result<Vec<u8>> {
    let is_escape =
        |at: usize| text.get(at + 1..at + 3).is_some_and(|pair| pair.bytes().all(|b| b.is_ascii_hexdigit()));
    if let Some((at, _)) = text.match_indices('%').find(|(at, _)| !is_escape(*at)) {
        let position = text[..at].chars().count() + 1;
        return Err(Error::invalid_input(format!(
            "The % at character {position} of `input` is not followed by two hex digits. Write a literal percent \
             sign as %25."
        )));
    }
    let text = if form { &text.replace('+', " ") } else { text };
    Ok(percent_decode_str(text).collect())
}
