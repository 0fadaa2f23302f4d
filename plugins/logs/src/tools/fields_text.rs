//! The answer of `list_log_fields` as text.

use cubby_sdk::Styled;
use serde_json::Value;

use super::cell::{cut, percent, show_value};
use super::draw::{Canvas, MARGIN, number};
use super::fields::{Answer, Field, Standout, Tally};
use super::table::{self, Align};
use crate::sources::Coverage;

const LONGEST_SERVICES: usize = 60;

pub fn write(answer: &Answer, coverage: &Coverage) -> Styled {
    let mut canvas = Canvas::new(answer.overview.times());
    answer.overview.write(&mut canvas, coverage);
    if let Some(standouts) = &answer.standouts {
        write_standouts(&mut canvas, standouts);
    }
    if answer.field_count > 0 {
        write_fields(&mut canvas, answer);
    }
    answer.overview.write_advice(&mut canvas);
    canvas.finish()
}

fn write_standouts(canvas: &mut Canvas, standouts: &[Standout]) {
    if standouts.is_empty() {
        return canvas.heading(
            "Standouts: none. No value is far commoner among these than among their services' other entries.",
        );
    }
    canvas.heading("Standouts, against the same services' other entries in the window:");
    for Standout { field, value, share, rest_share, services, .. } in standouts {
        let within = match services[..] {
            [] => String::new(),
            _ => format!(" in {}", cut(&services.join(", "), LONGEST_SERVICES)),
        };
        let [share, rest] = [*share, *rest_share].map(percent);
        let value = show_value(value);
        canvas.line(format!("{MARGIN}{share} of these{within} have {field}={value}, against {rest} of the rest"));
    }
}

fn write_fields(canvas: &mut Canvas, answer: &Answer) {
    let row = |field: &Field| {
        let kind = match &field.min {
            Value::Null => field.r#type.into(),
            least => format!("{} {least} to {}", field.r#type, field.max),
        };
        let tally = |Tally { value, count }: &Tally| {
            let value = if field.name == "file" { canvas.path(&show_value(value)) } else { show_value(value) };
            format!("{value} ({}{})", number(*count), if field.approximate { "+" } else { "" })
        };
        let values: Vec<String> = field.values.iter().map(tally).collect();
        vec![field.name.clone(), kind, number(field.count), values.join(", ")]
    };
    let rows: Vec<Vec<String>> = answer.fields.iter().map(row).collect();
    let columns =
        [("field", Align::Left), ("type", Align::Left), ("entries", Align::Right), ("commonest values", Align::Left)];
    table::write(canvas, &columns, &rows);
    if !answer.more_fields.is_empty() {
        canvas.line(format!("{MARGIN}Also: {}", answer.more_fields.join(", ")));
    }
    canvas.gap();
    canvas.line("Every entry also has the fields message and pattern.");
    for note in &answer.approximate {
        canvas.line(note);
    }
}
