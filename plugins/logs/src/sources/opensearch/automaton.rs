//! A regex as a table that a script can run.
//!
//! The cluster's own regexes have another syntax and see only indexed terms. A table gives the
//! meaning that the regex has on files, in time linear in the text.

use std::collections::HashMap;

use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::start;
use regex_syntax::hir::{Hir, HirKind, Look, Repetition};
use serde::Serialize;

const MOST_CELLS: usize = 500_000;
/// Keeps every state's character below the surrogates.
const MOST_STATES: usize = 50_000;
const MOST_MEMORY: usize = 32 << 20;
const DEAD: usize = 0;
const MATCHED: usize = 1;
const START: usize = 2;

/// Numbers are written as characters, counted from `0`.
#[derive(Serialize)]
pub struct Automaton {
    /// A row for each state: the next state for each class of bytes, and last for the text's end.
    table: String,
    /// The class of each byte.
    classes: String,
    width: usize,
}

fn character(number: usize) -> char {
    char::from_u32(u32::from('0') + number as u32).unwrap_or_default()
}

impl Automaton {
    /// `None` if it would be too large.
    pub fn new(regex: &Hir) -> Option<Self> {
        let config =
            thompson::Config::new().utf8(false).which_captures(WhichCaptures::None).nfa_size_limit(Some(MOST_MEMORY));
        let nfa = thompson::Compiler::new().configure(config).build_from_hir(&with_ascii_words(regex)).ok()?;
        // Clearing the cache would renumber the states, so a full one is an error.
        let config = DFA::config().cache_capacity(MOST_MEMORY).minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder().configure(config).build_from_nfa(nfa).ok()?;
        let (mut cache, classes) = (dfa.create_cache(), dfa.byte_classes());
        let width = classes.alphabet_len();

        let mut states = vec![dfa.start_state(&mut cache, &start::Config::new()).ok()?];
        let mut numbers = HashMap::from([(states[0], START)]);
        let mut table: String = [DEAD, MATCHED].iter().flat_map(|state| vec![character(*state); width]).collect();
        let mut done = 0;
        while let Some(&state) = states.get(done) {
            if states.len() > MOST_STATES.min(MOST_CELLS / width) {
                return None;
            }
            for unit in classes.representatives(..) {
                let next = match unit.as_u8() {
                    Some(byte) => dfa.next_state(&mut cache, state, byte).ok()?,
                    None => dfa.next_eoi_state(&mut cache, state).ok()?,
                };
                table.push(character(match next {
                    _ if next.is_match() => MATCHED,
                    _ if next.is_dead() || unit.is_eoi() => DEAD,
                    _ => *numbers.entry(next).or_insert_with(|| {
                        states.push(next);
                        START + states.len() - 1
                    }),
                }));
            }
            done += 1;
        }
        Some(Self { table, classes: (0..=u8::MAX).map(|byte| character(classes.get(byte).into())).collect(), width })
    }
}

/// A table cannot tell where a word of any script ends.
fn with_ascii_words(regex: &Hir) -> Hir {
    match regex.kind() {
        HirKind::Look(look) => Hir::look(match look {
            Look::WordUnicode => Look::WordAscii,
            Look::WordUnicodeNegate => Look::WordAsciiNegate,
            Look::WordStartUnicode => Look::WordStartAscii,
            Look::WordEndUnicode => Look::WordEndAscii,
            Look::WordStartHalfUnicode => Look::WordStartHalfAscii,
            Look::WordEndHalfUnicode => Look::WordEndHalfAscii,
            other => *other,
        }),
        HirKind::Repetition(repetition) => {
            Hir::repetition(Repetition { sub: Box::new(with_ascii_words(&repetition.sub)), ..*repetition })
        }
        HirKind::Capture(capture) => with_ascii_words(&capture.sub),
        HirKind::Concat(parts) => Hir::concat(parts.iter().map(with_ascii_words).collect()),
        HirKind::Alternation(parts) => Hir::alternation(parts.iter().map(with_ascii_words).collect()),
        _ => regex.clone(),
    }
}
