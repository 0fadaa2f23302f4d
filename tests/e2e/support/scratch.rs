use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::{Client, fixture, repo};

/// A user's machine: a home folder with Cubby's own folder in it, and room for files beside it.
pub struct Scratch {
    root: PathBuf,
    _folder: TempDir,
}

pub struct Ran {
    pub ok: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Its stdout, given that it succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert!(self.ok, "the command failed:\n{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Its stderr, given that it failed.
    #[track_caller]
    pub fn failure(self) -> String {
        assert!(!self.ok, "the command succeeded:\n{}{}", self.stdout, self.stderr);
        self.stderr
    }

    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { ok: output.status.success(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Scratch {
    /// Shares one compile cache with the other tests.
    pub fn new() -> Self {
        let scratch = Self::with_own_cache();
        #[cfg(unix)]
        {
            let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cubby-cache");
            fs::create_dir_all(&shared).unwrap();
            std::os::unix::fs::symlink(shared, scratch.home().join("cache")).unwrap();
        }
        scratch
    }

    pub fn with_own_cache() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let scratch = Self { root: dunce::canonicalize(folder.path()).unwrap(), _folder: folder };
        fs::create_dir_all(scratch.plugins()).unwrap();
        scratch
    }

    /// A path outside Cubby's folder, so it can be granted.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// The same, for a command line.
    pub fn arg(&self, relative: &str) -> String {
        self.path(relative).to_str().unwrap().to_owned()
    }

    /// `$HOME`.
    pub fn user(&self) -> PathBuf {
        self.path("user")
    }

    /// `$CUBBY_HOME`.
    pub fn home(&self) -> PathBuf {
        self.user().join(".cubby")
    }

    pub fn plugins(&self) -> PathBuf {
        self.home().join("plugins")
    }

    /// Writes a file, and any folders above it.
    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Replaces config.toml, in one step so that a running server never sees half of it.
    pub fn config(&self, text: &str) -> &Self {
        fs::rename(self.write("user/config.new", text), self.home().join("config.toml")).unwrap();
        self
    }

    /// Drops a fixture into the plugins folder.
    pub fn install(&self, name: &str) -> &Self {
        self.install_as(name, name)
    }

    pub fn install_as(&self, fixture_name: &str, name: &str) -> &Self {
        fs::copy(fixture(fixture_name), self.plugins().join(format!("{name}.wasm"))).unwrap();
        self
    }

    /// `cubby ARGUMENTS`, in the scratch folder and in UTC.
    pub fn command(&self, arguments: &[&str]) -> Command {
        self.prepare(Command::new(env!("CARGO_BIN_EXE_cubby")), arguments)
    }

    /// The same, after a line of shell such as `ulimit -f 100`.
    #[cfg(unix)]
    pub fn command_under(&self, shell: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &format!(r#"{shell}; exec "$0" "$@""#), env!("CARGO_BIN_EXE_cubby")]);
        self.prepare(command, arguments)
    }

    fn prepare(&self, mut command: Command, arguments: &[&str]) -> Command {
        command.args(arguments).current_dir(&self.root).stdin(Stdio::null());
        command
            .env("CUBBY_HOME", self.home())
            .env("HOME", self.user())
            .env("USERPROFILE", self.user())
            .env("TZ", "UTC");
        // Most of these lead to the real user's clients.
        for name in ["XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "CUBBY_LOG"] {
            command.env_remove(name);
        }
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().to_lowercase().starts_with("npm_") {
                command.env_remove(name);
            }
        }
        command.env("NPM_CONFIG_GLOBALCONFIG", repo("tests/fixtures/npm/global-npmrc"));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    /// `cubby serve FLAGS`, past the handshake and with every plugin loaded.
    pub fn serve(&self, flags: &[&str]) -> Client {
        Client::connect(self.command(&["serve"]).args(flags))
    }
}
