//! Commands that plugins declare, tried with the fixture `lines`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use crate::audit::records;
use crate::support::{PATIENCE, Ran, Scratch, assert_has, eventually, fixture};

pub fn with_lines() -> Scratch {
    let scratch = Scratch::new();
    scratch.install("lines").run(&["grant", "lines", "--approve"]).success();
    scratch
}

/// A command that is fed through a pipe and read line by line, with a temporary folder of its own.
pub struct Running {
    pub child: Child,
    lines: Receiver<String>,
}

impl Running {
    pub fn start(scratch: &Scratch, arguments: &[&str]) -> Self {
        let mut child = piped(scratch, arguments).spawn().unwrap();
        let (sender, lines) = channel();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        std::thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines }
    }

    pub fn send(&mut self, text: &str) {
        self.child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn line(&self) -> String {
        self.lines.recv_timeout(PATIENCE).unwrap()
    }

    /// Ends its input, and gives its status, the lines not yet read, and its stderr.
    pub fn finish(&mut self) -> (Option<i32>, Vec<String>, String) {
        self.child.stdin = None;
        eventually("the command ends", || self.child.try_wait().unwrap().is_some());
        let stderr = std::io::read_to_string(self.child.stderr.take().unwrap()).unwrap();
        (self.child.wait().unwrap().code(), self.lines.iter().collect(), stderr)
    }

    #[cfg(unix)]
    pub fn interrupt(&self) {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn piped(scratch: &Scratch, arguments: &[&str]) -> Command {
    fs::create_dir_all(scratch.path("tmp")).unwrap();
    let mut command = scratch.command(arguments);
    command.env("TMPDIR", scratch.path("tmp")).env("TMP", scratch.path("tmp"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn copies(scratch: &Scratch) -> Vec<std::path::PathBuf> {
    fs::read_dir(scratch.path("tmp")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_command_is_offered_only_while_its_file_is_pinned() {
    let scratch = Scratch::new();
    scratch.install("lines");
    assert_has(&scratch.run(&["lines"]).failure(), &["unrecognized subcommand"]);
    scratch.run(&["grant", "lines", "--approve"]).success();
    assert_has(&scratch.run(&["--help"]).success(), &["\n  lines ", "Show the lines of files\\u{1b}[2J"]);
    assert_has(&scratch.run(&["linse"]).failure(), &["similar subcommand", "'lines'"]);
    assert_has(&scratch.run(&["serv"]).failure(), &["similar subcommand", "'serve'"]);
    scratch.config(&format!("[plugins.lines]\nsha256 = '{}'", "0".repeat(64)));
    assert_has(&scratch.run(&["lines"]).failure(), &["unrecognized subcommand"]);
    scratch.config("not a config");
    assert_has(&scratch.run(&["--help"]).success(), &["Commands:"]);
}

#[test]
fn help_inspect_and_the_diff_show_the_declaration() {
    let scratch = with_lines();
    let help = scratch.run(&["lines", "--help"]).success();
    assert_has(
        &help,
        &["[PATH]...", "--from <N>", "How many lines to pass over", "--follow", "  cubby lines notes.txt"],
    );
    assert_eq!(scratch.run(&["help", "lines"]).success(), help);
    assert_has(
        &scratch.run(&["inspect", "lines"]).success(),
        &[
            "cubby lines [PATH | -]...",
            "--word sets words and calls echo_flags",
            "The command broken: the plugin has no",
        ],
    );
    let script = scratch.run(&["completions", "zsh"]).success();
    assert!(script.contains("--sum") && !script.contains("(sums)"));

    scratch.install_as("echo", "notes").run(&["grant", "notes", "--approve"]).success();
    assert_has(&scratch.install_as("lines", "notes").run(&["inspect", "notes"]).success(), &["+ new command lines: "]);
}

#[test]
fn no_command_shadows_another() {
    let scratch = with_lines();
    assert_has(&scratch.run(&["list", "--no-bundled"]).success(), &["Tools:"]);
    scratch.run(&["lines_list"]).success();
    scratch.install_as("lines", "rows").run(&["grant", "rows", "--approve"]).success();
    assert_has(&scratch.run(&["lines"]).failure(), &["`cubby lines_lines` or `cubby rows_lines`"]);
    assert_has(&scratch.run(&["rows_lines", "--help"]).success(), &["comes from the plugin rows"]);
}

#[test]
fn the_config_and_the_folder_can_be_named() {
    let scratch = Scratch::new();
    scratch.write("team/lines.wasm", fs::read(fixture("lines")).unwrap());
    scratch.write("team.toml", "[plugins.lines]\nprefix = 'my_'\nhide = ['show_lines']");
    scratch.write("a.txt", "one\n");
    let run = |words: &[&str]| scratch.run(&[words, &["--config=team.toml", "--plugins", "team"]].concat()).success();
    run(&["grant", "lines", "--approve"]);
    assert_eq!(run(&["lines", "a.txt"]), "> one\n");
}

#[test]
fn flags_become_typed_arguments_of_the_tool_that_they_select() {
    let scratch = with_lines();
    let line = "lines --word a,b --word c --sum f(a,b) --sum g --size x=1 --size y=2 --loud --text 7";
    let echoed: Value = serde_json::from_str(&scratch.run(&line.split(' ').collect::<Vec<_>>()).success()).unwrap();
    assert_eq!(echoed, json!([["a", "b", "c"], ["f(a,b)", "g"], {"x": 1, "y": 2}, true, "7", "lines", true]));
    for (line, status, error) in [
        ("--word a --from 1", 2, "--from cannot be used with --word"),
        ("--word a --grants", 2, "--grants cannot be used with --word"),
        ("--word a --follow", 2, "--follow cannot be used with --word"),
        ("--loud", 2, "--loud works only with --word or --sum"),
        ("--word a --size x", 2, "KEY=VALUE"),
        ("--word a --size x=1 --size x=2", 2, "twice"),
        ("--form 1", 2, "'--from'"),
        ("--from many", 1, "--from: expected"),
        ("nowhere", 1, "nowhere does not exist"),
    ] {
        let output = scratch.command(&["lines"]).args(line.split(' ')).output().unwrap();
        assert_has(&String::from_utf8_lossy(&output.stderr), &[error]);
        assert_eq!(output.status.code(), Some(status), "{line}");
    }
}

#[test]
fn a_typed_path_is_all_that_is_granted_and_only_for_reading_in_that_run() {
    let scratch = with_lines();
    let (kept, typed) = (scratch.write("kept.txt", ""), scratch.write("typed.txt", ""));
    scratch.run(&["grant", "lines", "--write", "kept.txt"]).success();
    assert_eq!(scratch.run(&["lines", "--grants", "typed.txt"]).success(), format!("ro {}\n", typed.display()));
    assert_eq!(scratch.run(&["lines", "--grants"]).success(), format!("rw {}\n", kept.display()));
    assert_has(&scratch.run(&["lines", "user/.cubby/config.toml"]).failure(), &["cannot grant", "Cubby's own folder"]);
}

#[test]
fn styles_become_colour_only_when_wanted_and_never_reach_a_client() {
    let scratch = with_lines();
    scratch.write("a.txt", "\u{1b}[31mred\n");
    let plain = scratch.run(&["lines", "a.txt"]);
    assert_eq!((&*plain.stdout, &*plain.stderr), ("> \u{fffd}[31mred\n", "Lines are shown whole.\n"));
    assert_eq!(scratch.run(&["lines", "a.txt", "--color=always"]).success(), "\u{1b}[31m>\u{1b}[0m \u{fffd}[31mred\n");
    let printed = scratch.run(&["lines", "a.txt", "--json", "--color=always"]).success();
    assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), json!({"lines": ["\u{1b}[31mred"]}));

    let result = scratch.serve(&["--no-bundled", "--read", "lines=a.txt"]).call("show_lines", json!({}));
    assert_eq!(result["content"][0], json!({"type": "text", "text": "> \u{1b}[31mred\n"}));
    assert!(!result.to_string().contains("skip"), "{result}");
}

#[test]
fn standard_input_is_copied_within_a_limit_and_the_copy_is_deleted() {
    let scratch = with_lines();
    let run = |input: &str, flags: &[&str]| {
        let input = fs::File::open(scratch.write("input", input)).unwrap();
        Ran::of(piped(&scratch, &["lines", "-"]).args(flags).stdin(input))
    };
    assert_eq!(run("one\ntwo\n", &["--from", "1"]).success(), "> two\n");
    assert!(run("", &["--grants"]).success().ends_with("stdin\n"));
    assert_has(&run(&"a\n".repeat(1 << 20), &["--max-input", "1MiB"]).failure(), &["larger than 1 MiB", "--max-input"]);
    assert!(copies(&scratch).is_empty());
}

#[cfg(unix)]
#[test]
fn a_path_that_is_a_pipe_is_copied_too() {
    let scratch = with_lines();
    let mut shell = scratch.command_under("mkfifo queue; (echo one >queue) & :", &["lines", "queue"]);
    assert_eq!(Ran::of(&mut shell).success(), "> one\n");
}

#[test]
fn following_a_pipe_gives_each_line_once_and_makes_few_records() {
    let scratch = with_lines();
    let mut running = Running::start(&scratch, &["lines", "-", "--follow"]);
    running.send("first\n");
    assert_eq!(running.line(), "> first");
    running.send(&(0..1000).map(|number| format!("{number}\n")).collect::<String>());
    let expected = (0..1000).map(|number| format!("> {number}")).collect();
    assert_eq!(running.finish(), (Some(0), expected, "Lines are shown whole.\n".into()));
    let calls = records(&scratch, &["--event", "call"]);
    assert_eq!(calls.iter().map(|call| &call["action"]).collect::<Vec<_>>(), ["tool", "follow"]);
    assert!(copies(&scratch).is_empty());
}

#[test]
fn following_outlasts_a_pipe_while_the_plugin_holds_something_back() {
    let scratch = with_lines();
    let mut running = Running::start(&scratch, &["lines", "-", "--follow"]);
    running.send("one\ntwo");
    let (status, lines, _) = running.finish();
    assert_eq!((status, lines), (Some(0), vec!["> one".into(), "> two".into()]));
}

#[cfg(unix)]
#[test]
fn the_copy_is_private_and_an_interruption_deletes_it() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = with_lines();
    let mut running = Running::start(&scratch, &["lines", "-", "--follow", "--json"]);
    running.send("one\n");
    assert_eq!(running.line(), r#"{"lines":["one"]}"#);
    let folder = copies(&scratch).remove(0);
    let modes = [folder.join("stdin"), folder].map(|path| fs::metadata(path).unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o600, 0o700]);
    running.interrupt();
    eventually("the command ends", || running.child.try_wait().unwrap().is_some());
    assert_eq!(running.finish().0, Some(130));
    assert!(copies(&scratch).is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn following_ends_quietly_when_the_reader_leaves_though_nothing_is_new() {
    let scratch = with_lines();
    scratch.write("a.txt", "one\n");
    let mut child = piped(&scratch, &["lines", "a.txt", "--follow"]).spawn().unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "> one");
    eventually("the command ends", || child.try_wait().unwrap().is_some());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b"Lines are shown whole.\n"[..]));
}
