//! Who is calling, what they hear while a call runs, and how it can fail.

use tokio::sync::mpsc;

use super::{Askable, ClientId, Round};

/// The caller's side of one round of a call. Dropping the call's future stops its guest.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    pub round: Round,
    pub askable: Askable,
    /// A request over HTTP with no session has none.
    pub client: Option<ClientId>,
    /// Set when the result is printed for a person.
    pub terminal_width: Option<u32>,
    /// The URIs of the client's roots. They are read only by a tool whose plugin has that grant.
    pub roots: Vec<String>,
    /// Gets progress and logs, already bounded in rate and size. A full channel drops them.
    pub events: Option<mpsc::Sender<Event>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// `done` only grows within a round.
    Progress {
        done: f64,
        total: Option<f64>,
        message: Option<String>,
    },
    Log {
        level: LogLevel,
        message: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogLevel {
    Debug,
    Info,
    Notice,
    Warning,
    Error,
    Critical,
    Alert,
    Emergency,
}

/// Something that every client may want to hear of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Tools,
    Prompts,
    Resources,
    /// The resource with this URI.
    Resource(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct CompletionRequest {
    pub target: CompletionTarget,
    pub argument: String,
    pub value: String,
    pub known: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CompletionTarget {
    Prompt(String),
    Template(String),
}

/// Why a request was not served. The text names the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    InvalidInput(String),
    /// The plugin failed, trapped or met a limit.
    #[error("{0}")]
    Failed(String),
}

impl CallError {
    /// Each note is a paragraph after its text.
    pub fn with_notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        let (Self::NotFound(text) | Self::InvalidInput(text) | Self::Failed(text)) = &mut self;
        for note in notes {
            *text = format!("{text}\n\n{note}");
        }
        self
    }

    /// A failure whose text follows the plugin's name.
    pub fn of_plugin(plugin: &str, predicate: impl std::fmt::Display) -> Self {
        Self::Failed(format!("The plugin `{plugin}` {predicate}"))
    }
}
