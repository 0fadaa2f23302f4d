//! Checks an archive against the hash that its registry gives.

use anyhow::{Result, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha384, Sha512};

type Hash = fn(&[u8]) -> Vec<u8>;

/// Strongest first. Packages from before 2017 have only SHA-1.
const ALGORITHMS: [(&str, Hash); 4] =
    [("sha512", hash::<Sha512>), ("sha384", hash::<Sha384>), ("sha256", hash::<Sha256>), ("sha1", hash::<Sha1>)];

fn hash<D: Digest>(bytes: &[u8]) -> Vec<u8> {
    D::digest(bytes).to_vec()
}

/// The Subresource Integrity form of a SHA-1 in hex.
pub fn from_shasum(shasum: &str) -> Option<String> {
    Some(format!("sha1-{}", BASE64_STANDARD.encode(hex::decode(shasum).ok()?)))
}

pub fn is_checkable(integrity: &str) -> bool {
    let mut algorithms = integrity.split_whitespace().filter_map(|item| Some(item.split_once('-')?.0));
    algorithms.any(|algorithm| ALGORITHMS.iter().any(|(known, _)| *known == algorithm))
}

/// `integrity` is a Subresource Integrity list, of which only the strongest algorithm counts.
pub fn check(bytes: &[u8], integrity: &str) -> Result<()> {
    for (algorithm, hash) in ALGORITHMS {
        let items = integrity.split_whitespace().filter_map(|item| item.strip_prefix(algorithm)?.strip_prefix('-'));
        let expected: Vec<&str> = items.filter_map(|item| item.split('?').next()).collect();
        if !expected.is_empty() {
            ensure!(
                expected.contains(&BASE64_STANDARD.encode(hash(bytes)).as_str()),
                "it fails its integrity check ({algorithm}), so it was damaged or changed after it was published. \
                 Try again, and tell the registry's owner if it fails again"
            );
            return Ok(());
        }
    }
    bail!("the registry provides no integrity hash for it, so it cannot be checked")
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHA1: &str = "a9993e364706816aba3e25717850c26c9cd0d89d";
    const SHA256: &str = "sha256-ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=";

    #[test]
    fn the_strongest_hash_decides() {
        let weak = from_shasum(SHA1).unwrap();
        assert!(check(b"abc", &weak).is_ok());
        assert!(check(b"abc", &format!("sha1-wrong sha256-wrong {SHA256}?option")).is_ok());
        assert!(check(b"abc", &format!("{weak} sha512-wrong")).is_err());
        assert!(check(b"abd", SHA256).is_err());
        assert!(check(b"abc", "md5-kAFQmDzST7DWlj99KOF/cg==").is_err());
    }
}
