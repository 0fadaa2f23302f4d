//! Starts Cubby as a client would, and says what is wrong.

mod env_file;
mod handshake;
mod launch;
mod report;
mod setup;
mod shell;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use self::handshake::{Greeting, handshake};
use self::launch::{Entry, Launch};
pub use self::report::Report;
use self::setup::report_setup;
use self::shell::Shell;
use super::clients::{Client, Format};
use super::config::{ClientConfig, URL_KEYS, is_cubby, is_switched_off};
use crate::config::Home;
use crate::model::{SetupReport, Status};
use crate::text::shell_line;

/// The check of one config file.
pub struct Check<'a> {
    pub client: Client,
    pub project: Option<&'a Path>,
    pub is_project_file: bool,
    pub timeout: Duration,
}

impl Check<'_> {
    pub async fn check_file(&self, path: PathBuf, report: &mut Report) -> Result<()> {
        let config = ClientConfig::read(self.client, path)?;
        let contents = Value::Object(config.contents()?);
        let setup = self.client.setup();
        let key = setup.servers_key;
        let mut entries = cubby_entries(&contents[key]);
        if let Some(projects) = setup.projects_key
            && let Some(root) = self.project.and_then(Path::to_str)
        {
            entries.extend(cubby_entries(&contents[projects][root][key]));
        }

        if entries.is_empty() {
            let mut known_keys = Client::all().iter().map(|client| client.setup().servers_key);
            if known_keys.any(|other| !cubby_entries(&contents[other]).is_empty()) {
                let title = self.client.title();
                report
                    .problem(format!("Cubby is under the wrong key: {title} reads \"{key}\". {}", self.reinstall(&[])));
            }
        } else if setup.format == Format::Json && !is_strict_json(config.text.as_deref().unwrap_or_default()) {
            report.warning(
                "The file has a comment, a trailing comma or a byte order mark. If the client does not show Cubby, remove that.",
            );
        }
        for entry in entries {
            self.check_entry(entry, report).await;
        }
        Ok(())
    }

    async fn check_entry(&self, entry: &Value, report: &mut Report) {
        if is_switched_off(entry) {
            return report.problem("Cubby is disabled in this client. Remove `disabled` or `enabled` from its entry.");
        }
        if let Some(url) = URL_KEYS.iter().find_map(|key| entry[key].as_str()) {
            let origin = url::Url::parse(url).map_or("a URL".to_owned(), |url| url.origin().ascii_serialization());
            return report.warning(format!(
                "This entry was not checked. It connects to {origin}, where `cubby serve --http` must be running."
            ));
        }
        let entry = match Entry::deserialize(entry) {
            Ok(entry) => entry,
            Err(error) => {
                return report.problem(format!("Cubby's entry is malformed: {error}. {}", self.reinstall(&[])));
            }
        };
        let reinstall = self.reinstall(&entry.args);
        let launch = Launch { entry: &entry, client: self.client, project: self.project, shell: &Shell::current() };
        if launch.has_prompted_argument() {
            let title = self.client.title();
            return report.warning(format!("This entry was not checked, because {title} asks you for an argument."));
        }
        for name in launch.doubtful_references() {
            report.warning(format!(
                "The entry refers to {name}, which is set in your shell. {} may not have your shell's variables when \
                 it is started from the desktop, and the reference is then empty.",
                self.client.title()
            ));
        }
        let command = match launch.command(report) {
            Ok(command) => command,
            Err(error) if error.is::<which::Error>() => return report.problem(format!("{error}. {reinstall}")),
            Err(error) => return report.problem(format!("{error:#}")),
        };
        if !Path::new(&entry.command).is_absolute() && !entry.command.starts_with("${") {
            report.warning(format!("The command is not a full path, so finding it depends on PATH. {reinstall}"));
        }
        match handshake(command, self.timeout).await {
            Ok(greeting) => self.check_greeting(&greeting, &launch, report),
            Err(error) if entry.args.iter().any(|word| word == "--http") => {
                report.problem(format!("Remove --http from the arguments, because the client uses stdio: {error}"));
            }
            Err(error) if !entry.args.iter().any(|word| word == "serve") => {
                report.problem(format!(
                    "The arguments do not include `serve`. {reinstall}\n{} failed: {error}",
                    entry.command
                ));
            }
            Err(error) => report.problem(format!("{} failed: {error}", entry.command)),
        }
    }

    fn check_greeting(
        &self,
        Greeting { name, version, tools, status }: &Greeting,
        launch: &Launch,
        report: &mut Report,
    ) {
        let reinstall = self.reinstall(&launch.entry.args);
        let Some(status) = status else {
            return report.problem(format!("The command starts {name:?}, which is not Cubby. {reinstall}"));
        };
        report.fine(format!(
            "Cubby {version} answered, with {} tool{}.",
            tools.len(),
            if tools.len() == 1 { "" } else { "s" }
        ));
        if version != env!("CARGO_PKG_VERSION") {
            report.warning(format!(
                "That differs from this `cubby` command, which is {}. {reinstall}",
                env!("CARGO_PKG_VERSION")
            ));
        }
        let structured = &status["structuredContent"];
        let Ok(status) = Status::deserialize(structured) else {
            return report.problem(format!(
                "Its config and plugins were not checked, because this version of Cubby cannot read its status. \
                 It may be an older build. {reinstall}"
            ));
        };
        check_status(&status, report);
        match SetupReport::deserialize(&structured[SetupReport::KEY]) {
            Ok(setup) => report_setup(&setup, launch, report),
            Err(_) => report.warning(format!(
                "Its grants, secrets and variables were not checked. It may be an older build, or its command may not \
                 pass on the variable {}. {reinstall}",
                SetupReport::PERMISSION_VARIABLE
            )),
        }
        if let Some(max_tools) = self.client.setup().max_tools
            && tools.len() > max_tools
        {
            report.warning(format!(
                "{} may show only {max_tools} tools. Serve fewer with `cubby disable PLUGIN`, --only, or `hide` in Cubby's config.",
                self.client.title()
            ));
        }
    }

    /// The command that rewrites the entry, with the flags that it has now.
    fn reinstall(&self, arguments: &[String]) -> String {
        let mut words = vec!["cubby", "install", self.client.id()];
        if let Some(root) = self.project.and_then(Path::to_str).filter(|_| self.is_project_file) {
            words.extend(["--project", root]);
        }
        words.extend(arguments.iter().map(String::as_str).skip_while(|word| !word.starts_with("--")));
        format!("Fix it with: {}", shell_line(words))
    }
}

fn check_status(status: &Status, report: &mut Report) {
    if let Ok(home) = Home::locate()
        && Path::new(&status.config) != home.config()
    {
        report.warning(format!(
            "It reads {}, but `cubby add` and `cubby grant` in this shell write to {}.",
            status.config,
            home.config().display()
        ));
    }
    for problem in &status.problems {
        if problem.warning {
            report.warning(problem.message.clone());
        } else {
            report.problem(&problem.message);
        }
    }
    for plugin in &status.loading {
        report
            .problem(format!("{plugin} is still compiling, so it was not checked. Try again with a larger --timeout."));
    }
    if !status.disabled.is_empty() {
        let names: Vec<_> = status.disabled.iter().map(|plugin| plugin.name.as_str()).collect();
        report.note(format!("These plugins are disabled: {}. `cubby enable` restores them.", names.join(", ")));
    }
}

fn cubby_entries(servers: &Value) -> Vec<&Value> {
    let entries = servers.as_object().into_iter().flatten();
    entries.filter(|(name, entry)| is_cubby(name, entry)).map(|(_, entry)| entry).collect()
}

fn is_strict_json(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}
