//! CSV and its kin, with a header or without.

mod columns;
mod layout;
mod row;
mod sample;

use super::draft::Object;
use super::{Draft, Fault, Lookahead, SAMPLE_BYTES, clues, w3c};
pub use layout::Layout;
use row::{Cells, RowEnd, row_end};

/// How many times over the input may be searched in vain for closing quotes.
const MOST_VAIN_PASSES: u64 = 8;

pub struct Reader {
    layout: Layout,
    cells: Cells,
    /// The same row, split as a header would be.
    names: Cells,
    /// Without a bound on these bytes, a file full of unclosed quotes would take quadratic time.
    searched_in_vain: u64,
}

impl Reader {
    pub fn new(layout: Layout) -> Self {
        Self { cells: Cells::new(layout.delimiter), names: Cells::new(layout.delimiter), layout, searched_in_vain: 0 }
    }

    /// Reads one row, and leaves any record in `draft`. Returns false at the end of the input.
    pub fn step(&mut self, input: &mut Lookahead, draft: &mut Draft) -> bool {
        if input.chunk().is_empty() {
            return false;
        }
        input.skip_bom();
        let is_title = input.line() < self.layout.title_lines;
        if is_title {
            input.take_line(draft);
        } else {
            self.take_row(input, draft);
        }
        let text = &draft.text;
        let is_only_title =
            is_title && (text.starts_with(b"#") || !self.layout.header.is_empty() && !clues::is_entry(text));
        if is_only_title || row::is_blank(text) || layout::declared_delimiter(text).is_some() {
            draft.discard();
        } else if !is_title {
            self.read_row(input, draft);
        }
        true
    }

    fn take_row(&mut self, input: &mut Lookahead, draft: &mut Draft) {
        let limit = draft.limit;
        let allowance = input.offset().saturating_add(limit as u64).saturating_mul(MOST_VAIN_PASSES);
        if self.searched_in_vain > allowance {
            return input.take_line(draft);
        }
        let delimiter = self.layout.delimiter;
        let is_settled = |end: &RowEnd| matches!(end, RowEnd::At(_) | RowEnd::StrayQuote(_));
        let found = input.search(limit, |ahead| Some(row_end(ahead, delimiter)).filter(is_settled));
        let end = found.unwrap_or_else(|| row_end(input.peek(limit), delimiter));
        let end = match end {
            RowEnd::At(length) if self.holds_a_row(&input.peek(length)[..length]) => RowEnd::StrayQuote(length),
            end => end,
        };
        let length = match end {
            RowEnd::At(length) | RowEnd::StrayQuote(length) => length,
            RowEnd::InQuotes | RowEnd::NotYet => input.peek(limit).len(),
        };
        match end {
            RowEnd::At(_) | RowEnd::NotYet => input.take(length, draft),
            RowEnd::StrayQuote(_) | RowEnd::InQuotes => {
                self.searched_in_vain += length as u64;
                input.report(Fault::UnclosedQuote { line: input.line(), limit });
            }
        }
        input.take_line(draft);
    }

    /// Whether a later line of a row is a row itself, so that an unclosed quote met another by chance.
    fn holds_a_row(&self, row: &[u8]) -> bool {
        let Layout { delimiter, time: Some(columns), keys, .. } = &self.layout else { return false };
        let Some(first_end) = memchr::memchr(b'\n', row) else { return false };
        row[first_end..].split(|byte| *byte == b'\n').any(|line| {
            let cells = || line.split(|byte| byte == delimiter);
            cells().count() >= keys.len() && cells().nth(columns.time).and_then(clues::stamp).is_some()
        })
    }

    /// Makes an object of the row in `draft`, drops it if it is framing, or leaves it as a plain line.
    fn read_row(&mut self, input: &mut Lookahead, draft: &mut Draft) {
        let Layout { time, keys, .. } = &self.layout;
        let double = time.filter(|_| self.layout.has_split_time).map(|columns| columns.time);
        self.cells.split(&draft.text, keys.len(), double);
        let has_time = time.is_some_and(|columns| self.cells.get(columns.time).iter().any(u8::is_ascii_digit));
        if !has_time && (is_w3c_directive(&draft.text) || self.read_header(input, &draft.text)) {
            draft.discard();
        } else if self.layout.is_text_line(&draft.text) {
            // It is left to the reader of lines.
        } else if self.is_record() || draft.text.contains(&b'\n') {
            draft.rewrite(|_, object| self.write(object));
        }
    }

    /// Whether the row is a header. Exports that were joined may have different ones.
    fn read_header(&mut self, input: &mut Lookahead, row: &[u8]) -> bool {
        let Layout { header, delimiter, .. } = &self.layout;
        self.names.split(row, sample::MOST_COLUMNS, None);
        if self.names.iter().eq(header.iter().map(Vec::as_slice)) {
            return true;
        }
        if self.names.iter().filter_map(clues::role).count() < layout::SURE_ROLES {
            return false;
        }
        let text = [row, b"\n", input.peek(SAMPLE_BYTES)].concat();
        let Some(layout) = Layout::of_next_table(&text, *delimiter) else { return false };
        self.layout = layout;
        true
    }

    /// A row with cells missing is known by its time. Any other is text, such as a line of a trace or a footer.
    fn is_record(&self) -> bool {
        let Layout { time, keys, header, .. } = &self.layout;
        let width = if header.is_empty() { keys.len() } else { header.len() };
        let has_time = || time.is_some_and(|columns| clues::stamp(self.cells.get(columns.time)).is_some());
        self.cells.len() >= width || (self.cells.len() > 1 && has_time())
    }

    /// The keys that are added come first, so that they win over a column such as `time`.
    fn write(&self, object: &mut Object) {
        let Self { layout, cells, .. } = self;
        let cell = |column: usize| match cells.get(column) {
            b"LOG" if Some(column) == layout.level => b"info",
            cell => cell,
        };
        if let Some(columns) = layout.time.filter(|_| layout.adds_timestamp) {
            let date = columns.date.map_or(&[][..], cell);
            let time = cell(columns.time);
            let gap: &[u8] = if date.is_empty() || time.is_empty() { b"" } else { b" " };
            object.add("timestamp", &[date, gap, time]);
        }
        if let Some(column) = layout.level.filter(|_| layout.adds_level) {
            object.add("level", &[cell(column)]);
        }
        for (column, key) in layout.keys.iter().enumerate().take(cells.len()) {
            object.add(key, &[if layout.adds_level { cells.get(column) } else { cell(column) }]);
        }
    }
}

/// Such as `#Version: 1.0`, but not a row that starts with a tag.
fn is_w3c_directive(row: &[u8]) -> bool {
    let first_word = row.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    w3c::is_directive(row) && first_word.ends_with(b":")
}
