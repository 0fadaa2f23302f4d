//! W3C extended logs, as IIS and CloudFront write them, and Zeek's, which are much the same.

use super::clues::{self, Stamp};
use super::draft::Object;
use super::{Draft, Lookahead, lines_of};
use crate::level::Level;

/// How far down a file its first `#Fields` line may be.
const MOST_LINES_ABOVE_FIELDS: usize = 32;
const MOST_FIELDS: usize = 4096;

pub fn names_its_fields(sample: &[u8]) -> bool {
    lines_of(sample).take(MOST_LINES_ABOVE_FIELDS).any(|(line, _)| field_list(line).is_some())
}

pub fn is_directive(line: &[u8]) -> bool {
    matches!(line, [b'#', letter, ..] if letter.is_ascii_alphabetic())
}

fn field_list(line: &[u8]) -> Option<&[u8]> {
    after(line, "#Fields:").or_else(|| after(line, "#fields\t"))
}

fn after<'a>(line: &'a [u8], directive: &str) -> Option<&'a [u8]> {
    let (start, rest) = line.split_at_checked(directive.len())?;
    start.eq_ignore_ascii_case(directive.as_bytes()).then(|| rest.trim_ascii())
}

#[derive(Default)]
pub struct Reader {
    fields: Vec<String>,
    /// Exchange separates its fields with commas.
    has_commas: bool,
    date_field: Option<usize>,
    time_field: Option<usize>,
    status_field: Option<usize>,
    /// From `#Date`, for rows that have only a time.
    date: Vec<u8>,
    /// The standard says UTC, but Windows Firewall says `#Time Format: Local`.
    is_local: bool,
}

impl Reader {
    /// Reads one line, and leaves any record in `draft`. Returns false at the end of the input.
    pub fn step(&mut self, input: &mut Lookahead, draft: &mut Draft) -> bool {
        if input.chunk().is_empty() {
            return false;
        }
        input.skip_bom();
        input.take_line(draft);
        if is_directive(&draft.text) {
            self.follow(&draft.text);
            draft.discard();
        } else if self.is_row(&draft.text) {
            draft.rewrite(|line, object| self.write(line, object));
        }
        true
    }

    fn follow(&mut self, directive: &[u8]) {
        if let Some(list) = field_list(directive) {
            self.has_commas = list.contains(&b',');
            let names = self.cells(list).take(MOST_FIELDS);
            self.fields = names.map(|name| String::from_utf8_lossy(name).into_owned()).collect();
            self.date_field = self.field(&["date"]);
            self.time_field = self.field(&["time"]);
            self.status_field = self.field(&["sc-status", "status_code"]);
        } else if let Some(stamp) = after(directive, "#Date:") {
            let date = self.cells(stamp).find(|cell| clues::stamp(cell) == Some(Stamp::Date));
            self.date = date.unwrap_or_default().to_vec();
        } else if let Some(zone) = after(directive, "#Time Format:") {
            self.is_local = zone.eq_ignore_ascii_case(b"local");
        }
    }

    fn field(&self, names: &[&str]) -> Option<usize> {
        self.fields.iter().position(|field| names.iter().any(|name| field.eq_ignore_ascii_case(name)))
    }

    /// A row with cells missing, such as the last of a growing file, is known by its time.
    fn is_row(&self, line: &[u8]) -> bool {
        match self.time_field {
            Some(field) => self.cells(line).nth(field).is_some_and(|cell| clues::stamp(cell).is_some()),
            None => !self.fields.is_empty() && self.cells(line).count() == self.fields.len(),
        }
    }

    fn write(&self, line: &[u8], object: &mut Object) {
        let cells: Vec<&[u8]> = self.cells(line).take(self.fields.len()).collect();
        let cell = |field: Option<usize>| cells.get(field?).copied();
        if let Some(time) = cell(self.time_field) {
            self.write_timestamp(cell(self.date_field).unwrap_or(&self.date), time, object);
        }
        if let Some(status) = cell(self.status_field) {
            let level = Level::from_http_status(status).unwrap_or(Level::Info);
            object.add("level", &[level.name().as_bytes()]);
        }
        object.add("message", &[line]);
        for (field, cell) in self.fields.iter().zip(cells) {
            if cell != b"-" {
                object.add(field, &[cell]);
            }
        }
    }

    fn write_timestamp(&self, date: &[u8], time: &[u8], object: &mut Object) {
        let zone: &[u8] = if self.is_local { b"" } else { b"Z" };
        let is_iso = matches!(date, [_, _, _, _, b'-', _, _, b'-', _, _]);
        match time {
            [_, _, b':', _, _] if is_iso => object.add("timestamp", &[date, b"T", time, b":00", zone]),
            [_, _, b':', .., b'0'..=b'9'] if is_iso => object.add("timestamp", &[date, b"T", time, zone]),
            _ if date.is_empty() || clues::stamp(time) != Some(Stamp::TimeOfDay) => object.add("timestamp", &[time]),
            _ => object.add("timestamp", &[date, b" ", time, if self.is_local { b"" } else { b" UTC" }]),
        }
    }

    /// CloudFront names its fields with spaces and separates its cells with tabs, so each line decides.
    fn cells<'a>(&self, line: &'a [u8]) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let separator = match memchr::memchr(b'\t', line) {
            _ if self.has_commas => b',',
            Some(_) => b'\t',
            None => b' ',
        };
        let mut rest = Some(line);
        std::iter::from_fn(move || {
            let text = if separator == b' ' { rest?.trim_ascii_start() } else { rest? };
            if separator == b' ' && text.is_empty() {
                return None;
            }
            let quoted = quoted_length(text, separator);
            let end = quoted.or_else(|| memchr::memchr(separator, text)).unwrap_or(text.len());
            rest = text.get(end + 1..);
            Some(if quoted.is_some() { &text[1..end - 1] } else { text[..end].trim_ascii() })
        })
    }
}

/// The length of the quoted cell that `text` starts with. A quote inside it is doubled.
fn quoted_length(text: &[u8], separator: u8) -> Option<usize> {
    let inside = text.strip_prefix(b"\"")?;
    let mut quotes = memchr::memchr_iter(b'"', inside);
    loop {
        let quote = quotes.next()?;
        match inside.get(quote + 1) {
            Some(b'"') => _ = quotes.next(),
            Some(next) if *next != separator => return None,
            _ => return Some(quote + 2),
        }
    }
}
