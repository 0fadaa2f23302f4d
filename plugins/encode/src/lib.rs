//! Encodes and decodes Base64, URL escapes and Unicode escapes.

mod base64;
mod bytes;
#[cfg(test)]
mod tests;
mod unicode;
mod url;

use cubby_sdk::check::{self, MIB};
use cubby_sdk::{Result, arguments, tool};

use crate::base64::Variant;

const MAX_INPUT: usize = 2 * MIB;

#[arguments]
#[derive(Default)]
pub enum Mode {
    #[default]
    Encode,
    Decode,
}

#[arguments]
pub struct Base64 {
    /// Text or Base64
    input: String,
    /// Direction
    #[serde(default)]
    mode: Mode,
    /// Output form; decoding accepts any
    #[serde(default)]
    variant: Variant,
    /// The unencoded data is in hex
    #[serde(default)]
    hex: bool,
}

/// Encodes or decodes Base64, such as a JWT part. Returns text, or hex if the bytes are not UTF-8.
#[tool(read_only)]
pub fn encode_base64(Base64 { input, mode, variant, hex }: Base64) -> Result<String> {
    check::filled("input", &input, MAX_INPUT)?;
    Ok(match (mode, hex) {
        (Mode::Encode, false) => base64::encode(input.as_bytes(), variant),
        (Mode::Encode, true) => base64::encode(&bytes::from_hex(&input)?, variant),
        (Mode::Decode, false) => bytes::show(base64::decode(&input)?),
        (Mode::Decode, true) => hex::encode(base64::decode(&input)?),
    })
}

#[arguments]
pub struct Url {
    /// Plain or escaped text
    input: String,
    /// Direction
    #[serde(default)]
    mode: Mode,
    /// Use + for a space (forms), not %20
    #[serde(default)]
    form: bool,
}

/// Percent-encodes or decodes a URL's query value or path segment. Returns the result.
#[tool(read_only)]
pub fn encode_url(Url { input, mode, form }: Url) -> Result<String> {
    check::filled("input", &input, MAX_INPUT)?;
    match mode {
        Mode::Encode => Ok(url::encode(&input, form)),
        Mode::Decode => url::decode(&input, form).map(bytes::show),
    }
}

#[arguments]
pub struct Unicode {
    /// Plain or escaped text
    input: String,
    /// Direction
    #[serde(default)]
    mode: Mode,
}

/// Turns non-ASCII characters into \uXXXX escapes (as in JSON or Java), or back. Returns the result.
#[tool(read_only)]
pub fn encode_unicode(Unicode { input, mode }: Unicode) -> Result<String> {
    check::filled("input", &input, MAX_INPUT)?;
    match mode {
        Mode::Encode => Ok(unicode::encode(&input)),
        Mode::Decode => unicode::decode(&input),
    }
}

cubby_sdk::export!(tools: [encode_base64, encode_url, encode_unicode]);
