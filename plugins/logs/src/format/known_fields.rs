//! Picks a few fields out of a JSON line by its skeleton.

use xxhash_rust::xxh3::xxh3_64;

use super::json::Kind;
use super::skeleton::{Extent, Field, Skeletons};
use super::walk::{Form, Value};
use super::{Format, Head};
use crate::bytes::find;

/// A Bloom filter of dotted paths.
#[derive(Clone, Copy, Debug, Default)]
pub struct PathSet(u64);

impl PathSet {
    pub fn of<'a>(paths: impl Iterator<Item = &'a [u8]>) -> Self {
        Self(paths.fold(0, |bits, path| bits | 1 << (xxh3_64(path) % 64)))
    }
}

/// A dotted path, and the caller's number for it.
type Wanted = (Vec<u8>, usize);
/// A path's number, and the kind and the index of the first field that has the path.
type Pick = (usize, Option<(Kind, u8)>);

#[derive(Default)]
pub struct KnownFields {
    paths: Vec<Wanted>,
    set: PathSet,
    wants_route: bool,
    skeletons: Skeletons<Vec<Pick>>,
}

impl KnownFields {
    pub fn new(paths: Vec<Wanted>) -> Self {
        let set = PathSet::of(paths.iter().map(|(path, _)| &path[..]));
        let wants_route = paths.iter().any(|(path, _)| path == b"route");
        Self { paths, set, wants_route, skeletons: Skeletons::default() }
    }

    /// Gives `each` the number of every path, and the first value that a full walk would find for it. If it gives up
    /// and returns `None`, the entry needs that walk.
    #[inline(always)]
    pub fn pick(
        &mut self,
        head: &Head,
        text: &[u8],
        mut each: impl FnMut(usize, Option<Value>) -> Option<()>,
    ) -> Option<()> {
        if head.format != Format::Json {
            return None;
        }
        let is_past_body = head.paths_to_body.0 != 0 && head.paths_to_body.0 & self.set.0 == 0;
        let from = if is_past_body { head.body.end() + 1 } else { 0 };
        let Some((picks, values)) = self.skeletons.fit(text, from) else {
            self.skeletons.learn(text, from, |fields| study(&self.paths, fields));
            return None;
        };
        for &(number, pick) in picks {
            let Some((kind, index)) = pick else {
                if self.wants_route || has_pairs(head.body.of(text)) {
                    return None;
                }
                each(number, None)?;
                continue;
            };
            let written = values.span(index).of(text);
            let form = match kind {
                Kind::Quoted if values.has_escapes => Form::Escaped,
                Kind::Quoted => Form::Plain,
                Kind::Bare if written == b"null" => return None,
                Kind::Bare => Form::Scalar,
                _ => Form::Array,
            };
            each(number, Some(Value { written, form, is_apart: false }))?;
        }
        Some(())
    }
}

#[inline(never)]
fn has_pairs(message: &[u8]) -> bool {
    find(message, 0, b'=') < message.len()
}

fn study(paths: &[Wanted], fields: &[Field]) -> Option<(Extent, Vec<Pick>)> {
    let (mut picks, mut last) = (Vec::new(), Some(0));
    for (path, number) in paths {
        let index = fields.iter().position(|field| field.path == *path);
        let pick = index.map(|index| (fields[index].member.kind, index as u8));
        if matches!(pick, Some((Kind::Object, _))) {
            return None;
        }
        picks.push((*number, pick));
        last = last.zip(index).map(|(last, index)| index.max(last));
    }
    Some((last.map_or(Extent::Whole, Extent::Through), picks))
}
