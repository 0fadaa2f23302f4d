//! One layer for each writer whose lines are mixed in the input, however deep its envelopes are.

use foldhash::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::entry::Origin;
use super::json_block::JsonBlock;
use super::stream::Stream;
use crate::format::{Envelope, Writer};

/// Up to this many layers, those of the writers that have fallen silent are not worth removing.
const FEW_LAYERS: usize = 64;

/// The layer of the lines that no envelope names a writer for.
pub const TOP: usize = 0;

#[derive(Default)]
pub struct Layer {
    writer: Writer,
    /// The position after the last line that was for it, and after the last that was for it or a layer inside it.
    pub last_own_line: u64,
    last_use: u64,
    pub stream: Stream,
    /// The line that is arriving in fragments.
    pub fragments: Vec<u8>,
    pub first_fragment: Option<Origin>,
    pub block: Option<JsonBlock>,
}

pub struct Layers {
    /// Each comes after the one that it was first found in.
    pub all: Vec<Layer>,
    by_writer: HashMap<Writer, usize>,
    /// How many there may be before the next eviction.
    room: usize,
}

/// Which layers are closed.
#[derive(Clone, Copy)]
pub enum Eviction {
    All,
    /// Those that were last used before this position, and wait for no fragment.
    SilentSince(u64),
}

impl Layers {
    pub fn new() -> Self {
        Self { all: vec![Layer::default()], by_writer: HashMap::default(), room: FEW_LAYERS }
    }

    /// The layer of what an envelope holds, if it names a writer. `position` is that after the line.
    #[inline]
    pub fn inside(&mut self, parent: usize, envelope: &Envelope, line: &[u8], position: u64) -> Option<usize> {
        let writer = envelope.writer(self.all[parent].writer, line)?;
        let known = self.by_writer.get(&writer).copied();
        let index = known.unwrap_or_else(|| self.add(parent, writer, envelope.names(line)));
        self.all[index].last_use = position;
        Some(index)
    }

    #[inline(never)]
    fn add(&mut self, parent: usize, writer: Writer, names @ [service, ..]: [&[u8]; 3]) -> usize {
        let mut layer = Layer { writer, ..Layer::default() };
        let own = &mut layer.stream.names;
        own.clone_from(&self.all[parent].stream.names);
        if !service.is_empty() {
            own.service = service.into();
        }
        for name in names.into_iter().filter(|name| !name.is_empty()) {
            own.all.extend_from_slice(name);
            own.all.push(b'\n');
        }
        if !own.all.is_empty() {
            own.hash = xxh3_64_with_seed(&own.all, xxh3_64(&own.service));
        }
        self.by_writer.insert(writer, self.all.len());
        self.all.push(layer);
        self.all.len() - 1
    }

    #[inline]
    pub fn is_crowded(&self) -> bool {
        self.all.len() > self.room
    }

    pub fn is_evicted(&self, index: usize, eviction: Eviction) -> bool {
        let layer = &self.all[index];
        match eviction {
            _ if index == TOP => false,
            Eviction::All => true,
            Eviction::SilentSince(position) => layer.last_use < position && layer.first_fragment.is_none(),
        }
    }

    pub fn evict(&mut self, eviction: Eviction) {
        let kept: Vec<bool> = (0..self.all.len()).map(|index| !self.is_evicted(index, eviction)).collect();
        let mut kept = kept.into_iter();
        self.all.retain(|_| kept.next().unwrap_or(true));
        self.by_writer.clear();
        self.by_writer.extend(self.all.iter().enumerate().skip(1).map(|(index, layer)| (layer.writer, index)));
        self.room = FEW_LAYERS.max(2 * self.all.len());
    }

    pub fn bytes_held(&self) -> usize {
        let held = |layer: &Layer| {
            let block = layer.block.as_ref().map_or(0, JsonBlock::bytes_held);
            // The layers that wait for a fragment are the only ones whose number nothing else bounds.
            let own = if layer.first_fragment.is_some() { size_of::<Layer>() } else { 0 };
            layer.stream.bytes_held() + layer.fragments.len() + block + own
        };
        self.all.iter().skip(1).map(held).sum()
    }
}
