//! Every decision on what a plugin may do: what it asked for and the user also granted.

pub mod addresses;
mod client_files;
mod denial;
mod grants;
mod hosts;
mod network;
mod pages;
mod path_grants;
mod permissions;
mod protected;
mod roots;
mod secrets;

pub use client_files::Relation;
pub use denial::Denial;
pub use grants::Grants;
pub use hosts::{HostPattern, Origin};
pub use network::{Network, Reach, Scope};
pub use pages::PageFilter;
pub use path_grants::PathGrant;
pub use permissions::Permissions;
pub use protected::{ProjectLinks, Protected};
pub use secrets::{SecretGrant, SecretSource};
