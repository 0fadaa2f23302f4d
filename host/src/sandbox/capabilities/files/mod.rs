//! `wasi:filesystem`, over the granted paths and the plugin's attached files alone.
//!
//! A guest gets one preopen, `/`, and sees granted paths where the host has them. Its folder
//! handles are only names: each use is checked against the grants anew, and then runs beneath
//! the grant's own handle, where cap-std keeps links from leading out.

mod attached;
#[cfg(unix)]
mod bulk;
mod descriptor;
mod limit;
#[cfg(unix)]
mod modes;
mod open;
mod resolve;
mod state;
mod times;
mod writes;

use wasmtime::component::{HasData, Linker};
use wasmtime_wasi::p2::bindings::filesystem::{preopens, types};

pub use self::limit::claim_descriptors;
pub use self::state::{Files, FilesView};

struct HasFiles;

impl HasData for HasFiles {
    type Data<'a> = FilesView<'a>;
}

pub fn link<T: Send>(linker: &mut Linker<T>, get: fn(&mut T) -> FilesView<'_>) -> wasmtime::Result<()> {
    linker.allow_shadowing(true);
    preopens::add_to_linker::<_, HasFiles>(linker, get)?;
    types::add_to_linker::<_, HasFiles>(linker, get)?;
    linker.allow_shadowing(false);
    Ok(())
}
