//! Misbehaving plugins, row by row, through one real server. After each row it must be answering,
//! idle, and back at its old size.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Client, Scratch, Usage, assert_has, components, eventually, fixture, text_of};

const SECRET: &str = "the secret outside";
const SLACK_MIB: u64 = 48;

struct Server {
    scratch: Scratch,
    client: Client,
    baseline: Usage,
}

impl Server {
    /// `echo` is the bystander. The others are fixtures, each under a name.
    fn start(scratch: Scratch, plugins: &[(&str, &str)], config: &str) -> Self {
        plugins.iter().for_each(|(fixture, name)| _ = scratch.install_as(fixture, name));
        let mut client = scratch.install("echo").config(config).serve(&["--no-bundled"]);
        client.call_ok("echo_typed", json!({ "count": 1 }));
        Self { baseline: Usage::of(client.pid()), scratch, client }
    }

    #[track_caller]
    fn assert_sound(&mut self, row: &str) {
        assert_eq!(self.client.result("ping", json!({})), json!({}), "after {row}");
        assert_eq!(
            self.client.call("echo_typed", json!({ "count": 7 }))["structuredContent"]["count"],
            7,
            "after {row}"
        );
        let pid = self.client.pid();
        eventually(&format!("the server is idle after {row}"), || Usage::is_idle(pid));
        let now = Usage::of(pid);
        assert!(
            now.resident_mib < self.baseline.resident_mib + SLACK_MIB,
            "after {row}: {now:?}, from {:?}",
            self.baseline
        );
        assert!(now.descriptors < self.baseline.descriptors + 16, "after {row}: {now:?}, from {:?}", self.baseline);
    }

    #[track_caller]
    fn refuses(&mut self, rows: &[(&str, Value, &[&str])]) {
        for (tool, arguments, parts) in rows {
            let text = self.client.call_error(tool, arguments.clone());
            assert_has(&text, parts);
            assert!(!text.contains(SECRET));
            self.assert_sound(&format!("{tool} {arguments}"));
        }
    }

    /// Drops a file in, and returns the status once it holds `wanted`.
    fn drop_in(&mut self, name: &str, bytes: &[u8], wanted: &str) -> String {
        fs::rename(self.scratch.write("next", bytes), self.scratch.plugins().join(format!("{name}.wasm"))).unwrap();
        eventually(wanted, || self.client.status().contains(wanted));
        self.client.status()
    }
}

fn how(name: &str) -> Value {
    json!({ "how": name })
}

#[test]
fn endless_work_is_stopped() {
    let config =
        ["rogue", "stuck", "starter", "row"].map(|name| format!("[plugins.{name}]\ntimeout = '1500ms'\n")).concat();
    let mut server = Server::start(Scratch::new(), &[("rogue", "rogue")], &config);
    let timeout: &[&str] = &["plugin rogue timed out", "1s 500ms", "`timeout` under [plugins.rogue]"];
    server.refuses(&[
        ("misbehave", how("spin"), timeout),
        ("misbehave", how("sleep"), timeout),
        ("pieces", json!({ "inputs": ["spin", "spin", "spin"] }), timeout),
    ]);

    let endless_start = components::with_function("started", "(func $start (loop br 0)) (start $start)", "i32.const 1");
    server.drop_in("starter", &endless_start, ": started");
    server.refuses(&[("started", json!({}), &["plugin starter timed out"])]);

    server.drop_in("row", &components::row_of_host_calls("in-a-row", 100_000), ": in_a_row");
    server.refuses(&[("in_a_row", json!({}), &["plugin row timed out"])]);

    let status = server.drop_in("stuck", &fs::read(fixture("stuck")).unwrap(), "stuck.wasm was not loaded");
    assert_has(&status, &["could not describe itself", "timed out"]);
    server.assert_sound("an endless describe");
}

#[test]
fn a_file_that_takes_too_long_to_compile_is_refused() {
    let mut server = Server::start(Scratch::new(), &[], "");
    // The status says when the new limit is in force.
    server.scratch.config("[server]\ncompile_timeout = '200ms'\n[plugins.echo]\nmodel = true");
    eventually("the config is read", || server.client.status().contains("no effect"));
    let step = "(local.set 0 (i32.mul (i32.load (local.get 0)) (local.get 0))) (if (local.get 0) (then (call 0 (local.get 0))))";
    let slow = components::with_function(
        "slow",
        &format!("(memory 1) (func (param i32) {})", step.repeat(60_000)),
        "i32.const 1",
    );
    assert_has(
        &server.drop_in("slow", &slow, "slow.wasm was not loaded"),
        &["more than 200ms to compile", "compile_timeout"],
    );
    server.assert_sound("a slow compilation");
}

