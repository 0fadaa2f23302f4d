use serde_json::{Value, json};

use super::{access, offers};
use crate::model::Manifest;

/// A sound manifest, with the value at `pointer` replaced.
fn report(pointer: &str, value: Value) -> String {
    let schema = json!({"type": "object", "properties": {"city": {"type": "string", "description": "Which."}}});
    let description = "Gives today's forecast for one city, as a sentence.";
    let mut manifest =
        json!(Manifest { name: "weather".into(), description: "Forecasts".into(), ..Manifest::default() });
    manifest["tools"] = ["forecast", "other"]
        .map(|name| json!({"name": name, "description": description, "input_schema": schema, "extra": {}}))
        .into();
    manifest["access"] = json!([
        {"kind": "http", "reason": "Asks", "details": {"host": "example.com"}},
        {"kind": "secret", "reason": "Signs in", "details": {"name": "key", "scheme": "bearer"}},
    ]);
    *manifest.pointer_mut(pointer).unwrap() = value;
    let manifest: Manifest = serde_json::from_value(manifest).unwrap();
    offers::in_manifest(&manifest)
        .iter()
        .chain(&access::in_requests(&manifest))
        .map(|finding| format!("{finding}\n"))
        .collect()
}

#[test]
fn a_sound_manifest_has_no_findings() {
    assert_eq!(report("/version", json!("1")), "");
    assert_eq!(report("/tools/0/description", json!("查询一个城市今天的天气预报，返回一句话。")), "");
}

#[test]
fn each_fault_gives_one_finding_that_names_it() {
    for (pointer, value, start, cause) in [
        ("/name", json!("cubby"), "error", "reserved"),
        ("/description", json!(" "), "warning", "no description"),
        ("/tools", json!([]), "warning", "offers no tool"),
        ("/settings_schema", json!({"type": "text"}), "error", "settings schema"),
        ("/tools/0/name", json!("weather.get"), "error", "not valid in some clients"),
        ("/tools/0/name", json!("other"), "error", "used twice"),
        ("/tools/0/name", json!("cubby_status"), "error", "reserved"),
        ("/tools/0/name", json!("a".repeat(41)), "warning", "over 40"),
        ("/tools/0/description", json!("Formats"), "warning", "too short"),
        ("/tools/0/description", json!("word ".repeat(500)), "warning", "over 2 KiB"),
        ("/tools/0/input_schema/properties/city", json!({"type": "string"}), "warning", "no description for `city`"),
        ("/tools/0/input_schema/properties/city", json!({"description": "Any."}), "warning", "no type"),
        ("/tools/0/input_schema", json!({"type": "object", "required": ["town"]}), "error", "`town`"),
        ("/access/0/reason", json!(""), "warning", "no reason"),
        ("/access/0/details", json!({"host": "example.com/api"}), "error", "cannot include a path"),
        ("/access/0/details", json!({"setting": "url"}), "error", "no setting named url"),
        ("/access/0/kind", json!("model"), "error", "ask for `http` access too"),
        ("/access/1/kind", json!("camera"), "error", "the supported kinds are"),
        ("/access/1/details/scheme", json!("header"), "error", "needs a `key`"),
        ("/access/1/details", json!({"name": "key", "oauth": {"scopes": "read"}}), "error", "`oauth` is malformed"),
        ("/access/1", json!({"kind": "read", "reason": "Reads", "details": {"path": "logs"}}), "error", "absolute"),
    ] {
        let report = report(pointer, value);
        assert!(
            report.starts_with(start) && report.contains(cause) && report.lines().count() == 1,
            "{pointer}: {report}"
        );
    }
}
