//! The host's functions, as Cubby and WASI provide them.

mod files;
mod http;

pub use files::Descriptor;
pub use http::{Incoming, Sent, start};

pub use crate::bindings::imports::cubby::plugin::{call, hosts, parallel, store};
