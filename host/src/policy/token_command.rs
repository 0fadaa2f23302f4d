//! A command that prints a secret, such as `gcloud auth print-access-token`. Only the user can name one.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::process;
use crate::text::{one_line, shell_word, shorten};

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_OUTPUT_BYTES: u64 = 256 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TokenCommand {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// Set beside Cubby's own.
    pub variables: BTreeMap<String, String>,
}

impl TokenCommand {
    /// `words` are the program and its arguments.
    pub fn new(words: Vec<String>, variables: BTreeMap<String, String>) -> Result<Self> {
        let (program, arguments) = words.split_first().context("a `command` must name a program")?;
        Ok(Self { program: program.into(), arguments: arguments.into(), variables })
    }

    /// The same with the program's full path, since editors start Cubby with another PATH than a shell's.
    pub fn located(self) -> Result<Self> {
        let found = which::which(&self.program);
        let program = found.with_context(|| format!("cannot find the program {}", self.program.display()))?;
        Ok(Self { program: std::path::absolute(program)?, ..self })
    }

    /// Whether this is `asked`, but for having been located.
    pub fn stands_for(&self, asked: &Self) -> bool {
        let is_same_program = self.program.with_extension("").ends_with(asked.program.with_extension(""));
        is_same_program && self.arguments == asked.arguments && self.variables == asked.variables
    }

    /// The files that its arguments and variables name. One may be a script, or hold the secret.
    pub fn named_files(&self) -> Vec<PathBuf> {
        let after_equals = self.arguments.iter().filter_map(|argument| Some(argument.split_once('=')?.1));
        let words = self.arguments.iter().chain(self.variables.values()).map(String::as_str).chain(after_equals);
        // It runs in the home folder.
        let home = std::env::home_dir().unwrap_or_default();
        words.map(|word| home.join(word)).filter(|path| path.is_absolute() && path.is_file()).collect()
    }

    /// Windows adds only `.exe` to a bare name, and programs such as `gcloud` and `az` are `.cmd` files there.
    fn executable(&self) -> PathBuf {
        let is_bare_name = self.program.components().count() == 1;
        if cfg!(windows)
            && is_bare_name
            && let Ok(found) = which::which(&self.program)
        {
            return found;
        }
        self.program.clone()
    }

    /// What it prints. No error quotes that, or its arguments and variables, which may contain a credential too.
    pub async fn run(&self, more_variables: &[(&str, String)]) -> Result<String> {
        let mut command = process::windowless(self.executable());
        command.args(&self.arguments).envs(&self.variables).envs(more_variables.iter().cloned());
        // A project's folder could hold a script or a config of the same name as one that was approved.
        command.current_dir(std::env::home_dir().context("the home folder is unknown")?);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let program = self.program.display();
        let mut child = command.spawn().with_context(|| format!("cannot start {program}"))?;
        let ended = async { tokio::try_join!(read(child.stdout.take()), read(child.stderr.take()), child.wait()) };
        let Ok(ended) = tokio::time::timeout(TIMEOUT, ended).await else {
            bail!(
                "`{program}` did not finish within {} s. If it waits for a login, run it in a terminal",
                TIMEOUT.as_secs()
            );
        };
        let (output, errors, status) = ended?;
        let cause = errors.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it printed no error message");
        ensure!(status.success(), "`{program}` failed ({status}): {}", shorten(&one_line(cause), 300));
        Ok(output)
    }
}

async fn read(pipe: Option<impl AsyncRead + Unpin>) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).await?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// As a shell would take it.
impl fmt::Display for TokenCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in &self.variables {
            write!(f, "{}={} ", shell_word(name), shell_word(value))?;
        }
        write!(f, "{}", shell_word(&self.program.to_string_lossy()))?;
        for argument in &self.arguments {
            write!(f, " {}", shell_word(argument))?;
        }
        Ok(())
    }
}
