//! A field's value, as a result gives it.

use serde_json::Value;

use super::draw::number;
use crate::mask;
use crate::query::Number;

/// Masked, on one line, and of at most `room` characters.
pub fn value(field: &str, text: &str, room: usize) -> Value {
    if mask::is_secret_name(field) {
        return mask::MASKED.into();
    }
    Number::parse_canonical(text).map_or_else(|| cut(&mask::clean_line(text), room).into(), Number::to_json)
}

pub fn cut(text: &str, room: usize) -> String {
    match text.char_indices().nth(room) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// A field's value is shown as it would be typed.
pub fn show_value(value: &Value) -> String {
    match value {
        Value::Null => "(none)".into(),
        Value::String(text) if text.trim().is_empty() => format!("{text:?}"),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A metric is shown whole if it is a whole number, and otherwise to a few digits.
pub fn show_metric(value: &Value) -> String {
    if let Some(count) = value.as_u64() {
        return number(count);
    }
    if let Some(time) = value.as_str() {
        return time.into();
    }
    match value.as_f64().filter(|_| value.is_f64()) {
        Some(float) if float.abs() >= 1.0 => Number::from_float((float * 1000.0).round() / 1000.0),
        Some(float) => Number::rounded(float, 4),
        None if value.is_null() => return "-".into(),
        None => None,
    }
    .map_or_else(|| value.to_string(), |rounded| rounded.to_string())
}

/// Only all is 100%, and only none is 0%.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if 0.0 < percent && percent < 1.0 => "<1%".into(),
        percent if 99.0 < percent && percent < 100.0 => ">99%".into(),
        percent => format!("{percent:.0}%"),
    }
}
