//! Logs in envelopes read the same wherever they are divided, and whatever is skimmed.

use std::collections::BTreeSet;
use std::time::{Duration, UNIX_EPOCH};

use cubby_sdk::testing::Host;
use fastrand::Rng;
use jiff::tz::TimeZone;
use serde_json::json;

use super::properties::{assert_same, for_each_seed, run, run_plainly, search, tiny};
use super::samples::{SAMPLES, column, grant_log};
use super::{generate, grant, query};
use crate::entries::{Cut, CutFinder, RawEntry, Reader, Sink, Sizes, Timeline};
use crate::format::{Clock, Head, Parser};
use crate::level::Level;
use crate::query::{Filter, Place, Window};
use crate::sources::Source;
use crate::sources::files::{Files, run_piece};
use crate::time::{self, Nanos, SECOND};

const START: Nanos = 1_741_773_600 * SECOND;
const WRITERS: [&str; 3] = ["web", "db", "cron"];
const KEYWORD: &str = "quota";

/// `@` stands for a stamp, `%` for one with no zone, and `~` for a word that may be the keyword.
const MESSAGES: [&str; 24] = [
    "@ INFO got ~",
    "@ INFO a message that is long enough to have a shape of its own, ~",
    "% WARN got ~",
    "@ ERROR failed\njava.io.IOException: no\n\tat a.B.c(B.java:1)\n\tat a.B.d(~.java:2)\nCaused by: ~",
    "@ ERROR failed\nand a reason\n\nerror: ~\nand another",
    r#"{"time":"@","level":"error","service":"api","msg":"got ~"}"#,
    r#"{"level":"info","msg":"got \u001b[1m~"}"#,
    "time=@ level=warn msg=\"a message that is long enough to have a shape ~\"",
    "\x1b[2m@\x1b[0m \x1b[31mERROR\x1b[0m got ~",
    "got ~",
    "got ~\nand more\nand more",
    "INFO:     got ~",
    "% com.shop.Pay run\nSEVERE: ~",
    "error: ~",
    "info: ~",
    "Traceback (most recent call last):\n  File \"a.py\", line 1\nValueError: ~",
    "panic: ~\n\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:1",
    "TypeError: ~\n    at main (/a.js:1:1)",
    "{\n  \"time\": \"@\",\n  \"level\": \"warn\",\n  \"msg\": \"~\"\n}",
    "{\n  \"msg\": \"~\"",
    "  indented ~",
    "10:00:01 INFO got ~",
    "10.0.0.1 - - [12/Mar/2025:10:00:30 +0000] \"GET /~ HTTP/1.1\" 502 1",
    "% UTC [7] ERROR:  no\n% UTC [7] DETAIL:  ~",
];

/// Wraps a line for a writer, at a time. It may give several lines.
type Wrap = fn(&str, &str, Nanos, &mut Rng) -> Vec<String>;

const ENVELOPES: [(&str, Wrap); 10] = [
    ("docker", |line, writer, time, rng| {
        let wrap = |log| json!({"log": log, "stream": stream(writer), "time": time::show(time)}).to_string();
        fragments(&format!("{line}\n"), rng).into_iter().map(wrap).collect()
    }),
    ("cri", |line, writer, time, rng| {
        let parts = fragments(line, rng);
        let tag = |index: usize| if index + 1 < parts.len() { 'P' } else { 'F' };
        let wrap = |(index, part)| format!("{} {} {} {part}", time::show(time), stream(writer), tag(index));
        parts.iter().enumerate().map(wrap).collect()
    }),
    ("compose", |line, writer, _, _| vec![format!("{writer}-1  | {line}")]),
    ("coloured compose", |line, writer, _, _| vec![format!("\x1b[36m{writer}-1  |\x1b[0m {line}")]),
    ("kubectl", |line, writer, time, _| vec![format!("[pod/{writer}-0/{writer}] {} {line}", nanos_stamp(time))]),
    ("syslog", |line, writer, time, _| {
        let line = line.replace('\t', "#011").replace('\x1b', "#033");
        vec![format!("Mar 12 {} host {writer}[7]: {line}", &time::show(time)[11..19])]
    }),
    ("journal", |line, writer, time, _| {
        let message = if line.contains('\x1b') { json!(line.as_bytes()) } else { json!(line) };
        let stamp = (time / 1000).to_string();
        vec![json!({"__REALTIME_TIMESTAMP": stamp, "SYSLOG_IDENTIFIER": writer, "MESSAGE": message}).to_string()]
    }),
    ("timestamped", |line, _, time, _| vec![format!("{} {line}", nanos_stamp(time))]),
    ("foreman", |line, writer, time, _| vec![format!("{} {writer}.1  | {line}", &time::show(time)[11..19])]),
    ("none", |line, _, _, _| vec![line.into()]),
];

