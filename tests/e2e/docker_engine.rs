//! The source `docker`, with real containers on a real engine.
#![cfg(target_os = "linux")]

use serde_json::json;

use crate::docker_support::{Engine, is_podman};
use crate::narrow_grants::socket_url;
use crate::opensearch_support::{Random, ask, stamp};
use crate::stream_support::{
    assert_denied, assert_same_as_export, lend_grants_to_fetch, messages, now_milliseconds, program_entry,
};
use crate::support::{Ran, Scratch, assert_has, eventually};

#[test]
#[ignore = "needs Docker or Podman; .ci/run runs it"]
fn crashes_terminals_stack_traces_and_long_lines_are_read() {
    let scratch = Scratch::new();
    let long = format!("WARN start-{}-finish", "0123456789é".repeat(4000));
    let trace = "ERROR job failed\njava.io.IOException: disk full\n\tat shop.Job.run(Job.java:9)";
    scratch.write("image/long", format!("{long}\nINFO after\n"));
    scratch.write("image/trace", format!("{trace}\n"));
    let engine = Engine::start(&scratch);
    let compose = ["--label", "com.docker.compose.service=api", "--label", "com.docker.compose.project=shop"];
    engine.run("shop-api-1", &compose, "echo INFO up; sleep 1; echo ERROR boom >&2; exit 3");
    engine.run("console", &["--tty"], "printf '\\033[31mERROR\\033[0m in red\\n'; cat /long");
    engine.run("worker", &[], "cat /trace >&2; sleep 1; cat /long");
    engine.run("mute", &["--log-driver", "none"], "echo ERROR unheard");
    let mut client = engine.connect(&[]);

    let api = ask(&mut client, "query_logs", &json!({"service": "api", "order": "oldest"}));
    assert_eq!(messages(&api), ["up", "boom", "Container exited with code 3 event=exit exit_code=3"], "{api}");
    assert_eq!(api["summary"]["by_level"], json!({"info": 1, "error": 2}));
    let by_label = json!({"where": "project = 'shop' AND container = 'shop-api-1' AND exit_code = 3"});
    assert_eq!(ask(&mut client, "query_logs", &by_label)["total"], 1);

    let errors = ask(&mut client, "query_logs", &json!({"log_levels": ["error"], "where": "event IS NULL"}));
    let mut read = messages(&errors);
    read.sort_unstable();
    assert_eq!(read, ["boom", "in red", &trace["ERROR ".len()..]]);
    assert_eq!((&errors["complete"], &errors["skipped"][0]["file"]), (&json!(false), &json!("docker/mute")));
    assert_has(&errors["skipped"].to_string(), &["logging driver"]);

    let misspelled = ask(&mut client, "query_logs", &json!({"service": "apii"}));
    assert_eq!((&misspelled["complete"], &misspelled["empty"]["suggestions"][0]), (&json!(false), &json!("api")));

    for service in ["console", "worker"] {
        let whole = json!({"service": service, "regex": "start-(0123456789é)+-finish\\s*$", "log_levels": ["warn"]});
        let found = ask(&mut client, "query_logs", &whole);
        assert_eq!(found["total"], 1, "{service}: {found}");
        let place = |before: u8| json!({"index": found["entries"][0]["index"], "id": found["entries"][0]["id"], "before": before, "after": before});
        assert_eq!(messages(&ask(&mut client, "log_context", &place(0))), [&long["WARN ".len()..]]);
        assert_eq!(messages(&ask(&mut client, "log_context", &place(1)))[2], "after");
    }
}

#[test]
#[ignore = "needs Docker or Podman; .ci/run runs it"]
fn running_out_of_memory_is_an_entry() {
    let scratch = Scratch::new();
    let engine = Engine::start(&scratch);
    engine.run("hog", &["--memory", "16m", "--memory-swap", "16m"], "a=x; for i in $(seq 27); do a=$a$a; done");
    let found = ask(&mut engine.connect(&[]), "query_logs", &json!({"log_levels": ["error"]}));
    assert_has(&messages(&found).join("\n"), &["code 137", "ran out of memory"]);
    // Podman has no event for it.
    assert!(is_podman() || found["summary"]["by_level"]["fatal"] == 1, "{found}");
}

#[test]
#[ignore = "needs Docker or Podman; .ci/run runs it"]
fn the_answers_are_those_of_an_export() {
    let (scratch, mut random) = (Scratch::new(), Random(16));
    let start = now_milliseconds() - 3_600_000;
    // The stamps of `api` are far from when they are logged, so a window cannot be left to the engine.
    // Podman's API rounds its own stamps, and its export does not, so there `db` needs stamps too.
    for (service, has_stamps, offset) in [("api", true, 0), ("db", is_podman(), 1000)] {
        let time = |number: i64| has_stamps.then_some(start + offset + number * 4000);
        let entry = |number: i64| program_entry(&mut random, time(number)) + "\n";
        let last = format!("{} INFO the end\n", stamp(start + offset + 3_000_000));
        scratch.write(&format!("image/{service}"), (0..700).map(entry).chain([last]).collect::<String>());
    }
    let engine = Engine::start(&scratch);
    for service in ["api", "db"] {
        engine.run(service, &["--detach"], &format!("cat /{service}; sleep 600"));
        let export = || engine.export(service);
        eventually("it has logged", || export().ends_with(b"the end\n"));
        scratch.write(&format!("export/{service}.log"), export());
    }
    let mut client = engine.connect(&["--logs", &scratch.arg("export")]);
    assert_same_as_export(&mut client, "docker", "api", start + 1_800_000);
}

