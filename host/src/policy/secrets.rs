//! Secrets that the host adds to a plugin's requests, and where their values are kept.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::{Allowed, HostPattern, Origin, TokenCommand};
use crate::model::Placement;

const MAX_SECRET_BYTES: u64 = 16 * 1024;
/// The last is set only for a temporary key.
const AWS_VARIABLES: [&str; 3] = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];

/// One entry of `secrets`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Written")]
pub struct SecretGrant {
    /// The only place that the secret is sent to.
    pub host: Origin,
    pub placement: Placement,
    pub source: SecretSource,
    /// The requests that carry it, of those that the plugin may send there.
    pub allow: Allowed,
}

impl SecretGrant {
    pub fn value(&self) -> Result<String> {
        self.accept(&self.source.text()?, &self.source)
    }

    /// The secret in `text`, if it can be sent this way. An error names `source`, and never quotes the text.
    pub fn accept(&self, text: &str, source: &dyn fmt::Display) -> Result<String> {
        ensure!(self.placement != Placement::Basic || text.contains(':'), "{source} must have the form user:password");
        match self.placement {
            Placement::Certificate => {
                let is_whole = text.contains("BEGIN CERTIFICATE") && text.contains("PRIVATE KEY");
                ensure!(is_whole, "{source} must contain both a certificate and its key, as PEM");
                trim(text, source)
            }
            Placement::Aws(_) => trim(text, source),
            _ => tidy(text, source),
        }
    }
}

impl fmt::Display for SecretGrant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sent to {} as {}, from {}{}", self.host, self.placement, self.source, self.allow)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    host: HostPattern,
    scheme: String,
    key: Option<String>,
    env: Option<String>,
    file: Option<PathBuf>,
    login: Option<PathBuf>,
    command: Option<Vec<String>>,
    #[serde(default)]
    command_env: BTreeMap<String, String>,
    kubeconfig: Option<Vec<PathBuf>>,
    context: Option<String>,
    #[serde(default)]
    allow: Allowed,
}

impl TryFrom<Written> for SecretGrant {
    type Error = anyhow::Error;

    fn try_from(written: Written) -> Result<Self> {
        let host = written.host.origin().context("a secret goes to exactly one host and port, with no wildcard")?;
        let command = written.command.map(|words| TokenCommand::new(words, written.command_env)).transpose()?;
        let has_kubeconfig_keys = written.kubeconfig.is_some() || written.context.is_some();
        if written.scheme == Placement::Kubeconfig.parts().0 {
            let login =
                written.kubeconfig.zip(written.context).filter(|_| written.env.is_none() && written.file.is_none());
            let (files, context) = login.context("the scheme \"kubeconfig\" takes `kubeconfig` and `context`")?;
            let source = SecretSource::Kubeconfig(KubeconfigLogin { files, context, command });
            return Ok(Self { host, placement: Placement::Kubeconfig, source, allow: written.allow });
        }
        ensure!(!has_kubeconfig_keys, "`kubeconfig` and `context` need the scheme \"kubeconfig\"");
        let placement = Placement::new(&written.scheme, written.key.as_deref())?;
        let source = match (written.env, written.file, command, written.login) {
            (Some(name), None, None, None) => SecretSource::variable(&name)?,
            (None, Some(path), None, None) => SecretSource::File(path),
            (None, None, Some(command), None) => SecretSource::Command(command),
            (None, None, None, Some(path)) => SecretSource::Login(path),
            (None, None, None, None) if matches!(placement, Placement::Aws(_)) => SecretSource::AwsVariables,
            _ => bail!(
                "a secret takes either `env`, the name of a variable, `file`, the path of a private file, `command` or `login`"
            ),
        };
        Ok(Self { host, placement, source, allow: written.allow })
    }
}

/// Where a secret's value is kept. The config never holds the value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SecretSource {
    Env(String),
    File(PathBuf),
    Command(TokenCommand),
    /// The file in which `cubby login` stored tokens.
    Login(PathBuf),
    AwsVariables,
    Kubeconfig(KubeconfigLogin),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KubeconfigLogin {
    pub files: Vec<PathBuf>,
    pub context: String,
    /// The context's token command, as the user approved it.
    pub command: Option<TokenCommand>,
}

impl SecretSource {
    /// Refuses what cannot be a variable's name without quoting it, since it may be the secret itself.
    pub fn variable(name: &str) -> Result<Self> {
        let valid = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        ensure!(valid, "a secret's `env` is the name of a variable, such as API_TOKEN, and not its value");
        Ok(Self::Env(name.into()))
    }

    /// The value, without the white space around it. No error quotes it.
    pub fn read(&self) -> Result<String> {
        tidy(&self.text()?, self)
    }

    fn text(&self) -> Result<String> {
        match self {
            Self::Env(name) => std::env::var_os(name)
                .with_context(|| format!("{self} is not set in Cubby's environment"))?
                .into_string()
                .map_err(|_| anyhow!("{self} is not UTF-8 text")),
            Self::File(path) => read_private(path).map_err(|cause| anyhow!("cannot use {self}: {cause}")),
            Self::AwsVariables => {
                let [id, key, token] = AWS_VARIABLES.map(|name| Self::Env(name.into()).read());
                Ok(format!("{}:{}:{}", id?, key?, token.unwrap_or_default()))
            }
            Self::Command(_) | Self::Kubeconfig(_) | Self::Login(_) => bail!("{self} is read only for a request"),
        }
    }

