//! Questions that end a round of a call, and the answers that start the next.

use serde::{Deserialize, Serialize};

use super::{Content, Extra, Invocation, Message, Object};

/// How one round of a call ended, short of an error.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome<T> {
    Done(T),
    NeedsInput(NeedsInput),
}

#[derive(Clone, Debug, PartialEq)]
pub struct NeedsInput {
    /// Each under a key of the plugin's choosing.
    pub questions: Vec<(String, Question)>,
    pub state: Option<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    Form { message: String, schema: Object, extra: Extra },
    Url { message: String, url: String, extra: Extra },
    Model(ModelQuestion),
    Roots,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ModelQuestion {
    pub messages: Vec<Message>,
    pub system: Option<String>,
    pub max_tokens: u32,
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    /// With a form's values.
    Accepted(Option<Object>),
    Declined,
    Cancelled,
    Model(ModelReply),
    Roots(Vec<Root>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelReply {
    pub content: Vec<Content>,
    pub model: String,
    /// `endTurn`, `stopSequence`, `maxTokens` or a provider's own word.
    pub stop_reason: Option<String>,
    /// The first release's sealed states lack it.
    #[serde(default, skip_serializing_if = "Extra::is_empty")]
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Root {
    pub uri: String,
    pub name: Option<String>,
}

/// What earlier rounds left for this one. Empty in the first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Round {
    pub answers: Vec<(String, Answer)>,
    pub state: Option<Vec<u8>>,
    /// Set in every round of a call that serves one of the plugin's commands.
    pub command: Option<Invocation>,
}

/// The kinds of question that the caller can answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Askable {
    pub form: bool,
    pub url: bool,
    pub model: bool,
    pub roots: bool,
}
