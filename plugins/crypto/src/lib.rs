//! Computes hashes and HMACs.

mod digest;
mod encoding;
#[cfg(test)]
mod tests;

use cubby_sdk::check::{self, MIB};
use cubby_sdk::{Result, arguments, tool};

use crate::digest::Algorithm;
use crate::encoding::Encoding;

const MAX_INPUT: usize = 8 * MIB;

#[arguments]
pub struct Hash {
    /// Data to hash
    input: String,
    /// Hash function
    #[serde(default)]
    algorithm: Algorithm,
    /// Encoding of `input`
    #[serde(default)]
    encoding: Encoding,
    /// Key for an HMAC
    key: Option<String>,
    /// Encoding of `key`
    #[serde(default)]
    key_encoding: Encoding,
}

/// Computes a hash or HMAC, for checksums and signatures. Returns lowercase hex.
#[tool(read_only)]
pub fn crypto_hash(Hash { input, algorithm, encoding, key, key_encoding }: Hash) -> Result<String> {
    check::size("input", &input, MAX_INPUT)?;
    // Some clients send "" for an argument that they mean to leave out.
    let key = key.filter(|key| !key.is_empty()).map(|key| key_encoding.decode("key", key)).transpose()?;
    algorithm.hex_digest(&encoding.decode("input", input)?, key.as_deref())
}

cubby_sdk::export!(tools: [crypto_hash]);