fn stream(writer: &str) -> &str {
    if writer == "db" { "stderr" } else { "stdout" }
}

fn nanos_stamp(time: Nanos) -> String {
    format!("{}.{:09}Z", &time::show(time)[..19], time % SECOND)
}

fn fragments(text: &str, rng: &mut Rng) -> Vec<String> {
    let (front, back) = text.split_at(text.floor_char_boundary(rng.usize(..=text.len()).saturating_sub(1)));
    if rng.u8(..12) == 0 { vec![front.into(), back.into()] } else { vec![text.into()] }
}

fn message(rng: &mut Rng, habits: &[usize], time: Nanos) -> String {
    let text = match habits[rng.usize(..habits.len())] {
        index if index < MESSAGES.len() => MESSAGES[index],
        _ => return SAMPLES[rng.usize(..SAMPLES.len())].0.into(),
    };
    let word = ["Quota", "quo\x1b[1mta", "\\u0071uota"].get(rng.usize(..40)).unwrap_or(&"order");
    let stamp = time::show(time);
    text.replace('@', &stamp).replace('%', &stamp.replace('T', " ").replace('Z', "")).replace('~', word)
}

/// Writers with habits of their own, whose lines are mixed in bursts. The outermost envelope is `outer`.
fn mixed_log(rng: &mut Rng, outer: usize, count: usize) -> Vec<u8> {
    let mut habits = || (0..rng.usize(1..6)).map(|_| rng.usize(..=MESSAGES.len())).collect::<Vec<_>>();
    let habits = WRITERS.map(|_| habits());
    let inner = rng.usize(..4 * ENVELOPES.len());
    let mut queues: [Vec<String>; 3] = Default::default();
    let (mut text, mut writer, mut time) = (String::new(), 0, START);
    for _ in 0..count {
        if rng.u8(..4) == 0 {
            writer = [0, 0, 0, 1, 1, 2][rng.usize(..6)];
        }
        time += [1, 1, 1, 300, 2000, -500][rng.usize(..6)] * 1_000_000;
        if queues[writer].is_empty() {
            let mut lines: Vec<String> = message(rng, &habits[writer], time).split('\n').map(Into::into).collect();
            let stray = rng.usize(..100 * ENVELOPES.len());
            let outer = if stray < ENVELOPES.len() { stray } else { outer };
            for (_, wrap) in [inner, outer].into_iter().filter_map(|index| ENVELOPES.get(index)) {
                lines = lines.iter().flat_map(|line| wrap(line, WRITERS[writer], time, rng)).collect();
            }
            queues[writer] = lines.into_iter().rev().collect();
        }
        text += &queues[writer].pop().unwrap();
        text.push('\n');
    }
    let mut bytes = if rng.u8(..6) == 0 { text.replace('\n', "\r\n") } else { text }.into_bytes();
    (0..rng.usize(..20).saturating_sub(12)).for_each(|_| generate::mutate(rng, &mut bytes));
    bytes
}

#[derive(Default)]
struct Entries(BTreeSet<String>);

impl Sink for Entries {
    fn entry(&mut self, entry: &RawEntry) {
        let RawEntry { head, origin, has_loose_lines, .. } = entry;
        // The paths only spare a walk, and are known or not as the parser has learned.
        let head = Head { paths_to_body: Default::default(), ..**head };
        let (text, names) = (entry.text.escape_ascii(), entry.names.all.escape_ascii());
        self.0.insert(format!("{:8}.{} {text} {names} {head:?} {has_loose_lines}", origin.offset, origin.part));
    }
}

fn parser() -> Parser {
    Parser::new(Clock::new(TimeZone::UTC, None, START), Default::default(), true)
}

