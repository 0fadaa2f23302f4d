//! Copies one JSON object, array or string onto one line, however long it is.

use wide::u8x16;

use crate::entries::records::{Draft, Fault, Lookahead};

/// Moves the value that comes next to `draft`, without the white space between its tokens.
pub fn take(input: &mut Lookahead, draft: &mut Draft) {
    let line = input.line();
    let mut copier = Copier { last: b':', ..Copier::default() };
    loop {
        let chunk = input.chunk();
        if chunk.is_empty() {
            return input.report(Fault::UnclosedElement { line });
        }
        let end = copier.copy(chunk, draft);
        let length = end.unwrap_or(chunk.len());
        input.advance(length);
        if copier.is_invalid {
            input.report(Fault::InvalidJson { line });
        }
        if end.is_some() {
            return;
        }
    }
}

/// It checks only enough to find the next record after a broken one.
#[derive(Default)]
struct Copier {
    depth: u64,
    /// A bit for each open bracket, the innermost lowest, which is set for an object.
    objects: u64,
    in_string: bool,
    after_backslash: bool,
    /// The last byte of the last token.
    last: u8,
    is_invalid: bool,
}

impl Copier {
    /// Returns where the value ends, if that is in `chunk`.
    fn copy(&mut self, chunk: &[u8], draft: &mut Draft) -> Option<usize> {
        let mut copied = 0;
        let mut at = 0;
        let end = loop {
            if self.in_string {
                at = self.skip_string(chunk, at);
            }
            let Some(&byte) = chunk.get(at) else { break None };
            match byte {
                b'"' => self.in_string = !self.in_string,
                // No string holds a line feed, so this one was broken off.
                b'\n' if self.in_string => {
                    draft.push(&chunk[copied..at]);
                    draft.text.pop_if(|last| *last == b'\r');
                    draft.push(b"\"");
                    copied = at + 1;
                    self.in_string = false;
                    self.is_invalid = true;
                }
                b' ' | b'\n' | b'\r' | b'\t' => {
                    draft.push(&chunk[copied..at]);
                    at = chunk.len() - chunk[at + 1..].trim_ascii_start().len();
                    copied = at;
                    continue;
                }
                b'{' | b'[' if !self.expects_value() => {
                    self.is_invalid = true;
                    break Some(at);
                }
                b'{' | b'[' => {
                    self.depth += 1;
                    self.objects = self.objects << 1 | u64::from(byte == b'{');
                }
                b'}' | b']' => {
                    self.depth = self.depth.saturating_sub(1);
                    self.objects >>= 1;
                }
                _ => {}
            }
            self.last = byte;
            at += 1;
            if self.depth == 0 && !self.in_string {
                break Some(at);
            }
        };
        draft.push(&chunk[copied..at]);
        end
    }

    fn expects_value(&self) -> bool {
        match self.last {
            b',' => self.objects & 1 == 0,
            last => matches!(last, b':' | b'[' | b'('),
        }
    }

    /// The index of the string's closing quote or of a line feed, or else the length.
    #[inline]
    fn skip_string(&mut self, chunk: &[u8], mut at: usize) -> usize {
        loop {
            if self.after_backslash {
                let Some(&escaped) = chunk.get(at) else { return at };
                self.after_backslash = false;
                at += usize::from(escaped != b'\n');
            }
            at = find_special(chunk, at);
            if chunk.get(at) != Some(&b'\\') {
                return at;
            }
            self.after_backslash = true;
            at += 1;
        }
    }
}

/// The index of the next quote, backslash or line feed. Most strings are too short to repay a call to memchr.
#[inline(always)]
fn find_special(bytes: &[u8], mut at: usize) -> usize {
    while let Some(lanes) = bytes[at..].first_chunk() {
        let lanes = u8x16::from_array(*lanes);
        let equal = |byte| lanes.simd_eq(u8x16::splat(byte));
        let found = (equal(b'"') | equal(b'\\') | equal(b'\n')).to_bitmask();
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += 16;
    }
    at + bytes[at..].iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | b'\n')).count()
}