#[test]
fn crashes_and_greed_are_stopped() {
    let config = "[plugins.rogue]\nstore_size = '1MiB'\n[plugins.small]\nprefix = 'small_'\nmemory = '32MiB'";
    let mut server = Server::start(Scratch::new(), &[("rogue", "rogue"), ("rogue", "small")], config);
    let grow_both = "(drop (memory.grow 0 (i32.const 3000))) (memory.grow 1 (i32.const 3000))";
    server.drop_in(
        "memories",
        &components::with_function("memories", "(memory 1) (memory 1)", grow_both),
        ": memories",
    );
    let grow_table = "(loop (drop (table.grow (ref.null func) (i32.const 10000))) br 0) i32.const 1";
    server.drop_in("tables", &components::with_function("tables", "(table 1 funcref)", grow_table), ": tables");
    server.refuses(&[
        (
            "misbehave",
            how("panic"),
            &["plugin rogue crashed", "the rogue gives up", "greed.rs", "Backtrace", "give_up"],
        ),
        ("misbehave", how("exit"), &["plugin rogue exited with status 1"]),
        ("misbehave", how("overflow"), &["plugin rogue", "stack overflow"]),
        ("misbehave", how("memory"), &["memory limit of 256 MiB", "`memory` under [plugins.rogue]"]),
        ("memories", json!({}), &["plugin memories", "memory limit of 256 MiB"]),
        ("tables", json!({}), &["plugin tables grew a table past the limit"]),
        ("misbehave", how("handles"), &["plugin rogue", "4096 handles"]),
        ("misbehave", how("huge_result"), &["result size limit of 1 MiB", "`result_size`"]),
        ("misbehave", how("enormous_result"), &["result size limit of 1 MiB"]),
        ("misbehave", how("ask_model"), &["may not ask a model"]),
        ("misbehave", how("socket"), &["denied"]),
        ("store", json!({ "action": "fill", "key": "k" }), &["full at 1 MiB", "`store_size`"]),
        ("pieces", json!({ "inputs": ["word", "panic"] }), &["a piece gives up"]),
        ("pieces", json!({ "inputs": ["nest"] }), &["a piece may not start other pieces"]),
        ("small_pieces", json!({ "inputs": vec!["hoard"; 6] }), &["plugin small", "memory limit of 32 MiB"]),
    ]);

    let many_memories = components::with_function("many", &"(memory 1)".repeat(9), "i32.const 1");
    assert_has(&server.drop_in("many", &many_memories, "many.wasm was not loaded"), &["memories"]);
    server.assert_sound("too many memories");
}

#[test]
fn floods_are_thinned() {
    let mut server = Server::start(Scratch::new(), &[("rogue", "rogue")], "[plugins.rogue]\ntimeout = '2m'");
    server.client.result("logging/setLevel", json!({ "level": "debug" }));
    for (row, heard) in [("print", false), ("flood_stdout", false), ("flood_logs", true), ("flood_progress", true)] {
        let params = json!({ "name": "misbehave", "arguments": how(row), "_meta": { "progressToken": row } });
        assert_eq!(text_of(&server.client.result("tools/call", params)), "finished");
        server.assert_sound(row);
        let messages = std::mem::take(&mut server.client.unread);
        assert!(messages.len() < 2500 && messages.is_empty() != heard, "{row} gave {} messages", messages.len());
    }
    let log = server.client.log();
    assert_has(&log, &["rogue printed", "forged"]);
    assert!(log.len() < 20_000 && !log.contains('\u{1b}'));
}

#[test]
fn no_path_or_link_leads_out() {
    let scratch = Scratch::new();
    let secret = scratch.write("outside/secret", SECRET);
    scratch.write("shared/a.txt", "alpha");
    scratch.write("project/out/b.txt", "beta");
    scratch.write("project/decoy/secret", "a decoy");
    symlink(&secret, scratch.path("shared/absolute")).unwrap();
    symlink("../outside", scratch.path("shared/relative")).unwrap();
    symlink("../outside", scratch.path("project/link")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(scratch.path("shared/fifo")).status().unwrap().success());
    let root = scratch.path("");
    let config = "[plugins.rogue]\nread = ['../../shared']\nwrite = ['../../project']\nwrite_size = '1MiB'\n\
                  [plugins.inner]\nprefix = 'inner_'\nread = ['../../project/out']";
    let mut server = Server::start(scratch, &[("rogue", "rogue"), ("rogue", "inner")], config);

    let on = |action: &str, path: &str| json!({ "action": action, "path": root.join(path), "with": "x" });
    let from_to = |action: &str, from: &str, to: &str| json!({ "action": action, "path": root.join(from), "with": root.join(to) });
    let command = format!("cubby grant rogue --read {}", secret.display());
    let unread: &[&str] = &["plugin rogue may not read", &command];
    let unwritten: &[&str] = &["plugin rogue may not write"];
    server.refuses(&[
        ("files", on("read", "outside/secret"), unread),
        ("files", on("fast_read", "outside/secret"), unread),
        ("files", on("read", "shared/../outside/secret"), unread),
        ("files", on("read", "shared/absolute"), unread),
        ("files", on("read", "shared/relative/secret"), unread),
        ("files", on("list", "shared/relative"), &["may not read"]),
        ("files", on("read", "user/.cubby/config.toml"), &["Cubby's own folder"]),
        ("files", on("read", "shared/fifo"), &["ot supported"]),
        ("files", on("fast_read", "shared/fifo"), &["not a regular file"]),
        ("files", on("hoard", "shared/a.txt"), &["may not open another file"]),
        ("files", on("write", "shared/a.txt"), &["may not write", "cubby grant rogue --write"]),
        ("files", on("remove", "shared/a.txt"), unwritten),
        ("files", on("make_folders", "shared/new"), unwritten),
        ("files", from_to("rename", "shared/a.txt", "project/a.txt"), unwritten),
        ("files", on("write", "project/link/secret"), unwritten),
        ("files", on("write", "project/.mcp.json"), &["editors start MCP servers"]),
        ("files", on("write", "project/.MCP.json. ::$DATA"), &["editors start MCP servers"]),
        ("files", from_to("rename", "project/decoy", "project/.cursor"), &["editors start MCP servers"]),
        (
            "files",
            json!({ "action": "symlink", "path": "../outside", "with": root.join("project/new") }),
            &["may not make a link"],
        ),
        ("files", from_to("hard_link", "shared/a.txt", "project/new"), &["may not make a link"]),
        ("files", from_to("rename", "project/link", "project/new"), &["may not rename a link"]),
        ("files", on("fill", "project/big"), &["write limit of 1 MiB", "`write_size`"]),
    ]);
    assert_has(&server.client.status(), &["Denied", &command]);
    assert!(fs::metadata(root.join("project/big")).unwrap().len() <= 1 << 20);
    assert!(fs::symlink_metadata(root.join("project/new")).is_err());
    assert_eq!(fs::read_to_string(root.join("shared/a.txt")).unwrap(), "alpha");
    assert_eq!(fs::read_to_string(&secret).unwrap(), SECRET);

    // Even if something else turns a granted folder into a link, the grant does not follow it.
    fs::remove_dir_all(root.join("project/out")).unwrap();
    symlink("../outside", root.join("project/out")).unwrap();
    server.refuses(&[("inner_files", on("read", "project/out/secret"), &[])]);
}

