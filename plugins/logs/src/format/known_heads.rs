//! Reads the head of a JSON line by its skeleton.

use super::formats::json_line;
use super::json::{Kind, Member};
use super::keys::{Role, role};
use super::record::Record;
use super::skeleton::{Extent, Field, Skeletons, Values};
use super::{Clock, Depth, Head, PathSet, Span, json};
use crate::level::Level;

#[derive(Default)]
pub struct KnownHeads(Skeletons<Notes>);

struct Notes {
    /// The top-level members that have a role, each with its index.
    members: Vec<(Role, Kind, u8)>,
    is_whole: bool,
    usual: Option<Usual>,
    /// The index of the first message, if it is a string.
    message: Option<u8>,
    paths_to_message: PathSet,
}

/// The indexes of the members that settle the head, as long as their values are valid.
struct Usual {
    time: u8,
    level: u8,
    service: Option<u8>,
    message: u8,
}

impl KnownHeads {
    /// `head` has the format, and the time if that is already known. A line that gives `None` needs to be parsed.
    #[inline(always)]
    pub fn read(&mut self, line: &[u8], head: Head, clock: &mut Clock, depth: Depth) -> Option<Head> {
        let Some((notes, values)) = self.0.fit(line, 0) else {
            if !json_line::may_be_other_format(line) {
                self.0.learn(line, 0, study);
            }
            return None;
        };
        if let Some(usual) = &notes.usual
            && let Some(head) = usual.read(line, values, head, clock)
        {
            return Some(Head { paths_to_body: notes.paths_to_message, ..head });
        }
        let mut head = notes.replay(line, values, head, clock, depth)?;
        if notes.message.is_some_and(|index| values.span(index) == head.body) {
            head.paths_to_body = notes.paths_to_message;
        }
        Some(head)
    }
}

impl Usual {
    #[inline(always)]
    fn read(&self, line: &[u8], values: &Values, mut head: Head, clock: &mut Clock) -> Option<Head> {
        head.level_at = values.span(self.level);
        head.level = Some(Level::from_word(head.level_at.of(line))?);
        if head.time.is_none() {
            head.time_at = values.span(self.time);
            head.time = clock.read_field(head.time_at.of(line));
        }
        if let Some(service) = self.service {
            head.service = Some(values.span(service)).filter(|service| !service.is_empty())?;
        }
        head.body = values.span(self.message);
        (head.is_dated() && !head.body.is_empty()).then_some(head)
    }
}

impl Notes {
    #[inline(never)]
    fn replay(&self, line: &[u8], values: &Values, head: Head, clock: &mut Clock, depth: Depth) -> Option<Head> {
        let mut record = Record::new(line, head, 0);
        for (role, kind, index) in &self.members {
            let member = Member { key: Span::default(), value: values.span(*index), kind: *kind };
            if let Some(head) = record.offer(*role, member, clock, depth) {
                return Some(head);
            }
        }
        let head = self.is_whole.then(|| record.conclude(|| json::members(line, 0), clock))?;
        (head.time.is_some() || head.level.is_some()).then_some(head)
    }
}

fn study(fields: &[Field]) -> Option<(Extent, Notes)> {
    let mut members = Vec::new();
    let first = |members: &[(Role, Kind, u8)], role: Role| members.iter().find(|member| member.0 == role).copied();
    let mut extent = Extent::Whole;
    for (index, field) in fields.iter().enumerate() {
        let (role, kind) = (role(&field.path), field.member.kind);
        if field.is_nested || role == Role::None || kind == Kind::Array {
            continue;
        }
        members.push((role, kind, index as u8));
        let has_text = |role| first(&members, role).is_some_and(|member| member.1 == Kind::Quoted);
        let has_time = first(&members, Role::Time).is_some_and(|member| member.1 != Kind::Object);
        if has_time && [Role::Level, Role::Service, Role::Message].into_iter().all(has_text) {
            extent = Extent::Through(index);
            break;
        }
    }

    let text = |member: (Role, Kind, u8)| (member.1 == Kind::Quoted).then_some(member.2);
    let message = first(&members, Role::Message).and_then(text);
    let usual = || {
        let service = match first(&members, Role::Service).or(first(&members, Role::MaybeService)) {
            Some(service) => Some(text(service)?),
            None => None,
        };
        let (time, level) = (first(&members, Role::Time)?.2, text(first(&members, Role::Level)?)?);
        Some(Usual { time, level, service, message: message? })
    };
    let usual = usual().filter(|_| members.iter().all(|member| member.1 != Kind::Object));
    let paths_to = |index: u8| PathSet::of(fields[..=index.into()].iter().map(|field| &field.path[..]));
    let paths_to_message = message.map(paths_to).unwrap_or_default();
    Some((extent, Notes { members, is_whole: extent == Extent::Whole, usual, message, paths_to_message }))
}
