//! JSON arrays of records, bare or wrapped in objects, read an element at a time.

mod layout;
mod unwrap;
mod value;
mod walk;

use super::{Draft, Fault, Lookahead, SAMPLE_BYTES};
pub use layout::Layout;

/// An array of pages, their wrappers, and arrays of arrays in those.
const DEEPEST_NESTING: usize = layout::DEEPEST_WRAPPER + 4;
const LONGEST_SCALAR: usize = 400;

/// What the reader is inside.
#[derive(Clone, Copy, PartialEq)]
enum Container {
    Records,
    /// An array whose elements may be wrappers.
    Pages,
    Wrapper,
}

pub struct Reader {
    layout: Layout,
    /// Outermost first.
    open: Vec<Container>,
    /// The line that the outermost starts on.
    first_line: u64,
    /// The first value was judged with the layout, by a rule for values that stand alone.
    is_first: bool,
    /// A wrapper's last string, which before an array is that array's key.
    key: Vec<u8>,
    after_colon: bool,
    pending: PendingLines,
}

/// A string element, which is passed on a line at a time.
#[derive(Default)]
struct PendingLines {
    text: Vec<u8>,
    passed: usize,
    offset: u64,
    line: u64,
    was_cut: bool,
}

impl Reader {
    pub fn new(layout: Layout) -> Self {
        Self {
            layout,
            open: Vec::new(),
            first_line: 0,
            is_first: true,
            key: Vec::new(),
            after_colon: false,
            pending: PendingLines::default(),
        }
    }

    /// Reads a token, an element or a line, and leaves any record in `draft`. Returns false at the end of the input.
    pub fn step(&mut self, input: &mut Lookahead, draft: &mut Draft) -> bool {
        if self.pending.pass_line(draft) {
            return true;
        }
        let chunk = input.chunk();
        let Some(&next) = chunk.first() else {
            if !self.open.is_empty() {
                input.report(Fault::UnclosedArray { line: self.first_line });
            }
            return false;
        };
        let separators = chunk.iter().take_while(|byte| **byte == b',' || byte.is_ascii_whitespace()).count();
        match self.open.last() {
            None => self.step_outside(input, draft),
            Some(_) if separators > 0 => input.advance(separators),
            Some(Container::Wrapper) => self.step_in_wrapper(next, input, draft),
            Some(&array) => self.step_in_array(array, next, input, draft),
        }
        true
    }

    fn step_outside(&mut self, input: &mut Lookahead, draft: &mut Draft) {
        input.skip_bom();
        if input.line() < self.layout.title_lines {
            input.take_line(draft);
            return draft.discard();
        }
        let ahead = input.peek(SAMPLE_BYTES);
        let indent = ahead.iter().take_while(|byte| b" \t\r,;".contains(byte)).count();
        let text = &ahead[indent..];
        if matches!(text, [] | [b'\n', ..]) {
            let length = ahead.len().min(indent + 1);
            return input.advance(length);
        }
        let is_first = std::mem::take(&mut self.is_first);
        let has_wrappers = self.layout.has_wrappers();
        let container = match text[0] {
            b'[' if is_first || layout::is_array(text) => {
                Some(if has_wrappers { Container::Pages } else { Container::Records })
            }
            b'{' if (is_first && has_wrappers) || self.layout.is_wrapper(text) => Some(Container::Wrapper),
            b'{' if walk::is_object(text) => None,
            _ => return input.take_line(draft),
        };
        input.advance(indent);
        self.first_line = input.line();
        match container {
            Some(container) => self.enter(container, input),
            None => value::take(input, draft),
        }
    }

    fn step_in_array(&mut self, array: Container, next: u8, input: &mut Lookahead, draft: &mut Draft) {
        match next {
            b']' => self.leave(input),
            b'{' if array == Container::Pages && self.layout.is_wrapper(input.peek(SAMPLE_BYTES)) => {
                self.enter(Container::Wrapper, input);
            }
            b'{' => {
                value::take(input, draft);
                unwrap::lift_source(draft);
            }
            b'[' => self.read_inner_array(input, draft),
            b'"' => {
                value::take(input, draft);
                self.pending.take(draft);
            }
            _ => {
                take_bare_text(input, draft);
            }
        }
        if matches!(&*draft.text, b"null" | b"{}" | b"[]" | b"{") {
            draft.discard();
        }
    }

