//! `log_stats`.

use std::collections::BTreeMap;

use cubby_sdk::testing::Host;
use serde_json::{Value, json};

use super::{grant, json_lines, list_fields, stats, try_stats};
use crate::sources::files::run_piece;

/// Four minutes of requests. From the third, `/pay` is slow and one in four of its requests fails.
fn requests() -> String {
    json_lines((0..240).map(|second| {
        let (route, is_late) = (["/pay", "/home"][second % 2], second >= 120);
        let is_slow = is_late && route == "/pay";
        let status = if is_slow && second % 8 == 0 { 500 } else { 200 };
        json!({"level": "info", "route": route, "status": status, "rt": if is_slow { "2s" } else { "10ms" }, "user": second % 5})
    }))
}

#[test]
fn rows_have_each_metric_as_written_and_for_the_window_before() {
    let _folder = grant(&[("api.log", requests().as_bytes())]);
    let answer = stats(json!({
        "start": "2025-03-12T10:02:00Z", "time_range": "2m", "compare": true,
        "group_by": ["route"], "metrics": ["p95(rt)", "share(status >= 500)", "distinct(user)"],
    }));
    let metrics = ["p95(rt)", "share(status >= 500)", "distinct(user)"].map(String::from);
    let before = metrics.clone().map(|name| format!("before:{name}"));
    assert_eq!(answer["columns"], json!([&["route".into()], &metrics[..], &before].concat()));
    assert_eq!(answer["rows"], json!([["/pay", 2000, 0.25, 5, 10, 0, 5], ["/home", 10, 0, 5, 10, 0, 5]]));
    assert_eq!(
        (&answer["total"], &answer["before"]["total"], &answer["warnings"]),
        (&json!(120), &json!(120), &json!([]))
    );

    let too_early = stats(json!({"start": "2025-03-12T10:01:00Z", "time_range": "3m", "compare": true}));
    assert!(too_early["warnings"][0].as_str().unwrap().starts_with("The logs begin at 2025-03-12T10:00:00Z"));
}

#[test]
fn buckets_run_by_time_with_the_quiet_ones_and_start_in_the_zone() {
    let _folder = grant(&[("api.log", requests().as_bytes())]);
    let answer = stats(json!({"interval": "4s", "where": "status = 500", "limit": 3}));
    let expected = json!([["2025-03-12T10:02:00Z", 1], ["2025-03-12T10:02:04Z", 0], ["2025-03-12T10:02:08Z", 1]]);
    assert_eq!(answer["rows"], expected);
    assert_eq!(answer["left_out"], json!({"groups": 26, "entries": 13, "metrics": {"count": 13}}));
    let by_day = stats(json!({"interval": "1d", "timezone": "Asia/Kolkata"}));
    assert_eq!(by_day["rows"], json!([["2025-03-11T18:30:00Z", 240]]));
}

#[test]
fn order_by_names_a_column_and_a_direction() {
    let _folder = grant(&[("api.log", requests().as_bytes())]);
    let first = |order: &str| stats(json!({"group_by": ["status"], "order_by": order}))["rows"][0].clone();
    for (order, status) in
        [("count", 200), ("COUNT(*) asc", 500), ("status", 200), ("status desc", 500), ("-status", 500)]
    {
        assert_eq!(first(order)[0], status, "{order}");
    }
}

#[test]
fn what_a_metric_could_not_use_is_counted() {
    let log = json_lines([json!({"rt": 0.1}), json!({"rt": "0.2"}), json!({"rt": "-"}), json!({"v": "1.10"})]);
    let _folder = grant(&[("api.log", log.as_bytes())]);
    let answer = stats(json!({"metrics": ["sum(rt)", "avg(rt)", "min(rt)", "max(v)"], "group_by": ["v"]}));
    assert_eq!(answer["rows"], json!([[null, 0.3, 0.15, 0.1, null], ["1.10", null, null, null, 1.1]]));
    assert_eq!((&answer["missing"], &answer["not_numbers"]), (&json!({"v": 3, "rt": 1}), &json!({"rt": 1})));
}

