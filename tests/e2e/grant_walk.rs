//! `cubby grant` with no flag, on a real terminal.
#![cfg(unix)]

use std::fs;
use std::process::Command;

use crate::support::{Ran, Scratch, Site, assert_has, eventually};

/// A tmux server of its own, which runs one command.
struct Terminal<'a> {
    scratch: &'a Scratch,
    /// How much of the screen has been answered.
    answered: usize,
}

impl<'a> Terminal<'a> {
    fn run(scratch: &'a Scratch, arguments: &[&str]) -> Self {
        let (terminal, cubby) = (Self { scratch, answered: 0 }, scratch.command(arguments));
        let mut tmux = terminal.tmux(&["-f", "/dev/null", "new-session", "-d", "-x", "200", "-y", "200"]);
        tmux.args(["sh", "-c", "trap : INT; \"$@\"; echo \"exit $?\"; cat", "sh"]);
        tmux.arg(cubby.get_program()).args(cubby.get_args()).current_dir(scratch.path(""));
        Ran::of(tmux.envs(cubby.get_envs().filter_map(|(name, value)| Some((name, value?))))).success();
        terminal
    }

    fn tmux(&self, arguments: &[&str]) -> Command {
        let mut tmux = Command::new("tmux");
        tmux.arg("-S").arg(self.scratch.path("tmux")).args(arguments).env_remove("TMUX");
        tmux
    }

    /// Gives the screen, once `text` is on it below the last answer.
    #[track_caller]
    fn wait_for(&mut self, text: &str) -> String {
        let mut screen = String::new();
        eventually(&format!("the terminal shows {text:?}"), || {
            screen = Ran::of(&mut self.tmux(&["capture-pane", "-p"])).success().trim_end().to_owned();
            screen.get(self.answered..).is_some_and(|new| new.contains(text))
        });
        self.answered = screen.len();
        screen
    }

    #[track_caller]
    fn answer(&mut self, question: &str, answer: &str) {
        self.wait_for(question);
        Ran::of(&mut self.tmux(&["send-keys", answer, "Enter"])).success();
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        _ = self.tmux(&["kill-server"]).output();
    }
}

#[test]
#[ignore = "needs tmux; .ci/run runs it"]
fn the_walk_sets_up_a_plugin_and_never_shows_its_secret() {
    let (scratch, site) = (Scratch::new(), Site::start());
    scratch.install("tickets").write("files/a.txt", "");
    let mut terminal = Terminal::run(&scratch, &["grant", "tickets"]);
    for (question, answer) in [
        ("base_url:", ""),
        ("It is required", &site.origin()),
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
