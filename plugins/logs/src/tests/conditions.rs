//! `where` and `extract`, and what is said when they go wrong.

use serde_json::json;

use super::{grant, json_lines, query, stats, try_query};
use crate::query::condition;

const ACCESS: &str = r#"192.0.2.1 - - [12/Mar/2025:10:00:00 +0000] "GET /users/17?tab=2 HTTP/1.1" 200 512 "-" "curl/8" rt=0.012
192.0.2.2 - - [12/Mar/2025:10:00:01 +0000] "POST /users/18/orders HTTP/1.1" 502 157 "-" "curl/8" rt=3.004
192.0.2.2 - - [12/Mar/2025:10:00:02 +0000] "GET /health?status=500 HTTP/1.1" 200 2 "-" "probe" rt=0.001
"#;

fn total(condition: &str) -> u64 {
    query(json!({"where": condition}))["total"].as_u64().unwrap()
}

fn orders() -> String {
    json_lines([
        json!({"level": "info", "msg": "paid", "status": 200, "user": "ann", "took": "12ms", "http": {"method": "GET"}}),
        json!({"level": "error", "msg": "Card declined", "status": "500", "user": "bob", "took": "1.5s"}),
        json!({"level": "fatal", "msg": "out of memory", "status": "n/a", "retry": true}),
        json!({"level": "warn", "msg": "slow", "user": null, "took": 900}),
    ])
}

#[test]
fn a_condition_follows_sql_on_missing_and_mixed_values() {
    let _folder = grant(&[("orders.log", orders().as_bytes())]);
    for (condition, expected) in [
        ("status >= 500", 1),
        ("NOT status >= 500", 1),
        ("status IS NULL", 1),
        ("user != 'ann'", 1),
        ("user NOT IN ('ann', NULL)", 0),
        ("user IS DISTINCT FROM 'ann'", 3),
        ("took > 1s", 1),
        ("took BETWEEN 12 AND 900", 2),
        ("status = 500 OR took >= '900ms'", 2),
        ("http.method = 'GET'", 1),
        ("message LIKE 'card%'", 0),
        ("message ILIKE 'card_dec%'", 1),
        ("level = 'error'", 1),
        ("level >= 'ERROR'", 2),
        ("WHERE retry", 1),
        ("service = 'Orders' AND file LIKE '%orders.log'", 4),
    ] {
        assert_eq!(total(condition), expected, "{condition}");
    }
}

#[test]
fn access_logs_and_text_lines_have_fields() {
    let text = "2025-03-12 10:00:00,000 INFO [main] shop.Cart - checkout done (user=7, took=1.2s) note=\"a b\"\n";
    let _folder = grant(&[("access.log", ACCESS.as_bytes()), ("shop.log", text.as_bytes())]);
    for condition in [
        "route = '/users/*' AND bytes = 512 AND client = '192.0.2.1'",
        "route = '/users/*/orders' AND method = 'POST' AND rt > 3",
        "status >= 500",
        "user = 7 AND took = 1200 AND note = 'a b'",
    ] {
        assert_eq!(total(condition), 1, "{condition}");
    }
}

#[test]
fn extracted_groups_are_fields_and_never_unmask_a_secret() {
    let log = "2025-03-12 10:00:00 INFO took 31.5 ms\n2025-03-12 10:00:01 INFO took 2 ms password=hunter2hunter2\n";
    let _folder = grant(&[("db.log", log.as_bytes())]);
    assert_eq!(query(json!({"extract": r"took (?<ms>[\d.]+)", "where": "ms > 10"}))["total"], 1);
    for arguments in [
        json!({"extract": r"word=(?<p>\S+)", "group_by": ["p"]}),
        json!({"group_by": ["password"]}),
        json!({"group_by": ["message"]}),
    ] {
        let answer = stats(arguments).to_string();
        assert!(answer.contains("[masked]") && !answer.contains("hunter2"), "{answer}");
    }
    let unmatched = query(json!({"extract": r"lasted (?<ms>\d+)", "where": "ms > 10"}));
    assert!(unmatched["empty"]["advice"].as_str().unwrap().contains("`extract` matched nothing"));
}

#[test]
fn a_condition_that_does_not_parse_is_pointed_at() {
    let _folder = grant(&[("orders.log", orders().as_bytes())]);
    let error = |condition: &str| try_query(json!({"where": condition})).unwrap_err().to_string();
    let unfinished = error("status >= AND user = 'a'");
    assert!(
        unfinished.contains("\n  status >= AND user = 'a'\n") && unfinished.contains("A valid one: "),
        "{unfinished}"
    );
    assert!(error("status = OR").contains("at character 10, expected a field or a value, found OR."));
    assert!(error("lower(user) = 'a'").contains("at character 1, only comparisons"));
    assert!(error("status:5xx").contains("In SQL, that is: status BETWEEN 500 AND 599"));
    assert!(error(&"a = 1 OR ".repeat(500)).contains("4096 bytes at most"));
}

