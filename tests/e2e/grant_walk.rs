//! `cubby grant` with no flag, on a real terminal.
#![cfg(unix)]

use std::fs;

use crate::support::{Scratch, Site, Terminal, assert_has};

#[test]
#[ignore = "needs tmux; .ci/run runs it"]
fn the_walk_sets_up_a_plugin_and_never_shows_its_secret() {
    let (scratch, site) = (Scratch::new(), Site::start());
    scratch.install("tickets").write("files/a.txt", "");
    let mut terminal = Terminal::run(&scratch, &["grant", "tickets"]);
    for (question, answer) in [
        ("base_url:", ""),
        ("This setting is required", &site.origin()),
        ("page_size:", "many"),
        ("integer", "5"),
        ("Let it reach", "y"),
        ("A folder or file", "~"),
        ("overlaps", "files"),
        ("Another", ""),
        ("Allow?", ""),
        ("It may cost money", "yes"),
        ("Allow?", "y"),
        ("it is not shown", "hunter2"),
    ] {
        terminal.answer(question, answer);
    }
    let screen = terminal.wait_for("exit 0");
    assert!(!screen.contains("hunter2"), "{screen}");
    assert_has(&screen, &["Why: Finds attachments", "Get one at https://tracker.example/tokens", "Pinned"]);

    let held = scratch.run(&["inspect", "tickets"]).success().split_once("It may:").unwrap().1.to_owned();
    assert!(held.contains(&scratch.arg("files")) && held.contains("ask a model") && !held.contains("TZ"), "{held}");
    scratch.run(&["call", "--no-bundled", "list_tickets"]).success();
    assert_eq!(site.last().line, "GET /tickets?size=5 HTTP/1.1");
    assert_eq!(site.last().header("authorization"), ["Bearer hunter2"]);
}

#[test]
#[ignore = "needs tmux; .ci/run runs it"]
fn a_walk_that_is_declined_or_interrupted_changes_nothing() {
    for (answers, ending) in [(&[""][..], "Nothing was changed"), (&["y", "C-c"], "exit 130")] {
        let scratch = Scratch::new();
        scratch.install_as("tickets", "tracker").run(&["grant", "tracker", "--host", "a.test"]).success();
        let config = || fs::read_to_string(scratch.home().join("config.toml")).unwrap();
        let before = config();
        let mut terminal = Terminal::run(scratch.install_as("fetch", "tracker"), &["grant", "tracker"]);
        ["Approve this file?", "A host"].iter().zip(answers).for_each(|(question, key)| terminal.answer(question, key));
        assert_has(&terminal.wait_for(ending), &["new tool fetch", "reach a.test"]);
        assert_eq!(config(), before);
    }
}

#[test]
#[ignore = "needs tmux; .ci/run runs it"]
fn a_url_that_has_a_default_is_asked_for_and_can_be_kept() {
    for (answer, host) in [("", "tally.example"), ("https://own.test/api", "own.test")] {
        let scratch = Scratch::new();
        let mut terminal = Terminal::run(scratch.install("tally"), &["grant", "tally"]);
        terminal.answer("base_url (Enter for https://tally.example)", answer);
        terminal.answer("outside the sandbox", "y");
        terminal.answer("A folder or file", "");
        terminal.wait_for(&format!("Let it reach {host}?"));
    }
}
