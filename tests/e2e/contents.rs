//! What a manifest's `extra` says that a plugin holds, and leaves out.

use serde_json::{Value, json};

use crate::attached_files::with_files;
use crate::support::{Scratch, assert_has};

fn build(scratch: &Scratch, extra: &Value) {
    scratch.write("depot.wasm", with_files("depot", &[("extra.json", &extra.to_string())]));
}

fn shelves(numbers: impl Iterator<Item = usize>) -> Vec<Value> {
    numbers
        .map(|number| json!({"name": format!("shelf {number}"), "description": "Holds\ntins", "size": "3"}))
        .collect()
}

#[test]
fn only_inspect_lists_them_all() {
    let scratch = Scratch::new();
    let skipped: Vec<_> =
        (0..300).map(|number| json!({"name": format!("bin {number}"), "reason": "\x1b[2Jwet"})).collect();
    build(&scratch, &json!({"contents": shelves(0..20_000), "skipped": skipped}));
    let summary = "In all, 300 are left out. `cubby inspect depot` shows all.";

    let added = scratch.run(&["add", "depot.wasm"]).success();
    assert_has(&added, &["It lists 20,000 entries; see `cubby inspect depot`.", summary]);
    assert_eq!((added.matches("is left out").count(), added.matches("shelf").count()), (10, 0));
    let listed = scratch.run(&["list", "--no-bundled"]).success();
    assert_has(&listed, &[summary]);
    assert_eq!(listed.matches("is left out").count(), 5);
    let inspected = scratch.run(&["inspect", "depot"]).success();
    assert_has(&inspected, &["\n  shelf 19999: Holds tins\n", "\n  bin 299: "]);
    assert!(![added, listed, inspected].concat().contains('\x1b'));
    scratch.run(&["check", "depot.wasm"]).success();
}

#[test]
fn update_shows_what_came_went_and_changed_and_counts_the_rest() {
    let scratch = Scratch::new();
    build(&scratch, &json!({"contents": shelves(0..3)}));
    scratch.run(&["add", "depot.wasm"]).success();
    let mut contents = shelves(1..4);
    contents[0]["size"] = "4".into();
    build(&scratch, &json!({"contents": contents, "skipped": [{"name": "bin", "reason": "wet"}]}));
    let shown = scratch.run(&["update", "depot", "--yes"]).success();
    let lines = "  ~ shelf 1, size is now: 4\n  + new shelf 3: Holds tins (size: 3)\n  - shelf 0 is gone\n  + new left-out bin: wet\n";
    assert_has(&shown, &[lines]);

    build(&scratch, &json!({"contents": shelves(4..1000)}));
    let shown = scratch.run(&["update", "depot", "--dry-run"]).success();
    assert_eq!(shown.matches("+ new shelf").count(), 200);
    assert_has(&shown, &["and 800 more in its contents"]);
}

#[test]
fn a_malformed_list_does_not_keep_it_from_loading() {
    let scratch = Scratch::new();
    build(&scratch, &json!({"contents": "many", "skipped": [1]}));
    assert_has(&scratch.run(&["add", "depot.wasm"]).success(), &["`contents` is left out", "Part of `skipped`"]);
    scratch.run(&["call", "--no-bundled", "hosts"]).success();
}
