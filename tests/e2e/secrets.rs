//! Secrets reach their one host, and nothing else.

use std::fs;

use serde_json::json;

use crate::network::fetch;
use crate::support::{Ran, Scratch, Site, assert_has};

const TOKEN: [(&str, &str); 2] = [("FETCH_TOKEN", "ann:hunter2+&/x"), ("CUBBY_LOG", "trace")];

fn with_secret(site: &Site, fields: &str) -> Scratch {
    let scratch = Scratch::new();
    let secret = format!("secrets.token = {{ host = '{}', {fields} }}", site.origin());
    scratch.install("fetch").config(&format!("[plugins.fetch]\nhosts = ['http://127.0.0.1:*']\n{secret}\n"));
    scratch
}

#[track_caller]
fn assert_kept(scratch: &Scratch, ran: &Ran) {
    let audit = scratch.run(&["audit", "--all", "--json"]).success();
    for text in [&ran.stdout, &ran.stderr, &audit] {
        assert!(!text.contains("hunter2") && !text.contains("YW5uOmh1bnRlcjI"), "{text}");
    }
}

#[test]
fn each_placement_replaces_what_the_plugin_put_there() {
    let site = Site::start();
    let request = json!({"url": site.url("/?k%65y=mine&a=1"), "headers": {"authorization": "mine", "x-key": "mine"}});
    for (fields, header, expected) in [
        ("scheme = 'bearer'", "authorization", "Bearer ann:hunter2+&/x"),
        ("scheme = 'basic'", "authorization", "Basic YW5uOmh1bnRlcjIrJi94"),
        ("scheme = 'header', key = 'X-Key'", "x-key", "ann:hunter2+&/x"),
        ("scheme = 'query', key = 'key'", "authorization", "mine"),
    ] {
        let scratch = with_secret(&site, &format!("{fields}, env = 'FETCH_TOKEN'"));
        let ran = fetch(&scratch, request.clone(), &TOKEN);
        assert_kept(&scratch, &ran);
        ran.success();
        assert_eq!(site.last().header(header), [expected]);
    }
    assert_eq!(site.last().line, "GET /?a=1&key=ann%3Ahunter2%2B%26%2Fx HTTP/1.1");
}

#[test]
fn a_secret_follows_no_redirect_to_another_port_or_name() {
    let (site, other) = (Site::start(), Site::start());
    let scratch = with_secret(&site, "scheme = 'header', key = 'x-key', env = 'FETCH_TOKEN'");
    fetch(&scratch, json!({"url": site.url(&format!("/redirect?{}", other.origin()))}), &TOKEN).success();
    assert_eq!((site.last().header("x-key").len(), other.last().header("x-key").len()), (1, 0));

    let by_name = format!("http://localhost:{}", site.port);
    scratch.run(&["grant", "fetch", "--host", &by_name]).success();
    fetch(&scratch, json!({"url": by_name}), &TOKEN).success();
    assert!(site.last().header("x-key").is_empty());
}

#[test]
fn a_secret_in_a_url_is_in_no_header_error_or_log() {
    let site = Site::start();
    let scratch = with_secret(&site, "scheme = 'query', key = 'key', env = 'FETCH_TOKEN'");
    let mirrored = fetch(&scratch, json!({"url": site.url("/mirror")}), &TOKEN);
    assert_kept(&scratch, &mirrored);
    assert_has(&mirrored.success(), &["/mirror?key=REDACTED"]);

    let broken = fetch(&scratch, json!({"url": site.url("/hangup")}), &TOKEN);
    assert_kept(&scratch, &broken);
    assert_has(&broken.failure(), &["connection closed"]);
}

