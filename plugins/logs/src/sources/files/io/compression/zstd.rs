//! Every frame of a zstd file. The library's own reader stops after the first.

use std::io::{self, BufRead, ErrorKind, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

/// An empty last block, and room for a checksum.
const END_OF_FRAME: [u8; 7] = [1, 0, 0, 0, 0, 0, 0];

pub struct Frames<R> {
    input: R,
    decoder: FrameDecoder,
    most_held: u64,
    /// What is returned once the text before it has been read.
    fault: Option<io::Error>,
}

impl<R: BufRead> Frames<R> {
    pub fn new(input: R, most_held: u64) -> Self {
        Self { input, decoder: FrameDecoder::new(), most_held, fault: None }
    }

    fn start_frame(&mut self) -> io::Result<()> {
        let mut header = Recorded { input: &mut self.input, bytes: Vec::new() };
        self.decoder.set_max_window_size(self.most_held);
        match self.decoder.reset(&mut header) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                let skipped = io::copy(&mut self.input.by_ref().take(length.into()), &mut io::sink())?;
                if skipped < length.into() { Err(ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
            }
            Err(FrameDecoderError::WindowSizeTooBig { .. }) => {
                let header = header.bytes;
                self.start_wide_frame(&header)
            }
            started => started.map_err(io::Error::other),
        }
    }

    /// `zstd --long` asks for a window of 128 MiB, however short the text. As much as fits is read.
    fn start_wide_frame(&mut self, header: &[u8]) -> io::Result<()> {
        // A new decoder grows with the text. A used one allocates the whole window at once.
        self.decoder = FrameDecoder::new();
        self.decoder.set_max_window_size(u64::MAX);
        self.decoder.reset(header).map_err(io::Error::other)?;
        self.decode(BlockDecodingStrategy::UptoBytes(self.most_held as usize))?;
        if self.decoder.is_finished() { Ok(()) } else { Err(ErrorKind::OutOfMemory.into()) }
    }

    fn decode(&mut self, amount: BlockDecodingStrategy) -> io::Result<()> {
        self.decoder.decode_blocks(&mut self.input, amount).map_err(io::Error::other)?;
        Ok(())
    }

    /// The decoder holds back a window of text until its frame ends, so the frame is ended for it.
    fn stop(&mut self, fault: io::Error) {
        if !self.decoder.is_finished() {
            // If this fails too, less text comes before the fault.
            let _ = self.decoder.decode_blocks(&END_OF_FRAME[..], BlockDecodingStrategy::All);
        }
        self.fault = Some(fault);
    }
}

impl<R: BufRead> Read for Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoder.can_collect() == 0 {
            if let Some(fault) = self.fault.take() {
                return Err(fault);
            }
            let step = if !self.decoder.is_finished() {
                self.decode(BlockDecodingStrategy::UptoBlocks(1))
            } else if self.input.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.start_frame()
            };
            if let Err(fault) = step {
                self.stop(fault);
            }
        }
        self.decoder.read(buffer)
    }
}

/// Keeps a copy of what is read.
struct Recorded<R> {
    input: R,
    bytes: Vec<u8>,
}

impl<R: Read> Read for Recorded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}
