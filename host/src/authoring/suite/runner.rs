//! Runs tests through the catalog, as a client's calls go, in a Cubby folder of their own.

use std::path::Path;
use std::sync::Arc;
use std::{fs, mem};

use anyhow::{Context, Result, anyhow};
use futures::FutureExt;
use parking_lot::Mutex;
use serde_json::json;
use tempfile::TempDir;

use super::answers::run_call;
use super::canned::Server;
use super::file::{PROJECT, Suite, Target, Test};
use super::verdict::{self, Observed};
use super::{FILE_NAME, grants};
use crate::authoring::Loader;
use crate::catalog::{Catalog, Watch};
use crate::config::{Home, Options};
use crate::install::check_name;
use crate::model::{Body, CallError, ClientId, Content, Manifest, ResourceContents, ToolResult, prompt_arguments};
use crate::sandbox::Sandbox;

pub struct Runner<'a> {
    suite: &'a Suite,
    project: &'a Path,
    name: String,
    /// The user's limit, which the test's own config must not lower.
    file_size: u64,
    manifest: Manifest,
    sandbox: Arc<Sandbox>,
    server: Arc<Mutex<Server>>,
    /// With the config that it was started under. The next test keeps it if it needs the same.
    catalog: Option<(String, Catalog)>,
    options: Options,
    /// Holds the store too, so tests share one that starts empty.
    _home: TempDir,
}

impl<'a> Runner<'a> {
    /// `user` gives the compile cache, and the limits on loading.
    pub async fn new(user: &Options, component: &Path, suite: &'a Suite, project: &'a Path) -> Result<Self> {
        let loader = Loader::new(user)?;
        let server = Arc::new(Mutex::new(Server::default()));
        let answering = server.clone();
        loader.sandbox.answer_http_with(Arc::new(move |request| answering.lock().answer(&request)));
        let manifest = loader.load(component).await?.manifest.clone();

        let name = component.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        check_name(&name).map_err(|reason| anyhow!("{}: {reason}", component.display()))?;
        let home = tempfile::tempdir()?;
        let options = Options { bundled: false, ..Options::new(Home::at(dunce::canonicalize(home.path())?)) };
        options.home.create()?;
        fs::copy(component, options.home.plugins().join(format!("{name}.wasm")))?;
        Ok(Self {
            suite,
            project,
            file_size: loader.limits(&name).file_size,
            name,
            manifest,
            sandbox: loader.sandbox,
            server,
            catalog: None,
            options,
            _home: home,
        })
    }

    /// Returns how the test failed, if it did, and the text of the call's result.
    pub async fn run(&mut self, test: &Test) -> Result<(Vec<String>, String)> {
        *self.server.lock() = Server::new(&test.http);
        let project = self.project.to_string_lossy();
        let catalog = self.catalog_for(test).with_context(|| format!("{FILE_NAME} cannot set up {:?}", test.name()))?;
        let (mut faults, text) = match observe(catalog, test).await {
            Ok(observed) => {
                let observed = Observed { text: observed.text.replace(&*project, PROJECT), ..observed };
                (verdict::faults(&test.expect, &observed), observed.text)
            }
            Err(error) => (vec![error.to_string()], String::new()),
        };
        faults.extend(mem::take(&mut *self.server.lock()).into_faults());
        Ok((faults, text))
    }

    fn catalog_for(&mut self, test: &Test) -> Result<&Catalog> {
        let mut table = grants::table(&self.manifest, self.suite, test, self.project, self.options.home.root())?;
        // The plugin under test may have a bundled one's name.
        table["replace"] = true.into();
        table["file_size"] = format!("{}B", self.file_size).into();
        let config = toml_edit::ser::to_string(&json!({"plugins": {&self.name: table}}))?;
        let started = match self.catalog.take() {
            Some(started) if started.0 == config => started,
            _ => {
                fs::write(&self.options.config_file, &config)?;
                (config, Catalog::start_in(self.sandbox.clone(), self.options.clone(), Watch::No)?)
            }
        };
        Ok(&self.catalog.insert(started).1)
    }
}

/// An `Err` is a fault in the test, which `expect.error` must not take for the plugin's.
async fn observe(catalog: &Catalog, test: &Test) -> Result<Observed> {
    let plain = |outcome: Result<Vec<String>, CallError>| match outcome {
        Ok(parts) => Observed { text: parts.join("\n"), structured: None, is_error: false },
        Err(error) => Observed { text: format!("{error}"), structured: None, is_error: true },
    };
    Ok(match test.target()? {
        Target::Tool(name) => {
            let tool = catalog.tool(name).await?;
            let round = |caller| tool.call(test.arguments.clone(), caller).map(Ok);
            let result = run_call(test, tool.plugin_name(), round).await?;
            let result = result.unwrap_or_else(|error| ToolResult::error(error.to_string()));
            let text = result.content.iter().map(text_of).collect::<Vec<_>>().join("\n");
            Observed { text, structured: result.structured, is_error: result.is_error }
        }
        Target::Prompt(name) => {
            let prompt = catalog.prompt(name).await?;
            let result =
                run_call(test, prompt.plugin_name(), |caller| prompt.get(prompt_arguments(&test.arguments), caller))
                    .await?;
            plain(result.map(|result| result.messages.iter().map(|message| text_of(&message.content)).collect()))
        }
        Target::Resource(uri) => {
            let resource = catalog.resource(uri, Some(&ClientId::PARENT)).await?;
            let result = run_call(test, resource.plugin_name(), |caller| resource.read(caller)).await?;
            plain(result.map(|result| result.contents.iter().map(body_of).collect()))
        }
    })
}

fn text_of(block: &Content) -> String {
    match block {
        Content::Text { text, .. } => text.clone(),
        Content::Image(media) | Content::Audio(media) => format!("[{}, {} bytes]", media.mime_type, media.data.len()),
        Content::Link(link) => link.uri.clone(),
        Content::Embedded { contents, .. } => body_of(contents),
        Content::Other(fields) => json!(fields).to_string(),
    }
}

fn body_of(contents: &ResourceContents) -> String {
    match &contents.body {
        Body::Text(text) => text.clone(),
        Body::Blob(bytes) => format!("[{}, {} bytes]", contents.mime_type.as_deref().unwrap_or("binary"), bytes.len()),
    }
}
