//! Finds an entry's time, level, service and message among keys and values.

use super::decode::{strip_codes, unescape};
use super::header::is_usual_name;
use super::json::{self, Kind, Member};
use super::keys::{Role, loose_role, role};
use super::time::epoch;
use super::{Clock, Depth, Head, Line, Span, Syntax, Time, crash, formats};
use crate::bytes::{contains, find};
use crate::level::Level;
use crate::level_scale::LevelScale;

/// How far into nested objects a part is looked for.
const DEEPEST: usize = 3;
/// How much of a message is read for a level of its own.
const LONGEST_PEEK: usize = 4096;

pub struct Record<'a> {
    line: &'a [u8],
    head: Head,
    nesting: u8,
    maybe_time: Option<(Time, Span)>,
    /// A date with no time, which a time with no date completes.
    date: Span,
    maybe_level: Option<(Level, Span)>,
    /// A level that is written as a number. One that is written as a word beats it.
    number: Option<(u32, Span)>,
    rare_level: Option<Level>,
    status: Option<Level>,
    is_request: bool,
    maybe_service: Span,
    name: Span,
    maybe_message: Span,
}

impl<'a> Record<'a> {
    /// `head` has the format, and the time if that is already known.
    #[inline(always)]
    pub fn new(line: &'a [u8], head: Head, nesting: u8) -> Self {
        let nowhere = Span::default();
        Self {
            line,
            head,
            nesting,
            maybe_time: None,
            date: nowhere,
            maybe_level: None,
            number: None,
            rare_level: None,
            status: None,
            is_request: false,
            maybe_service: nowhere,
            name: nowhere,
            maybe_message: nowhere,
        }
    }

    /// Takes members until no later one could change the answer. The first of each role wins.
    #[inline(always)]
    pub fn read<M: Iterator<Item = Member>>(
        mut self,
        members: impl Fn() -> M,
        clock: &mut Clock,
        depth: Depth,
    ) -> Head {
        for member in members() {
            if let Some(head) = self.offer(role(member.key.of(self.line)), member, clock, depth) {
                return head;
            }
        }
        self.conclude(members, clock)
    }

    /// Takes one member, and returns the head if no later one could change it.
    #[inline(always)]
    pub fn offer(&mut self, role: Role, member: Member, clock: &mut Clock, depth: Depth) -> Option<Head> {
        match member.kind {
            _ if role == Role::None => return None,
            Kind::Array => return None,
            Kind::Object => self.take_nested(role, member, clock),
            _ => self.take(role, member, clock),
        }
        let Head { level, service, body, .. } = &self.head;
        let has_the_rest = level.is_some() && !service.is_empty() && !body.is_empty();
        (self.head.is_dated() && (depth == Depth::Time || has_the_rest)).then_some(self.head)
    }

    /// The head, after all the members have been offered.
    #[inline(always)]
    pub fn conclude<M: Iterator<Item = Member>>(mut self, members: impl Fn() -> M, clock: &mut Clock) -> Head {
        let has_level = self.head.level.is_some() || self.number.is_some();
        if !self.head.is_dated() || !has_level || self.head.body.is_empty() {
            self.take_loosely(&mut members(), 0, clock);
        }
        self.finish(clock)
    }

