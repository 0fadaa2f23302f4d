//! Lines made of keys and values, in JSON or logfmt. [`role`] knows what each logger calls things.

use super::json::{self, Kind, Member};
use super::{Clock, Depth, Format, Head, Line, Span, Time, logfmt, wrapper};
use crate::level::Level;

/// A `Maybe` key is used only when the line has no surer one, as it has other uses too.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Time,
    MaybeTime,
    Level,
    MaybeLevel,
    OtelLevel,
    Status,
    Request,
    Service,
    MaybeService,
    /// The service in pino and bunyan, but the logger elsewhere.
    Name,
    Message,
    MaybeMessage,
    /// An object that may hold one of the others.
    Group,
    None,
}

#[inline(always)]
fn role(key: &[u8]) -> Role {
    match key {
        b"time" | b"timestamp" | b"ts" | b"@timestamp" | b"@t" | b"Timestamp" | b"asctime" => Role::Time,
        b"__REALTIME_TIMESTAMP" | b"timeMillis" | b"time_local" | b"time_iso8601" | b"Time" => Role::Time,
        b"t" | b"date" | b"datetime" | b"eventTime" | b"created" | b"instant" | b"start_time" => Role::MaybeTime,
        b"level" | b"severity" | b"lvl" | b"log.level" | b"@l" | b"@level" | b"levelname" | b"PRIORITY" => Role::Level,
        b"loglevel" | b"logLevel" | b"log_level" | b"LogLevel" | b"Level" | b"level_name" => Role::Level,
        b"severityText" | b"severity_text" | b"SeverityText" | b"error_severity" => Role::Level,
        b"s" | b"at" => Role::MaybeLevel,
        b"severityNumber" | b"severity_number" | b"SeverityNumber" => Role::OtelLevel,
        b"status" | b"status_code" | b"response_code" => Role::Status,
        b"request" | b"method" | b"request_method" | b"request_uri" => Role::Request,
        b"service" | b"service.name" | b"service_name" | b"serviceName" | b"ServiceName" | b"Service" => Role::Service,
        b"svc" | b"SYSLOG_IDENTIFIER" => Role::Service,
        b"app" | b"app_name" | b"appName" | b"appname" | b"application" | b"Application" => Role::MaybeService,
        b"_SYSTEMD_UNIT" | b"container_name" | b"dd.service" => Role::MaybeService,
        b"name" => Role::Name,
        b"msg" | b"message" | b"@m" | b"@message" | b"MESSAGE" | b"Message" | b"RenderedMessage" => Role::Message,
        b"@mt" | b"MessageTemplate" | b"event" | b"body" | b"Body" | b"log" | b"text" => Role::MaybeMessage,
        b"short_message" | b"textPayload" => Role::MaybeMessage,
        b"fields" | b"resource" | b"kubernetes" | b"Properties" => Role::Group,
        _ => Role::None,
    }
}

struct Record<'a> {
    line: &'a [u8],
    head: Head,
    maybe_time: Option<(Time, Span)>,
    maybe_level: Option<(Level, Span)>,
    status: Option<Level>,
    is_request: bool,
    maybe_service: Span,
    name: Span,
    maybe_message: Span,
}

impl<'a> Record<'a> {
    #[inline(always)]
    fn new(line: &'a [u8], format: Format) -> Self {
        let nowhere = Span::default();
        Self {
            line,
            head: Head::new(format, nowhere),
            maybe_time: None,
            maybe_level: None,
            status: None,
            is_request: false,
            maybe_service: nowhere,
            name: nowhere,
            maybe_message: nowhere,
        }
    }

