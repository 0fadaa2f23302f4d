//! `cubby inspect`, `grant` and `revoke`.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::network::fetch;
use crate::support::{Scratch, Site, assert_has, fixture};

fn config(scratch: &Scratch) -> String {
    fs::read_to_string(scratch.home().join("config.toml")).unwrap_or_default()
}

pub fn digest(fixture_name: &str) -> String {
    hex::encode(Sha256::digest(fs::read(fixture(fixture_name)).unwrap()))
}

#[test]
fn inspect_shows_a_file_or_an_installed_plugin() {
    let scratch = Scratch::new();
    let shown = scratch.run(&["inspect", fixture("tickets").to_str().unwrap()]).success();
    let asks =
        ["the host in its setting base_url", "Why: Reads tickets", "as a Bearer token", "tracker.example/tokens"];
    assert_has(&shown, &asks);
    assert_has(
        &shown,
        &[&digest("tickets"), "list_tickets(base_url?)", "Lists the open tickets.", "page_size (required)"],
    );
    assert!(!shown.contains(['\u{1b}', '\r']), "{shown}");

    scratch.install("tickets").run(&["grant", "tickets", "--env", "TZ"]).success();
    assert_has(
        &scratch.run(&["inspect", "tickets"]).success(),
        &["It may:\n  see the variable TZ", "is pinned", "limited to 30s, 256 MiB"],
    );
    let json: Value = serde_json::from_str(&scratch.run(&["inspect", "tickets", "--json"]).success()).unwrap();
    assert_eq!((&json["sha256"], &json["trust"]), (&json!(digest("tickets")), &json!("pinned")));

    scratch.write("notes.wasm", "not a component");
    assert_has(&scratch.run(&["inspect", "notes.wasm"]).failure(), &["notes.wasm was not loaded"]);
    assert_has(&scratch.run(&["inspect", "nothing"]).failure(), &["no plugin named nothing"]);
}

#[test]
fn grant_and_revoke_keep_the_rest_of_the_config() {
    let scratch = Scratch::new();
    let before = "# Mine.\r\n[plugins.tickets] # the tracker\r\nenv = [] # none yet\r\nmodel = false # costly\r\n\r\n\
                  # Off for now.\r\n[plugins.other]\r\nenabled = false\r\n";
    scratch.install("tickets").config(before).write("files/a.txt", "");
    let grant = ["grant", "tickets", "--read", "files", "--env", "TZ", "--model", "--host", "HTTPS://Tracker.test/"];
    assert_has(&scratch.run(&grant).success(), &["may now", "reach tracker.test", "Pinned"]);
    let granted = config(&scratch);
    assert_has(
        &granted,
        &["env = [\"TZ\"] # none yet\r\n", "model = true # costly", &digest("tickets"), "tracker.test"],
    );
    assert_has(&scratch.run(&["inspect", "tickets"]).success(), &[&format!("read {}", scratch.arg("files"))]);
    scratch.run(&grant).success();
    assert_eq!(config(&scratch), granted);

    assert_has(&scratch.run(&["revoke", "tickets", "--model", "--env", "HOME"]).failure(), &["matches --env HOME"]);
    assert_eq!(config(&scratch), granted);
    let revoked = scratch.run(&["revoke", "tickets", "--read", "./files/", "--host", "tracker.test:443"]).success();
    assert_has(&revoked, &["It may still:\n  see the variable TZ\n  ask a model"]);
    assert_has(&scratch.run(&["revoke", "tickets", "--all"]).success(), &["has no grants"]);
    let added = format!("sha256 = \"{}\"\r\nread = []\r\nhosts = []\r\n", digest("tickets"));
    assert_eq!(config(&scratch).replace(&added, ""), before);
}

#[test]
fn a_grant_that_would_not_work_is_refused_whole() {
    let scratch = Scratch::new();
    let before = "[plugins.tickets]\nsettings = { base_url = 'https://tracker.test/api', page_size = 1 }\n";
    scratch.install("tickets").config(before).write("files/a.txt", "");
    let rows: [(&[&str], &str); 10] = [
        (&["--read", "user"], "overlaps Cubby's own folder"),
        (&["--read", "missing"], "does not exist"),
        (&["--write", "files"], "does not ask for it"),
        (&["--env", "HOME"], "does not ask for it"),
        (&["--host", "other.test"], "asks only for tracker.test"),
        (&["--host", "https://ann:hunter2@tracker.test"], "as a secret"),
        (&["--secret", "password"], "does not ask for a secret with that name"),
        (&["--secret", "token=hunter2"], "only the secret's name"),
        (&["--secret", "token"], "is empty"),
        (&["--secret", "token", "--from-file", "missing"], "cannot use the file"),
    ];
    for (flags, expected) in rows {
        let error = scratch.run(&[&["grant", "tickets", "--model"], flags].concat()).failure();
        assert!(error.contains(expected) && !error.contains("hunter2"), "{flags:?}: {error}");
        assert_eq!(config(&scratch), before);
    }
    assert_has(&scratch.run(&["grant", "tickets"]).failure(), &["no terminal", "It asks to"]);
    scratch.config("[plugins.tickets]\n\nhosts = ['a b']\n");
    assert_has(&scratch.run(&["grant", "tickets", "--model"]).failure(), &["line 3", "is not a host"]);
}