    #[inline(always)]
    fn take(&mut self, role: Role, member: Member, clock: &mut Clock) {
        let (at, value) = (member.value, member.value.of(self.line));
        let is_text = member.kind == Kind::Quoted || self.head.format.traits().syntax == Syntax::Logfmt;
        let keep_first = |span: &mut Span| *span = if span.is_empty() && is_text { at } else { *span };
        let head = &mut self.head;
        match role {
            Role::Time if head.time.is_none() => (head.time, head.time_at) = (clock.read_field(value), at),
            Role::Level if head.level.is_none() => match value {
                [b'0'..=b'9', ..] => self.number = self.number.or(number(value).map(|number| (number, at))),
                _ => (head.level, head.level_at) = (Level::from_field(value), at),
            },
            Role::Service => keep_first(&mut head.service),
            Role::Message => keep_first(&mut head.body),
            Role::MaybeService => keep_first(&mut self.maybe_service),
            Role::Name => keep_first(&mut self.name),
            Role::MaybeMessage => keep_first(&mut self.maybe_message),
            Role::Request => self.is_request = true,
            Role::RareLevel if is_usual_name(&value.to_ascii_lowercase()) => self.rare_level = Level::from_word(value),
            Role::MaybeTime => self.take_maybe_time(at, clock),
            Role::MaybeLevel | Role::OtelLevel | Role::PythonLevel | Role::Status if head.level.is_none() => {
                self.take_maybe_level(role, at);
            }
            _ => {}
        }
    }

    fn take_maybe_time(&mut self, at: Span, clock: &mut Clock) {
        if self.head.is_dated() || self.maybe_time.is_some_and(|(time, _)| time.has_date()) {
            return;
        }
        match clock.read_field(at.of(self.line)) {
            Some(time) => self.maybe_time = Some((time.unsure(), at)),
            None if self.date.is_empty() => self.date = at,
            None => {}
        }
    }

    fn take_maybe_level(&mut self, role: Role, at: Span) {
        let value = at.of(self.line);
        let level = match role {
            Role::OtelLevel => number(value).and_then(Level::from_otel_number),
            Role::PythonLevel => number(value).and_then(|number| LevelScale::Python.level(number.try_into().ok()?)),
            Role::Status => {
                self.status = self.status.or(Level::from_http_status(value));
                Level::from_word(value)
            }
            _ => Level::from_field(value).filter(|_| number(value).is_none()),
        };
        self.maybe_level = self.maybe_level.or(level.map(|level| (level, at)));
    }

    fn take_nested(&mut self, outer: Role, group: Member, clock: &mut Clock) {
        for member in json::members(self.line, group.value.start()) {
            let role = match (outer, member.key.of(self.line)) {
                (Role::Service, b"name") => Role::Service,
                (Role::MaybeMessage, b"level") | (Role::Level, b"name" | b"levelStr" | b"label") => Role::Level,
                (Role::Time | Role::MaybeTime, b"$date" | b"epochSecond" | b"date") => Role::MaybeTime,
                (Role::Time | Role::MaybeTime, b"timestamp" | b"seconds" | b"repr") => Role::MaybeTime,
                (Role::Group, b"message") => Role::MaybeMessage,
                (Role::Group, key) if matches!(role(key), Role::Service | Role::MaybeService) => Role::MaybeService,
                _ => continue,
            };
            self.take(role, member, clock);
        }
    }

    #[inline(never)]
    fn take_loosely(&mut self, members: &mut dyn Iterator<Item = Member>, depth: usize, clock: &mut Clock) {
        let mut groups = Vec::new();
        for member in members {
            let role = loose_role(member.key.of(self.line));
            let is_number = member.value.of(self.line).first().is_some_and(u8::is_ascii_digit);
            match (member.kind, role) {
                (Kind::Array, _) => {}
                (Kind::Object, Role::Group | Role::Message) => groups.push(member.value.start()),
                (Kind::Object, _) => self.take_nested(role, member, clock),
                // Further in, a number is as likely the level of a game or a battery.
                (_, Role::Level) if is_number && depth > 0 => {}
                // A length of time in nanoseconds looks like a count since 1970.
                (Kind::Bare, Role::MaybeTime) if is_number && !is_plausible_epoch(member.value.of(self.line)) => {}
                _ => self.take(role, member, clock),
            }
        }
        for start in groups.into_iter().filter(|_| depth < DEEPEST) {
            self.take_loosely(&mut json::members(self.line, start), depth + 1, clock);
        }
    }

