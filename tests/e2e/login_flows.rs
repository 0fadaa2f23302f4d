//! `cubby login`: its three flows, and what the user is shown first.
#![cfg(unix)]

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use url::Url;

use crate::login_support::{CLIENT_SECRET, Provider, User, assert_no_secret, browse, printed};
use crate::support::{Ran, Site, Terminal, assert_has};

#[test]
fn the_code_flow_gives_a_plugin_the_use_of_a_token() {
    let user = User::new();
    let origin = &user.provider.origin;
    assert_has(&user.get(), &["401", &format!("cubby login account --secret oauth --host {origin}")]);
    assert_has(
        &user.get(),
        &["could be any of these: key, token, oauth", "For key, token,", "grant account --secret NAME"],
    );

    let pending = user.begin(&["--yes", "--parameter", "audience=the api"]);
    let asked = ["client_id", "scope", "audience"].map(|name| pending.parameter(name));
    assert_eq!(asked, ["the-plugins-client", "read profile", "the api"]);
    let redirect = pending.parameter("redirect_uri");
    let shown = pending.finish().success();
    let addresses = [format!("Authorization address: {origin}/authorize"), format!("Token address: {origin}/token")];
    assert_has(&shown, &[&addresses[0], &addresses[1], &format!("redirect URI {redirect}"), "Logged in."]);
    assert!(!shown.contains("Warning"), "{shown}");
    assert_has(&user.get(), &["200 welcome"]);
    assert_eq!(user.provider.state().grants.len(), 1);

    assert_eq!(fs::metadata(&user.stored_files()[0]).unwrap().permissions().mode() & 0o777, 0o600);
    assert_has(&user.run(&["inspect", "account"]).success(), &["from an OAuth login", &addresses[1], "read profile"]);
}

#[test]
fn stray_requests_do_not_end_a_login_and_a_providers_error_does() {
    let user = User::new();
    let pending = user.begin(&["--yes"]);
    let redirect = Url::parse(&pending.parameter("redirect_uri")).unwrap();
    let _preconnect = TcpStream::connect(redirect.authority()).unwrap();
    assert_eq!(browse(redirect.join("/favicon.ico").unwrap().as_str()).0, 404);
    for query in ["code=forged&state=wrong", "code=forged", "error=access_denied&state="] {
        assert_eq!(browse(&format!("{redirect}?{query}")).0, 400);
    }
    pending.finish().success();
    let before = user.stored();

    let pending = user.begin(&[]);
    let (redirect, state) = (pending.parameter("redirect_uri"), pending.parameter("state"));
    browse(&format!("{redirect}?state={state}&error=access_denied&error_description=Ann+said+%1B[2Jno"));
    assert_has(&pending.wait().failure(), &["access_denied: Ann said \\u{1b}[2Jno", "nothing was changed"]);
    assert_has(&user.login(&["--timeout", "1ms"]).failure(), &["timed out after 1ms"]);
    assert_eq!(user.stored(), before);
}

#[test]
fn flags_name_a_provider_for_a_plain_bearer_secret_and_are_remembered() {
    let user = User::plain();
    user.provider.state().secret_in = Some("body");
    let (authorize, token) = (user.provider.url("/authorize"), user.provider.url("/token"));
    let flags = ["--authorization-url", &authorize, "--token-url", &token, "--scope", "issues", "--client-id", "mine"];
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let flags = [&flags[..], &["--client-secret-env", "SECRET", "--port", &port, "--yes"]].concat();
    assert_has(&user.login(&flags).failure(), &["cannot listen on port", "--port"]);
    drop(taken);
    assert_has(&user.sign_in(&flags).success(), &["the secret token of account"]);

    let again = user.begin(&[]);
    let asked = ["client_id", "scope", "redirect_uri"].map(|name| again.parameter(name));
    assert_eq!(asked, ["mine", "issues", &format!("http://127.0.0.1:{port}/callback")]);
    again.finish().success();
    assert_has(&user.get(), &["200 welcome"]);
    assert_eq!(user.stored_files().len(), 2, "the first login's file and lock are gone");
    assert_has(&user.login(&["--scope", "admin"]).failure(), &["Scopes: admin", "add --yes"]);
}

