//! What patterns tell apart, what they hide, and which the summary shows.

use serde_json::{Value, json};

use super::answers::{START, call, column, word};
use super::{grant, query};

fn patterns_of(text: &str, arguments: Value) -> Value {
    let _folder = grant(&[("shop.log", text.as_bytes())]);
    query(arguments)["summary"]["patterns"].take()
}

fn window() -> Value {
    json!({"start": "2025-03-12 10:01", "time_range": "1m"})
}

fn line(minute: u32, level: &str, service: &str, message: &str) -> String {
    format!("time=2025-03-12T10:0{minute}:10Z level={level} service={service} msg=\"{message}\"\n")
}

#[test]
fn no_part_of_a_secret_shows_wherever_a_cut_falls() {
    let secrets = [
        "postgres://admin:Zqzq!Zqzq@db/orders",
        "postgres://admin:Zqzq!77Zqzq@db/orders",
        "password=Zqzq!Zqzq",
        "PASSWD: Zqzq",
        "pwd='Zqzq Zqzq'",
        "db_passphrase = Zqzq",
        "client_secret=ZqzqError",
        "api-key: Zqzq",
        "X_TOKEN=Zqzq",
        "Cookie: Zqzq",
        "Authorization: Basic ZqzqZqzq",
        "Bearer ZqzqZqzqZqzqZqzq",
        "ghp_ZqzqZqzqZqzqZqzq",
        "sk_live_ZqzqZqzqZqzqZqzq",
        "AKIAZQZQZQZQZQZQZQZQ",
        "eyJZqzqZqzqZqzq.ZqzqZqzqZqzqZqzqZqzqZqzqZqzq.Zqzq",
    ];
    for secret in secrets {
        let mut text = String::new();
        // A long token is masked first, which brings what lies at the end of what is read into view.
        let leads = (160..200).step_by(7).map(|length| "x".repeat(length));
        let leads = leads.chain((1995..2045).step_by(4).map(|length| format!("token={}", "x".repeat(length))));
        for (number, lead) in leads.chain([String::new()]).enumerate() {
            let message = format!("{} {lead} {secret} end", word(number));
            text += &format!("{START} {message}\n");
            text += &format!("{}\n", json!({"level": "error", "msg": message, "service": secret}));
            text += &format!("{}\n", json!({"level": "error", "msg": word(number), "note": secret}));
        }
        let _folder = grant(&[("shop.log", text.as_bytes())]);
        let mut arguments = json!({"limit": 500});
        loop {
            let (answer, text) = call("query_logs", arguments.clone());
            let shown = format!("{answer}{text}");
            assert!(!shown.contains("Zq") && !shown.contains("ZQ"), "{secret}: {shown}");
            let Some(cursor) = answer["summary"].get("patterns_cursor") else { break };
            arguments["cursor"] = cursor.clone();
        }
    }
}

#[test]
fn messages_that_differ_in_a_secret_are_one_pattern() {
    let text = ["Summer!Rain", "Winter"].map(|secret| format!("{START} no db://admin:{secret}@db/orders\n")).concat();
    assert_eq!(column(&patterns_of(&text, json!({})), "count"), [2]);
}

