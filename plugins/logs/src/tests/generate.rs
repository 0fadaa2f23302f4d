//! Seeded logs whose entries are known without reading them.

use fastrand::Rng;

use crate::level::Level;
use crate::query::{Filter, Window};
use crate::time::{self, Nanos, SECOND};

const START: Nanos = 1_741_773_600 * SECOND;
const WORDS: [&str; 5] = ["refused", "Timeout", "支付", "a/b", "quota"];

pub struct Known {
    pub line: u64,
    time: Option<Nanos>,
    level: Option<Level>,
    service: &'static str,
    word: &'static str,
}

impl Known {
    pub fn passes(&self, filter: &Filter) -> bool {
        filter.service.as_deref().is_none_or(|service| service == self.service)
            && (!filter.window.is_set() || self.time.is_some_and(|time| filter.window.contains(time)))
            && (filter.levels.is_empty() || filter.levels.iter().any(|level| Some(*level) == self.level))
            && filter.keyword.as_ref().is_none_or(|keyword| keyword.eq_ignore_ascii_case(self.word))
    }
}

/// The text of `app.log`, with formats mixed and time out of order.
pub fn log(rng: &mut Rng, count: usize) -> (String, Vec<Known>) {
    let (mut text, mut known) = (String::new(), Vec::new());
    for index in 0..count as i64 {
        let nanos = START
            + (index + if rng.u8(..10) == 0 { rng.i64(-30..30) } else { 0 }) * SECOND
            + rng.i64(..) % 1000 * 1_000_000;
        let (stamp, level, word) = (time::show(nanos), Level::ALL[rng.usize(..6)], WORDS[rng.usize(..5)]);
        let (name, upper) = (level.name(), level.name().to_uppercase());
        let line = text.matches('\n').count() as u64 + 1;
        let mut entry = Known { line, time: Some(nanos), level: Some(level), service: "app", word };
        let escaped: String = word.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect();
        let (front, back) = word.split_at(word.ceil_char_boundary(1));
        let json = |word: &str| format!(r#"{{"level":"{name}","msg":"got {word}","time":"{stamp}","service":"api"}}"#);
        let docker = |log: String| format!(r#"{{"log":"{log}","stream":"stdout","time":"{stamp}"}}"#);
        let kind = rng.u8(..12);
        let lines = match kind {
            0 => json(&escaped),
            1 => format!(r#"{{"ts":"{stamp}","service":"api","level":"{name}","msg":"got {word}"}}"#),
            2 => json(&word.replace('/', "\\/")),
            3 => format!("time={stamp} level={name} msg=\"got {word}\""),
            4 => format!("{stamp} {upper} failed\n\njava.io.IOException: no\n\tat a.B.c(B.java:1)\nCaused by: {word}"),
            5 => format!("\x1b[2m{stamp}\x1b[0m {upper} got {front}\x1b[1m{back}"),
            6 => format!("web-1  | {stamp} {upper} failed\nweb-1  | \tat {word}"),
            7 => format!("{}\n{}", docker(format!("{upper} got {front}")), docker(format!("{back}\\n"))),
            8 => format!("{upper}:root:got {word}"),
            _ => format!("{stamp} [main] {upper} got {word} {}", "x".repeat(rng.usize(..300))),
        };
        match kind {
            0..=2 => entry.service = "api",
            6 => entry.service = "web",
            8 => entry.time = known.last().and_then(|above: &Known| above.time),
            _ => {}
        }
        text += &(lines + "\n").replace('\n', if rng.u8(..5) == 0 { "\r\n" } else { "\n" });
        known.push(entry);
    }
    (text, known)
}

pub fn filter(rng: &mut Rng) -> Filter {
    let start = START + rng.i64(0..80) * SECOND;
    let window = Window { start: Some(start), end: rng.bool().then(|| start + rng.i64(1..40) * SECOND) };
    Filter {
        service: (rng.u8(..3) == 0).then(|| ["app", "api", "web"][rng.usize(..3)].into()),
        window: if rng.bool() { window } else { Window::default() },
        levels: rng.bool().then(|| Level::ALL[rng.usize(..6)]).into_iter().collect(),
        keyword: rng.bool().then(|| WORDS[rng.usize(..5)].to_uppercase()),
        ..Filter::default()
    }
}

/// Damages text with the bytes that the readers care about.
pub fn mutate(rng: &mut Rng, bytes: &mut Vec<u8>) {
    const SPECIAL: &[u8] = b"\n\r\t \"\\{}[]<>():=|,.-+/019TZu\x00\x1b\xff\xe4";
    let at = rng.usize(..=bytes.len());
    let end = bytes.len().min(at + rng.usize(..12));
    match rng.u8(..4) {
        0 => drop(bytes.drain(at..end)),
        1 => bytes.insert(at, SPECIAL[rng.usize(..SPECIAL.len())]),
        2 => bytes.insert(at, b'\n'),
        _ => {
            let part = bytes[at..end].to_vec();
            let to = rng.usize(..=bytes.len());
            bytes.splice(to..to, part);
        }
    }
}
