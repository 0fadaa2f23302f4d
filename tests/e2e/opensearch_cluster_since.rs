//! `since` on a real cluster gives each entry once, or says that some came late.

use serde_json::{Value, json};

use crate::opensearch_support::{START_MILLISECONDS, address, ask, cluster, configure, create_index, load, stamp};
use crate::support::{Scratch, assert_has};

fn entry(seconds: i64, message: &str) -> Value {
    json!({"@timestamp": stamp(START_MILLISECONDS + 1000 * seconds), "level": "info", "app": "a", "message": message})
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn since_gives_each_entry_once_and_owns_up_to_late_ones() {
    create_index("growing", 3, &json!({}));
    create_index("other", 1, &json!({}));
    let scratch = Scratch::new();
    configure(
        &scratch,
        &address(),
        "timeout = '120s'",
        &[("growing", "index = 'growing'"), ("other", "index = 'other'")],
    );
    let mut client = scratch.serve(&["--only", "logs"]);
    let mut token = ask(&mut client, "query_logs", &json!({}))["next_since"].take();
    let mut poll = |arrivals: &[Value], expected: &[&str], warning: Option<&str>| {
        load("growing", arrivals);
        let counted = ask(&mut client, "log_stats", &json!({"since": token}));
        let mut found = ask(&mut client, "query_logs", &json!({"since": token, "order": "oldest"}));
        let messages: Vec<_> = found["entries"].as_array().unwrap().iter().map(|entry| &entry["message"]).collect();
        assert_eq!(messages, expected, "{found}");
        for answer in [&found, &counted] {
            assert_eq!((&answer["total"], &answer["complete"]), (&json!(expected.len()), &json!(warning.is_none())));
            assert_has(&answer["warnings"].to_string(), warning.as_slice());
        }
        token = found["next_since"].take();
    };
    poll(&[], &[], None);
    poll(&[entry(1, "one"), entry(2, "two")], &["one", "two"], None);
    poll(&[], &[], None);
    poll(&[entry(200 * 365 * 86_400, "from a wrong clock"), entry(3, "three")], &["three"], None);
    poll(&[entry(3, "tied"), entry(0, "late"), entry(4, "four")], &["four"], Some("at least 2"));
    poll(&[json!({"message": "timeless"})], &[], Some("at least 1"));
    cluster("POST", "/growing/_delete_by_query?refresh=true", r#"{"query": {"match": {"message": "one"}}}"#);
    poll(&[entry(5, "five")], &["five"], Some("were deleted"));
    poll(&[entry(6, "six")], &["six"], None);

    let error = client.call_error("query_logs", json!({"source": "other", "since": token}));
    assert_has(&error, &["since: it is from another source", "\"other\""]);
    let cut = &token.as_str().unwrap()[..20];
    assert_has(&client.call_error("query_logs", json!({"since": cut})), &["since: it was changed or cut short"]);
    assert_has(&client.call_error("log_stats", json!({"since": "f1.abc"})), &["since: it is not from a cluster"]);
}
