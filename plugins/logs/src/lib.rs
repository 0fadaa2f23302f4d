//! Searches and summarises logs.
//!
//! `tools` read arguments and write results. They get entries through the `source` seam, which
//! `files` implements with the line readers in `format`.

mod bytes;
mod excerpt;
mod files;
mod format;
mod level;
mod mask;
mod settings;
mod source;
mod summary;
mod time;
mod tools;

use cubby_sdk::Access;
use tools::{context, prompt, query, services};

cubby_sdk::export!(
    tools: [query::query_logs, services::list_log_services, context::log_context],
    prompts: [prompt::investigate_incident],
    completions: prompt::complete,
    pieces: files::run_piece,
    settings: settings::Settings,
    access: [Access::read("Reads the log files and folders that you pick")],
);
