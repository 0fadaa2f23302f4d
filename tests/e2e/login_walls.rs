//! A login's tokens reach the addresses that the user agreed to, and nothing else.
#![cfg(unix)]

use std::fs;
use std::io::Write;

use serde_json::json;

use crate::login_support::{ACCESS, CLIENT_SECRET, Provider, REFRESH, User, assert_no_secret, printed};
use crate::support::{Client, Ran, Received, Site, StandIn, assert_has, respond, text_of};

#[test]
fn no_token_is_in_a_result_a_log_the_audit_log_or_the_guests_memory() {
    let user = User::new();
    user.provider.state().secret_in = Some("basic");
    let mut seen = user.sign_in(&["--client-secret-env", "SECRET", "--yes"]).success();
    // The marker does reach the guest, which shows that the search can find things.
    let search =
        ["marker-from-the-api", "5d1e8b", "90c4aa", "7f3a9c"].map(|text| String::from_iter(text.chars().rev()));
    let request = json!({"url": user.provider.url("/echo"), "search": search});
    let mut server = Client::connect(&mut user.command(&["serve", "--no-bundled"]));
    let mut call = |expected: &[&str]| {
        let result = server.call("request", request.clone());
        assert_has(&text_of(&result), expected);
        result.to_string()
    };
    let length = ACCESS.len() + 1;
    let echo = format!("200 marker-from-the-api Bearer {} Bearer {}\n", "*".repeat(length), "*".repeat(length + 1));
    let echoed = [&echo, "Bearer REDACTED", "in memory: [true, false, false, false]"];

    seen += &call(&echoed);
    user.age_token(-1);
    seen += &call(&echoed);
    user.provider.state().access_token = None;
    seen += &call(&echoed);
    assert_has(&user.stored(), &[&format!("{ACCESS}3"), &format!("{REFRESH}3"), CLIENT_SECRET]);
    seen += &printed(user.run(&["inspect", "account", "--json"]));

    // The API and the provider both quote what they refuse.
    user.provider.state().access_token = None;
    user.provider.state().refresh_token = None;
    seen += &call(&["401 bad credentials: Bearer ***", r#"["Basic REDACTED"]"#, "[false, false, false, false]"]);
    seen += &server.status();
    server.close();
    assert_has(&server.log(), &["DEBUG"]);
    let audit = user.run(&["audit", "--all", "--json"]).success();
    assert_has(&audit, &["use the secret oauth", &user.provider.origin]);
    assert_no_secret(&(seen + &server.log() + &audit + &user.config()));
}

#[test]
fn a_token_of_any_kind_is_masked_in_a_body() {
    let user = User::plain();
    let config = user.config();
    let long = "ann:9f86d081884c7d65";
    for (scheme, value, expected, is_in_memory) in [
        ("bearer", long, format!("Bearer {}\n", "*".repeat(long.len())), false),
        ("basic", long, format!("Basic {}\n", "*".repeat(28)), false),
        ("bearer", "administrator", format!("Bearer {}\n", "*".repeat(13)), false),
        ("bearer", "too-short", "Bearer too-short\n".into(), true),
    ] {
        let secret = format!("{{ host = '{}', scheme = '{scheme}', env = 'TOKEN' }}", user.provider.origin);
        user.scratch.config(&format!("{config}secrets.token = {secret}\n"));
        let request = json!({"url": user.provider.url("/api"), "search": [String::from_iter(value.chars().rev())]});
        let result = printed(Ran::of(user.request(request).env("TOKEN", value)));
        assert_has(&result, &[&format!("401 bad credentials: {expected}"), &format!("in memory: [{is_in_memory}]")]);
        assert_eq!(result.contains("replaced the secret with asterisks"), !is_in_memory, "{result}");
        assert_has(&result, &["sent the secret token", "\"Signs in\"", "cubby grant account --secret token"]);
    }
}

#[test]
fn a_secret_that_is_a_word_is_left_in_ordinary_data() {
    let user = User::plain();
    let (_server, port) =
        StandIn::on_port(|_: &Received, out: &mut dyn Write| respond(out, 200, "org.elasticsearch.Node"));
    let origin = format!("http://127.0.0.1:{port}");
    for (scheme, value) in
        [("basic", "elastic:elasticsearch"), ("basic", "elasticsearch:"), ("bearer", "elasticsearch")]
    {
        let flags = ["--secret", "token", "--host", &origin, "--scheme", scheme, "--from-env", "TOKEN"];
        Ran::of(user.command(&["grant", "account"]).args(flags)).success();
        let result = printed(Ran::of(user.request(json!({"url": origin})).env("TOKEN", value)));
        assert_has(&result, &["200 org.elasticsearch.Node"]);
        assert!(!result.contains("asterisks"), "{result}");
    }
}

#[test]
fn a_waiting_login_does_not_undo_a_revocation() {
    for command in ["revoke account --secret oauth", "revoke account --host HOST", "revoke account --all"] {
        let user = User::logged_in();
        let pending = user.begin(&[]);
        let command = command.replace("HOST", &user.provider.origin);
        user.run(&command.split(' ').collect::<Vec<_>>()).success();
        let revoked = user.config();
        assert_has(&pending.finish().failure(), &["was revoked", "while this command was waiting"]);
        assert_eq!(user.config(), revoked);
        assert_eq!(user.stored_files().len(), 0);
    }
}

#[test]
fn a_waiting_login_is_kept_if_its_host_is_only_narrowed() {
    let user = User::new();
    let origin = &user.provider.origin;
    let hosts = format!("[{{ host = '{origin}', allow = ['GET /api', 'POST /api'] }}]");
    user.scratch.config(&user.config().replace(&format!("[\"{origin}\"]"), &hosts));
    let pending = user.begin(&["--yes"]);
    user.run(&["revoke", "account", "--host", origin, "--allow", "POST /api"]).success();
    assert_has(&pending.finish().success(), &["that change was kept"]);
    assert_has(&user.get(), &["200 welcome"]);
    let write = printed(Ran::of(&mut user.request(json!({"url": user.provider.url("/api"), "method": "POST"}))));
    assert_has(&write, &["may not send POST /api"]);
}

#[test]
fn new_addresses_get_no_token_and_no_client_secret() {
    let (user, elsewhere) = (User::new(), Provider::start());
    user.sign_in(&["--client-secret-env", "SECRET", "--yes"]).success();
    user.provider.take_lines();
    user.age_token(-1);
    user.run(&["set", "account", &format!("token_url={}", elsewhere.url("/token"))]).success();
    for told in [user.get(), user.run(&["inspect", "account"]).success()] {
        assert_has(&told, &["provider addresses have changed", "cubby login account --secret oauth"]);
    }
    assert_has(&user.login(&[]).failure(), &[&elsewhere.url("/token"), "a different host", "add --yes"]);
    assert_has(&user.login(&["--yes"]).failure(), &["client secret is not sent to new addresses"]);
    assert_eq!([user.provider.take_lines(), elsewhere.take_lines()].concat(), [""; 0]);

    user.run(&["set", "account", "token_url=/token"]).success();
    assert_has(&user.get(), &["200 welcome"]);
}

#[test]
fn no_config_can_aim_a_token_at_another_host() {
    let (user, other) = (User::logged_in(), Site::start());
    let own = user.config();
    let get_other = |flags: &[&str]| printed(Ran::of(user.request(json!({"url": other.origin()})).args(flags)));
    let moved = own.replace(&user.provider.origin, &other.origin());

    user.scratch.config(&moved);
    assert_has(&get_other(&[]), &[&format!("was made for {}", user.provider.origin), "cubby login account"]);
    user.scratch.config(&own.replace(r#"scheme = "bearer""#, r#"scheme = "query", key = "title""#));
    assert_has(&user.get(), &["a different part of the request"]);
    user.scratch.config(&own);

    let project = ["--config", "project.toml"];
    for (config, expected) in
        [(&moved, "made for another config"), (&moved.replace("login =", "file ="), "on one line")]
    {
        user.scratch.write("project.toml", config);
        let told = get_other(&project);
        assert_has(&told, &[expected]);
        assert_no_secret(&told);
        user.run(&[&["revoke", "account", "--all"], &project[..]].concat()).success();
    }
    assert_eq!(other.requests().len(), 0);
    assert_eq!(user.provider.take_lines(), [""; 0]);

    user.run(&["grant", "account", "--host", &other.origin()]).success();
    assert_has(&get_other(&[]), &["200 hello"]);
    assert_eq!(other.last().header("authorization"), [""; 0]);
    assert_has(&user.get(), &["200 welcome"]);
}

#[test]
fn revoking_and_removing_forget_the_tokens() {
    for command in
        ["revoke account --secret oauth", "revoke account --host HOST", "revoke account --all", "remove account"]
    {
        let user = User::logged_in();
        assert_eq!(user.stored_files().len(), 2);
        let command = command.replace("HOST", &user.provider.origin);
        user.run(&command.split(' ').collect::<Vec<_>>()).success();
        assert_eq!(user.stored_files().len(), 0, "{command}");
        assert!(!user.config().contains("login ="), "{command}");
    }
}

#[test]
fn revoking_one_request_keeps_the_login() {
    let user = User::logged_in();
    let origin = &user.provider.origin;
    let hosts = format!("[{{ host = '{origin}', allow = ['GET /api', 'POST /api'] }}]");
    user.scratch.config(&user.config().replace(&format!("[\"{origin}\"]"), &hosts));
    user.run(&["revoke", "account", "--host", origin, "--allow", "POST /api"]).success();
    assert_has(&user.get(), &["200 welcome"]);
}

#[test]
fn a_damaged_or_later_file_is_named_and_left_alone() {
    let user = User::logged_in();
    let stored = user.stored();
    for (text, expected) in [
        (stored.replace(r#""format": 1"#, r#""format": 2"#), "has format 2"),
        (stored.replace(r#""generation": 0"#, &format!(r#""generation": "{ACCESS}""#)), "is damaged"),
    ] {
        fs::write(&user.stored_files()[0], &text).unwrap();
        let told = user.get();
        assert_has(&told, &[expected]);
        assert_no_secret(&told);
        assert_eq!(user.stored(), text);
    }
}