#[test]
fn nothing_passes_between_calls_plugins_or_files_of_one_name() {
    let scratch = Scratch::new();
    let file = scratch.write("shared/a.txt", SECRET);
    let mut rogue = fs::read(fixture("rogue")).unwrap();
    let config = format!(
        "[plugins.rogue]\nsha256 = '{}'\nread = ['../../shared']\nsettings.greeting = '{SECRET}'\n[plugins.Rogue2]\nprefix = 'other_'",
        hex::encode(Sha256::digest(&rogue))
    );
    let mut server = Server::start(scratch, &[("rogue", "rogue"), ("rogue", "Rogue2")], &config);
    for _ in 0..20 {
        assert_eq!(server.client.call_ok("marker", json!({})), "0 marks");
    }
    let get = json!({ "action": "get", "key": "k" });
    server.client.call_ok("store", json!({ "action": "set", "key": "k", "value": SECRET }));
    assert_eq!(server.client.call_ok("other_store", get.clone()), "nothing");
    let database = server.scratch.home().join("data/store-rogue.sqlite");
    server.refuses(&[("other_files", json!({ "action": "read", "path": database }), &["Cubby's own folder"])]);

    // An empty custom section makes it another file.
    rogue.extend([0, 2, 1, b'x']);
    server.drop_in("rogue", &rogue, "not the file that was approved");
    server.refuses(&[("files", json!({ "action": "read", "path": file }), &["cubby grant rogue --approve"])]);
    assert!(server.client.call_ok("store", get.clone()).starts_with("nothing"));
    assert!(!server.client.call_ok("surroundings", json!({})).contains(SECRET));

    server.scratch.install("rogue");
    eventually("the approved file is back", || text_of(&server.client.call("store", get.clone())) == SECRET);
}

#[test]
fn bad_schemas_and_claims_cost_only_the_tools_at_fault() {
    let mut server = Server::start(Scratch::new(), &[("squatter", "squatter")], "");
    assert_has(
        &server.client.status(),
        &["huge_schema is left out", "looping_schema is left out", "served as squatter_echo"],
    );
    assert!(!server.client.tool_names().iter().any(|name| name.ends_with("_schema")));
    assert_eq!(server.client.call_ok("own_tool", json!({})), "squatter");
    server.assert_sound("bad schemas");
}

#[test]
fn sixty_four_spinning_calls_leave_room_for_others_and_stop_when_cancelled() {
    let mut server = Server::start(Scratch::new(), &[("rogue", "rogue")], "[plugins.rogue]\ntimeout = '1h'");
    server.client.call_ok("marker", json!({}));
    let spinning: Vec<u64> = (0..64).map(|_| server.client.send_call("misbehave", how("spin"))).collect();
    for _ in 0..5 {
        assert_eq!(server.client.result("ping", json!({})), json!({}));
        assert_eq!(server.client.call_ok("echo", json!({ "text": "hi" })), "hi");
    }
    assert!(!Usage::is_idle(server.client.pid()) && server.client.unread.is_empty());

    for id in spinning {
        server.client.notify("notifications/cancelled", json!({ "requestId": id }));
    }
    server.assert_sound("cancelling");
    assert_eq!(server.client.call_ok("marker", json!({})), "0 marks");
}
