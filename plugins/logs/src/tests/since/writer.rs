//! A program that writes numbered entries, and logrotate beside it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use fastrand::Rng;

use super::append;
use crate::tests::packing::gzip;
use crate::time::{self, SECOND};

pub struct Writer {
    folder: PathBuf,
    name: String,
    format: u8,
    /// Whether it writes at its own offset, so that truncation leaves a hole of NULs.
    leaves_hole: bool,
    /// The rest of an entry that is half written.
    pending: Vec<u8>,
    generations: usize,
}

impl Writer {
    pub fn new(rng: &mut Rng, folder: &Path, name: String) -> Self {
        let (format, leaves_hole) = (rng.u8(..7), rng.u8(..5) == 0);
        Self { folder: folder.into(), name, format, leaves_hole, pending: Vec::new(), generations: 0 }
    }

    fn path(&self, suffix: &str) -> PathBuf {
        self.folder.join(format!("{}{suffix}", self.name))
    }

    /// Its stamp says nothing of when it arrives. `#N#` is in its first line, and `end` is its last word.
    fn entry(&self, rng: &mut Rng, number: u64) -> String {
        let stamp = time::show((1_741_773_600 + rng.i64(-500..500)) * SECOND);
        let text = format!("job #{number}# {}end", "ab ".repeat(if rng.u8(..8) == 0 { 300 } else { rng.usize(..9) }));
        let docker = |log: &str| format!("{{\"log\":\"{log}\",\"stream\":\"stdout\",\"time\":\"{stamp}\"}}\n");
        match self.format {
            0 => format!("{{\"time\":\"{stamp}\",\"level\":\"info\",\"msg\":\"{text}\"}}\n"),
            1 if rng.bool() => docker(&format!("INFO {text}\\n")),
            1 => docker(&format!("INFO {}", &text[..5])) + &docker(&format!("{}\\n", &text[5..])),
            2 => format!("{stamp} stdout P INFO {}\n{stamp} stdout F {}\n", &text[..5], &text[5..]),
            3 => format!("{{\n  \"time\": \"{stamp}\",\n  \"level\": \"info\",\n  \"msg\": \"{text}\"\n}}\n"),
            4 => format!("INFO:root:{text}\r\n"),
            _ if rng.u8(..4) == 0 => format!("{stamp} ERROR {text}\n\tat a.B.c(B.java:1)\n\tat the.end\n"),
            _ => format!("{stamp} INFO {text}\n"),
        }
    }

    pub fn write(&mut self, rng: &mut Rng, numbers: std::ops::Range<u64>) {
        self.finish();
        append(&self.path(""), numbers.map(|number| self.entry(rng, number)).collect::<String>());
    }

    /// Stops anywhere in the entry, but for a stack trace, where it stops in the first line.
    pub fn write_half(&mut self, rng: &mut Rng, number: u64) {
        self.finish();
        let mut entry = self.entry(rng, number).into_bytes();
        let last =
            if self.format > 4 { entry.iter().position(|byte| *byte == b'\n').unwrap() } else { entry.len() - 1 };
        self.pending = entry.split_off(rng.usize(1..=last));
        append(&self.path(""), entry);
    }

    pub fn finish(&mut self) {
        if !self.pending.is_empty() {
            append(&self.path(""), std::mem::take(&mut self.pending));
        }
    }

    fn shift(&mut self) {
        self.finish();
        for generation in (1..=self.generations).rev() {
            for extension in ["", ".gz"] {
                let old = self.path(&format!(".{generation}{extension}"));
                if old.exists() {
                    fs::rename(old, self.path(&format!(".{}{extension}", generation + 1))).unwrap();
                }
            }
        }
        self.generations += 1;
    }

    pub fn exists(&self) -> bool {
        fs::metadata(self.path("")).is_ok_and(|metadata| metadata.len() > 0)
    }

    pub fn rename(&mut self) {
        self.shift();
        fs::rename(self.path(""), self.path(".1")).unwrap();
    }

    pub fn copy(&mut self) {
        self.shift();
        fs::copy(self.path(""), self.path(".1")).unwrap();
    }

    pub fn truncate(&mut self) {
        let file = File::options().write(true).open(self.path("")).unwrap();
        let length = file.metadata().unwrap().len();
        file.set_len(0).unwrap();
        if self.leaves_hole {
            file.set_len(length).unwrap();
        }
    }

    /// Compresses a rotated file, and gives the one that is to be removed.
    pub fn compress(&mut self, rng: &mut Rng) -> Option<PathBuf> {
        let generation = rng.usize(1..=self.generations.max(1));
        let plain = self.path(&format!(".{generation}"));
        fs::write(self.path(&format!(".{generation}.gz")), gzip(&fs::read(&plain).ok()?)).unwrap();
        Some(plain)
    }

    pub fn leaves_hole(&self) -> bool {
        self.leaves_hole
    }
}
