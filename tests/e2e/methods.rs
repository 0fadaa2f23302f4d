//! A plugin that asks for some methods only, and for its writes one by one.

use std::fs;

use serde_json::json;

use crate::support::{Ran, Scratch, Site, assert_has};

const WRITE: &str = "POST /shelves/*";

fn depot() -> (Scratch, Site) {
    let scratch = Scratch::new();
    scratch.install("depot");
    (scratch, Site::start())
}

fn grant(scratch: &Scratch, host: &str, flags: &[&str]) -> String {
    Ran::of(scratch.command(&["grant", "depot", "--host", host]).args(flags).env("TOKEN", "hunter2")).success()
}

fn send(scratch: &Scratch, method: &str, url: &str) -> Ran {
    let (method, url) = (format!("method={method}"), format!("url={url}"));
    Ran::of(scratch.command(&["call", "--no-bundled", "send", &method, &url]).env("TOKEN", "hunter2"))
}

fn config(scratch: &Scratch) -> String {
    fs::read_to_string(scratch.home().join("config.toml")).unwrap()
}

#[test]
fn a_plain_grant_gives_only_the_methods_that_need_no_path() {
    let (scratch, site) = depot();
    let origin = site.origin();
    let held = format!("reach {origin}, only GET and HEAD");
    assert_has(&grant(&scratch, &origin, &[]), &[&held]);
    assert_has(&scratch.run(&["inspect", "depot"]).success(), &[&held, "only POST and DELETE, on the paths that you"]);
    assert_has(&scratch.run(&["list", "--no-bundled"]).success(), &[&held]);

    let shelf = site.url("/shelves/7");
    send(&scratch, "GET", &shelf).success();
    let remedy = format!("cubby grant depot --host {origin} --allow 'POST /shelves/7'");
    assert_has(&send(&scratch, "POST", &shelf).failure(), &[&remedy]);
    assert_has(&send(&scratch, "PUT", &shelf).failure(), &["asks only for GET, HEAD, POST and DELETE on that host"]);
    assert_has(&send(&scratch, "GET", &site.url("/a?_method=POST")).failure(), &["the parameter _method"]);
    let overriding = json!({"method": "GET", "url": shelf, "headers": {"X-HTTP-Method-Override": "DELETE"}});
    assert_has(&scratch.serve(&["--no-bundled"]).call_error("send", overriding), &["x-http-method-override"]);
    assert_eq!(site.requests().len(), 1);
}

#[test]
fn reads_a_write_and_a_secret_add_up_in_any_order() {
    for order in ["rws", "rsw", "wrs", "wsr"] {
        let (scratch, site) = depot();
        for step in order.chars() {
            let said = match step {
                'r' => grant(&scratch, &site.origin(), &[]),
                'w' => grant(&scratch, &site.origin(), &["--allow", WRITE]),
                _ => scratch.run(&["grant", "depot", "--secret", "token", "--from-env", "TOKEN"]).success(),
            };
            assert!(!said.contains("Warning") && !said.contains("Problems"), "{order}: {said}");
        }
        for method in ["GET", "POST"] {
            send(&scratch, method, &site.url("/shelves/7")).success();
            assert_eq!(site.last().header("authorization"), ["Bearer hunter2"], "{order}: {method}");
        }
        send(&scratch, "DELETE", &site.url("/shelves/7")).failure();
        send(&scratch, "POST", &site.url("/users")).failure();
    }
}

#[test]
fn a_write_alone_gives_no_reads_and_a_limit_on_reads_is_still_warned_of() {
    let (scratch, site) = depot();
    let origin = site.origin();
    grant(&scratch, &origin, &["--allow", WRITE]);
    grant(&scratch, &origin, &["--secret", "token", "--from-env", "TOKEN"]);
    let denial = send(&scratch, "GET", &site.url("/shelves")).failure();
    assert!(denial.trim_end().ends_with(&format!("cubby grant depot --host {origin}")), "{denial}");
    grant(&scratch, &origin, &[]);
    assert_has(&grant(&scratch, &origin, &["--allow", "GET /a"]), &["may already send any GET and HEAD request"]);
}

