//! A file as UTF-8 bytes, whatever it is compressed with or encoded in.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use cubby_sdk::fs::File;
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::entries::{Input, Sizes};
use crate::time::{self, Nanos};

/// How much of a file's start tells whether it is still the same file.
const MARK_LENGTH: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
}

/// A file as it was when the call began. Bytes that were added since are not read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogFile {
    pub path: String,
    /// The service of the entries that name none.
    pub service: String,
    /// Other names that select the entries that name no service, such as the file's own stem.
    pub aliases: Vec<String>,
    /// The folders between the file and its grant. Each selects all of its entries.
    pub folders: Vec<String>,
    pub size: u64,
    pub modified: Nanos,
    /// Unlike `modified`, a program that rewrites the file cannot set this back.
    pub changed: Nanos,
    pub compression: Compression,
    /// The encoding's name, unless it is UTF-8.
    pub encoding: Option<String>,
    /// Whether its lines end in a carriage return alone.
    pub has_cr_endings: bool,
    /// A hash of the first bytes on disk.
    pub mark: u64,
    /// A hash of the first line, which outlives renaming and compression.
    pub id: u32,
    /// Tells apart files with the same `id`.
    pub twin: u32,
}

pub enum OpenError {
    /// It was rotated, truncated or rewritten after it was listed.
    Changed,
    Io(io::Error),
}

impl From<io::Error> for OpenError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::NotFound { Self::Changed } else { Self::Io(error) }
    }
}

impl LogFile {
    /// Whether offsets in the text are offsets on disk, so that reading can start anywhere.
    pub fn is_seekable(&self) -> bool {
        self.compression == Compression::None && self.encoding.is_none()
    }

    /// Whether a fault in a piece may come from its small share of memory, so that the call should try itself.
    pub fn may_need_much_memory(&self) -> bool {
        self.compression == Compression::Zstd
    }

    /// Why reading stopped, as the reason in `skipped`.
    pub fn describe(&self, error: &io::Error) -> String {
        match self.compression {
            Compression::None => format!("the read failed ({error})."),
            _ => format!("the compressed data is truncated or corrupt ({error})."),
        }
    }

    /// Sorts files into the order in which they are best read. If time runs out, it is the old and
    /// the compressed files that go unread.
    pub fn reading_order(&self) -> impl Ord + use<> {
        (!self.is_seekable(), std::cmp::Reverse(self.modified))
    }

    /// Fills in `size`, `changed`, `mark`, `compression` and `encoding`, and returns the start of the text.
    pub fn inspect(&mut self, encoding: Option<&'static Encoding>, sizes: Sizes) -> io::Result<Vec<u8>> {
        let file = File::open(&self.path)?;
        self.changed = time::from_system(file.changed());
        self.size = file.size()?;
        let start = self.start_of(&file)?;
        self.mark = xxh3_64(&start);
        self.compression = match start[..] {
            [0x1f, 0x8b, ..] => Compression::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Compression::Zstd,
            _ => Compression::None,
        };
        let mut sample = Vec::new();
        // A fault in the compressed data is met again, and reported, when the file is read.
        let _ = self.decompress(file, 0, sizes).take(4096).read_to_end(&mut sample);
        let encoding =
            Encoding::for_bom(&sample).map(|(encoding, _)| encoding).or(encoding).filter(|encoding| *encoding != UTF_8);
        self.encoding = encoding.map(|encoding| encoding.name().to_owned());
        Ok(encoding.map(|encoding| encoding.decode(&sample).0.as_bytes().to_vec()).unwrap_or(sample))
    }

    fn start_of(&self, file: &File) -> io::Result<Vec<u8>> {
        file.read_at(0, self.size.min(MARK_LENGTH) as usize)
    }

    /// `offset` is 0 unless the file is seekable.
    pub fn open(&self, offset: u64, sizes: Sizes) -> Result<Box<dyn Input>, OpenError> {
        let mut file = File::open(&self.path)?;
        if file.size()? < self.size || xxh3_64(&self.start_of(&file)?) != self.mark {
            return Err(OpenError::Changed);
        }
        file.seek(SeekFrom::Start(offset))?;
        let bytes = self.decompress(file, offset, sizes);
        let text = match self.encoding.as_ref().and_then(|name| Encoding::for_label(name.as_bytes())) {
            None => bytes,
            encoding => buffered(DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).build(bytes)),
        };
        Ok(if self.has_cr_endings { buffered(CrToLf(text)) } else { text })
    }

    fn decompress(&self, file: File, offset: u64, sizes: Sizes) -> Box<dyn Input> {
        let input = file.take(self.size.saturating_sub(offset));
        match self.compression {
            Compression::None => Box::new(input),
            Compression::Gzip => buffered(MultiGzDecoder::new(input)),
            Compression::Zstd => {
                let mut decoder = FrameDecoder::new();
                decoder.set_max_window_size(sizes.zstd_window);
                buffered(ZstdFrames { input, decoder })
            }
        }
    }
}

fn buffered(reader: impl Read + 'static) -> Box<dyn Input> {
    Box::new(BufReader::with_capacity(32 * 1024, reader))
}

struct CrToLf<R>(R);

impl<R: Read> Read for CrToLf<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        buffer[..length].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        Ok(length)
    }
}

/// Every frame of a zstd file. The library's own reader stops after the first.
struct ZstdFrames<R> {
    input: R,
    decoder: FrameDecoder,
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoder.can_collect() == 0 {
            if !self.decoder.is_finished() {
                self.decoder
                    .decode_blocks(&mut self.input, BlockDecodingStrategy::UptoBlocks(1))
                    .map_err(io::Error::other)?;
            } else if self.input.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                match self.decoder.reset(&mut self.input) {
                    Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                        length, ..
                    })) => {
                        io::copy(&mut self.input.by_ref().take(length.into()), &mut io::sink())?;
                    }
                    started => started.map_err(io::Error::other)?,
                }
            }
        }
        self.decoder.read(buffer)
    }
}
