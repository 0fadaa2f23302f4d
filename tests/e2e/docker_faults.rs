//! The source `docker`, with a stand-in that answers as Docker's API reference says, or fails.
#![cfg(unix)]

use std::fs;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::opensearch_support::{ask, stamp};
use crate::stream_support::{messages, now_milliseconds, runtime_stamp};
use crate::support::{Client, Received, Scratch, StandIn, assert_has, respond};

fn frame(stream: u8, milliseconds: i64, text: &str) -> Vec<u8> {
    let payload = format!("{} {text}", runtime_stamp(milliseconds));
    [&[stream, 0, 0, 0], &(payload.len() as u32).to_be_bytes(), payload.as_bytes()].concat()
}

fn running(name: &str) -> Value {
    json!({"Id": name, "Names": [format!("/{name}")], "Labels": null, "State": "running", "Status": "Up 2 hours"})
}

struct Engine {
    server: StandIn,
    containers: Arc<Mutex<Value>>,
    client: Client,
    scratch: Scratch,
}

impl Engine {
    /// `logs` is given the container's id.
    fn start(
        timeout: &str,
        containers: Value,
        events: &[Value],
        logs: impl Fn(&str, &Received, &mut dyn Write) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        let scratch = Scratch::new();
        let containers = Arc::new(Mutex::new(containers));
        let listed = containers.clone();
        let events: String = events.iter().map(|event| format!("{event}\n")).collect();
        let server =
            StandIn::on_socket(&scratch.path("engine.sock"), move |request: &Received, out: &mut dyn Write| {
                match request.path() {
                    "/containers/json" => respond(out, 200, listed.lock().unwrap().to_string()),
                    "/events" => respond(out, 200, &events),
                    path => logs(path.split('/').nth(2).unwrap(), request, out),
                }
            });
        let socket = format!("unix://{}", scratch.arg("engine.sock"));
        scratch.config(&format!(
            "[plugins.logs]\ntimeout = '{timeout}'\nhosts = ['{socket}']\n\
             settings.sources.docker = {{ type = 'docker', url = '{socket}' }}"
        ));
        Self { server, containers, client: scratch.serve(&["--only", "logs"]), scratch }
    }

    fn query(&mut self, arguments: Value) -> Value {
        ask(&mut self.client, "query_logs", &arguments)
    }
}

#[test]
fn exits_and_oom_kills_come_from_the_events_or_else_the_list() {
    let now = now_milliseconds();
    let exited = |name: &str, status: &str| json!({"Id": name, "Names": [format!("/{name}")], "State": "exited", "Status": status});
    let event = |id: &str, action: &str, age: i64, code: Option<&str>| {
        let mut attributes = json!({"name": id, "com.docker.compose.service": "cart"});
        if let Some(code) = code {
            attributes["exitCode"] = code.into();
        }
        json!({"Type": "container", "Action": action, "Actor": {"ID": id, "Attributes": attributes}, "timeNano": (now - age) * 1_000_000})
    };
    let containers = json!([exited("hog", "Exited (137) 5 seconds ago"), exited("old", "Exited (2) 3 days ago")]);
    let events = [
        event("gone", "die", 9000, Some("1")),
        event("hog", "oom", 5001, None),
        event("hog", "die", 5000, Some("137")),
    ];
    let mut engine = Engine::start("30s", containers, &events, |_, _, out| respond(out, 200, ""));
    let found = engine.query(json!({"log_levels": ["error"], "order": "oldest"}));
    let entries = found["entries"].as_array().unwrap().iter();
    let read: Vec<_> =
        entries.map(|entry| format!("{} {}", entry["service"], entry["level"]).replace('"', "")).collect();
    assert_eq!(read, ["old error", "cart error", "hog fatal", "hog error"], "{found}");
    for (message, part) in
        messages(&found).iter().zip(["code 2, at this time or later", "code 1", "OOM kill", "code 137"])
    {
        assert_has(message, &[part]);
    }
    assert_eq!(found["complete"], true);

    let in_doubt = engine.query(json!({"time_range": "80h", "service": "old"}));
    assert_eq!((&in_doubt["total"], &in_doubt["complete"]), (&json!(0), &json!(false)));
    assert_has(&in_doubt["skipped"].to_string(), &["exited with code 2 between"]);
}

