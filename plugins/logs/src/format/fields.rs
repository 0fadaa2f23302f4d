//! An entry's fields, and the message that is shown for it.

use super::decode::{strip_codes, unescape};
use super::json::{self, Kind, Member};
use super::{Format, Head, Layouts, Outer, Span, Syntax, header, logfmt};
use crate::bytes::find;

/// Objects nested deeper are shown as JSON.
pub(super) const DEEPEST: usize = 16;

/// Whether the field at the dotted `path` equals `wanted`. `buffer` is scratch space.
pub fn has_field(head: &Head, text: &[u8], layouts: &Layouts, path: &str, wanted: &[u8], buffer: &mut Vec<u8>) -> bool {
    let line = text[..find(text, 0, b'\n')].trim_ascii_end();
    let syntax = head.format.traits().syntax;
    if let Format::Layout(index) = head.format
        && let Some(value) = layouts.field(index, line, path)
    {
        return value == wanted;
    }
    let mut equals = |member: &Member| {
        let value = member.value.of(line);
        match member.kind {
            Kind::Quoted if value.contains(&b'\\') => {
                buffer.clear();
                unescape(value, buffer);
                buffer == wanted
            }
            // In prose, punctuation may follow: `(order=7, user=3)`.
            Kind::Bare if syntax != Syntax::Logfmt => {
                value.strip_prefix(wanted).is_some_and(|rest| rest.iter().all(|byte| b",;)]".contains(byte)))
            }
            Kind::Array => value[1..].split(|byte| b",]".contains(byte)).any(|item| {
                let item = item.trim_ascii();
                item.strip_prefix(b"\"").and_then(|item| item.strip_suffix(b"\"")).unwrap_or(item) == wanted
            }),
            _ => value == wanted,
        }
    };
    let object = if syntax == Syntax::Json { Some(0) } else { memchr::memmem::find(line, b"{\"") };
    object.is_some_and(|start| any_at_path(line, start, path.as_bytes(), &mut equals))
        || syntax != Syntax::Json
            && logfmt::pairs(line).any(|pair| pair.key.of(line) == path.as_bytes() && equals(&pair))
}

/// A dot in the path may step into an object or be part of a key, so both are tried.
fn any_at_path(line: &[u8], object: usize, path: &[u8], test: &mut impl FnMut(&Member) -> bool) -> bool {
    json::members(line, object).any(|member| {
        let mut unescaped = Vec::new();
        let mut key = member.key.of(line);
        if key.contains(&b'\\') {
            unescape(key, &mut unescaped);
            key = &unescaped;
        }
        match path.strip_prefix(key) {
            Some([]) => test(&member),
            Some([b'.', rest @ ..]) if member.kind == Kind::Object => {
                any_at_path(line, member.value.range().start, rest, test)
            }
            _ => false,
        }
    })
}

/// Writes the entry without its time and level: for JSON, the message and then `key=value` pairs.
pub fn write_message(head: &Head, text: &[u8], out: &mut Vec<u8>) {
    let (line, rest) = text.split_at(find(text, 0, b'\n'));
    out.clear();
    match head.format.traits().syntax {
        syntax @ (Syntax::Json | Syntax::Logfmt) => {
            unescape(head.body.of(line), out);
            out.truncate(out.trim_ascii_end().len());
            if syntax == Syntax::Json {
                let end = write_object(head, line, 0, |_| true, &mut Vec::new(), out);
                out.extend_from_slice(line[end..].strip_prefix(b"}").unwrap_or(&line[end..]));
            } else {
                write_pairs(head, line, out);
            }
        }
        Syntax::Text => write_text(head, line, out),
    }
    if out.trim_ascii().is_empty() && rest.is_empty() {
        out.extend_from_slice(line);
    }
    out.extend_from_slice(rest);
    strip_codes(out);
}

