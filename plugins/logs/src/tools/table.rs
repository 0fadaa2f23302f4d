//! Tables: aligned for a person, and with no padding to pay for for a model.

use cubby_sdk::Style;
use unicode_width::UnicodeWidthStr;

use super::draw::{Canvas, MARGIN};

/// A longer cell pushes the rest of its own row along, and not every row's.
const WIDEST_ALIGNED: usize = 72;
const LONGEST_BAR: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    Right,
}

pub fn write(canvas: &mut Canvas, columns: &[(&str, Align)], rows: &[Vec<String>]) {
    write_with_bars(canvas, columns, rows, &[]);
}

/// A person also gets a bar after each row, as long as its value in `sizes`.
pub fn write_with_bars(canvas: &mut Canvas, columns: &[(&str, Align)], rows: &[Vec<String>], sizes: &[f64]) {
    let header: Vec<String> = columns.iter().map(|(name, _)| crate::mask::one_line(name)).collect();
    let widest = |column: usize| {
        let widths = rows.iter().chain([&header]).map(|row| row[column].width());
        widths.filter(|width| *width <= WIDEST_ALIGNED).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..columns.len()).map(widest).collect();
    let is_for_person = canvas.width.is_some();
    let join = |row: &[String]| {
        if !is_for_person {
            return row.join(" | ");
        }
        let cells = row.iter().zip(&widths).zip(columns);
        cells.map(|((cell, width), (_, align))| pad(cell, *width, *align)).collect::<Vec<_>>().join("  ")
    };
    canvas.gap();
    let indent = if is_for_person { "  " } else { "" };
    canvas.styled_line(&[(indent, None), (&join(&header), Some(Style::Strong))]);
    let used = MARGIN.width() + join(&header).width() + 2;
    let room = canvas.width.unwrap_or(0).saturating_sub(used).min(LONGEST_BAR);
    let largest = sizes.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    for (index, row) in rows.iter().enumerate() {
        let length = sizes.get(index).map_or(0, |size| (size / largest * room as f64).ceil() as usize);
        let bar = format!("  {}", "█".repeat(length));
        canvas.styled_line(&[(MARGIN, Some(Style::Dim)), (&join(row), None), (&bar, Some(Style::Accent))]);
    }
}

fn pad(cell: &str, width: usize, align: Align) -> String {
    let spaces = " ".repeat(width.saturating_sub(cell.width()));
    match align {
        Align::Left => format!("{cell}{spaces}"),
        Align::Right => format!("{spaces}{cell}"),
    }
}
