//! One layer for each writer whose lines are mixed in the input, however deep its envelopes are.

use foldhash::HashMap;

use super::entry::Origin;
use super::json_block::JsonBlock;
use super::stream::Stream;
use crate::format::{Envelope, Span};

/// Past this many writers at once, the entries of the half that wrote longest ago are closed.
const MOST_LAYERS: usize = 1024;
const LONGEST_NAME: usize = 200;

/// The layer of the lines that no envelope names a writer for.
pub const TOP: usize = 0;

#[derive(Default)]
pub struct Layer {
    /// The names of its writer, and of the writers round it.
    key: Vec<u8>,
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
    by_key: HashMap<Vec<u8>, usize>,
    uses: u64,
    key: Vec<u8>,
}

impl Layers {
    pub fn new() -> Self {
        Self { all: vec![Layer::default()], by_key: HashMap::default(), uses: 0, key: Vec::new() }
    }

    /// The layer of what an envelope holds. `stream` is its writer's name.
    pub fn inside(&mut self, parent: usize, envelope: &Envelope, stream: Span, line: &[u8]) -> usize {
        let [first_alias, second_alias] = envelope.aliases;
        let parts = [stream, envelope.head.service, first_alias, second_alias];
        let [stream, names @ ..] = parts.map(|part| &part.of(line)[..part.of(line).len().min(LONGEST_NAME)]);
        self.key.clone_from(&self.all[parent].key);
        for part in [stream].into_iter().chain(names) {
            self.key.extend_from_slice(part);
            self.key.push(b'\n');
        }
        let index = self.by_key.get(&self.key).copied().unwrap_or_else(|| self.add(parent, names));
        self.uses += 1;
        self.all[index].last_use = self.uses;
        index
    }

    fn add(&mut self, parent: usize, names @ [service, ..]: [&[u8]; 3]) -> usize {
        let mut layer = Layer { key: self.key.clone(), ..Layer::default() };
        let own = &mut layer.stream.names;
        own.clone_from(&self.all[parent].stream.names);
        if !service.is_empty() {
            own.service = service.into();
        }
        for name in names.into_iter().filter(|name| !name.is_empty()) {
            own.all.extend_from_slice(name);
            own.all.push(b'\n');
        }
        self.by_key.insert(self.key.clone(), self.all.len());
        self.all.push(layer);
        self.all.len() - 1
    }

    /// If there are too many layers, the use before which they are closed.
    #[inline]
    pub fn eviction_mark(&self) -> Option<u64> {
        (self.all.len() > MOST_LAYERS).then(|| self.middle_use())
    }

    #[cold]
    fn middle_use(&self) -> u64 {
        let mut uses: Vec<u64> = self.all.iter().map(|layer| layer.last_use).collect();
        *uses.select_nth_unstable(MOST_LAYERS / 2).1
    }

    pub fn is_evicted(&self, index: usize, mark: u64) -> bool {
        index != TOP && self.all[index].last_use < mark
    }

    pub fn evict(&mut self, mark: u64) {
        self.all.retain(|layer| layer.key.is_empty() || layer.last_use >= mark);
        self.by_key.clear();
        self.by_key.extend(self.all.iter().enumerate().skip(1).map(|(index, layer)| (layer.key.clone(), index)));
    }

    pub fn bytes_held(&self) -> usize {
        let held = |layer: &Layer| {
            layer.stream.bytes_held() + layer.fragments.len() + layer.block.as_ref().map_or(0, JsonBlock::bytes_held)
        };
        self.all.iter().skip(1).map(held).sum()
    }
}
