//! The key-value store.

use serde_json::{Value, json};

use crate::support::{Client, Scratch, assert_has, text_of};

fn op(action: &str, key: &str, value: &str) -> Value {
    json!({ "action": action, "key": key, "value": value })
}

#[test]
fn values_outlive_the_process_and_keys_list_by_prefix() {
    let scratch = Scratch::new();
    let mut client = scratch.install("rogue").serve(&["--no-bundled"]);
    for key in ["b/2", "a", "b/1", "b/3", "c", "b%"] {
        client.call_ok("store", op("set", key, &format!("value of {key}")));
    }
    client.call_ok("store", op("delete", "b/3", ""));
    client.close();

    let mut client = scratch.serve(&["--no-bundled"]);
    assert_eq!(client.call_ok("store", op("get", "b/1", "")), "value of b/1");
    assert_eq!(client.call_ok("store", op("get", "b/3", "")), "nothing");
    assert_eq!(client.call_ok("store", op("keys", "b/", "")), "b/1 b/2");
    assert_eq!(client.call_ok("store", op("keys", "", "")), "a b% b/1 b/2 c");
}

#[test]
fn several_processes_count_together_with_compare_and_swap() {
    let scratch = Scratch::new();
    scratch.install("rogue").config("[plugins.rogue]\ntimeout = '2m'");
    let mut clients: Vec<Client> = (0..3).map(|_| scratch.serve(&["--no-bundled"])).collect();
    let send_all = |client: &mut Client| (0..15).map(|_| client.send_call("store", op("increment", "n", ""))).collect();
    let sent: Vec<Vec<u64>> = clients.iter_mut().map(send_all).collect();
    let mut counts = Vec::new();
    for (client, ids) in clients.iter_mut().zip(sent) {
        counts.extend(ids.into_iter().map(|id| text_of(&client.reply(id)["result"]).parse::<u32>().unwrap()));
    }
    counts.sort();
    assert_eq!(counts, (1..=45).collect::<Vec<_>>());
}

#[test]
fn a_process_killed_among_writes_loses_none_that_it_acknowledged() {
    let scratch = Scratch::new();
    scratch.install("rogue");
    let value = "v".repeat(20_000);
    let mut acknowledged = Vec::new();
    for round in 1..=4 {
        let mut client = scratch.serve(&["--no-bundled"]);
        let keys: Vec<String> = (0..30).map(|n| format!("{round}/{n}")).collect();
        let ids: Vec<u64> = keys.iter().map(|key| client.send_call("store", op("set", key, &value))).collect();
        for (id, key) in ids.into_iter().zip(keys).take(round * 4) {
            assert_eq!(text_of(&client.reply(id)["result"]), "done");
            acknowledged.push(key);
        }
        // Dropping the client kills the server.
    }
    let mut client = scratch.serve(&["--no-bundled"]);
    assert!(acknowledged.iter().all(|key| client.call_ok("store", op("get", key, "")) == value));
}

/// A limit on file size makes writes fail as a full disk does, with no need to mount anything.
#[cfg(unix)]
#[test]
fn a_disk_that_fills_loses_nothing_that_was_acknowledged() {
    let scratch = Scratch::new();
    scratch.install("rogue").serve(&["--no-bundled"]).call_ok("marker", json!({}));
    let value = "v".repeat(50_000);
    let mut client =
        Client::connect(&mut scratch.command_under("trap '' XFSZ; ulimit -f 4000", &["serve", "--no-bundled"]));
    let stored =
        (0..200).take_while(|n| client.call("store", op("set", &n.to_string(), &value))["isError"] != true).count();
    assert!((1..200).contains(&stored), "{stored} values were stored");
    assert_has(&client.call_error("store", op("set", "more", &value)), &["store of the plugin rogue failed"]);
    drop(client);

    let mut client = scratch.serve(&["--no-bundled"]);
    assert!((0..stored).all(|n| client.call_ok("store", op("get", &n.to_string(), "")) == value));
    client.call_ok("store", op("set", "more", &value));
}

#[test]
fn a_store_from_a_later_release_is_left_alone() {
    let scratch = Scratch::new();
    let set = || scratch.install("rogue").run(&["call", "store", "--no-bundled", "action=set", "key=a"]);
    set().success();
    let database = rusqlite::Connection::open(scratch.home().join("data/store-rogue.sqlite")).unwrap();
    database.pragma_update(None, "user_version", 2).unwrap();
    assert_has(&set().failure(), &["version 2", "upgrade Cubby"]);
}
