//! End-to-end tests of the real binary. They are one crate, so that they link once.

mod support;

mod add;
mod audit;
mod cli;
mod client_bugs;
mod doctor;
mod catalog;
mod cli;
mod client_bugs;
mod files;
mod foreign;
mod http;
mod http_load;
mod install;
mod model_endpoint;
mod names;
mod offerings;
mod questions;
mod soak;
mod stdio;
mod store;
mod surroundings;
mod walls;
mod grant_commands;
#[cfg(unix)]
mod grant_walk;
mod network;
mod secrets;