    fn read_inner_array(&mut self, input: &mut Lookahead, draft: &mut Draft) {
        let ahead = input.peek(SAMPLE_BYTES);
        let holds_objects = walk::after(ahead, b'[').is_some_and(walk::is_object);
        if holds_objects && unwrap::pairs(ahead).next().is_some() {
            value::take(input, draft);
            unwrap::join_pairs(draft);
        } else if holds_objects && self.open.len() < DEEPEST_NESTING {
            self.enter(Container::Records, input);
        } else {
            value::take(input, draft);
        }
    }

    fn step_in_wrapper(&mut self, next: u8, input: &mut Lookahead, draft: &mut Draft) {
        let after_colon = std::mem::replace(&mut self.after_colon, next == b':');
        match next {
            b':' => input.advance(1),
            b'}' => self.leave(input),
            // The wrapper was broken off, and another value starts.
            b'{' | b'[' if !after_colon => {
                input.report(Fault::UnclosedArray { line: self.first_line });
                self.open.clear();
            }
            b'{' if self.open.len() < DEEPEST_NESTING => self.enter(Container::Wrapper, input),
            b'[' if self.layout.holds_records(&self.key, input.peek(SAMPLE_BYTES)) => {
                self.enter(Container::Records, input);
            }
            b'{' | b'[' | b'"' => {
                value::take(input, draft);
                if next == b'"' {
                    walk::unquoted(&draft.text).clone_into(&mut self.key);
                }
                draft.discard();
            }
            _ => {
                if take_bare_text(input, draft) == Bare::Scalar {
                    draft.discard();
                }
            }
        }
    }

    fn enter(&mut self, container: Container, input: &mut Lookahead) {
        self.open.push(container);
        input.advance(1);
    }

    fn leave(&mut self, input: &mut Lookahead) {
        self.open.pop();
        input.advance(1);
    }
}

#[derive(PartialEq)]
enum Bare {
    Scalar,
    Invalid,
}

/// Takes a number or a literal. Other text is a fault, and is taken up to the next line or object.
fn take_bare_text(input: &mut Lookahead, draft: &mut Draft) -> Bare {
    let (token, _) = walk::split_value(input.peek(LONGEST_SCALAR));
    let is_number = str::from_utf8(token).is_ok_and(|text| text.parse::<f64>().is_ok());
    if is_number || matches!(token, b"null" | b"true" | b"false") {
        let length = token.len();
        input.take(length, draft);
        return Bare::Scalar;
    }
    input.report(Fault::InvalidJson { line: input.line() });
    let ahead = input.peek(SAMPLE_BYTES);
    let is_end = |index: &usize| matches!(ahead[*index..], [b'\n' | b'\r', ..] | [b'{', b'"', ..]);
    let length = (1..ahead.len()).find(is_end).unwrap_or(ahead.len());
    input.take(length, draft);
    Bare::Invalid
}

impl PendingLines {
    /// Takes the JSON string that is in `draft`.
    fn take(&mut self, draft: &mut Draft) {
        let decoded = serde_json::from_slice::<serde_bytes::ByteBuf>(&draft.text);
        let text = decoded.map_or_else(|_| walk::unquoted(&draft.text).to_vec(), |text| text.into_vec());
        *self = Self { text, passed: 0, offset: draft.offset, line: draft.line, was_cut: draft.was_cut };
        draft.discard();
    }

    fn pass_line(&mut self, draft: &mut Draft) -> bool {
        let Some(rest) = self.text.get(self.passed..).filter(|rest| !rest.is_empty()) else { return false };
        let line = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
        // Decoding only shortens a string, so this offset is inside it.
        draft.start(self.offset + self.passed as u64, self.line);
        draft.push(line.strip_suffix(b"\r").unwrap_or(line));
        draft.was_cut |= self.was_cut && line.len() == rest.len();
        self.passed += line.len() + 1;
        true
    }
}
