//! One version of a plugin, and the calls that can be made to it.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::OnceCell;
use wasmtime::Store;

use super::call::failure;
use super::call::guest::Guest;
use super::call::linked::Linked;
use super::call::profile::Profile;
use super::call::run::{CallRequest, Report, StateOwner, Work};
use super::call::stateful::{Loss, Purpose, Setup, StateTable};
use super::context::PluginContext;
use super::engine::error::LoadError;
use super::engine::source::ComponentSource;
use super::faults::Malformed;
use super::lift::Lift;
use super::linker::{PluginLinker, Priority};
use super::lower;
use super::notes::Failure;
use crate::model::{
    CallError, Caller, ClientId, CompletionRequest, Content, Listing, Manifest, Object, Outcome, PromptResult,
    ReadResult, ToolResult,
};

/// A client waits on every plugin's listing, and a person on each completion.
const MAX_QUICK_TIME: Duration = Duration::from_secs(5);

/// Boxed, since each layer above would otherwise copy the whole future into its own.
type Pending<'a, T> = BoxFuture<'a, Report<T>>;

pub struct Code {
    /// The SHA-256 of its bytes.
    pub digest: String,
    pub manifest: Manifest,
    /// Why it could not describe itself with its settings. The manifest is then the one that needs none.
    pub start_fault: Option<LoadError>,
    /// Set if the manifest depends on its settings.
    described_with: Option<Arc<PluginContext>>,
    pub(super) source: ComponentSource,
    linker: Arc<PluginLinker>,
    states: Arc<StateTable>,
    /// Filled by the first call.
    linked: OnceCell<Arc<Linked>>,
}

impl Code {
    pub(super) fn new(
        linker: Arc<PluginLinker>,
        states: Arc<StateTable>,
        source: ComponentSource,
        manifest: Manifest,
        start_fault: Option<LoadError>,
        described_with: Option<Arc<PluginContext>>,
    ) -> Self {
        let digest = source.digests.file.clone();
        Self { digest, manifest, start_fault, described_with, source, linker, states, linked: OnceCell::new() }
    }

    /// The SHA-256 of its bytes without its attached files.
    pub fn code_digest(&self) -> &str {
        &self.source.digests.code
    }

    /// Whether the manifest is the one that these settings and hosts give.
    pub fn is_described_for(&self, plugin: &PluginContext) -> bool {
        let Some(described) = &self.described_with else { return true };
        let has_same_hosts = !self.manifest.depends_on_hosts || described.granted_hosts == plugin.granted_hosts;
        described.settings == plugin.settings && has_same_hosts
    }

    /// Tells a client, once, that the state which it had with this plugin is gone.
    pub fn take_state_notice(&self, profile: &Profile, client: &ClientId) -> Option<String> {
        let plugin = &profile.context.name;
        let loss = self.states.take_notice(plugin, client, profile.context.permissions.keeps_state())?;
        Some(state_notice(plugin, loss))
    }

    /// The same, which is then still to be told.
    pub fn peek_state_notice(&self, profile: &Profile, client: &ClientId) -> Option<String> {
        let plugin = &profile.context.name;
        self.states.peek_notice(plugin, client).map(|loss| state_notice(plugin, loss))
    }

