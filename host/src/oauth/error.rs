//! Why there is no token. No error holds a token or the client's secret.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
pub enum LoginError {
    #[error("{server} answered {text}")]
    Refused {
        server: String,
        /// As the provider wrote it, so it is only compared, and never shown.
        #[serde(skip)]
        code: String,
        text: String,
    },
    /// Another try may work.
    #[error("{0}")]
    Unavailable(String),
    #[error("the login has expired")]
    Expired,
    #[error("the host refused the token, and there is no refresh token")]
    Rejected,
    #[error("the login was revoked, or its files are missing")]
    Missing,
    #[error("the login's file is damaged")]
    Damaged,
    #[error("the login's file has format {0}, which needs a newer version of Cubby; upgrade Cubby")]
    LaterFormat(u64),
    #[error("the login was made for {0}")]
    Misapplied(String),
    #[error("the plugin's OAuth provider addresses have changed since the user approved them")]
    AddressesChanged,
}

impl LoginError {
    pub fn unavailable(cause: impl std::fmt::Display) -> Self {
        Self::Unavailable(format!("{cause:#}"))
    }

    pub fn needs_new_login(&self) -> bool {
        !matches!(self, Self::Unavailable(_) | Self::LaterFormat(_))
    }

    /// For a client's secret that failed as Basic, and then in the body. Either answer may hold the cause.
    pub(super) fn of_both_ways(basic: Self, body: Self) -> Self {
        let Self::Refused { text: first, .. } = &basic else { return body };
        let both = |second: &str| {
            format!("{second} (with the client secret in the body), and {first} (with it in a Basic header)")
        };
        match body {
            Self::Refused { server, code, text } if text != *first => Self::Refused { server, code, text: both(&text) },
            Self::Unavailable(text) => {
                Self::Unavailable(format!("{text}. With the client secret in a Basic header, {basic}"))
            }
            body => body,
        }
    }

    /// The provider's error code.
    pub(super) fn code(&self) -> Option<&str> {
        match self {
            Self::Refused { code, .. } => Some(code),
            _ => None,
        }
    }
}
