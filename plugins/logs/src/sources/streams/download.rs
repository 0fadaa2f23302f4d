//! A stream's lines from a server. A long one takes several requests, since Cubby limits the size of a response.

use std::io::{self, BufRead, Read};
use std::rc::Rc;
use std::time::{Duration, Instant};

use cubby_sdk::http::{Pending, Request, Streaming};

use super::api::{self, Api, ApiError};
use super::{Channel, Gap, LONGEST_LINE, Line, Lines};
use crate::query::Window;
use crate::time::{self, Nanos, SECOND};

/// With no window, only so many of the last lines are read, so that a huge log still gives its newest.
const TAIL: u64 = 200_000;
/// A runtime stores a line longer than this in parts, which a kubelet counts apart and then joins.
const PART_BYTES: u64 = 8192;
/// With the longest line after it, this is under Cubby's limit of 64 MiB.
const RESPONSE_BYTES: u64 = 47 << 20;

/// How one kind of server is asked for a log, and how it answers.
#[derive(Clone, Copy)]
pub struct Endpoint {
    pub request: fn(api: &Api, address: &str, window: Window, tail: Option<u64>) -> Request,
    /// Reads a line, unless the body has ended.
    pub read: fn(body: &mut dyn BufRead, line: &mut Line) -> Result<bool, Fault>,
    /// Whether it may be asked for only the last lines.
    pub has_tail: bool,
    /// The statuses that it would give again.
    pub lasting: &'static [u16],
    /// What a status means for the user.
    pub explain: fn(status: u16) -> &'static str,
}

/// Why a body was not read to its end.
pub enum Fault {
    Io(io::Error),
    /// The server wrote this in place of a line.
    Reported(String),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

enum Stage {
    Sent(Result<Pending, ApiError>),
    Reading(Streaming),
    Ended,
}

pub struct Download {
    api: Rc<Api>,
    endpoint: Endpoint,
    address: String,
    window: Window,
    is_tail: bool,
    stage: Stage,
    until: Instant,
    gaps: Vec<Gap>,
    /// When the first and the latest line were logged.
    span: Option<(Nanos, Nanos)>,
    stored_lines: u64,
    response: Progress,
}

/// How far the present response has come.
#[derive(Default)]
struct Progress {
    bytes: u64,
    /// The second of its first line.
    first_second: Option<Nanos>,
    /// The latest second, and how many lines it has had in that. The next response starts there.
    second: Nanos,
    in_second: u64,
    /// How many lines it repeats of the response before.
    repeated: u64,
}

impl Download {
    pub fn start(api: &Rc<Api>, endpoint: Endpoint, address: &str, window: Window) -> Self {
        let is_tail = endpoint.has_tail && !window.is_set();
        let tail = is_tail.then_some(TAIL + TAIL / 100);
        Self {
            stage: Stage::Sent(api.start(&(endpoint.request)(api, address, window, tail))),
            api: api.clone(),
            endpoint,
            address: address.into(),
            window,
            is_tail,
            until: Instant::now(),
            gaps: Vec::new(),
            span: None,
            stored_lines: 0,
            response: Progress::default(),
        }
    }

    fn time_left(&self) -> Duration {
        self.until.saturating_duration_since(Instant::now())
    }

    fn stop(&mut self, cause: &str) {
        let reason = match self.span {
            Some((_, latest)) => format!("not read past {}. {cause}", time::show(latest)),
            None => format!("not read. {cause}"),
        };
        self.gaps.push(Gap::new(reason));
    }

    fn fail(&mut self, error: &ApiError) {
        match error {
            ApiError::Refused { status, .. } => {
                let reason = format!("{} {error}", (self.endpoint.explain)(*status));
                self.gaps.push(Gap { is_refusal: self.endpoint.lasting.contains(status), ..Gap::new(reason) });
            }
            ApiError::Failed(_) if self.time_left().is_zero() => self.stop(super::report::OUT_OF_TIME),
            _ => self.stop(&error.to_string()),
        }
    }

