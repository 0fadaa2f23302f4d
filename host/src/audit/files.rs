//! The log on disk: lines of JSON, in files that any number of processes append to.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::record::{Event, FORMAT, Record};
use crate::files::{FileLock, create_private, may_be_in_use};

const MAX_FILE_BYTES: u64 = 4 * 1024 * 1024;
/// Far longer than a running process holds the lock.
pub const LOCK_TIMEOUT: Duration = Duration::from_millis(250);

/// Each kind of record has files of its own, so that a flood of one does not push out the others.
const STREAMS: [&str; 4] = ["calls", "denials", "hosts", "changes"];

fn stream(event: &Event) -> &'static str {
    STREAMS[match event {
        Event::Load { .. } | Event::Call { .. } => 0,
        Event::Denial { .. } => 1,
        Event::Host { .. } => 2,
        Event::Change { .. } | Event::Dropped { .. } => 3,
    }]
}

/// The log's folder, open for writing.
///
/// Its lock only keeps two processes from rotating one file twice, or recording one change twice. Each append is a
/// single write, so records are whole without it, and a suspended process that holds it costs nobody a record.
pub struct Folder {
    path: PathBuf,
    lock: Option<FileLock>,
}

impl Folder {
    pub fn open(path: &Path, timeout: Duration) -> io::Result<Self> {
        create_private(path)?;
        let lock = match FileLock::acquire(&path.join("lock"), timeout) {
            Ok(lock) => Some(lock),
            Err(error) if error.kind() == ErrorKind::TimedOut => None,
            Err(error) => return Err(error),
        };
        Ok(Self { path: path.into(), lock })
    }

    pub fn is_locked(&self) -> bool {
        self.lock.is_some()
    }

    pub fn append(&self, records: &[Record]) -> io::Result<()> {
        for name in STREAMS {
            let mut lines = Vec::new();
            for record in records.iter().filter(|record| stream(&record.event) == name) {
                serde_json::to_writer(&mut lines, record)?;
                lines.push(b'\n');
                if lines.len() as u64 > MAX_FILE_BYTES / 16 {
                    self.write(name, &std::mem::take(&mut lines))?;
                }
            }
            if !lines.is_empty() {
                self.write(name, &lines)?;
            }
        }
        Ok(())
    }

    fn write(&self, stream: &str, lines: &[u8]) -> io::Result<()> {
        let [older, newer] = paths(&self.path, stream);
        // The lock's holder may be about to rotate, so the others leave that to it for as long as they can.
        let limit = if self.is_locked() { MAX_FILE_BYTES } else { 2 * MAX_FILE_BYTES };
        if let Some(size) = fs::metadata(&newer).ok().map(|file| file.len() + lines.len() as u64)
            && size > limit
        {
            match fs::rename(&newer, older) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                // A viewer has one of the files open. The next write tries again.
                Err(error) if may_be_in_use(&error) && size <= 2 * MAX_FILE_BYTES => {}
                outcome => outcome?,
            }
        }
        let mut file = File::options().create(true).append(true).read(true).open(newer)?;
        // A process that was killed, or met a full disk, may have left half a line.
        let mut last = [b'\n'];
        if file.seek(SeekFrom::End(-1)).is_ok() {
            file.read_exact(&mut last)?;
        }
        if last == [b'\n'] { file.write_all(lines) } else { file.write_all(&[b"\n", lines].concat()) }
    }
}

fn paths(folder: &Path, stream: &str) -> [PathBuf; 2] {
    [folder.join(format!("{stream}.old.jsonl")), folder.join(format!("{stream}.jsonl"))]
}

/// The records that were asked for, oldest first.
#[derive(Debug, Default)]
pub struct Found {
    pub records: Vec<Record>,
    /// Lines that are damaged, or in a later format.
    pub unreadable: usize,
}

pub fn read(folder: &Path, wanted: impl Fn(&Record) -> bool) -> io::Result<Found> {
    let mut found = Found::default();
    for file in open_all(folder)? {
        for line in BufReader::new(file).split(b'\n') {
            let line = line?;
            match serde_json::from_slice::<Record>(&line) {
                Ok(record) if record.format != FORMAT => found.unreadable += 1,
                Ok(record) if wanted(&record) => found.records.push(record),
                Ok(_) => {}
                // A writer without the lock can take another's write, under way, for half a line.
                Err(_) if line.is_empty() => {}
                Err(_) => found.unreadable += 1,
            }
        }
    }
    found.records.sort_by_key(|record| record.time);
    Ok(found)
}

/// The files as they are at one moment. Writers wait only while they are opened.
fn open_all(folder: &Path) -> io::Result<Vec<io::Take<File>>> {
    let open = |path: PathBuf| match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    };
    // A log is still read if its lock is held, or its folder is read-only.
    let _lock = FileLock::acquire(&folder.join("lock"), LOCK_TIMEOUT);
    let mut files = Vec::new();
    for path in STREAMS.iter().flat_map(|stream| paths(folder, stream)) {
        if let Some(file) = open(path)? {
            let length = file.metadata()?.len();
            files.push(file.take(length));
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::CallOutcome;

    fn record(event: Event) -> Record {
        let (plugin, sha256) = ("echo".into(), "0".repeat(64).into());
        Record { format: FORMAT, time: jiff::Timestamp::now(), pid: 1, plugin, sha256, event }
    }

    #[test]
    fn a_flood_of_calls_is_bounded_and_keeps_the_denials() {
        let folder = tempfile::tempdir().unwrap();
        let denial = record(Event::Denial { access: "example.com".into() });
        let name = Some("n".repeat(4000));
        let call = |micros| Event::Call { action: "tool".into(), name: name.clone(), outcome: CallOutcome::Ok, micros };
        let records: Vec<_> = [denial.clone()].into_iter().chain((0..3000).map(call).map(record)).collect();
        Folder::open(folder.path(), LOCK_TIMEOUT).unwrap().append(&records).unwrap();

        for path in paths(folder.path(), "calls") {
            assert!(fs::metadata(path).unwrap().len() <= MAX_FILE_BYTES);
        }
        let found = read(folder.path(), |_| true).unwrap();
        assert!(found.records.len() < records.len() && found.records.contains(&denial));
        assert!(found.records.contains(&records[3000]));
    }

    #[test]
    fn half_a_line_costs_no_other_record() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("denials.jsonl"), r#"{"format":1,"ti"#).unwrap();
        let records = [record(Event::Denial { access: "example.com".into() })];
        Folder::open(folder.path(), LOCK_TIMEOUT).unwrap().append(&records).unwrap();
        let found = read(folder.path(), |_| true).unwrap();
        assert_eq!((&found.records[..], found.unreadable), (&records[..], 1));
    }
}