#[test]
fn a_condition_that_is_too_deep_is_refused() {
    let conditions = [
        format!("{}a = 1{}", "(".repeat(500), ")".repeat(500)),
        "NOT ".repeat(1000) + "a",
        "a".to_owned() + &"+a".repeat(2000),
        "a".to_owned() + &" IS TRUE".repeat(500),
    ];
    let are_refused = || conditions.iter().all(|text| condition::parse(text).is_err());
    // Unoptimised, the SQL parser takes about 80 KB of stack for each level.
    let thread = std::thread::Builder::new().stack_size(16 << 20);
    assert!(std::thread::scope(|scope| thread.spawn_scoped(scope, are_refused).unwrap().join().unwrap()));
}

#[test]
fn a_field_that_no_entry_has_is_never_a_plain_zero() {
    let _folder = grant(&[("orders.log", orders().as_bytes())]);
    for answer in [
        query(json!({"where": "staus >= 500"})),
        query(json!({"fields": {"staus": 500}})),
        stats(json!({"group_by": ["staus"]})),
        stats(json!({"metrics": ["distinct(staus)"]})),
    ] {
        assert_eq!(answer["empty"]["reason"], "unknown_field", "{answer}");
        assert_eq!(answer["empty"]["suggestions"][0], "status");
    }
    let in_part = query(json!({"where": "staus >= 500 OR user = 'ann'"}));
    assert!(in_part["total"] == 1 && in_part["warnings"][0].as_str().unwrap().contains("Nearest names: status"));
    let unquoted = query(json!({"where": "user = \"ann\""}));
    assert!(unquoted["empty"]["advice"].as_str().unwrap().contains("single quotes: 'ann'"));
    // No entry holds this text, so the search never looks at a field.
    assert_eq!(query(json!({"where": "user = 'somebody'"}))["empty"]["reason"], "filtered_out");
}

#[test]
fn a_first_guess_gets_a_condition_that_finds_what_it_meant() {
    let _folder = grant(&[("orders.log", orders().as_bytes())]);
    for guess in [
        json!({"fields": {"status": ">=500"}}),
        json!({"fields": {"status": "5xx"}}),
        json!({"fields": {"status": {"$gte": 500}}}),
        json!({"keyword": "card AND declined"}),
        json!({"keyword": "user:bob"}),
    ] {
        let empty = &query(guess.clone())["empty"];
        let meant = empty["where"].as_str().unwrap_or_else(|| panic!("{guess}: {empty}"));
        assert!(empty["advice"].as_str().unwrap().ends_with(meant));
        assert_eq!(total(meant), 1, "{guess}");
    }
}

#[test]
fn a_condition_on_a_written_stamp_is_warned_of() {
    let _folder = grant(&[("shop.log", br#"{"time":"2025-03-12T10:00:00Z","date":7,"msg":"paid"}"#)]);
    assert!(query(json!({"where": "time > '2025-03-12'"}))["warnings"].to_string().contains("use `start` and `end`"));
    assert!(!query(json!({"where": "date > 5"}))["warnings"].to_string().contains("use `start` and `end`"));
}

#[test]
fn text_that_looks_like_a_length_of_time_differs_from_any_other_text() {
    let log = json_lines(
        ["5m", "300s", "1d", "all", "1h"].map(|window| json!({"window": window})).into_iter().chain([json!({})]),
    );
    let _folder = grant(&[("api.log", log.as_bytes())]);
    for (condition, total) in [("window = '5m'", 2), ("window != '5m'", 3), ("window NOT IN ('5m', '60m')", 2)] {
        assert_eq!(query(json!({"where": condition}))["total"], total, "{condition}");
    }
}

#[test]
fn a_length_of_time_against_bare_numbers_is_pointed_out() {
    let log = json_lines([json!({"rt": 0.9, "took": "0.9s"})]);
    let _folder = grant(&[("api.log", log.as_bytes())]);
    for answer in [query(json!({"where": "rt > 500ms"})), stats(json!({"metrics": ["share(rt > 500ms)"]}))] {
        assert!(answer["warnings"][0].as_str().unwrap().starts_with("\"rt\" is logged with no unit"), "{answer}");
    }
    assert_eq!(query(json!({"where": "took > 500ms OR rt > 0.5"}))["warnings"], json!([]));
}

#[test]
fn a_class_of_statuses_in_a_condition_gets_its_range() {
    let _folder = grant(&[("orders.log", orders().as_bytes())]);
    assert_eq!(query(json!({"where": "status = '5xx'"}))["empty"]["where"], "status BETWEEN 500 AND 599");
}

#[test]
fn a_level_with_a_plus_takes_in_the_worse_ones() {
    let _folder = grant(&[("orders.log", orders().as_bytes())]);
    assert_eq!(query(json!({"log_levels": ["warn+"]}))["query"]["log_levels"], json!(["warn", "error", "fatal"]));
}
