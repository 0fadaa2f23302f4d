//! Resolves each granted secret as a request would, and discards its value.

use std::path::Path;

use super::PluginCheck;
use crate::model::{FindingLevel, Need};
use crate::oauth::{Holder, Session};
use crate::policy::{SecretGrant, SecretSource};

impl PluginCheck<'_> {
    pub(super) async fn check_secrets(&mut self) {
        let plugin = self.plugin;
        for (name, grant) in plugin.permissions().network().secrets() {
            if let Some(file) = grant.source.login_file() {
                self.check_login(name, grant, file).await;
            } else if self.has_variables(name, grant) {
                self.check_value(name, grant).await;
            }
        }
    }

    fn has_variables(&mut self, secret: &str, grant: &SecretGrant) -> bool {
        let mut has_all = true;
        for variable in grant.source.variables() {
            let need = if grant.source.requires(variable) { Need::Required } else { Need::IfSet };
            let command = self.command("grant", &["--secret", secret]);
            let alternative = format!("Store the secret in Cubby, which works with every client: {command}");
            let is_set = self.require_variable(variable, need, format!("The secret {secret}"), Some(alternative));
            has_all &= is_set || need == Need::IfSet;
        }
        has_all
    }

    async fn check_value(&mut self, name: &str, grant: &SecretGrant) {
        if let Err(error) = self.plugin.profile.try_secret(name, grant).await {
            let message = format!("The secret {name} is not available: {error:#}.{}", self.secret_remedy(name, grant));
            return self.add(FindingLevel::Problem, message);
        }
        // People share this report, and a command's arguments may contain a credential.
        let source = match grant.source.command() {
            Some(command) => format!("the output of {}", command.program.display()),
            None => grant.source.to_string(),
        };
        self.add(FindingLevel::Ok, format!("The secret {name} is available from {source}."));
        if let SecretSource::Command(command) = &grant.source
            && !command.program.is_absolute()
        {
            let message = format!(
                "The command for the secret {name} is not a full path, and a client's PATH may differ from your shell's.{}",
                self.how_to_store_full_path(name)
            );
            self.add(FindingLevel::Warning, message);
        }
    }

    /// A further line for a secret that is not available.
    fn secret_remedy(&self, name: &str, grant: &SecretGrant) -> String {
        match &grant.source {
            // Its errors name their own remedies.
            SecretSource::Kubeconfig(_) => String::new(),
            SecretSource::Command(command) if which::which(&command.program).is_ok() => format!(
                "\nRun the command in a terminal. It may need a new login, or a variable that only your shell has. \
                 To see the whole command: {}",
                self.command("inspect", &[])
            ),
            SecretSource::Command(_) => self.how_to_store_full_path(name),
            _ => format!("\nTo enter it again: {}", self.command("grant", &["--secret", name])),
        }
    }

    fn how_to_store_full_path(&self, name: &str) -> String {
        let command = self.command("grant", &["--secret", name, "--from-command", "COMMAND"]);
        format!("\nGrant it again, which stores the program's full path: {command}")
    }

    /// An expired token is refreshed, which shows whether the provider still accepts the login.
    async fn check_login(&mut self, name: &str, grant: &SecretGrant, file: &Path) {
        let plugin = self.plugin;
        let Some(request) = plugin.permissions().secret_request(name) else { return };
        let holder = Holder { config: &self.config.path, plugin: plugin.name(), secret: name, grant, request, file };
        match Session::default().token(&holder, &Default::default(), self.deadline).await {
            Ok(_) => self.add(FindingLevel::Ok, format!("The login for the secret {name} has a current token.")),
            Err(error) => {
                let mut message = format!("The secret {name} is not available: {error}.");
                if error.needs_new_login() {
                    message += &format!("\nLog in again with: {}", self.command("login", &["--secret", name]));
                }
                self.add(FindingLevel::Problem, message);
            }
        }
    }
}