fn reader(sizes: Sizes) -> Reader {
    Reader::new(parser(), Timeline::new(TimeZone::UTC, jiff::civil::date(2025, 3, 12)), None, sizes)
}

#[test]
fn reading_from_a_cut_gives_the_entries_that_reading_through_it_gives() {
    let mut soft_cuts = [0; ENVELOPES.len()];
    for_each_seed(200, |rng, seed| {
        let outer = seed as usize % ENVELOPES.len();
        let (text, sizes) = (mixed_log(rng, outer, 120), Sizes { reach: rng.u64(1..1500), ..Sizes::default() });
        let mut whole = Entries::default();
        reader(sizes).read(&text, 0, true, &mut whole);
        let starts = memchr::memchr_iter(b'\n', &text).map(|at| at + 1).filter(|_| rng.u8(..16) == 0);
        let find =
            |start: usize| CutFinder::new(u64::MAX, true, sizes).take(&text[start..], start as u64, &mut parser());
        for Cut { offset, is_soft } in starts.filter_map(find) {
            let (mut parts, mut first) = (Entries::default(), reader(sizes));
            first.read(&text[..offset as usize], 0, false, &mut parts);
            if is_soft && first.awaits_fragment() {
                continue;
            }
            first.finish(&mut parts);
            reader(sizes).read(&text[offset as usize..], offset, true, &mut parts);
            let differences: Vec<_> = whole.0.symmetric_difference(&parts.0).take(4).collect();
            assert!(differences.is_empty(), "seed {seed}, cut at {offset}, reach {}: {differences:#?}", sizes.reach);
            soft_cuts[outer] += usize::from(is_soft);
        }
    });
    for ((name, _), count) in
        ENVELOPES.iter().zip(soft_cuts).filter(|((name, _), _)| !["foreman", "none"].contains(name))
    {
        assert!(count >= 20, "only {count} soft cuts in {name}");
    }
}

#[test]
fn logs_in_envelopes_give_the_plain_paths_answer_in_pieces_and_from_the_index() {
    for_each_seed(100, |rng, seed| {
        let text = mixed_log(rng, seed as usize % ENVELOPES.len(), 150);
        let folder = grant(&[("app.log", &text)]);
        let file = std::fs::File::options().write(true).open(folder.path().join("app.log")).unwrap();
        file.set_modified(UNIX_EPOCH + Duration::from_nanos((START + time::HOUR) as u64)).unwrap();
        Host::new().read(folder.path()).time_zone("UTC").pieces(rng.u32(1..5), run_piece).install();
        let sizes = Sizes { piece: rng.u64(1..6000), ..tiny(rng) };
        let start = START + rng.i64(0..40) * SECOND;
        let mut filters = [
            Filter { keyword: Some(KEYWORD.into()), ..Filter::default() },
            Filter { window: Window { start: Some(start), end: Some(start + 3 * SECOND) }, ..Filter::default() },
            Filter { levels: vec![Level::Error], ..Filter::default() },
        ];
        rng.shuffle(&mut filters);
        for search in filters.map(search) {
            assert_same(run(&search, sizes), run_plainly(folder.path(), &search, "UTC", sizes), &search, seed);
        }
    });
}

pub fn docker(log: &str, stream: &str) -> String {
    format!("{}\n", json!({"log": log, "stream": stream, "time": "2025-03-12T10:00:01.5Z"}))
}

#[test]
fn fragments_are_joined_however_far_apart_they_are() {
    let between = docker("2025-03-12T10:00:01Z INFO fine\n", "stdout").repeat(200);
    let text = [&between, &docker("ERROR over quo", "stderr"), &between, &docker("ta\n", "stderr"), &between];
    let folder = grant(&[("app.log", text.map(String::as_str).concat().as_bytes())]);
    for_each_seed(10, |rng, seed| {
        Host::new().read(folder.path()).pieces(3, run_piece).install();
        let found = run(&search(Filter { keyword: Some(KEYWORD.into()), ..Filter::default() }), tiny(rng));
        assert_eq!((found.total, found.entries[0].level), (1, Some(Level::Error)), "seed {seed}");
        assert_eq!(run(&search(Filter::default()), tiny(rng)).total, 601, "seed {seed}");
    });
}

