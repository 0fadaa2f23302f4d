//! The grants of one command. Each is checked as it is added, and all are saved together or not at all.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use serde_json::{Map, Value};

use super::meanwhile;
use crate::catalog::protected_paths;
use crate::cli::installed::Installed;
use crate::cli::{offer, taken_names, terminal};
use crate::config::{Config, ConfigEdit, grants};
use crate::files::{create_private, write_atomically};
use crate::install::Trust;
use crate::model::{AccessRequest, Methods, Object, Placement};
use crate::paths;
use crate::policy::{
    Allowed, AskedHosts, Grants, HostGrant, HostPattern, Origin, PathGrant, Permissions, Scope, SecretGrant,
};
use crate::text::shell_word;

pub struct Draft<'a> {
    pub installed: &'a Installed,
    new: Grants,
    /// The grants that these take the place of.
    replaced: Grants,
    entry: Option<Entry>,
    /// Secrets that were typed, and the files that will hold them.
    typed: Vec<(PathBuf, String)>,
}

/// Some keys of one entry, in a setting that is a table of entries.
struct Entry {
    setting: String,
    name: String,
    keys: Object,
}

impl<'a> Draft<'a> {
    pub fn new(installed: &'a Installed) -> Self {
        Self { installed, new: Grants::default(), replaced: Grants::default(), entry: None, typed: Vec::new() }
    }

    pub fn replace(&mut self, old: Grants) {
        self.replaced = old;
    }

    pub fn new_grants(&self) -> &Grants {
        &self.new
    }

    /// A line for each new grant, to follow "may".
    pub fn describe_new(&self) -> Vec<String> {
        self.new.describe_for(&self.asked_hosts())
    }

    /// What it gains and loses, for a person who has yet to agree.
    pub fn describe(&self) -> String {
        let gained = self.describe_new();
        let lost = self.replaced.describe_for(&self.asked_hosts()).into_iter().filter(|line| !gained.contains(line));
        // Each request gets a line of its own.
        let listed = |line: String| match line.split_once(", only for ") {
            Some((grant, requests)) => format!("{grant}, only for\n{}", requests.replace(", ", "\n")),
            None => line,
        };
        offer::section("It may", gained.iter().cloned().map(listed)) + &offer::section("It may no longer", lost)
    }

    /// Warns of each held grant that leaves the limits of a new one without effect.
    pub fn describe_wider(&self) -> String {
        let asked = self.asked_hosts();
        let limited = || self.new.hosts.iter().filter(|new| asked.is_narrowed_by(new));
        let wider =
            self.hosts().filter(|held| !held.allow.is_limited() && limited().any(|new| held.host.covers(&new.host)));
        let plugin = shell_word(self.installed.plugin.name());
        let warn = |held: &HostGrant| {
            let host = held.host.to_string();
            let requests = match asked.plain_methods(&held.host) {
                Methods::Any => "any request".to_owned(),
                methods => format!("any {methods} request"),
            };
            format!(
                "It may already send {requests} to {host}, so these limits have no effect. To apply them, run `cubby \
                 revoke {plugin} --host {}`, and then run this command again.",
                shell_word(&host)
            )
        };
        offer::section("Warning", wider.map(warn))
    }

    pub fn add_path(&mut self, path: &Path, write: bool) -> Result<()> {
        let mut path = paths::from_command_line(path)?;
        if path.components().any(|part| part == Component::ParentDir) {
            path = paths::real(&path);
        }
        self.add(|new| push(if write { &mut new.write } else { &mut new.read }, path.clone()))?;
        if !path.exists() {
            terminal::warn(&format!("note: {}.", PathGrant::missing_folder_advice(&path)));
        }
        Ok(())
    }

    pub fn add_roots(&mut self) -> Result<()> {
        ensure!(
            self.installed.options.uses_own_config(),
            "--roots only works in Cubby's own config, because another config file may have come with a project. Run \
             this without --config"
        );
        self.add(|new| new.roots = true)
    }

    pub fn add_host(&mut self, grant: HostGrant) -> Result<()> {
        let asked = self.asked_hosts();
        self.add(|new| push_host(new, grant, &asked))
    }

