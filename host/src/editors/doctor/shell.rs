//! The user's environment variables, and which of them a client has and passes on.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;

use crate::editors::clients::Environment;

pub type Variables = BTreeMap<OsString, OsString>;

/// The basic variables, which every client passes on.
const BASIC: &[&str] = if cfg!(windows) {
    &[
        "APPDATA",
        "COMSPEC",
        "HOMEDRIVE",
        "HOMEPATH",
        "LOCALAPPDATA",
        "PATH",
        "PATHEXT",
        "PROGRAMFILES",
        "SYSTEMDRIVE",
        "SYSTEMROOT",
        "TEMP",
        "TMP",
        "USERNAME",
        "USERPROFILE",
    ]
} else {
    &["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"]
};

const MACOS_DESKTOP_PATH: &str = "/usr/bin:/bin:/usr/sbin:/sbin";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Platform {
    /// launchd starts an application from the Dock, and no shell is involved.
    MacOs,
    /// Variables belong to the user, so applications have them too.
    Windows,
    /// A desktop session has some of a shell's variables, depending on the file that sets them.
    Other,
}

pub struct Shell {
    variables: Variables,
    platform: Platform,
}

impl Shell {
    pub fn current() -> Self {
        let platform = match env::consts::OS {
            "macos" => Platform::MacOs,
            "windows" => Platform::Windows,
            _ => Platform::Other,
        };
        Self { variables: env::vars_os().map(|(name, value)| (variable_key(name), value)).collect(), platform }
    }

    pub fn has(&self, name: &str) -> bool {
        self.variables.get(&variable_key(name)).is_some_and(|value| !value.is_empty())
    }

    /// The variable in the client's own process, which is what a reference in its config expands to.
    pub fn in_client(&self, name: &str, environment: Environment) -> Option<String> {
        if self.platform == Platform::MacOs && self.is_doubtful(name, environment) {
            return None;
        }
        self.variables.get(&variable_key(name))?.to_str().map(str::to_owned)
    }

    /// Whether the shell has this variable and the client, depending on how it is started, may not.
    pub fn is_doubtful(&self, name: &str, environment: Environment) -> bool {
        is_desktop(environment) && self.platform != Platform::Windows && self.has(name) && !BASIC.contains(&name)
    }

    /// What a server inherits. `listed` is its entry's `env_vars`.
    pub fn inherited(&self, environment: Environment, listed: &[String]) -> Variables {
        let is_passed_on = |name: &OsString| match environment {
            Environment::All => true,
            Environment::Desktop if self.platform == Platform::Windows => true,
            Environment::Listed if listed.iter().any(|listed| *name == variable_key(listed)) => true,
            _ => BASIC.iter().any(|basic| name == basic),
        };
        let mut variables = self.variables.clone();
        variables.retain(|name, _| is_passed_on(name));
        if self.platform == Platform::MacOs && is_desktop(environment) {
            variables.insert("PATH".into(), MACOS_DESKTOP_PATH.into());
        }
        variables
    }
}

fn is_desktop(environment: Environment) -> bool {
    matches!(environment, Environment::Desktop | Environment::Basic)
}

/// Windows ignores the case of a variable's name.
pub fn variable_key(name: impl Into<OsString>) -> OsString {
    let name = name.into();
    if cfg!(windows) { name.to_ascii_uppercase() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(platform: Platform) -> Shell {
        let variables = [("TOKEN", "hunter2"), ("PATH", "/opt/bin")].map(|(name, value)| (name.into(), value.into()));
        Shell { variables: variables.into(), platform }
    }

    #[test]
    fn a_desktop_application_has_the_users_variables_only_on_windows() {
        let passes =
            |platform, environment| shell(platform).inherited(environment, &[]).contains_key(&variable_key("TOKEN"));
        assert!(passes(Platform::Windows, Environment::Desktop));
        assert!(!passes(Platform::Windows, Environment::Basic));
        assert!(!passes(Platform::Windows, Environment::Listed));
        assert!(!passes(Platform::MacOs, Environment::Desktop));
        assert!(!passes(Platform::Other, Environment::Desktop));
        assert!(passes(Platform::MacOs, Environment::All));
    }

    #[test]
    fn an_application_from_the_dock_expands_references_without_the_shell() {
        let mac = shell(Platform::MacOs);
        assert_eq!(mac.in_client("TOKEN", Environment::Desktop), None);
        assert_eq!(mac.in_client("TOKEN", Environment::All).unwrap(), "hunter2");
        assert_eq!(mac.inherited(Environment::Desktop, &[])[&variable_key("PATH")], MACOS_DESKTOP_PATH);
        assert_eq!(shell(Platform::Windows).in_client("TOKEN", Environment::Desktop).unwrap(), "hunter2");
    }
}
