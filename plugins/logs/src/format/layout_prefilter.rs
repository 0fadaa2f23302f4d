//! Tells cheaply that a layout's regex cannot match, so that a layout costs other files little.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use memchr::memmem::Finder;
use regex_automata::Input;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::syntax;
use regex_syntax::hir::{Hir, HirKind};

pub struct Prefilter {
    automaton: Option<(DFA, RefCell<Cache>)>,
    first_bytes: [bool; 256],
    /// The longest text that every match holds.
    literal: Option<Finder<'static>>,
}

impl Prefilter {
    pub fn new(pattern: &str) -> Self {
        let syntax = syntax::Config::new().utf8(false);
        let dfa = DFA::builder()
            .configure(DFA::config().unicode_word_boundary(true))
            .thompson(thompson::Config::new().utf8(false))
            .syntax(syntax)
            .build(pattern);
        let automaton = dfa.ok().map(|dfa| (RefCell::new(dfa.create_cache()), dfa)).map(|(cache, dfa)| (dfa, cache));
        let hir = syntax::parse_with(pattern, &syntax).ok();
        let literal = hir.as_ref().and_then(longest_literal).map(|text| Finder::new(text).into_owned());
        let mut prefilter = Self { automaton, first_bytes: [true; 256], literal };
        for byte in 0..0x80 {
            prefilter.first_bytes[usize::from(byte)] = prefilter.may_match_start(&[byte..=byte]);
        }
        prefilter
    }

    #[inline]
    pub fn may_start_with(&self, byte: u8) -> bool {
        self.first_bytes[usize::from(byte)]
    }

    #[inline]
    pub fn may_match(&self, line: &[u8]) -> bool {
        line.first().is_none_or(|byte| self.may_start_with(*byte))
            && self.literal.as_ref().is_none_or(|literal| literal.find(line).is_some())
    }

    /// False only if no line matches whose first bytes each lie in these ranges.
    pub fn may_match_start(&self, start: &[RangeInclusive<u8>]) -> bool {
        let Some((dfa, cache)) = &self.automaton else { return true };
        dies_on(dfa, &mut cache.borrow_mut(), start).is_none()
    }
}

/// Gives `None` if the automaton may still match after `start`, or cannot tell.
fn dies_on(dfa: &DFA, cache: &mut Cache, start: &[RangeInclusive<u8>]) -> Option<()> {
    let mut states = vec![dfa.start_state_forward(cache, &Input::new(b"")).ok()?];
    // Clearing the cache makes the states that were found before it meaningless.
    let clears = cache.clear_count();
    for bytes in start {
        let mut next_states: Vec<LazyStateID> = Vec::new();
        for (state, byte) in states.iter().flat_map(|state| bytes.clone().map(|byte| (*state, byte))) {
            let next = dfa.next_state(cache, state, byte).ok()?;
            if next.is_match() || next.is_quit() || cache.clear_count() != clears {
                return None;
            }
            if !next.is_dead() && !next_states.contains(&next) {
                next_states.push(next);
            }
        }
        if next_states.is_empty() {
            return Some(());
        }
        states = next_states;
    }
    None
}

fn longest_literal(hir: &Hir) -> Option<&[u8]> {
    match hir.kind() {
        HirKind::Literal(literal) => Some(&literal.0),
        HirKind::Capture(capture) => longest_literal(&capture.sub),
        HirKind::Concat(parts) => parts.iter().filter_map(longest_literal).max_by_key(|text| text.len()),
        _ => None,
    }
}