    pub fn call_tool<'a>(
        self: &'a Arc<Self>,
        profile: &'a Profile,
        name: &str,
        arguments: Object,
        mut caller: Caller,
    ) -> Pending<'a, Outcome<ToolResult>> {
        let name = name.to_owned();
        let round = lower::round(std::mem::take(&mut caller.round));
        self.run(profile, caller, Purpose::Tool, move |linked, store, instance| {
            async move {
                if let Some(functions) = &linked.foreign {
                    let lift = lift_result(store);
                    return Ok(functions.call(store, &instance, &name, arguments, lift).await?.map(Outcome::Done));
                }
                let tools = exported(&linked.tools)?.load(&mut *store, &instance)?;
                let text = serde_json::to_string(&arguments)?;
                // Parsed, they take many times their text.
                drop(arguments);
                let reply = tools.call_call_tool(&mut *store, &name, &text, &round).await?;
                let outcome = lift_result(store).reply(reply, Lift::tool_outcome)?;
                if let Ok(Outcome::Done(result)) = &outcome
                    && result.is_error
                {
                    store.data().call.fail(&Failure::ErrorResult(first_text(result)));
                }
                Ok(outcome)
            }
            .boxed()
        })
    }

    pub fn list_resources<'a>(
        self: &'a Arc<Self>,
        profile: &'a Profile,
        client: Option<ClientId>,
    ) -> Pending<'a, Listing> {
        if let Some(resources) = self.manifest.fixed_resources.clone() {
            let listing = Listing { resources, ..Listing::default() };
            return std::future::ready(Report::known(listing)).boxed();
        }
        self.run(profile, Caller { client, ..Caller::default() }, Purpose::Lookup, |linked, store, instance| {
            async move {
                let resources = exported(&linked.resources)?.load(&mut *store, &instance)?;
                let reply = resources.call_list_resources(&mut *store).await?;
                lift_result(store).reply(reply, Lift::listing)
            }
            .boxed()
        })
    }

    pub fn read_resource<'a>(
        self: &'a Arc<Self>,
        profile: &'a Profile,
        uri: &str,
        mut caller: Caller,
    ) -> Pending<'a, Outcome<ReadResult>> {
        let uri = uri.to_owned();
        let round = lower::round(std::mem::take(&mut caller.round));
        self.run(profile, caller, Purpose::Content, move |linked, store, instance| {
            async move {
                let resources = exported(&linked.resources)?.load(&mut *store, &instance)?;
                let reply = resources.call_read_resource(&mut *store, &uri, &round).await?;
                lift_result(store).reply(reply, Lift::read_outcome)
            }
            .boxed()
        })
    }

    pub fn get_prompt<'a>(
        self: &'a Arc<Self>,
        profile: &'a Profile,
        name: &str,
        arguments: Vec<(String, String)>,
        mut caller: Caller,
    ) -> Pending<'a, Outcome<PromptResult>> {
        let name = name.to_owned();
        let round = lower::round(std::mem::take(&mut caller.round));
        self.run(profile, caller, Purpose::Content, move |linked, store, instance| {
            async move {
                let prompts = exported(&linked.prompts)?.load(&mut *store, &instance)?;
                let reply = prompts.call_get_prompt(&mut *store, &name, &arguments, &round).await?;
                lift_result(store).reply(reply, Lift::prompt_outcome)
            }
            .boxed()
        })
    }

    pub fn complete<'a>(
        self: &'a Arc<Self>,
        profile: &'a Profile,
        request: CompletionRequest,
        client: Option<ClientId>,
    ) -> Pending<'a, Vec<String>> {
        self.run(profile, Caller { client, ..Caller::default() }, Purpose::Lookup, move |linked, store, instance| {
            async move {
                let completions = exported(&linked.completions)?.load(&mut *store, &instance)?;
                let reply = completions.call_complete(&mut *store, &lower::completion_request(request)).await?;
                lift_result(store).reply(reply, |lift, completion| lift.each(completion.values, Lift::text))
            }
            .boxed()
        })
    }

    fn run<'a, T: Send + 'static>(
        self: &'a Arc<Self>,
        profile: &'a Profile,
        caller: Caller,
        purpose: Purpose,
        work: impl Work<T>,
    ) -> Pending<'a, T> {
        Box::pin(async move {
            let plugin = &profile.context;
            let linked = match self.linked().await {
                Ok(linked) => linked,
                Err(error) => {
                    let text = format!("The plugin {} could not be started: {error}.", plugin.name);
                    return Report::not_started(CallError::Failed(text));
                }
            };
            let timeout = plugin.limits.timeout;
            let limit = if purpose == Purpose::Lookup { timeout.min(MAX_QUICK_TIME) } else { timeout };
            let client = caller.client.clone();
            let request = CallRequest { linked, profile, caller, wait_limit: limit, time_limit: limit };
            match (plugin.permissions.keeps_state(), client) {
                (true, Some(client)) => {
                    let setup = Setup::new(&self.digest, profile);
                    let owner = StateOwner { table: self.states.clone(), client, setup, purpose };
                    // A lookup may have to start the instance, and stopping it early would cost the state.
                    Box::pin(CallRequest { time_limit: timeout, ..request }.run_with_state(owner, work)).await
                }
                (true, None) if purpose != Purpose::Lookup => Report::not_started(failure::no_client(plugin)),
                _ => request.run(work).await,
            }
        })
    }

    async fn linked(self: &Arc<Self>) -> Result<Arc<Linked>, LoadError> {
        if let Some(linked) = self.linked.get() {
            return Ok(linked.clone());
        }
        // A task of its own, so that an impatient client's retry finds the compilation further on.
        let code = self.clone();
        let task = tokio::spawn(async move {
            let link = || async { code.linker.link(&code.source, Priority::CallIsWaiting).await.map(Arc::new) };
            code.linked.get_or_try_init(link).await.cloned()
        });
        task.await?
    }
}

/// Charges what comes out of a guest to the plugin's result limit.
fn lift_result(store: &Store<Guest>) -> Lift {
    Lift::new(store.data().call.plugin.limits.result_size)
}

fn state_notice(plugin: &str, loss: Loss) -> String {
    format!("The plugin {plugin} has lost its state and remembers no earlier call, because {loss}.")
}

fn first_text(result: &ToolResult) -> String {
    match result.content.first() {
        Some(Content::Text { text, .. }) => text.clone(),
        _ => String::new(),
    }
}

fn exported<T>(interface: &Option<T>) -> Result<&T, Malformed> {
    interface.as_ref().ok_or_else(|| Malformed("it does not export the interface that was called".into()))
}
