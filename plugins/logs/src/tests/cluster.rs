//! Answers from a cluster, which the stand-in host plays.

use std::cell::Cell;

use cubby_sdk::http::Response;
use cubby_sdk::testing::Host;
use serde_json::{Value, json};

use super::answers::call;
use super::query;

const NOON: i64 = 1_741_780_800_000;

/// It has one error, in the hour from noon, and `earlier` other entries of its service before it.
fn serve_cluster(earlier: u64) {
    let field = |kind: &str| json!({kind: {"searchable": true, "aggregatable": true}});
    let fields = json!({"@timestamp": field("date"), "level": field("keyword"), "service": field("keyword")});
    let error = json!({"type": "shop.Declined", "stack_trace": "\n\tat shop.Cart.pay(Cart.java:1)".repeat(300)});
    let hit = json!({
        "_index": "logs", "_id": "1", "sort": [NOON, "logs", 1], "fields": {"@timestamp": ["2025-03-12T12:00:00Z"]},
        "_source": {"level": "error", "service": "shop", "message": "could not check out", "error": error},
    });
    let (pages, samples) = (Cell::new(0), Cell::new(0));
    let settings = json!({"sources": {"prod": {"url": "http://cluster.test", "index": "logs"}}});
    let server = move |request: &cubby_sdk::http::Request| {
        if request.url.contains("_field_caps") {
            return Ok(Response::new(200, json!({"fields": fields}).to_string()));
        }
        let body: Value = serde_json::from_slice(&request.body)?;
        let is_sample = body["query"].get("function_score").is_some();
        let asked = if is_sample { &samples } else { &pages };
        let (total, hits) = match (body["size"] == 0, asked.get()) {
            (true, _) => (0, json!([])),
            (false, 0) => (1, json!([hit])),
            (false, _) => (if is_sample { 0 } else { earlier }, json!([])),
        };
        asked.set(asked.get() + u32::from(body["size"] != 0));
        let reply = json!({
            "_shards": {"total": 1, "successful": 1},
            "hits": {"total": {"value": total}, "hits": hits},
            "aggregations": {"first": {"value": NOON - 86_400_000}, "last": {"value": NOON}},
        });
        Ok(Response::new(200, reply.to_string()))
    };
    Host::new().settings(settings).http(server).install();
}

#[test]
fn a_clusters_pattern_has_its_exception_and_is_new_only_beside_earlier_entries() {
    for (earlier, change) in [(0, Value::Null), (3, json!("new"))] {
        serve_cluster(earlier);
        let answer = query(json!({"start": "2025-03-12T12:00:00Z", "time_range": "1h"}));
        let pattern = &answer["summary"]["patterns"][0];
        assert_eq!((&pattern["pattern"], &pattern["change"]), (&json!("could not check out (shop.Declined)"), &change));
        assert!(answer["advice"].to_string().contains("index and id"), "{answer}");
    }
}

#[test]
fn a_clusters_entry_is_given_whole() {
    serve_cluster(0);
    let (alone, _) = call("log_context", json!({"index": "logs", "id": "1", "before": 0, "after": 0}));
    assert_eq!(alone["entries"][0]["message"].as_str().unwrap().matches("Cart.pay").count(), 300);
}