    /// Gives the held grants that reach this host its `+private` and this CA. Their limits stay.
    pub fn amend_host(&mut self, host: &HostPattern, ca_file: Option<&PathBuf>) -> Result<()> {
        let covering: Vec<HostGrant> = self.hosts().filter(|held| held.host.covers(host)).cloned().collect();
        for old in covering {
            let is_same_host = host.covers(&old.host);
            let host = if old.host.allows_private() { host.clone().with_private() } else { host.clone() };
            let new = HostGrant { host, ca_file: ca_file.or(old.ca_file.as_ref()).cloned(), ..old.clone() };
            if old.includes(&new) || !is_same_host && !old.allow.is_limited() {
                continue;
            }
            if is_same_host {
                self.replaced.hosts.push(old);
            }
            self.add_host(new)?;
        }
        Ok(())
    }

    pub fn add_variable(&mut self, name: &str) -> Result<()> {
        ensure!(
            !name.is_empty() && !name.contains('='),
            "give only the variable's name; its value comes from Cubby's environment"
        );
        self.add(|new| push(&mut new.env, name.into()))
    }

    pub fn add_model(&mut self) -> Result<()> {
        self.add(|new| new.model = true)
    }

    pub fn add_state(&mut self) -> Result<()> {
        self.add(|new| new.state = true)
    }

    /// Grants the secret's host too, but lifts no limits that the host has.
    pub fn add_secret(&mut self, name: &str, grant: SecretGrant) -> Result<()> {
        ensure!(
            grant.source.command().is_none() || self.installed.options.uses_own_config(),
            "a command that supplies a secret only works in Cubby's own config, because another config file may have \
             come with a project. Run this without --config"
        );
        ensure!(
            grant.placement != Placement::Certificate || grant.host.is_tls(),
            "a client certificate needs an https:// host"
        );
        let asked = self.asked_hosts();
        let held = || self.hosts().filter(|held| held.host.matches(&grant.host));
        let has_whole_host = held().any(|held| !held.allow.is_limited());
        let limited = held().filter(|held| asked.is_narrowed_by(held) || !has_whole_host);
        let own = HostGrant { allow: grant.allow.clone(), ..HostPattern::from(grant.host.clone()).into() };
        let host = limited.last().cloned().unwrap_or(own);
        self.add(|new| {
            push_host(new, host, &asked);
            new.secrets.insert(name.into(), grant);
        })
    }

    pub fn keep_in_file(&mut self, file: PathBuf, secret: String) {
        self.typed.push((file, secret));
    }

    pub fn set(&mut self, setting: &str, value: Value) {
        self.new.settings.insert(setting.into(), value);
    }

    pub fn set_entry(&mut self, setting: &str, name: &str, keys: Object) {
        self.entry = Some(Entry { setting: setting.into(), name: name.into(), keys });
    }

    /// The settings as they will be.
    pub fn settings(&self) -> Map<String, Value> {
        let mut settings = self.installed.config().settings.clone();
        settings.extend(self.new.settings.clone());
        if let Some(Entry { setting, name, keys }) = &self.entry
            && let Value::Object(entries) = settings.entry(setting).or_insert(Object::new().into())
            && let Value::Object(entry) = entries.entry(name).or_insert(Object::new().into())
        {
            entry.extend(keys.clone());
        }
        settings
    }

    /// The hosts as they will be.
    pub fn hosts(&self) -> impl Iterator<Item = &HostGrant> {
        let kept = self.installed.config().hosts.iter().filter(|grant| !self.replaced.hosts.contains(grant));
        kept.chain(&self.new.hosts)
    }

    pub fn asked_hosts(&self) -> AskedHosts {
        AskedHosts::new(&self.installed.plugin.manifest().access, &self.settings())
    }

    /// The requests there that a secret goes with, unless the user lists others.
    pub fn allowed_at(&self, origin: &Origin) -> Allowed {
        let grants: Vec<_> = self.hosts().filter(|grant| grant.host.matches(origin)).collect();
        // Such a plugin gains its requests one grant at a time, and each needs the secret.
        let goes_by_path = self.asked_hosts().go_by_path(&origin.clone().into());
        if goes_by_path || grants.iter().any(|grant| !grant.allow.is_limited()) {
            return Allowed::default();
        }
        Allowed::new(grants.iter().flat_map(|grant| grant.allow.patterns()).cloned())
    }

