//! MCP's methods, each mapped onto the catalog.

use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use rmcp::model::{self as mcp, ErrorCode, MetaObject, PaginatedRequestParams};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio_util::sync::DropGuard;

use super::dialogue::{Dialogue, Halt, Retry, Subject};
use super::events::{LogThreshold, Relay};
use super::notices::Notices;
use super::roots::{self, CallRoots, ClientRoots};
use super::server::{Server, tool_arguments};
use super::wire::{self, Dialect};
use crate::model::{CallError, Caller, ClientId, CompletionRequest, CompletionTarget, ToolResult, prompt_arguments};

type Context = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;

const NAME: &str = "cubby";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const INSTRUCTIONS: &str = "Each tool runs in a sandbox with only the access that the user granted. \
    If a tool is missing or was denied something, `cubby_status` says why and how to fix it.";

/// Serves one stdio connection, one HTTP session, or one modern HTTP request.
pub struct Handler {
    server: Arc<Server>,
    notices: Notices,
    log_threshold: LogThreshold,
    /// Only on stdio. A client over HTTP may be on another machine, or be anyone.
    roots: Option<ClientRoots>,
    /// Set on stdio, and by the `initialize` that opens an HTTP session. The guard ends the session's state.
    client: OnceLock<(ClientId, Option<DropGuard>)>,
}

impl Handler {
    pub fn new(server: Arc<Server>) -> Self {
        let notices = Notices::new(server.catalog.clone());
        Self { notices, server, log_threshold: LogThreshold::default(), roots: None, client: OnceLock::new() }
    }

    pub fn for_stdio(server: Arc<Server>) -> Self {
        Self { roots: Some(ClientRoots::default()), client: (ClientId::PARENT, None).into(), ..Self::new(server) }
    }

    fn client(&self) -> Option<&ClientId> {
        self.client.get().map(|(client, _)| client)
    }

    fn dialogue<'a>(&'a self, context: &'a Context, dialect: Dialect, subject: Subject<'a>) -> Dialogue<'a> {
        let relay = Relay::new(context, subject.plugin, self.log_threshold.for_request(context, dialect));
        Dialogue::new(&self.server, context, dialect, subject, relay, self.client())
    }

    /// Every list fits one page, so no cursor was ever issued.
    async fn list<T>(
        &self,
        page: Option<PaginatedRequestParams>,
        context: &Context,
        items: impl Future<Output = T>,
    ) -> Reply<T> {
        if page.and_then(|page| page.cursor).is_some_and(|cursor| !cursor.is_empty()) {
            return Err(ErrorData::invalid_params(
                "Unknown cursor. Omit the cursor, because the list has only one page.",
                None,
            ));
        }
        self.server.run_request(context, async { Ok(items.await) }).await
    }
}

/// A modern client has no handshake to learn the server's name from.
fn sign(meta: &mut Option<MetaObject>, dialect: Dialect) {
    if dialect.is_modern() {
        let identity = json!({"name": NAME, "version": VERSION});
        meta.get_or_insert_default().0.insert("io.modelcontextprotocol/serverInfo".into(), identity);
    }
}

macro_rules! signed {
    ($result:expr, $dialect:expr) => {{
        let mut result = $result;
        sign(&mut result.meta, $dialect);
        result
    }};
}

impl ServerHandler for Handler {
    fn get_info(&self) -> mcp::ServerConfig {
        let capabilities = mcp::ServerCapabilities::builder()
            .enable_logging()
            .enable_completions()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .enable_resources_subscribe()
            .enable_tools()
            .enable_tool_list_changed()
            .build();
        let identity = mcp::Implementation::new(NAME, VERSION).with_title("Cubby");
        mcp::ServerConfig::new(capabilities).with_server_info(identity).with_instructions(INSTRUCTIONS)
    }

    async fn initialize(&self, request: mcp::InitializeRequestParams, context: Context) -> Reply<mcp::ServerConfig> {
        let result = self.negotiate_initialize(&request)?;
        self.notices.start_session(context.peer);
        self.client.get_or_init(|| {
            let (client, guard) = ClientId::of_session();
            (client, Some(guard))
        });
        Ok(result)
    }

    async fn list_tools(&self, page: Option<PaginatedRequestParams>, context: Context) -> Reply<mcp::ListToolsResult> {
        let snapshot = self.list(page, &context, self.server.catalog.snapshot()).await?;
        Ok(signed!(mcp::ListToolsResult::with_all_items(wire::tools(&snapshot)), Dialect::of(&context)))
    }

