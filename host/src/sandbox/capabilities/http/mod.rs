//! `wasi:http`: requests to granted hosts only, with the user's secrets added on the way out.

mod canned;
mod clients;
mod credentials;
mod errors;
mod exchange;
mod held;
mod oauth;
mod traffic;

use std::sync::Arc;

use wasmtime::component::{Linker, ResourceTable};
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView};

pub use self::canned::{ConnectionFailure, Responder};
pub use self::clients::Clients;
use self::exchange::Exchange;
pub use self::traffic::Traffic;

/// For one set of headers that a guest builds.
const MAX_FIELDS_BYTES: usize = 32 * 1024;
/// A request's body waits in the host in at most two writes of this size.
const BODY_CHUNK_BYTES: usize = 32 * 1024;

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

pub fn link<T: WasiHttpView + 'static>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)?;
    held::link(linker)
}

pub struct Http {
    context: WasiHttpCtx,
    sender: Sender,
}

impl Http {
    pub fn new(traffic: &Arc<Traffic>) -> Self {
        let mut context = WasiHttpCtx::new();
        context.set_field_size_limit(MAX_FIELDS_BYTES);
        Self { context, sender: Sender(traffic.clone()) }
    }

    pub fn view<'a>(&'a mut self, table: &'a mut ResourceTable) -> WasiHttpCtxView<'a> {
        WasiHttpCtxView { hooks: &mut self.sender, table, ctx: &mut self.context }
    }
}

struct Sender(Arc<Traffic>);

impl WasiHttpHooks for Sender {
    /// The client derives `Host` from the URL that was checked, and a guest cannot set one.
    fn set_host_header(&mut self) -> bool {
        false
    }

    fn p2_outgoing_body_chunk_size(&mut self) -> usize {
        BODY_CHUNK_BYTES
    }

    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        // Decided before the guest runs on, so that it is on record however the call ends.
        let exchange = Exchange::admit(&self.0, request, options.unwrap_or_default());
        Box::new(async { Ok((exchange?.run().await?, Box::new(async { Ok(()) }) as Pending<()>)) })
    }
}
