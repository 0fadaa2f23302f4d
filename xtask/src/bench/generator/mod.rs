//! Seeded logs in the layouts of real programs, and the true answers to the benchmark's questions.

mod access;
mod compose;
mod freight;
mod loggers;
mod runtime;
mod shop;
mod syslog;
mod time;
mod writer;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;

use time::Time;
use writer::Writer;

/// Five minutes, ten minutes into the log.
pub const WINDOW: [&str; 2] = ["2026-03-01T00:10:00Z", "2026-03-01T00:15:00Z"];
const WINDOW_TIMES: Range<Time> = Time::from_minutes(10)..Time::from_minutes(15);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Json,
    Text,
    DockerText,
    DockerJson,
    Cri,
    Compose,
    Syslog,
    Access,
    Logfmt,
    Coloured,
    /// JSON lines from the second generator.
    Freight,
}

impl Layout {
    /// The layouts of the shop's events, with JSON lines first.
    pub const SHOP: [Self; 10] = [
        Self::Json,
        Self::Text,
        Self::DockerText,
        Self::DockerJson,
        Self::Cri,
        Self::Compose,
        Self::Syslog,
        Self::Access,
        Self::Logfmt,
        Self::Coloured,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "JSON lines",
            Self::Text => "Text",
            Self::DockerText => "Docker, text inside",
            Self::DockerJson => "Docker, JSON inside",
            Self::Cri => "CRI",
            Self::Compose => "Compose",
            Self::Syslog => "Syslog",
            Self::Access => "Access log",
            Self::Logfmt => "logfmt",
            Self::Coloured => "Coloured text",
            Self::Freight => "Long JSON lines",
        }
    }

    fn file_name(self, mib: u64) -> String {
        let (stem, extension) = match self {
            Self::Json => ("shop", "jsonl"),
            Self::Text => ("shop", "log"),
            Self::DockerText => ("docker-text", "log"),
            Self::DockerJson => ("docker-json", "log"),
            Self::Cri => ("cri", "log"),
            Self::Compose => ("compose", "log"),
            Self::Syslog => ("syslog", "log"),
            Self::Access => ("access", "log"),
            Self::Logfmt => ("logfmt", "log"),
            Self::Coloured => ("coloured", "log"),
            Self::Freight => ("freight", "jsonl"),
        };
        format!("{stem}-{mib}.{extension}")
    }
}

pub struct Log {
    pub path: PathBuf,
    pub rare_keyword: &'static str,
    pub rare: u64,
    pub errors: u64,
    pub in_window: u64,
}

/// What the answers need to know of an entry.
struct Written {
    time: Time,
    is_rare: bool,
    is_error: bool,
}

/// Writes the log, unless an earlier run has.
pub fn log(folder: &Path, layout: Layout, mib: u64) -> Result<Log> {
    let path = folder.join(layout.file_name(mib));
    let answers = path.with_added_extension("answers");
    if !answers.exists() || !path.exists() {
        eprintln!("Writing {}", path.display());
        // Without its answers, a log whose writing was interrupted is written again.
        _ = fs::remove_file(&answers);
        fs::write(&answers, serde_json::to_string(&write(&path, layout, mib << 20)?)?)?;
    }
    let [rare, errors, in_window] = serde_json::from_slice(&fs::read(answers)?)?;
    let rare_keyword = if layout == Layout::Freight { freight::RARE_KEYWORD } else { shop::RARE_KEYWORD };
    Ok(Log { path, rare_keyword, rare, errors, in_window })
}

fn write(path: &Path, layout: Layout, size: u64) -> Result<[u64; 3]> {
    let mut file = BufWriter::with_capacity(1 << 20, File::create(path)?);
    let mut writer = Writer::new(layout);
    let mut entry = String::new();
    let mut last_time = Time::default();
    let [mut bytes, mut rare, mut errors, mut in_window] = [0; 4];
    while bytes < size {
        entry.clear();
        let written = writer.write_entry(&mut entry)?;
        file.write_all(entry.as_bytes())?;
        bytes += entry.len() as u64;
        rare += u64::from(written.is_rare);
        errors += u64::from(written.is_error);
        in_window += u64::from(WINDOW_TIMES.contains(&written.time));
        last_time = written.time;
    }
    let file = file.into_inner()?;
    // Syslog's timestamps have no year, so a reader takes it from the modification time.
    file.set_modified(last_time.system_time())?;
    // So that no write-back competes with the measurements.
    file.sync_all()?;
    Ok([rare, errors, in_window])
}
