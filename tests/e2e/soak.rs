//! Many calls and reloads, with every reply checked.
#![cfg(target_os = "linux")]

use std::collections::VecDeque;
use std::fs;

use serde_json::{Value, json};

use crate::support::{Client, Scratch, Usage, components, eventually, text_of};

const IN_FLIGHT: usize = 16;

#[test]
fn a_short_soak_leaks_nothing() {
    soak(2_000, 20);
}

#[test]
#[ignore = "takes minutes in a debug build; `.ci/run soak` runs it"]
fn the_full_soak_leaks_nothing() {
    soak(100_000, 200);
}

/// The call for a step, whether it fails, and what its text holds.
fn call(step: u32, scratch: &Scratch) -> (&'static str, Value, bool, String) {
    let read = |path: &str| json!({ "action": "read", "path": scratch.path(path) });
    match step % 50 {
        0 => ("misbehave", json!({ "how": "panic" }), true, "the rogue gives up".into()),
        1 => ("files", read("secret"), true, "may not read".into()),
        2 => ("pieces", json!({ "inputs": ["ab", "cd"] }), false, "ba dc".into()),
        3..=6 => ("echo_typed", json!({ "count": -1 }), true, "count".into()),
        7..=10 => ("files", read("shared/a.txt"), false, "alpha".into()),
        11..=12 => ("store", json!({ "action": "get", "key": "k" }), false, "kept".into()),
        13..=24 => ("echo_typed", json!({ "count": step }), false, format!("\"count\":{step},")),
        _ => ("echo", json!({ "text": format!("<{step}>") }), false, format!("<{step}>")),
    }
}

fn reload(client: &mut Client, scratch: &Scratch, version: u32) {
    fs::rename(
        scratch.write("next", components::constant("version", version)),
        scratch.plugins().join("changing.wasm"),
    )
    .unwrap();
    client.notification("notifications/tools/list_changed");
    assert_eq!(client.call_ok("version", json!({})), version.to_string());
}

fn soak(calls: u32, reloads: u32) {
    let scratch = Scratch::with_own_cache();
    scratch.write("shared/a.txt", "alpha");
    let mut client = scratch.install("echo").install("rogue").serve(&["--no-bundled", "--read", "rogue=shared"]);
    client.call_ok("store", json!({ "action": "set", "key": "k", "value": "kept" }));
    let (mut pending, mut warm) = (VecDeque::new(), None);
    for step in 0..calls + IN_FLIGHT as u32 {
        if step < calls {
            let (tool, arguments, fails, text) = call(step, &scratch);
            pending.push_back((client.send_call(tool, arguments), fails, text));
        }
        if step >= IN_FLIGHT as u32 {
            let (id, fails, text) = pending.pop_front().unwrap();
            let reply = client.reply(id);
            assert!(
                (reply["result"]["isError"] == true) == fails && text_of(&reply["result"]).contains(&text),
                "{reply}"
            );
        }
        if step < calls && step % (calls / reloads) == 0 {
            reload(&mut client, &scratch, step);
        }
        if step == calls / 4 {
            warm = Some(Usage::of(client.pid()));
        }
    }
    assert!(pending.is_empty() && client.unread.is_empty(), "{:?}", client.unread);

    let warm = warm.unwrap();
    println!("a quarter through: {warm:?}\nat the end: {:?}", Usage::of(client.pid()));
    // Spare blocking threads take a few seconds to end.
    eventually("memory, threads and descriptors are flat", || {
        let end = Usage::of(client.pid());
        end.resident_mib <= warm.resident_mib + 16
            && end.threads <= warm.threads + 2
            && end.descriptors <= warm.descriptors + 4
    });
}
