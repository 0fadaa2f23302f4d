//! `cubby logs`: the tools for a person, with flags where they have arguments.

use cubby_sdk::call;
use cubby_sdk::command::{self, Command, Flag};

/// A flag's name, its argument, what its value is called, and its help.
type Declared = (&'static str, &'static str, &'static str, &'static str);

const FLAGS: [Declared; 18] = [
    (
        "level",
        "log_levels",
        "LEVEL",
        "trace, debug, info, warn, error or fatal. error includes fatal, and warn+ all that is worse",
    ),
    ("last", "time_range", "LENGTH", "Only the last 30m, 1h30m or '2 days', or a day such as yesterday"),
    ("service", "service", "NAME", "Only this service"),
    ("start", "start", "TIME", "From this local time, such as 06:40, 'yesterday 14:00' or '06:40 UTC'"),
    ("end", "end", "TIME", "Until just before this time"),
    ("until", "end", "TIME", "The same as --end"),
    ("keyword", "keyword", "TEXT", "Entries that contain this text, ignoring letter case"),
    ("regex", "regex", "REGEX", "Entries that match this regular expression"),
    ("grep", "regex", "REGEX", "The same as --regex"),
    ("field", "fields", "KEY=VALUE", "Entries whose field has exactly this value"),
    ("where", "where", "SQL", "Entries that meet a condition, such as \"status >= 500 AND method = 'POST'\""),
    ("extract", "extract", "REGEX", "Turn this regular expression's named groups into fields"),
    ("since", "since", "TOKEN", "Only what arrived after the answer that printed this token"),
    ("timezone", "timezone", "ZONE", "The time zone for timestamps that have none, such as Asia/Shanghai"),
    ("source", "source", "NAME", "A source that `cubby connect` added, such as docker, or `files`"),
    ("limit", "limit", "N", "How many entries (up to 500) or rows (up to 2000) to print [default: 20]"),
    ("order", "order", "ORDER", "Which entries come first"),
    ("cursor", "cursor", "CURSOR", "The next page of an earlier answer, with the same filters"),
];

/// Any of these makes the command call `log_stats`.
const STATS_FLAGS: [Declared; 5] = [
    ("by", "group_by", "FIELD", "Print a table with a row for each value of this field, or of up to three"),
    (
        "metric",
        "metrics",
        "METRIC",
        "A column: count, distinct(f), sum(f), avg(f), min(f), max(f), p95(f) or share(SQL)",
    ),
    ("interval", "interval", "LENGTH", "A row for each 10s, 1m or 1h"),
    ("compare", "compare", "", "Also show each metric for the previous window of the same length"),
    ("order-by", "order_by", "COLUMN", "Sort the rows by a column, such as route or 'count asc'"),
];

/// Advice is worded for a model. These are its phrases that a person needs otherwise, beside the arguments' names.
const PHRASES: [(&str, &str); 17] = [
    ("the warning and `not_understood`", "the warning"),
    ("repeat the query with cursor=", "add --cursor "),
    ("pass since=", "add --since "),
    ("pass `next_cursor` as `cursor`", "add the `cursor` that the answer ends with"),
    ("Pass a result's `next_cursor`", "Give an answer's cursor"),
    ("use that result's `next_since`", "use the token that it prints"),
    ("a `next_since`", "a token"),
    ("For a time, use `start`", "For a time, use `start` or `time_range`"),
    ("Drop log_levels ", "Drop --level "),
    ("list_log_services shows", "--by service shows"),
    ("list_log_fields", "--list-fields"),
    ("that query_logs gave", "that this command gave"),
    ("call log_query_syntax, or read file:", "cubby read file:"),
    ("in the structured result", "with --json"),
    ("log_context ", "`cubby call log_context` "),
    ("ask the user to describe", "describe"),
    ("The user can ", "You can "),
];

/// A person who follows gave no `since`.
const FOLLOWING_PHRASES: [(&str, &str); 2] =
    [("after `since`", "since the last look"), ("at `since`", "at the last look")];

pub fn logs() -> Command {
    let mut command = Command::new("logs", "query_logs", "Search, count and follow logs in any format")
        .paths("Log files or folders. With none, those that the config grants, or a source from `cubby connect`")
        .follow("Print the last entries, then each new one as it arrives")
        .example("cubby logs /var/log --level error --last 1h")
        .example("cubby logs access.log --where 'status >= 500' --by client")
        .example("cubby logs access.log --by route --metric 'p95(rt)' --last 15m --compare")
        .example("cubby logs access.log --where 'status >= 500' --list-fields")
        .example("cubby logs api.log --where \"level >= 'warn' AND message NOT ILIKE '%retrying%'\"")
        .example("kubectl logs -f api | cubby logs - --follow");
    for declared in FLAGS {
        command = command.flag(flag(declared));
    }
    for declared in STATS_FLAGS {
        command = command.flag(flag(declared).selects("log_stats"));
    }
    command = command.flag(Flag::switch("count", "log_stats").help("Print only how many entries match"));
    let help = "List the fields and their most common values, and what sets the matches apart";
    command.flag(Flag::switch("list-fields", "list_log_fields").help(help))
}

fn flag((name, argument, value, help): Declared) -> Flag {
    let flag = Flag::new(name, argument).value_name(value).help(help);
    if argument == "log_levels" { flag.commas() } else { flag }
}

/// Whether the input is a copy of a pipe, whose folder and cursors mean nothing after this run.
pub fn is_piped() -> bool {
    command::invocation().is_some_and(|invocation| invocation.piped)
}

pub fn is_following() -> bool {
    command::invocation().is_some_and(|invocation| invocation.follow)
}

/// Whether a person ran the command, on logs that a later run can read again.
pub fn can_be_repeated() -> bool {
    command::invocation().is_some_and(|invocation| !invocation.piped)
}

/// Advice as it is, or naming flags if a person ran the command.
pub fn reword(advice: &str) -> String {
    let Some(invocation) = command::invocation() else { return advice.into() };
    if invocation.piped && advice.contains("repeat the query with cursor=") {
        return if advice.starts_with("For more patterns") { String::new() } else { "For more, raise --limit.".into() };
    }
    let mut text = advice.to_owned();
    if invocation.piped {
        text = without_folders(text);
    }
    let following = FOLLOWING_PHRASES.iter().filter(|_| invocation.follow);
    for (phrase, for_person) in following.chain(&PHRASES) {
        text = text.replace(phrase, for_person);
    }
    for (name, argument, ..) in FLAGS.iter().chain(&STATS_FLAGS) {
        text = text.replace(&format!("`{argument}`"), &format!("--{name}"));
    }
    text
}

/// The folder of a pipe's copy means nothing to the user.
fn without_folders(mut text: String) -> String {
    if let [granted] = &call::granted_paths()[..]
        && let Some((_, name)) = granted.path.rsplit_once('/')
    {
        text = text.replace(&granted.path, name);
    }
    text
}