#[test]
fn repeated_values_are_counted_in_their_groups_however_they_are_written() {
    // Each as it is written, and as it is grouped.
    let values = [
        (r#""v":1.0"#, json!(1)),
        (r#""v":1"#, json!(1)),
        (r#""v":"1.0""#, json!("1.0")),
        (r#""v":"\u0061""#, json!("a")),
        (r#""v":"a""#, json!("a")),
        (r#""v":"aa""#, json!("aa")),
        (r#""v":"longer than sixteen bytes""#, json!("longer than sixteen bytes")),
        (r#""v":null"#, Value::Null),
        (r#""w":1"#, Value::Null),
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut log, mut expected, mut missing) = (String::new(), BTreeMap::new(), 0);
    for _ in 0..600 {
        let (written, grouped) = &values[rng.usize(..values.len())];
        let (time, level) = (format!("2025-03-12T10:0{}:00Z", rng.u8(..2)), ["info", "warn"][rng.usize(..2)]);
        log += &format!("{{\"time\":\"{time}\",\"level\":\"{level}\",\"msg\":\"done\",{written}}}\n");
        *expected.entry(json!([time, level, grouped]).to_string()).or_insert(0) += 1;
        missing += u64::from(grouped.is_null());
    }
    let _folder = grant(&[("api.log", log.as_bytes())]);
    let answer = stats(json!({"group_by": ["level", "v"], "interval": "1m", "limit": 100}));
    let rows = answer["rows"].as_array().unwrap().iter();
    let counted = rows.map(|row| (json!([row[0], row[1], row[2]]).to_string(), row[3].as_u64().unwrap()));
    assert_eq!(counted.collect::<BTreeMap<_, _>>(), expected);
    assert_eq!((&answer["total"], &answer["missing"]["v"]), (&json!(600), &json!(missing)));
}

#[test]
fn bad_arguments_name_the_remedy() {
    let _folder = grant(&[("api.log", requests().as_bytes())]);
    for (arguments, remedy) in [
        (json!({"metrics": ["stddev(rt)"]}), "The metrics are count"),
        (json!({"metrics": ["avg(rt * 2)"]}), "no arithmetic"),
        (json!({"metrics": ["share(status >)"]}), "at character"),
        (json!({"metrics": ["max(password)"]}), "credential"),
        (json!({"group_by": ["a,b", "c", "d"]}), "at most 3"),
        (json!({"interval": "often"}), "\"1m\""),
        (json!({"compare": true}), "`start`"),
        (json!({"order_by": "p95(rt)"}), "[\"count\"]"),
        (json!({"limit": 5000}), "2000 at most"),
    ] {
        let error = try_stats(arguments).unwrap_err().to_string();
        assert!(error.contains(remedy), "{error}");
    }
}

#[test]
fn more_groups_than_fit_in_memory_keep_the_leaders_exact_and_say_so() {
    let padding = "x".repeat(1000);
    let id = |index: usize| {
        if index.is_multiple_of(100) { format!("busy-{}", index % 300) } else { format!("{index}{padding}") }
    };
    let log: String = (0..60_000).map(|index| format!("2025-03-12 10:00:00 INFO id={}\n", id(index))).collect();
    let folder = grant(&[("api.log", log.as_bytes())]);
    Host::new().read(folder.path()).pieces(2, run_piece).install();
    let answer = stats(json!({"group_by": ["id"], "limit": 3}));
    assert_eq!(answer["rows"], json!([["busy-0", 200], ["busy-100", 200], ["busy-200", 200]]));
    assert_eq!((&answer["total"], &answer["left_out"]["entries"]), (&json!(60_000), &json!(59_400)));
    assert!(answer["approximate"][0].as_str().unwrap().contains("too many groups"), "{answer}");
}

#[test]
fn long_values_are_cut_to_the_budget_and_it_is_said() {
    let log = json_lines((0..30).map(|index| json!({"sql": format!("SELECT {index} {}", "column, ".repeat(100))})));
    let _folder = grant(&[("db.log", log.as_bytes())]);
    let first_value = |answer: &Value| answer["rows"][0][0].as_str().unwrap().to_owned();
    let brief = stats(json!({"group_by": ["sql"]}));
    assert!(first_value(&brief).ends_with('…') && brief["rows"].to_string().len() < 4000);
    assert!(brief["advice"].to_string().contains("were cut"));
    assert!(first_value(&stats(json!({"group_by": ["sql"], "limit": 1}))).len() > 800);
}

#[test]
fn rows_that_add_up_several_services_say_so() {
    let (proxy, app) = ("{\"status\":500}\n{\"status\":502}\n", "{\"status\":500}\n");
    let _folder = grant(&[("proxy.log", proxy.as_bytes()), ("shop.log", app.as_bytes())]);
    assert_eq!(stats(json!({"where": "status >= 500"}))["by_service"], json!({"proxy": 2, "shop": 1}));
    assert!(stats(json!({"where": "status = 502"}))["by_service"].is_null());
    assert!(stats(json!({"group_by": ["service"]}))["by_service"].is_null());
}

#[test]
fn decimals_that_nearly_cancel_add_up_exactly() {
    let amounts = [json!(4817.23), json!(-902.19), json!(-3916.04), json!(1), json!(-0.0001)];
    let _folder = grant(&[("ledger.log", json_lines(amounts.map(|amount| json!({"amount": amount}))).as_bytes())]);
    assert_eq!(stats(json!({"metrics": ["sum(amount)"]}))["rows"], json!([[-0.0001]]));
}

#[test]
fn the_least_and_the_greatest_timestamp_are_times() {
    let _folder = grant(&[("api.log", requests().as_bytes())]);
    let metrics = ["min(timestamp)", "max(timestamp)"];
    let answer = stats(json!({"group_by": ["status"], "metrics": metrics}));
    let expected = json!([
        [500, "2025-03-12T10:02:00Z", "2025-03-12T10:03:52Z"],
        [200, "2025-03-12T10:00:00Z", "2025-03-12T10:03:59Z"],
    ]);
    assert_eq!(answer["rows"], expected);
    assert_eq!(answer["overall"], json!({metrics[0]: "2025-03-12T10:00:00Z", metrics[1]: "2025-03-12T10:03:59Z"}));
}

#[test]
fn overall_is_measured_and_not_added_up() {
    let _folder = grant(&[("api.log", requests().as_bytes())]);
    for limit in [1, 20] {
        let answer = stats(json!({"interval": "1m", "metrics": ["count", "distinct(user)"], "limit": limit}));
        assert_eq!(answer["rows"][0], json!(["2025-03-12T10:00:00Z", 60, 5]));
        assert_eq!(answer["overall"], json!({"count": 240, "distinct(user)": 5}));
    }
}

#[test]
fn a_percentile_of_whole_numbers_is_whole() {
    let log = json_lines((0..1000).map(|number| json!({"ms": number % 10 + 1})));
    let _folder = grant(&[("api.log", log.as_bytes())]);
    assert_eq!(stats(json!({"metrics": ["p50(ms)", "p75(ms)"]}))["rows"], json!([[5, 8]]));
}

#[test]
fn what_a_client_sent_never_stands_in_for_the_servers_own_field() {
    let sent =
        [("/x?ids[]=1&rt=44", "-"), ("/x?flag&rt=66", "-"), ("/x;rt=99", "-"), ("/x", "bot rt=77"), ("/x", "a=")];
    let line = |(target, agent)| {
        format!("::1 - - [12/Mar/2025:10:00:00 +0000] \"GET {target} HTTP/1.1\" 200 5 \"-\" \"{agent}\" rt=0.1\n")
    };
    let prose = "2025-03-12T10:00:00Z INFO fetched /x?flag&rt=66 for größe=5 rt=0.1\n";
    let _folder = grant(&[("access.log", sent.map(line).concat().as_bytes()), ("api.log", prose.as_bytes())]);
    assert_eq!(stats(json!({"group_by": ["rt"], "metrics": ["count", "max(größe)"]}))["rows"], json!([[0.1, 6, 5]]));
}

#[test]
fn a_unit_may_stand_apart_from_its_number() {
    let log =
        ["took=1.5 s", "took=200 ms, fine", "took=3 s=4"].map(|text| format!("2025-03-12T10:00:00Z INFO {text}\n"));
    let _folder = grant(&[("api.log", log.concat().as_bytes())]);
    assert_eq!(stats(json!({"metrics": ["sum(took)"]}))["rows"], json!([[1703]]));
}

#[test]
fn a_pair_inside_a_credential_is_no_field() {
    let secrets =
        ["Cookie: sid=hunter2; csrf=hunter2", "Authorization: Basic hunter2hunter2=", "password: hunter2=hunter2"];
    let text = secrets.map(|secret| format!("2025-03-12T10:00:00Z INFO got {secret} user=ann\n")).concat();
    let logfmt = secrets.map(|secret| format!("level=info msg=got {secret} user=ann\n")).concat();
    let json = json_lines(secrets.map(|secret| json!({"msg": format!("{secret} user=ann")})));
    let _folder = grant(&[("a.log", text.as_bytes()), ("b.log", logfmt.as_bytes()), ("c.log", json.as_bytes())]);
    let fields = list_fields(json!({}));
    assert!(!fields.to_string().contains("hunter2"), "{fields}");
    assert_eq!(stats(json!({"group_by": ["user"]}))["rows"], json!([["ann", 9]]));
}

#[test]
fn compare_warns_of_a_service_that_began_after_the_others() {
    let late = "2025-03-12T10:01:50Z INFO up\n2025-03-12T10:02:10Z INFO busy\n";
    let _folder = grant(&[("api.log", requests().as_bytes()), ("late.log", late.as_bytes())]);
    let answer =
        stats(json!({"service": "late", "start": "2025-03-12T10:02:00Z", "time_range": "2m", "compare": true}));
    assert!(answer["warnings"][0].as_str().unwrap().starts_with("The logs begin at 2025-03-12T10:01:50Z"), "{answer}");
}

#[test]
fn metrics_may_share_an_item_and_the_text_gives_the_change() {
    let _folder = grant(&[("api.log", requests().as_bytes())]);
    let arguments = json!({
        "metrics": ["max(rt), count(route IN ('a,)', '/pay'))"], "start": "2025-03-12T10:02:00Z", "time_range": "2m", "compare": true,
    });
    let text = crate::tools::stats::log_stats(serde_json::from_value(arguments).unwrap()).unwrap().text.unwrap();
    assert!(text.contains("│ 2,000 | 60 | 10 | 60 | ×200\n"), "{text}");
}