#[test]
#[ignore = "needs Docker or Podman; .ci/run runs it"]
fn since_gives_each_new_entry_once_across_restarts_and_removals() {
    let scratch = Scratch::new();
    let engine = Engine::start(&scratch);
    engine.run("web", &["--detach"], "echo INFO first; sleep 600");
    let mut client = engine.connect(&[]);
    let mut token = json!(null);
    let mut news = |query: serde_json::Value| {
        let mut query = query;
        if token.is_string() {
            query["since"] = token.clone();
        }
        let found = ask(&mut client, "query_logs", &query);
        token = found["next_since"].clone();
        messages(&found).iter().map(|message| message.split(" event=").next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let oldest = || json!({"order": "oldest"});
    assert_eq!(news(oldest()), ["first"]);
    assert_eq!(news(oldest()), [""; 0]);
    for message in ["second", "second"] {
        engine.client(&["exec", "web", "/bin/sh", "-c", &format!("echo INFO {message} >/proc/1/fd/1")]).success();
        assert_eq!(news(oldest()), [message]);
    }
    engine.run("job", &[], "echo INFO working; exit 2");
    assert_eq!(news(oldest()), ["working", "Container exited with code 2"]);
    engine.client(&["start", "--attach", "job"]);
    assert_eq!(news(oldest()), ["working", "Container exited with code 2"]);
    engine.client(&["rm", "job"]).success();
    assert_eq!(news(oldest()), [""; 0]);
    let past = json!({"end": stamp(now_milliseconds() - 3_600_000), "time_range": "5m"});
    assert_eq!(ask(&mut client, "query_logs", &past)["empty"]["reason"], "empty_window");
}

#[test]
#[ignore = "needs Docker or Podman; .ci/run runs it"]
fn one_command_and_one_question_lead_to_an_answer() {
    let scratch = Scratch::new();
    let engine = Engine::start(&scratch);
    engine.run("web", &[], "echo ERROR no database; exit 1");
    let mut connect = scratch.command(&["connect", "docker", "--yes"]);
    let shown = Ran::of(connect.env("DOCKER_HOST", Engine::address(&scratch))).success();
    assert_has(&shown, &["GET /containers/*/logs", "cannot start, exec in or copy", "web"]);
    assert_has(&scratch.run(&["logs", "--level", "error"]).success(), &["no database", "exited with code 1"]);
}

#[test]
#[ignore = "needs Docker or Podman; .ci/run runs it"]
fn the_grant_allows_nothing_but_logs() {
    let scratch = Scratch::new();
    let engine = Engine::start(&scratch);
    engine.run("web", &["--detach", "--env", "PASSWORD=hunter2"], "echo INFO up; sleep 600");
    drop(engine.connect(&[]));
    lend_grants_to_fetch(&scratch);
    let mut client = scratch.serve(&["--no-bundled"]);
    let origin = socket_url(&scratch.path("engine.sock"));
    let events = format!("/events?since=1&until={}", now_milliseconds() / 1000 + 1);
    for target in ["/containers/json?all=1", "/containers/web/logs?stdout=1", &events] {
        let answer = client.call_ok("fetch", json!({"url": format!("{origin}{target}")}));
        assert!(answer.contains("200") && !answer.contains("hunter2"), "{answer}");
    }
    let requests = [
        "POST /containers/create",
        "POST /containers/web/start",
        "POST /containers/web/exec",
        "POST /containers/web/logs",
        "DELETE /containers/json",
        "GET /containers/web/json",
        "GET /containers/json/json",
        "GET /v1.41/containers/web/json",
        "GET /v4.0.0/libpod/containers/web/json",
        "GET /containers/web/archive?path=/logs",
        "GET /containers/web/attach/ws",
        "GET /containers/web/export",
        "GET /containers/web/logs/../json",
        "GET /containers/web/logs/%2e%2e/json",
        "GET /containers/web/json?/logs",
        "GET /containers/web/json#/logs",
        "GET /containers/web%2Fjson%3F/logs",
        "GET /containers/web%252Fjson/logs",
        "GET /containers/web\\json/logs",
        "GET /containers/../logs",
        "GET /containers//logs",
        "GET //containers/web/json",
        "GET /containers/web/json/logs",
    ];
    assert_denied(&mut client, &origin, &requests.map(String::from));
    for header in ["X-HTTP-Method-Override", "X-Original-URL", "Sec-WebSocket-Key"] {
        let request = json!({"url": format!("{origin}/containers/web/logs"), "headers": {header: "POST"}});
        assert_has(&client.call_error("fetch", request), &[&header.to_lowercase()]);
    }
    assert_eq!(engine.client(&["ps", "--all", "--format", "{{.Names}}"]).success(), "web\n");
}
