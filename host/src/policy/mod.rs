//! Every decision on what a plugin may do: what it asked for and the user also granted.

pub mod addresses;
mod client_files;
mod denial;
mod grants;
mod host_grants;
mod hosts;
mod kubeconfig;
mod network;
mod pages;
mod path_grants;
mod permissions;
mod placeholders;
mod protected;
mod requests;
mod roots;
mod secrets;
mod sockets;
mod token_command;

pub use client_files::Relation;
pub use denial::Denial;
pub use grants::Grants;
pub use host_grants::HostGrant;
pub use hosts::{HostPattern, Origin};
pub use kubeconfig::KubeContext;
pub use network::{Admission, Network, Reach, Scope};
pub use pages::PageFilter;
pub use path_grants::PathGrant;
pub use permissions::Permissions;
pub use placeholders::basic_login;
pub use protected::{ProjectLinks, Protected};
pub use requests::{Allowed, RequestPattern};
pub use secrets::{KubeconfigLogin, SecretGrant, SecretSource};
pub use token_command::TokenCommand;
