//! Grants that are limited to some requests, that name a socket, or that bring their own CA, key or command.
#![cfg(unix)]

use std::fs;
use std::io::Write;
use std::path::Path;

use serde_json::json;

use crate::network::fetch;
use crate::support::{Received, Scratch, Site, StandIn, assert_has, respond};

/// How a plugin names a socket in a URL.
pub fn socket_url(path: &Path) -> String {
    format!("http://{}.socket.invalid", hex::encode(path.to_str().unwrap()))
}

fn granted(flags: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    scratch.install("fetch").run(&[&["grant", "fetch"], flags].concat()).success();
    scratch
}

#[test]
fn a_limited_grant_admits_only_its_requests_and_each_step_of_a_redirect() {
    let site = Site::start();
    let scratch = granted(&["--host", &site.origin(), "--allow", "GET /issues/*", "--allow", "GET /redirect"]);
    fetch(&scratch, json!({"url": site.url("/redirect?/issues/7")}), &[]).success();
    assert_eq!(site.last().line, "GET /issues/7 HTTP/1.1");
    for request in [
        json!({"url": site.url("/issues/7"), "method": "DELETE"}),
        json!({"url": site.url("/issues/7/secrets")}),
        json!({"url": site.url("/issues/7?_method=DELETE")}),
        json!({"url": site.url("/issues/7"), "headers": {"x-http-method-override": "DELETE"}}),
        json!({"url": site.url("/redirect?/admin")}),
    ] {
        fetch(&scratch, request, &[]).failure();
    }
    assert_eq!(site.requests().iter().map(Received::path).collect::<Vec<_>>(), ["/redirect", "/issues/7", "/redirect"]);

    let denial = fetch(&scratch, json!({"url": site.url("/users")}), &[]).failure();
    assert_has(&denial, &[&format!("cubby grant fetch --host {} --allow 'GET /users'", site.origin())]);
    scratch.run(&["revoke", "fetch", "--host", &site.origin()]).success();
    fetch(&scratch, json!({"url": site.url("/issues/7")}), &[]).failure();
}

#[test]
fn a_grant_in_the_first_form_still_admits_any_path_and_header() {
    let site = Site::start();
    let request = json!({"url": site.url("/a%2Fb;c?_method=PUT"), "headers": {"x-forwarded-for": "10.0.0.1"}});
    fetch(&granted(&["--host", &site.origin()]), request, &[]).success();
    assert_eq!(site.last().line, "GET /a%2Fb;c?_method=PUT HTTP/1.1");
}

#[test]
fn a_secret_goes_only_on_its_own_paths() {
    let site = Site::start();
    let scratch = granted(&["--host", &site.origin()]);
    let secret = ["--secret", "token", "--scheme", "bearer", "--from-env", "TOKEN", "--allow", "GET /issues/*"];
    scratch.run(&[&["grant", "fetch", "--host", &site.origin()], &secret[..]].concat()).success();
    for (path, sent) in [("/issues/7", &["Bearer hunter2"][..]), ("/admin", &[]), ("/issues/..%2Fadmin", &[])] {
        fetch(&scratch, json!({"url": site.url(path)}), &[("TOKEN", "hunter2")]).success();
        assert_eq!(site.last().header("authorization"), sent, "{path}");
    }
    assert_has(
        &fetch(&scratch, json!({"url": site.url("/tickets")}), &[]).success(),
        &["401", "`allow` does not list"],
    );
    let disguised = json!({"url": site.url("/issues/7"), "headers": {"impersonate-user": "root"}});
    assert_has(&fetch(&scratch, disguised, &[("TOKEN", "hunter2")]).failure(), &["impersonate-user"]);
}

#[test]
fn only_a_grant_that_names_a_socket_reaches_it() {
    let scratch = granted(&["--host", "http://*:*+private"]);
    let socket = scratch.path("app.sock");
    let server = StandIn::on_socket(&socket, |_: &Received, out: &mut dyn Write| respond(out, 200, "pong"));
    let request = json!({"url": format!("{}/ping", socket_url(&socket))});
    let host = format!("unix:{}", socket.display());
    assert_has(&fetch(&scratch, request.clone(), &[]).failure(), &[&format!("--host {host} --allow 'GET /ping'")]);
    assert!(server.take_requests().is_empty());
    scratch.run(&["grant", "fetch", "--host", &host, "--allow", "GET /ping"]).success();
    let proxy = Site::start();
    assert_has(&fetch(&scratch, request, &[("ALL_PROXY", &proxy.origin())]).success(), &["pong"]);
    assert_eq!(proxy.connections_accepted(), 0);
}

