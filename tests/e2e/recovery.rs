//! Damaged files, killed writes, commands that race, and a machine with no memory left.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::grant_commands::digest;
use crate::support::{Scratch, assert_has, components, eventually, fixture, text_of};

fn files_named(folder: &Path, part: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.file_name().unwrap().to_string_lossy().contains(part)).collect()
}

#[test]
fn a_damaged_store_is_set_aside_and_the_user_is_told() {
    type Spoil = fn(&mut Vec<u8>);
    let damages: [(&str, Spoil); 6] = [
        ("another file", |bytes| *bytes = b"not a database, and longer than a header. ".repeat(9)),
        ("a cut file", |bytes| bytes.truncate(6000)),
        ("a spoilt schema", |bytes| bytes[100..4096].fill(0xFF)),
        ("a spoilt header", |bytes| bytes[47] = 9),
        ("a renamed column", |bytes| {
            let start = memchr::memmem::find(bytes, b"value BLOB").unwrap();
            bytes[start] = b'w';
        }),
        ("spoilt pages", |bytes| bytes[4096..].fill(0xFF)),
    ];
    for (damage, spoil) in damages {
        let scratch = Scratch::new();
        let set = ["call", "--no-bundled", "store", "action=set", "key=k", &format!("value={}", "v".repeat(20_000))];
        scratch.install("rogue").run(&set).success();
        let data = scratch.home().join("data");
        let store = data.join("store-rogue.sqlite");
        // This moves the log's pages into the file.
        rusqlite::Connection::open(&store).unwrap().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
        let mut bytes = fs::read(&store).unwrap();
        spoil(&mut bytes);
        fs::write(&store, &bytes).unwrap();

        let mut client = scratch.serve(&["--no-bundled"]);
        let told = client.call_ok("store", json!({"action": "get", "key": "k"}));
        let mut kept = files_named(&data, ".damaged-");
        kept.retain(|path| path.extension().unwrap() == "sqlite");
        assert_eq!(kept.len(), 1, "{damage}");
        assert!(fs::read(&kept[0]).unwrap() == bytes, "{damage} was not kept as it was");
        let kept = kept[0].to_str().unwrap();
        assert_has(&told, &["nothing", "store of the plugin rogue was damaged", kept]);

        client.call_ok("store", json!({"action": "set", "key": "k", "value": "new"}));
        let result = client.call("store", json!({"action": "get", "key": "k"}));
        assert_eq!(text_of(&result), "new", "{damage}");
        assert_has(&scratch.serve(&["--no-bundled"]).status(), &["Problems", kept]);
        drop(client);
        assert_has(
            &scratch.run(&["remove", "rogue", "--delete-data"]).success(),
            &["Kept a damaged copy of its data store", kept],
        );
    }
}

#[test]
fn of_two_adds_under_one_name_exactly_one_wins() {
    for _ in 0..5 {
        let scratch = Scratch::new();
        let add = |name: &str| scratch.run(&["add", fixture(name).to_str().unwrap(), "--name", "prize"]).ok;
        let winner = std::thread::scope(|threads| {
            let racers = ["echo", "squatter"].map(|name| (name, threads.spawn(move || add(name))));
            let winners = racers.into_iter().filter_map(|(name, racer)| racer.join().unwrap().then_some(name));
            winners.collect::<Vec<_>>()
        });
        assert_eq!(winner.len(), 1, "{winner:?}");
        assert_eq!(files_named(&scratch.plugins(), ""), [scratch.plugins().join("prize.wasm")]);
        assert!(fs::read(scratch.plugins().join("prize.wasm")).unwrap() == fs::read(fixture(winner[0])).unwrap());
        assert_has(&fs::read_to_string(scratch.home().join("config.toml")).unwrap(), &[&digest(winner[0])]);
    }
}

/// The system kills a process that writes past its limit on file size.
#[cfg(unix)]
#[test]
fn what_a_killed_write_left_is_deleted_and_nothing_else() {
    let scratch = Scratch::with_own_cache();
    scratch.install("rogue").config(&format!("# {}\n", "padding ".repeat(2000)));
    scratch.run(&["list", "--no-bundled"]).success();
    let grant = ["grant", "rogue", "--env", "ASKED"];
    assert!(!scratch.command_under("ulimit -c 0; ulimit -f 4", &grant).status().unwrap().success());
    let abandoned = files_named(&scratch.home(), ".tmp").pop().expect("the killed write left a file");

    let in_use = scratch.write("user/.cubby/.cubby-in-use.tmp", "");
    let writer = File::open(&in_use).unwrap();
    writer.lock_shared().unwrap();
    let users_own = scratch.write("user/.cubby/notes.tmp", "");
    for path in [&abandoned, &in_use, &users_own] {
        File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    }
    let _server = scratch.serve(&["--no-bundled"]);
    eventually("the server has deleted it", || !abandoned.exists());
    scratch.run(&grant).success();
    assert!(in_use.exists() && users_own.exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_plugin_is_not_blamed_when_the_host_has_no_memory() {
    let scratch = Scratch::new();
    let grow = "(if (i32.eq (memory.grow (i32.const 50000)) (i32.const -1)) (then unreachable)) i32.const 1";
    fs::write(scratch.plugins().join("grows.wasm"), components::with_function("grows", "(memory 1)", grow)).unwrap();
    fs::write(
        scratch.plugins().join("large.wasm"),
        components::with_function("large", "(memory 50000)", "i32.const 1"),
    )
    .unwrap();
    scratch.install("echo").config("[plugins.grows]\nmemory = '4GiB'\n[plugins.large]\nmemory = '4GiB'");

    let mut limited = scratch.command_under("ulimit -v 3000000", &["serve", "--no-bundled"]);
    // glibc would otherwise reserve address space for each core.
    let mut client = crate::support::Client::connect(limited.env("MALLOC_ARENA_MAX", "2"));
    for tool in ["grows", "large"] {
        let error = client.call_error(tool, json!({}));
        assert_has(&error, &["was within its limits, but Cubby ran out of memory"]);
        assert!(!error.contains("bug in the plugin"), "{error}");
    }
    assert_eq!(client.call_ok("echo", json!({"text": "a"})), "a");
    assert_eq!(scratch.serve(&["--no-bundled"]).call_ok("grows", json!({})), "1");
}