#[test]
fn a_secrets_variable_cannot_be_granted() {
    let scratch = with_secret(&Site::start(), "scheme = 'bearer', env = 'FETCH_TOKEN'");
    assert_has(&scratch.run(&["grant", "fetch", "--env", "FETCH_TOKEN"]).failure(), &["contains a secret"]);
    scratch.config(&(fs::read_to_string(scratch.home().join("config.toml")).unwrap() + "env = ['FETCH_TOKEN']"));
    let ran = Ran::of(scratch.command(&["call", "--no-bundled", "environment"]).envs(TOKEN));
    assert_kept(&scratch, &ran);
    assert_has(&ran.success(), &["[]", "contains a secret"]);
}

#[test]
fn a_request_is_not_sent_without_its_secret() {
    let site = Site::start();
    let get = |scratch: &Scratch, variables| fetch(scratch, json!({"url": site.origin()}), variables);
    let scratch = with_secret(&site, "scheme = 'basic', env = 'FETCH_TOKEN'");
    assert_has(&get(&scratch, &[]).failure(), &["the secret token", "FETCH_TOKEN is not set"]);
    let malformed = get(&scratch, &[("FETCH_TOKEN", "hunter2")]);
    assert_kept(&scratch, &malformed);
    assert_has(&malformed.failure(), &["user:password"]);
    assert_eq!(site.connections_accepted(), 0);
}

#[cfg(unix)]
#[test]
fn a_secrets_file_must_be_private() {
    use std::os::unix::fs::PermissionsExt;

    let site = Site::start();
    let scratch = with_secret(&site, "scheme = 'bearer', file = '~/token'");
    let file = scratch.write("user/token", "\u{feff}hunter2\r\n");
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    assert_has(&fetch(&scratch, json!({"url": site.origin()}), &[]).failure(), &["chmod 600"]);
    fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
    fetch(&scratch, json!({"url": site.origin()}), &[]).success();
    assert_eq!(site.last().header("authorization"), ["Bearer hunter2"]);
}

#[test]
fn following_each_denial_leads_to_a_working_plugin() {
    let site = Site::start();
    let scratch = Scratch::new();
    let settings = format!("settings = {{ base_url = '{}', page_size = 5 }}", site.origin());
    scratch.install("tickets").config(&format!("[plugins.tickets]\n{settings}\n"));
    let typed = scratch.write("typed", "hunter2\n");
    for expected in ["--host", "--secret"] {
        let error = scratch.run(&["call", "--no-bundled", "list_tickets"]).failure();
        let command: Vec<&str> = error.split_once("with: cubby ").unwrap().1.split_whitespace().collect();
        assert_eq!(command[..3], ["grant", "tickets", expected]);
        let ran = Ran::of(scratch.command(&command).stdin(fs::File::open(&typed).unwrap()));
        assert_kept(&scratch, &ran);
        ran.success();
    }
    assert_eq!(scratch.run(&["call", "--no-bundled", "list_tickets"]).success(), "hello\n");
    assert_eq!(site.last().header("authorization"), ["Bearer hunter2"]);
    assert!(!fs::read_to_string(scratch.home().join("config.toml")).unwrap().contains("hunter2"));
    assert_kept(&scratch, &scratch.run(&["inspect", "tickets"]));

    let stored = || fs::read_dir(scratch.home().join("data/secrets")).unwrap().count();
    let rotated = scratch.write("typed", "hunter3");
    Ran::of(scratch.command(&["grant", "tickets", "--secret", "token"]).stdin(fs::File::open(rotated).unwrap()))
        .success();
    scratch.run(&["call", "--no-bundled", "list_tickets"]).success();
    assert_eq!((site.last().header("authorization"), stored()), (vec!["Bearer hunter3"], 1));
    scratch.run(&["revoke", "tickets", "--secret", "token"]).success();
    assert_eq!(stored(), 0);
    Ran::of(scratch.command(&["grant", "tickets", "--secret", "token"]).stdin(fs::File::open(typed).unwrap()))
        .success();
    scratch.run(&["remove", "tickets"]).success();
    assert_eq!(stored(), 0);
}
