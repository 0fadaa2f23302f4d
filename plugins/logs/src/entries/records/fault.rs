//! Why the records of an input may not be all that it holds.

use std::{error, fmt, io};

/// Lines count from 0 here, and from 1 in the message.
#[derive(Debug)]
pub enum Fault {
    Io(io::Error),
    /// The input ended inside the JSON array, or the object round it, that starts on this line.
    UnclosedArray {
        line: u64,
    },
    /// The input ended inside the JSON element that starts on this line.
    UnclosedElement {
        line: u64,
    },
    InvalidJson {
        line: u64,
    },
    /// A CSV cell's quote was not closed, or not within `limit` bytes.
    UnclosedQuote {
        line: u64,
        limit: usize,
    },
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const REMEDY: &str = "Wait until it is written, or export it again";
        match self {
            Self::Io(error) => error.fmt(out),
            Self::UnclosedArray { line } => {
                write!(out, "the JSON that starts on line {} never ends, so records may be missing. {REMEDY}", line + 1)
            }
            Self::UnclosedElement { line } => write!(
                out,
                "the JSON element that starts on line {} never ends, so records may be missing. {REMEDY}",
                line + 1
            ),
            Self::InvalidJson { line } => write!(
                out,
                "the JSON that starts on line {} is invalid, so records there may be misread. Fix it, or export it again",
                line + 1
            ),
            Self::UnclosedQuote { line, limit } => {
                write!(
                    out,
                    "the row on line {} has a quote that is not closed at the end of a cell within ",
                    line + 1
                )?;
                match limit >> 20 {
                    0 => write!(out, "{limit} bytes")?,
                    mebibytes => write!(out, "{mebibytes} MiB")?,
                }
                write!(out, ", so the row was ended with its line. Close the quote, and double any quote inside a cell")
            }
        }
    }
}

impl error::Error for Fault {}
