//! A plugin's questions once they are fit to ask, and the check on what comes back.

use serde::{Deserialize, Serialize};
use url::Url;

use super::form::{Form, FormError};
use crate::catalog::schema::Fault;
use crate::model::{Answer, Askable, ModelQuestion, Object, Question};

/// Its text follows the plugin's name.
#[derive(Debug, thiserror::Error)]
pub enum BadQuestion {
    #[error("made a form that cannot be shown: {0}.")]
    Form(#[from] FormError),
    #[error("asked the user to open an address that is not an http or https URL.")]
    NotAWebPage,
}

/// What a plugin needs and its caller lacks. Its text follows the plugin's name.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Unanswerable {
    #[error("needs the user to fill in a form. Use a client that supports MCP elicitation, or `cubby call`.")]
    Form,
    #[error("needs the user to open a page. Use a client that supports MCP URL elicitation, or `cubby call`.")]
    Url,
    #[error(
        "needs a language model, and none is set up. Add an OpenAI-compatible endpoint to Cubby's config.toml: \
         under `[model]`, set `base_url` and `model`. Or use a client that supports MCP sampling."
    )]
    Model,
    #[error("needs the list of folders that are open in an editor. Use it from an MCP client that supports MCP roots.")]
    Roots,
}

/// An answer that is not passed to the plugin, which may then ask again.
#[derive(Debug, thiserror::Error)]
pub enum InvalidAnswer {
    #[error("{:.200}", .0.to_string())]
    Malformed(#[from] serde_json::Error),
    #[error("its content is not an object")]
    NotAnObject,
    #[error("{}", .0.iter().map(Fault::to_string).collect::<Vec<_>>().join("; "))]
    BreaksForm(Vec<Fault>),
    #[error(transparent)]
    Form(#[from] FormError),
}

pub type Reply = Result<Answer, InvalidAnswer>;

pub enum CheckedQuestion {
    Form {
        message: String,
        form: Box<Form>,
        /// Why the last answer under this key was not used.
        complaint: Option<String>,
    },
    Url {
        message: String,
        url: Url,
    },
    Model(ModelQuestion),
    Roots,
}

impl CheckedQuestion {
    pub(super) fn new(question: Question, complaint: Option<String>) -> Result<Self, BadQuestion> {
        Ok(match question {
            Question::Form { message, schema, .. } => {
                Self::Form { message, form: Form::new(&schema)?.into(), complaint }
            }
            Question::Url { message, url, .. } => {
                let page = Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
                Self::Url { message, url: page.ok_or(BadQuestion::NotAWebPage)? }
            }
            Question::Model(question) => Self::Model(question),
            Question::Roots => Self::Roots,
        })
    }

    pub fn check_askable(&self, askable: Askable) -> Result<(), Unanswerable> {
        match self {
            Self::Form { .. } if !askable.form => Err(Unanswerable::Form),
            Self::Url { .. } if !askable.url => Err(Unanswerable::Url),
            Self::Model(_) if !askable.model => Err(Unanswerable::Model),
            Self::Roots if !askable.roots => Err(Unanswerable::Roots),
            _ => Ok(()),
        }
    }

    pub fn expected(&self) -> Expected {
        match self {
            Self::Form { form, .. } => Expected::Form(form.original().as_object().cloned().unwrap_or_default()),
            Self::Url { .. } => Expected::Visit,
            Self::Model(_) => Expected::Model,
            Self::Roots => Expected::Roots,
        }
    }
}

/// The sort of answer that a question takes. It is all that a paused call keeps of the question.
#[derive(Serialize, Deserialize)]
pub enum Expected {
    Form(Object),
    Visit,
    Model,
    Roots,
}

impl Expected {
    /// An accepted form always comes with values that fit it, and a visit with none.
    pub(super) fn check(&self, answer: Answer) -> Reply {
        match (self, answer) {
            (Self::Form(schema), Answer::Accepted(values)) => {
                let values =
                    Form::new(schema)?.accept(values.unwrap_or_default()).map_err(InvalidAnswer::BreaksForm)?;
                Ok(Answer::Accepted(Some(values)))
            }
            (_, Answer::Accepted(_)) => Ok(Answer::Accepted(None)),
            (_, answer) => Ok(answer),
        }
    }
}
