//! An entry as the line that `journalctl --all -o json` writes for it.

use std::io::Write;
use std::rc::Rc;

use foldhash::HashMap;

use super::file::{Entry, JournalError, JournalFile};

/// What an entry's fields may take together. As JSON they can be several times that, and must still fit in a line.
pub const MOST_BYTES: usize = 3 << 20;
/// Entries share most of their fields, so short ones are kept.
const LONGEST_KEPT: usize = 256;
const MOST_KEPT: usize = 2048;

/// Its name and its value, as JSON.
struct Field {
    name: String,
    value: String,
}

#[derive(Default)]
pub struct Renderer {
    /// By offset.
    kept: HashMap<u64, Rc<Field>>,
    fields: Vec<Rc<Field>>,
    /// Whether some entry was too large.
    pub was_cut: bool,
}

impl Renderer {
    pub fn render(&mut self, file: &mut JournalFile, entry: &Entry, out: &mut Vec<u8>) -> Result<(), JournalError> {
        let is_whole = self.read_fields(file, entry)?;
        let Entry { sequence, monotonic, boot_id, hash, .. } = entry;
        let (sequence_id, micros) = (file.header.sequence_id, entry.time / 1000);
        out.clear();
        write!(
            out,
            "{{\"__CURSOR\":\"s={sequence_id:032x};i={sequence:x};b={boot_id:032x};m={monotonic:x};t={micros:x};x={hash:x}\",\
             \"__REALTIME_TIMESTAMP\":\"{micros}\",\"__MONOTONIC_TIMESTAMP\":\"{monotonic}\",\"_BOOT_ID\":\"{boot_id:032x}\""
        )?;
        self.fields.retain(|field| field.name != "\"_BOOT_ID\"");
        self.fields.sort_by(|left, right| left.name.cmp(&right.name));
        for same in self.fields.chunk_by(|left, right| left.name == right.name) {
            out.push(b',');
            out.extend_from_slice(same[0].name.as_bytes());
            out.push(b':');
            match same {
                [field] => out.extend_from_slice(field.value.as_bytes()),
                _ => write!(out, "[{}]", same.iter().map(|field| &*field.value).collect::<Vec<_>>().join(","))?,
            }
        }
        out.push(b'}');
        self.was_cut |= !is_whole;
        Ok(())
    }

    /// Says whether none was cut.
    fn read_fields(&mut self, file: &mut JournalFile, entry: &Entry) -> Result<bool, JournalError> {
        self.fields.clear();
        let mut room = MOST_BYTES;
        let mut is_whole = true;
        for offset in &entry.fields {
            if let Some(field) = self.kept.get(offset) {
                self.fields.push(field.clone());
                continue;
            }
            let most = room.max(LONGEST_KEPT + 1);
            let bytes = file.field(*offset, most)?;
            is_whole &= bytes.len() < most;
            room = room.saturating_sub(bytes.len());
            let field = Rc::new(Field::parse(&bytes).ok_or(JournalError::Damaged)?);
            if bytes.len() <= LONGEST_KEPT {
                if self.kept.len() == MOST_KEPT {
                    self.kept.clear();
                }
                self.kept.insert(*offset, field.clone());
            }
            self.fields.push(field);
        }
        Ok(is_whole)
    }
}

impl Field {
    /// A value that is not printable text is a list of its bytes.
    fn parse(bytes: &[u8]) -> Option<Self> {
        let (name, value) = bytes.split_at(memchr::memchr(b'=', bytes)?);
        let value = &value[1..];
        let is_printable = |text: &&str| !text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t'));
        let value = match str::from_utf8(value).ok().filter(is_printable) {
            Some(text) => serde_json::to_string(text),
            None => serde_json::to_string(value),
        };
        Some(Self { name: serde_json::to_string(str::from_utf8(name).ok()?).ok()?, value: value.ok()? })
    }
}
