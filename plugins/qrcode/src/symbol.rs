//! Fits text into the smallest symbol.

use cubby_sdk::{Error, Result, arguments};
use qrcode::bits::Bits;
use qrcode::types::QrResult;
use qrcode::{EcLevel, QrCode, Version};

/// Tells a reader that the bytes are UTF-8. Without it, readers guess, and often Shift JIS.
const ECI_UTF8: u32 = 26;
/// The most characters that any symbol holds, which are digits.
const MAX_DIGITS: usize = 7089;

#[arguments]
#[derive(Default)]
pub enum Level {
    L,
    #[default]
    M,
    Q,
    H,
}

pub fn encode(text: &str, level: Level) -> Result<QrCode> {
    let (level, capacity) = match level {
        Level::L => (EcLevel::L, 2953),
        Level::M => (EcLevel::M, 2331),
        Level::Q => (EcLevel::Q, 1663),
        Level::H => (EcLevel::H, 1273),
    };
    let code = match text {
        _ if text.len() > MAX_DIGITS => None,
        _ if text.is_ascii() => QrCode::with_error_correction_level(text, level).ok(),
        _ => (1..=40).find_map(|version| utf8(text, Version::Normal(version), level).ok()),
    };
    code.ok_or_else(|| {
        let (size, capacity) = (text.len(), capacity - usize::from(!text.is_ascii()));
        Error::invalid_input(format!(
            "`input` is {size} bytes, but a QR code at this `level` holds {capacity} bytes at most. Shorten it, or \
             encode a link to it."
        ))
    })
}

fn utf8(text: &str, version: Version, level: EcLevel) -> QrResult<QrCode> {
    let mut bits = Bits::new(version);
    bits.push_eci_designator(ECI_UTF8)?;
    bits.push_byte_data(text.as_bytes())?;
    bits.push_terminator(level)?;
    QrCode::with_bits(bits, level)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_capacity_in_the_error_is_the_real_one() {
        assert_eq!(encode(&"x".repeat(2331), Level::M).unwrap().width(), 177);
        assert!(encode(&"x".repeat(2332), Level::M).err().unwrap().message().contains("holds 2331"));
        assert!(encode(&"é".repeat(636), Level::H).is_ok());
        assert!(encode(&("é".repeat(636) + "x"), Level::H).err().unwrap().message().contains("holds 1272"));
    }
}
