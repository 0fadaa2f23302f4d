//! The mappings and settings of a real team's cluster, on a real OpenSearch.

use serde_json::{Map, Value, json};

use crate::opensearch_support::{
    START_MILLISECONDS, address, ask, cluster, configure, create_index, load, stamp, variable,
};
use crate::support::{Client, Ran, Scratch, assert_has};

const DAY: i64 = 86_400_000;

fn serve(scratch: &Scratch, settings: &str) -> Client {
    configure(scratch, &address(), "timeout = '120s'", &[("prod", settings)]);
    scratch.serve(&["--only", "logs"])
}

fn entry(offset: i64, message: &str) -> Value {
    json!({"@timestamp": stamp(START_MILLISECONDS + offset), "level": "error", "service": "cart", "message": message})
}

#[track_caller]
fn assert_total(client: &mut Client, tool: &str, arguments: Value, total: u64) -> Value {
    let found = ask(client, tool, &arguments);
    assert_eq!((&found["total"], &found["complete"]), (&json!(total), &json!(true)), "{arguments}: {found}");
    found
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn a_trace_id_is_found_among_the_hundreds_of_fields_that_a_template_maps() {
    let keyword = json!({"type": "keyword", "ignore_above": 1024});
    let mut properties: Map<_, _> = (0..900).map(|number| (format!("agent_{number}"), keyword.clone())).collect();
    properties.insert("trace".into(), json!({"properties": {"id": keyword}}));
    create_index("template", 2, &json!({"properties": properties}));
    let traced = |number: i64| {
        let mut entry = entry(number, "done");
        entry["trace"] = json!({"id": format!("4bf92f35{number:08x}")});
        entry
    };
    load("template", (0..101_000).map(traced));
    let scratch = Scratch::new();
    let mut client = serve(&scratch, "index = 'template'");
    let query = json!({"keyword": format!("4bf92f35{:08x}", 77_777)});
    assert_total(&mut client, "query_logs", query.clone(), 1);

    let wide: Map<_, _> = (0..900).map(|number| (format!("agent_{number}"), json!("x"))).collect();
    load("template", [Value::Object(wide)]);
    let found = ask(&mut client, "query_logs", &query);
    assert_eq!(found["complete"], false);
    assert_has(&found["warnings"].to_string(), &["more fields than one query may name"]);
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn a_window_searches_only_its_own_days_index() {
    for day in 0..6 {
        create_index(&format!("daily-{day}"), 1, &json!({}));
        load(&format!("daily-{day}"), (0..10).map(|number| entry(day * DAY + number * 1000, "refused")));
    }
    load("daily-5", [json!({"level": "error", "service": "cart", "message": "refused, with no time"})]);
    let scratch = Scratch::new();
    let mut client = serve(&scratch, "index = 'daily-*'");
    let searches = |day: u8| {
        let stats = cluster("GET", &format!("/daily-{day}/_stats/search"), "");
        stats["_all"]["total"]["search"]["query_total"].as_u64().unwrap()
    };
    // Not the first day's, since a search that can match nowhere is still run on one shard.
    let before = [1, 3].map(searches);
    let query = json!({"start": stamp(START_MILLISECONDS + 3 * DAY), "time_range": "5m", "keyword": "refused"});
    let found = assert_total(&mut client, "query_logs", query, 10);
    assert_eq!(found["query"]["dropped_no_time"], 1);
    // Two quick ones ask each index for its time span, and whether it has entries with no time.
    assert_eq!(searches(1) - before[0], 2);
    assert!(searches(3) - before[1] > 2);
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn an_empty_index_with_no_mapping_changes_no_answer() {
    create_index("rolled-1", 1, &json!({}));
    load("rolled-1", (0..600).map(|number| entry(number * 1000, &format!("refused ms={number}"))));
    create_index("rolled-2", 1, &json!({}));
    let scratch = Scratch::new();
    let mut client = serve(&scratch, "index = 'rolled-*'");
    for tool in ["query_logs", "log_stats", "list_log_fields"] {
        assert_total(&mut client, tool, json!({}), 600);
        assert_total(&mut client, tool, json!({"service": "cart", "log_levels": ["error"], "keyword": "REFUSED"}), 600);
        assert_total(&mut client, tool, json!({"where": "ms < 5", "start": stamp(START_MILLISECONDS)}), 5);
    }
    for (tool, arguments) in
        [("list_log_services", json!({})), ("log_context", json!({"timestamp": stamp(START_MILLISECONDS)}))]
    {
        assert_eq!(ask(&mut client, tool, &arguments)["complete"], true, "{tool}");
    }
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn a_field_of_over_a_megabyte_is_searched_to_its_end() {
    create_index("huge", 1, &json!({}));
    load("huge", [entry(0, &format!("ms=7 {} Needle-42", "Lorem ipsum é ".repeat(90_000))), entry(1, "short ms=9")]);
    let scratch = Scratch::new();
    let mut client = serve(&scratch, "index = 'huge'");
    for filter in [
        json!({"keyword": "needle-42"}),
        json!({"keyword": "short"}),
        json!({"regex": "Needle-\\d+$"}),
        json!({"where": "message ILIKE '%needle-4_'"}),
        json!({"where": "ms = 7"}),
    ] {
        assert_total(&mut client, "query_logs", filter, 1);
    }
    assert_total(&mut client, "log_stats", json!({"group_by": ["message"], "metrics": ["sum(ms)"]}), 2);
    assert_total(&mut client, "list_log_fields", json!({}), 2);
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn index_only_works_where_scripts_are_forbidden_and_says_what_it_can_miss() {
    create_index("hosted", 3, &json!({}));
    load("hosted", (0..700).map(|number| entry(number / 7, &format!("SocketTimeoutException in step {number}"))));
    let forbid = |value: Value| {
        cluster(
            "PUT",
            "/_cluster/settings",
            &json!({"transient": {"search.allow_expensive_queries": value}}).to_string(),
        )
    };
    let scratch = Scratch::new();
    forbid(false.into());
    let refusal = serve(&scratch, "index = 'hosted'").call("query_logs", json!({"keyword": "step"}));
    let mut client = serve(&scratch, "index = 'hosted'\nindex_only = true");
    let [word, part] = ["STEP 41", "timeout"].map(|keyword| client.call("query_logs", json!({"keyword": keyword})));
    forbid(Value::Null);
    assert_has(&refusal.to_string(), &["index_only = true"]);
    for (result, total) in [(word, 1), (part, 0)] {
        let found = &result["structuredContent"];
        assert_eq!((&found["total"], &found["complete"]), (&json!(total), &json!(false)), "{result}");
        assert_has(&found["warnings"].to_string(), &["misses parts of words"]);
    }

    for order in ["newest", "oldest"] {
        let (mut query, mut seen) = (json!({"service": "cart", "limit": 45, "order": order}), Vec::new());
        loop {
            let page = assert_total(&mut client, "query_logs", query.clone(), 700);
            seen.extend(page["entries"].as_array().unwrap().iter().map(|entry| entry["id"].to_string()));
            let Some(cursor) = page.get("next_cursor") else { break };
            query["cursor"] = cursor.clone();
        }
        assert_eq!((seen.len(), seen.iter().collect::<std::collections::BTreeSet<_>>().len()), (700, 700));
    }
    for (tool, arguments) in [("query_logs", json!({"regex": "a"})), ("log_stats", json!({}))] {
        assert_has(&client.call_error(tool, arguments), &["needs scripts"]);
    }
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn a_value_that_is_not_in_the_source_under_its_name_is_found_or_warned_of() {
    let properties = json!({
        "sev": {"type": "keyword"}, "level": {"type": "alias", "path": "sev"},
        "code": {"type": "integer"}, "status": {"type": "alias", "path": "code"},
        "text": {"type": "text"}, "note": {"type": "alias", "path": "text"},
        "service": {"type": "constant_keyword", "value": "cart"},
        "region": {"type": "constant_keyword", "value": "eu-west"},
        "labels": {"type": "flat_object"},
    });
    create_index("indirect", 1, &json!({"properties": properties}));
    let entry = |(level, code, team): (&str, u16, &str)| {
        let time = stamp(START_MILLISECONDS);
        json!({"@timestamp": time, "sev": level, "code": code, "text": "hello", "labels": {"team": team}, "message": "done"})
    };
    load("indirect", [("error", 503, "payments"), ("info", 200, "search")].map(entry));
    let scratch = Scratch::new();
    let mut client = serve(&scratch, "index = 'indirect'");
    let found = assert_total(&mut client, "query_logs", json!({"service": "cart", "log_levels": ["error"]}), 1);
    assert_eq!((&found["entries"][0]["level"], &found["entries"][0]["service"]), (&json!("error"), &json!("cart")));
    assert_eq!(found["summary"]["by_service"], json!({"cart": 1}));
    for (filter, total) in [
        (json!({"fields": {"status": 503}}), 1),
        (json!({"where": "status >= 500"}), 1),
        (json!({"fields": {"region": "eu-west"}}), 2),
        (json!({"where": "region LIKE 'eu-%'"}), 2),
        (json!({"keyword": "eu-west"}), 2),
        (json!({"fields": {"labels.team": "payments"}}), 1),
        (json!({"where": "labels.team = 'search'"}), 1),
        (json!({"keyword": "payments"}), 1),
    ] {
        assert_total(&mut client, "query_logs", filter, total);
    }
    let table = ask(&mut client, "log_stats", &json!({"group_by": ["region"], "metrics": ["max(status)"]}));
    assert_eq!(table["rows"], json!([["eu-west", 503]]));
    for filter in [json!({"where": "note = 'hello'"}), json!({"fields": {"note": "hello"}})] {
        let doubted = ask(&mut client, "query_logs", &filter);
        assert_eq!(doubted["complete"], false);
        assert_has(&doubted["warnings"].to_string(), &["as an alias"]);
    }
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn a_closed_index_in_the_pattern_is_named() {
    for index in ["aged-1", "aged-2"] {
        create_index(index, 1, &json!({}));
        load(index, [entry(0, index)]);
    }
    cluster("POST", "/aged-1/_close", "");
    let scratch = Scratch::new();
    let found = ask(&mut serve(&scratch, "index = 'aged-*'"), "query_logs", &json!({}));
    assert_eq!((&found["total"], &found["complete"]), (&json!(1), &json!(false)));
    assert_has(&found["warnings"].to_string(), &["aged-1", "is closed", ",-aged-1"]);
    assert_total(&mut serve(&scratch, "index = 'aged-*,-aged-1'"), "query_logs", json!({}), 1);
    assert_has(&serve(&scratch, "index = 'aged-1'").call_error("query_logs", json!({})), &["closed"]);
}

#[test]
#[ignore = "needs OpenSearch and nginx; .ci/run runs it"]
fn connect_grants_only_the_search_and_sends_an_api_key() {
    create_index("keyed-1", 1, &json!({}));
    load("keyed-1", [entry(0, "behind the key")]);
    let scratch = Scratch::new();
    let url = format!("http://{}/keyed", variable("OPENSEARCH_GUARDED_ADDRESS"));
    let run = |arguments: &[&str], key: &str| Ran::of(scratch.command(arguments).env("KEY", format!("ApiKey {key}")));
    let login = ["--scheme", "header", "--key", "Authorization", "--from-env", "KEY"];
    let connect = [&["connect", "opensearch", "--url", &url, "--index", "keyed-*", "--yes"], &login[..]].concat();
    assert_has(&run(&connect, "stale").failure(), &["refused the login"]);
    assert_has(&run(&connect, "c2VzYW1l").success(), &["POST /keyed/keyed-%2A/_search", "cart"]);
    assert_has(&run(&["logs", "--keyword", "behind"], "c2VzYW1l").success(), &["behind the key"]);
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn a_request_that_is_signed_for_aws_is_still_understood() {
    create_index("signed", 1, &json!({}));
    load("signed", [entry(0, "signed for")]);
    let scratch = Scratch::new();
    let url = format!("http://{}", address());
    let key = "echo AKIDEXAMPLE:secret";
    let login = ["--scheme", "aws", "--key", "eu-west-1/es", "--from-command", key];
    scratch
        .run(&[&["connect", "opensearch", "--url", &url, "--index", "signed", "--yes"], &login[..]].concat())
        .success();
    assert_has(&scratch.run(&["logs"]).success(), &["signed for"]);
}
