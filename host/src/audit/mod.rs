//! A record of what plugins did. A call only queues its records, and a thread of the log's own writes them.

mod files;
mod record;
mod seen;
mod trail;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{io, mem, process};

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex};

pub use self::files::read;
pub use self::record::{CallOutcome, Event, Record};
pub use self::seen::{latest_manifest, manifest as seen_manifest};
pub use self::trail::{Repeats, Trail};
use crate::model::diff;
use crate::sandbox::Code;
use crate::write_error;

/// How long records gather before they are written, and so the most that a killed process loses.
const GATHER: Duration = Duration::from_millis(100);
const MAX_QUEUED: usize = 32 * 1024;
const MAX_CHANGES: usize = 50;

/// The file that a record is about.
#[derive(Clone, Debug)]
struct Subject {
    plugin: Arc<str>,
    sha256: Arc<str>,
}

impl Subject {
    fn record(&self, event: Event) -> Record {
        let Self { plugin, sha256 } = self.clone();
        Record { format: record::FORMAT, time: Timestamp::now(), pid: process::id(), plugin, sha256, event }
    }
}

pub struct Audit {
    folder: PathBuf,
    shared: Arc<Shared>,
    writer: Mutex<Option<JoinHandle<()>>>,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    wake: Condvar,
    /// Once a wait for the lock has failed, writes do not wait again until it has been free.
    lock_was_held: AtomicBool,
}

#[derive(Default)]
struct Queue {
    batch: Batch,
    closed: bool,
}

#[derive(Default)]
struct Batch {
    records: Vec<Record>,
    loaded: Vec<(Subject, Arc<Code>)>,
    dropped: Option<(Subject, u64)>,
}

impl Batch {
    fn is_empty(&self) -> bool {
        self.records.is_empty() && self.loaded.is_empty()
    }
}

impl Audit {
    /// The folder is made with the first record.
    pub fn open(folder: PathBuf) -> io::Result<Self> {
        let shared = Arc::new(Shared::default());
        let writer = thread::Builder::new().name("cubby-audit".into()).spawn({
            let (shared, folder) = (shared.clone(), folder.clone());
            move || write_until_closed(&shared, &folder)
        })?;
        Ok(Self { folder, shared, writer: Mutex::new(Some(writer)) })
    }

    fn record(&self, subject: &Subject, event: Event) {
        let record = subject.record(event);
        self.queue(|batch| {
            if batch.records.len() < MAX_QUEUED {
                batch.records.push(record);
            } else {
                batch.dropped.get_or_insert_with(|| (subject.clone(), 0)).1 += 1;
            }
        });
    }

    fn compare(&self, subject: &Subject, code: Arc<Code>) {
        self.queue(|batch| batch.loaded.push((subject.clone(), code)));
    }

    /// Writes what is queued. Later records, of the calls that an exit cuts short, are written as they come.
    pub fn close(&self) {
        self.shared.queue.lock().closed = true;
        self.shared.wake.notify_one();
        if let Some(writer) = self.writer.lock().take() {
            writer.join().ok();
        }
    }

    fn queue(&self, add: impl FnOnce(&mut Batch)) {
        let mut queue = self.shared.queue.lock();
        if queue.batch.is_empty() {
            self.shared.wake.notify_one();
        }
        add(&mut queue.batch);
        if queue.closed {
            _ = write(&self.shared, &self.folder, mem::take(&mut queue.batch));
        }
    }
}

impl Drop for Audit {
    fn drop(&mut self) {
        self.close();
    }
}

fn write_until_closed(shared: &Shared, folder: &Path) {
    let mut failing = false;
    loop {
        let mut queue = shared.queue.lock();
        shared.wake.wait_while(&mut queue, |queue| queue.batch.is_empty() && !queue.closed);
        shared.wake.wait_while_for(&mut queue, |queue| !queue.closed, GATHER);
        let batch = mem::take(&mut queue.batch);
        let closed = queue.closed;
        drop(queue);
        if !batch.is_empty() {
            let written = write(shared, folder, batch).map_err(|error| write_error::explain(folder, error));
            if !failing && let Err(error) = &written {
                tracing::warn!("cannot write the audit log in {}: {error}", folder.display());
            }
            failing = written.is_err();
        }
        if closed {
            return;
        }
    }
}

fn write(shared: &Shared, path: &Path, Batch { mut records, loaded, dropped }: Batch) -> io::Result<()> {
    let timeout = if shared.lock_was_held.load(Ordering::Relaxed) { Duration::ZERO } else { files::LOCK_TIMEOUT };
    let folder = files::Folder::open(path, timeout)?;
    shared.lock_was_held.store(!folder.is_locked(), Ordering::Relaxed);
    if let Some((subject, count)) = dropped {
        records.push(subject.record(Event::Dropped { records: count }));
    }
    folder.append(&records)?;
    for (subject, code) in loaded {
        let history = seen::History::read(path, &subject.plugin);
        match history.latest() {
            Some(latest) if *latest.sha256 == *subject.sha256 && !has_changed_with_settings(latest, &code) => continue,
            Some(latest) => {
                let mut differences = diff::between(&latest.manifest().unwrap_or_default(), &code.manifest);
                // If the list is cut, what came and went matters more than the details.
                differences.sort_by_key(|difference| matches!(difference, diff::Difference::Field { .. }));
                let mut changes: Vec<String> = differences.iter().map(diff::Difference::brief).collect();
                if changes.len() > MAX_CHANGES {
                    let more = changes.drain(MAX_CHANGES..).len();
                    changes.push(format!("and {more} more"));
                }
                let previous_sha256 = latest.sha256.clone();
                folder.append(&[subject.record(Event::Change { previous_sha256, changes })])?;
            }
            None => {}
        }
        history.save_with(&subject.sha256, &code.manifest)?;
    }
    Ok(())
}

fn has_changed_with_settings(latest: &seen::Seen, code: &Code) -> bool {
    code.manifest.depends_on_settings && latest.manifest().is_none_or(|manifest| manifest != code.manifest)
}
