//! What the user decided: flags, `config.toml`, limits and grants.

mod access;
pub mod addresses;
pub mod clients;
mod denial;
mod edit;
mod file;
pub mod grants;
mod home;
mod hosts;
mod limits;
mod network;
mod options;
pub mod paths;
mod permissions;
mod protected;
mod secrets;
mod units;

pub use access::AccessRequest;
pub use denial::{Denial, shell_word};
pub use edit::{edit, write_atomically};
pub use file::{Config, ModelEndpoint, PluginConfig};
pub use home::{Home, create_private};
pub use hosts::{HostPattern, Origin};
pub use limits::Limits;
pub use network::{Network, Reach, Scope};
pub use options::Options;
pub use permissions::{PathGrant, Permissions};
pub use protected::Protected;
pub use secrets::{Placement, SecretGrant, SecretSource};
