//! The record that is being written, which never outgrows its limit.

pub struct Draft {
    pub text: Vec<u8>,
    pub offset: u64,
    pub line: u64,
    pub was_cut: bool,
    pub limit: usize,
    /// Trades places with `text` when that is rewritten, so that no record allocates.
    spare: Vec<u8>,
}

impl Draft {
    pub fn new(limit: usize) -> Self {
        Self { text: Vec::new(), offset: 0, line: 0, was_cut: false, limit, spare: Vec::new() }
    }

    pub fn start(&mut self, offset: u64, line: u64) {
        self.discard();
        self.offset = offset;
        self.line = line;
    }

    pub fn discard(&mut self) {
        self.text.clear();
        self.was_cut = false;
    }

    #[inline]
    pub fn push(&mut self, bytes: &[u8]) {
        let room = self.limit.saturating_sub(self.text.len());
        self.was_cut |= bytes.len() > room;
        self.text.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    /// Replaces the text with the JSON object that `write` makes of it.
    pub fn rewrite(&mut self, write: impl FnOnce(&[u8], &mut Object)) {
        self.spare.clear();
        self.spare.push(b'{');
        let mut object = Object { text: &mut self.spare, limit: self.limit, is_full: false };
        write(&self.text, &mut object);
        self.was_cut |= object.is_full;
        self.spare.push(b'}');
        std::mem::swap(&mut self.text, &mut self.spare);
    }
}

/// A JSON object whose values are strings. It stays valid when it is cut.
pub struct Object<'a> {
    text: &'a mut Vec<u8>,
    limit: usize,
    is_full: bool,
}

impl Object<'_> {
    /// Adds a member whose value is `parts`, joined. An empty value is left out.
    pub fn add(&mut self, key: &str, parts: &[&[u8]]) {
        if self.is_full || parts.iter().all(|part| part.is_empty()) {
            return;
        }
        let start = self.text.len();
        self.write(if start == 1 { b"\"" } else { b",\"" });
        self.write_escaped(key.as_bytes());
        self.write(b"\":\"");
        if self.is_full {
            return self.text.truncate(start);
        }
        for part in parts {
            self.write_escaped(part);
        }
        self.text.push(b'"');
    }

    /// What is left once the closing quote and brace are allowed for.
    fn room(&self) -> usize {
        self.limit.saturating_sub(self.text.len() + 2)
    }

    /// Writes all of `bytes` or none.
    fn write(&mut self, bytes: &[u8]) {
        self.is_full |= bytes.len() > self.room();
        if !self.is_full {
            self.text.extend_from_slice(bytes);
        }
    }

    fn write_escaped(&mut self, mut rest: &[u8]) {
        while !self.is_full && !rest.is_empty() {
            let plain = rest.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' ')).unwrap_or(rest.len());
            if plain > self.room() {
                let is_boundary = |index: &usize| rest[*index] & 0xc0 != 0x80;
                let end = (0..=self.room()).rev().find(is_boundary).unwrap_or(0);
                self.write(&rest[..end]);
                self.is_full = true;
                return;
            }
            self.write(&rest[..plain]);
            match rest[plain..] {
                [] => return,
                [b'\r', b'\n', ..] => {}
                [b'\n', ..] => self.write(b"\\n"),
                [b'\t', ..] => self.write(b"\\t"),
                [byte @ (b'"' | b'\\'), ..] => self.write(&[b'\\', byte]),
                [byte, ..] => self.write(format!("\\u{byte:04x}").as_bytes()),
            }
            rest = &rest[plain + 1..];
        }
    }
}
