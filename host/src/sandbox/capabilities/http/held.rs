//! Bounds the host's memory that a guest can hold through `wasi:http` handles, which its own limit does not see.

use std::any::Any;

use wasmtime::component::{ComponentNamedList, Lift, Linker, LinkerInstance, Lower, Resource, ResourceTable};
use wasmtime::{Result, StoreContextMut, ensure};
use wasmtime_wasi_http::p2::bindings::http::types::{
    ErrorCode, Host, HostFields, HostOutgoingRequest, HostOutgoingResponse, IoError, Method, OutgoingRequest,
    OutgoingResponse,
};
use wasmtime_wasi_http::p2::types::{HostFutureIncomingResponse, HostIncomingResponse};
use wasmtime_wasi_http::{Error, FieldMap, WasiHttpCtxView, WasiHttpView};

/// The version that wasmtime links. Guests built for earlier ones resolve to it.
const TYPES: &str = "wasi:http/types@0.2.12";
const MAX_HELD: usize = 128;
const MAX_METHOD_BYTES: usize = 32;

/// Replaces the functions that make a message or a set of fields with ones that count first.
pub fn link<T: WasiHttpView + 'static>(linker: &mut Linker<T>) -> Result<()> {
    linker.allow_shadowing(true);
    let mut types = linker.instance(TYPES)?;
    counted(&mut types, "[constructor]fields", |http, ()| Ok((HostFields::new(http)?,)))?;
    counted(&mut types, "[method]fields.clone", |http, (fields,)| Ok((HostFields::clone(http, fields)?,)))?;
    counted(&mut types, "[static]fields.from-list", |http, (entries,)| match http.from_list(entries) {
        Ok(fields) => Ok((Ok(fields),)),
        Err(error) => Ok((Err(http.convert_header_error(error)?),)),
    })?;
    counted(&mut types, "[constructor]outgoing-request", |http, (fields,)| {
        Ok((HostOutgoingRequest::new(http, fields)?,))
    })?;
    counted(&mut types, "[constructor]outgoing-response", |http, (fields,)| {
        Ok((HostOutgoingResponse::new(http, fields)?,))
    })?;
    // A request's other parts have a greatest length by their syntax.
    types.func_wrap("[method]outgoing-request.set-method", |mut store: StoreContextMut<T>, (request, method)| {
        if matches!(&method, Method::Other(name) if name.len() > MAX_METHOD_BYTES) {
            return Ok((Err(()),));
        }
        Ok((store.data_mut().http().set_method(request, method)?,))
    })?;
    // The stock function does not recognise the errors of a response's body.
    types.func_wrap("http-error-code", |mut store: StoreContextMut<T>, (error,): (Resource<IoError>,)| {
        let mut http = store.data_mut().http();
        let code = match http.table.get(&error)?.downcast_ref() {
            Some(Error::HttpResponseBodySize(size)) => Some(ErrorCode::HttpResponseBodySize(*size)),
            Some(Error::ConnectionReadTimeout) => Some(ErrorCode::ConnectionReadTimeout),
            Some(_) => Some(ErrorCode::HttpResponseIncomplete),
            None => http.http_error_code(error)?,
        };
        Ok((code,))
    })?;
    linker.allow_shadowing(false);
    Ok(())
}

fn counted<T, Params, Results>(
    types: &mut LinkerInstance<'_, T>,
    name: &str,
    make: fn(&mut WasiHttpCtxView<'_>, Params) -> Result<Results>,
) -> Result<()>
where
    T: WasiHttpView + 'static,
    Params: ComponentNamedList + Lift + 'static,
    Results: ComponentNamedList + Lower + 'static,
{
    types.func_wrap(name, move |mut store: StoreContextMut<T>, params| {
        let mut http = store.data_mut().http();
        ensure!(
            held(http.table) < MAX_HELD,
            "it reached the limit of {MAX_HELD} open HTTP requests, responses and header sets"
        );
        make(&mut http, params)
    })
}

fn held(table: &mut ResourceTable) -> usize {
    let holds_fields = |entry: &dyn Any| {
        entry.is::<FieldMap>()
            || entry.is::<OutgoingRequest>()
            || entry.is::<OutgoingResponse>()
            || entry.is::<HostFutureIncomingResponse>()
            || entry.is::<HostIncomingResponse>()
    };
    table.iter_mut().filter(|entry| holds_fields(&**entry)).count()
}
