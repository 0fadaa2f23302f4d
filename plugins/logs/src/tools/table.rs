//! Tables: aligned for a person, and with no padding to pay for for a model.

use cubby_sdk::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::draw::{Canvas, MARGIN};

/// A column is not made narrower than this to fit a terminal.
const NARROWEST: usize = 24;
const GAP: &str = "  ";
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
    let Some(room) = canvas.width else {
        canvas.line(header.join(" | "));
        for row in rows {
            canvas.line(format!("{MARGIN}{}", row.join(" | ")));
        }
        return;
    };
    let widest = |column: usize| rows.iter().chain([&header]).map(|row| row[column].width()).max().unwrap_or(0);
    let widths = narrowed((0..columns.len()).map(widest).collect(), room);
    canvas.gap();
    for line in lines(&header, columns, &widths) {
        canvas.styled_line(&[(GAP, None), (&line, Some(Style::Strong))]);
    }
    let bar_room = room.saturating_sub(total_width(&widths) + GAP.len()).min(LONGEST_BAR);
    let largest = sizes.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    for (index, row) in rows.iter().enumerate() {
        let length = sizes.get(index).map_or(0, |size| (size / largest * bar_room as f64).ceil() as usize);
        let bar = format!("{GAP}{}", "█".repeat(length));
        for line in lines(row, columns, &widths) {
            canvas.styled_line(&[(MARGIN, Some(Style::Dim)), (&line, None), (&bar, Some(Style::Accent))]);
        }
    }
}

/// The margin is as wide as a gap.
fn total_width(widths: &[usize]) -> usize {
    widths.iter().map(|width| GAP.len() + width).sum()
}

/// Takes from the widest columns until all fit.
fn narrowed(mut widths: Vec<usize>, room: usize) -> Vec<usize> {
    for _ in room..total_width(&widths) {
        match widths.iter_mut().max() {
            Some(widest) if *widest > NARROWEST => *widest -= 1,
            _ => break,
        }
    }
    widths
}

/// A cell that is wider than its column goes on below.
fn lines(row: &[String], columns: &[(&str, Align)], widths: &[usize]) -> Vec<String> {
    let cells: Vec<Vec<&str>> = row.iter().zip(widths).map(|(cell, width)| wrap(cell, *width)).collect();
    let line = |index: usize| {
        let parts = cells.iter().map(|parts| parts.get(index).copied().unwrap_or_default());
        let padded = parts.zip(widths).zip(columns).map(|((part, width), (_, align))| pad(part, *width, *align));
        padded.collect::<Vec<_>>().join(GAP)
    };
    (0..cells.iter().map(Vec::len).max().unwrap_or(0)).map(line).collect()
}

/// Breaks after a space where it can.
fn wrap(mut text: &str, width: usize) -> Vec<&str> {
    let mut parts = Vec::new();
    loop {
        let mut used = 0;
        let overflow = text.char_indices().find(|(at, character)| {
            used += character.width().unwrap_or(0);
            used > width && *at > 0
        });
        let Some((end, _)) = overflow else { break };
        let (part, rest) = text.split_at(text[..end].rfind(' ').map_or(end, |space| space + 1));
        parts.push(part);
        text = rest;
    }
    parts.push(text);
    parts
}

fn pad(cell: &str, width: usize, align: Align) -> String {
    let spaces = " ".repeat(width.saturating_sub(cell.width()));
    match align {
        Align::Left => format!("{cell}{spaces}"),
        Align::Right => format!("{spaces}{cell}"),
    }
}