    #[inline(always)]
    fn finish(mut self, clock: &mut Clock) -> Head {
        if !self.head.is_dated() {
            self.settle_time(clock);
        }
        if self.head.service.is_empty() {
            let is_from_pino = self.maybe_service.is_empty() && self.number.is_some();
            self.head.service = if is_from_pino { self.name } else { self.maybe_service };
        }
        if self.head.body.is_empty() {
            self.head.body = self.maybe_message;
        }
        if self.head.level.is_none() {
            self.settle_level();
        }
        if self.head.level.is_none() && self.head.level_number.is_none() || self.head.time.is_none() {
            self.peek(clock);
        }
        self.head
    }

    fn settle_time(&mut self, clock: &mut Clock) {
        let head = &mut self.head;
        if let Some((time, at)) = self.maybe_time.filter(|(time, _)| time.has_date() || head.time.is_none()) {
            (head.time, head.time_at) = (Some(time), at);
        }
        match head.time {
            None => head.time_at = Span::default(),
            Some(time) if !time.has_date() && !self.date.is_empty() => {
                head.time = clock.read_field(&[self.date.of(self.line), head.time_at.of(self.line)].join(&b' '));
            }
            Some(_) => {}
        }
    }

    #[inline]
    fn settle_level(&mut self) {
        let head = &mut self.head;
        if let Some((number, at)) = self.number {
            head.set_level_number(number);
            head.level_at = at;
            if has_known_scale(self.line, number) {
                head.level_number = None;
            }
        } else if let Some((level, at)) = self.maybe_level {
            (head.level, head.level_at) = (Some(level), at);
        } else {
            // Serilog's compact format leaves out the level when it is Information.
            let is_clef = head.level_at.is_empty() && self.line.starts_with(b"{\"@t\"");
            head.level =
                if is_clef { Some(Level::Info) } else { self.status.filter(|_| self.is_request).or(self.rare_level) };
            head.level_at = Span::default();
        }
    }

    /// An export or a log shipper puts a program's whole line in the message, with its level.
    #[inline(never)]
    fn peek(&mut self, clock: &mut Clock) {
        let body = self.head.body.of(self.line);
        let mut message = Vec::new();
        unescape(&body[..body.len().min(LONGEST_PEEK)], &mut message);
        strip_codes(&mut message);
        let mut line = &message[..find(&message, 0, b'\n')];
        let has_level = self.head.level.is_some() || self.head.level_number.is_some();
        for nesting in self.nesting + 1.. {
            let read = formats::read(line, clock, Depth::Everything, nesting);
            let inner = match &read {
                Line::Head(head) | Line::WeakHead(head) | Line::Continuation(head) => *head,
                Line::Wrapped(envelope) => envelope.head,
                Line::Packed | Line::Other => break,
            };
            self.head.time = self.head.time.or(inner.time.filter(|time| time.has_date()).map(Time::unsure));
            if !has_level && inner.level.is_some() {
                (self.head.level, self.head.level_number) = (inner.level, inner.level_number);
            }
            if !matches!(read, Line::Wrapped(_)) {
                return;
            }
            line = inner.body.of(line);
        }
        if !has_level && crash::starts_crash(line) {
            self.head.level = Some(Level::Fatal);
        }
    }
}

fn number(value: &[u8]) -> Option<u32> {
    str::from_utf8(value).ok()?.parse().ok()
}

fn is_plausible_epoch(value: &[u8]) -> bool {
    epoch::parse(value).is_some_and(|(time, _)| epoch::is_plausible(time))
}

/// Whether the record's other keys tell who wrote it: pino or bunyan, GELF or the journal.
#[inline]
fn has_known_scale(line: &[u8], number: u32) -> bool {
    if number >= 10 {
        let starts_as_pino = line.starts_with(b"{\"level\":") && line.get(11..20) == Some(b",\"time\":1");
        starts_as_pino || contains(line, b"\"hostname\"") && contains(line, b"\"pid\"")
    } else {
        contains(line, b"short_message\"") || contains(line, b"\"PRIORITY\"")
    }
}
