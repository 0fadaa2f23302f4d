//! Seeded logs of a shop's services, and the true answers to the benchmark's questions.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use fastrand::Rng;

pub const RARE_KEYWORD: &str = "Ledger Checksum Mismatch";
/// Five minutes, ten minutes into the log.
pub const WINDOW: [&str; 2] = ["2026-03-01T00:10:00Z", "2026-03-01T00:15:00Z"];
const WINDOW_MILLISECONDS: std::ops::Range<u64> = 600_000..900_000;

const SERVICES: [&str; 8] = ["checkout", "cart", "catalog", "payments", "search", "auth", "shipping", "gateway"];
const WORDS: [&str; 12] = [
    "orders", "users", "items", "invoices", "sessions", "coupons", "reviews", "stock", "prices", "refunds", "labels",
    "tokens",
];
/// `#` stands for a number, `%` for a hex id and `@` for a word.
const MESSAGES: [(&str, u32, &[&str]); 4] = [
    (
        "debug",
        15,
        &["cache lookup for @:% took # us", "acquired connection # from pool @", "feature flag @_v# is on for user #"],
    ),
    (
        "info",
        77,
        &[
            "GET /api/v2/@/# answered 200 in # ms",
            "POST /api/v2/@ answered 201 in # ms for user #",
            "order % moved to state @ after # checks",
            "published # events to topic @ at offset #",
            "user # signed in from 10.#.#.# with session %",
            "reconciled # @ against # @ with 0 errors",
            "batch % wrote # rows to table @",
        ],
    ),
    (
        "warn",
        6,
        &[
            "slow query on @ took # ms and read # rows",
            "retrying call to @ after # ms, attempt #",
            "queue @ is # messages behind",
        ],
    ),
    (
        "error",
        2,
        &[
            "timeout after # ms calling @ at 10.#.#.#:8443",
            "could not save @ #: deadlock detected in transaction %",
            "payment % was refused by the gateway with code #",
            "connection pool @ is exhausted, with # waiting",
        ],
    ),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Json,
    Text,
}

pub struct Log {
    pub path: PathBuf,
    pub rare: u64,
    pub errors: u64,
    pub in_window: u64,
}

/// Writes the log, unless an earlier run has.
pub fn log(folder: &Path, layout: Layout, mib: u64) -> Result<Log> {
    let path = folder.join(format!("shop-{mib}.{}", if layout == Layout::Json { "jsonl" } else { "log" }));
    let answers = path.with_added_extension("answers");
    if !answers.exists() {
        eprintln!("Writing {}", path.display());
        fs::write(&answers, serde_json::to_string(&write(&path, layout, mib << 20)?)?)?;
    }
    let [rare, errors, in_window] = serde_json::from_slice(&fs::read(answers)?)?;
    Ok(Log { path, rare, errors, in_window })
}

fn write(path: &Path, layout: Layout, size: u64) -> Result<[u64; 3]> {
    let mut file = BufWriter::with_capacity(1 << 20, File::create(path)?);
    let (mut random, mut entry, mut message) = (Rng::with_seed(7), Vec::new(), Vec::new());
    let (mut written, mut milliseconds, mut answers) = (0, 0, [0; 3]);
    for count in 1u64.. {
        if written >= size {
            break;
        }
        milliseconds += random.u64(0..28);
        let (level, mut template) = pick(&mut random);
        let is_rare = count % 100_003 == 1000;
        if is_rare {
            template = "ledger checksum mismatch in segment %";
        }
        for (answer, counts) in
            answers.iter_mut().zip([is_rare, level == "error", WINDOW_MILLISECONDS.contains(&milliseconds)])
        {
            *answer += u64::from(counts);
        }
        message.clear();
        entry.clear();
        fill(&mut message, template, &mut random)?;
        write_entry(&mut entry, layout, milliseconds, level, str::from_utf8(&message)?, &mut random)?;
        file.write_all(&entry)?;
        written += entry.len() as u64;
    }
    // So that no write-back competes with the measurements.
    file.into_inner()?.sync_all()?;
    Ok(answers)
}

fn pick(random: &mut Rng) -> (&'static str, &'static str) {
    let mut roll = random.u32(0..100);
    for (level, percent, templates) in MESSAGES {
        if roll < percent {
            return (level, templates[random.usize(..templates.len())]);
        }
        roll -= percent;
    }
    unreachable!("the shares add up to 100")
}

fn fill(out: &mut Vec<u8>, template: &str, random: &mut Rng) -> Result<()> {
    for byte in template.bytes() {
        match byte {
            b'#' => write!(out, "{}", random.u32(..) >> random.u32(14..29))?,
            b'%' => write!(out, "{:012x}", random.u64(..) >> 16)?,
            b'@' => out.extend(WORDS[random.usize(..WORDS.len())].bytes()),
            _ => out.push(byte),
        }
    }
    Ok(())
}

fn write_entry(
    out: &mut Vec<u8>,
    layout: Layout,
    milliseconds: u64,
    level: &str,
    message: &str,
    random: &mut Rng,
) -> Result<()> {
    let seconds = milliseconds / 1000;
    // Months of 28 days keep every date real.
    let (month, day) = (3 + seconds / 86_400 / 28, 1 + seconds / 86_400 % 28);
    let (hour, minute, second, fraction) = (seconds / 3600 % 24, seconds / 60 % 60, seconds % 60, milliseconds % 1000);
    let time = format_args!("2026-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{fraction:03}Z");
    let (service, request, worker) = (SERVICES[random.usize(..SERVICES.len())], random.u64(..), random.u8(1..33));
    if layout == Layout::Json {
        let context = format_args!(r#""request_id":"{request:016x}","worker":{worker}"#);
        writeln!(out, r#"{{"time":"{time}","level":"{level}","service":"{service}","msg":"{message}",{context}}}"#)?;
        return Ok(());
    }
    writeln!(
        out,
        "{time} {:5} [http-{worker}] shop.{service}.Handler - {message} request={request:016x}",
        level.to_uppercase()
    )?;
    if level == "error" {
        writeln!(out, "java.lang.IllegalStateException: {service} could not finish")?;
        for _ in 0..random.u8(4..16) {
            fill(out, "\tat shop.@.Store.update(Store.java:#)\n", random)?;
        }
        fill(out, "Caused by: java.net.SocketTimeoutException: no reply in # ms\n\t... # more\n", random)?;
    }
    Ok(())
}
