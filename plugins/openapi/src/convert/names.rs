//! Gives operations, arguments and secrets names that are safe everywhere, each name once.

use std::collections::{HashMap, HashSet};

use heck::ToSnakeCase;

use crate::tools::names::{CALL, DESCRIBE, SEARCH};

const MAX_OPERATION_NAME: usize = 150;
/// Models' APIs take 64 characters, and a name may need a suffix.
const MAX_ARGUMENT_NAME: usize = 52;

#[derive(Default)]
pub struct Names {
    taken: HashSet<String>,
    /// The last number that each name was given.
    repeats: HashMap<String, usize>,
}

impl Names {
    pub fn for_operations() -> Self {
        Self { taken: [SEARCH, DESCRIBE, CALL].map(String::from).into(), ..Self::default() }
    }

    pub fn operation(&mut self, id: Option<&str>, method: &str, path: &str) -> String {
        let snake_case = |text: &str| {
            let mut name = text.replace(|c: char| !c.is_ascii(), " ").to_snake_case();
            name.truncate(MAX_OPERATION_NAME);
            name
        };
        let from_id = id.map(snake_case).filter(|name| !name.is_empty());
        self.numbered(from_id.unwrap_or_else(|| snake_case(&format!("{method} {path}"))))
    }

    /// `suffix` tells it from an earlier one of the same name.
    pub fn argument(&mut self, name: &str, suffix: &str) -> String {
        let name = safe(name);
        self.numbered(if self.taken.contains(&name) { format!("{name}_{suffix}") } else { name })
    }

    pub fn secret(&mut self, name: &str) -> String {
        self.numbered(safe(name).replace('.', "_").trim_start_matches('-').to_owned())
    }

    fn numbered(&mut self, wanted: String) -> String {
        let mut name = wanted.clone();
        while name.is_empty() || self.taken.contains(&name) {
            let number = self.repeats.entry(wanted.clone()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        self.taken.insert(name.clone());
        name
    }
}

/// Some models' APIs refuse a whole request for one property with any other character in its name.
fn safe(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "_.-".contains(c) { c } else { '_' };
    name.chars().map(safe).take(MAX_ARGUMENT_NAME).collect()
}
