//! Whole tool calls, which may search several times, and whose window may move.

use serde_json::{Value, json};

use super::{ask_until, set_written, stored_keys, within};
use crate::sources::files::progress_store;
use crate::tests::{grant, query};
use crate::time::{self, SECOND};
use crate::tools::clock::Clock;

const LINES: i64 = 1500;

/// About 1.5 MB, of an entry a second until a minute ago.
fn recent_log() -> String {
    let (start, padding) = (time::now() - (LINES + 60) * SECOND, "x".repeat(1000));
    (0..LINES).map(|second| format!("{} ERROR job {padding}\n", time::show(start + second * SECOND))).collect()
}

fn asks_again(answer: &Value) -> bool {
    answer["warnings"].to_string().contains("Ask again")
}

#[test]
fn a_relative_window_stays_where_the_first_call_put_it() {
    let folder = grant(&[("app.log", recent_log().as_bytes())]);
    set_written(&folder.path().join("app.log"), 0);
    let arguments = json!({"time_range": "10m"});
    let first = within(22, || query(arguments.clone()));
    let asked: crate::tools::query::Query = serde_json::from_value(arguments.clone()).unwrap();
    let clock = Clock::new(&asked, &asked.filters);
    assert_eq!((&first["complete"], &first["query"]["now"]), (&json!(false), &json!(time::show(clock.now))));

    // As if the first call had been five minutes ago.
    let began = clock.now - 300 * SECOND;
    progress_store::save(clock.name.unwrap(), began.to_le_bytes().into());
    let last = ask_until(|| within(22, || query(arguments.clone())), |answer| !asks_again(answer)).pop().unwrap();
    let start = time::show(began - 600 * SECOND);
    assert_eq!((&last["complete"], &last["query"]["start"]), (&json!(true), &json!(start)));
    assert_eq!(last["total"], query(json!({"start": start}))["total"]);
    assert_ne!(query(arguments)["query"]["start"], last["query"]["start"]);
}

#[test]
fn the_passes_that_explain_a_zero_go_on_too() {
    let folder = grant(&[("app.log", recent_log().as_bytes())]);
    set_written(&folder.path().join("app.log"), 0);
    let arguments = json!({"regex": "jo[b]", "where": "colour = 'red'"});
    let answers = ask_until(|| within(22, || query(arguments.clone())), |answer| !asks_again(answer));
    assert!(answers.iter().any(|answer| answer["complete"] == true && asks_again(answer)));
    assert_eq!(answers.last().unwrap()["empty"]["reason"], "unknown_field");
    assert_eq!(answers.last().unwrap()["empty"], query(arguments)["empty"]);
    assert_eq!(stored_keys(), [""; 0]);
}

#[test]
fn the_page_after_a_partial_one_is_not_called_complete() {
    let _folder = grant(&[("app.log", recent_log().as_bytes())]);
    let first = within(22, || query(json!({"limit": 2})));
    let second = query(json!({"limit": 2, "cursor": first["next_cursor"]}));
    assert_eq!((&first["complete"], &second["complete"]), (&json!(false), &json!(false)));
    assert_eq!(second["total"], first["total"]);
    assert!(first["advice"].to_string().contains("For more of what was read, repeat"));
    assert_eq!(second["entries"][0]["line"], first["entries"][1]["line"].as_u64().unwrap() - 1);
}