#[test]
fn nothing_is_sent_until_the_user_agrees() {
    let (user, elsewhere) = (User::plain(), Provider::start());
    let document = elsewhere.url("/.well-known/oauth-authorization-server");
    user.run(&["set", "account", &format!("discovery_url={document}")]).success();
    assert_has(&user.login(&[]).failure(), &[&document, "add --yes"]);
    assert_eq!(elsewhere.take_lines(), [""; 0]);

    let warning = format!("provider {}, which is a different host from {}", elsewhere.origin, user.provider.origin);
    assert_has(&user.sign_in(&["--yes"]).success(), &[&document, &elsewhere.url("/token"), &warning]);

    let user = User::new();
    let only_to = format!("The token goes only to {}", user.provider.origin);
    assert_has(&user.login(&[]).failure(), &["the-plugins-client", "read profile", &only_to, "add --yes"]);
    assert_eq!(user.provider.take_lines(), [""; 0]);
}

#[test]
#[ignore = "needs tmux; .ci/run runs it"]
fn a_terminal_asks_before_each_step_and_hides_the_client_secret() {
    let user = User::plain();
    user.provider.state().secret_in = Some("basic");
    let flags = ["login", "account", "--issuer", &user.provider.origin, "--flow", "device", "--no-browser"];
    let mut terminal = Terminal::run(&user.scratch, &flags);
    terminal.answer("Fetch that?", "y");
    terminal.answer("Its client id:", "mine");
    terminal.answer("Log in there?", "y");
    terminal.answer("Type the client secret", CLIENT_SECRET);
    assert_no_secret(&terminal.wait_for("exit 0"));
    assert_has(&user.get(), &["200 welcome"]);
}

#[test]
fn the_device_flow_waits_and_slows_down() {
    let user = User::plain();
    let flags = ["--issuer", &user.provider.origin, "--flow", "device", "--client-id", "mine", "--yes"];
    let error = |status, code: &str| (status, json!({"error": code}).to_string());
    for code in ["access_denied", "expired_token"] {
        user.provider.state().scripted = [error(400, code)].into();
        assert_has(&user.login(&flags).failure(), &[code, "nothing was changed"]);
        assert_eq!(user.stored_files().len(), 0);
    }
    user.provider.take_lines();
    // GitHub gives its errors with the status 200.
    user.provider.state().scripted = [error(200, "authorization_pending"), error(400, "slow_down")].into();
    assert_has(&user.login(&flags).success(), &["WDJB-MJHT", &user.provider.url("/activate"), "Logged in."]);
    let discovery = ["GET /.well-known/openid-configuration", "GET /.well-known/oauth-authorization-server"];
    assert_eq!(user.provider.take_lines(), [&discovery[..], &["POST /device"], &["POST /token"; 3]].concat());
    assert_has(&user.get(), &["200 welcome"]);
}

#[test]
fn client_credentials_are_fetched_again_over_tls_with_the_grants_ca() {
    let user = User { provider: Provider::start_tls(), ..User::plain() };
    user.provider.state().secret_in = Some("basic");
    let (origin, token) = (&user.provider.origin, user.provider.url("/token"));
    let flags =
        ["--host", origin, "--token-url", &token, "--client-id", "robot", "--parameter", "audience=api", "--yes"];
    assert_has(&user.login(&flags).failure(), &["needs the client secret"]);
    let with_secret = || {
        let secret = fs::File::open(user.scratch.write("secret", format!("{CLIENT_SECRET}\n"))).unwrap();
        Ran::of(user.command(&["login", "account"]).args(flags).stdin(secret))
    };
    assert_has(&with_secret().failure(), &["an unknown CA"]);
    user.run(&["grant", "account", "--host", origin, "--ca-file", Site::ca_file().to_str().unwrap()]).success();
    assert_has(&with_secret().success(), &["Logged in."]);

    user.age_token(-1);
    assert_has(&user.get(), &["200 welcome"]);
    let grants = user.provider.state().grants.clone();
    let sent: Vec<_> = grants.iter().map(|form| (form["grant_type"].as_str(), form["audience"].as_str())).collect();
    assert_eq!(sent, [("client_credentials", "api"); 2]);
}

