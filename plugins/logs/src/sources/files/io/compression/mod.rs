//! Recognises compressed data, and unpacks it in bounded memory.

mod bomb;
mod gzip;
mod zstd;

use std::io::{self, BufRead, ErrorKind, Read};

pub use bomb::most_unpacked;
use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::DeflateDecoder;
use lzma_rust2::XzReader;
use serde::{Deserialize, Serialize};

use super::sample::SAMPLE_LENGTH;

/// What the xz decoder needs beside its window, in KiB.
const XZ_OVERHEAD: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
    Xz,
    Bzip2,
    /// It has no signature, and is met only in a zip.
    Deflate,
}

/// How much unpacked data a decoder may hold. A call that runs out of memory gives no answer at all.
#[derive(Clone, Copy)]
pub enum Window {
    /// Only a sample is read, so any decoder stays small.
    Sample,
    AtMost(u64),
}

impl Compression {
    pub fn of(start: &[u8]) -> Self {
        match start {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            [b'B', b'Z', b'h', b'1'..=b'9'] | [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => Self::Bzip2,
            _ => Self::None,
        }
    }

    pub fn may_need_much_memory(self) -> bool {
        matches!(self, Self::Zstd | Self::Xz)
    }

    /// Reading fails if the data turns out to be a bomb, or unpacks to more than `most` bytes.
    pub fn unpack<'a>(self, input: impl BufRead + 'a, window: Window, most: u64) -> Box<dyn Read + 'a> {
        if self == Self::None {
            return Box::new(input);
        }
        Box::new(bomb::Guard::new(Box::new(input), most, |input| self.decoder(input, window)))
    }

    fn decoder<'a>(self, input: bomb::Counted<'a>, window: Window) -> Box<dyn Read + 'a> {
        match (self, window) {
            (Self::None, _) => Box::new(input),
            (Self::Gzip, _) => Box::new(gzip::Members::new(input)),
            (Self::Deflate, _) => Box::new(DeflateDecoder::new(input)),
            (Self::Zstd, Window::Sample) => Box::new(zstd::Frames::new(input, SAMPLE_LENGTH)),
            (Self::Zstd, Window::AtMost(bytes)) => Box::new(zstd::Frames::new(input, bytes)),
            (Self::Xz, Window::Sample) => Box::new(XzReader::new(input, true)),
            (Self::Xz, Window::AtMost(bytes)) => {
                Box::new(XzReader::new_mem_limit(input, true, (bytes / 1024) as u32 + XZ_OVERHEAD))
            }
            (Self::Bzip2, _) => Box::new(MultiBzDecoder::new(input)),
        }
    }
}

/// Why unpacking stopped, and the remedy, as whole sentences.
pub fn describe(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::FileTooLarge => bomb::describe(),
        ErrorKind::OutOfMemory => "not read to its end: its compression window needs too much memory, \
            as with `zstd --long`. Unpack it first."
            .into(),
        ErrorKind::TimedOut => "not read to its end: time ran out. Unpack it, or raise the plugin's `timeout`.".into(),
        _ => {
            // Some decoders go on to print their own structures.
            let cause = error.to_string();
            format!(
                "the compressed data is truncated or corrupt ({}).",
                cause.split(['(', '{']).next().unwrap_or_default().trim()
            )
        }
    }
}
