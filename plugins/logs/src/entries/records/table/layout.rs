//! Tells a table from a text log that happens to hold delimiters, and names its columns.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::columns::{self, TimeColumns};
use super::sample::{MOST_COLUMNS, Row, Sample};
use crate::entries::records::clues::{self, Role, Stamp};
use crate::entries::records::{MOST_TITLE_LINES, lines_of, without_bom};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// Looking no further for a delimiter keeps the test cheap on long lines of text.
const LONGEST_FIRST_CELL: usize = 200;
/// Text logs seldom have this many cells in every line, even those that use tabs or pipes.
const WIDE: usize = 10;
/// A line that names this many of time, level and message is a header.
pub const SURE_ROLES: usize = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub(super) delimiter: u8,
    /// How many lines are above the header, or above the first row.
    pub(super) title_lines: u64,
    /// Empty where there is no header.
    pub(super) header: Row,
    /// One for each column.
    pub(super) keys: Vec<String>,
    pub(super) time: Option<TimeColumns>,
    /// Whether a comma splits the time from its milliseconds, as Python's logging has it.
    pub(super) has_split_time: bool,
    pub(super) adds_timestamp: bool,
    pub(super) level: Option<usize>,
    pub(super) adds_level: bool,
}

/// A line that may be the table's first.
#[derive(Clone, Copy)]
struct Start<'a> {
    delimiter: u8,
    number: usize,
    line: &'a [u8],
    /// From the line to the end of the sample.
    text: &'a [u8],
}

impl Layout {
    /// Rows are parsed only after a line has passed a cheap test, which few lines of a text log do.
    pub fn of(sample: &[u8]) -> Option<Self> {
        let declared = lines_of(sample).next().and_then(|(line, _)| declared_delimiter(line));
        let delimiters = if declared.is_some() { declared.as_slice() } else { &DELIMITERS };
        let mut starts = Vec::new();
        for (number, (line, text)) in lines_of(sample).take(MOST_TITLE_LINES + 1).enumerate() {
            for &delimiter in delimiters {
                if memchr::memchr(delimiter, &line[..line.len().min(LONGEST_FIRST_CELL)]).is_some() {
                    starts.push(Start { delimiter, number, line, text });
                }
            }
        }
        let mut headers = Vec::new();
        let mut has_sure_header = false;
        for start in &starts {
            // The rows have begun, so any further header is another table's.
            if has_sure_header && clues::has_clock(start.line) {
                break;
            }
            if let Some(rank @ (roles, _)) = start.header_rank() {
                has_sure_header |= roles >= SURE_ROLES;
                headers.push((rank, *start));
            }
        }
        headers.sort_by_key(|(rank, _)| Reverse(*rank));
        let with_header = headers.iter().take(3).find_map(|((roles, _), start)| Self::with_header(*start, *roles));
        with_header.or_else(|| Self::without_header(*starts.iter().take(8).find(|start| start.may_be_row())?))
    }

    /// Whether a line is from a text log, whose comma stands before its milliseconds.
    pub fn is_text_line(&self, line: &[u8]) -> bool {
        self.delimiter == b',' && !self.has_split_time && is_text_log(line) && !line.contains(&b'\n')
    }

    /// The layout of a further table, if `text` starts with a header that has two of the usual names.
    pub fn of_next_table(text: &[u8], delimiter: u8) -> Option<Self> {
        let (line, _) = lines_of(text).next()?;
        let start = Start { delimiter, number: 0, line, text };
        let (roles, _) = start.header_rank().filter(|(roles, _)| *roles >= SURE_ROLES)?;
        Self::with_header(start, roles)
    }

    fn with_header(start: Start, roles: usize) -> Option<Self> {
        let mut sample = Sample::new(start.text, start.delimiter);
        let header = sample.rows.first()?.clone();
        sample.rows.retain(|row| *row != header);
        let is_header = |row: &Row| row.iter().filter_map(|cell| clues::role(cell)).count() >= SURE_ROLES;
        let next_table = sample.rows.iter().position(is_header);
        sample.rows.truncate(next_table.unwrap_or(usize::MAX));
        let all_rows = sample.rows.len();
        let even_rows = sample.count_of_width(header.len());
        // A trace that was written without quotes has no say.
        sample.rows.retain(|row| row.len() > 1);

        let mut time = columns::time(&header, &sample);
        let may_be_split = start.delimiter == b',' && even_rows == 0 && sample.width() > header.len();
        let has_split_time = may_be_split && time.is_some_and(|columns| sample.join_milliseconds(columns.time));
        if has_split_time {
            time = columns::time(&header, &sample);
        }
        let level = columns::level(&header, &sample);

        let is_even = even_rows * 4 >= all_rows * 3 && !lines_of(start.text).take(3).any(|(line, _)| is_text_log(line));
        let is_prose = start.line.windows(2).any(|pair| pair == b", ");
        let is_table = match roles {
            0 => is_even && time.is_some() && !is_prose,
            1 => is_even && (time.is_some() || level.is_some()),
            _ => all_rows <= 1 || time.is_some() || level.is_some() || is_even,
        };
        let is_entry = level.and_then(|column| header.get(column)).is_some_and(|name| clues::is_level(name));
        if !is_table || is_entry {
            return None;
        }

        let is_named = |column: usize, names: &[&str]| {
            let name = header.get(column).map(|name| clues::folded(name)).unwrap_or_default();
            names.iter().any(|usual| usual.as_bytes() == name)
        };
        let needs_key = |columns: TimeColumns| {
            columns.date.is_some() || !is_named(columns.time, &["time", "timestamp", "timegenerated"])
        };
        let mut layout = Self {
            delimiter: start.delimiter,
            title_lines: start.number as u64,
            keys: Vec::new(),
            time,
            has_split_time,
            adds_timestamp: time.is_some_and(needs_key),
            level,
            adds_level: level.is_some_and(|column| !is_named(column, &["level", "severity"])),
            header,
        };
        layout.name_columns(&sample);
        Some(layout)
    }

