//! `list_log_fields`, and its standouts.

use serde_json::{Value, json};

use super::{grant, json_lines, list_fields};

fn field<'a>(answer: &'a Value, name: &str) -> &'a Value {
    let fields = answer["fields"].as_array().unwrap();
    fields.iter().find(|field| field["name"] == name).unwrap_or_else(|| panic!("no {name} in {answer}"))
}

/// One request in ten fails, and nearly all of those come from one client.
fn requests() -> String {
    json_lines((0..1000).map(|index| {
        let has_failed = index % 10 == 0;
        let is_culprit = if has_failed { index % 200 != 0 } else { index % 50 == 1 };
        json!({
            "level": if has_failed { "error" } else { "info" },
            "status": if has_failed { 502 } else { 200 },
            "bytes": if has_failed { 157 } else { index },
            "client": if is_culprit { "192.0.2.66".into() } else { format!("192.0.2.{}", index % 7) },
            "req": {"method": if index % 3 == 0 { "POST" } else { "GET" }},
            "api_key": "abcdefgh12345678",
        })
    }))
}

#[test]
fn each_field_has_its_type_count_and_commonest_values() {
    let _folder = grant(&[("api.log", requests().as_bytes())]);
    let answer = list_fields(json!({}));
    let values = json!([{"value": 200, "count": 900}, {"value": 502, "count": 100}]);
    let status = json!({"name": "status", "type": "number", "count": 1000, "min": 200, "max": 502, "values": values});
    assert_eq!(field(&answer, "status"), &status);
    assert_eq!(field(&answer, "req.method")["values"][0], json!({"value": "GET", "count": 666}));
    assert_eq!(field(&answer, "api_key")["values"][0]["value"], "[masked]");
    assert!(answer.get("standouts").is_none());
}

#[test]
fn a_cause_stands_out_before_the_symptoms_and_a_busy_service_does_not_blur_it() {
    let other = json_lines((0..5000).map(|_| json!({"level": "info", "client": "192.0.2.66"})));
    let _folder = grant(&[("api.log", requests().as_bytes()), ("cdn.log", other.as_bytes())]);
    for filter in [json!({"where": "status >= 500"}), json!({"log_levels": ["error"]})] {
        let answer = list_fields(filter);
        let first =
            json!({"field": "client", "value": "192.0.2.66", "count": 95, "share": 0.95, "rest_share": 0.02222});
        assert_eq!(answer["standouts"][0], first);
        assert!(!answer["standouts"].to_string().contains("method"));
    }
}

#[test]
fn nothing_stands_out_of_a_fair_sample() {
    let _folder = grant(&[("api.log", requests().as_bytes())]);
    assert_eq!(list_fields(json!({"where": "req.method = 'POST'"}))["standouts"], json!([]));
}

#[test]
fn fields_that_find_no_room_are_named_and_a_limit_describes_them() {
    let wide: Value = (0..150).map(|index| (format!("key_{index}"), json!("some value"))).collect();
    let _folder = grant(&[("api.log", json_lines([wide]).as_bytes())]);
    let brief = list_fields(json!({}));
    assert!(brief.to_string().len() < 8000 && brief["more_fields"][0].is_string(), "{brief}");
    assert!(brief["advice"].to_string().contains("raise `limit`"));
    let whole = list_fields(json!({"limit": 200}));
    assert_eq!(whole["fields"].as_array().unwrap().len(), whole["field_count"]);
}
