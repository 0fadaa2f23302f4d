//! Walks all the fields of an entry, the surest first. Of two with one name, the first counts.

use std::cell::OnceCell;
use std::ops::Range;

use memchr::{memchr, memmem};

use super::decode::unescape;
use super::fields::{DEEPEST, is_shown_apart};
use super::formats::access;
use super::json::{self, Kind, Member};
use super::{Format, Head, Layouts, Span, Syntax, logfmt, prose, route};
use crate::bytes::find;
use crate::mask;

/// A field's value, as it stands in the entry.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub written: &'a [u8],
    pub form: Form,
    /// Whether it is what gave the entry its time, level, service or message.
    pub is_apart: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Plain,
    /// It may hold JSON's escapes.
    Escaped,
    /// A number, `true` or `false` in JSON.
    Scalar,
    Array,
    Object,
}

impl<'a> Value<'a> {
    pub fn plain(written: &'a [u8]) -> Self {
        Self { written, form: Form::Plain, is_apart: false }
    }
}

pub trait Visitor {
    /// Whether the field at `path`, or one inside it, is still wanted.
    fn wants(&self, path: &[u8]) -> bool;

    fn field(&mut self, path: &[u8], value: Value);

    fn is_done(&self) -> bool {
        false
    }
}

/// Holds the memory that a walk needs, between entries.
#[derive(Default)]
pub struct Walker {
    path: Vec<u8>,
    message: Vec<u8>,
}

impl Walker {
    #[inline]
    pub fn walk(&mut self, head: &Head, text: &[u8], layouts: &Layouts, visitor: &mut impl Visitor) {
        self.walk_written(head, text, layouts, visitor);
        if !visitor.is_done() && visitor.wants(b"route") {
            self.derive_route(head, text, layouts, visitor);
        }
    }

    fn walk_written(&mut self, head: &Head, text: &[u8], layouts: &Layouts, visitor: &mut impl Visitor) {
        let line = text[..find(text, 0, b'\n')].trim_ascii_end();
        let syntax = head.format.traits().syntax;
        match head.format {
            Format::Layout(index) => layouts.each_field(index, line, |name, span| {
                visitor.field(
                    name.as_bytes(),
                    Value { is_apart: is_shown_apart(head, span), ..Value::plain(span.of(line)) },
                );
            }),
            Format::Access => access::walk(line, head, visitor),
            _ => {}
        }
        if syntax == Syntax::Logfmt {
            let text = Pairs::of(line);
            for pair in logfmt::pairs(line) {
                text.visit(&pair, is_shown_apart(head, pair.value), visitor);
                if visitor.is_done() {
                    return;
                }
            }
        } else if let Some(start) = if syntax == Syntax::Json { Some(0) } else { memmem::find(line, b"{\"") } {
            self.path.clear();
            let object = Object { head, line, has_escapes: memchr(b'\\', line).is_some() };
            object.walk(start, 0, &mut self.path, visitor);
        }
        if visitor.is_done() {
            return;
        }
        if head.format == Format::Access {
            // What the server wrote comes before what a client chose.
            let sent = access::sent_by_client(line, head);
            for part in [&text[sent.end()..], &text[..sent.start()], sent.of(text)] {
                walk_prose(part, visitor);
            }
            return;
        }
        if syntax == Syntax::Text {
            return walk_prose(text, visitor);
        }
        let message = head.body.of(line);
        if memchr(b'=', message).is_some() {
            self.message.clear();
            unescape(message, &mut self.message);
            walk_prose(&self.message, visitor);
        }
    }

    /// A record of a request that does not name its route has one by its path.
    #[inline(never)]
    fn derive_route(&mut self, head: &Head, text: &[u8], layouts: &Layouts, visitor: &mut impl Visitor) {
        let mut request = Request { has_method: head.format == Format::Access, target: Vec::new() };
        self.walk_written(head, text, layouts, &mut request);
        if request.is_done() {
            self.path.clear();
            route::write(&request.target, &mut self.path);
            visitor.field(b"route", Value::plain(&self.path));
        }
    }
}

