//! The WIT's `hosts` interface. It tells where the user lets the plugin send requests, and reaches nothing.

use std::sync::Arc;

use wasmtime::Engine;
use wasmtime::component::{Component, HasSelf, Linker};

use crate::sandbox::bindings::hosts::{self as wit, GrantedHost, Host};
use crate::sandbox::context::PluginContext;

const INTERFACE: &str = "cubby:plugin/hosts@";

pub struct Hosts(pub Arc<PluginContext>);

pub fn link<T>(linker: &mut Linker<T>, get: fn(&mut T) -> &mut Hosts) -> wasmtime::Result<()> {
    wit::add_to_linker::<_, HasSelf<Hosts>>(linker, get)
}

pub fn is_imported_by(component: &Component, engine: &Engine) -> bool {
    component.component_type().imports(engine).any(|(name, _)| name.starts_with(INTERFACE))
}

impl Host for Hosts {
    fn granted(&mut self) -> Vec<GrantedHost> {
        let hosts = self.0.granted_hosts.iter().cloned();
        hosts.map(|host| GrantedHost { origin: host.origin, allow: host.allow }).collect()
    }
}
