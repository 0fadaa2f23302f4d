//! The settings and the grants that a recipe comes to, with the user's flags.

use std::io::{IsTerminal, stdin};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{ArgMatches, FromArgMatches};
use serde_json::Value;

use super::connection::Connection;
use super::definition::id_of;
use super::target::{FolderFlags, KubeconfigFlags, Server, ServerFlags};
use super::template::{Filling, Values};
use crate::catalog::schema::Schema;
use crate::cli::grant::{Draft, LoginFlags};
use crate::cli::installed::Installed;
use crate::cli::{offer, terminal};
use crate::model::{Object, Placement, Recipe, Target};
use crate::paths;
use crate::policy::{Allowed, HostGrant, HostPattern, KubeconfigLogin, SecretGrant, SecretSource, TokenCommand};
use crate::text::{one_line, visible};

const MAX_NAME: usize = 64;

pub struct Plan<'a> {
    recipe: &'a Recipe,
    name: &'a str,
    earlier: Connection<'a>,
    draft: Draft<'a>,
    values: Values,
    entry: Object,
    /// A command that the user neither typed nor approved before.
    unapproved: Option<TokenCommand>,
}

impl<'a> Plan<'a> {
    pub fn new(installed: &'a Installed, recipe: &'a Recipe, name: &'a str, matches: &ArgMatches) -> Result<Self> {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        ensure!(
            is_plain && (1..=MAX_NAME).contains(&name.len()),
            "--name must be 1 to {MAX_NAME} characters, using only letters, digits, - and _"
        );
        let earlier = Connection { held: installed.config(), recipe, name };
        if let Some((key, value)) = earlier.foreign_key() {
            bail!("the name {name} is taken by an entry whose {key} is {value}. Choose another with --name");
        }
        let mut draft = Draft::new(installed);
        // Otherwise connecting again could never narrow a grant.
        draft.replace(earlier.grants());
        let mut values = Values::default();
        values.set("name", Filling::One(name.into()));
        let mut plan = Self { recipe, name, earlier, draft, values, entry: Object::new(), unapproved: None };
        match recipe.target {
            Target::Server => plan.add_server(matches)?,
            Target::Folders => plan.add_folders(matches)?,
            Target::Kubeconfig => plan.add_kubeconfig(matches)?,
        }
        plan.check_logins()?;
        plan.add_entry()?;
        Ok(plan)
    }

    /// A request does not say which entry it is for, so it would carry whichever login comes last.
    fn check_logins(&self) -> Result<()> {
        for (name, new) in &self.draft.new_grants().secrets {
            let mut others = self.earlier.held.secrets.iter().filter(|(other, _)| *other != name);
            let clashes = |other: &SecretGrant| {
                let is_same_login = other.source == new.source && other.placement == new.placement;
                other.host == new.host && other.allow.overlaps(&new.allow) && !is_same_login
            };
            if let Some((other, _)) = others.find(|(_, other)| clashes(other)) {
                bail!(
                    "the secret {other} is already sent with these requests to {}, and a request cannot carry two \
                     logins. Remove that secret first, with `cubby disconnect` or `cubby revoke`",
                    new.host
                );
            }
        }
        Ok(())
    }

    /// Takes the options' values. Gives the further requests of the `--all-…` flags among them.
    fn read_options(&mut self, matches: &ArgMatches, namespace: Option<&str>) -> Result<Vec<&'a String>> {
        let mut requests = Vec::new();
        for option in &self.recipe.options {
            if option.all_flag().is_some_and(|flag| matches.get_flag(&id_of(&flag))) {
                requests.extend(&option.allow_for_all);
                self.values.set(&option.name, Filling::List(Vec::new()));
                continue;
            }
            let mut given: Vec<String> =
                matches.get_many(&id_of(&option.name)).into_iter().flatten().cloned().collect();
            if let Some(namespace) = namespace.filter(|_| given.is_empty() && option.name == "namespace") {
                given.push(namespace.into());
            }
            let first =
                given.first().with_context(|| format!("--{} is required: {}", option.name, option.help))?.clone();
            self.values.set(&option.name, if option.repeats { Filling::List(given) } else { Filling::One(first) });
        }
        Ok(requests)
    }

    fn add_host(&mut self, server: &Server, matches: &ArgMatches, namespace: Option<&str>) -> Result<Allowed> {
        let further = self.read_options(matches, namespace)?;
        let mut patterns = Vec::new();
        for request in self.recipe.allow.iter().chain(further) {
            let filled = self.values.fill_request(request, &server.prefix);
            patterns.extend(
                filled
                    .with_context(|| format!("a flag's value cannot be used in the request {}", one_line(request)))?,
            );
        }
        let allow = Allowed::new(patterns);
        self.values.set("url", Filling::One(server.url.clone()));
        self.draft.add_host(HostGrant {
            // The user named this very server, wherever its name leads.
            host: HostPattern::from(server.origin.clone()).with_private(),
            allow: allow.clone(),
            ca_file: server.ca_file.clone(),
            connection: Some(self.name.into()),
        })?;
        Ok(allow)
    }

    fn add_server(&mut self, matches: &ArgMatches) -> Result<()> {
        let server = ServerFlags::from_arg_matches(matches)?.resolve(&self.recipe.places)?;
        let allow = self.add_host(&server, matches, None)?;
        let Some(secret) = self.earlier.secret_name() else { return Ok(()) };
        let login = LoginFlags::from_arg_matches(matches)?;
        if login.is_given() {
            return login.add_named(&mut self.draft, &secret, &[server.origin.into()], allow);
        }
        match self.earlier.secret().filter(|earlier| earlier.host == server.origin) {
            Some(earlier) => self.draft.add_secret(&secret, SecretGrant { allow, ..earlier.clone() }),
            None => Ok(()),
        }
    }

    fn add_folders(&mut self, matches: &ArgMatches) -> Result<()> {
        self.read_options(matches, None)?;
        let folders = FolderFlags::from_arg_matches(matches)?.resolve(&self.recipe.places)?;
        let own = self.earlier.grants().read;
        for folder in &folders {
            // The plugin would take it for this entry's alone, and disconnecting would revoke it.
            ensure!(
                own.contains(folder) || !self.earlier.held.read.iter().any(|held| paths::real(held) == *folder),
                "{} is already granted for another use. Name a folder inside it, or revoke that grant first",
                folder.display()
            );
            self.draft.add_path(folder, false)?;
        }
        let paths = folders.iter().map(|folder| folder.to_string_lossy().into_owned());
        self.values.set("paths", Filling::List(paths.collect()));
        Ok(())
    }

    fn add_kubeconfig(&mut self, matches: &ArgMatches) -> Result<()> {
        let (files, context) = KubeconfigFlags::from_arg_matches(matches)?.resolve()?;
        let server = Server::at(&context.server)?;
        let allow = self.add_host(&server, matches, Some(&context.namespace))?;
        let Some(secret) = self.earlier.secret_name() else { return Ok(()) };
        let command = context.command().map(TokenCommand::located).transpose()?;
        let approved = self.earlier.secret().and_then(|earlier| earlier.source.command());
        self.unapproved = command.clone().filter(|command| Some(command) != approved);
        let source = SecretSource::Kubeconfig(KubeconfigLogin { files, context: context.name, command });
        let grant = SecretGrant { host: server.origin, placement: Placement::Kubeconfig, source, allow };
        self.draft.add_secret(&secret, grant)
    }

    fn add_entry(&mut self) -> Result<()> {
        self.entry = self.values.fill_object(&self.recipe.settings);
        self.draft.set_entry(&self.recipe.table, self.name, self.entry.clone());
        let first = self.earlier.entries().and_then(|entries| entries.keys().min());
        if let Some((setting, first)) = self.recipe.fallback.as_ref().zip(first)
            && self.earlier.entry().is_none()
            && !self.draft.settings().contains_key(setting)
        {
            self.draft.set(setting, first.as_str().into());
        }
        let Some(schema) = &self.draft.installed.plugin.manifest().settings_schema else { return Ok(()) };
        let checker =
            Schema::new(schema).map_err(|reason| anyhow!("the plugin's settings schema is invalid: {reason}"))?;
        match checker.check(&self.draft.settings().into()).err().unwrap_or_default().first() {
            Some(fault) => bail!("the plugin's settings would not be valid: {fault}"),
            None => Ok(()),
        }
    }

    /// Shows all that would be saved, and fails unless the user agrees.
    pub fn approve(&self, yes: bool) -> Result<()> {
        let plugin = self.draft.installed.plugin.name();
        let setting = |(key, value): (&String, &Value)| {
            let old = self.earlier.entry().and_then(|entry| entry.get(key)).filter(|old| *old != value);
            one_line(&format!("{key} = {value}{}", old.map(|old| format!(" (was {old})")).unwrap_or_default()))
        };
        let title = one_line(&format!("The plugin {plugin} gets the setting {}.{}", self.recipe.table, self.name));
        let sections = [
            offer::section(&title, self.entry.iter().map(setting)),
            offer::section("It also gets", self.draft.new_grants().settings.iter().map(setting)),
            self.draft.describe(),
            offer::section("Notes from the plugin", self.recipe.notes.iter().map(|note| one_line(note))),
            self.draft.describe_wider(),
        ];
        terminal::print(sections.concat().trim_start())?;
        if let Some(command) = &self.unapproved {
            let command = visible(&command.to_string());
            ensure!(
                stdin().is_terminal(),
                "nothing was changed. The kubeconfig context signs in by running `{command}`, and --yes cannot \
                 approve a command. Run this in a terminal"
            );
            terminal::approve(&format!("Let Cubby run `{command}` whenever it needs a token?"), false)?;
        }
        terminal::approve("Save this?", yes)
    }

    pub fn save(self) -> Result<Values> {
        terminal::report(self.draft.save()?.trim_end());
        Ok(self.values)
    }
}
