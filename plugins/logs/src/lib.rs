//! Searches and summarises logs.
//!
//! `tools` read arguments and write results. They get entries through the `source` seam, which
//! `files` implements with the line readers in `format`, and `opensearch` with a cluster.

mod bytes;
mod excerpt;
mod files;
mod format;
mod level;
mod mask;
mod opensearch;
mod settings;
mod source;
mod summary;
#[cfg(test)]
mod tests;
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
    access: [
        Access::read("Reads the log files and folders that you pick"),
        Access::http("Searches the OpenSearch clusters in the setting `sources`").optional(),
        Access::secret("login*", "Signs in to those clusters").optional(),
    ],
);
