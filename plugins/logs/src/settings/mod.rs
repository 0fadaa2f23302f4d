//! The plugin's `settings` in config.toml.

mod source;

use std::collections::BTreeMap;

use cubby_sdk::{Error, Result, arguments};

use crate::level_scale::LevelScale;
pub use source::{Kind, SourceSettings};

#[arguments]
#[derive(Debug, Default)]
pub struct Settings {
    /// The zone of stamps that name none, such as "Asia/Shanghai". By default the machine's.
    pub timezone: Option<String>,
    /// The encoding of files with no byte order mark, such as "gbk". By default UTF-8.
    pub encoding: Option<String>,
    /// How to read a date such as 01/02/2025.
    pub date_order: Option<DateOrder>,
    /// The scale of levels that are written as numbers. By default each file's numbers decide.
    pub level_numbers: Option<LevelScale>,
    /// Other values for some files. The first rule that matches a file is used.
    #[serde(default)]
    pub paths: Vec<PathRule>,
    /// Line layouts of your own, tried before the built-in ones.
    #[serde(default)]
    pub layouts: Vec<Layout>,
    /// Logs that are not in files, by the name that the argument `source` picks them with. `cubby connect` adds one.
    /// None may be named "files".
    #[serde(default)]
    #[schemars(extend("propertyNames" = {"not": {"pattern": "^[Ff][Ii][Ll][Ee][Ss]$"}}))]
    pub sources: BTreeMap<String, SourceSettings>,
    /// The source that is searched by default when no files are granted. By default the first by name.
    pub fallback_source: Option<String>,
}

#[arguments]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

#[arguments]
#[derive(Debug)]
pub struct PathRule {
    /// A file, a folder or a glob. One that is not absolute matches at any depth. `~` is refused.
    pub path: String,
    pub timezone: Option<String>,
    pub encoding: Option<String>,
    pub date_order: Option<DateOrder>,
    pub level_numbers: Option<LevelScale>,
    /// The service of entries that name none, in place of the file's name.
    pub service: Option<String>,
}

#[arguments]
#[derive(Debug)]
pub struct Layout {
    pub name: String,
    /// Matches an entry's first line. The groups `time`, `level`, `service` and `message` are read
    /// as such, and every named group is a field.
    pub regex: String,
    /// The strptime format of the group `time`, if it is not a usual one.
    pub time_format: Option<String>,
}

impl Settings {
    /// A plugin is not told where the home folder is, so a rule that starts with `~` could never match.
    pub fn check_paths(&self) -> Result<()> {
        match self.paths.iter().find(|rule| rule.path.starts_with('~')) {
            Some(rule) => Err(Error::failed(format!(
                "The setting `paths`: {:?} starts with `~`, but the plugin cannot see the home folder. \
                Write the full path, or leave out `~/` to match at any depth.",
                rule.path
            ))),
            None => Ok(()),
        }
    }

    pub fn rule_for(&self, file: &str) -> Option<&PathRule> {
        self.paths.iter().find(|rule| {
            let path = rule.path.trim_end_matches('/');
            let anchored = if path.starts_with('/') { path.to_owned() } else { format!("**/{path}") };
            let matches = |glob: &str| glob::Pattern::new(glob).is_ok_and(|glob| glob.matches(file));
            std::path::Path::new(file).starts_with(&rule.path)
                || matches(&anchored)
                || matches(&format!("{anchored}/**"))
        })
    }
}