#[test]
fn a_grants_ca_is_trusted_for_its_host_alone() {
    let (site, other) = (Site::start_tls(), Site::start_tls());
    let [url, other_url] = [&site, &other].map(|site| format!("https://localhost:{}", site.port));
    let scratch = granted(&["--host", &url, "--ca-file", Site::ca_file().to_str().unwrap()]);
    scratch.run(&["grant", "fetch", "--host", &other_url]).success();
    fetch(&scratch, json!({"url": url}), &[]).success();
    assert_has(&fetch(&scratch, json!({"url": other_url}), &[]).failure(), &["unknown CA"]);
}

#[test]
fn a_token_command_runs_only_from_cubbys_own_config() {
    let site = Site::start();
    let secret = ["--secret", "token", "--scheme", "bearer", "--from-command"];
    let with_command = |line: &str| granted(&[&["--host", &site.origin()], &secret[..], &[line]].concat());
    let scratch = with_command("expr substr xhunter2 2 7");
    let request = json!({"url": site.origin()});
    fetch(&scratch, request.clone(), &[]).success();
    assert_eq!(site.last().header("authorization"), ["Bearer hunter2"]);

    fs::rename(scratch.home().join("config.toml"), scratch.path("project.toml")).unwrap();
    scratch.run(&["call", "--no-bundled", "--config", "project.toml", "fetch", &request.to_string()]).success();
    assert_eq!((site.requests().len(), site.last().header("authorization").len()), (2, 0));

    let failing = with_command("sh -c 'echo log in first >&2; exit 1'");
    assert_has(&fetch(&failing, request, &[]).failure(), &["log in first"]);
}

#[test]
fn cubby_signs_for_aws_and_the_key_is_never_sent() {
    let site = Site::start();
    let scratch = granted(&["--host", &site.origin(), "--secret", "login", "--scheme", "aws", "--key", "eu-west-1/es"]);
    let key =
        [("AWS_ACCESS_KEY_ID", "AKIDEXAMPLE"), ("AWS_SECRET_ACCESS_KEY", "hunter2"), ("AWS_SESSION_TOKEN", "brief")];
    fetch(&scratch, json!({"url": site.url("/logs-*/_search"), "method": "POST", "upload": 3}), &key).success();
    let request = site.last();
    assert_has(
        request.header("authorization")[0],
        &["AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/", "/eu-west-1/es/aws4_request"],
    );
    assert_eq!((request.header("x-amz-security-token"), &request.body[..]), (vec!["brief"], &b"xxx"[..]));
    assert!(!format!("{request:?}").contains("hunter2"));
    let long = json!({"url": site.url(&format!("/?q={}", "*".repeat(25_000)))});
    assert_has(&fetch(&scratch, long, &key).failure(), &["a signed URL may be at most"]);
}

#[test]
fn a_commands_output_is_kept_until_it_is_bad_or_refused_and_its_files_are_guarded() {
    let scratch = Scratch::new();
    let socket = scratch.path("app.sock");
    let server = StandIn::on_socket(&socket, |request: &Received, out: &mut dyn Write| {
        respond(out, if request.path() == "/stale" { 401 } else { 200 }, "")
    });
    let secret = ["--secret", "token", "--scheme", "bearer", "--from-command", "cat work/token"];
    let host = ["grant", "fetch", "--host", &format!("unix:{}", socket.display())];
    scratch.install("fetch").write("user/work/token", "");
    scratch.run(&[&host[..], &secret].concat()).success();
    assert_has(&scratch.run(&["grant", "logs", "--read", "user/work"]).failure(), &["a command that prints a secret"]);

    let mut client = scratch.serve(&["--no-bundled"]);
    let request = |path: &str| json!({"url": format!("{}{path}", socket_url(&socket))});
    client.call_error("fetch", request("/"));
    for (printed, path, sent) in [("first", "/", "first"), ("second", "/stale", "first"), ("third", "/", "third")] {
        scratch.write("user/work/token", printed);
        client.call_ok("fetch", request(path));
        assert_eq!(server.take_requests()[0].header("authorization"), [format!("Bearer {sent}")]);
    }
}

#[test]
fn a_later_grant_neither_lifts_limits_unasked_nor_claims_limits_that_do_not_hold() {
    let site = Site::start_tls();
    let url = format!("https://localhost:{}", site.port);
    let scratch = granted(&["--host", &url, "--allow", "GET /issues"]);
    let grant = |flags: &[&str]| scratch.run(&[&["grant", "fetch", "--host", &url], flags].concat()).success();
    let get = |path: &str| fetch(&scratch, json!({"url": format!("{url}{path}")}), &[]);
    grant(&["--ca-file", Site::ca_file().with_file_name("server.pem").to_str().unwrap()]);
    get("/issues").failure();
    grant(&["--ca-file", Site::ca_file().to_str().unwrap()]);
    get("/issues").success();
    get("/admin").failure();
    grant(&["--allow", "GET /users"]);
    get("/users").success();

    grant(&[]);
    let narrow = grant(&["--allow", "GET /status", "--ca-file", Site::ca_file().to_str().unwrap()]);
    assert_has(&narrow, &["may already send any request", "cubby revoke fetch --host"]);
}
