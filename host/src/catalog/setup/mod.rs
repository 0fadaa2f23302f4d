//! Tries what the user set up, for `cubby doctor`. It runs in the server, which has the client's environment.

mod access;
mod host;
mod paths;
mod secrets;

use std::time::Duration;

use futures::future::join_all;
use tokio::time::{Instant, timeout, timeout_at};

use super::{Hub, Plugin, Snapshot};
use crate::config::{Config, Options};
use crate::model::{ClientId, Finding, FindingLevel, MissingVariable, Need, Object, SetupFinding, SetupReport};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(25);
const MAX_TIMEOUT: Duration = Duration::from_secs(3600);

/// A request to try the set-up.
pub struct SetupCheck {
    time_limit: Duration,
    deadline: Instant,
}

impl SetupCheck {
    /// `None` unless these arguments of `cubby_status` ask for one, and `doctor` started this server.
    pub fn requested(arguments: &Object) -> Option<Self> {
        if arguments.get(SetupReport::CHECK_ARGUMENT)? != true || !is_set(SetupReport::PERMISSION_VARIABLE) {
            return None;
        }
        let millis = arguments.get(SetupReport::TIMEOUT_ARGUMENT).and_then(|value| value.as_u64());
        let time_limit = millis.map_or(DEFAULT_TIMEOUT, Duration::from_millis).min(MAX_TIMEOUT);
        Some(Self { time_limit, deadline: Instant::now() + time_limit })
    }

    /// `doctor` stops the server afterwards, so a plugin that is not waited for would never finish compiling.
    pub async fn wait_for_plugins(&self, hub: &Hub) {
        let mut snapshots = hub.snapshots.subscribe();
        _ = timeout(self.time_limit / 2, snapshots.wait_for(|snapshot| snapshot.loading.is_empty())).await;
    }

    pub async fn run(&self, hub: &Hub, snapshot: &Snapshot, client: Option<&ClientId>) -> SetupReport {
        let plugins = snapshot.plugins.iter().map(|plugin| {
            let check = PluginCheck {
                plugin,
                config: &snapshot.config,
                options: &hub.options,
                deadline: self.deadline,
                report: SetupReport::default(),
            };
            self.run_in_time(check, client)
        });
        let (mut report, of_plugins) = tokio::join!(host::check(&hub.options, snapshot), join_all(plugins));
        for of_plugin in of_plugins {
            report.append(of_plugin);
        }
        report
    }

    /// What was found before a timeout is kept.
    async fn run_in_time(&self, mut check: PluginCheck<'_>, client: Option<&ClientId>) -> SetupReport {
        if timeout_at(self.deadline, check.run(client)).await.is_err() {
            let time_limit = humantime::format_duration(self.time_limit);
            check.add(
                FindingLevel::Problem,
                format!(
                    "Its check did not finish within {time_limit}. Something that it uses may not be responding. \
                     To wait longer, run `cubby doctor` with a larger --timeout."
                ),
            );
        }
        check.report
    }
}

struct PluginCheck<'a> {
    plugin: &'a Plugin,
    config: &'a Config,
    options: &'a Options,
    deadline: Instant,
    report: SetupReport,
}

impl PluginCheck<'_> {
    async fn run(&mut self, client: Option<&ClientId>) {
        self.check_access();
        self.check_variables();
        self.check_secrets().await;
        let own_findings = self.plugin.check(client).await;
        let has_problem = own_findings.iter().any(|finding| finding.level == FindingLevel::Problem);
        let is_silent = own_findings.is_empty();
        for Finding { level, message } in own_findings {
            let plugin = Some(self.plugin.name().to_owned());
            self.report.findings.push(SetupFinding { plugin, level, message, is_from_plugin: true });
        }
        // What the plugin has said of its paths is not said again.
        for finding in self.check_paths().await {
            if is_silent || (finding.level == FindingLevel::Problem && !has_problem) {
                self.add(finding.level, finding.message);
            }
        }
        for finding in self.check_hosts().await {
            self.add(finding.level, finding.message);
        }
    }

    fn add(&mut self, level: FindingLevel, message: impl Into<String>) {
        self.report.add(Some(self.plugin.name()), level, message);
    }

    /// Reports the variable if it is missing, and returns whether it is set.
    fn require_variable(&mut self, name: &str, need: Need, reader: String, alternative: Option<String>) -> bool {
        if is_set(name) {
            return true;
        }
        let plugin = Some(self.plugin.name().to_owned());
        self.report.missing_variables.push(MissingVariable { plugin, name: name.into(), need, reader, alternative });
        false
    }

    /// `cubby VERB PLUGIN FLAGS`, for the config that this server uses.
    fn command(&self, verb: &str, flags: &[&str]) -> String {
        self.options.command(&[&[verb, self.plugin.name()], flags].concat(), self.plugin.origin.file())
    }
}

/// A client replaces a reference to a variable that it lacks with an empty string.
fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}