    /// rmcp checks `Mcp-Param-*` headers by this. Only an original schema can ask for them.
    fn get_tool(&self, name: &str) -> Option<mcp::Tool> {
        let snapshot = self.server.catalog.current();
        snapshot.tool(name).filter(|_| snapshot.config.server.original_schemas).map(|tool| wire::tool(&tool.info))
    }

    async fn call_tool(&self, request: mcp::CallToolRequestParams, context: Context) -> Reply<mcp::CallToolResponse> {
        let work = async {
            let dialect = Dialect::of(&context);
            let tool = self.server.catalog.tool(&request.name).await.map_err(wire::error)?;
            let arguments = tool_arguments(&context, request.arguments);
            let (plugin, digest) = (tool.plugin_name(), tool.digest());
            let subject = Subject { kind: "tool", name: &request.name, arguments: &arguments, plugin, digest };
            let mut retry = Retry { responses: request.input_responses, state: request.request_state };
            let Some(roots) = CallRoots::find(self.roots.as_ref(), &tool, &self.server, &context, &mut retry).await
            else {
                return Ok(signed!(roots::question(), dialect).into());
            };
            let round = |caller| tool.call(arguments.clone(), Caller { roots: roots.uris(), ..caller }).map(Ok);
            let mut result = match self.dialogue(&context, dialect, subject).run(retry, round).await {
                Ok(result) => result,
                Err(Halt::Paused(questions)) => return Ok(signed!(roots.ask_again(*questions), dialect).into()),
                Err(Halt::Call(error)) => ToolResult::error(error.to_string()),
                Err(Halt::Protocol(error)) => return Err(error),
            };
            result.add_notes(roots.note(&tool).as_slice());
            Ok(signed!(wire::tool_result(result, dialect), dialect).into())
        };
        self.server.run_request(&context, work).await
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        if let Some(roots) = &self.roots {
            roots.forget();
        }
    }

