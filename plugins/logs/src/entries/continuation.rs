//! The rules by which a line continues the entry above it.

use super::entry::Origin;
use crate::format::{Format, Head, Time, TimeAssumptions, crash};
use crate::level::Level;
use crate::time::{DAY, HOUR, Nanos, SECOND};

/// What a line with no head of its own does.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Continues,
    StartsCrash,
    /// It is such as `TypeError: message`, which becomes a crash if a stack follows.
    StartsError,
    StandsAlone,
}

/// What an entry's lines so far lead one to expect of the next.
#[derive(Default)]
pub struct Expectation {
    pub is_open_ended: bool,
    pub has_own_stamp: bool,
    pub has_more_lines: bool,
    pub has_loose_lines: bool,
    has_crashed: bool,
    /// Whether the entry is a crash or an error with no head, and has named its exception.
    has_named_error: bool,
    /// Whether the last line leads on to one that need not be indented.
    expects_more: bool,
    expects_traceback: bool,
    last_envelope_time: Option<Nanos>,
}

impl Expectation {
    #[inline]
    pub fn after_head(head: &Head, origin: &Origin) -> Self {
        let has_own_stamp = head.time.is_some();
        Self {
            is_open_ended: is_open_ended(head, origin.is_message),
            has_own_stamp,
            last_envelope_time: origin.time.map(|time| time.nanos),
            ..Self::default()
        }
    }

    /// For an entry that starts with a line that has this effect.
    pub fn begin(&mut self, effect: Effect, was_open_ended: bool) {
        self.is_open_ended = was_open_ended && effect != Effect::StandsAlone;
        self.has_crashed = effect == Effect::StartsCrash;
        self.expects_more = self.has_crashed;
        self.has_named_error = effect == Effect::StartsError;
    }

    /// The lines of one write reach an envelope together.
    fn is_late(&self, origin: &Origin) -> bool {
        self.last_envelope_time.zip(origin.time).is_some_and(|(last, time)| time.nanos.saturating_sub(last) > SECOND)
    }

    /// Whether a line such as `error: reason` is part of the message of `open`.
    pub fn takes_weak_head(&self, open: &Head, weak: &Head, origin: &Origin) -> bool {
        let is_in_error = self.has_own_stamp && self.is_open_ended && open.level >= Some(Level::Error);
        let is_panic_message = self.has_crashed && !self.has_more_lines;
        weak.level >= Some(Level::Warn) && (is_in_error || is_panic_message) && !self.is_late(origin)
    }

    /// Whether a line that starts with only a number or a time of day, which would be `time`, is data
    /// in the message of `open`. It is if that time is far from the entry's, and written another way.
    pub fn takes_weak_stamp(&mut self, open: &Head, weak: &Head, time: Time) -> bool {
        let most_gap = if time.assumptions.has(TimeAssumptions::DAY_INFERRED) { 6 * HOUR } else { 30 * DAY };
        let is_far = open.time.is_some_and(|own| own.nanos.abs_diff(time.nanos) > most_gap as u64);
        let is_alike = open.level.is_none() && open.time_at == weak.time_at;
        let is_data = self.is_open_ended && self.has_own_stamp && is_far && !is_alike;
        self.has_loose_lines |= is_data;
        is_data
    }

    /// Judges a line with no head. If it continues `open`, it is taken note of.
    #[inline]
    pub fn judge(&mut self, open: &mut Head, line: &[u8], origin: &Origin) -> Effect {
        let is_indented = crash::is_indented(line) || line.is_empty();
        let starts_crash = crash::starts_crash(line);
        let effect = match (starts_crash, is_indented) {
            (true, _) => self.judge_crash(open, line, origin),
            (false, true) => self.judge_indented(open, line, origin),
            (false, false) => self.judge_unindented(open, line, origin),
        };
        if effect == Effect::Continues {
            if !line.is_empty() {
                self.expects_traceback =
                    !is_indented && (crash::chains_tracebacks(line) || crash::quotes_traceback(line));
                self.expects_more = is_indented || starts_crash;
            }
            self.last_envelope_time = origin.time.map(|time| time.nanos);
        }
        effect
    }

    fn judge_crash(&mut self, open: &Head, line: &[u8], origin: &Origin) -> Effect {
        let is_second_crash = (self.has_crashed || self.has_named_error) && !self.expects_traceback;
        let follows_other_output = self.has_loose_lines && !crash::is_traceback(line);
        if !is_serious(open) || self.is_late(origin) || is_second_crash || follows_other_output {
            return Effect::StartsCrash;
        }
        (self.has_crashed, self.has_named_error) = (true, false);
        Effect::Continues
    }

    #[inline]
    fn judge_indented(&mut self, open: &mut Head, line: &[u8], origin: &Origin) -> Effect {
        // The kernel and many daemons indent messages that stand alone.
        if origin.is_message && !line.is_empty() {
            let is_routine = open.format == Format::Plain && !is_serious(open);
            if is_routine || self.is_late(origin) {
                return Effect::StandsAlone;
            }
        }
        if self.has_named_error && !self.has_crashed && crash::is_script_frame(line) {
            (open.format, open.level, self.has_crashed) = (Format::Crash, Some(Level::Fatal), true);
        }
        Effect::Continues
    }

    fn judge_unindented(&mut self, open: &Head, line: &[u8], origin: &Origin) -> Effect {
        let is_apart = self.is_late(origin) || origin.level > open.level;
        if crash::is_script_error(line) {
            if !is_serious(open) || is_apart || self.has_named_error {
                return Effect::StartsError;
            }
            self.has_named_error = open.format == Format::Crash;
            return Effect::Continues;
        }
        if crash::reports_signal(line) {
            return if open.level == Some(Level::Fatal) { Effect::Continues } else { Effect::StartsCrash };
        }
        let is_trace = self.has_crashed && self.expects_more || crash::is_part_of_trace(line);
        if is_apart || !(self.is_open_ended || is_trace && is_serious(open)) {
            return Effect::StandsAlone;
        }
        self.has_loose_lines |= !is_trace;
        Effect::Continues
    }
}

/// The effect of a line that has no entry above it.
pub fn judge_first(line: &[u8]) -> Effect {
    if crash::starts_crash(line) || crash::reports_signal(line) {
        Effect::StartsCrash
    } else if crash::is_script_error(line) {
        Effect::StartsError
    } else {
        Effect::StandsAlone
    }
}

/// Whether the entry that `head` starts takes ordinary lines of text.
#[inline]
pub fn is_open_ended(head: &Head, is_message: bool) -> bool {
    // A program that stamps its own lines is writing a stream, whatever carries it.
    head.format.traits().is_open_ended && (head.time.is_some() || !is_message)
}

/// Whether a line with no head may start a crash, or an error that becomes one.
pub fn may_start_crash(line: &[u8]) -> bool {
    judge_first(line) != Effect::StandsAlone
}

/// Whether a line with no head is text of its own, and not blank, indented or plainly part of a stack trace.
#[inline]
pub fn is_ordinary(line: &[u8]) -> bool {
    !crash::is_indented(line) && !line.trim_ascii().is_empty() && !crash::is_part_of_trace(line)
}

fn is_serious(head: &Head) -> bool {
    head.level >= Some(Level::Warn)
}
