//! `wasi:http`. Every request is refused.

use std::sync::Arc;

use wasmtime::component::Linker;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView};

use super::call::Call;
use super::guest::Guest;

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

pub fn link(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)
}

pub struct Http {
    context: WasiHttpCtx,
    sender: Sender,
}

impl Http {
    pub fn new(_call: &Arc<Call>) -> Self {
        Self { context: WasiHttpCtx::new(), sender: Sender }
    }
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { hooks: &mut self.http.sender, table: &mut self.table, ctx: &mut self.http.context }
    }
}

struct Sender;

impl WasiHttpHooks for Sender {
    fn send_request(
        &mut self,
        _: http::Request<WasiBody>,
        _: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        Box::new(async { Err(Error::HttpRequestDenied) })
    }
}
