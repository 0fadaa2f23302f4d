//! A container's output as Docker and containerd store it.

use std::fmt::{self, Write};

use fastrand::Rng;

use super::shop::Event;
use super::time::Time;

/// Both runtimes split a longer line.
const FRAGMENT_BYTES: usize = 16 << 10;

/// A runtime stamps each line as it reads it, a little after the program did.
#[derive(Default)]
pub struct Runtime {
    now: Time,
}

impl Runtime {
    /// Docker's json-file driver. Only the last fragment of a line ends in `\n`, and all have one time.
    pub fn docker(&mut self, out: &mut String, event: &Event, output: &str, random: &mut Rng) -> fmt::Result {
        for line in output.split_inclusive('\n') {
            let time = self.advance(event, random).rfc_3339_nano();
            for fragment in line.as_bytes().chunks(FRAGMENT_BYTES) {
                out.push_str(r#"{"log":""#);
                escape_as_docker(out, fragment)?;
                writeln!(out, r#"","stream":"{}","time":"{time}"}}"#, stream(event))?;
            }
        }
        Ok(())
    }

    /// The CRI format. Every fragment of a line but the last has the tag `P`.
    pub fn cri(&mut self, out: &mut String, event: &Event, output: &str, random: &mut Rng) -> fmt::Result {
        for mut line in output.lines() {
            while !line.is_empty() {
                let (fragment, rest) = line.split_at(line.len().min(FRAGMENT_BYTES));
                let tag = if rest.is_empty() { 'F' } else { 'P' };
                writeln!(out, "{} {} {tag} {fragment}", self.advance(event, random).rfc_3339_nano(), stream(event))?;
                line = rest;
            }
        }
        Ok(())
    }

    fn advance(&mut self, event: &Event, random: &mut Rng) -> Time {
        self.now = self.now.max(event.time).plus_nanoseconds(random.u64(2_000..40_000));
        self.now
    }
}

fn stream(event: &Event) -> &'static str {
    if event.is_error() { "stderr" } else { "stdout" }
}

/// Docker's encoder has no short form for a tab, and escapes what is special in HTML.
fn escape_as_docker(out: &mut String, ascii: &[u8]) -> fmt::Result {
    for &byte in ascii {
        match byte {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            b'\n' => out.push_str("\\n"),
            ..b' ' | b'<' | b'>' | b'&' => write!(out, "\\u{byte:04x}")?,
            _ => out.push(char::from(byte)),
        }
    }
    Ok(())
}