    fn fail_in_body(&mut self, fault: Fault) {
        match fault {
            Fault::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                self.stop("The server's stream ended in the middle of a line. Ask again.");
            }
            Fault::Io(error) => self.fail(&ApiError::Failed(error.to_string())),
            Fault::Reported(words) => self.stop(&format!("The server said: {words}.")),
        }
    }

    /// Asks for the rest, from the start of the latest second.
    fn resume(&mut self) {
        let Progress { first_second, second, in_second, .. } = self.response;
        if first_second == Some(second) {
            return self.stop("It logged more in one second than a response may hold.");
        }
        let rest = Window { start: Some(second), ..self.window };
        self.stage = Stage::Sent(self.api.start(&(self.endpoint.request)(&self.api, &self.address, rest, None)));
        self.response = Progress { repeated: in_second, ..Progress::default() };
    }

    /// Counts a line, and says whether it is new.
    fn count(&mut self, line: &Line) -> bool {
        let response = &mut self.response;
        let second = line.time - line.time.rem_euclid(SECOND);
        let first_second = *response.first_second.get_or_insert(second);
        // The stamp and the frame are in the response too.
        response.bytes += line.text.len() as u64 + 48;
        if second > response.second {
            response.second = second;
            response.in_second = 0;
        }
        response.in_second += u64::from(second == response.second);
        if response.repeated > 0 && second <= first_second {
            response.repeated -= u64::from(second == first_second);
            return false;
        }
        time::widen(&mut self.span, (line.time, line.time));
        self.stored_lines += 1 + line.text.len() as u64 / PART_BYTES;
        true
    }
}

impl Lines for Download {
    fn allow(&mut self, time: Duration) {
        self.until = Instant::now() + time;
    }

    fn next(&mut self, line: &mut Line) -> bool {
        loop {
            if let Stage::Reading(body) = &mut self.stage
                && self.response.bytes < RESPONSE_BYTES
            {
                match (self.endpoint.read)(body, line) {
                    // A kubelet cannot be told where to stop.
                    Ok(true) if self.window.end.is_some_and(|end| line.time >= end) => {}
                    Ok(true) if self.count(line) => return true,
                    Ok(true) => continue,
                    Ok(false) => {}
                    Err(fault) => self.fail_in_body(fault),
                }
                self.stage = Stage::Ended;
            }
            match std::mem::replace(&mut self.stage, Stage::Ended) {
                Stage::Ended => return false,
                Stage::Reading(_) => self.resume(),
                Stage::Sent(sent) => match sent.and_then(|pending| api::accept(pending, self.time_left())) {
                    Ok(body) => self.stage = Stage::Reading(body),
                    Err(error) => self.fail(&error),
                },
            }
        }
    }

    fn gaps(&self) -> Vec<Gap> {
        let mut gaps = self.gaps.clone();
        if let Some((first, _)) = self.span.filter(|_| self.is_tail && self.stored_lines >= TAIL) {
            gaps.push(Gap::new(format!(
                "not read before {}. With no window, only a log's last {TAIL} lines are. Pass `start` or `time_range`.",
                time::show(first)
            )));
        }
        gaps
    }
}

/// Reads `STAMP text` and a line feed. Gives the stamp's length, unless the body has ended.
pub fn read_text_line(body: &mut dyn BufRead, line: &mut Line) -> Result<Option<usize>, Fault> {
    line.text.clear();
    line.channel = Channel::Stdout;
    line.is_partial = false;
    let length = body.take(LONGEST_LINE as u64).read_until(b'\n', &mut line.text)?;
    if length == 0 {
        return Ok(None);
    }
    if line.text.pop_if(|byte| *byte == b'\n').is_none() && length == LONGEST_LINE {
        body.skip_until(b'\n')?;
    }
    line.take_stamp().map(Some).ok_or_else(|| Fault::Reported(api::quote(&line.text)))
}
