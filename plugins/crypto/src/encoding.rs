use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_PAD_INDIFFERENT;
use cubby_sdk::{Error, Result, arguments};

#[arguments]
#[derive(Default)]
pub enum Encoding {
    #[default]
    Utf8,
    Hex,
    Base64,
}

impl Encoding {
    /// The bytes that the argument `name` stands for.
    pub fn decode(self, name: &str, text: String) -> Result<Vec<u8>> {
        let symbols = || text.split_whitespace().collect::<String>();
        match self {
            Self::Utf8 => Ok(text.into_bytes()),
            Self::Hex => hex::decode(symbols().trim_start_matches("0x"))
                .map_err(|error| Error::invalid_input(format!("`{name}` is not hex, such as \"00ff\": {error}"))),
            Self::Base64 => URL_SAFE_PAD_INDIFFERENT
                .decode(symbols().replace('+', "-").replace('/', "_"))
                .map_err(|error| Error::invalid_input(format!("`{name}` is not Base64, such as \"AP8=\": {error}"))),
        }
    }
}