/// Text that holds `key=value` pairs.
struct Pairs<'a> {
    text: &'a [u8],
    secrets: OnceCell<Vec<Range<usize>>>,
}

impl<'a> Pairs<'a> {
    fn of(text: &'a [u8]) -> Self {
        Self { text, secrets: OnceCell::new() }
    }

    /// A pair inside a credential, such as one of a `Cookie` header's, would be shown without what gives it away.
    fn visit(&self, pair: &Member, is_apart: bool, visitor: &mut impl Visitor) {
        let key = pair.key.of(self.text);
        if visitor.wants(key) && !self.is_secret(pair.key) {
            let form = if pair.kind == Kind::Quoted { Form::Escaped } else { Form::Plain };
            visitor.field(key, Value { written: pair.value.of(self.text), form, is_apart });
        }
    }

    fn is_secret(&self, key: Span) -> bool {
        let secrets = self.secrets.get_or_init(|| mask::secret_ranges(self.text));
        let next = secrets.partition_point(|secret| secret.end <= key.start());
        secrets.get(next).is_some_and(|secret| secret.start < key.end())
    }
}

/// A URL's parameters come last, since a client chose them.
fn walk_prose(text: &[u8], visitor: &mut impl Visitor) {
    let (pairs, mut parameters) = (Pairs::of(text), Vec::new());
    for prose::Pair { member, is_in_url } in prose::pairs(text) {
        if visitor.is_done() {
            return;
        } else if !is_in_url {
            pairs.visit(&member, false, visitor);
        } else if visitor.wants(member.key.of(text)) {
            parameters.push(member);
        }
    }
    for member in parameters {
        pairs.visit(&member, false, visitor);
    }
}

struct Object<'a> {
    head: &'a Head,
    line: &'a [u8],
    has_escapes: bool,
}

impl Object<'_> {
    /// `path` is that of the object whose `{` is at `start`, with a dot after it.
    fn walk(&self, start: usize, depth: usize, path: &mut Vec<u8>, visitor: &mut impl Visitor) {
        let prefix = path.len();
        for member in json::members(self.line, start) {
            let key = member.key.of(self.line);
            if prefix == 0 && !self.has_escapes && !visitor.wants(key) {
                continue;
            }
            path.truncate(prefix);
            if self.has_escapes {
                unescape(key, path)
            } else {
                path.extend_from_slice(key)
            }
            let written = member.value.of(self.line);
            let form = match member.kind {
                Kind::Quoted if self.has_escapes => Form::Escaped,
                Kind::Quoted => Form::Plain,
                Kind::Bare if written == b"null" => continue,
                Kind::Bare => Form::Scalar,
                Kind::Array => Form::Array,
                Kind::Object => Form::Object,
            };
            visitor.field(path, Value { written, form, is_apart: is_shown_apart(self.head, member.value) });
            if form == Form::Object && depth < DEEPEST && visitor.wants(path) {
                path.push(b'.');
                self.walk(member.value.start(), depth + 1, path, visitor);
            }
            if visitor.is_done() {
                return;
            }
        }
    }
}

/// Finds a request's method and target, under the names that loggers give them.
struct Request {
    has_method: bool,
    target: Vec<u8>,
}

impl Visitor for Request {
    fn wants(&self, _: &[u8]) -> bool {
        true
    }

    fn field(&mut self, path: &[u8], value: Value) {
        let ends_with =
            |name: &[u8]| path.len().checked_sub(name.len()).is_some_and(|at| path[at..].eq_ignore_ascii_case(name));
        let mut words = value.written.split(|byte| *byte == b' ');
        let is_method = words.clone().next().is_some_and(access::is_method);
        self.has_method |= is_method;
        let names: [&[u8]; 6] = [b"path", b"url", b"uri", b"uri-stem", b"target", b"request"];
        if self.target.is_empty()
            && names.into_iter().any(ends_with)
            && let Some(target) = words.nth(is_method.into())
        {
            unescape(target, &mut self.target);
            if !self.target.starts_with(b"/") && !self.target.starts_with(b"http") {
                self.target.clear();
            }
        }
    }

    fn is_done(&self) -> bool {
        self.has_method && !self.target.is_empty()
    }
}
