//! `log_context` round an instant, in busy logs.

use fastrand::Rng;
use serde_json::{Value, json};

use super::answers::{call, column, word};
use super::grant;
use crate::time::{self, Nanos, SECOND};

const INSTANT: Nanos = 1_741_773_600 * SECOND;
const DEPLOY: &str = "deployed checkout version=2.4.1";

fn at(seconds: i64) -> String {
    time::show(INSTANT + seconds * SECOND)
}

/// From 15 minutes before the instant to one after. One path in `rare_share` is seen only once.
fn access_log(per_second: usize, rare_share: usize) -> String {
    let (mut rng, mut text) = (Rng::with_seed(1), String::new());
    for second in -900..60 {
        let stamp = time::to_timestamp(INSTANT + second * SECOND).strftime("%d/%b/%Y:%H:%M:%S +0000");
        for _ in 0..per_second {
            let (path, status) = match rng.usize(..rare_share) {
                0 => (format!("/blog/{}", word(rng.usize(..1 << 30))), [200, 404][rng.usize(..2)]),
                _ if second >= -5 && rng.u8(..4) == 0 => ("/checkout".into(), 502),
                _ => (format!("/items/{}", rng.u16(..)), 200),
            };
            text +=
                &format!("192.0.2.{} - - [{stamp}] \"GET {path} HTTP/1.1\" {status} 512 \"-\" \"curl\"\n", rng.u8(..));
        }
    }
    text
}

fn deploy(seconds: i64, version: &str) -> String {
    format!(
        "{{\"time\":\"{}\",\"level\":\"info\",\"msg\":\"deployed checkout\",\"version\":\"{version}\"}}\n",
        at(seconds)
    )
}

/// The result, checked for what holds of every one, and its messages.
fn context(mut arguments: Value) -> (Value, Vec<String>) {
    arguments["timestamp"] = at(0).into();
    let (answer, text) = call("log_context", arguments);
    assert!(answer.to_string().len().max(text.len()) < 8000, "{answer}");
    let strings = |key| -> Vec<String> {
        column(&answer["entries"], key).iter().map(|value| value.as_str().unwrap().into()).collect()
    };
    let (times, messages) = (strings("timestamp"), strings("message"));
    assert!(times.is_sorted() && answer["complete"] == true, "{text}");
    let anchor = column(&answer["entries"], "anchor").iter().position(|anchor| anchor == true);
    assert_eq!(anchor, times.iter().position(|time| *time >= at(0)), "{text}");
    assert!(messages.iter().all(|message| text.contains(message.lines().next().unwrap())), "{text}");
    (answer, messages)
}

#[test]
fn a_deploy_and_the_first_error_survive_beside_a_busy_access_log() {
    let deploys = deploy(-400, "2.4.0") + &deploy(-60, "2.4.1");
    let _folder = grant(&[("nginx.log", access_log(20, 100).as_bytes()), ("deploy.log", deploys.as_bytes())]);
    let (answer, messages) = context(json!({}));
    for expected in [DEPLOY, "deployed checkout version=2.4.0", "GET /checkout HTTP/1.1\" 502"] {
        assert!(messages.iter().any(|message| message.contains(expected)), "{expected}: {messages:#?}");
    }
    let before = &answer["around"]["folded"][0];
    assert_eq!((&before["start"], &before["end"]), (&json!(at(-600)), &json!(at(0))));
    assert_eq!((&before["total"], &before["by_service"]), (&json!(12_002), &json!({"nginx": 12_000, "deploy": 2})));
    let failures =
        access_log(20, 100).lines().filter(|line| line.contains(":09:59:") && line.contains("\" 502 ")).count();
    assert_eq!((&before["patterns"][1]["count"], &before["patterns"][1]["level"]), (&json!(failures), &json!("error")));
    assert!(
        before["unusual_not_shown"].as_u64().unwrap() > 50 && answer["advice"].to_string().contains("more are rare")
    );
}