    /// Takes members until no later one could change the answer. The first of each role wins.
    #[inline(always)]
    fn take_all(&mut self, members: impl Iterator<Item = Member>, clock: &mut Clock, depth: Depth) {
        for member in members {
            let role = role(member.key.of(self.line));
            match member.kind {
                _ if role == Role::None => continue,
                Kind::Array => continue,
                Kind::Object => self.take_nested(role, member, clock),
                _ => self.take(role, member, clock),
            }
            let Head { time, level, service, body, .. } = &self.head;
            if time.is_some() && (depth == Depth::Time || level.is_some() && !service.is_empty() && !body.is_empty()) {
                return;
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, role: Role, member: Member, clock: &mut Clock) {
        let (at, value) = (member.value, member.value.of(self.line));
        let is_text = member.kind == Kind::Quoted || self.head.format == Format::Logfmt;
        let keep_first = |span: &mut Span| *span = if span.is_empty() && is_text { at } else { *span };
        let head = &mut self.head;
        match role {
            Role::Time if head.time.is_none() => (head.time, head.time_at) = (clock.read_field(value), at),
            Role::Level if head.level.is_none() => (head.level, head.level_at) = (Level::from_field(value), at),
            Role::Service => keep_first(&mut head.service),
            Role::Message => keep_first(&mut head.body),
            Role::MaybeService => keep_first(&mut self.maybe_service),
            Role::Name => keep_first(&mut self.name),
            Role::MaybeMessage => keep_first(&mut self.maybe_message),
            Role::Request => self.is_request = true,
            Role::MaybeTime | Role::MaybeLevel | Role::OtelLevel | Role::Status => self.take_doubtful(role, at, clock),
            _ => {}
        }
    }

    fn take_doubtful(&mut self, role: Role, at: Span, clock: &mut Clock) {
        let value = at.of(self.line);
        let level = match role {
            Role::MaybeTime if self.head.time.is_none() && self.maybe_time.is_none() => {
                self.maybe_time = clock.read_field(value).map(|time| (time, at));
                None
            }
            Role::MaybeTime => None,
            _ if self.head.level.is_some() => None,
            Role::OtelLevel => str::from_utf8(value).ok().and_then(|text| Level::from_otel_number(text.parse().ok()?)),
            Role::Status => {
                self.status = Level::from_http_status(value);
                Level::from_word(value)
            }
            _ => Level::from_field(value).filter(|_| !value.iter().all(u8::is_ascii_digit)),
        };
        self.maybe_level = self.maybe_level.or(level.map(|level| (level, at)));
    }

    fn take_nested(&mut self, outer: Role, group: Member, clock: &mut Clock) {
        for member in json::members(self.line, group.value.range().start) {
            let role = match (outer, member.key.of(self.line)) {
                (Role::Service, b"name") => Role::Service,
                (Role::MaybeMessage, b"level") => Role::Level,
                (Role::MaybeTime, b"$date" | b"epochSecond" | b"date") => Role::MaybeTime,
                (Role::Group, b"message") => Role::MaybeMessage,
                (Role::Group, key) if matches!(role(key), Role::Service | Role::MaybeService) => Role::MaybeService,
                _ => continue,
            };
            self.take(role, member, clock);
        }
    }

    #[inline(always)]
    fn finish(self) -> Head {
        let mut head = self.head;
        if head.time.is_none() {
            (head.time, head.time_at) = self.maybe_time.map_or((None, Span::default()), |(time, at)| (Some(time), at));
        }
        if head.service.is_empty() {
            let is_numeric = head.level_at.of(self.line).first().is_some_and(u8::is_ascii_digit);
            head.service = if self.maybe_service.is_empty() && is_numeric { self.name } else { self.maybe_service };
        }
        if head.level.is_none() {
            // Serilog's compact format leaves out the level when it is Information.
            let is_clef = head.level_at.is_empty() && self.line.starts_with(b"{\"@t\"");
            let implied = if is_clef { Some(Level::Info) } else { self.status.filter(|_| self.is_request) };
            (head.level, head.level_at) =
                self.maybe_level.map_or((implied, Span::default()), |(level, at)| (Some(level), at));
        }
        if head.body.is_empty() {
            head.body = self.maybe_message;
        }
        head
    }
}

#[inline]
pub fn read_json(line: &[u8], clock: &mut Clock, depth: Depth) -> Line {
    if may_be_envelope(line)
        && let Some(special) = read_envelope(line, clock)
    {
        return special;
    }
    let mut record = Record::new(line, Format::Json);
    record.take_all(json::members(line, 0), clock, depth);
    let head = record.finish();
    if head.time.is_some() || head.level.is_some() { Line::Head(head) } else { Line::Other }
}

/// Reads the rest of a line whose time is known.
#[inline]
pub fn finish_json(line: &[u8], head: Head, clock: &mut Clock) -> Head {
    let mut record = Record { head, ..Record::new(line, Format::Json) };
    record.take_all(json::members(line, 0), clock, Depth::Everything);
    record.finish()
}

/// Only these lines can be anything but a plain record, and few others start so.
#[inline]
fn may_be_envelope(line: &[u8]) -> bool {
    matches!(
        line,
        [_, b'"', b'l', b'o', b'g', b'"', ..]
            | [_, b'"', b's', b't', ..]
            | [_, b'"', b'r' | b'_', ..]
            | [_, b' ', ..]
            | [_, b'"', b'A'..=b'Z', ..]
    )
}

/// Whether a JSON line's kind and time were settled by the end of its time's value.
pub fn ends_at_time(line: &[u8], head: &Head) -> bool {
    let is_sure_time = |member: Member| member.value == head.time_at && role(member.key.of(line)) == Role::Time;
    !may_be_envelope(line) && json::members(line, 0).take(3).any(is_sure_time)
}

fn read_envelope(line: &[u8], clock: &mut Clock) -> Option<Line> {
    match json::members(line, 0).next()?.key.of(line) {
        b"log" | b"stream" => wrapper::read_docker(line, clock).map(Line::Wrapped),
        b"resourceLogs" => Some(Line::Packed),
        // journald's keys are in upper case, and come in any order.
        key if !key.iter().any(u8::is_ascii_lowercase) => {
            let is_bytes = |member: Member| member.kind == Kind::Array && member.key.of(line) == b"MESSAGE";
            json::members(line, 0).any(is_bytes).then_some(Line::Packed)
        }
        _ => None,
    }
}

pub fn read_logfmt(line: &[u8], clock: &mut Clock, depth: Depth) -> Option<Head> {
    if !logfmt::starts_with_pair(line) {
        return None;
    }
    let mut record = Record::new(line, Format::Logfmt);
    record.take_all(logfmt::pairs(line), clock, depth);
    Some(record.finish()).filter(|head| head.time.is_some() || head.level.is_some())
}

/// The head of a JSON object that has neither time nor level, and stands alone.
pub fn read_bare_json(line: &[u8], clock: &mut Clock) -> Option<Head> {
    line.first().filter(|byte| **byte == b'{').and(json::members(line, 0).next())?;
    let mut record = Record::new(line, Format::Json);
    record.take_all(json::members(line, 0), clock, Depth::Everything);
    Some(record.finish())
}
