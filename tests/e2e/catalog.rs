//! Plugins come and go while the server runs.

use std::fs;

use serde_json::json;

use crate::support::{Client, Scratch, assert_has, components, eventually, fixture, repo, text_of};

fn has_tool(client: &mut Client, name: &str) -> bool {
    client.tool_names().iter().any(|tool| tool == name)
}

#[test]
fn copying_the_logs_plugin_in_adds_its_tool_and_deleting_it_removes_it() {
    let scratch = Scratch::new();
    let mut client = scratch.serve(&["--no-bundled", "--logs", repo("resources/sample-logs").to_str().unwrap()]);
    assert_eq!(client.tool_names(), ["cubby_status"]);

    let file = scratch.plugins().join("logs.wasm");
    fs::copy(repo("plugins/dist/logs.wasm"), &file).unwrap();
    client.notification("notifications/tools/list_changed");
    let result = client.call("query_logs", json!({ "service": "checkout", "log_levels": ["error"] }));
    assert!(result["structuredContent"]["total"].as_u64().unwrap() > 0, "{result}");

    fs::remove_file(file).unwrap();
    client.notification("notifications/tools/list_changed");
    assert_eq!(client.tool_names(), ["cubby_status"]);
}

#[test]
fn a_bad_file_is_named_with_its_cause_and_the_last_good_version_serves_on() {
    let scratch = Scratch::new();
    scratch.install("echo").config("[plugins.answer]\nfile_size = \"500KiB\"");
    let file = scratch.plugins().join("answer.wasm");
    fs::write(&file, components::constant("answer", 1)).unwrap();
    let mut client = scratch.serve(&["--no-bundled"]);

    let echo = fs::read(fixture("echo")).unwrap();
    let other_version = r#"(component (instance $about) (export "cubby:plugin/about@2.0.0" (instance $about)))"#;
    let unknown_import = r#"(component (import "acme:gpu/compute" (instance (export "run" (func)))))"#;
    for (bytes, cause) in [
        (echo[..echo.len() / 2].to_vec(), "half-copied"),
        (b"<html>Not found</html>".to_vec(), "not WebAssembly"),
        (Vec::new(), "is empty"),
        ([&echo[..], &echo[..]].concat(), "`file_size`"),
        (wat::parse_str("(module)").unwrap(), "core module"),
        (wat::parse_str(other_version).unwrap(), "cubby:plugin@2.0.0"),
        (wat::parse_str(unknown_import).unwrap(), "acme:gpu/compute"),
        (wat::parse_str("(component)").unwrap(), "exports no function"),
    ] {
        fs::rename(scratch.write("next", bytes), &file).unwrap();
        eventually(cause, || client.status().contains(cause));
        assert_has(&client.status(), &["answer.wasm was not loaded", "last good version"]);
        assert_eq!(client.call_ok("answer", json!({})), "1");
        assert_eq!(client.call_ok("echo", json!({ "text": "still here" })), "still here");
    }
    assert!(client.unread.is_empty(), "nothing changed, yet: {:?}", client.unread);

    fs::write(&file, components::constant("answer", 2)).unwrap();
    client.notification("notifications/tools/list_changed");
    assert_eq!(client.call_ok("answer", json!({})), "2");
    assert!(!client.status().contains("Problems"));
}

#[test]
fn a_call_under_way_finishes_on_the_version_that_it_began_with() {
    let scratch = Scratch::new();
    scratch.install("rogue").config("[plugins.rogue]\ntimeout = \"5m\"");
    let mut client = scratch.serve(&["--no-bundled"]);
    let params = json!({ "name": "misbehave", "arguments": { "how": "nap" }, "_meta": { "progressToken": 1 } });
    let napping = client.send("tools/call", params);
    client.notification("notifications/progress");

    scratch.install_as("echo", "rogue");
    eventually("the new version serves", || !has_tool(&mut client, "misbehave"));
    // The nap ends when a key is set, which a second Cubby can do with the old file.
    fs::copy(fixture("rogue"), scratch.write("old/rogue.wasm", "")).unwrap();
    scratch.run(&["call", "store", "--no-bundled", "--plugins", "old", "action=set", "key=wake"]).success();
    assert_eq!(text_of(&client.reply(napping)["result"]), "finished");
}

#[test]
fn the_config_prefixes_hides_and_switches_off_while_the_server_runs() {
    let scratch = Scratch::new();
    let mut client = scratch.install("echo").serve(&["--no-bundled"]);
    scratch.config("[plugins.echo]\nprefix = \"my_\"\nhide = [\"echo_typed\"]");
    client.notification("notifications/tools/list_changed");
    assert_eq!(client.tool_names(), ["cubby_status", "my_echo"]);
    assert_eq!(client.call_ok("my_echo", json!({ "text": "hi" })), "hi");

    scratch.config("[plugins.echo]\nenabled = maybe");
    eventually("the fault shows", || client.status().contains("line 2"));
    assert_eq!(client.tool_names(), ["cubby_status", "my_echo"]);

    scratch.config("[plugins.echo]\nenabled = false");
    eventually("it is off", || client.tool_names() == ["cubby_status"]);
}