    /// The line reader does well with text logs, so a doubtful file is left to it.
    fn without_header(start: Start) -> Option<Self> {
        let sample = Sample::new(start.text, start.delimiter);
        let header = Row::new();
        let width = sample.width();
        if width < 3 || sample.count_of_width(width) * 10 < sample.rows.len() * 9 {
            return None;
        }
        let time = columns::time(&header, &sample)?;
        let level = columns::level(&header, &sample);
        let is_epoch = sample.stamp(time.time) == Some(Stamp::Epoch);
        if level.is_none() && (is_epoch || !(start.has_quoted_cell() || width >= 5)) {
            return None;
        }
        let mut layout = Self {
            delimiter: start.delimiter,
            title_lines: start.number as u64,
            header,
            keys: Vec::new(),
            time: Some(time),
            has_split_time: false,
            adds_timestamp: time.date.is_some(),
            level,
            adds_level: false,
        };
        layout.name_columns(&sample);
        Some(layout)
    }

    fn name_columns(&mut self, sample: &Sample) {
        let named = self.header.len();
        let has_message = (0..named).any(|column| columns::has_role(&self.header, column, Role::Message));
        // Event Viewer writes the message in a last column that has no name.
        let width = if has_message { named } else { sample.width().max(named) };
        let first = self.level.map_or(0, |level| level + 1).clamp(named, width);
        let unnamed = (first..width).chain(named..first).filter(|column| Some(*column) != self.level);
        let message = sample.message_column(unnamed);

        for column in 0..width {
            let name = self.header.get(column).map(|name| String::from_utf8_lossy(name)).unwrap_or_default();
            let is_taken = (self.adds_timestamp && name == "timestamp") || (self.adds_level && name == "level");
            let is_time = self.time.is_some_and(|columns| columns.time == column);
            self.keys.push(match Some(column) {
                _ if !name.is_empty() && !is_taken => name.into_owned(),
                _ if is_time && !self.adds_timestamp => "timestamp".to_owned(),
                column if column == self.level && !self.adds_level => "level".to_owned(),
                column if column == message => "message".to_owned(),
                _ => format!("column{}", column + 1),
            });
        }
    }
}

impl Start<'_> {
    /// Roughly the line's cells: a delimiter in quotes splits them too.
    fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        without_bom(self.line).split(|byte| *byte == self.delimiter).take(MOST_COLUMNS).map(|piece| {
            let piece = piece.trim_ascii();
            let piece = piece.strip_prefix(b"\"").unwrap_or(piece);
            piece.strip_suffix(b"\"").unwrap_or(piece)
        })
    }

    /// If the line could be a header: how many of time, level and message it names, and how many names it has.
    fn header_rank(&self) -> Option<(usize, usize)> {
        let names = || self.pieces().filter(|piece| !piece.is_empty());
        if !names().all(is_name) || names().count() < 2 {
            return None;
        }
        let roles: Vec<_> = names().filter_map(clues::role).collect();
        let named = [Role::Time, Role::Level, Role::Message].iter().filter(|role| roles.contains(role)).count();
        Some((named, names().count()))
    }

    fn has_quoted_cell(&self) -> bool {
        self.line.starts_with(b"\"") || self.line.windows(2).any(|pair| pair == [self.delimiter, b'"'])
    }

    fn may_be_row(&self) -> bool {
        if is_text_log(self.line) {
            return false;
        }
        let width = self.pieces().take(WIDE).count();
        let is_padded =
            self.line.split(|byte| *byte == self.delimiter).nth(1).is_some_and(|cell| cell.starts_with(b" "));
        let is_plainly_table = match self.delimiter {
            _ if width < 3 => false,
            _ if is_padded => width >= WIDE && self.delimiter == b',',
            b',' | b';' => true,
            _ => width >= WIDE || self.has_quoted_cell(),
        };
        is_plainly_table && self.pieces().take(WIDE).any(|piece| clues::stamp(piece).is_some())
    }
}

/// Reads Excel's `sep=;`.
pub fn declared_delimiter(line: &[u8]) -> Option<u8> {
    match line.strip_prefix(b"\"").unwrap_or(line) {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter, rest @ ..] => {
            Some(*delimiter).filter(|delimiter| DELIMITERS.contains(delimiter) && super::row::is_blank(rest))
        }
        _ => None,
    }
}

fn is_name(text: &[u8]) -> bool {
    const LONGEST_NAME: usize = 200;
    const MOST_WORDS: usize = 6;
    if text.len() > LONGEST_NAME || text.first().is_some_and(u8::is_ascii_digit) {
        return false;
    }
    let has_letter = text == b"#" || text.iter().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii());
    let is_short = text.split(|byte| *byte == b' ').count() <= MOST_WORDS;
    has_letter && is_short && !text.contains(&b'=') && !clues::has_clock(text)
}

/// Whether a line's first comma is in a stamp that text follows, as in `06:40:01,123 ERROR`.
fn is_text_log(line: &[u8]) -> bool {
    let Some(comma) = memchr::memchr(b',', line) else { return false };
    let (before, after) = line.split_at(comma);
    let digits = after[1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let ends_in_seconds = matches!(before, [.., b':', b'0'..=b'5', b'0'..=b'9']) && !before.contains(&b'"');
    ends_in_seconds && digits >= 3 && !matches!(after.get(1 + digits), Some(b',' | b';' | b'.' | b'\t'))
}
