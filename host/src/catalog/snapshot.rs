//! Everything that is served at one moment.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::discovery::Stamp;
use super::plugin::Plugin;
use super::version::Version;
use super::{Hub, Location, Prompt, Tool, naming, protected_paths, status};
use crate::config::Config;
use crate::install::{Trust, is_pinned};
use crate::model::{Change, Manifest};

/// Something that the user should know of and can fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub plugin: Option<String>,
    /// Whole sentences.
    pub text: String,
    /// Nothing is broken, and the user may be unable to change it.
    pub is_warning: bool,
}

impl Problem {
    pub(super) fn general(text: String) -> Self {
        Self { plugin: None, text, is_warning: false }
    }

    pub(super) fn of(plugin: &str, text: &str) -> Self {
        Self { plugin: Some(plugin.to_owned()), text: format!("{plugin}: {text}"), is_warning: false }
    }

    pub(super) fn not_loaded(plugin: &str, origin: &Location, reason: &str) -> Self {
        let what = if *origin == Location::Bundled { "It".into() } else { origin.to_string() };
        Self::of(plugin, &format!("{what} was not loaded: {reason}."))
    }
}

pub(super) struct Ingredients {
    pub config: Arc<Config>,
    pub config_stamp: Stamp,
    pub versions: Vec<(String, Location, Arc<Version>)>,
    pub loading: Vec<String>,
    pub problems: Vec<Problem>,
    pub starting: bool,
}

pub struct Snapshot {
    pub config: Arc<Config>,
    /// By name.
    pub plugins: Vec<Arc<Plugin>>,
    pub problems: Vec<Problem>,
    /// The plugins whose newest file is not ready yet.
    pub loading: Vec<String>,
    /// True until everything that was found at the start has loaded or failed.
    pub(super) starting: bool,
    /// Of the config that was last read, even if that was broken.
    pub(super) config_stamp: Stamp,
    tools: BTreeMap<String, Arc<Tool>>,
    prompts: BTreeMap<String, Arc<Prompt>>,
}

impl Snapshot {
    pub(super) fn empty(config: Arc<Config>) -> Self {
        let (tools, prompts, config_stamp) = Default::default();
        Self {
            config,
            plugins: Vec::new(),
            problems: Vec::new(),
            loading: Vec::new(),
            starting: true,
            config_stamp,
            tools,
            prompts,
        }
    }

    pub(super) fn new(hub: &Arc<Hub>, ingredients: Ingredients) -> Self {
        let Ingredients { config, config_stamp, versions, loading, mut problems, starting } = ingredients;
        let protected = Arc::new(protected_paths(&hub.options, &config));
        let install = |(name, origin, version)| Arc::new(Plugin::new(hub, &config, &protected, name, origin, version));
        let mut plugins: Vec<Arc<Plugin>> = versions.into_iter().map(install).collect();
        // Another plugin must not hold a pinned plugin's names even while that one compiles.
        if starting && loading.iter().any(|name| is_pinned(config.plugin(name))) {
            plugins.retain(|plugin| plugin.trust >= Trust::Pinned);
        }
        problems.extend(plugins.iter().flat_map(|plugin| plugin.problems()));

        let original_schemas = config.server.original_schemas;
        let tools = naming::assign(
            "tool",
            &plugins,
            |version| version.tools.iter().map(|tool| &tool.info.name).collect(),
            &mut problems,
        );
        let tools = tools.into_iter().map(|(name, (plugin, index))| Tool::new(name, plugin, index, original_schemas));
        let tools = tools.chain([status::tool(hub)]).map(|tool| (tool.info.name.clone(), Arc::new(tool))).collect();

        let prompts = naming::assign(
            "prompt",
            &plugins,
            |version| version.prompts().iter().map(|prompt| &prompt.name).collect(),
            &mut problems,
        );
        let prompts = prompts
            .into_iter()
            .map(|(name, (plugin, index))| (name.clone(), Arc::new(Prompt::new(name, plugin, index))))
            .collect();

        Self {
            starting: starting && !loading.is_empty(),
            config,
            config_stamp,
            plugins,
            problems,
            loading,
            tools,
            prompts,
        }
    }

    /// In order of name.
    pub fn tools(&self) -> impl Iterator<Item = &Arc<Tool>> {
        self.tools.values()
    }

    pub fn prompts(&self) -> impl Iterator<Item = &Arc<Prompt>> {
        self.prompts.values()
    }

    pub fn tool(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.get(name)
    }

    pub fn prompt(&self, name: &str) -> Option<&Arc<Prompt>> {
        self.prompts.get(name)
    }

    pub fn plugin(&self, name: &str) -> Option<&Arc<Plugin>> {
        self.plugins.iter().find(|plugin| plugin.name() == name)
    }

    /// The tools and prompts of a manifest whose names another plugin is serving, and must keep. Only a plugin
    /// with `least` trust or more counts.
    pub fn names_taken(&self, newcomer: &str, manifest: &Manifest, least: Trust) -> Vec<String> {
        let table = self.config.plugin(newcomer);
        let served = |name: &str| naming::plain(&format!("{}{name}", table.prefix));
        let is_another = |plugin: &str| {
            plugin != newcomer && self.plugin(plugin).is_some_and(|holder| holder.trust.max(Trust::Unpinned) >= least)
        };
        let tools = manifest.tools.iter().map(|tool| &tool.name);
        let tools = tools.filter(|name| self.tool(&served(name)).is_some_and(|tool| is_another(tool.plugin_name())));
        let prompts = manifest.prompts.iter().map(|prompt| &prompt.name);
        let prompts =
            prompts.filter(|name| self.prompt(&served(name)).is_some_and(|prompt| is_another(prompt.plugin_name())));
        let is_open = |name: &&String| !table.hide.contains(name) && !table.qualify.contains(name);
        tools.chain(prompts).filter(is_open).cloned().collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// A new file counts as a change even if it describes itself as the old one did.
    pub(super) fn changes_since(&self, old: &Self) -> Vec<Change> {
        let tools = |snapshot| Self::tools(snapshot).map(|tool| (&tool.info, tool.digest()));
        let prompts = |snapshot| Self::prompts(snapshot).map(|prompt| (&prompt.info, prompt.digest()));
        let changed = [
            (Change::Tools, tools(self).ne(tools(old))),
            (Change::Prompts, prompts(self).ne(prompts(old))),
            (Change::Resources, self.resource_sources().ne(old.resource_sources())),
        ];
        changed.into_iter().filter_map(|(change, changed)| changed.then_some(change)).collect()
    }

    /// All that a listing can depend on, short of the files themselves.
    fn resource_sources(&self) -> impl Iterator<Item = impl PartialEq> {
        let listers = self.plugins.iter().filter(|plugin| plugin.manifest().has_resources);
        listers.map(|plugin| {
            (plugin.name(), plugin.digest(), plugin.permissions().paths(), self.config.plugin(plugin.name()))
        })
    }
}