    pub fn variables(&self) -> Vec<&str> {
        match self {
            Self::Env(name) => vec![name],
            Self::AwsVariables => AWS_VARIABLES.into(),
            _ => Vec::new(),
        }
    }

    /// Whether the secret is unusable without this one of its variables.
    pub fn requires(&self, variable: &str) -> bool {
        *self != Self::AwsVariables || AWS_VARIABLES.last() != Some(&variable)
    }

    pub fn files(&self) -> &[PathBuf] {
        match self {
            Self::File(file) | Self::Login(file) => std::slice::from_ref(file),
            Self::Kubeconfig(login) => &login.files,
            _ => &[],
        }
    }

    pub fn files_mut(&mut self) -> &mut [PathBuf] {
        match self {
            Self::File(file) | Self::Login(file) => std::slice::from_mut(file),
            Self::Kubeconfig(login) => &mut login.files,
            _ => &mut [],
        }
    }

    pub fn login_file(&self) -> Option<&Path> {
        match self {
            Self::Login(file) => Some(file),
            _ => None,
        }
    }

    pub fn command(&self) -> Option<&TokenCommand> {
        match self {
            Self::Command(command) => Some(command),
            Self::Kubeconfig(login) => login.command.as_ref(),
            _ => None,
        }
    }
}

impl fmt::Display for SecretSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Env(name) => write!(f, "the variable {name}"),
            Self::File(path) => write!(f, "the file {}", path.display()),
            Self::Command(command) => write!(f, "the output of `{command}`"),
            Self::Login(_) => f.write_str("an OAuth login"),
            Self::AwsVariables => write!(f, "the variables {}", AWS_VARIABLES.join(", ")),
            Self::Kubeconfig(KubeconfigLogin { files, context, command }) => {
                let files: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
                write!(f, "the context {context} in {}", files.join(", "))?;
                command.as_ref().map_or(Ok(()), |command| write!(f, " by running `{command}`"))
            }
        }
    }
}

fn tidy(text: &str, source: &dyn fmt::Display) -> Result<String> {
    let value = trim(text, source)?;
    ensure!(!value.contains(char::is_control), "{source} must contain only the secret, on one line");
    Ok(value)
}

fn trim(text: &str, source: &dyn fmt::Display) -> Result<String> {
    let value = text.trim_start_matches('\u{feff}').trim();
    ensure!(!value.is_empty(), "{source} is empty");
    ensure!(value.len() as u64 <= MAX_SECRET_BYTES, "{source} is longer than {MAX_SECRET_BYTES} bytes");
    Ok(value.into())
}

/// Opens a regular file that no other user has access to.
pub fn open_private(path: &Path) -> io::Result<File> {
    // Opening a FIFO would block.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let file = File::open(path)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        if file.metadata()?.permissions().mode() & 0o077 != 0 {
            return Err(io::Error::other("other users have access to it; make it private with `chmod 600`"));
        }
    }
    Ok(file)
}

fn read_private(path: &Path) -> Result<String> {
    let mut text = String::new();
    open_private(path)?.take(2 * MAX_SECRET_BYTES).read_to_string(&mut text)?;
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_in_a_grant_is_named() {
        for (fields, cause) in [
            ("host = '*.example.com'\nscheme = 'bearer'\nenv = 'A'", "exactly one host"),
            ("host = 'example.com'\nscheme = 'bearer'", "either `env`"),
            ("host = 'example.com'\nscheme = 'bearer'\nenv = 'A'\nfile = 'a'", "either `env`"),
            ("host = 'example.com'\nscheme = 'header'\nenv = 'A'", "needs a `key`"),
            ("host = 'example.com'\nscheme = 'header'\nkey = 'Host'\nenv = 'A'", "not a header that can"),
            ("host = 'example.com'\nscheme = 'digest'\nenv = 'A'", "bearer, basic, header or query"),
            ("host = 'example.com'\nscheme = 'basic'\nenv = 'ann:hunter2'", "not its value"),
            ("host = 'example.com'\nscheme = 'basic'\nvalue = 'x'", "unknown field `value`"),
        ] {
            let error = toml_edit::de::from_str::<SecretGrant>(fields).unwrap_err();
            assert!(error.message().contains(cause), "{fields}: {error}");
        }
    }

    #[test]
    fn a_file_is_read_as_editors_save_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let source = SecretSource::File(file.path().into());
        for text in ["hunter2", "hunter2\n", "\u{feff}hunter2\r\n\r\n"] {
            fs::write(file.path(), text).unwrap();
            assert_eq!(source.read().unwrap(), "hunter2");
        }
        for (text, cause) in [("\n", "is empty"), ("hunter2\nmore", "on one line")] {
            fs::write(file.path(), text).unwrap();
            let error = format!("{:#}", source.read().unwrap_err());
            assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
        }
    }
}
