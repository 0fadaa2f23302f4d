//! Searches and summarises logs.
//!
//! From the bottom up: `format` reads one line, `entries` turns bytes into entries, `query` filters
//! and summarises them, `sources` find the bytes or ask a cluster, and `tools` read arguments and
//! write results. Each imports only those below it.

mod bytes;
mod entries;
mod format;
mod level;
mod level_scale;
mod mask;
mod query;
mod settings;
mod short;
mod sources;
#[cfg(test)]
mod tests;
mod time;
mod tools;

use cubby_sdk::Access;
use tools::{context, fields, prompt, recipes, services, stats, syntax};

cubby_sdk::export!(
    tools: [
        tools::query::query_logs,
        stats::log_stats,
        fields::list_log_fields,
        services::list_log_services,
        context::log_context,
        syntax::log_query_syntax,
    ],
    resources: syntax::SyntaxDocument,
    check: tools::check::check,
    prompts: [prompt::investigate_incident],
    commands: [tools::command::logs()],
    recipes: [recipes::docker(), recipes::journal(), recipes::kubernetes(), recipes::opensearch()],
    completions: prompt::complete,
    pieces: sources::files::run_piece,
    settings: settings::Settings,
    access: [
        Access::read("Reads the log files and folders that you pick"),
        Access::http("Reads logs from the engines and clusters in the setting `sources`").optional(),
        Access::secret("login*", "Signs in to those clusters").optional(),
    ],
);
