//! The WIT's `parallel` interface: pieces of one call, on fresh instances of the same plugin.

use futures::future::BoxFuture;
use wasmtime::component::{HasSelf, Linker};

use crate::sandbox::bindings::parallel::{self as wit, Host};
use crate::sandbox::bindings::types::Error;
use crate::sandbox::engine::runtime::cores;
use crate::sandbox::faults::Malformed;
use crate::sandbox::limits::MAX_EXTRA_PIECES;

const MAX_PIECES: usize = 65_536;

pub type PieceOutput = Result<Vec<u8>, Error>;

/// Makes the instances, which a capability cannot do itself.
pub trait PieceRunner: Send + Sync {
    /// Gives the outputs in the order of the inputs.
    fn run(&self, inputs: Vec<Vec<u8>>, width: usize) -> BoxFuture<'_, wasmtime::Result<Vec<PieceOutput>>>;
}

/// A piece has no runner, since it may start no pieces of its own.
pub struct Parallel(pub Option<Box<dyn PieceRunner>>);

pub fn link<T: Send>(linker: &mut Linker<T>, get: fn(&mut T) -> &mut Parallel) -> wasmtime::Result<()> {
    wit::add_to_linker::<_, HasSelf<Parallel>>(linker, get)
}

impl Host for Parallel {
    fn width(&mut self) -> u32 {
        if self.0.is_some() { cores().min(MAX_EXTRA_PIECES + 1) as u32 } else { 1 }
    }

    async fn run(&mut self, inputs: Vec<Vec<u8>>) -> wasmtime::Result<Vec<PieceOutput>> {
        let width = self.width() as usize;
        match &self.0 {
            Some(runner) if inputs.len() <= MAX_PIECES => runner.run(inputs, width).await,
            _ => Err(Malformed(format!(
                "a call may pass at most {MAX_PIECES} pieces to `parallel.run` at a time, and a piece may not start \
                 other pieces"
            ))
            .into()),
        }
    }
}
