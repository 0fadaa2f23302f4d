//! `cubby logs`: the tools for a person, with flags where they have arguments.

use cubby_sdk::command::{self, Command, Flag};

/// Advice is worded for a model. These are its phrases that a person needs otherwise, beside the arguments' names.
const PHRASES: [(&str, &str); 7] = [
    ("repeat the query with cursor=", "add --cursor "),
    ("Drop log_levels ", "Drop --level "),
    (" list_log_services shows them all.", " --by service shows them all."),
    ("Syntax: file:", "Syntax: cubby read file:"),
    ("in the structured result", "with --json"),
    ("log_context with its", "`cubby call log_context` with its"),
    ("by starting Cubby with `--logs PATH`", "by naming it, as in `cubby logs PATH`"),
];

pub fn logs() -> Command {
    let command = Command::new("logs", "query_logs", "Search, count and follow logs in any format")
        .paths("Log files or folders. With none, those that the config grants, or its clusters")
        .follow("Print the last entries, then each new one as it arrives")
        .example("cubby logs /var/log --level error --last 1h")
        .example("kubectl logs -f api | cubby logs - --follow");
    FLAGS.iter().fold(command, |command, (name, argument, value, help)| {
        let flag = Flag::new(name, argument).value_name(value).help(help);
        command.flag(if *argument == "log_levels" { flag.commas() } else { flag })
    })
}

/// A flag's name, its argument, what its value is called, and its help.
const FLAGS: [(&str, &str, &str, &str); 13] = [
    ("level", "log_levels", "LEVEL", "trace, debug, info, warn, error or fatal. error includes fatal"),
    ("last", "time_range", "LENGTH", "Only the last 30m, 1h30m or '2 days'"),
    ("service", "service", "NAME", "Only this service"),
    ("start", "start", "TIME", "From this time, such as 06:40, 'yesterday 14:00' or 2025-03-12T10:00:00Z"),
    ("end", "end", "TIME", "Until just before this time"),
    ("keyword", "keyword", "TEXT", "Entries that hold this text, in any case"),
    ("regex", "regex", "REGEX", "Entries that match this regular expression"),
    ("field", "fields", "KEY=VALUE", "Entries whose field has exactly this value"),
    ("timezone", "timezone", "ZONE", "The zone of times that name none, such as Asia/Shanghai"),
    ("source", "source", "NAME", "A cluster from the setting `sources`, or `files`"),
    ("limit", "limit", "N", "How many entries or rows to print [default: 20]"),
    ("order", "order", "ORDER", "Which entries come first"),
    ("cursor", "cursor", "CURSOR", "The next page of an earlier answer, with the same filters"),
];

/// Whether the input is a copy of a pipe, whose folder and cursors mean nothing after this run.
pub fn is_piped() -> bool {
    command::invocation().is_some_and(|invocation| invocation.piped)
}

/// Advice as it is, or naming flags if a person ran the command.
pub fn reword(advice: &str) -> String {
    let Some(invocation) = command::invocation() else { return advice.into() };
    if invocation.piped && advice.contains("cursor=") {
        return if advice.starts_with("For more,") { "For more, raise --limit.".into() } else { String::new() };
    }
    let mut text = advice.to_owned();
    for (phrase, for_person) in PHRASES {
        text = text.replace(phrase, for_person);
    }
    for (name, argument, ..) in FLAGS {
        text = text.replace(&format!("`{argument}`"), &format!("--{name}"));
    }
    text
}
