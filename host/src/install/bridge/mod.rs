//! Builds a plugin from documents, with a bridge: a plugin in the binary that alone knows their format.

mod build;
mod convert;
mod documents;
mod location;
mod place;
mod references;
mod source;

pub use build::build;
pub use convert::Converter;
pub use place::Place;
pub use references::{Agreement, Question};
pub use source::{BridgeSource, schemes};
