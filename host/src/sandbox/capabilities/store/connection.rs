//! Keeps a connection to a store that other processes share, and that may be locked, replaced or damaged.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::file::{FileId, StoreFile};
use crate::files::{FileLock, create_private};

/// Kept in SQLite's `user_version`.
const VERSION: i64 = 1;
const SCHEMA: &str = "
    CREATE TABLE entries (key TEXT PRIMARY KEY, value BLOB NOT NULL) STRICT;
    CREATE TABLE usage (bytes INTEGER NOT NULL) STRICT;
    INSERT INTO usage VALUES (0);";

/// SQLite gives these no error code of their own. Cubby's statements are fixed, so the fault is in the file.
const SIGNS_OF_DAMAGE: [&str; 4] = ["no such table", "no such column", "has no column", "unsupported file format"];

/// One attempt's wait for the lock, which SQLite spends polling.
const ATTEMPT: Duration = Duration::from_millis(50);
/// A process that has held the lock for this long without a commit is taken to be stopped.
const STALLED_AFTER: Duration = Duration::from_secs(2);
const STALL_MEMORY: Duration = Duration::from_secs(30);
/// The longest wait behind processes that go on committing.
const MAX_WAIT: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum DatabaseError {
    #[error("the quota is used up")]
    OverQuota,
    #[error(
        "it has version {0}, but this Cubby supports version {VERSION}; upgrade Cubby, or move the file away to \
         start with an empty store"
    )]
    Version(i64),
    #[error(
        "another process keeps it locked, so nothing was changed. If a Cubby process is suspended, resume or stop it"
    )]
    Locked,
    #[error("a table or the row that records its size is missing")]
    Incomplete,
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl DatabaseError {
    fn code(&self) -> Option<ErrorCode> {
        if let Self::Sqlite(error) = self { error.sqlite_error_code() } else { None }
    }

    fn is_damage(&self) -> bool {
        use rusqlite::Error::{InvalidColumnType, SqlInputError, SqliteFailure, Utf8Error};

        match self {
            Self::Incomplete | Self::Sqlite(InvalidColumnType(..) | Utf8Error(..)) => true,
            _ if matches!(self.code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) => true,
            Self::Sqlite(SqliteFailure(_, Some(message)) | SqlInputError { msg: message, .. }) => {
                SIGNS_OF_DAMAGE.iter().any(|sign| message.contains(sign))
            }
            _ => false,
        }
    }
}

pub struct SharedConnection {
    file: StoreFile,
    open: Option<Open>,
    /// Where the store was moved to, until the user has been told.
    pub set_aside: Option<PathBuf>,
    /// The last wait that gave up. For a while after it, and until someone commits, nobody waits again.
    stall: Option<Stall>,
}

struct Stall {
    data_version: Option<i64>,
    at: Instant,
}

struct Open {
    connection: Connection,
    id: Option<FileId>,
    is_prepared: bool,
}

impl SharedConnection {
    /// Nothing is opened until the first use.
    pub fn new(file: StoreFile) -> Self {
        Self { file, open: None, set_aside: None, stall: None }
    }

    /// `operation` may run more than once, so it must commit all of its work or none.
    pub fn run<T>(
        &mut self,
        operation: impl Fn(&mut Connection) -> Result<T, DatabaseError>,
    ) -> Result<T, DatabaseError> {
        let mut outcome = self.run_when_unlocked(&operation);
        // Only what a new connection finds too is in the file, and not in this one's cache.
        if outcome.as_ref().is_err_and(DatabaseError::is_damage) {
            self.close_untouched();
            outcome = self.run_when_unlocked(&operation);
        }
        match outcome {
            Err(error) if error.is_damage() => {
                self.replace_damaged(&error)?;
                self.run_when_unlocked(&operation)
            }
            outcome => outcome,
        }
    }

