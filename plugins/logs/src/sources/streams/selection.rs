//! Which streams a filter needs.

use super::{Stream, Streams};
use crate::query::Filter;
use crate::query::condition::Condition;

/// With more streams than this, `service` picks among them. An entry elsewhere could name that service itself.
const MANY: usize = 20;

pub struct Selection {
    /// In the order in which to read them.
    pub streams: Vec<usize>,
    /// How many of the first are the service's own, if it has any.
    pub named: Option<usize>,
    /// Whether others were left out for not being the service's own.
    pub is_narrowed: bool,
    /// Whether all of the source's streams are among them.
    pub is_all: bool,
}

impl Streams {
    pub(super) fn select(&self, filter: &Filter) -> Selection {
        let all = &self.listing.streams;
        let in_condition = filter.condition.iter().flat_map(Condition::required_texts);
        let required: Vec<_> =
            filter.fields.iter().map(|(name, value)| (&**name, &**value)).chain(in_condition).collect();
        let is_extracted =
            |name: &str| filter.extract.as_ref().is_some_and(|regex| regex.contains(&format!("<{name}>")));
        let contradicts = |(name, value): &(&str, String)| {
            required.iter().any(|(wanted, other)| wanted == name && other != value) && !is_extracted(name)
        };
        let possible = (0..all.len()).filter(|index| !all[*index].labels.iter().any(contradicts));
        let (mut streams, others): (Vec<_>, Vec<_>) = possible.partition(|index| is_named(&all[*index], filter));

        let named = Some(streams.len()).filter(|count| *count > 0 && filter.service.is_some());
        let others_to_ask = others.iter().filter(|index| all[**index].address.is_some()).count();
        let is_narrowed = named.is_some() && others_to_ask > MANY;
        if !is_narrowed {
            streams.extend(others);
        }
        Selection { is_all: streams.len() == all.len(), streams, named, is_narrowed }
    }
}

fn is_named(stream: &Stream, filter: &Filter) -> bool {
    stream.names.iter().chain([&stream.service]).any(|name| filter.accepts_service(name))
}