#[test]
fn a_pattern_has_its_exceptions_type() {
    let in_text = |trace: &str| format!("{START} could not check out\n{trace}\n");
    let in_json = |fields: &str| format!("{{\"level\":\"error\",\"msg\":\"could not check out\",{fields}}}\n");
    let traceback = "Traceback (most recent call last):\n  File \"/srv/a.py\", line 1, in f\n    raise OSError(1)";
    for (text, name) in [
        (in_text("java.lang.IllegalStateException: no\n\tat a.B.c(B.java:1)"), "java.lang.IllegalStateException"),
        (in_text("shop.OutOfStock: no\n\tat a.B.c(B.java:1)"), "shop.OutOfStock"),
        (
            in_text("a.WebException: no\n\tat a.B.c(B.java:1)\nCaused by: a.S3Exception: x\n\tat a.B.d(B.java:2)"),
            "a.WebException, caused by a.S3Exception",
        ),
        (in_text(&format!("{traceback}\nshop.models.DoesNotExist: no")), "shop.models.DoesNotExist"),
        (
            in_text(&format!(
                "{traceback}\nKeyError: 1\n\nDuring handling of the above exception\n\n{traceback}\nValueError"
            )),
            "ValueError",
        ),
        (in_text("TypeError: x is not a function\n    at f (/srv/a.js:1:1)"), "TypeError"),
        (in_text("      System.IO.IOException: no\n         at A.B.C() in /src/B.cs:line 2"), "System.IO.IOException"),
        (in_text("panic: runtime error: index out of range [5] with length 3"), "runtime error: index out of range"),
        (in_text("  /srv/a.rb:3:in `get': timed out (Net::ReadTimeout)\n\tfrom /srv/a.rb:9"), "Net::ReadTimeout"),
        (in_text("  ActiveRecord::RecordNotFound (no order):\n  app/a.rb:3:in `show'"), "ActiveRecord::RecordNotFound"),
        (in_text("  Uncaught App\\Cart\\EmptyException: no in /srv/a.php:3\n  #0 {main}"), "App\\Cart\\EmptyException"),
        (in_json(r#""err":{"type":"AbortSignal","message":"no"}"#), "AbortSignal"),
        (in_json(r#""err":{"message":"no","name":"RangeError"}"#), "RangeError"),
        (in_json(r#""error.type":"shop.Declined""#), "shop.Declined"),
        (in_json(r#""stack":"Error: no\n    at f (/srv/a.js:1:1)""#), "Error"),
        (in_json(r#""exception":"[object] (PDOException(code: 0): no at /srv/a.php:3)""#), "PDOException"),
        (in_json(&format!("\"exc_info\":{}", json!(format!("{traceback}\nKeyboardInterrupt")))), "KeyboardInterrupt"),
        ("level=error msg=\"could not check out\" error_type=*net.OpError\n".into(), "net.OpError"),
        ("level=info msg=\"could not check out\" err=\"TimeoutError: db\"\n".into(), "TimeoutError"),
    ] {
        assert_eq!(
            column(&patterns_of(&text, json!({})), "pattern"),
            [format!("could not check out ({name})")],
            "{text}"
        );
    }
    for fields in [r#""level_name":"Error""#, r#""lastError":null"#, r#""path":"/a/NotFoundError""#, r#""type":"Cart""#]
    {
        assert_eq!(column(&patterns_of(&in_json(fields), json!({})), "pattern"), ["could not check out"], "{fields}");
    }
}

#[test]
fn an_exception_is_seen_at_any_place_in_a_line() {
    for length in 0..40 {
        let text = format!("level=info a={} msg=\"could not check out\" e=OSError\n", "x".repeat(length));
        assert_eq!(column(&patterns_of(&text, json!({})), "pattern"), ["could not check out (OSError)"]);
    }
}

#[test]
fn types_in_the_first_line_are_not_taken_for_what_varies() {
    let types = ["KeyError", "OSError", "TypeError", "ValueError", "Ec2Exception", "S3Exception"];
    let text = types.map(|name| format!("{START} the call failed with {name} again\n")).concat();
    assert_eq!(column(&patterns_of(&text, json!({})), "count"), [1; 6]);
}

#[test]
fn a_first_line_of_a_word_or_two_takes_the_second() {
    let text =
        format!("{START} Shop.Quotes[0]\n      No tariff for zone 9\n{START} Shop.Quotes[0]\n      Database is gone\n");
    let expected = ["Shop.Quotes[<*>] Database is gone", "Shop.Quotes[<*>] No tariff for zone <*>"];
    assert_eq!(column(&patterns_of(&text, json!({})), "pattern"), expected);
}

#[test]
fn the_fatal_and_the_large_and_new_outlast_any_number_of_others() {
    for others in [30, 6000] {
        let mut text = line(0, "info", "shop", "start");
        let old = |minute| (0..others).map(move |number| line(minute, "error", "shop", &word(number)));
        text.extend(old(0).flat_map(|line| [line.clone(), line]));
        text += &line(1, "fatal", "shop", "out of memory");
        for (number, old) in old(1).enumerate() {
            text += &old.repeat(if number < 30 { 40 } else { 1 });
            if number < 10 {
                text += &line(1, "error", "shop", &format!("small {}", word(number)));
                text += &line(1, "info", "shop", "cache bypassed");
            }
        }
        let patterns = patterns_of(&text, window());
        let shown = column(&patterns, "pattern");
        assert!(["out of memory", "cache bypassed"].iter().all(|name| shown.contains(&json!(name))), "{patterns}");
        for pattern in patterns.as_array().unwrap().iter().filter(|pattern| pattern["change"] == "new") {
            assert!(pattern["pattern"].as_str().unwrap().contains(' '), "an old one is marked new: {pattern}");
        }
    }
}

#[test]
fn every_pattern_is_on_one_page() {
    let text: String = (0..70).map(|number| line(0, "fatal", "shop", &word(number))).collect();
    let _folder = grant(&[("shop.log", text.as_bytes())]);
    let mut arguments = json!({});
    let mut seen = std::collections::BTreeSet::new();
    loop {
        let (page, text) = call("query_logs", arguments.clone());
        for pattern in column(&page["summary"]["patterns"], "pattern") {
            assert!(text.contains(&format!(" {} (at", pattern.as_str().unwrap())) && seen.insert(pattern.to_string()));
        }
        let Some(cursor) = page["summary"].get("patterns_cursor") else { break };
        assert!(text.contains("fatal or new") && text.contains(cursor.as_str().unwrap()));
        arguments["cursor"] = cursor.clone();
    }
    assert_eq!(seen.len(), 70);
}

#[test]
fn nothing_is_new_in_a_service_that_was_silent_before() {
    // With many services, they are looked for in another way.
    for count in [1, 4] {
        let mut text = String::new();
        for number in 0..count {
            text += &"time=2025-03-12T09:00:00Z level=info service=idle# msg=up\n".replace('#', &word(number));
            text += &line(0, "info", &format!("calm{}", word(number)), "up");
            text += &line(1, "error", &format!("calm{}", word(number)), "low");
            text += &line(1, "error", &format!("idle{}", word(number)), "low");
        }
        for (name, value) in [("log_levels", json!(["error"])), ("keyword", json!("low"))] {
            let mut arguments = window();
            arguments[name] = value;
            let patterns = patterns_of(&text, arguments);
            assert_eq!(column(&patterns, "count").len(), 2 * count);
            for pattern in patterns.as_array().unwrap() {
                let was_there = pattern["service"].as_str().unwrap().starts_with("calm");
                let expected = if was_there { json!(["new", 0]) } else { json!([null, null]) };
                assert_eq!(json!([pattern["change"], pattern["count_before"]]), expected, "{pattern}");
            }
        }
    }
}
