//! The target for libFuzzer, which `run` beside this file builds and links.
//!
//! Each input is read as a log file or an archive, and its first line as a condition and a metric.
//! Nothing may panic, and the fast paths must give what the plain path gives.

#![no_main]
// The plugin is only a `cdylib`, so its modules are compiled again here, and not all are used.
#![allow(dead_code, unused_imports)]

#[path = "../src/bytes.rs"]
mod bytes;
#[path = "../src/entries/mod.rs"]
mod entries;
#[path = "../src/format/mod.rs"]
mod format;
#[path = "../src/level.rs"]
mod level;
#[path = "../src/level_scale.rs"]
mod level_scale;
#[path = "../src/mask.rs"]
mod mask;
#[path = "../src/query/mod.rs"]
mod query;
#[path = "../src/settings/mod.rs"]
mod settings;
#[path = "../src/short.rs"]
mod short;
#[path = "../src/sources/mod.rs"]
mod sources;
#[path = "../src/time.rs"]
mod time;
#[path = "../src/tools/mod.rs"]
mod tools;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufReader, Cursor};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use cubby_sdk::testing::Host;
use entries::records::{Framing, Records};
use entries::{RawEntry, Reader, Runs, Sink, Sizes, Timeline};
use format::{Clock, Layouts, Parser, Time, fields};
use jiff::civil::date;
use jiff::tz::TimeZone;
use level::Level;
use query::census::{self, Census, Detail};
use query::row::Subject;
use query::stats::Metric;
use query::{Filter, Place, Search, condition};
use sources::Source;
use sources::files::{Files, run_piece};

const LAST_WRITE: u64 = 1_741_780_800;
const LONGEST_CONDITION: usize = 4096;

/// `run` gives each process an empty folder to work in.
static LOG: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().expect("there is a folder").join("shop.log"));

/// # Safety
///
/// `data` must point to `size` bytes that stay valid during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> i32 {
    if size > 0 {
        // SAFETY: libFuzzer passes a buffer of this size, and keeps it until the call returns.
        let bytes = unsafe { std::slice::from_raw_parts(data, size) };
        // A search of a file is many times slower, so text mostly goes straight to the reader.
        let may_be_packed = matches!(bytes, [b'P', b'K', ..] | [b'B', b'Z', ..] | [0x1f | 0x28 | 0xfd, ..]);
        if may_be_packed || xxhash_rust::xxh3::xxh3_64(bytes).is_multiple_of(64) {
            check_file(bytes).expect("a file never makes a search fail");
        } else {
            check_text(bytes);
        }
    }
    0
}

fn check_text(bytes: &[u8]) {
    let plain = read(bytes, Sizes { takes_shortcuts: false, ..Sizes::default() });
    assert_eq!(read(bytes, Sizes { step: 16 + bytes.len() % 200, ..Sizes::default() }), plain);

    let first_line = String::from_utf8_lossy(bytes.split(|byte| *byte == b'\n').next().unwrap_or_default());
    if first_line.len() <= LONGEST_CONDITION {
        let _ = condition::parse(&first_line).map_err(|error| error.to_string());
        let _ = Metric::parse(&first_line).map_err(|error| error.to_string());
    }
}

/// What a result would show of each entry, by its place.
#[derive(Debug, Default, PartialEq)]
struct Shown(BTreeMap<(u64, u32), ShownEntry>);

type ShownEntry = (Option<Time>, Option<Level>, Vec<u8>);

impl Sink for Shown {
    fn entry(&mut self, entry: &RawEntry) {
        let mut message = Vec::new();
        fields::has_field(entry.head, entry.text, &Layouts::default(), "client", b"a", &mut message);
        let subject = Subject { entry, service: "shop", file: "shop.log", labels: &[], layouts: &Layouts::default() };
        census::Reader::new(Detail::Values, None).expect("there is no regex").add(subject, &mut Census::default());
        query::headline(entry, &mut message);
        fields::write_message(entry.head, entry.text, &mut message);
        if let Some(outer) = entry.outer {
            fields::add_envelope(outer, true, &mut message);
        }
        self.0.insert((entry.origin.line, entry.origin.part), (entry.head.time, entry.head.level, message));
    }
}

fn read(bytes: &[u8], sizes: Sizes) -> Shown {
    let clock = Clock::new(TimeZone::UTC, None, LAST_WRITE as i64 * time::SECOND);
    let parser = Parser::new(clock, Default::default(), sizes.takes_shortcuts);
    let mut reader = Reader::new(parser, Timeline::new(TimeZone::UTC, date(2025, 3, 12)), None, sizes);
    let input = Box::new(BufReader::new(Cursor::new(bytes.to_vec())));
    let mut shown = Shown::default();
    if let Some(framing) = Framing::of(bytes) {
        let mut records = Records::new(&framing, input, 1024);
        while let Some(record) = records.next() {
            reader.read_record(&record, &mut shown);
        }
    } else {
        let mut runs = Runs::new(input, 0, sizes);
        while let Some(run) = runs.next(u64::MAX, reader.parser()) {
            if !run.lines.is_empty() {
                reader.read(run.lines, run.range.start, run.ends_at_cut, &mut shown);
            }
        }
    }
    reader.finish(&mut shown);
    shown
}

fn check_file(bytes: &[u8]) -> cubby_sdk::Result<()> {
    fs::write(&*LOG, bytes)?;
    File::options().write(true).open(&*LOG)?.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(LAST_WRITE))?;
    Host::new().read(&*LOG).time_zone("Europe/Berlin").pieces(2, run_piece).install();

    let filter = match bytes.len() % 4 {
        0 => Filter::default(),
        1 => Filter { keyword: Some("er".into()), ..Filter::default() },
        2 => Filter { condition: condition::parse("status > 1ms OR route = '/'").ok(), ..Filter::default() },
        _ => Filter { fields: vec![("status".into(), "500".into())], ..Filter::default() },
    };
    let search = Search { filter, limit: 20, ..Search::default() };
    let answer = |sizes| -> cubby_sdk::Result<_> {
        let found = Files::open(None, sizes)?.search(&search)?;
        // A search for text may pass over the earliest or the latest time.
        let span = found.coverage.span.filter(|_| !search.filter.reads_text());
        Ok((found.total, found.by_level, span, format!("{:?}", found.entries)))
    };
    let step = 16 + bytes.len() % 200;
    let (block, reach) = (step as u64, step as u64);
    let tiny = Sizes { step, block, piece: 4 * block, reach, cached_file: 0, ..Sizes::default() };
    assert_eq!(answer(tiny)?, answer(Sizes { takes_shortcuts: false, reach, ..Sizes::default() })?);

    // It may well have no such line, or be an archive.
    let place = Place::Line { file: "shop.log".into(), line: Some(2), part: 0 };
    let _ = Files::open(None, tiny)?.around(&place, 1, 1);
    Ok(())
}