#[test]
fn a_provider_is_reached_through_the_users_proxy_and_with_the_users_ca() {
    let (user, provider, proxy) = (User::plain(), Provider::start_tls(), Site::start());
    provider.state().secret_in = Some("basic");
    let login = |token_url: &str| {
        let mut command = user.command(&["login", "account", "--token-url", token_url, "--client-id", "robot"]);
        command.args(["--client-secret-env", "SECRET", "--yes"]).env("SECRET", CLIENT_SECRET);
        Ran::of(command.env("HTTPS_PROXY", proxy.origin()).env("CUBBY_CA_FILE", Site::ca_file()))
    };
    assert_has(&login(&provider.url("/token")).success(), &["Logged in."]);
    assert_eq!(proxy.requests().len(), 0, "loopback is reached directly");
    // The proxy answers for that name itself, with a certificate for another.
    assert_has(&login("https://id.test/token").failure(), &["certificate"]);
    assert_eq!(proxy.last().line, "CONNECT id.test:443 HTTP/1.1");
}

#[test]
#[ignore = "needs tmux; .ci/run runs it"]
fn the_grant_walk_points_to_the_login() {
    let user = User::new();
    let mut terminal = Terminal::run(&user.scratch, &["grant", "account"]);
    terminal.answer("A host", "");
    terminal.answer("Allow?", "n");
    terminal.answer("Allow?", "n");
    assert_has(&terminal.wait_for("exit 0"), &["run this afterwards: cubby login account --secret oauth"]);
}

