//! One call, from its turn to its report.

pub mod failure;
pub mod guest;
mod instances;
mod limiter;
pub mod linked;
pub mod profile;
pub mod run;
pub mod slots;
pub mod stateful;
