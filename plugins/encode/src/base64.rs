use base64::engine::general_purpose::{self, GeneralPurpose, PAD_INDIFFERENT};
use base64::{DecodeError, Engine, alphabet};
use cubby_sdk::{Error, Result, arguments};

/// The line length of MIME and of coreutils.
const WRAP: usize = 76;

#[arguments]
#[derive(Clone, Copy, Default)]
pub enum Variant {
    #[default]
    Standard,
    Unpadded,
    UrlSafe,
    UrlSafeUnpadded,
    Wrapped,
}

pub fn encode(bytes: &[u8], variant: Variant) -> String {
    match variant {
        Variant::Standard => general_purpose::STANDARD.encode(bytes),
        Variant::Unpadded => general_purpose::STANDARD_NO_PAD.encode(bytes),
        Variant::UrlSafe => general_purpose::URL_SAFE.encode(bytes),
        Variant::UrlSafeUnpadded => general_purpose::URL_SAFE_NO_PAD.encode(bytes),
        Variant::Wrapped => {
            bytes.chunks(WRAP / 4 * 3).map(|line| encode(line, Variant::Standard)).collect::<Vec<_>>().join("\n")
        }
    }
}

/// Reads every variant.
pub fn decode(text: &str) -> Result<Vec<u8>> {
    let symbols: String = text.split_whitespace().collect();
    let alphabet = if symbols.contains(['-', '_']) { &alphabet::URL_SAFE } else { &alphabet::STANDARD };
    let engine = GeneralPurpose::new(alphabet, PAD_INDIFFERENT.with_decode_allow_trailing_bits(true));
    engine.decode(&symbols).map_err(|error| {
        let cause = match error {
            DecodeError::InvalidByte(at, _) => {
                let at = symbols.floor_char_boundary(at);
                let symbol = symbols[at..].chars().next().unwrap_or_default();
                format!("{symbol:?} is not valid at symbol {}. Send one Base64 value and nothing else", at + 1)
            }
            _ => "its length is not valid. Check whether it was truncated".into(),
        };
        Error::invalid_input(format!("`input` is not Base64: {cause}."))
    })
}