    /// The hosts that a request speaks of, where a setting that is not set has its default.
    pub fn scope(&self, request: &AccessRequest) -> Scope {
        let fields = self.installed.plugin.manifest().settings_schema.iter().flat_map(offer::fields);
        let defaults = fields.filter_map(|field| Some((field.name.into(), field.schema["default"].as_str()?.into())));
        Scope::of(request, &defaults.chain(self.settings()).collect())
    }

    fn add(&mut self, change: impl FnOnce(&mut Grants)) -> Result<()> {
        let mut new = self.new.clone();
        change(&mut new);
        // With the new secrets in it, so that their files and variables are protected from the other new grants.
        let mut config = self.installed.options.load_config()?;
        config.plugins.entry(self.installed.plugin.name().into()).or_default().secrets.extend(new.secrets.clone());
        let alone = Grants { settings: self.settings(), ..new.clone() };
        if let Some(refusal) = self.refusals(&alone, &config).first() {
            bail!("{refusal} The grant was not saved.");
        }
        self.new = new;
        Ok(())
    }

    fn refusals(&self, granted: &Grants, config: &Config) -> Vec<String> {
        let protected = Arc::new(protected_paths(&self.installed.options, config));
        Permissions::new(&self.installed.plugin.manifest().access, granted, &protected).refusals().to_vec()
    }

    /// Gives a report for the user.
    pub fn save(self) -> Result<String> {
        let options = &self.installed.options;
        let name = self.installed.plugin.name();
        let taken = self.taken_names()?;
        let mut edit = ConfigEdit::begin(&options.config_file)?;
        let is_newly_pinned = self.installed.approval().record(&mut edit)?;
        let before = edit.before.plugin(name).clone();
        grants::remove(&mut edit.document, name, &before, &self.replaced)?;
        let mut kept = before.clone();
        kept.hosts.retain(|grant| !self.replaced.hosts.contains(grant));
        kept.read.retain(|path| !self.replaced.read.contains(path));
        let asked = self.asked_hosts();
        let mut added = self.new.clone();
        let seen = self.installed.config();
        // What it held when the command began is not new, so it is not written again.
        let seen_hosts = || seen.hosts.iter().filter(|grant| !self.replaced.hosts.contains(grant));
        added.hosts.retain(|new| !seen_hosts().any(|held| asked.is_redundant(new, held)));
        meanwhile::check(seen, &before, &added)?;
        added.hosts.retain(|new| !kept.hosts.iter().any(|held| asked.is_redundant(new, held)));
        grants::add(&mut edit.document, name, &kept, &added)?;
        grants::qualify(&mut edit.document, name, &before, &taken)?;
        if let Some(entry) = &self.entry {
            grants::set_entry(&mut edit.document, name, &entry.setting, &entry.name, &entry.keys)?;
        }
        let saved = self.write_typed_secrets().and_then(|()| edit.save());
        if saved.is_err() {
            for (file, _) in &self.typed {
                _ = std::fs::remove_file(file);
            }
        }
        let after = saved?;
        options.delete_unused_secrets(&before.grants(), &after);

        let mut report = meanwhile::describe(seen, &before);
        if is_newly_pinned {
            report += &format!("Pinned {name} to SHA-256 {}.\n", self.installed.plugin.digest());
        }
        if before != *after.plugin(name) {
            report += &format!("Saved in {}.\n", options.config_file.display());
        }
        report += &taken_names::describe(name, &taken);
        Ok(report + &offer::section("Problems", self.refusals(&after.plugin(name).grants(), &after)))
    }

    fn taken_names(&self) -> Result<Vec<String>> {
        let Installed { plugin, options, .. } = self.installed;
        if plugin.trust >= Trust::Pinned {
            return Ok(Vec::new());
        }
        taken_names::by_pinned(options, &options.load_config()?, plugin.name(), plugin.manifest())
    }

    fn write_typed_secrets(&self) -> Result<()> {
        for (file, secret) in &self.typed {
            create_private(&self.installed.options.home.secrets())?;
            write_atomically(file, secret.as_bytes())?;
        }
        Ok(())
    }
}

fn push<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

fn push_host(new: &mut Grants, grant: HostGrant, asked: &AskedHosts) {
    if !new.hosts.iter().any(|held| asked.is_redundant(&grant, held)) {
        new.hosts.push(grant);
    }
}
