//! Plugins are compiled before their first call. Processes are watched through /proc.
#![cfg(target_os = "linux")]

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::support::{Client, Scratch, assert_has, eventually};

/// The inode of each compiled plugin. Compiling one again would give it another.
fn compiled(scratch: &Scratch) -> Vec<u64> {
    let entries = fs::read_dir(scratch.home().join("cache")).into_iter().flatten().flatten();
    let code = entries.filter(|entry| entry.path().extension().is_some_and(|kind| kind == "code"));
    code.map(|entry| entry.metadata().unwrap().ino()).collect()
}

/// A field of /proc/PID/stat, counted from 1 as its manual does.
fn stat(pid: u32, field: usize) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(stat.rsplit_once(") ")?.1.split(' ').nth(field - 3)?.to_owned())
}

fn is_running(pid: u32) -> bool {
    stat(pid, 3).is_some_and(|state| state != "Z")
}

fn children(parent: u32) -> Vec<u32> {
    let pids = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|pid| stat(*pid, 4) == Some(parent.to_string())).collect()
}

/// As another server's compiler would.
fn hold_the_lock(scratch: &Scratch) -> File {
    let lock = File::open(scratch.write("user/.cubby/cache/precompile.lock", "")).unwrap();
    lock.lock().unwrap();
    lock
}

/// A server that has compiled nothing, and its child, once that has dropped to the lowest priority.
fn start(scratch: &Scratch, plugin: &str) -> (Client, u32) {
    let mut client = Client::spawn(&mut scratch.command(&["serve", "--only", plugin]));
    client.initialize(json!({}));
    let find = || children(client.pid()).into_iter().find(|child| stat(*child, 19).as_deref() == Some("19"));
    eventually("a child of the lowest priority starts", || find().is_some());
    let child = find().unwrap();
    (client, child)
}

fn convert(client: &mut Client) {
    assert_has(&client.call_ok("color_convert", json!({"input": "#008080"})), &["teal"]);
}

#[test]
fn servers_that_start_together_compile_once_and_load_nothing() {
    let scratch = Scratch::with_own_cache();
    let lock = hold_the_lock(&scratch);
    let mut servers = [start(&scratch, "color"), start(&scratch, "color"), start(&scratch, "color")];
    assert!(compiled(&scratch).is_empty());
    drop(lock);

    let (mut compilers, mut versions) = (BTreeSet::new(), BTreeSet::new());
    eventually("the children end", || {
        compilers.extend(servers.iter().flat_map(|(_, child)| children(*child)));
        versions.extend(compiled(&scratch));
        servers.iter().all(|(_, child)| !is_running(*child))
    });
    assert!(compilers.len() <= 1, "{compilers:?}");
    for (client, _) in &mut servers {
        let threads = fs::read_dir(format!("/proc/{}/task", client.pid())).unwrap().flatten();
        let mut names = threads.filter_map(|thread| fs::read_to_string(thread.path().join("comm")).ok());
        assert!(names.all(|name| name != "epoch\n"), "an idle server has started its engine");
        versions.extend(compiled(&scratch));
        convert(client);
    }
    versions.extend(compiled(&scratch));
    assert_eq!(versions.len(), 1);
}

#[test]
fn a_call_never_waits_for_the_background() {
    let scratch = Scratch::with_own_cache();
    let _lock = hold_the_lock(&scratch);
    let (mut client, child) = start(&scratch, "color");
    convert(&mut client);
    eventually("the child sees that its work is done", || !is_running(child));
}

#[test]
fn the_compiler_has_the_lowest_priority_and_ends_with_its_server() {
    let scratch = Scratch::with_own_cache();
    // The largest plugin, which takes seconds to compile.
    let (client, child) = start(&scratch, "logs");
    eventually("the compiler starts", || !children(child).is_empty());
    let compiler = children(child)[0];
    assert_eq!(stat(compiler, 19).as_deref(), Some("19"));
    std::process::Command::new("kill").args(["-KILL", &client.pid().to_string()]).status().unwrap();
    eventually("both processes end", || !is_running(child) && !is_running(compiler));
    assert!(compiled(&scratch).is_empty());
}

#[test]
fn install_warns_if_the_server_would_not_start() {
    let scratch = Scratch::new();
    let ran = scratch.run(&["install", "cursor", "--read", "nonsense"]);
    assert_has(&ran.stderr, &["will not start", "PLUGIN=PATH"]);
    let ran = scratch.config("[plugins.logs]\ntimeot = '1s'").run(&["install", "cursor"]);
    assert_has(&ran.stderr, &["will not start", "timeot"]);
}

#[test]
fn install_compiles_what_the_client_will_be_served() {
    let scratch = Scratch::with_own_cache();
    let install = ["install", "cursor", "--only", "color", "--only", "diff", "--logs", "${workspaceFolder}"];
    scratch.run(&[&install[..], &["--dry-run"]].concat()).success();
    assert!(compiled(&scratch).is_empty());
    scratch.config("[server]\nprecompile = false\n").run(&install).success();
    assert!(compiled(&scratch).is_empty());

    // A server in the background does not hold it up.
    let _lock = hold_the_lock(&scratch);
    scratch.config("").run(&install).success();
    let ahead = compiled(&scratch);
    assert_eq!(ahead.len(), 2);
    convert(&mut scratch.serve(&["--only", "color"]));
    assert_eq!(compiled(&scratch), ahead);
}