#[test]
fn a_deploy_survives_more_rare_paths_than_can_be_counted() {
    let _folder =
        grant(&[("nginx.log", access_log(10, 2).as_bytes()), ("deploy.log", deploy(-60, "2.4.1").as_bytes())]);
    let (answer, messages) = context(json!({}));
    assert!(messages.contains(&DEPLOY.into()), "{messages:#?}");
    assert_eq!(answer["around"]["folded"][0]["approximate"], json!(["nginx"]));
    assert!(answer["warnings"].to_string().contains("may be missing"));
}

#[test]
fn a_deploy_survives_among_the_requests_of_its_own_log_and_long_stack_traces() {
    let trace = "\tat shop.Cart.total(Cart.java:10)\n".repeat(50);
    let errors: String = (-3..3).map(|second| format!("{} ERROR failed\n{trace}", at(second))).collect();
    let _folder = grant(&[("shop.log", (access_log(5, 50) + &deploy(-300, "2.4.1") + &errors).as_bytes())]);
    let (_, messages) = context(json!({}));
    assert!(messages.contains(&DEPLOY.into()), "{messages:#?}");
}

#[test]
fn changes_outrank_the_noise_that_only_looks_new_because_the_logs_begin() {
    let noise = |service: usize| -> String {
        let line = |second| format!("{} WARN {} is deprecated\n", at(second), word(service));
        (-240..0).map(line).collect()
    };
    let changes = format!("{} INFO settings changed\n{} INFO export started\n", at(-60), at(-40));
    let mut files: Vec<(String, String)> = (0..8).map(|service| (format!("s{service}.log"), noise(service))).collect();
    files.push(("worker.log".into(), changes));
    let _folder = grant(&files.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect::<Vec<_>>());
    let (_, messages) = context(json!({}));
    for expected in ["settings changed", "export started"] {
        assert!(messages.contains(&expected.into()), "{expected}: {messages:#?}");
    }
}

#[test]
fn quiet_logs_and_small_counts_give_the_nearest_entries() {
    let distinct: String =
        (-30..30).map(|second| format!("{} INFO {}\n", at(second), word((second + 30) as usize))).collect();
    let _folder = grant(&[("shop.log", distinct.as_bytes())]);
    let (answer, messages) = context(json!({}));
    assert_eq!((messages, &answer["around"]), ((20..=40).map(word).collect(), &json!({"timestamp": at(0)})));

    let routine: String = (-30..30).map(|second| format!("{} INFO step {second}\n", at(second))).collect();
    let _folder = grant(&[("shop.log", routine.as_bytes()), ("deploy.log", deploy(-60, "2.4.1").as_bytes())]);
    assert_eq!(context(json!({"before": 2, "after": 0})).1, ["step -2", "step -1", "step 0"]);
    assert_eq!(
        context(json!({"before": 3, "after": 0, "service": "shop"})).1,
        ["step -3", "step -2", "step -1", "step 0"]
    );
    assert!(context(json!({"before": 3, "after": 0})).1[0] == DEPLOY);
}

#[test]
fn results_show_how_a_spoken_time_was_understood() {
    let _folder = grant(&[("deploy.log", deploy(0, "2.4.1").as_bytes())]);
    let (answer, text) = call("log_context", json!({"timestamp": "2025-03-12 6pm", "timezone": "Asia/Shanghai"}));
    assert!(answer["around"]["timestamp"] == at(0) && text.contains(&at(0)), "{text}");

    let (answer, _) = call("query_logs", json!({"start": "2025-07-12 10:00:00 CET"}));
    assert_eq!(answer["query"]["start"], "2025-07-12T09:00:00Z");

    let (answer, text) = call("query_logs", json!({"start": "yesterday 14:00", "end": "today"}));
    let now = answer["query"]["now"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    let midnight = time::from_timestamp(now) / time::DAY * time::DAY;
    for (key, expected) in [("start", time::show(midnight - 10 * time::HOUR)), ("end", time::show(midnight))] {
        assert!(answer["query"][key] == expected && text.contains(&expected), "{text}");
    }
}
