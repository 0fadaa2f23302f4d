//! Compares what a call gave with what a test expects.

use serde_json::Value;

use super::file::Expected;

/// What a call gave, as a client would see it.
pub struct Observed {
    pub text: String,
    pub structured: Option<Value>,
    pub is_error: bool,
}

/// Each way in which `observed` falls short.
pub fn faults(expected: &Expected, observed: &Observed) -> Vec<String> {
    match (&expected.error, observed.is_error) {
        (None, true) => return vec!["the call failed".into()],
        (Some(_), false) => return vec!["expected an error, but the call succeeded".into()],
        _ => {}
    }
    let mut faults = Vec::new();
    // A TOML multi-line string ends with a line break that its author did not mean.
    let tidy = |text: &str| text.replace("\r\n", "\n").trim_end_matches('\n').to_owned();
    if let Some(text) = expected.text.as_ref().filter(|text| tidy(text) != tidy(&observed.text)) {
        faults.push(format!("expected the text {text:?}"));
    }
    let wanted = expected.contains.0.iter().chain(expected.error.iter().flat_map(|phrases| &phrases.0));
    let missing = wanted.filter(|phrase| !observed.text.contains(*phrase));
    faults.extend(missing.map(|phrase| format!("expected the text to contain {phrase:?}")));
    let unwanted = expected.lacks.0.iter().filter(|phrase| observed.text.contains(*phrase));
    faults.extend(unwanted.map(|phrase| format!("expected the text not to contain {phrase:?}")));
    match (&expected.structured, &observed.structured) {
        (Some(wanted), Some(got)) => faults.extend(difference("structured", wanted, got)),
        (Some(_), None) => faults.push("expected a structured result, but there is none".into()),
        (None, _) => {}
    }
    faults
}

/// The first place where `got` is not `wanted`. An object may hold more keys than are wanted.
pub fn difference(path: &str, wanted: &Value, got: &Value) -> Option<String> {
    match (wanted, got) {
        (Value::Object(wanted), Value::Object(_)) => {
            wanted.iter().find_map(|(key, field)| difference(&format!("{path}.{key}"), field, &got[key]))
        }
        (Value::Array(wanted), Value::Array(got)) if wanted.len() == got.len() => {
            let mut pairs = wanted.iter().zip(got).enumerate();
            pairs.find_map(|(index, (wanted, got))| difference(&format!("{path}[{index}]"), wanted, got))
        }
        (Value::Number(a), Value::Number(b)) if (a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64() => None,
        _ => (wanted != got).then(|| format!("expected {path} to be {wanted}, but it is {got}")),
    }
}