    async fn list_prompts(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Reply<mcp::ListPromptsResult> {
        let snapshot = self.list(page, &context, self.server.catalog.snapshot()).await?;
        Ok(signed!(mcp::ListPromptsResult::with_all_items(wire::prompts(&snapshot)), Dialect::of(&context)))
    }

    async fn get_prompt(
        &self,
        request: mcp::GetPromptRequestParams,
        context: Context,
    ) -> Reply<mcp::GetPromptResponse> {
        let work = async {
            let dialect = Dialect::of(&context);
            let prompt = self.server.catalog.prompt(&request.name).await.map_err(wire::error)?;
            let arguments = request.arguments.unwrap_or_default();
            let (plugin, digest) = (prompt.plugin_name(), prompt.digest());
            let subject = Subject { kind: "prompt", name: &request.name, arguments: &arguments, plugin, digest };
            let retry = Retry { responses: request.input_responses, state: request.request_state };
            let round = |caller| prompt.get(prompt_arguments(&arguments), caller);
            match self.dialogue(&context, dialect, subject).run(retry, round).await {
                Ok(result) => Ok(signed!(wire::prompt_result(result, dialect), dialect).into()),
                Err(Halt::Paused(questions)) => Ok(signed!(*questions, dialect).into()),
                Err(Halt::Call(error)) => Err(wire::error(error)),
                Err(Halt::Protocol(error)) => Err(error),
            }
        };
        self.server.run_request(&context, work).await
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Reply<mcp::ListResourcesResult> {
        let listing = self.list(page, &context, self.server.catalog.list_resources(self.client())).await?;
        Ok(signed!(mcp::ListResourcesResult::with_all_items(wire::resources(listing.resources)), Dialect::of(&context)))
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Reply<mcp::ListResourceTemplatesResult> {
        let listing = self.list(page, &context, self.server.catalog.list_resources(self.client())).await?;
        let result = mcp::ListResourceTemplatesResult::with_all_items(wire::templates(listing.templates));
        Ok(signed!(result, Dialect::of(&context)))
    }

    async fn read_resource(
        &self,
        request: mcp::ReadResourceRequestParams,
        context: Context,
    ) -> Reply<mcp::ReadResourceResponse> {
        let work = async {
            let dialect = Dialect::of(&context);
            let to_error = |error| wire::resource_error(error, &request.uri);
            let resource = self.server.catalog.resource(&request.uri, self.client()).await.map_err(to_error)?;
            let (plugin, digest, arguments) = (resource.plugin_name(), resource.digest(), &Default::default());
            let subject = Subject { kind: "resource", name: &request.uri, arguments, plugin, digest };
            let retry = Retry { responses: request.input_responses, state: request.request_state };
            match self.dialogue(&context, dialect, subject).run(retry, |caller| resource.read(caller)).await {
                Ok(result) if result.contents.is_empty() => {
                    Err(to_error(CallError::NotFound(format!("The plugin `{plugin}` has no resource at this URI."))))
                }
                Ok(result) => Ok(signed!(wire::read_result(result), dialect).into()),
                Err(Halt::Paused(questions)) => Ok(signed!(*questions, dialect).into()),
                Err(Halt::Call(error)) => Err(to_error(error)),
                Err(Halt::Protocol(error)) => Err(error),
            }
        };
        self.server.run_request(&context, work).await
    }

    async fn complete(&self, request: mcp::CompleteRequestParams, context: Context) -> Reply<mcp::CompleteResult> {
        let target = match request.r#ref {
            mcp::Reference::Prompt(prompt) => CompletionTarget::Prompt(prompt.name),
            mcp::Reference::Resource(template) => CompletionTarget::Template(template.uri),
            _ => return Err(ErrorData::invalid_params("Only prompts and resource templates have completions.", None)),
        };
        let known = request.context.and_then(|context| context.arguments).into_iter().flatten().collect();
        let request =
            CompletionRequest { target, argument: request.argument.name, value: request.argument.value, known };
        let work = async { self.server.catalog.complete(request, self.client()).await.map_err(wire::error) };
        Ok(signed!(wire::completion(self.server.run_request(&context, work).await?), Dialect::of(&context)))
    }

    async fn set_level(&self, request: mcp::SetLevelRequestParams, _: Context) -> Reply<()> {
        self.log_threshold.set(request.level);
        Ok(())
    }

    async fn subscribe(&self, request: mcp::SubscribeRequestParams, context: Context) -> Reply<()> {
        self.server.run_request(&context, self.notices.subscribe(request.uri, self.client())).await
    }

    async fn unsubscribe(&self, request: mcp::UnsubscribeRequestParams, _: Context) -> Reply<()> {
        self.notices.unsubscribe(&request.uri);
        Ok(())
    }

    fn accepted_subscription_filter(&self, requested: &mcp::SubscriptionFilter) -> Option<mcp::SubscriptionFilter> {
        Some(self.notices.prepare_listener(requested))
    }

    async fn listen(&self, context: SubscriptionContext) -> Reply<()> {
        let work = async {
            self.server.closing.run_until_cancelled(self.notices.listen(&context, self.client())).await;
            Ok(())
        };
        self.server.run_request(context.request_context(), work).await
    }

    /// rmcp also sends a known method here when its params do not parse.
    async fn on_custom_request(&self, request: mcp::CustomRequest, context: Context) -> Reply<mcp::CustomResult> {
        fn fault<P: DeserializeOwned>(params: Value) -> String {
            serde_json::from_value::<P>(params).err().map_or("`_meta` is malformed".into(), |error| error.to_string())
        }
        let method = request.method;
        let is_legacy = !Dialect::of(&context).is_modern();
        let fault = match method.as_str() {
            "initialize" if is_legacy => fault::<mcp::InitializeRequestParams>,
            "prompts/get" => fault::<mcp::GetPromptRequestParams>,
            "resources/read" => fault::<mcp::ReadResourceRequestParams>,
            "resources/subscribe" | "resources/unsubscribe" if is_legacy => fault::<mcp::SubscribeRequestParams>,
            "subscriptions/listen" if !is_legacy => fault::<mcp::SubscriptionsListenRequestParams>,
            "completion/complete" => fault::<mcp::CompleteRequestParams>,
            "logging/setLevel" if is_legacy => fault::<mcp::SetLevelRequestParams>,
            "tools/list" | "prompts/list" | "resources/list" | "resources/templates/list" => {
                fault::<PaginatedRequestParams>
            }
            _ => {
                return Err(ErrorData::new(
                    ErrorCode::METHOD_NOT_FOUND,
                    format!("Unknown method {method:.100}."),
                    None,
                ));
            }
        };
        let fault = fault(request.params.unwrap_or_else(|| json!({})));
        Err(ErrorData::invalid_params(format!("Invalid params for {method}: {fault:.300}."), None))
    }
}
