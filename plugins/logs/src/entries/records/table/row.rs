//! Finds where a row ends, and splits it into cells.

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};

#[derive(Clone, Copy, PartialEq)]
pub enum RowEnd {
    /// At this line feed.
    At(usize),
    /// A cell ran on over lines to a quote that does not end a cell, so that quote belongs to a later row.
    StrayQuote(usize),
    /// The text ended first, inside a quoted cell.
    InQuotes,
    /// The text ended first.
    NotYet,
}

/// csv-core accepts any text, and would take the rows after an unclosed quote for one cell.
pub fn row_end(text: &[u8], delimiter: u8) -> RowEnd {
    let mut in_quotes = false;
    let mut spans_lines = false;
    let mut marks = memchr::memchr2_iter(b'"', b'\n', text);
    while let Some(at) = marks.next() {
        match (text[at], in_quotes) {
            (b'\n', false) => return RowEnd::At(at),
            (b'\n', true) => spans_lines = true,
            (_, false) => in_quotes = at == 0 || text[at - 1] == delimiter,
            (_, true) => match text.get(at + 1) {
                Some(b'"') => _ = marks.next(),
                Some(&next) if spans_lines && ![delimiter, b'\r', b'\n'].contains(&next) => {
                    return RowEnd::StrayQuote(at);
                }
                _ => in_quotes = false,
            },
        }
    }
    if in_quotes { RowEnd::InQuotes } else { RowEnd::NotYet }
}

/// The cells of one row at a time.
pub struct Cells {
    parser: csv_core::Reader,
    delimiter: u8,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Cells {
    pub fn new(delimiter: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).terminator(Terminator::Any(b'\n')).build();
        Self { parser, delimiter, text: Vec::new(), ends: Vec::new() }
    }

    /// Cells beyond `width` stay in the last, as they do where a program wrote its message without quotes.
    /// The cell at `double` runs on over one delimiter.
    pub fn split(&mut self, mut row: &[u8], width: usize, mut double: Option<usize>) {
        self.parser.reset();
        self.ends.clear();
        self.text.clear();
        self.text.resize(row.len() + 1, 0);
        let mut length = 0;
        let mut end = 0;
        loop {
            let (result, read, written) = self.parser.read_field(row, &mut self.text[length..]);
            row = &row[read..];
            length += written;
            if written > 0 {
                end = length;
            }
            match result {
                ReadFieldResult::InputEmpty => {}
                ReadFieldResult::Field { record_end: false } => {
                    let column = self.ends.len();
                    if column + 1 >= width || double.take_if(|double| *double == column).is_some() {
                        self.text[length] = self.delimiter;
                        length += 1;
                    } else {
                        self.ends.push(length);
                        end = length;
                    }
                }
                _ => return self.ends.push(end),
            }
        }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// A cell without its padding. One that the row lacks is empty.
    pub fn get(&self, column: usize) -> &[u8] {
        let Some(&end) = self.ends.get(column) else { return &[] };
        let start = column.checked_sub(1).map_or(0, |before| self.ends[before]);
        self.text[start..end].trim_ascii()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).map(|column| self.get(column))
    }
}

/// Whether a row is empty, or only a rule under a header.
pub fn is_blank(row: &[u8]) -> bool {
    row.iter().all(|byte| b" \t\r\",;|-+=:".contains(byte))
}