#[test]
fn another_file_gets_the_grants_only_by_approval() {
    let site = Site::start();
    let scratch = Scratch::new();
    scratch.install_as("tickets", "tracker").run(&["grant", "tracker", "--host", &site.origin()]).success();
    let pinned = config(&scratch);
    scratch.install_as("fetch", "tracker");

    let get = || fetch(&scratch, json!({"url": site.origin()}), &[]);
    assert_has(&get().failure(), &["cubby grant tracker --approve"]);
    assert_has(&scratch.run(&["grant", "tracker", "--host", "other.test"]).failure(), &["add --approve"]);
    assert_eq!((config(&scratch), site.connections_accepted()), (pinned, 0));
    let changes = ["new tool fetch", "tool list_tickets is gone", "now asks to reach a host that you pick"];
    assert_has(&scratch.run(&["inspect", "tracker"]).success(), &changes);

    let approved = scratch.run(&["grant", "tracker", "--approve"]).success();
    assert_has(&approved, &[changes[2], &format!("reach {}", site.origin()), &digest("fetch")]);
    get().success();
}

#[test]
fn a_running_server_applies_a_change_to_its_next_call() {
    let site = Site::start();
    let scratch = Scratch::new();
    let mut server = scratch.install("fetch").serve(&["--no-bundled"]);
    for _ in 0..5 {
        scratch.run(&["grant", "fetch", "--host", &site.origin()]).success();
        server.call_ok("fetch", json!({"url": site.origin()}));
        scratch.run(&["revoke", "fetch", "--all"]).success();
        assert_has(&server.call_error("fetch", json!({"url": site.origin()})), &["may not reach"]);
    }
}

#[test]
fn grants_at_the_same_time_are_all_kept() {
    let scratch = Scratch::new();
    scratch.install("fetch").run(&["inspect", "fetch"]).success();
    let hosts: Vec<String> = (0..8).map(|number| format!("host{number}.test")).collect();
    let spawn = |host: &String| scratch.command(&["grant", "fetch", "--host", host]).stdout(Stdio::null()).spawn();
    for child in hosts.iter().map(spawn).collect::<Vec<_>>() {
        assert!(child.unwrap().wait().unwrap().success());
    }
    assert_has(&config(&scratch), &hosts.iter().map(String::as_str).collect::<Vec<_>>());
}

/// A limit on file size stops the write part of the way, by a signal that kills or, if that is ignored, by an error.
#[cfg(unix)]
#[test]
fn a_kill_or_a_refused_write_loses_no_acknowledged_grant() {
    use std::os::unix::process::ExitStatusExt;

    let scratch = Scratch::new();
    scratch.install("fetch").config(&"# A long config.\n".repeat(40_000));
    scratch.run(&["grant", "fetch", "--host", "first.test"]).success();
    let acknowledged = config(&scratch);
    let typed = scratch.write("typed", "hunter2");
    let limited = |prelude: &str| {
        let cubby =
            scratch.command(&["grant", "fetch", "--host", "second.test", "--secret", "a", "--scheme", "bearer"]);
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &format!("{prelude}; ulimit -c 0; ulimit -f 256; exec \"$@\""), "sh"]);
        shell.arg(cubby.get_program()).args(cubby.get_args()).stdin(fs::File::open(&typed).unwrap());
        shell.envs(cubby.get_envs().filter_map(|(name, value)| Some((name, value?)))).output().unwrap()
    };
    let stored_secrets = || fs::read_dir(scratch.home().join("data/secrets")).unwrap().count();

    let refused = limited("trap '' XFSZ");
    assert_has(&String::from_utf8_lossy(&refused.stderr), &["cannot write", "config.toml"]);
    assert!(!refused.status.success() && config(&scratch) == acknowledged && stored_secrets() == 0);

    let killed = limited("true");
    assert!(killed.status.signal().is_some() && stored_secrets() == 1, "it was not killed in the write: {killed:?}");
    assert!(config(&scratch) == acknowledged);
    scratch.run(&["grant", "fetch", "--host", "third.test"]).success();
    assert!(config(&scratch).contains(r#"hosts = ["first.test", "third.test"]"#));
}

#[test]
fn a_denials_command_works_for_another_config_and_plugins_folder() {
    let (scratch, site) = (Scratch::new(), Site::start());
    scratch.write("other/fetch.wasm", fs::read(fixture("fetch")).unwrap());
    scratch.write("other.toml", "");
    let url = format!("url={}", site.origin());
    let call = ["call", "--no-bundled", "--plugins", "other", "--config", "other.toml", "fetch", &url];
    let error = scratch.run(&call).failure();
    scratch.run(&error.split_once("with: cubby ").unwrap().1.split_whitespace().collect::<Vec<_>>()).success();
    assert_has(&scratch.run(&call).success(), &["hello"]);
}
