//! `cubby connect`, with a stand-in for the engine.
#![cfg(unix)]

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Ran, Received, Scratch, StandIn, assert_has, respond};

fn engine(scratch: &Scratch, socket: &str) -> StandIn {
    fs::create_dir_all(scratch.path(socket).parent().unwrap()).unwrap();
    StandIn::on_socket(&scratch.path(socket), |request: &Received, out: &mut dyn Write| match request.path() {
        "/containers/json" => respond(out, 200, r#"[{"Id": "1", "Names": ["/web"], "State": "running"}]"#),
        "/events" => respond(out, 200, ""),
        _ => respond(out, 200, "2025-03-12T10:00:00.000000000Z ERROR boom\r\n"),
    })
}

fn config(scratch: &Scratch) -> String {
    fs::read_to_string(scratch.home().join("config.toml")).unwrap_or_default()
}

fn default_source(scratch: &Scratch, flags: &[&str]) -> Value {
    let result = scratch.run(&[&["call", "query_logs", "--json"], flags].concat()).success();
    serde_json::from_str::<Value>(&result).unwrap()["structuredContent"]["source"].take()
}

#[test]
fn it_finds_the_socket_shows_the_grant_and_saves_only_when_told() {
    let scratch = Scratch::new();
    let _engine = engine(&scratch, "user/.docker/run/docker.sock");
    let connect =
        |flags: &[&str]| Ran::of(scratch.command(&["connect", "docker"]).args(flags).env_remove("DOCKER_HOST"));
    let unasked = connect(&[]);
    assert_has(&unasked.stdout, &[".docker/run/docker.sock", "GET /containers/*/logs"]);
    assert_has(&unasked.failure(), &["--yes"]);
    assert_eq!(config(&scratch), "");

    assert_has(&connect(&["--yes"]).success(), &["web", "cubby logs --source docker"]);
    assert_eq!(default_source(&scratch, &[]), "docker");
    let saved = config(&scratch);
    connect(&["--yes"]).success();
    assert_eq!(config(&scratch), saved);

    let _moved = engine(&scratch, "moved.sock");
    connect(&["--yes", "--socket", "moved.sock"]).success();
    assert!(!config(&scratch).contains("docker.sock"), "{}", config(&scratch));
}

#[test]
fn connecting_never_changes_the_default_source() {
    let scratch = Scratch::new();
    let _engine = engine(&scratch, "engine.sock");
    scratch.write("logs/app.log", "2025-03-12T10:00:00Z INFO up\n");
    scratch.config("# mine\n");
    for name in ["work", "home", "a-third"] {
        scratch.run(&["connect", "docker", "--socket", "engine.sock", "--name", name, "--yes"]).success();
        assert_eq!(default_source(&scratch, &[]), "work");
        assert_eq!(default_source(&scratch, &["--logs", "logs"]), "files");
    }
    // The journal's folder is a grant of files too.
    scratch.write("journal/system.journal", "");
    scratch.run(&["connect", "journal", "--path", "journal", "--yes"]).failure();
    assert_eq!(default_source(&scratch, &[]), "work");
    assert_has(&scratch.run(&["logs", "logs", "--source", "work"]).failure(), &["one or the other"]);

    scratch.run(&["grant", "logs", "--read", "logs"]).success();
    let taken = scratch.run(&["connect", "journal", "--name", "other", "--path", "logs", "--yes"]).failure();
    assert_has(&taken, &["already granted for another use"]);
    assert_has(&config(&scratch), &["# mine", "journal"]);
}

#[test]
fn disconnecting_takes_out_one_source_with_its_grant_and_its_login() {
    let scratch = Scratch::new();
    let _engine = engine(&scratch, "engine.sock");
    let connect = |name: &str, token: &str| {
        let login = ["--scheme", "bearer", "--from-command", &format!("echo {token}")];
        scratch.run(&[&["connect", "docker", "--socket", "engine.sock", "--yes", "--name", name], &login[..]].concat())
    };
    connect("alpha", "mine").success();
    assert_has(&connect("beta", "another").failure(), &["login_alpha", "cannot carry two logins"]);
    assert_has(&connect("beta", "mine").success(), &["fallback_source = \"alpha\""]);
    assert_has(&scratch.run(&["disconnect", "alpha"]).success(), &["sources.alpha", "may no longer"]);
    assert!(!config(&scratch).contains("alpha"), "{}", config(&scratch));
    assert_has(&scratch.run(&["logs"]).success(), &["boom", "Source: beta"]);
    assert_has(&scratch.run(&["disconnect", "alpha"]).failure(), &["nothing is connected"]);
    scratch.run(&["disconnect", "beta"]).success();
    assert!(!config(&scratch).contains("engine.sock"), "{}", config(&scratch));
}

#[test]
fn what_cannot_be_connected_is_explained_and_nothing_is_saved() {
    let scratch = Scratch::new();
    let _engine = engine(&scratch, "engine.sock");
    scratch.write("broken", "clusters: [");
    let context = json!({
        "current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": "https://127.0.0.1:1", "insecure-skip-tls-verify": true}}],
    });
    scratch.write("insecure", context.to_string());
    for (arguments, part) in [
        ("docker --socket absent.sock", "no socket at"),
        ("docker", "DOCKER_HOST is set, but not to a unix:// socket"),
        ("docker --socket engine.sock --name files", "files"),
        ("docker --socket engine.sock --name a.b", "only letters"),
        ("journal --path absent", "does not exist"),
        ("kubernetes --kubeconfig absent", "absent"),
        ("kubernetes --kubeconfig broken", "broken"),
        ("kubernetes --kubeconfig insecure", "insecure-skip-tls-verify"),
        ("kubernetes --kubeconfig insecure --context b", "no context"),
        ("opensearch --url http://127.0.0.1:1", "--index is required"),
        ("opensearch --url http://a:b@127.0.0.1:1 --index logs", "cannot contain a user name or password"),
    ] {
        let mut command = scratch.command(&["connect"]);
        command.args(arguments.split(' ')).arg("--yes").env("DOCKER_HOST", "ssh://127.0.0.1");
        assert_has(&Ran::of(&mut command).failure(), &[part]);
        assert_eq!(config(&scratch), "", "{arguments}");
    }
}

#[test]
fn a_socket_that_the_user_may_not_open_is_explained() {
    let scratch = Scratch::new();
    let _engine = engine(&scratch, "engine.sock");
    fs::set_permissions(scratch.path("engine.sock"), fs::Permissions::from_mode(0o000)).unwrap();
    let arguments = ["connect", "docker", "--socket", "engine.sock", "--yes"];
    let is_root = Ran::of(Command::new("id").arg("-u")).success() == "0\n";
    // Root may open anything, unless it gives that up.
    let shell = if is_root { r#"exec setpriv --bounding-set -dac_override "$0" "$@""# } else { ":" };
    assert_has(
        &Ran::of(&mut scratch.command_under(shell, &arguments)).failure(),
        &["may not open this socket", "group"],
    );
}

#[test]
fn no_logs_and_doctor_name_the_commands() {
    let scratch = Scratch::new();
    assert_has(&scratch.run(&["call", "query_logs"]).success(), &["no_logs", "cubby connect docker"]);
    assert!(!scratch.run(&["doctor"]).stdout.contains("cubby connect"), "there is no client to connect a source for");
    scratch.run(&["install", "cursor", "--", "--no-bundled"]).success();
    assert_has(&scratch.run(&["doctor"]).stdout, &["cubby connect", "docker", "journal", "kubernetes", "opensearch"]);
}
