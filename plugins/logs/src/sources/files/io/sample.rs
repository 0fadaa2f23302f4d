//! The start of a file or of an archive's member, unpacked.

use std::io::{BufRead, Read};

use super::compression::{Compression, Window};

pub const SAMPLE_LENGTH: u64 = 16 * 1024;
/// Enough for any compression's signature.
const SIGNATURE_LENGTH: u64 = 8;

pub struct Sample {
    pub compression: Compression,
    /// Unpacked, but still in the file's encoding.
    pub bytes: Vec<u8>,
    /// Whether a fault cut the sample short. It is met again, and reported, when the file is read.
    pub has_fault: bool,
}

impl Sample {
    pub fn read(input: &mut dyn BufRead) -> Self {
        let mut signature = Vec::new();
        let lacks_signature = input.take(SIGNATURE_LENGTH).read_to_end(&mut signature).is_err();
        let compression = Compression::of(&signature);
        let unpacked = compression.unpack(signature.chain(input), Window::Sample, u64::MAX);
        let mut bytes = Vec::with_capacity(SAMPLE_LENGTH as usize);
        let is_cut = unpacked.take(SAMPLE_LENGTH).read_to_end(&mut bytes).is_err();
        Self { compression, bytes, has_fault: lacks_signature || is_cut }
    }
}
