//! A write that fails names its cause and remedy, and leaves each file as it was. `.ci/steps/37-failed-writes.sh`
//! repeats this on a full and on a read-only file system, which need a mount.

use std::fs;

use serde_json::json;

use crate::support::{Client, Ran, Scratch, assert_has, fixture};

const LOG: &str = "2025-03-12T10:00:00Z ERROR out of stock\n";

#[test]
fn a_home_that_cannot_be_created_is_named_and_the_server_still_answers() {
    let scratch = Scratch::new();
    let blocker = scratch.write("blocker", "");
    let command = |arguments: &[&str]| {
        let mut command = scratch.command(arguments);
        command.env("CUBBY_HOME", blocker.join("cubby"));
        command
    };
    let advice = ["blocker is a file", "set CUBBY_HOME"];
    let editor = scratch.write("user/.cursor/mcp.json", "{}");
    let plugin = fixture("echo");
    for arguments in [
        &["add", plugin.to_str().unwrap()][..],
        &["disable", "ai"],
        &["set", "logs", "--unset", "sources"],
        &["install", "cursor", "--no-bundled"],
    ] {
        assert_has(&Ran::of(&mut command(arguments)).failure(), &advice);
    }
    assert_eq!(fs::read_to_string(editor).unwrap(), "{}");

    scratch.write("tools/echo.wasm", fs::read(plugin).unwrap());
    let mut client = Client::connect(&mut command(&["serve", "--no-bundled", "--plugins", "tools"]));
    assert_eq!(client.call_ok("echo", json!({"text": "hello"})), "hello");
    assert_has(&client.log(), &advice);
}

/// A limit on file size stops a write halfway, as a full disk does.
#[cfg(unix)]
#[test]
fn a_write_that_stops_halfway_leaves_every_file_whole() {
    let scratch = Scratch::new();
    scratch.write("shop/app.log", LOG);
    let limited = |arguments: &[&str]| Ran::of(&mut scratch.command_under("trap '' XFSZ; ulimit -f 1", arguments));
    let names = |folder: &str| {
        let entries = fs::read_dir(scratch.path(folder)).unwrap();
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect::<Vec<_>>()
    };
    let advice = ["limit on file size", "ulimit -f"];

    let config = format!("# {}\n", "x".repeat(2000));
    scratch.config(&config);
    let plugin = fixture("echo");
    for arguments in [&["disable", "ai"][..], &["grant", "logs", "--read", "shop"], &["add", plugin.to_str().unwrap()]]
    {
        assert_has(&limited(arguments).failure(), &advice);
        assert_eq!(fs::read_to_string(scratch.home().join("config.toml")).unwrap(), config);
    }
    assert_eq!(names("user/.cubby/plugins"), [""; 0]);

    // The long file fails at its backup. The short one is backed up, and fails when a long entry is added.
    let long_name = "x".repeat(2000);
    for (before, backups) in [(format!("// {long_name}\n{{}}"), 0), ("{}".to_owned(), 1)] {
        let editor = scratch.write("user/.cursor/mcp.json", &before);
        assert_has(&limited(&["install", "cursor", "--no-bundled", "--only", &long_name]).failure(), &advice);
        assert_eq!(fs::read_to_string(editor).unwrap(), before);
        assert_eq!(names("user/.cursor"), ["mcp.json"]);
        assert_eq!(names("user/.cubby/backups").len(), backups);
    }
}
