//! Splits the input into lines of bounded length.

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use super::streams::Input;

pub const MAX_LINE_BYTES: usize = 16 << 20;
const BUFFER_BYTES: usize = 64 << 10;
/// How much of each end of an overlong line is kept, to look for its id.
const END_BYTES: usize = 256;

pub enum Line<'a> {
    Whole(&'a [u8]),
    TooLong { head: &'a [u8], tail: &'a [u8] },
}

pub struct Inbox {
    reader: BufReader<Input>,
    line: Vec<u8>,
    is_too_long: bool,
    is_handed_out: bool,
    has_ended: bool,
}

impl Inbox {
    pub fn new(input: Input) -> Self {
        let reader = BufReader::with_capacity(BUFFER_BYTES, input);
        Self { reader, line: Vec::new(), is_too_long: false, is_handed_out: false, has_ended: false }
    }

    /// Safe to cancel. The last line needs no line break.
    pub async fn next_line(&mut self) -> Option<Line<'_>> {
        if std::mem::take(&mut self.is_handed_out) {
            self.line.clear();
            self.line.shrink_to(BUFFER_BYTES);
            self.is_too_long = false;
        }
        while !self.has_ended && self.line.last() != Some(&b'\n') {
            if self.line.len() > MAX_LINE_BYTES {
                self.is_too_long = true;
                self.line.drain(END_BYTES..self.line.len() - END_BYTES);
            }
            let room = MAX_LINE_BYTES + 1 - self.line.len();
            let read = (&mut self.reader).take(room as u64).read_until(b'\n', &mut self.line).await;
            self.has_ended = !matches!(read, Ok(1..));
        }
        self.is_handed_out = true;
        if self.is_too_long {
            return Some(Line::TooLong {
                head: &self.line[..END_BYTES],
                tail: &self.line[self.line.len() - END_BYTES..],
            });
        }
        (!self.line.is_empty()).then_some(Line::Whole(&self.line))
    }
}
