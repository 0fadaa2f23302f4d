//! Which file has which name: fetching, installing, removing and pinning. Nothing else writes a pin or judges trust.

mod archive;
pub mod bridge;
mod builds;
pub mod bundled;
mod describe;
pub mod fetch;
mod folder;
mod http;
mod installer;
mod name;
pub mod npm;
mod pin;
pub mod progress;
mod remove;
mod setup;
mod trust;

pub use folder::wasm_files;
pub use installer::{FetchedPlugin, Installer, NameState, Pinning};
pub use name::{check_file_name, check_name, is_bundled};
pub use pin::{Approval, parse_digest, pinned_manifest};
pub use setup::Setup;
pub use trust::{Entitlement, Trust, is_pinned, may_take_name};