    fn run_when_unlocked<T>(
        &mut self,
        operation: &impl Fn(&mut Connection) -> Result<T, DatabaseError>,
    ) -> Result<T, DatabaseError> {
        let begun = Instant::now();
        let mut last_commit = (None, begun);
        loop {
            match self.connect().and_then(operation) {
                Err(error) if error.code() == Some(ErrorCode::DatabaseBusy) => {}
                outcome => return outcome,
            }
            let version = self.data_version();
            if version != last_commit.0 {
                last_commit = (version, Instant::now());
            }
            if last_commit.1.elapsed() > STALLED_AFTER {
                self.stall = Some(Stall { data_version: version, at: Instant::now() });
            }
            let is_current = |stall: &Stall| stall.data_version == version && stall.at.elapsed() < STALL_MEMORY;
            if self.stall.as_ref().is_some_and(is_current) || begun.elapsed() > MAX_WAIT {
                return Err(DatabaseError::Locked);
            }
            // Two processes that switch a new file to WAL together get "busy" without the usual wait.
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Changes whenever another connection commits.
    fn data_version(&self) -> Option<i64> {
        self.open.as_ref()?.connection.pragma_query_value(None, "data_version", |row| row.get(0)).ok()
    }

    fn connect(&mut self) -> Result<&mut Connection, DatabaseError> {
        // Another process may have set the store aside or deleted it, and writes to that file would be lost.
        let open = match self.open.take().filter(|open| open.id == self.file.id()) {
            Some(open) => open,
            None => {
                create_private(self.file.folder())?;
                let connection = Connection::open(self.file.path())?;
                connection.busy_timeout(ATTEMPT)?;
                Open { connection, id: self.file.id(), is_prepared: false }
            }
        };
        let open = self.open.insert(open);
        if !open.is_prepared {
            prepare(&mut open.connection)?;
            open.is_prepared = true;
        }
        Ok(&mut open.connection)
    }

    /// Gives the file that was open. Closing would otherwise write the log into it, and delete the log.
    fn close_untouched(&mut self) -> Option<FileId> {
        let open = self.open.take()?;
        _ = open.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        open.id
    }

    fn replace_damaged(&mut self, damage: &DatabaseError) -> Result<(), DatabaseError> {
        let Some(damaged) = self.close_untouched() else { return Ok(()) };
        let _lock = FileLock::acquire(&self.file.folder().join("stores.lock"), STALLED_AFTER)?;
        if Some(damaged) == self.file.id() {
            let path = self.file.set_aside()?;
            tracing::warn!("a plugin's store is damaged ({damage}), and was moved to {}", path.display());
            self.set_aside = Some(path);
        }
        Ok(())
    }
}

fn prepare(connection: &mut Connection) -> Result<(), DatabaseError> {
    let version_of = |connection: &Connection| connection.pragma_query_value(None, "user_version", |row| row.get(0));
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "synchronous", "FULL")?;
    // Only a new store takes the write lock, so that reading never waits for a writer.
    if version_of(connection)? == 0 {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if version_of(&transaction)? == 0 {
            if count_tables(&transaction)? > 0 {
                return Err(DatabaseError::Incomplete);
            }
            transaction.execute_batch(SCHEMA)?;
            transaction.pragma_update(None, "user_version", VERSION)?;
        }
        transaction.commit()?;
    }
    let version: i64 = version_of(connection)?;
    if version != VERSION {
        return Err(DatabaseError::Version(version));
    }
    if count_tables(connection)? == 2 { Ok(()) } else { Err(DatabaseError::Incomplete) }
}

/// `Connection::table_exists` answers from a cache, which misses the tables that another process has just made.
fn count_tables(connection: &Connection) -> rusqlite::Result<i64> {
    let query = "SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND name IN ('entries', 'usage')";
    connection.query_row(query, [], |row| row.get(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_that_another_process_has_just_made_is_not_taken_for_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let open = || Connection::open(folder.path().join("store.sqlite")).unwrap();
        let mut late = open();
        late.pragma_update(None, "journal_mode", "WAL").unwrap();
        assert_eq!(count_tables(&late).unwrap(), 0);
        prepare(&mut open()).unwrap();
        prepare(&mut late).unwrap();
    }
}