#[test]
fn a_token_address_is_read_tolerantly_and_its_faults_are_named() {
    let user = User::plain();
    let login = |path: &str| {
        let token = user.provider.url(path);
        printed(user.login(&["--token-url", &token, "--client-id", "robot", "--client-secret-env", "SECRET", "--yes"]))
    };
    assert_has(&login("/moved"), &["answered 307: Cubby does not follow redirects"]);
    assert_eq!(user.provider.take_lines(), ["POST /moved"]);
    let oversized = json!({"access_token": "x".repeat(300_000)}).to_string();
    for (status, reply, expected) in [
        (200, "access_token=as-a-form&scope=a%2Cb&token_type=bearer", "Logged in."),
        (201, r#"{"access_token": "x", "expires_in": "3600", "scope": ["a"], "refresh_token": null}"#, "Logged in."),
        (200, r#"{"access_token": "x", "expires_in": 1e300}"#, "Logged in."),
        (200, r#"{"error": "bad_verification_code"}"#, "answered bad_verification_code"),
        (200, r#"{"access_token": {"value": "access-5d1e8b"}}"#, "did not return a valid OAuth response"),
        (200, r#"{"access_token": "access-5d1e8b\r\nx: y"}"#, "not one line"),
        (200, r#"{"errorCode": "E0000011", "errorSummary": "No such app"}"#, "E0000011: No such app"),
        (404, r#"{"errorCode": "invalid_scope", "errorSummary": "Too wide"}"#, "answered invalid_scope: Too wide"),
        (404, r#"{"error": {"message": "No such app", "code": 101}}"#, "answered 404: No such app"),
        (200, r#"{"access_token": "x", "expires_in": 60, "errorCode": "0"}"#, "Logged in."),
        (200, "<html>", "did not return a valid OAuth response"),
        (200, &oversized, "more than 256 KiB"),
        (503, "", "temporarily unavailable"),
    ] {
        user.provider.state().scripted = [(status, reply.into())].into();
        let shown = login("/token");
        assert_has(&shown, &[expected]);
        assert_no_secret(&shown);
    }
}

#[test]
fn a_mistake_on_the_command_line_names_its_remedy() {
    let user = User::plain();
    let token = user.provider.url("/token");
    for (flags, expected) in [
        (&[][..], "Pass --issuer, or --token-url"),
        (&["--token-url", &token], "--client-id"),
        (&["--token-url", &token, "--flow", "device"], "needs --device-url"),
        (&["--token-url", "http://id.example/token"], "neither https:// nor on this machine"),
        (&["--secret", "other"], "does not ask for a secret with that name"),
        (&["--host", "*.example"], "no wildcard"),
        (&["--redirect-uri", "https://id.example/back"], "must be on http://localhost"),
        (&["--parameter", "state=1"], "cannot set state"),
        (&["--token-url", &token, "--client-id", "a", "--yes", "--client-secret-env", CLIENT_SECRET], "not its value"),
    ] {
        let shown = user.login(flags).failure();
        assert_has(&shown, &[expected]);
        assert_no_secret(&shown);
    }
    assert_eq!(user.provider.take_lines(), [""; 0]);
    user.scratch.install("fetch").install("echo");
    assert_has(&user.run(&["login", "fetch"]).failure(), &["--secret NAME", "have the secret *"]);
    assert_has(&user.run(&["login", "echo"]).failure(), &["asks for no secret"]);
}

#[test]
fn the_device_flow_tells_of_a_failing_token_address() {
    let user = User::plain();
    let flags = ["--issuer", &user.provider.origin, "--flow", "device", "--client-id", "mine", "--yes"];
    let expired = json!({"error": "expired_token"}).to_string();
    user.provider.state().scripted = [(502, String::new()), (503, String::new()), (400, expired)].into();
    let shown = user.login(&[&flags[..], &["--client-secret-env", "SECRET"]].concat()).failure();
    assert_has(
        &shown,
        &["502 Bad Gateway). Cubby keeps trying", "The last error from the token endpoint", "status 503"],
    );
    assert_eq!(shown.matches("keeps trying").count(), 1);
}

#[test]
fn both_answers_are_shown_when_neither_way_of_sending_the_secret_works() {
    let user = User::plain();
    user.provider.state().secret_in = Some("basic");
    let first = json!({"error": "invalid_request", "error_description": "audience is required"});
    user.provider.state().scripted = [(400, first.to_string())].into();
    let token = user.provider.url("/token");
    let shown = user.login(&["--token-url", &token, "--client-id", "robot", "--client-secret-env", "SECRET", "--yes"]);
    assert_has(&shown.failure(), &["invalid_request: audience is required", "invalid_client"]);
}

#[test]
fn remembered_flags_can_be_cleared_and_do_not_follow_to_another_provider() {
    let (user, other) = (User::new(), Provider::start());
    let (authorize, token) = (other.url("/authorize"), other.url("/token"));
    user.sign_in(&["--scope", "admin", "--parameter", "audience=first", "--client-id", "mine", "--yes"]).success();
    for (flags, client) in [
        (["--scope", "", "--parameter", ""], "Client id: mine"),
        (["--authorization-url", &authorize, "--token-url", &token], "Client id: the-plugins-client"),
    ] {
        let shown = user.login(&flags).failure();
        assert_has(&shown, &["Scopes: read profile", client]);
        assert!(!shown.contains("audience"), "{shown}");
    }
}

#[test]
fn a_redirect_uri_may_name_localhost_and_another_path() {
    let user = User::new();
    for flags in [&["--redirect-uri", "http://localhost/oauth/back", "--yes"][..], &[]] {
        let pending = user.begin(flags);
        let redirect = Url::parse(&pending.parameter("redirect_uri")).unwrap();
        assert_eq!((redirect.host_str(), redirect.path()), (Some("localhost"), "/oauth/back"));
        pending.finish().success();
    }
}