#[test]
fn a_container_that_has_logged_nothing_is_still_known() {
    let mut engine = Engine::start("30s", json!([running("quiet")]), &[], |_, _, out| respond(out, 200, ""));
    assert_has(&engine.client.call_ok("query_logs", json!({"service": "quiet"})), &["exists, but has logged nothing"]);
}

#[test]
fn since_gives_an_entry_that_grew_came_late_or_was_refused_for_a_while() {
    let time = now_milliseconds() - 5000;
    let answer = Arc::new(Mutex::new((200, frame(1, time, "ERROR boom\n"))));
    let shared = answer.clone();
    let mut engine = Engine::start("30s", json!([running("web")]), &[], move |_, _, out| {
        let (status, body) = &*shared.lock().unwrap();
        respond(out, *status, body)
    });
    let mut token = engine.query(json!({}))["next_since"].take();
    for (status, more, expected) in [
        (200, frame(1, time + 1, "\tat Cart.total\n"), &["boom\n\tat Cart.total"][..]),
        (200, Vec::new(), &[]),
        (200, frame(2, time - 2000, "WARN late\n"), &["late"]),
        (503, frame(1, time + 2000, "INFO held up\n"), &[]),
        (200, Vec::new(), &["held up"]),
        (200, Vec::new(), &[]),
    ] {
        let body = [answer.lock().unwrap().1.clone(), more].concat();
        *answer.lock().unwrap() = (status, body);
        let found = engine.query(json!({"since": token}));
        assert_eq!((&messages(&found)[..], &found["complete"]), (expected, &json!(status == 200)));
        token = found["next_since"].clone();
    }
}

#[test]
fn one_odd_stamp_in_a_long_log_does_not_lose_the_window() {
    let time = (now_milliseconds() - 3_000_000) / 1000 * 1000;
    let mut engine = Engine::start("30s", json!([running("web")]), &[], move |_, request, out| {
        let odd = frame(1, time, &format!("{} INFO replayed\n", stamp(time - 90_000_000)));
        let in_window = [odd, frame(1, time + 1, "ERROR wanted\n")].concat();
        respond(out, 200, if request.parameter("until").is_some() { &in_window } else { &in_window[..20] })
    });
    let found = engine.query(json!({"start": stamp(time), "time_range": "2m"}));
    assert_eq!((messages(&found), &found["complete"]), (vec!["wanted"], &json!(false)));
}

#[test]
fn the_window_goes_to_the_engine_and_the_parts_of_a_line_are_joined() {
    let time = (now_milliseconds() - 7_200_000) / 1000 * 1000;
    let part = "x".repeat(16_384 - "ERROR ".len());
    let first = format!("ERROR {part}");
    let mut engine = Engine::start("30s", json!([running("framed"), running("tty")]), &[], move |id, _, out| {
        let framed =
            [frame(1, time, &first), frame(2, time + 1, "WARN between\n"), frame(1, time, "needle\n")].concat();
        let tty = format!("{0} {first}{0} needle\r\n", runtime_stamp(time));
        respond(out, 200, if id == "framed" { framed } else { tty.into() })
    });
    let found = engine.query(json!({"start": stamp(time), "time_range": "1m", "keyword": "xneedle"}));
    assert_eq!(found["summary"]["by_service"], json!({"framed": 1, "tty": 1}), "{found}");
    let requests = engine.server.take_requests();
    assert_eq!(requests.iter().filter(|request| request.parameter("tail").is_some()).count(), 0);
    for request in requests.iter().filter(|request| request.path().ends_with("/logs")).take(2) {
        let offset = |name: &str| request.parameter(name).unwrap().parse::<i64>().unwrap() - time / 1000;
        assert!((-180..=0).contains(&offset("since")) && (60..=420).contains(&offset("until")), "{}", request.line);
    }
}

