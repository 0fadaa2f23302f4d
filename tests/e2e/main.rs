//! End-to-end tests of the real binary. They are one crate, so that they link once.

mod support;

mod add;
mod cli;
mod client_bugs;
mod doctor;
mod http;
mod http_load;
mod install;
mod model_endpoint;
mod offerings;
mod questions;
mod stdio;