/// Adds to a written message what its envelope says: syslog's host and tag, or the journal's fields.
/// Unless `is_whole`, the journal's bookkeeping is left out, which is often ten times as long as the message.
pub fn add_envelope(Outer { head, line }: &Outer, is_whole: bool, message: &mut Vec<u8>) {
    let mut said = Vec::new();
    let at = if head.format.traits().syntax == Syntax::Json {
        let is_shown = if is_whole || head.format != Format::Journal { |_: &[u8]| true } else { is_not_bookkeeping };
        write_object(head, line, 0, is_shown, &mut Vec::new(), &mut said);
        if !said.is_empty() {
            said.insert(0, b' ');
        }
        find(message, 0, b'\n')
    } else {
        write_text(head, &line[..head.body.start()], &mut said);
        0
    };
    strip_codes(&mut said);
    message.splice(at..at, said);
}

fn is_not_bookkeeping(key: &[u8]) -> bool {
    let is_journals_own = key.starts_with(b"_") || key.starts_with(b"SYSLOG_");
    !is_journals_own || matches!(key, b"_HOSTNAME" | b"_PID" | b"_SYSTEMD_UNIT" | b"_SYSTEMD_USER_UNIT")
}

#[inline]
pub(super) fn is_shown_apart(head: &Head, value: Span) -> bool {
    !value.is_empty() && [head.time_at, head.level_at, head.service, head.body].contains(&value)
}

fn write_space(out: &mut Vec<u8>) {
    if !out.is_empty() && !out.ends_with(b" ") {
        out.push(b' ');
    }
}

/// Returns where the object's members end.
fn write_object(
    head: &Head,
    line: &[u8],
    start: usize,
    is_shown: fn(&[u8]) -> bool,
    path: &mut Vec<Span>,
    out: &mut Vec<u8>,
) -> usize {
    let mut members = json::members(line, start);
    let mut end = line.len().min(start + 1);
    while let Some(member) = members.next() {
        end = members.position();
        path.push(member.key);
        if member.kind == Kind::Object && path.len() < DEEPEST {
            write_object(head, line, member.value.range().start, is_shown, path, out);
        } else if !is_shown_apart(head, member.value) && is_shown(member.key.of(line)) {
            write_space(out);
            for (index, key) in path.iter().enumerate() {
                unescape(key.of(line), out);
                out.push(if index + 1 < path.len() { b'.' } else { b'=' });
            }
            let value = member.value.of(line);
            let quote: &[u8] =
                if member.kind == Kind::Quoted && (value.is_empty() || value.contains(&b' ')) { b"\"" } else { b"" };
            out.extend_from_slice(quote);
            unescape(value, out);
            out.extend_from_slice(quote);
        }
        path.pop();
    }
    end
}

fn write_pairs(head: &Head, line: &[u8], out: &mut Vec<u8>) {
    let mut at = 0;
    for pair in logfmt::pairs(line) {
        let end = line.len().min(pair.value.range().end + usize::from(pair.kind == Kind::Quoted));
        let is_apart = is_shown_apart(head, pair.value);
        let kept = line[at..if is_apart { pair.key.range().start } else { end }].trim_ascii();
        if !kept.is_empty() {
            write_space(out);
            if pair.kind == Kind::Quoted { unescape(kept, out) } else { out.extend_from_slice(kept) }
        }
        at = end;
    }
    out.extend_from_slice(&line[at..]);
}

fn write_text(head: &Head, line: &[u8], out: &mut Vec<u8>) {
    let mut apart = [head.time_at, head.level_at];
    apart.sort_by_key(|span| span.range().start);
    let mut at = 0;
    for span in apart.into_iter().filter(|span| !span.is_empty()).map(Span::range) {
        let kept = line.get(at..span.start).unwrap_or_default();
        if !kept.iter().all(|byte| header::is_separator(*byte) || *byte == b'[') {
            out.extend_from_slice(kept.trim_ascii());
            out.push(b' ');
        }
        at = at.max(header::body_start(line, span.end.min(line.len())));
    }
    out.extend_from_slice(&line[at..]);
}
