//! What is served, and under which names: an immutable snapshot, swapped whole on each change.

mod check;
mod commands;
mod disabled;
mod discovery;
mod hub;
mod listing;
mod loader;
mod naming;
mod pages;
mod path_watcher;
mod plugin;
mod precompile;
mod prompt;
mod protected;
mod resources;
pub mod schema;
mod setup;
mod snapshot;
mod status;
mod tool;
mod uri_template;
mod version;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::broadcast;
use tokio::task::JoinSet;
use tokio::time::{timeout, timeout_at};

pub use commands::{Declared, PluginCommand, plugin_commands, plugin_recipes};
pub use discovery::Location;
pub use naming::MAX_NAME;
pub use path_watcher::Subscription;
pub use plugin::Plugin;
pub use prompt::Prompt;
pub use protected::protected_paths;
pub use resources::Resource;
pub use snapshot::{Problem, Snapshot};
pub use tool::Tool;
pub use version::Version;

use crate::audit::Audit;
use crate::config::Options;
use crate::model::{CallError, Change, ClientId, CompletionRequest, CompletionTarget, Listing};
use crate::sandbox::{PrecompileError, Sandbox, Urgency};
use crate::text::{nearest_name, shell_word, shorten};
use discovery::Stamp;
use hub::Hub;
use loader::Loader;

/// How long after the start a client's request waits for plugins that are still compiling. The
/// least patient clients give a server ten seconds.
const STARTUP_WAIT: Duration = Duration::from_secs(8);

/// How long a request waits for a config that has changed to be read. The loader looks about once a second.
const RELOAD_WAIT: Duration = Duration::from_secs(5);

/// Whether the plugins folders and the config are watched for changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    Yes,
    No,
}

#[derive(Clone)]
pub struct Catalog {
    hub: Arc<Hub>,
    watch: Watch,
    _tasks: Arc<JoinSet<()>>,
}

impl Catalog {
    /// Returns at once, and loads on the current tokio runtime. A broken config is an error.
    pub fn start(options: Options, watch: Watch) -> Result<Self> {
        let sandbox = Sandbox::new(&options.home);
        Self::start_in(sandbox, options, watch)
    }

    pub fn start_in(sandbox: Arc<Sandbox>, options: Options, watch: Watch) -> Result<Self> {
        if let Err(error) = options.home.create() {
            tracing::warn!("{error:#}");
        }
        let home = options.home.clone();
        tokio::task::spawn_blocking(move || home.remove_abandoned_files());
        let stamp = Stamp::of(&options.config_file);
        let config = Arc::new(options.load_config()?);
        let audit = Audit::open(options.home.audit())?;
        let hub = Arc::new(Hub::new(options, sandbox, audit, Snapshot::empty(config.clone())));
        let mut tasks = JoinSet::new();
        tasks.spawn(Loader::new(hub.clone(), config, stamp).run(watch));
        if watch == Watch::Yes {
            tasks.spawn(precompile::in_background(hub.clone()));
        }
        Ok(Self { hub, watch, _tasks: Arc::new(tasks) })
    }

    pub fn current(&self) -> Arc<Snapshot> {
        self.hub.current()
    }

    /// Waits for the first load. A server waits only so long, and announces the latecomers.
    pub async fn snapshot(&self) -> Arc<Snapshot> {
        let snapshot = self.once(|_| false).await;
        self.once_described(snapshot).await
    }

    /// Compiles now what a server would compile in the background.
    pub async fn precompile(&self) -> Result<(), PrecompileError> {
        let codes = precompile::likely_to_be_used(&*self.snapshot().await);
        self.hub.sandbox.precompile(&codes, Urgency::Foreground).await
    }

    pub fn changes(&self) -> broadcast::Receiver<Change> {
        self.hub.changes.subscribe()
    }

    /// Call this before the process exits.
    pub fn close(&self) {
        self.hub.audit.close();
    }

    pub async fn tool(&self, name: &str) -> Result<Arc<Tool>, CallError> {
        // Nothing that loads later can take a name from a bundled plugin.
        let mut snapshot = self.once(|snapshot| snapshot.tool(name).is_some_and(|tool| tool.is_bundled())).await;
        if snapshot.tool(name).is_none_or(|tool| tool.plugin().is_some_and(|plugin| plugin.awaits_description())) {
            snapshot = self.once_described(snapshot).await;
        }
        let known = snapshot.tools().map(|tool| tool.info.name.as_str());
        snapshot.tool(name).cloned().ok_or_else(|| {
            if let Some(message) = disabled::explain_tool(name, &self.hub.options, &snapshot.config) {
                return CallError::NotFound(message);
            }
            let hint = grant_hint(name, &snapshot).unwrap_or_default();
            CallError::NotFound(unknown("tool", name, known, &snapshot) + &hint)
        })
    }

