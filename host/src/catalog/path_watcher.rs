//! Watches the files that resources come from, since no instance lives between calls to do it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::broadcast;

use crate::model::Change;

/// For one listing or one read.
pub const MAX_PATHS: usize = 64;
const MAX_FOLDERS: usize = 1024;
/// One save is several events, and should be one notice.
const SETTLE: Duration = Duration::from_millis(100);

/// Changes are announced for as long as this lives.
#[derive(Default)]
pub struct Subscription {
    _interest: Option<Arc<Interest>>,
}

struct Interest {
    paths: Vec<PathBuf>,
    change: Change,
}

pub struct PathWatcher {
    notices: Arc<Notices>,
    watcher: Arc<Mutex<Option<RecommendedWatcher>>>,
}

/// Shared with the watcher's own thread.
struct Notices {
    changes: broadcast::Sender<Change>,
    interests: Mutex<Vec<Weak<Interest>>>,
    pending: Mutex<HashSet<Change>>,
    /// Never unwatched, since that would also end the watch of a folder above or below.
    folders: Mutex<HashMap<PathBuf, RecursiveMode>>,
}

impl PathWatcher {
    pub fn new(changes: broadcast::Sender<Change>) -> Self {
        let (interests, pending, folders) = Default::default();
        Self { notices: Arc::new(Notices { changes, interests, pending, folders }), watcher: Arc::default() }
    }

    /// The paths are real ones, with no link in them.
    pub async fn watch(&self, paths: Vec<PathBuf>, change: Change) -> Subscription {
        if paths.is_empty() {
            return Subscription::default();
        }
        let interest = Arc::new(Interest { paths: paths.clone(), change });
        {
            let mut interests = self.notices.interests.lock();
            interests.retain(|interest| interest.strong_count() > 0);
            interests.push(Arc::downgrade(&interest));
        }
        let (notices, watcher, runtime) = (self.notices.clone(), self.watcher.clone(), Handle::current());
        let start = move || -> notify::Result<()> {
            let mut watcher = watcher.lock();
            let watcher = match &mut *watcher {
                Some(watcher) => watcher,
                none => none.insert(notices.clone().into_watcher(runtime)?),
            };
            paths.iter().try_for_each(|path| notices.cover(watcher, path))
        };
        if let Ok(Err(error)) = tokio::task::spawn_blocking(start).await {
            tracing::warn!("a resource's files cannot be watched, so clients will not be notified of changes: {error}");
        }
        Subscription { _interest: Some(interest) }
    }
}

impl Notices {
    fn into_watcher(self: Arc<Self>, runtime: Handle) -> notify::Result<RecommendedWatcher> {
        let settings = notify::Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        RecommendedWatcher::new(
            move |event: notify::Result<Event>| event.iter().for_each(|event| self.hear(event, &runtime)),
            settings,
        )
    }

    /// A file is watched through its folder, since editors save by replacing it.
    fn cover(&self, watcher: &mut RecommendedWatcher, path: &Path) -> notify::Result<()> {
        let (folder, mode) = match path.parent() {
            Some(parent) if !path.is_dir() => (parent, RecursiveMode::NonRecursive),
            _ => (path, RecursiveMode::Recursive),
        };
        {
            let folders = self.folders.lock();
            let under_a_tree = folder.ancestors().any(|above| folders.get(above) == Some(&RecursiveMode::Recursive));
            if under_a_tree || folders.get(folder) == Some(&mode) {
                return Ok(());
            }
            if folders.len() >= MAX_FOLDERS {
                return Err(notify::Error::new(notify::ErrorKind::MaxFilesWatch));
            }
        }
        watcher.watch(folder, mode)?;
        self.folders.lock().insert(folder.to_owned(), mode);
        Ok(())
    }

    fn hear(self: &Arc<Self>, event: &Event, runtime: &Handle) {
        if event.kind.is_remove() {
            self.folders.lock().retain(|folder, _| !event.paths.contains(folder));
        }
        let touches = |watched: &PathBuf| event.paths.iter().any(|path| path.starts_with(watched));
        let interests: Vec<Arc<Interest>> = self.interests.lock().iter().filter_map(Weak::upgrade).collect();
        for interest in interests.iter().filter(|interest| event.need_rescan() || interest.paths.iter().any(touches)) {
            if self.pending.lock().insert(interest.change.clone()) {
                let (notices, change) = (self.clone(), interest.change.clone());
                runtime.spawn(async move {
                    tokio::time::sleep(SETTLE).await;
                    notices.pending.lock().remove(&change);
                    _ = notices.changes.send(change);
                });
            }
        }
    }
}
