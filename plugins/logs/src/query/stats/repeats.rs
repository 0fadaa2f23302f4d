//! Counts the entries whose fields are written as an earlier entry's were, without building their group's key.

use serde::{Deserialize, Serialize};

use super::key::Key;
use crate::query::row::Signature;
use crate::time::Nanos;

const SLOT_BITS: u32 = 12;

/// The bucket and the fields of an entry.
pub type Tag = (Nanos, Signature);

#[derive(Default, Serialize, Deserialize)]
pub struct Repeats {
    /// Each with its index in `counts`. The first tag to reach a slot keeps it.
    #[serde(skip)]
    slots: Vec<Option<(Tag, usize)>>,
    /// The entries that their groups do not have yet.
    counts: Vec<(Key, u64)>,
}

#[inline(always)]
fn slot((bucket, [first, second, third]): &Tag) -> usize {
    (third.mix(second.mix(first.mix(*bucket as u64))) >> (u64::BITS - SLOT_BITS)) as usize
}

impl Repeats {
    /// Counts an entry, if its tag is known.
    #[inline(always)]
    pub fn count(&mut self, tag: &Tag) -> bool {
        let Some(Some(((bucket, known), index))) = self.slots.get(slot(tag)) else { return false };
        let is_known = *bucket == tag.0 && known[0] == tag.1[0] && known[1] == tag.1[1] && known[2] == tag.1[2];
        if is_known {
            self.counts[*index].1 += 1;
        }
        is_known
    }

    #[inline(never)]
    pub fn remember(&mut self, tag: &Tag, key: &Key) {
        self.slots.resize(1 << SLOT_BITS, None);
        if let slot @ None = &mut self.slots[slot(tag)] {
            *slot = Some((*tag, self.counts.len()));
            self.counts.push((key.clone(), 0));
        }
    }

    /// Hands over the counts, and forgets the tags.
    pub fn take(&mut self) -> Vec<(Key, u64)> {
        std::mem::take(self).counts
    }
}
