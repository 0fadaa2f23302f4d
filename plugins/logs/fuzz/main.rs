//! The target for libFuzzer, which `run` beside this file builds and links.
//!
//! Each input is read as a log file or an archive. Nothing may panic, and the fast paths must give
//! what the plain path gives.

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
#[path = "../src/sources/mod.rs"]
mod sources;
#[path = "../src/time.rs"]
mod time;
#[path = "../src/tools/mod.rs"]
mod tools;

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use cubby_sdk::testing::Host;
use entries::Sizes;
use query::{Filter, Place, Search};
use sources::Source;
use sources::files::{Files, run_piece};

/// `run` gives each process an empty folder to work in.
static LOG: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().expect("there is a folder").join("shop.log"));

/// # Safety
///
/// `data` must point to `size` bytes that stay valid during the call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> i32 {
    if size > 0 {
        // SAFETY: libFuzzer passes a buffer of this size, and keeps it until the call returns.
        check(unsafe { std::slice::from_raw_parts(data, size) }).expect("a file never makes a search fail");
    }
    0
}

fn check(bytes: &[u8]) -> cubby_sdk::Result<()> {
    fs::write(&*LOG, bytes)?;
    File::options()
        .write(true)
        .open(&*LOG)?
        .set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_741_780_800))?;
    Host::new().read(&*LOG).time_zone("Europe/Berlin").pieces(2, run_piece).install();

    let filter = match bytes.len() % 3 {
        0 => Filter::default(),
        1 => Filter { keyword: Some("er".into()), ..Filter::default() },
        _ => Filter { fields: vec![("status".into(), "500".into())], ..Filter::default() },
    };
    let search = Search { filter, limit: 20, ..Search::default() };
    let answer = |sizes| -> cubby_sdk::Result<_> {
        let found = Files::open(None, sizes)?.search(&search)?;
        Ok((found.total, found.by_level, found.coverage.span, format!("{:?}", found.entries)))
    };
    let step = 16 + bytes.len() % 200;
    let tiny = Sizes { step, block: step as u64, piece: 4 * step as u64, cached_file: 0, ..Sizes::default() };
    assert_eq!(answer(tiny)?, answer(Sizes { takes_shortcuts: false, ..Sizes::default() })?);

    // It may well have no such line, or be an archive.
    let place = Place::Line { file: "shop.log".into(), line: Some(2), part: 0 };
    let _ = Files::open(None, tiny)?.around(&place, 1, 1);
    Ok(())
}