#[test]
fn an_entry_takes_lines_past_other_writers_output_only_within_reach() {
    let other = "db-1  | 2025-03-12T10:00:02Z INFO fine\n";
    let within = Sizes::default().reach as usize / other.len();
    for (count, message) in [(within, "failed\n\tat a.B.c(B.java:1)"), (within + 1, "failed")] {
        let between = other.repeat(count);
        let text = format!("web-1  | 2025-03-12T10:00:01Z ERROR failed\n{between}web-1  | \tat a.B.c(B.java:1)\n");
        let _folder = grant_log("compose.log", &text);
        let errors = query(json!({"log_levels": ["error"]}));
        assert_eq!(column(errors["entries"].as_array().unwrap(), "message"), [message]);
        assert_eq!(query(json!({"keyword": "B.java"}))["total"], 1);
    }
}

#[test]
fn the_entries_round_a_line_far_into_a_log_in_envelopes_are_those_of_the_plain_path() {
    for_each_seed(4, |rng, seed| {
        let _folder = grant(&[("app.log", &mixed_log(rng, seed as usize + 2, 5600))]);
        let place = Place::Line { file: "app.log".into(), line: Some(5500), part: 0 };
        let near = |sizes| format!("{:?}", Files::open(None, sizes).unwrap().around(&place, 3, 3).unwrap().entries);
        let sizes = Sizes { reach: 600, ..Sizes::default() };
        assert_eq!(near(sizes), near(Sizes { takes_shortcuts: false, ..sizes }), "seed {seed}");
    });
}

#[test]
fn the_span_of_a_log_in_order_is_exact_however_much_is_passed_over() {
    for (name, wrap) in ENVELOPES.iter().filter(|(name, _)| ["docker", "cri", "syslog", "journal"].contains(name)) {
        let mut rng = Rng::with_seed(0);
        let line =
            |second| wrap(["a message", "\tat a frame"][second as usize % 2], "web", START + second * SECOND, &mut rng);
        let text = (0..400).flat_map(line).collect::<Vec<_>>().join("\n");
        let folder = grant(&[("app.log", text.as_bytes())]);
        Host::new().read(folder.path()).time_zone("UTC").install();
        let search = search(Filter { keyword: Some(KEYWORD.into()), ..Filter::default() });
        let sizes = Sizes { reach: 500, ..tiny(&mut rng) };
        let plain = run_plainly(folder.path(), &search, "UTC", sizes).coverage.span;
        assert!(plain.is_some_and(|(first, last)| last - first >= 398 * SECOND), "{name}");
        assert_eq!(run(&search, sizes).coverage.span, plain, "{name}");
    }
}

#[test]
fn a_line_that_is_too_long_is_reported_in_an_envelope_and_in_text_that_is_passed_over() {
    let fine = "web-1  | 2025-03-12T10:00:01Z INFO fine\n".repeat(300);
    let text = format!("{fine}web-1  | 2025-03-12T10:00:01Z INFO {}quota\n{fine}", "x".repeat(5000));
    let folder = grant(&[("app.log", text.as_bytes())]);
    let search = search(Filter { keyword: Some(KEYWORD.into()), ..Filter::default() });
    for_each_seed(5, |rng, seed| {
        Host::new().read(folder.path()).pieces(2, run_piece).install();
        let found = run(&search, Sizes { longest_entry: 2000, ..tiny(rng) });
        assert!(found.total == 0 && found.coverage.notes.concat().contains("was cut"), "seed {seed}");
    });
}

#[test]
fn a_journal_message_in_bytes_is_found_however_its_record_is_printed() {
    let line = |message| json!({"__REALTIME_TIMESTAMP": "1741773601500000", "PRIORITY": "6", "MESSAGE": message});
    let fine = format!("{}\n", line(json!("fine"))).repeat(200);
    let (one, many) = (line(json!(b"quota")).to_string(), format!("{:#}", line(json!(b"quota"))));
    for record in [one.replace(":[", ":  ["), one, many] {
        let _folder = grant(&[("app.log", format!("{fine}{record}\n{fine}").as_bytes())]);
        let search = search(Filter { keyword: Some(KEYWORD.into()), ..Filter::default() });
        assert_eq!(run(&search, tiny(&mut Rng::with_seed(0))).total, 1, "{record}");
    }
}
