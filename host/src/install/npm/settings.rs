//! The user's own npm settings: variables, then `~/.npmrc`, then the global file. A project's are never read.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::{SignedDuration, Timestamp, civil};
use url::Url;

use super::npmrc;
use crate::paths;

pub const PUBLIC_REGISTRY: &str = "https://registry.npmjs.org/";
const VARIABLE_PREFIX: &str = "npm_config_";

#[derive(Default)]
pub struct Settings {
    values: BTreeMap<String, String>,
    /// Whether `npm_config_*` variables were set and passed over.
    pub ignored_variables: bool,
}

impl Settings {
    pub fn load() -> Result<Self> {
        let mut settings = Self { values: from_variables(), ignored_variables: false };
        // npm, pnpm and yarn export a project's settings to what they start, and nothing tells those from the user's.
        if env::var_os("npm_execpath").is_some() {
            settings.ignored_variables = !settings.values.is_empty();
            settings.values.clear();
        }
        let user_file = settings.path("userconfig")?.or_else(|| Some(env::home_dir()?.join(".npmrc")));
        settings.add_file(user_file)?;
        let prefix = settings.path("prefix")?.or_else(default_prefix);
        let global_file = settings.path("globalconfig")?.or_else(|| Some(prefix?.join("etc").join("npmrc")));
        settings.add_file(global_file)?;
        Ok(settings)
    }

    /// What is set already stays.
    fn add_file(&mut self, file: Option<PathBuf>) -> Result<()> {
        let Some(file) = file else { return Ok(()) };
        let bytes = match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            bytes => bytes.with_context(|| format!("cannot read your npm settings in {}", file.display()))?,
        };
        for (key, value) in npmrc::parse(&String::from_utf8_lossy(&bytes), |name| env::var(name).ok()) {
            self.values.entry(key).or_insert(value);
        }
        Ok(())
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str).filter(|value| !matches!(*value, "" | "null" | "false"))
    }

    pub fn path(&self, key: &str) -> Result<Option<PathBuf>> {
        let path = self.get(key).map(|path| paths::from_command_line(Path::new(path)));
        path.transpose().with_context(|| format!("cannot use the npm setting {key}"))
    }

    /// The registry that has this package. Its path ends in a slash.
    pub fn registry(&self, package: &str) -> Result<Url> {
        let scoped = package.split_once('/').map(|(scope, _)| format!("{scope}:registry"));
        let key = scoped.as_deref().filter(|key| self.get(key).is_some()).unwrap_or("registry");
        let text = self.get(key).unwrap_or(PUBLIC_REGISTRY);
        let url = Url::parse(&format!("{}/", text.trim_end_matches('/'))).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https") && !text.contains("${"));
        url.with_context(|| format!("the npm setting {key} is not an https:// URL, or uses a variable that is not set"))
    }

    /// The `Authorization` header of the longest `//host/path/:` key that the URL starts with.
    pub fn login(&self, url: &Url) -> Result<Option<String>> {
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let host = format!("//{}{port}", url.host_str().unwrap_or_default());
        let mut path = url.path();
        loop {
            if let Some(login) = self.login_under(&format!("{host}{path}"))? {
                return Ok(Some(login));
            }
            path = match path.strip_suffix('/') {
                Some(shorter) => shorter,
                None if path.is_empty() => return Ok(None),
                None => path.trim_end_matches(|character| character != '/'),
            };
        }
    }

    fn login_under(&self, prefix: &str) -> Result<Option<String>> {
        let get = |name: &str| self.get(&format!("{prefix}:{name}"));
        if let Some(token) = get("_authToken") {
            return Ok(Some(format!("Bearer {token}")));
        }
        if let Some(pair) = get("_auth") {
            return Ok(Some(format!("Basic {pair}")));
        }
        let (Some(user), Some(password)) = (get("username"), get("_password")) else { return Ok(None) };
        let Ok(password) = BASE64_STANDARD.decode(password) else {
            bail!("the npm setting {prefix}:_password is not in base64, or uses a variable that is not set");
        };
        Ok(Some(format!("Basic {}", BASE64_STANDARD.encode([user.as_bytes(), b":", &password].concat()))))
    }

    /// Versions that were published after this are not to be installed.
    pub fn cutoff(&self) -> Result<Option<Timestamp>> {
        if let Some(text) = self.get("before") {
            let day = || text.parse::<civil::DateTime>()?.in_tz("UTC").map(|time| time.timestamp());
            let time = text.parse().or_else(|_| day());
            return time.map(Some).context("the npm setting `before` is not a date such as 2026-01-31");
        }
        let Some(text) = self.get("min-release-age") else { return Ok(None) };
        let age = text.parse().ok().and_then(|days: f64| SignedDuration::try_from_secs_f64(days * 86_400.0).ok());
        let time = age.and_then(|age| Timestamp::now().checked_sub(age).ok());
        time.map(Some).context("the npm setting min-release-age is not a number of days")
    }
}

fn from_variables() -> BTreeMap<String, String> {
    // Sorted, so that the lower-case spelling wins on every system.
    let variables: BTreeMap<_, _> = env::vars_os().collect();
    let mut values = BTreeMap::new();
    for (name, value) in &variables {
        if let Some((prefix, key)) = name.to_str().and_then(|name| name.split_at_checked(VARIABLE_PREFIX.len()))
            && prefix.eq_ignore_ascii_case(VARIABLE_PREFIX)
            && let Some(value) = value.to_str().filter(|value| !value.is_empty())
        {
            let key = if key.starts_with("//") { key.to_owned() } else { key.replace('_', "-").to_lowercase() };
            values.insert(key, value.to_owned());
        }
    }
    values
}

/// Where npm would be installed, if Node is.
fn default_prefix() -> Option<PathBuf> {
    if let Some(prefix) = env::var_os("PREFIX").map(PathBuf::from).filter(|prefix| prefix.is_absolute()) {
        return Some(prefix);
    }
    if cfg!(windows) {
        return Some(PathBuf::from(env::var_os("APPDATA")?).join("npm"));
    }
    // npm puts a project's own programs on the `PATH`.
    let is_the_systems = |node: &PathBuf| node.is_absolute() && node.iter().all(|part| part != "node_modules");
    let folders = env::var_os("PATH")?;
    let node = env::split_paths(&folders).map(|folder| folder.join("node"));
    let node = node.filter(is_the_systems).find(|node| node.is_file())?;
    Some(paths::real(&node).parent()?.parent()?.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_goes_only_to_its_own_host_port_and_path() {
        let text = "//a.example/:_authToken=wide\n//a.example/team:_auth=dTpw\n\
                    //b.example:8443/npm/:username=u\n//b.example:8443/npm/:_password=cA==\n_authToken=bare";
        let settings = Settings { values: npmrc::parse(text, |_| None), ..Settings::default() };
        for (url, login) in [
            ("https://a.example/x/-/x.tgz", Some("Bearer wide")),
            ("https://a.example/team/x", Some("Basic dTpw")),
            ("https://a.example/teams/x", Some("Bearer wide")),
            ("https://b.example:8443/npm/x", Some("Basic dTpw")),
            ("https://b.example:8443/other/x", None),
            ("https://b.example/npm/x", None),
            ("https://a.example.example/x", None),
        ] {
            assert_eq!(settings.login(&url.parse().unwrap()).unwrap().as_deref(), login, "{url}");
        }
    }
}
