//! Recipes for `cubby connect`, which saves an entry in the plugin's settings together with the narrowest grant for it.
//!
//! ```
//! use cubby_sdk::recipe::{Recipe, RecipeOption};
//! use cubby_sdk::serde_json::json;
//!
//! Recipe::server("tracker", "Read the issues of one project")
//!     .option(RecipeOption::new("project", "The project's key"))
//!     .settings("trackers", json!({"url": "{url}", "project": "{project}"}))
//!     .allow("GET /projects/{project}/issues/*")
//!     .secret("token_{name}")
//!     .trial("list_issues", json!({"tracker": "{name}"}));
//! ```
//!
//! List it under `recipes` in [`export!`](crate::export). In its texts, `{name}` stands for the entry's name, `{url}`
//! or `{paths}` for what was found, and any other word in braces for an option. A recipe cannot name a command to run
//! or say where a secret comes from. Only the user does that.

use serde::Serialize;
use serde_json::{Value, json};

/// How to set up one kind of connection.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Recipe {
    name: String,
    description: String,
    target: &'static str,
    places: Vec<String>,
    options: Vec<RecipeOption>,
    table: String,
    settings: Value,
    fallback: Option<String>,
    allow: Vec<String>,
    secret: Option<String>,
    notes: Vec<String>,
    trial: Option<Value>,
    next: Option<String>,
}

impl Recipe {
    /// `cubby connect NAME` takes `--url` or `--socket`, and the flags for a login.
    pub fn server(name: &str, description: &str) -> Self {
        Self::new(name, description, "server")
    }

    /// `cubby connect NAME` takes `--path`, and grants reading those folders.
    pub fn folders(name: &str, description: &str) -> Self {
        Self::new(name, description, "folders")
    }

    /// `cubby connect NAME` takes the server and the login from a context of the user's kubeconfig. An option named
    /// `namespace` has the context's as its default.
    pub fn kubeconfig(name: &str, description: &str) -> Self {
        Self::new(name, description, "kubeconfig")
    }

    fn new(name: &str, description: &str, target: &'static str) -> Self {
        Self { name: name.into(), description: description.into(), target, ..Self::default() }
    }

    /// A usual place of the socket or the folder. It may start with `~` or with a `$VARIABLE`.
    pub fn place(mut self, place: &str) -> Self {
        self.places.push(place.into());
        self
    }

    /// Adds a flag.
    pub fn option(mut self, option: RecipeOption) -> Self {
        self.options.push(option);
        self
    }

    /// The entry to save, and the setting that holds such entries by name.
    pub fn settings(self, table: &str, entry: Value) -> Self {
        Self { table: table.into(), settings: entry, ..self }
    }

    /// For a plugin whose default entry is the first by name. Before Cubby adds an entry, it saves the first one's
    /// name in this setting, unless that is set.
    pub fn fallback(self, setting: &str) -> Self {
        Self { fallback: Some(setting.into()), ..self }
    }

    /// A request to grant, such as `GET /containers/*/logs`. A `*` stands for one segment.
    pub fn allow(mut self, request: &str) -> Self {
        self.allow.push(request.into());
        self
    }

    /// The name under which a login is granted. The plugin must ask for that secret.
    pub fn secret(self, name: &str) -> Self {
        Self { secret: Some(name.into()), ..self }
    }

    /// What the user should know before agreeing, such as what else the grant shows.
    pub fn note(mut self, note: &str) -> Self {
        self.notes.push(note.into());
        self
    }

    /// The call that Cubby tries once all is saved. The tool must be read-only.
    pub fn trial(self, tool: &str, arguments: Value) -> Self {
        Self { trial: Some(json!({"tool": tool, "arguments": arguments})), ..self }
    }

    /// The line to end with, such as a first command to try.
    pub fn next(self, line: &str) -> Self {
        Self { next: Some(line.into()), ..self }
    }
}

/// A flag of a [`Recipe`]. It is required unless it has a default.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RecipeOption {
    name: String,
    help: String,
    default: Option<String>,
    repeats: bool,
    allow_for_all: Vec<String>,
}

impl RecipeOption {
    /// `--NAME VALUE`.
    pub fn new(name: &str, help: &str) -> Self {
        Self { name: name.into(), help: help.into(), ..Self::default() }
    }

    /// The value if the flag is left out.
    pub fn default_value(self, value: &str) -> Self {
        Self { default: Some(value.into()), ..self }
    }

    /// It can be given several times. A setting that is only `{NAME}` then becomes a list, and a request is granted
    /// for each value.
    pub fn repeats(self) -> Self {
        Self { repeats: true, ..self }
    }

    /// Adds the flag `--all-NAMEs`, under which the list is empty, `{NAME}` in a request is `*`, and this request is
    /// granted too.
    pub fn allow_for_all(mut self, request: &str) -> Self {
        self.allow_for_all.push(request.into());
        self
    }
}
