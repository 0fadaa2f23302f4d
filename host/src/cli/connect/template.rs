//! Fills in the `{names}` of a recipe.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::model::Object;
use crate::policy::RequestPattern;

const MAX_REQUESTS: usize = 1000;

pub enum Filling {
    One(String),
    /// With none, it stands for all that there are.
    List(Vec<String>),
}

#[derive(Default)]
pub struct Values(BTreeMap<String, Filling>);

impl Values {
    pub fn set(&mut self, name: &str, filling: Filling) {
        self.0.insert(format!("{{{name}}}"), filling);
    }

    /// In one pass, so that a value is never read as a name.
    pub fn fill_text(&self, text: &str) -> String {
        let mut filled = String::new();
        for piece in text.split_inclusive('}') {
            let (before, name) = piece.split_at(piece.rfind('{').unwrap_or(0));
            filled += before;
            match self.0.get(name) {
                Some(Filling::One(value)) => filled += value,
                Some(Filling::List(values)) => filled += &values.join(", "),
                None => filled += name,
            }
        }
        filled
    }

    pub fn fill_object(&self, object: &Object) -> Object {
        let fill = |value: &Value| match value.as_str().map(|text| (text, self.0.get(text))) {
            Some((_, Some(Filling::List(values)))) => values.clone().into(),
            Some((text, _)) => self.fill_text(text).into(),
            None => value.clone(),
        };
        object.iter().map(|(key, value)| (key.clone(), fill(value))).collect()
    }

    /// One pattern for each value of a list. A value is escaped, so that it is never a wildcard or a second segment.
    pub fn fill_request(&self, request: &str, prefix: &str) -> Result<Vec<RequestPattern>> {
        let mut texts = vec![request.replacen(" /", &format!(" {prefix}/"), 1)];
        for (name, filling) in self.0.iter().filter(|(name, _)| request.contains(*name)) {
            let escape = |value: &String| utf8_percent_encode(value, NON_ALPHANUMERIC).to_string();
            let segments = match filling {
                Filling::One(value) => vec![escape(value)],
                Filling::List(values) if values.is_empty() => vec!["*".into()],
                Filling::List(values) => values.iter().map(escape).collect(),
            };
            ensure!(texts.len() * segments.len() <= MAX_REQUESTS, "that would grant over {MAX_REQUESTS} requests");
            texts = texts.iter().flat_map(|text| segments.iter().map(|segment| text.replace(name, segment))).collect();
        }
        Ok(texts.iter().map(|text| text.parse()).collect::<Result<_, _>>()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_one_segment_and_is_never_a_wildcard() {
        let fill = |filling| {
            let mut values = Values::default();
            values.set("index", filling);
            let patterns = values.fill_request("POST /{index}/_search", "/gateway");
            patterns.map(|patterns| patterns.iter().map(ToString::to_string).collect::<Vec<_>>().join(" | "))
        };
        assert_eq!(fill(Filling::One("*".into())).unwrap(), "POST /gateway/%2A/_search");
        assert_eq!(fill(Filling::List(Vec::new())).unwrap(), "POST /gateway/*/_search");
        let two = Filling::List(vec!["a-b".into(), "c,d".into()]);
        assert_eq!(fill(two).unwrap(), "POST /gateway/a-b/_search | POST /gateway/c,d/_search");
        assert!(fill(Filling::One("a/../_all".into())).is_err());
    }
}