#[test]
fn a_method_that_it_does_not_ask_for_cannot_be_granted() {
    let (scratch, site) = depot();
    grant(&scratch, &site.origin(), &[]);
    let before = config(&scratch);
    let refused = scratch.run(&["grant", "depot", "--host", &site.origin(), "--allow", WRITE, "--allow", "PUT /a"]);
    assert_has(
        &refused.failure(),
        &["send PUT /a to", "asks only for GET, HEAD, POST and DELETE", "The grant was not saved"],
    );
    assert_eq!(config(&scratch), before);
}

#[test]
fn a_write_is_sent_with_the_ca_of_the_plain_grant() {
    let (scratch, site) = (depot().0, Site::start_tls());
    let host = format!("localhost:{}", site.port);
    grant(&scratch, &host, &["--allow", WRITE]);
    grant(&scratch, &host, &["--ca-file", Site::ca_file().to_str().unwrap()]);
    grant(&scratch, &host, &["--allow", "DELETE /shelves/*"]);
    for method in ["GET", "POST", "DELETE"] {
        send(&scratch, method, &format!("https://{host}/shelves/7")).success();
    }
}

#[test]
fn one_write_can_be_revoked_and_the_rest_stays() {
    let (scratch, site) = depot();
    let (origin, shelf) = (site.origin(), site.url("/shelves/7"));
    grant(&scratch, &origin, &["--allow", WRITE, "--allow", "DELETE /shelves/*"]);
    let revoke = |request| scratch.run(&["revoke", "depot", "--host", &origin, "--allow", request]);
    revoke(WRITE).success();
    send(&scratch, "POST", &shelf).failure();
    send(&scratch, "DELETE", &shelf).success();
    assert_has(&revoke(WRITE).failure(), &["no grant matches", "nothing was changed"]);
    assert_has(&revoke("DELETE /shelves/*").success(), &["It has no grants"]);

    grant(&scratch, &origin, &[]);
    grant(&scratch, &origin, &["--allow", WRITE]);
    assert_has(&revoke(WRITE).success(), &[&format!("It may still:\n  reach {origin}, only GET and HEAD\n")]);
    send(&scratch, "GET", &shelf).success();
    send(&scratch, "POST", &shelf).failure();
}

#[test]
fn a_host_with_a_path_sets_the_plugins_url() {
    let (scratch, site) = depot();
    grant(&scratch, &site.url("/"), &[]);
    assert!(!config(&scratch).contains("base_url"));
    let url = site.url("/api/v1");
    assert_has(&grant(&scratch, &url, &[]), &[&format!("Its setting base_url is now {url}")]);
    assert_has(&config(&scratch), &[&format!("hosts = [{:?}]", site.origin()), &format!("base_url = {url:?}")]);
    assert_has(
        &scratch.install("fetch").run(&["grant", "fetch", "--host", &url]).failure(),
        &["a host cannot include a path"],
    );
}

#[test]
fn a_suite_gets_the_writes_that_it_answers() {
    let scratch = Scratch::new();
    let suite = r#"
        [[test]]
        name = "writes"
        call = "send"
        arguments = { method = "POST", url = "https://depot.example/shelves/7" }
        expect.text = "201"
        http = [{ request = "POST https://depot.example/shelves/7", status = 201 }]
    "#;
    scratch.write("tests.toml", suite);
    fs::copy(crate::support::fixture("depot"), scratch.path("depot.wasm")).unwrap();
    assert_has(&scratch.run(&["test", "--wasm", "depot.wasm"]).success(), &["1 passed"]);
    let checked = scratch.run(&["check", "depot.wasm"]).success();
    assert!(!checked.contains("cannot be granted"), "{checked}");
}

#[cfg(unix)]
#[test]
#[ignore = "needs tmux; .ci/run runs it"]
fn the_walk_asks_for_each_write() {
    let (scratch, site) = depot();
    let mut terminal = crate::support::Terminal::run(&scratch, &["grant", "depot"]);
    for (question, answer) in [
        ("base_url:", site.origin().as_str()),
        ("Let it reach", "y"),
        ("METHOD /PATH", "PUT /shelves/*"),
        ("asks only for", WRITE),
        ("Another", ""),
        ("Allow?", ""),
    ] {
        terminal.answer(question, answer);
    }
    assert_has(&terminal.wait_for("exit 0"), &[", only GET and HEAD", ", only for POST /shelves/*"]);
    send(&scratch, "POST", &site.url("/shelves/7")).success();
}
