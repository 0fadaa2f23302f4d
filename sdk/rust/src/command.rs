//! Commands for a person, such as `cubby logs`. A command is a thin alias: its flags are a tool's arguments.
//!
//! ```
//! use cubby_sdk::command::{Command, Flag};
//!
//! Command::new("words", "count_words", "Count the words in files")
//!     .paths("Files to count")
//!     .flag(Flag::new("shortest", "min_length").value_name("N"))
//!     .flag(Flag::switch("top", "top_words").help("List the commonest words"))
//!     .example("cubby words README.md --shortest 4");
//! ```
//!
//! List it under `commands` in [`export!`](crate::export). Cubby offers it once the plugin is pinned.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A command that the plugin adds to `cubby`.
#[derive(Clone, Debug, Serialize)]
pub struct Command {
    name: String,
    tool: String,
    description: String,
    paths: Option<String>,
    follow: Option<String>,
    flags: Vec<Flag>,
    examples: Vec<String>,
}

impl Command {
    /// `cubby NAME` calls `tool`, unless a flag selects another. A name has lower-case letters, digits and `-`.
    pub fn new(name: &str, tool: &str, description: &str) -> Self {
        Self {
            name: name.into(),
            tool: tool.into(),
            description: description.into(),
            paths: None,
            follow: None,
            flags: Vec::new(),
            examples: Vec::new(),
        }
    }

    /// Takes paths, and `-` for standard input. If the user types any, they are all that
    /// [`call::granted_paths`](crate::call::granted_paths) gives. The plugin must ask for read access.
    pub fn paths(self, help: &str) -> Self {
        Self { paths: Some(help.into()), ..self }
    }

    /// Takes `--follow`, under which Cubby calls the tool again for as long as its result has a [`Next`].
    pub fn follow(self, help: &str) -> Self {
        Self { follow: Some(help.into()), ..self }
    }

    /// Adds a flag.
    pub fn flag(mut self, flag: Flag) -> Self {
        self.flags.push(flag);
        self
    }

    /// Adds a line to the examples in the command's help.
    pub fn example(mut self, line: &str) -> Self {
        self.examples.push(line.into());
        self
    }
}

/// A flag of a [`Command`]. It fits each of the command's tools that has its argument.
///
/// The argument's type decides how it is written. A `bool` takes no value, a list can be repeated,
/// and a map is repeated as `KEY=VALUE`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Flag {
    name: String,
    argument: Option<String>,
    selects: Option<String>,
    value_name: Option<String>,
    help: Option<String>,
    commas: bool,
}

impl Flag {
    /// `--NAME` sets this argument.
    pub fn new(name: &str, argument: &str) -> Self {
        Self { name: name.into(), argument: Some(argument.into()), ..Self::default() }
    }

    /// `--NAME` sets no argument, and only selects this tool.
    pub fn switch(name: &str, tool: &str) -> Self {
        Self { name: name.into(), ..Self::default() }.selects(tool)
    }

    /// With this flag, the command calls this tool in place of its usual one.
    pub fn selects(self, tool: &str) -> Self {
        Self { selects: Some(tool.into()), ..self }
    }

    /// What the help calls its value.
    pub fn value_name(self, name: &str) -> Self {
        Self { value_name: Some(name.into()), ..self }
    }

    /// Its help. The default is the argument's description.
    pub fn help(self, help: &str) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// A list's items may also be written `a,b,c`.
    pub fn commas(self) -> Self {
        Self { commas: true, ..self }
    }
}

/// How a person ran the command that this call serves.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Invocation {
    /// The command's name, as declared.
    pub name: String,
    /// Whether they gave `--follow`.
    pub follow: bool,
    /// Whether a granted file holds piped input, and so is gone after this run.
    pub piped: bool,
    /// Whether they typed paths, which are then all that is granted.
    pub has_paths: bool,
}

thread_local! {
    pub(crate) static INVOCATION: RefCell<Option<Invocation>> = const { RefCell::new(None) };
}

/// `None` if the call comes from an MCP client or from `cubby call`.
pub fn invocation() -> Option<Invocation> {
    INVOCATION.with_borrow(Clone::clone)
}

/// Reads the invocation from a round's `extra`.
pub(crate) fn begin(extra: Option<&str>) {
    let extra: Value = extra.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    INVOCATION.set(extra.get("command").and_then(|command| Invocation::deserialize(command).ok()));
}

/// The call that `--follow` makes next. Its arguments are laid over the user's, and a `null` takes one away.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Next {
    /// A JSON object.
    pub arguments: Value,
    /// Whether all that there is for now has been given.
    pub wait: bool,
    /// Whether something is held back, so that the command must go on even if its input has ended.
    pub pending: bool,
}

impl Next {
    /// There is more to give already, such as another page.
    pub fn now(arguments: Value) -> Self {
        Self { arguments, wait: false, pending: false }
    }

    /// There is no more for now.
    pub fn later(arguments: Value) -> Self {
        Self { arguments, wait: true, pending: false }
    }

    /// There is no more for now, but something is held back, such as a line that may not have ended.
    pub fn pending(arguments: Value) -> Self {
        Self { arguments, wait: true, pending: true }
    }
}
