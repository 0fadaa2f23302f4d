//! A compiled component with its imports resolved and its exports found.

use std::sync::Arc;

use tokio::sync::OnceCell;
use wasmtime::component::{Component, Instance, InstancePre, Linker};
use wasmtime::{Engine, Store};

use super::guest::Guest;
use crate::model::{CallError, Manifest};
use crate::sandbox::attached::AttachedFiles;
use crate::sandbox::bindings::{about, completions, configured, pieces, prompts, resources, tools};
use crate::sandbox::capabilities::hosts;
use crate::sandbox::engine::error::LoadError;
use crate::sandbox::engine::runtime::Runtime;
use crate::sandbox::faults::Malformed;
use crate::sandbox::foreign::Functions;
use crate::sandbox::lift::Lift;
use crate::text::shorten;

const PACKAGE: &str = "cubby:plugin/";
const VERSION: &str = "1.1.0";

pub struct Linked {
    pub pre: InstancePre<Guest>,
    pub runtime: Arc<Runtime>,
    pub attached: Option<Arc<AttachedFiles>>,
    /// Keeps the component on offer to other plugins with the same code.
    pub shared: Option<Arc<OnceCell<Component>>>,
    about: Option<about::GuestIndices>,
    configured: Option<configured::GuestIndices>,
    /// Set for a component that exports nothing of Cubby's.
    pub foreign: Option<Functions>,
    pub tools: Option<tools::GuestIndices>,
    pub resources: Option<resources::GuestIndices>,
    pub prompts: Option<prompts::GuestIndices>,
    pub completions: Option<completions::GuestIndices>,
    pub pieces: Option<pieces::GuestIndices>,
}

impl Linked {
    pub fn new(runtime: &Arc<Runtime>, linker: &Linker<Guest>, component: &Component) -> Result<Self, LoadError> {
        let engine = &runtime.engine;
        check_version(engine, component)?;
        let pre = linker
            .instantiate_pre(component)
            .map_err(|error| LoadError::MissingImport(shorten(&format!("{error:#}"), 400).into_owned()))?;
        let is_foreign = !component.component_type().exports(engine).any(|(name, _)| name.starts_with(PACKAGE));
        Ok(Self {
            runtime: runtime.clone(),
            attached: None,
            shared: None,
            configured: configured::GuestIndices::new(&pre).ok(),
            foreign: is_foreign.then(|| Functions::find(engine, component)),
            about: about::GuestIndices::new(&pre).ok(),
            tools: tools::GuestIndices::new(&pre).ok(),
            resources: resources::GuestIndices::new(&pre).ok(),
            prompts: prompts::GuestIndices::new(&pre).ok(),
            completions: completions::GuestIndices::new(&pre).ok(),
            pieces: pieces::GuestIndices::new(&pre).ok(),
            pre,
        })
    }

    pub async fn describe(
        &self,
        store: &mut Store<Guest>,
        instance: &Instance,
        mut lift: Lift,
    ) -> wasmtime::Result<Manifest> {
        let about = self.check_types(store, instance).map_err(|error| {
            Malformed(format!(
                "its exports differ from cubby:plugin@{VERSION}: {}",
                shorten(&format!("{error:#}"), 400)
            ))
        })?;
        let mut manifest = lift.manifest(about.call_describe(store).await?)?;
        // In 1.0.0 the exports alone decide.
        manifest.has_resources = true;
        manifest.has_completions = true;
        self.fit_to_exports(manifest)
    }

    /// Runs `configured.describe`.
    pub async fn configure(
        &self,
        store: &mut Store<Guest>,
        instance: &Instance,
        lift: Lift,
    ) -> wasmtime::Result<Result<Manifest, CallError>> {
        let export = self.configured.as_ref().ok_or_else(|| Malformed("`configured` is missing".into()))?;
        let reply = export.load(&mut *store, instance)?.call_describe(store).await?;
        match lift.reply(reply, Lift::manifest)? {
            Ok(manifest) => self.fit_to_exports(manifest).map(Ok),
            Err(error) => Ok(Err(error)),
        }
    }

    fn fit_to_exports(&self, mut manifest: Manifest) -> wasmtime::Result<Manifest> {
        manifest.has_resources &= self.resources.is_some();
        manifest.has_completions &= self.completions.is_some();
        manifest.depends_on_settings = self.configured.is_some();
        manifest.depends_on_hosts =
            manifest.depends_on_settings && hosts::is_imported_by(self.pre.component(), self.pre.engine());
        manifest.check = manifest.check.filter(|_| self.tools.is_some());
        let lacks_tools = !manifest.tools.is_empty() && self.tools.is_none();
        let lacks_prompts = !manifest.prompts.is_empty() && self.prompts.is_none();
        if lacks_tools || lacks_prompts {
            return Err(Malformed("it describes tools or prompts but does not export their interface".into()).into());
        }
        Ok(manifest)
    }

    fn check_types(&self, store: &mut Store<Guest>, instance: &Instance) -> wasmtime::Result<about::Guest> {
        self.tools.as_ref().map(|export| export.load(&mut *store, instance)).transpose()?;
        self.resources.as_ref().map(|export| export.load(&mut *store, instance)).transpose()?;
        self.prompts.as_ref().map(|export| export.load(&mut *store, instance)).transpose()?;
        self.completions.as_ref().map(|export| export.load(&mut *store, instance)).transpose()?;
        self.pieces.as_ref().map(|export| export.load(&mut *store, instance)).transpose()?;
        self.configured.as_ref().map(|export| export.load(&mut *store, instance)).transpose()?;
        self.about.as_ref().ok_or_else(|| Malformed("`about` is missing".into()))?.load(store, instance)
    }
}

/// A later 1.x is tried, and fails to link only if it really uses something new.
fn check_version(engine: &Engine, component: &Component) -> Result<(), LoadError> {
    let shape = component.component_type();
    let names = shape.imports(engine).map(|(name, _)| name).chain(shape.exports(engine).map(|(name, _)| name));
    let mut versions = names
        .filter(|name| name.starts_with(PACKAGE))
        .map(|name| name.split_once('@').map_or("", |(_, version)| version));
    match versions.find(|version| !version.starts_with("1.")) {
        Some(version) => Err(LoadError::WitVersion { found: shorten(version, 40).into_owned(), ours: VERSION }),
        None => Ok(()),
    }
}
