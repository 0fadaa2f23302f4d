//! What the adapter needs of the engine beyond Node's API. It is built into `node.wasm` as `internal::hooks`.

use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::module::Declared;
use rquickjs::{Ctx, Error, Function, Module, Result};

pub fn install(ctx: &Ctx<'_>) -> Result<()> {
    ctx.globals().set("__cubby_exit", Function::new(ctx.clone(), exit)?)
}

fn exit(status: i32) {
    std::process::exit(status)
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
