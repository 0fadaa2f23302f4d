//! Which binary `cubby install` names, wherever it was run from.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::install::{CURSOR, data, text};
use crate::support::{Ran, Scratch, assert_has};

/// A folder outside Cargo's `target`, with a binary that can be linked to any place in it.
struct Machine {
    scratch: Scratch,
}

impl Machine {
    fn new() -> Self {
        let scratch = Scratch::new();
        // Another test's fork could inherit a file that this process is writing, and Linux would then refuse to run it.
        Ran::of(Command::new("cp").arg(env!("CARGO_BIN_EXE_cubby")).arg(scratch.path("original"))).success();
        Self { scratch }
    }

    fn place(&self, folder: &str) -> PathBuf {
        let binary = self.scratch.path(folder).join("cubby");
        fs::create_dir_all(binary.parent().unwrap()).unwrap();
        fs::hard_link(self.scratch.path("original"), &binary).unwrap();
        binary
    }

    fn copy(&self) -> PathBuf {
        self.scratch.home().join("bin/cubby")
    }

    /// `BINARY install cursor FLAGS` after a line of shell, with `on_path` as the only folder on `PATH`.
    fn install(&self, shell: &str, binary: &Path, on_path: &Path, flags: &[&str]) -> Ran {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &format!(r#"{shell}; exec "$0" install cursor "$@""#)]).arg(binary).args(flags);
        command.env_clear().env("HOME", self.scratch.user()).env("TMPDIR", self.scratch.path("tmp"));
        Ran::of(command.env("PATH", on_path).env("SHELL", "/bin/zsh"))
    }
}

const NO_PATH: &str = "/nonexistent";

#[test]
fn only_a_binary_that_is_on_the_path_and_will_last_is_named_in_place() {
    let machine = Machine::new();
    let preview = |binary: &Path, on_path: &Path| machine.install(":", binary, on_path, &["--dry-run"]).success();
    let command = |path: &Path| format!("\"command\": {}", json!(path));
    for marker in ["cache/CACHEDIR.TAG", "venv/pyvenv.cfg", "conda/conda-meta/history"] {
        machine.scratch.write(marker, "");
    }
    for folder in ["cache/a/bin", "venv/bin", "conda/bin", "shop/node_modules/a/bin", "tmp/a"] {
        let binary = machine.place(folder);
        assert_has(&preview(&binary, binary.parent().unwrap()), &[&command(&machine.copy()), "would be copied"]);
    }

    let lasting = machine.place("cellar/1.0");
    assert_has(&preview(&lasting, Path::new(NO_PATH)), &[&command(&machine.copy())]);
    assert_has(&preview(&lasting, lasting.parent().unwrap()), &[&command(&lasting)]);
    let links = machine.scratch.path("links");
    fs::create_dir(&links).unwrap();
    symlink(&lasting, links.join("cubby")).unwrap();
    assert_has(&preview(&lasting, &links), &[&command(&links.join("cubby"))]);
    assert!(!machine.copy().exists());
}

#[test]
fn the_copy_outlives_its_source_is_upgraded_and_cannot_be_granted() {
    let machine = Machine::new();
    let (scratch, copy) = (&machine.scratch, machine.copy());
    let binary = machine.place("downloads");
    let install = || machine.install(":", &binary, Path::new(NO_PATH), &[]).success();
    let export = format!("export PATH={}:\"$PATH\"", copy.parent().unwrap().display());
    assert_has(&install(), &["Copied Cubby", &format!("{} doctor", copy.display()), "~/.zshrc", &export]);
    assert_eq!(data(scratch, CURSOR)["mcpServers"]["cubby"]["command"], json!(copy));
    assert_has(&install(), &["Nothing changed"]);

    fs::set_permissions(&copy, fs::Permissions::from_mode(0o644)).unwrap();
    assert_has(&install(), &["Replaced"]);
    fs::write(&copy, "an older version").unwrap();
    assert_has(&install(), &["Replaced", "Restart Cursor"]);
    fs::remove_dir_all(scratch.path("downloads")).unwrap();
    assert_has(&machine.install(":", &copy, Path::new(NO_PATH), &[]).success(), &["Nothing changed"]);

    scratch.install("rogue");
    for path in [&copy, copy.parent().unwrap()] {
        let refusal = scratch.run(&["grant", "rogue", "--write", path.to_str().unwrap()]).failure();
        assert_has(&refusal, &["overlaps"]);
    }
}

#[test]
fn a_copy_that_fails_leaves_the_config_and_the_old_copy_alone() {
    let machine = Machine::new();
    let scratch = &machine.scratch;
    let binary = machine.place("downloads");
    scratch.write(CURSOR, "{}");

    let obstacle = scratch.write("user/.cubby/bin", "");
    let refusal = machine.install(":", &binary, Path::new(NO_PATH), &[]).failure();
    assert_has(&refusal, &["cannot copy Cubby", "must be a folder", "CUBBY_HOME"]);
    fs::remove_file(&obstacle).unwrap();

    scratch.write("user/.cubby/bin/cubby", "an older version");
    let refusal = machine.install("trap '' XFSZ; ulimit -f 100", &binary, Path::new(NO_PATH), &[]).failure();
    assert_has(&refusal, &["cannot copy Cubby", "MiB", "ulimit -f"]);
    assert_eq!(fs::read_dir(obstacle).unwrap().count(), 1);
    assert_eq!(text(scratch, "user/.cubby/bin/cubby"), "an older version");
    assert_eq!(text(scratch, CURSOR), "{}");
}
