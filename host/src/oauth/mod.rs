//! OAuth logins: getting tokens from a provider, storing them, and keeping them fresh.

mod addresses;
mod callback;
mod discovery;
mod error;
mod provider;
mod refresh;
mod reply;
mod session;
mod stored;
mod transport;

pub use addresses::{Addresses, Proposal, is_related, parse_address};
pub use callback::Callback;
pub use discovery::Discovery;
pub use error::LoginError;
pub use provider::Provider;
pub use refresh::{RefreshArgs, refresh_in_this_process};
pub use session::{AccessToken, Holder, Session};
pub use stored::{Binding, Choices, ClientAuth, Flow, LoginFile, Registration, StoredLogin, Tokens};
pub use transport::Transport;
