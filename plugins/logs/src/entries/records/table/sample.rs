//! The first rows of a table, and what the values of their columns are.

use super::row::{self, Cells, RowEnd, row_end};
use crate::entries::records::clues::{self, Stamp};
use crate::entries::records::{lines_of, w3c};

const MOST_ROWS: usize = 40;
pub const MOST_COLUMNS: usize = 4096;
/// A sample that is shorter than this is the whole file, so its last row is whole.
const SHORTEST_CUT_SAMPLE: usize = 4000;

pub type Row = Vec<Vec<u8>>;

pub struct Sample {
    pub rows: Vec<Row>,
}

impl Sample {
    pub fn new(text: &[u8], delimiter: u8) -> Self {
        let mut cells = Cells::new(delimiter);
        let mut rows = Vec::new();
        let mut rest = text;
        for _ in 0..MOST_ROWS {
            let Some((line, _)) = lines_of(rest).next() else { break };
            let end = row_end(rest, delimiter);
            let is_cut = match end {
                RowEnd::InQuotes => true,
                RowEnd::NotYet => text.len() >= SHORTEST_CUT_SAMPLE,
                _ => false,
            };
            // Half a row is better than none, after a header.
            if is_cut && rows.len() > 1 {
                break;
            }
            let row = match end {
                RowEnd::At(end) => &rest[..end],
                RowEnd::StrayQuote(_) => line,
                _ => rest,
            };
            rest = rest.get(row.len() + 1..).unwrap_or_default();
            let is_framing = row::is_blank(row) || (w3c::is_directive(row) && !rows.is_empty());
            if !is_framing && !matches!(end, RowEnd::StrayQuote(_)) {
                cells.split(row, MOST_COLUMNS, None);
                rows.push(cells.iter().map(<[u8]>::to_vec).collect());
            }
        }
        Self { rows }
    }

    /// The commonest number of cells in a row.
    pub fn width(&self) -> usize {
        self.rows.iter().map(Vec::len).max_by_key(|width| (self.count_of_width(*width), *width)).unwrap_or(0)
    }

    pub fn count_of_width(&self, width: usize) -> usize {
        self.rows.iter().filter(|row| row.len() == width).count()
    }

    fn values(&self, column: usize) -> impl Iterator<Item = &[u8]> {
        self.rows.iter().filter_map(move |row| row.get(column)).map(Vec::as_slice).filter(|cell| !cell.is_empty())
    }

    /// Whether half the rows have a value in this column, and three in four of those pass.
    pub fn is_mostly(&self, column: usize, test: impl Fn(&[u8]) -> bool) -> bool {
        let filled = self.values(column).count();
        let passed = self.values(column).filter(|value| test(value)).count();
        passed > 0 && filled * 2 >= self.rows.len() && passed * 4 >= filled * 3
    }

    pub fn stamp(&self, column: usize) -> Option<Stamp> {
        let kind = self.values(column).take(3).find_map(clues::stamp)?;
        self.is_mostly(column, |value| clues::stamp(value) == Some(kind)).then_some(kind)
    }

    /// The first of `columns` that reads as sentences, or else the one that comes nearest.
    pub fn message_column(&self, columns: impl Iterator<Item = usize>) -> Option<usize> {
        const SENTENCE_WORDS: usize = 3;
        let mut best = None;
        for column in columns {
            let is_text = self.is_mostly(column, |value| value.iter().any(|byte| *byte >= b'A'));
            if !is_text || self.stamp(column).is_some() {
                continue;
            }
            let words: usize = self.values(column).map(|value| value.split(|byte| *byte == b' ').count()).sum();
            if words >= SENTENCE_WORDS * self.rows.len() {
                return Some(column);
            }
            let bytes: usize = self.values(column).map(<[u8]>::len).sum();
            best = best.max(Some((words, bytes, column)));
        }
        best.map(|(_, _, column)| column)
    }

    /// Joins each stamp in `column` to the milliseconds that a comma split from it, if one did.
    pub fn join_milliseconds(&mut self, column: usize) -> bool {
        let is_split = self.is_mostly(column + 1, |value| value.len() == 3 && value.iter().all(u8::is_ascii_digit));
        if is_split {
            for row in self.rows.iter_mut().filter(|row| row.len() > column + 1) {
                row.remove(column + 1);
            }
        }
        is_split
    }
}