#[test]
fn a_plugins_folder_that_is_deleted_and_made_again_is_still_followed() {
    let scratch = Scratch::new();
    let mut client = scratch.install("echo").serve(&["--no-bundled"]);
    fs::remove_dir_all(scratch.plugins()).unwrap();
    eventually("echo is gone", || !has_tool(&mut client, "echo"));
    fs::create_dir(scratch.plugins()).unwrap();
    scratch.install("echo");
    eventually("echo is back", || has_tool(&mut client, "echo"));
}

#[test]
fn only_loads_the_plugins_named_and_reports_a_name_that_is_not_there() {
    let scratch = Scratch::new();
    let mut client = scratch.install("echo").install("rogue").serve(&["--only", "echo", "--only", "ecko"]);
    assert_eq!(client.tool_names(), ["cubby_status", "echo", "echo_typed"]);
    assert_has(&client.status(), &["plugin ecko"]);
}

#[test]
fn a_first_start_lists_the_bundled_tools_without_compiling() {
    let scratch = Scratch::with_own_cache();
    scratch.config("[server]\nprecompile = false\n");
    let mut client = Client::spawn(&mut scratch.command(&["serve"]));
    client.initialize(json!({}));
    assert!(has_tool(&mut client, "query_logs"));
    assert!(!scratch.home().join("cache").exists(), "a description is stale: run `cargo xtask plugins`");
}

#[test]
fn a_damaged_cache_entry_is_rebuilt_and_never_run() {
    let scratch = Scratch::with_own_cache();
    fs::write(scratch.plugins().join("answer.wasm"), components::constant("answer", 0x1234_5678)).unwrap();
    let call = || scratch.run(&["call", "answer", "--no-bundled"]);
    assert_eq!(call().success(), "305419896\n");

    let entries: Vec<_> =
        fs::read_dir(scratch.home().join("cache")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(entries.len(), 2);
    let damages: [fn(&mut Vec<u8>); 3] = [
        // The code would still load and run, and give another number.
        |bytes| bytes.iter_mut().filter(|byte| **byte == 0x56).for_each(|byte| *byte = 0x57),
        |bytes| bytes.truncate(bytes.len() / 2),
        Vec::clear,
    ];
    for damage in damages {
        let sound: Vec<Vec<u8>> = entries.iter().map(|entry| fs::read(entry).unwrap()).collect();
        for (entry, mut bytes) in entries.iter().zip(sound.clone()) {
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        assert_eq!(call().success(), "305419896\n");
        assert!(entries.iter().zip(sound).all(|(entry, sound)| fs::read(entry).unwrap() == sound));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn loaded_code_does_not_depend_on_its_cache_entry() {
    let scratch = Scratch::with_own_cache();
    fs::write(scratch.plugins().join("answer.wasm"), components::constant("answer", 42)).unwrap();
    scratch.run(&["call", "answer", "--no-bundled"]).success();

    let mut client = scratch.serve(&["--no-bundled"]);
    assert_eq!(client.call_ok("answer", json!({})), "42");
    let maps = fs::read_to_string(format!("/proc/{}/maps", client.pid())).unwrap();
    assert_has(&maps, &["/memfd:cubby-code"]);
    for entry in fs::read_dir(scratch.home().join("cache")).unwrap() {
        fs::write(entry.unwrap().path(), "").unwrap();
    }
    assert_eq!(client.call_ok("answer", json!({})), "42");
}

#[cfg(target_os = "linux")]
#[test]
fn cached_code_loads_when_it_is_larger_than_the_file_size_limit() {
    let scratch = Scratch::with_own_cache();
    let body = format!("i32.const 0 {}", "i32.load ".repeat(20_000));
    fs::write(scratch.plugins().join("answer.wasm"), components::with_function("answer", "(memory 1)", &body)).unwrap();
    let arguments = ["call", "answer", "--no-bundled"];
    assert_eq!(scratch.run(&arguments).success(), "0\n");
    let limited = crate::support::Ran::of(&mut scratch.command_under("ulimit -f 16", &arguments));
    assert_eq!(limited.success(), "0\n");
}

#[cfg(unix)]
#[test]
fn calls_work_where_address_space_is_too_small_for_the_pool() {
    let scratch = Scratch::with_own_cache();
    fs::write(scratch.plugins().join("answer.wasm"), components::with_function("answer", "(memory 1)", "memory.size"))
        .unwrap();
    let ran =
        crate::support::Ran::of(&mut scratch.command_under("ulimit -v 8000000", &["call", "answer", "--no-bundled"]));
    assert_has(&ran.stderr, &["no room for the instance pool"]);
    assert_eq!(ran.success(), "1\n");
}
