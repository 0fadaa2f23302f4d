//! Elements that are not the entry itself, but a search's way of listing it.

use super::walk::{elements, members, unquoted};
use crate::entries::records::Draft;

/// The keys and values of a row such as `[{"field":"@message","value":"no room"}]`, from CloudWatch Logs Insights.
pub fn pairs(row: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    elements(row).map_while(|element| {
        let mut members = members(element);
        match [members.next()?, members.next()?] {
            [(b"field", key), (b"value", value)] if members.next().is_none() => Some((unquoted(key), value)),
            _ => None,
        }
    })
}

/// Makes an object of a row of pairs.
pub fn join_pairs(draft: &mut Draft) {
    if pairs(&draft.text).count() == elements(&draft.text).count() {
        draft.text = object(pairs(&draft.text));
    }
}

/// Puts the members of a search hit's `_source` first, in its place.
pub fn lift_source(draft: &mut Draft) {
    let hit = &draft.text;
    if !hit.starts_with(b"{\"_") || draft.was_cut {
        return;
    }
    let Some((_, source)) = members(hit).find(|(key, value)| *key == b"_source" && value.starts_with(b"{")) else {
        return;
    };
    let lifted = object(members(source).chain(members(hit).filter(|(key, _)| *key != b"_source")));
    // A broken hit would lose what follows the break.
    if lifted.len() + br#""_source":{}"#.len() == hit.len() {
        draft.text = lifted;
    }
}

fn object<'a>(members: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> Vec<u8> {
    let mut text = vec![b'{'];
    for (key, value) in members {
        let opening: &[u8] = if text.len() == 1 { b"\"" } else { b",\"" };
        for part in [opening, key, b"\":", value] {
            text.extend_from_slice(part);
        }
    }
    text.push(b'}');
    text
}
