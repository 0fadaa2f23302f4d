//! The HTTP methods that a plugin asks for.

use std::fmt;

use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Methods {
    Any,
    /// In upper case. A malformed `methods` lists none.
    Only(Vec<String>),
}

impl Methods {
    pub const NONE: Self = Self::Only(Vec::new());
    const MAX_LISTED: usize = 32;
    const MAX_NAME: usize = 32;

    /// From a request's `methods`.
    pub fn of(detail: Option<&Value>) -> Self {
        let name = |value: &Value| {
            let name = value.as_str().filter(|name| (1..=Self::MAX_NAME).contains(&name.len()))?;
            name.bytes().all(|byte| byte.is_ascii_alphabetic()).then(|| name.to_ascii_uppercase())
        };
        match detail {
            None | Some(Value::Null) => Self::Any,
            Some(Value::Array(names)) if names.len() <= Self::MAX_LISTED => {
                names.iter().map(name).collect::<Option<_>>().map_or(Self::NONE, Self::Only)
            }
            Some(_) => Self::NONE,
        }
    }

    pub fn include(&self, method: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Only(names) => names.iter().any(|name| name == method),
        }
    }

    pub fn union<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut union = Vec::new();
        for methods in all {
            let Self::Only(names) = methods else { return Self::Any };
            for name in names {
                if !union.contains(name) {
                    union.push(name.clone());
                }
            }
        }
        Self::Only(union)
    }
}

/// Such as `GET and HEAD`.
impl fmt::Display for Methods {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Only(names) = self else { return f.write_str("any method") };
        match names.as_slice() {
            [] => f.write_str("no method"),
            [only] => f.write_str(only),
            [others @ .., last] => write!(f, "{} and {last}", others.join(", ")),
        }
    }
}
