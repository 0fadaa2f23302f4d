//! Ranks operations for a query, by BM25 over weighted fields.

mod words;

use self::words::Word;
use crate::api::{Heading, IndexEntry, Operation, Terms};
use crate::template::{self, Piece};

const TITLE_WEIGHT: f32 = 2.0;
const PATH_WEIGHT: f32 = 1.0;
const TAG_WEIGHT: f32 = 0.5;
const DESCRIPTION_WEIGHT: f32 = 0.4;
/// BM25's `k1` and `b`, at their usual values.
const SATURATION: f32 = 1.2;
const LENGTH_EFFECT: f32 = 0.75;
/// For an operation whose path says no more than the query does.
const PATH_BONUS: f32 = 0.5;
const DEPRECATED_FACTOR: f32 = 0.7;
const INDEXED_DESCRIPTION_BYTES: usize = 400;
const MAX_QUERY_BYTES: usize = 500;

pub fn terms(operation: &Operation) -> Terms {
    let Heading { name, summary, path, tags, .. } = &operation.heading;
    let literals = template::pieces(path).into_iter().filter_map(|piece| match piece {
        Piece::Literal(text) => Some(text),
        Piece::Variable(_) => None,
    });
    let description = &operation.description;
    let description = &description[..description.floor_char_boundary(INDEXED_DESCRIPTION_BYTES)];
    let stems = |text: &str| words::stems(text).join(" ");
    Terms {
        title: stems(&format!("{name} {summary}")),
        path: stems(&literals.collect::<Vec<_>>().join(" ")),
        tags: stems(&tags.join(" ")),
        description: stems(description),
    }
}

/// Those that match, best first. With no word in the query, that is all of them in the document's order.
pub fn rank<'a>(index: &'a [IndexEntry], query: &str) -> Vec<&'a Heading> {
    let query = query[..query.floor_char_boundary(MAX_QUERY_BYTES)].trim();
    let wanted = Word::all_in(query);
    if wanted.is_empty() {
        return index.iter().map(|entry| &entry.heading).collect();
    }
    let mut frequencies = vec![vec![0.0; wanted.len()]; index.len()];
    add_field(&mut frequencies, index.iter().map(|entry| &entry.terms.title), &wanted, TITLE_WEIGHT);
    add_field(&mut frequencies, index.iter().map(|entry| &entry.terms.path), &wanted, PATH_WEIGHT);
    add_field(&mut frequencies, index.iter().map(|entry| &entry.terms.tags), &wanted, TAG_WEIGHT);
    add_field(&mut frequencies, index.iter().map(|entry| &entry.terms.description), &wanted, DESCRIPTION_WEIGHT);
    let rarities: Vec<f32> = (0..wanted.len()).map(|word| rarity(&frequencies, word)).collect();

    let mut scored = Vec::new();
    for (IndexEntry { heading, terms, .. }, frequencies) in index.iter().zip(&frequencies) {
        let parts = frequencies.iter().zip(&rarities).map(|(found, rarity)| rarity * found / (found + SATURATION));
        let mut score: f32 = parts.sum();
        score *= 1.0 + PATH_BONUS * share_asked_for(&terms.path, &wanted);
        if heading.is_deprecated {
            score *= DEPRECATED_FACTOR;
        }
        if heading.name == query || heading.id.as_deref() == Some(query) || heading.path == query {
            score = f32::INFINITY;
        }
        if score > 0.0 {
            scored.push((score, heading));
        }
    }
    scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    scored.into_iter().map(|(_, heading)| heading).collect()
}

/// A word counts for less in a long field.
fn add_field<'a>(frequencies: &mut [Vec<f32>], field: impl Iterator<Item = &'a String>, wanted: &[Word], weight: f32) {
    let field: Vec<Vec<&str>> = field.map(|text| text.split_ascii_whitespace().collect()).collect();
    let mean_length = field.iter().map(Vec::len).sum::<usize>().max(1) as f32 / field.len() as f32;
    for (stems, frequencies) in field.iter().zip(frequencies) {
        let length = 1.0 - LENGTH_EFFECT + LENGTH_EFFECT * stems.len() as f32 / mean_length;
        for (word, frequency) in wanted.iter().zip(frequencies) {
            let likeness = stems.iter().map(|stem| word.likeness(stem)).fold(0.0, f32::max);
            *frequency += likeness * weight / length;
        }
    }
}

fn share_asked_for(stems: &str, wanted: &[Word]) -> f32 {
    let stems = stems.split_ascii_whitespace();
    let asked = stems.clone().filter(|stem| wanted.iter().any(|word| word.likeness(stem) > 0.0));
    asked.count() as f32 / stems.count().max(1) as f32
}

fn rarity(frequencies: &[Vec<f32>], word: usize) -> f32 {
    let having = frequencies.iter().filter(|found| found[word] > 0.0).count() as f32;
    (1.0 + (frequencies.len() as f32 - having + 0.5) / (having + 0.5)).ln()
}
