//! Finds the variable words that have no digit, such as users' names.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::mem::take;
use std::ops::Range;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::Pattern;
use super::exception;
use super::template::WILDCARD;
use crate::bytes::find;

/// This many patterns that differ in the same one word are one pattern.
const LEAST_VARIANTS: usize = 4;
/// With fewer words that do not vary, too little would be left.
const LEAST_FIXED_WORDS: usize = 4;

/// A word that could vary: a hash of all the rest of its pattern, and its range.
type Gap = (u64, Range<usize>);

pub fn join_variants<At: Ord>(mut patterns: Vec<Pattern<At>>) -> Vec<Pattern<At>> {
    let gaps: Vec<Vec<Gap>> = patterns.iter().map(gaps_in).collect();
    let mut variants: HashMap<u64, usize> = HashMap::default();
    gaps.iter().flatten().for_each(|(rest, _)| *variants.entry(*rest).or_default() += 1);
    for (pattern, gaps) in patterns.iter_mut().zip(gaps) {
        let commonest = gaps.into_iter().map(|(rest, word)| (variants[&rest], word)).max_by_key(|(count, _)| *count);
        if let Some((_, word)) = commonest.filter(|(count, _)| *count >= LEAST_VARIANTS) {
            pattern.template.replace_range(word, WILDCARD);
        }
    }

    let mut joined: HashMap<_, Pattern<At>> = HashMap::default();
    for mut pattern in patterns {
        let name =
            (take(&mut pattern.service), pattern.level, take(&mut pattern.template), take(&mut pattern.exception));
        match joined.entry(name) {
            Entry::Occupied(known) => known.into_mut().absorb(pattern),
            Entry::Vacant(new) => drop(new.insert(pattern)),
        }
    }
    let named = joined.into_iter().map(|((service, _, template, exception), pattern)| Pattern {
        service,
        template,
        exception,
        ..pattern
    });
    named.collect()
}

fn gaps_in<At>(pattern: &Pattern<At>) -> Vec<Gap> {
    let (template, hasher) = (pattern.template.as_bytes(), FixedState::default());
    let (mut whole, mut fixed) = (hasher.hash_one((&pattern.service, pattern.level, &pattern.exception)), 0);
    let (mut gaps, mut start) = (Vec::new(), 0);
    let has_types = exception::is_named_in(template);
    for index in 0_u64.. {
        let range = start..find(template, start, b' ');
        let word = &template[range.clone()];
        // The whole is the sum of the words' hashes, so leaving one out is a subtraction.
        let hash = hasher.hash_one((index, word));
        whole = whole.wrapping_add(hash);
        fixed += usize::from(!word.array_windows::<3>().any(|part| part == WILDCARD.as_bytes()));
        start = range.end + 1;
        // The first word names the event, and digits that were kept are a status.
        let could_vary = index > 0 && !word.iter().any(u8::is_ascii_digit);
        if could_vary && !(has_types && exception::is_named_in(word)) {
            gaps.push((hash.wrapping_sub(index), range));
        }
        if start > template.len() {
            break;
        }
    }
    gaps.retain(|_| fixed >= LEAST_FIXED_WORDS);
    gaps.iter_mut().for_each(|(hash, _)| *hash = whole.wrapping_sub(*hash));
    gaps
}
