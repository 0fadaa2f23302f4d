//! Runs plugins. This is the only layer that names wasmtime.

mod attached;
mod bindings;
mod call;
mod capabilities;
mod code;
mod context;
mod describe;
mod engine;
mod faults;
mod foreign;
mod guest_paths;
mod lift;
mod limits;
mod linker;
mod loading;
mod lower;
mod notes;

pub use self::attached::attach_files;
pub use self::call::profile::Profile;
pub use self::call::run::Report;
#[cfg(unix)]
pub use self::capabilities::files::claim_descriptors;
pub use self::capabilities::http::ConnectionFailure;
pub use self::capabilities::store::{StoreFile, damaged_stores};
pub use self::code::Code;
pub use self::context::{Contact, Observer, PluginContext};
pub use self::engine::compile::{CompileArgs, compile_in_this_process};
pub use self::engine::error::LoadError;
pub use self::engine::precompile::{PrecompileError, Urgency, precompile_in_this_process};
pub use self::engine::source::digest;
pub use self::limits::{MAX_CALLS, MAX_WAITING};
pub use self::loading::{LoadOptions, Sandbox};
