//! The lines that AWS Lambda writes round each call: `START RequestId: ...`

use super::{Candidate, Format, Lead, Traits};
use crate::bytes::contains;
use crate::format::{Head, Line, Span};
use crate::level::Level;

pub const TRAITS: Traits = Traits { expects_stamp: false, ..Traits::new("lambda", Lead::Word) };

const STARTS: [&[u8]; 9] = [
    b"START RequestId: ",
    b"END RequestId: ",
    b"REPORT RequestId: ",
    b"RequestId: ",
    b"XRAY TraceId: ",
    b"INIT_START ",
    b"INIT_REPORT ",
    b"RESTORE_START ",
    b"RESTORE_REPORT ",
];
const FAILURES: [&[u8]; 3] = [b"Status: error", b"Status: timeout", b" Error: "];

pub fn read(candidate: &mut Candidate) -> Option<Line> {
    let line = candidate.line;
    let start = STARTS.iter().find(|start| line.starts_with(start))?;
    let level = match FAILURES.iter().any(|failure| contains(line, failure)) {
        true => Level::Error,
        // Other programs print a request's id under an error.
        false if *start == b"RequestId: " => return None,
        false => Level::Info,
    };
    Some(Line::Head(Head { level: Some(level), ..Head::new(Format::Lambda, Span::rest(line, 0)) }))
}
