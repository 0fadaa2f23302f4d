//! Draws QR codes.

mod draw;
mod symbol;

use cubby_sdk::{Content, Result, arguments, check, tool};

use crate::symbol::Level;

#[arguments]
#[derive(Default)]
pub enum Format {
    #[default]
    Png,
    Svg,
}

#[arguments]
pub struct Generate {
    /// Text or URL
    input: String,
    /// Image format
    #[serde(default)]
    format: Format,
    /// Error correction level
    #[serde(default)]
    level: Level,
}

/// Makes a QR code for a phone to scan. Returns a PNG image or SVG text.
#[tool(read_only)]
pub fn qrcode_generate(Generate { input, format, level }: Generate) -> Result<Content> {
    check::filled("input", &input, check::MIB)?;
    let code = symbol::encode(&input, level)?;
    Ok(match format {
        Format::Png => Content::image(draw::png(&code)?, "image/png"),
        Format::Svg => Content::text(draw::svg(&code)),
    })
}

cubby_sdk::export!(tools: [qrcode_generate]);
