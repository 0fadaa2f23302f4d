//! The body of a container's logs: frames, or plain lines if the container has a TTY.
//!
//! A frame's header is its stream's number, three zeros and a length. The list does not say which containers have a
//! TTY, but a plain line starts with a stamp's first digit.

use std::io::{self, BufRead, Read};

use memchr::memmem;

use crate::sources::streams::{Channel, Fault, LONGEST_LINE, Line, quote, read_text_line};
use crate::time::{self, MINUTE};

const STDERR: u8 = 2;
/// The engine's own report of a fault.
const SYSTEM_ERROR: u8 = 3;
/// A shorter line is not split, and a stamp in it is the program's.
const SHORTEST_SPLIT: usize = 1024;

pub fn read(body: &mut dyn BufRead, line: &mut Line) -> Result<bool, Fault> {
    if body.fill_buf()?.first().is_some_and(|first| *first <= SYSTEM_ERROR) {
        return read_frame(body, line).map(|()| true);
    }
    let Some(stamp_length) = read_text_line(body, line)? else { return Ok(false) };
    if line.text.len() >= SHORTEST_SPLIT {
        join_parts(line, stamp_length);
    }
    Ok(true)
}

fn read_frame(body: &mut dyn BufRead, line: &mut Line) -> Result<(), Fault> {
    let mut header = [0; 8];
    body.read_exact(&mut header)?;
    let [stream, _, _, _, length @ ..] = header;
    let mut payload = body.take(u32::from_be_bytes(length).into());
    line.text.clear();
    payload.by_ref().take(LONGEST_LINE as u64).read_to_end(&mut line.text)?;
    let cut = io::copy(&mut payload, &mut io::sink())?;
    if payload.limit() > 0 {
        return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
    }
    if stream == SYSTEM_ERROR || line.take_stamp().is_none() {
        return Err(Fault::Reported(quote(&line.text)));
    }
    line.channel = if stream == STDERR { Channel::Stderr } else { Channel::Stdout };
    line.is_partial = line.text.pop_if(|byte| *byte == b'\n').is_none() && cut == 0;
    Ok(())
}

/// The engine stamps each part of a long line, and with no frames the stamps land in its text.
fn join_parts(line: &mut Line, stamp_length: usize) {
    let text = &line.text;
    let is_parts_stamp = |start: usize| {
        let stamp = text.get(start..=start + stamp_length).and_then(|stamp| stamp.strip_suffix(b" "));
        stamp.and_then(time::parse).is_some_and(|time| (0..MINUTE).contains(&time.saturating_sub(line.time)))
    };
    let mut joined = Vec::with_capacity(text.len());
    let mut copied = 0;
    let year = format!("{}-", time::to_timestamp(line.time).strftime("%Y"));
    for start in memmem::find_iter(text, &year) {
        if start > copied && is_parts_stamp(start) {
            joined.extend_from_slice(&text[copied..start]);
            copied = start + stamp_length + 1;
        }
    }
    joined.extend_from_slice(&text[copied..]);
    line.text = joined;
}
