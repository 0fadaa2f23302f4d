//! What the adapter and `generator/src/edits.rs` add to the engine. It is built into `node.wasm` as `internal::hooks`.

use std::cell::RefCell;
use std::collections::HashMap;

use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::module::Declared;
use rquickjs::{Ctx, Error, Function, Module, Result};

type WriteSource = Box<dyn Fn() -> Vec<u8>>;

thread_local! {
    static DEFERRED: RefCell<HashMap<&'static str, WriteSource>> = RefCell::default();
}

/// Adds a module whose source is written only if it is imported.
pub fn defer(name: &'static str, write: WriteSource) {
    DEFERRED.with_borrow_mut(|deferred| deferred.insert(name, write));
}

/// The last byte of this JavaScript that is not white space, unless it may belong to a comment or a literal.
pub fn plain_last_byte(before: &str) -> Option<u8> {
    let code = before.trim_ascii_end();
    let last = *code.as_bytes().last()?;
    let ends_its_line = before[code.len()..].contains(['\n', '\r']);
    let may_be_line_comment = ends_its_line && code.rsplit('\n').next()?.contains("//");
    let may_close_literal = matches!(last, b'/' | b'"' | b'\'' | b'`');
    (!may_be_line_comment && !may_close_literal).then_some(last)
}

pub fn install(ctx: &Ctx<'_>) -> Result<()> {
    ctx.globals().set("__cubby_exit", Function::new(ctx.clone(), exit)?)
}

/// The standard library's `exit` would turn every failure into status 1.
fn exit(status: u8) {
    wasip2::cli::exit::exit_with_code(status)
}

/// Offers each import to the adapter first, which declines by returning `undefined`.
pub struct AdapterModules;

impl Resolver for AdapterModules {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        base: &str,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<String> {
        let resolved: Option<String> = match hook(ctx, "__cubby_resolve")? {
            Some(resolve) => resolve.call((name, base))?,
            None => None,
        };
        resolved.ok_or_else(|| Error::new_resolving(base, name))
    }
}

impl Loader for AdapterModules {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<Module<'js, Declared>> {
        if let Some(write) = DEFERRED.with_borrow_mut(|deferred| deferred.remove(name)) {
            return Module::declare(ctx.clone(), name, write());
        }
        let source: Option<String> = match hook(ctx, "__cubby_load")? {
            Some(load) => load.call((name,))?,
            None => None,
        };
        Module::declare(ctx.clone(), name, source.ok_or_else(|| Error::new_loading(name))?)
    }
}

fn hook<'js>(ctx: &Ctx<'js>, name: &str) -> Result<Option<Function<'js>>> {
    ctx.globals().get(name)
}