#[test]
fn a_stream_that_fails_keeps_what_came_and_says_what_is_missing() {
    let time = now_milliseconds() - 1000;
    let containers = ["torn", "headless", "reported", "syslog", "removed"].map(running);
    let mut engine = Engine::start("30s", json!(containers), &[], move |id, _, out| {
        let (good, next) = (frame(1, time, "INFO kept\n"), frame(1, time, "ERROR lost\n"));
        match id {
            "torn" => respond(out, 200, [&good, &next[..20]].concat()),
            "headless" => respond(out, 200, [&good, &next[..3]].concat()),
            "reported" => respond(out, 200, [&good[..], &[3, 0, 0, 0, 0, 0, 0, 12], b"invalid json"].concat()),
            "syslog" => respond(out, 501, r#"{"message": "configured logging driver does not support reading"}"#),
            _ => respond(out, 404, r#"{"message": "No such container"}"#),
        }
    });
    let found = engine.query(json!({}));
    assert_eq!((messages(&found), &found["complete"]), (vec!["kept"; 3], &json!(false)));
    for (name, part) in [
        ("torn", "middle of a line"),
        ("headless", "middle of a line"),
        ("reported", "invalid json"),
        ("syslog", "logging driver"),
        ("removed", "was removed"),
    ] {
        let skipped = found["skipped"].as_array().unwrap().iter().find(|item| item["file"] == format!("docker/{name}"));
        assert_has(skipped.unwrap()["reason"].as_str().unwrap(), &[part]);
    }
}

#[test]
fn a_container_that_logs_for_ever_leaves_time_for_the_others() {
    let time = now_milliseconds() - 3_000_000;
    for pause in [0, 50] {
        let containers = json!([running("endless"), running("quiet")]);
        let mut engine = Engine::start("8s", containers, &[], move |id, request, out| {
            if id == "quiet" {
                return respond(out, 200, frame(1, time, "ERROR rare\n"));
            }
            out.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            let since = request.parameter("since").map_or(time, |since| since.parse::<i64>().unwrap() * 1000);
            (since..).try_for_each(|time| {
                std::thread::sleep(std::time::Duration::from_millis(pause));
                out.write_all(&frame(1, time, "INFO again\n").repeat(50))
            })
        });
        let found = engine.query(json!({"log_levels": ["error"]}));
        assert_eq!((messages(&found), &found["complete"]), (vec!["rare"], &json!(false)), "{found}");
        assert_has(&found["skipped"].to_string(), &["docker/endless", "not read past"]);
    }
}

#[test]
fn a_log_that_is_longer_than_a_response_is_counted_whole() {
    let (start, count) = (now_milliseconds() - 3_000_000, 7000);
    let line = format!("INFO {}\n", "long ".repeat(2000));
    let mut engine = Engine::start("5m", json!([running("large")]), &[], move |_, request, out| {
        out.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        let since = request.parameter("since").map_or(0, |since| since.parse::<i64>().unwrap() * 1000);
        let times = (0..count).map(|number| start + number / 3 * 100);
        times.filter(|time| *time >= since).try_for_each(|time| out.write_all(&frame(1, time, &line)))
    });
    let table = ask(&mut engine.client, "log_stats", &json!({"time_range": "1h"}));
    assert_eq!((&table["total"], &table["complete"]), (&json!(count), &json!(true)), "{table}");
}

#[test]
fn an_engine_that_is_gone_or_is_something_else_is_explained() {
    let mut engine = Engine::start("30s", json!({"not": "a list"}), &[], |_, _, _| Ok(()));
    assert_has(&engine.client.call_error("query_logs", json!({})), &["not of the right API"]);
    let socket = engine.scratch.path("engine.sock");
    fs::remove_file(&socket).unwrap();
    assert_has(&engine.client.call_error("query_logs", json!({})), &["no such socket", "cubby connect docker"]);
    drop(std::os::unix::net::UnixListener::bind(&socket).unwrap());
    assert_has(&engine.client.call_error("query_logs", json!({})), &["refused", "engine is running"]);
}

#[test]
fn since_gives_an_exit_once_though_its_time_is_a_guess() {
    let mut engine = Engine::start("30s", json!([running("job")]), &[], |_, _, out| respond(out, 200, ""));
    let mut token = engine.query(json!({}))["next_since"].take();
    for (age, total) in [("About a minute", 1), ("2 seconds", 0), ("3 minutes", 0)] {
        engine.containers.lock().unwrap()[0]["Status"] = format!("Exited (1) {age} ago").into();
        let found = engine.query(json!({"since": token}));
        assert_eq!((&found["total"], &found["complete"]), (&json!(total), &json!(true)), "{age}");
        token = found["next_since"].clone();
    }
}
