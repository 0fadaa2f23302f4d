//! One instance's store, and the imports that it is linked to.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use wasmtime::component::{Linker, ResourceTable};
use wasmtime::{CallHook, Engine, Store};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtxView, WasiHttpView};

use super::limiter::Limiter;
use super::profile::Profile;
use crate::model::Caller;
use crate::sandbox::attached::AttachedFiles;
use crate::sandbox::capabilities::call_info::{self, CallInfo};
use crate::sandbox::capabilities::files::{self, Files, FilesView};
use crate::sandbox::capabilities::hosts::{self, Hosts};
use crate::sandbox::capabilities::http::{self, Http, Traffic};
use crate::sandbox::capabilities::output::Output;
use crate::sandbox::capabilities::parallel::{self, Parallel};
use crate::sandbox::capabilities::store::{self, PluginStore};
use crate::sandbox::capabilities::{config, keyvalue, logging};
use crate::sandbox::context::CallContext;
use crate::sandbox::faults::Exceeded;
use crate::sandbox::limits::MAX_HANDLES;

/// The most that a guest can hand the host in one step, unless its result limit is higher.
const MAX_TRANSFER: u64 = 32 << 20;
const MAX_RANDOM_BYTES: u64 = 1 << 20;

/// The capabilities' state that a call's first instance shares with its pieces.
pub struct CallState {
    pub context: Arc<CallContext>,
    pub output: Output,
    pub traffic: Arc<Traffic>,
    info: CallInfo,
    store: PluginStore,
}

impl CallState {
    pub fn new(context: CallContext, profile: &Profile, caller: Caller) -> Self {
        let context = Arc::new(context);
        Self {
            output: Output::default(),
            traffic: Arc::new(Traffic::new(&context, &profile.clients)),
            info: CallInfo::new(&context, caller),
            store: PluginStore::new(&context, profile.database.clone()),
            context,
        }
    }

    /// For the next call of an instance with state. Its time starts now.
    pub fn renewed(&self, time_limit: Duration, caller: Caller) -> Self {
        self.context.renew(time_limit);
        self.output.clear();
        self.traffic.renew();
        self.for_caller(caller)
    }

    /// For an instance that waits between calls, and must not hold its last caller's channel open.
    pub fn without_caller(&self) -> Self {
        self.for_caller(Caller::default())
    }

    fn for_caller(&self, caller: Caller) -> Self {
        Self {
            context: self.context.clone(),
            output: self.output.clone(),
            traffic: self.traffic.clone(),
            info: CallInfo::new(&self.context, caller),
            store: self.store.clone(),
        }
    }
}

/// Each capability keeps its state for the instance in one field.
pub struct Guest {
    pub call: Arc<CallContext>,
    pub output: Output,
    table: ResourceTable,
    wasi: WasiCtx,
    info: CallInfo,
    files: Files,
    hosts: Hosts,
    http: Http,
    store: PluginStore,
    parallel: Parallel,
    limiter: Limiter,
}

impl Guest {
    pub fn linker(engine: &Engine) -> wasmtime::Result<Linker<Self>> {
        let mut linker = Linker::<Self>::new(engine);
        // Sockets are linked, since language runtimes import them, but nothing turns them on.
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        files::link(&mut linker, Self::files)?;
        http::link(&mut linker)?;
        call_info::link(&mut linker, |guest| &mut guest.info)?;
        hosts::link(&mut linker, |guest| &mut guest.hosts)?;
        store::link(&mut linker, |guest| &mut guest.store)?;
        parallel::link(&mut linker, |guest| &mut guest.parallel)?;
        config::link(&mut linker, |guest| &guest.call)?;
        logging::link(&mut linker, |guest| &mut guest.info)?;
        keyvalue::link(&mut linker, |guest| (&guest.store, &mut guest.table))?;
        Ok(linker)
    }

    pub fn store(
        engine: &Engine,
        state: &CallState,
        attached: Option<Arc<AttachedFiles>>,
        parallel: Parallel,
    ) -> Store<Self> {
        let call = &state.context;
        let mut wasi = WasiCtx::builder();
        wasi.stdout(state.output.clone()).stderr(state.output.clone());
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        wasi.max_random_size(MAX_RANDOM_BYTES).allow_blocking_current_thread(true);
        for (name, value) in call.variables() {
            wasi.env(name, value);
        }
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        let guest = Self {
            call: call.clone(),
            output: state.output.clone(),
            table,
            wasi: wasi.build(),
            info: state.info.clone(),
            files: Files::new(call, attached),
            hosts: Hosts(call.plugin.clone()),
            http: Http::new(&state.traffic),
            store: state.store.clone(),
            parallel,
            limiter: Limiter::new(call),
        };

        let mut store = Store::new(engine, guest);
        store.limiter(|guest| &mut guest.limiter);
        let transfer = MAX_TRANSFER.max(call.plugin.limits.result_size.saturating_mul(2));
        store.set_hostcall_fuel(usize::try_from(transfer).unwrap_or(usize::MAX));
        store.set_max_component_handles(MAX_HANDLES);
        // Each tick yields. Timeouts and cancellation then stop a guest by dropping its future.
        store.set_epoch_deadline(1);
        store.epoch_deadline_async_yield_and_update(1);
        // wasmtime checks the epoch in loops and at function entry, so a long row of host calls meets no check.
        store.call_hook(|store, hook| match hook {
            CallHook::CallingHost if Instant::now() > store.data().call.deadline() => Err(Exceeded::Time.into()),
            _ => Ok(()),
        });
        store
    }

    /// Lets go of all that belongs to the call that has ended.
    pub fn suspend(&mut self, state: &CallState) {
        self.info = state.info.clone();
        self.parallel = Parallel(None);
        self.files().forget_folders();
    }

    pub fn resume(store: &mut Store<Self>, state: &CallState, parallel: Parallel) {
        store.set_epoch_deadline(1);
        let guest = store.data_mut();
        guest.info = state.info.clone();
        guest.parallel = parallel;
    }

    fn files(&mut self) -> FilesView<'_> {
        FilesView { files: &mut self.files, stock: self.wasi.filesystem(), table: &mut self.table }
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        self.http.view(&mut self.table)
    }
}
