//! `since` as the tools take it.

use std::fs;

use serde_json::{Value, json};

use super::{append, line};
use crate::tests::answers::column;
use crate::tests::packing::errors;
use crate::tests::{grant, list_fields, query, stats, try_query};

fn statuses(codes: &[u16]) -> String {
    codes.iter().map(|code| line(&format!("served status={code}"))).collect()
}

#[test]
fn each_tool_gives_a_token_and_takes_any_others() {
    let folder = grant(&[("app.log", statuses(&[200, 200, 404]).as_bytes())]);
    let tokens = [query, stats, list_fields].map(|tool| tool(json!({}))["next_since"].take());
    append(&folder.path().join("app.log"), statuses(&[500, 200, 500]));
    for since in tokens {
        let table = stats(json!({"since": since, "group_by": ["status"]}));
        assert_eq!(table["rows"], json!([[500, 2], [200, 1]]));
        let list = list_fields(json!({"since": since, "where": "status = 500"}));
        assert_eq!(list["total"], 2);
        let found = query(json!({"since": since}));
        assert_eq!(column(&found["entries"], "line"), [6, 5, 4]);
        for answer in [table, list, found] {
            let again = query(json!({"since": answer["next_since"]}));
            assert_eq!((&again["total"], &again["complete"]), (&json!(0), &json!(true)));
        }
    }
}

#[test]
fn every_page_ends_where_the_first_did() {
    let folder = grant(&[("app.log", line("old").as_bytes())]);
    let path = folder.path().join("app.log");
    let since = query(json!({}))["next_since"].take();
    append(&path, line("a") + &line("b") + &line("c"));
    let page = |cursor: &Value| query(json!({"since": since, "order": "oldest", "limit": 2, "cursor": cursor}));
    let first = page(&Value::Null);
    append(&path, line("d"));
    fs::rename(&path, folder.path().join("app.log.1")).unwrap();
    append(&path, line("e"));

    let second = page(&first["next_cursor"]);
    assert_eq!(column(&second["entries"], "message"), ["c"]);
    assert_eq!((&second["next_since"], &second["next_cursor"]), (&first["next_since"], &Value::Null));
    let mut later = column(&query(json!({"since": second["next_since"]}))["entries"], "message");
    later.sort_by_key(Value::to_string);
    assert_eq!(later, ["d", "e"]);

    let other_end = first["next_cursor"].as_str().unwrap().replace(".f1", ".f2");
    assert!(try_query(json!({"since": since, "order": "oldest", "cursor": other_end})).is_err());
}

#[test]
fn a_zero_is_explained_from_the_new_entries_alone() {
    let folder = grant(&[("app.log", &errors(50))]);
    let since = query(json!({}))["next_since"].take();
    let nothing = query(json!({"since": since, "log_levels": ["error"]}));
    assert_eq!(nothing["empty"]["remaining"], json!([{"filter": "since", "count": 0}]));

    append(&folder.path().join("web.log"), line("new"));
    let elsewhere = query(json!({"since": since, "service": "billing"}));
    let expected = json!([{"filter": "since", "count": 1}, {"filter": "service", "count": 0}]);
    assert_eq!(elsewhere["empty"]["remaining"], expected);
}

#[test]
fn a_pattern_is_not_called_new_because_its_earlier_entries_came_before_since() {
    let failure = |minute: u8| format!("2025-03-12T10:{minute:02}:00Z ERROR failed\n");
    let folder = grant(&[("shop.log", (failure(0) + &failure(5)).as_bytes())]);
    let since = query(json!({}))["next_since"].take();
    append(&folder.path().join("shop.log"), failure(15));
    let found = query(json!({"since": since, "start": "2025-03-12T10:10:00Z", "end": "2025-03-12T10:20:00Z"}));
    assert_eq!(column(&found["summary"]["patterns"], "change"), [Value::Null]);
}
