//! A plugin sends a placeholder, and the host swaps in the secret in the one place that was granted.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::{Client, Ran, Scratch, Site, assert_has};

const SECRET: &str = "hunter2+&/x";
const PLACEHOLDER: &str = "cubby-secret-TALLY_TOKEN-placeholder";

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.install("tally").config("[plugins.tally]\nstate = true\nhosts = ['http://127.0.0.1:*']\n");
    scratch
}

fn grant(scratch: &Scratch, site: &Site, flags: &[&str]) {
    let mut command = scratch.command(&["grant", "tally", "--secret", "TALLY_TOKEN", "--host", &site.origin()]);
    Ran::of(command.args(flags).stdin(std::fs::File::open(scratch.write("typed", SECRET)).unwrap())).success();
}

/// Runs the command that a result ends with.
fn follow_advice(scratch: &Scratch, result: &str) -> Ran {
    let advice = shlex::split(result.rsplit_once("with: cubby ").unwrap().1).unwrap();
    scratch.run(&advice.iter().map(String::as_str).collect::<Vec<_>>())
}

fn send(client: &mut Client, request: Value) -> String {
    let result = client.call_ok("send", request);
    assert!(!result.contains("hunter2"), "{result}");
    result
}

#[test]
fn the_value_goes_only_in_the_granted_header_of_the_granted_host() {
    let (scratch, site, other) = (scratch(), Site::start(), Site::start());
    grant(&scratch, &site, &[]);
    let mut client = scratch.serve(&["--no-bundled"]);
    assert_eq!(client.call_ok("token", json!({})), PLACEHOLDER);

    let headers = json!({"authorization": format!("Token t={PLACEHOLDER}"), "x-note": PLACEHOLDER});
    let request = |site: &Site| json!({"url": site.url(&format!("/?text={PLACEHOLDER}")), "headers": headers, "body": PLACEHOLDER});
    assert!(!send(&mut client, request(&site)).contains("may not"));
    let received = site.last();
    assert_eq!(received.header("authorization"), [format!("Token t={SECRET}")]);
    assert_eq!(received.header("x-note"), [PLACEHOLDER]);
    assert_eq!(received.parameter("text").unwrap(), PLACEHOLDER);
    assert_eq!(received.body, PLACEHOLDER.as_bytes());

    assert_has(&send(&mut client, request(&other)), &[&format!("it is granted only for {}", site.origin())]);
    assert!(!format!("{:?}", other.last()).contains("hunter2"));
    send(&mut client, json!({"url": site.url("/")}));
    assert!(site.last().header("authorization").is_empty());
}

#[test]
fn a_basic_login_is_opened_and_encoded_again() {
    let (scratch, site) = (scratch(), Site::start());
    grant(&scratch, &site, &["--scheme", "basic"]);
    let mut client = scratch.serve(&["--no-bundled"]);
    let basic = |login: String| format!("Basic {}", BASE64_STANDARD.encode(login));
    for (before, after) in [("ann@example.com:", ""), ("", ":X")] {
        let headers = json!({"authorization": basic(format!("{before}{PLACEHOLDER}{after}"))});
        send(&mut client, json!({"url": site.url("/"), "headers": headers}));
        assert_eq!(site.last().header("authorization"), [basic(format!("{before}{SECRET}{after}"))]);
    }
}

#[test]
fn a_query_key_is_swapped_once_and_kept_out_of_the_responses_headers() {
    let (scratch, site) = (scratch(), Site::start());
    grant(&scratch, &site, &["--query", "key"]);
    let mut client = scratch.serve(&["--no-bundled"]);
    let url = site.url(&format!("/mirror?a=1+2&k%65y=x;text={PLACEHOLDER}&key={PLACEHOLDER}"));
    assert_has(&send(&mut client, json!({"url": url})), &["REDACTED"]);
    assert_eq!(
        site.last().line,
        format!("POST /mirror?a=1+2&key=x%3Btext%3Dhunter2%2B%26%2Fx&key={PLACEHOLDER} HTTP/1.1")
    );
}

#[test]
fn each_denial_names_the_grant_that_fixes_it_and_moving_the_secret_keeps_its_value() {
    let (scratch, site) = (scratch(), Site::start());
    let mut client = scratch.serve(&["--no-bundled"]);
    let request = json!({"url": site.url("/tickets"), "headers": {"X-Key": PLACEHOLDER}});
    let ungranted = send(&mut client, request.clone());
    assert!(
        ungranted.ends_with(&format!("--secret TALLY_TOKEN --host {} --header x-key", site.origin())),
        "{ungranted}"
    );
    assert_has(&follow_advice(&scratch, &ungranted).failure(), &["is empty"]);

    grant(&scratch, &site, &[]);
    client.call_ok("count", json!({}));
    let misplaced = send(&mut client, request.clone());
    assert_has(&misplaced, &["granted only for the header authorization"]);
    assert_eq!(site.last().header("x-key"), [PLACEHOLDER]);
    follow_advice(&scratch, &misplaced).success();
    send(&mut client, request);
    assert_eq!(site.last().header("x-key"), [SECRET]);

    assert_has(&send(&mut client, json!({"url": site.url(&format!("/bot{PLACEHOLDER}/x"))})), &["--env TALLY_TOKEN"]);
    client.close();
    assert!(!scratch.run(&["audit", "--all", "--json"]).success().contains("hunter2"));
}

#[test]
fn only_an_env_grant_shows_the_value_itself() {
    let scratch = scratch();
    let token = || Ran::of(scratch.command(&["call", "--no-bundled", "token"]).env("TALLY_TOKEN", SECRET)).success();
    assert_eq!(token().trim(), PLACEHOLDER);
    scratch.run(&["grant", "tally", "--env", "TALLY_TOKEN"]).success();
    assert_eq!(token().trim(), SECRET);
}