    pub async fn prompt(&self, name: &str) -> Result<Arc<Prompt>, CallError> {
        let snapshot = self.snapshot().await;
        let known = snapshot.prompts().map(|prompt| prompt.info.name.as_str());
        snapshot.prompt(name).cloned().ok_or_else(|| CallError::NotFound(unknown("prompt", name, known, &snapshot)))
    }

    pub async fn resource(&self, uri: &str, client: Option<&ClientId>) -> Result<Resource, CallError> {
        resources::find(&*self.snapshot().await, uri, client).await
    }

    pub async fn list_resources(&self, client: Option<&ClientId>) -> Listing {
        resources::list(&*self.snapshot().await, client).await.0
    }

    /// While the subscription lives, a change to the resource's files is announced.
    pub async fn subscribe(&self, uri: &str, client: Option<&ClientId>) -> Result<Subscription, CallError> {
        Ok(self.resource(uri, client).await?.subscribe().await)
    }

    pub async fn complete(
        &self,
        request: CompletionRequest,
        client: Option<&ClientId>,
    ) -> Result<Vec<String>, CallError> {
        match &request.target {
            CompletionTarget::Prompt(name) => self.prompt(name).await?.complete(request, client).await,
            CompletionTarget::Template(template) => {
                resources::template_owner(&*self.snapshot().await, template, client)
                    .await?
                    .complete(request, client)
                    .await
            }
        }
    }

    /// What `cubby_status` says.
    pub async fn status(&self) -> String {
        status::report(&self.hub, &*self.snapshot().await).await
    }

    /// A grant or a revocation holds from the next request, however late the watcher reports it.
    async fn catch_up_with_config(&self) {
        let is_fresh = |snapshot: &Arc<Snapshot>| snapshot.config_stamp == Stamp::of(&self.hub.options.config_file);
        if self.watch == Watch::Yes {
            _ = timeout(RELOAD_WAIT, self.hub.snapshots.subscribe().wait_for(is_fresh)).await;
        }
    }

    /// Waits a while for the plugins that are describing themselves with new settings.
    async fn once_described(&self, current: Arc<Snapshot>) -> Arc<Snapshot> {
        let is_described = |snapshot: &Arc<Snapshot>| {
            let is_loading = |plugin: &Plugin| snapshot.loading.iter().any(|name| name == plugin.name());
            !snapshot.plugins.iter().any(|plugin| plugin.awaits_description() && is_loading(plugin))
        };
        if is_described(&current) {
            return current;
        }
        _ = timeout(RELOAD_WAIT, self.hub.snapshots.subscribe().wait_for(is_described)).await;
        self.current()
    }

    async fn once(&self, enough: impl Fn(&Snapshot) -> bool) -> Arc<Snapshot> {
        self.catch_up_with_config().await;
        let current = self.current();
        if !current.starting {
            return current;
        }
        let mut snapshots = self.hub.snapshots.subscribe();
        let ready = async { drop(snapshots.wait_for(|snapshot| !snapshot.starting || enough(snapshot)).await) };
        match self.watch {
            Watch::Yes => _ = timeout_at(self.hub.started + STARTUP_WAIT, ready).await,
            Watch::No => ready.await,
        }
        self.current()
    }
}

fn unknown<'a>(noun: &str, name: &str, known: impl Iterator<Item = &'a str>, snapshot: &Snapshot) -> String {
    let name = shorten(name, 100);
    let hint = match nearest_name(&name, known, 0.85) {
        Some(nearest) => format!("Did you mean {nearest}?"),
        None if !snapshot.loading.is_empty() => format!("Still loading: {}.", snapshot.loading.join(", ")),
        None => "`cubby list` and the tool cubby_status show what is loaded, and why anything is not.".into(),
    };
    format!("Unknown {noun}: {name}. {hint}")
}

/// A plugin that is granted its requests one by one may have a tool that it does not list yet.
fn grant_hint(tool: &str, snapshot: &Snapshot) -> Option<String> {
    let has_prefix = |plugin: &&Arc<Plugin>| {
        let own = tool.strip_prefix(snapshot.config.plugin(plugin.name()).prefix.as_str()).unwrap_or(tool);
        own.replace('-', "_").starts_with(&format!("{}_", plugin.name().replace('-', "_")))
    };
    let plugin = snapshot.plugins.iter().filter(has_prefix).max_by_key(|plugin| plugin.name().len())?;
    if !plugin.manifest().access.iter().any(|request| request.is_by_path()) {
        return None;
    }
    let name = shell_word(plugin.name());
    Some(format!(
        " A tool that makes changes is listed only once its request is granted. `cubby inspect {name}` shows what it \
         offers, and the user can grant a request with: cubby grant {name} --host HOST --allow 'METHOD /PATH'"
    ))
}
