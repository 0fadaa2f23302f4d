//! What the start of a file's text says about whether it is a log.

use super::kind::Kind;
use super::left_out::Omission;
use super::words::Words;
use crate::entries::records::Framing;
use crate::entries::trim;
use crate::format::{Depth, Line, Parser, decode};

/// How much of the start tells text from binary data.
const BINARY_SAMPLE: usize = 4096;
const MOST_LINES: usize = 64;

/// Exported logs have a key or a column with such a name. Other tables with times seldom do.
static EXPORT_KEYS: Words = Words::new(
    "level lvl loglevel levelname severity severitytext message msg textpayload jsonpayload log logs line timestamp \
    timegenerated eventtime raw",
);
/// Keys of times that are written as numbers.
static EPOCH_KEYS: Words = Words::new("timestamp time ts timeunixnano");

#[derive(Clone, PartialEq)]
pub enum Content {
    /// Most of its lines have times.
    Stamped,
    /// It has some entries, or is a table of them.
    LogLike,
    OtherText,
    /// Binary data in no known format.
    Binary,
    /// Data that may well hold a log, but cannot be read.
    Unreadable(Omission),
}

impl Content {
    /// Tells only text from binary data. For a file that is taken for a log, nothing more matters.
    pub fn of_likely_log(sample: &[u8], parser: &mut Parser) -> Self {
        let start = &sample[..sample.len().min(BINARY_SAMPLE)];
        if !looks_binary(start) || start.split(|byte| *byte == b'\n').any(|line| is_entry(line, parser)) {
            return Self::OtherText;
        }
        match start {
            [4, 0x22, 0x4d, 0x18, ..]
            | [0x1f, 0x9d, ..]
            | [0x5d, 0, 0, ..]
            | [b'L', b'Z', b'I', b'P', ..]
            | [0x89, b'L', b'Z', b'O', ..]
            | [b'7', b'z', 0xbc, 0xaf, ..]
            | [b'R', b'a', b'r', b'!', ..] => Self::Unreadable(Omission::UnsupportedCompression),
            [b'L', b'P', b'K', b'S', ..] => Self::Unreadable(Omission::Journal),
            [b'E', b'l', b'f', b'F', b'i', b'l', b'e', ..] => Self::Unreadable(Omission::EventLog),
            [1..=255, 0, 1..=255, 0, 1..=255, 0, 1..=255, 0, ..]
            | [0, 1..=255, 0, 1..=255, 0, 1..=255, 0, 1..=255, ..] => Self::Unreadable(Omission::Utf16),
            _ => Self::Binary,
        }
    }

    pub fn of(sample: &[u8], framing: Option<&Framing>, parser: &mut Parser) -> Self {
        let content = Self::of_likely_log(sample, parser);
        if content != Self::OtherText || sample.starts_with(b"#!") {
            return content;
        }
        // An indented line may be part of a stack trace, and says nothing either way.
        let lines = sample.split(|byte| matches!(byte, b'\n' | b'\r'));
        let lines: Vec<&[u8]> = lines
            .filter(|line| line.first().is_some_and(|byte| !byte.is_ascii_whitespace()))
            .take(MOST_LINES)
            .collect();
        // Any data may have times, such as the expiry of a token.
        let is_data = sample.starts_with(b"{") || matches!(framing, Some(Framing::JsonArray(_) | Framing::Table(_)));
        if is_data && !is_export(sample) {
            return Self::OtherText;
        }
        let stamped = lines.iter().filter(|line| has_time_of_day(line) || is_dated(line, parser)).count();
        if stamped * 2 > lines.len() {
            return Self::Stamped;
        }
        let entries = lines.iter().filter(|line| has_time_of_day(line) || is_entry(line, parser)).count();
        let starts_with_entry = lines.first().is_some_and(|line| is_entry(line, parser));
        if starts_with_entry || entries * 5 > lines.len() || is_export(sample) {
            Self::LogLike
        } else {
            Self::OtherText
        }
    }

    /// An error means that a file of this kind is not read.
    pub fn judge(&self, kind: Kind) -> Result<(), Omission> {
        match (self, kind) {
            (Self::Stamped, _) => Ok(()),
            (_, Kind::ProbablySource) => Err(Omission::Source),
            (Self::Unreadable(omission), _) => Err(omission.clone()),
            (Self::Binary, Kind::Log) => Err(Omission::BinaryLog),
            (Self::Binary, _) => Err(Omission::Binary),
            (Self::OtherText, Kind::Unknown) => Err(Omission::NoEntries),
            (Self::OtherText | Self::LogLike, _) => Ok(()),
        }
    }
}

/// The sample with line feeds, if its lines end in a carriage return alone.
/// A progress bar has those too, but no entries after them.
pub fn from_cr_endings(sample: &[u8], parser: &mut Parser) -> Option<Vec<u8>> {
    if sample.contains(&b'\n') || !sample.contains(&b'\r') {
        return None;
    }
    let text: Vec<u8> = sample.iter().map(|byte| if *byte == b'\r' { b'\n' } else { *byte }).collect();
    let has_entries = text.split(|byte| *byte == b'\n').skip(1).any(|line| is_entry(line, parser));
    (has_entries || trim(sample).starts_with(b"{") || Framing::of(&text).is_some()).then_some(text)
}

fn is_entry(line: &[u8], parser: &mut Parser) -> bool {
    !matches!(parser.classify(trim(line), Depth::Time), Line::Other)
}

fn is_dated(line: &[u8], parser: &mut Parser) -> bool {
    matches!(parser.classify(trim(line), Depth::Time), Line::Head(head) if head.is_dated())
}

/// It needs no known layout, so that a log in an unknown one is still read.
fn has_time_of_day(text: &[u8]) -> bool {
    text.windows(7)
        .any(|window| matches!(window, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']))
}

/// Whether it is JSON or a table that has times, and keys as a log has.
fn is_export(sample: &[u8]) -> bool {
    let words = || sample.split(|byte| !byte.is_ascii_alphanumeric()).filter_map(|word| str::from_utf8(word).ok());
    let is_epoch = |word: &str| matches!(word.len(), 10 | 13 | 16 | 19) && word.parse::<u64>().is_ok();
    let has_epoch = || words().any(is_epoch) && words().any(|word| EPOCH_KEYS.has(word));
    (has_time_of_day(sample) || has_epoch()) && words().any(|word| EXPORT_KEYS.has(word))
}

/// A log may hold stray control bytes, or a run of NULs left by a crash, but not many of either.
fn looks_binary(sample: &[u8]) -> bool {
    let is_control = |byte: u8| byte < b' ' && !byte.is_ascii_whitespace() && byte != decode::ESCAPE;
    let runs = sample.chunk_by(|a, b| *a == 0 && *b == 0).filter(|run| is_control(run[0])).count();
    let text = sample.iter().filter(|byte| **byte != 0).count();
    runs >= 4 && runs * 20 > text
}
