//! The plain archive: a `.zip` for Windows, and a `.tar.gz` for the rest. It records no owner of the building machine.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::write::GzEncoder;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::platform::System;
use super::release::Release;
use super::stage::{self, EXECUTABLE, PLAIN};

struct Entry {
    path: String,
    bytes: Vec<u8>,
    mode: u32,
}

pub fn pack(release: &Release, out: &Path) -> Result<()> {
    let folder = format!("cubby-{}", release.platform.target);
    let entry = |name: &str, bytes, mode| Entry { path: format!("{folder}/{name}"), bytes, mode };
    let mut entries = vec![
        entry(release.platform.binary_name(), stage::read(&release.binary)?, EXECUTABLE),
        entry("README.md", stage::read("README.md")?, PLAIN),
    ];
    for (name, bytes) in stage::licenses()? {
        entries.push(entry(&name, bytes, PLAIN));
    }

    let create = |extension: &str| {
        let path = out.join(format!("{folder}.{extension}"));
        File::create(&path).with_context(|| format!("cannot create {}", path.display()))
    };
    match release.platform.system {
        System::Windows => write_zip(create("zip")?, &entries),
        System::Linux | System::Mac(_) => write_tar(create("tar.gz")?, &entries),
    }
}

fn write_tar(file: File, entries: &[Entry]) -> Result<()> {
    let now = UNIX_EPOCH.elapsed()?.as_secs();
    let mut archive = tar::Builder::new(GzEncoder::new(file, Compression::default()));
    for entry in entries {
        let mut header = tar::Header::new_ustar();
        header.set_size(entry.bytes.len() as u64);
        header.set_mode(entry.mode);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(now);
        archive.append_data(&mut header, &entry.path, &*entry.bytes)?;
    }
    archive.into_inner()?.finish()?;
    Ok(())
}

fn write_zip(file: File, entries: &[Entry]) -> Result<()> {
    let mut archive = ZipWriter::new(file);
    for entry in entries {
        archive.start_file(&entry.path, SimpleFileOptions::default().unix_permissions(entry.mode))?;
        archive.write_all(&entry.bytes)?;
    }
    archive.finish()?;
    Ok(())
}
