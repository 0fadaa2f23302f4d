//! The host's functions, answered by the thread's [`crate::testing::Host`].

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Instant, SystemTime};

use crate::http::{Request, Response};
use crate::testing::HOST;
use crate::{Error, Result};

pub mod call {
    use std::time::Instant;

    use super::HOST;
    use crate::call::{GrantedPath, LogLevel};

    pub fn time_left() -> u64 {
        HOST.with_borrow(|host| host.deadline.saturating_duration_since(Instant::now()).as_millis() as u64)
    }

    pub fn result_limit() -> u64 {
        HOST.with_borrow(|host| host.result_limit)
    }

    pub fn granted_paths() -> Vec<GrantedPath> {
        HOST.with_borrow(|host| host.granted_paths.clone())
    }

    pub fn time_zone() -> String {
        HOST.with_borrow(|host| host.time_zone.clone())
    }

    pub fn terminal_width() -> Option<u32> {
        HOST.with_borrow(|host| host.terminal_width)
    }

    /// A native test's memory always outlives its calls.
    pub fn has_state() -> bool {
        true
    }

    pub fn settings() -> String {
        HOST.with_borrow(|host| host.settings.to_string())
    }

    pub fn can_ask(_kind: &str) -> bool {
        true
    }

    pub fn progress(_done: f64, _total: Option<f64>, _message: Option<&str>) {}

    pub fn log(level: LogLevel, message: &str) {
        eprintln!("{level:?}: {message}");
    }

    pub fn list_changed(_kind: &str) {}

    pub fn resource_changed(_uri: &str) {}
}

pub mod hosts {
    use super::HOST;
    use crate::call::GrantedHost;

    pub fn granted() -> Vec<GrantedHost> {
        HOST.with_borrow(|host| host.granted_hosts.clone())
    }
}

pub mod store {
    use super::HOST;
    use crate::bindings::imports::cubby::plugin::store::StoreError;

    type Result<T> = std::result::Result<T, StoreError>;

    pub fn get(key: &str) -> Result<Option<Vec<u8>>> {
        Ok(HOST.with_borrow(|host| host.store.get(key).cloned()))
    }

    pub fn set(key: &str, value: &[u8]) -> Result<()> {
        HOST.with_borrow_mut(|host| host.store.insert(key.into(), value.into()));
        Ok(())
    }

    pub fn delete(key: &str) -> Result<()> {
        HOST.with_borrow_mut(|host| host.store.remove(key));
        Ok(())
    }

    pub fn compare_and_swap(key: &str, expected: Option<&[u8]>, value: Option<&[u8]>) -> Result<bool> {
        if get(key)?.as_deref() != expected {
            return Ok(false);
        }
        value.map_or_else(|| delete(key), |value| set(key, value)).map(|()| true)
    }

    pub fn keys(prefix: &str, after: Option<&str>, limit: u32) -> Result<Vec<String>> {
        let wanted = |key: &&String| key.starts_with(prefix) && Some(key.as_str()) > after;
        Ok(HOST.with_borrow(|host| host.store.keys().filter(wanted).take(limit as usize).cloned().collect()))
    }
}

pub mod parallel {
    use super::HOST;
    use crate::Error;
    use crate::error::Reply;

    pub fn width() -> u32 {
        HOST.with_borrow(|host| host.pieces.map_or(1, |(width, _)| width))
    }

    pub fn run(inputs: &[Vec<u8>]) -> Vec<Reply<Vec<u8>>> {
        let pieces = HOST.with_borrow(|host| host.pieces);
        let run = |input: &Vec<u8>| match pieces {
            Some((_, run)) => run(input),
            None => Err(Error::failed("name the worker with testing::Host::pieces")),
        };
        inputs.iter().map(|input| run(input).map_err(Into::into)).collect()
    }
}

pub fn start(request: &Request) -> Result<Sent> {
    match HOST.with_borrow(|host| host.http.clone()) {
        Some(answer) => Ok(Sent(answer(request))),
        None => Err(Error::failed("a native test has no network: answer requests with testing::Host::http")),
    }
}

pub struct Sent(Result<Response>);

impl Sent {
    /// The response without its body, and the body.
    pub fn wait(self, _deadline: Option<Instant>) -> Result<(Response, Incoming)> {
        let mut response = self.0?;
        let body = std::mem::take(&mut response.body);
        Ok((response, Incoming(Some(body))))
    }
}

pub struct Incoming(Option<Vec<u8>>);

impl Incoming {
    pub fn next_chunk(&mut self) -> Result<Option<Vec<u8>>> {
        Ok(self.0.take())
    }
}

pub struct Descriptor(std::fs::File);

impl Descriptor {
    pub fn open(path: &Path) -> io::Result<Self> {
        // As in the sandbox, where opening a pipe fails instead of waiting for a writer.
        if !std::fs::metadata(path)?.is_file() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
        }
        std::fs::File::open(path).map(Self)
    }

    pub fn size(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    #[cfg(unix)]
    pub fn changed(&self) -> io::Result<SystemTime> {
        use std::os::unix::fs::MetadataExt;

        let found = self.0.metadata()?;
        let seconds = found.ctime().try_into().map_err(io::Error::other)?;
        Ok(SystemTime::UNIX_EPOCH + std::time::Duration::new(seconds, found.ctime_nsec() as u32))
    }

    #[cfg(not(unix))]
    pub fn changed(&self) -> io::Result<SystemTime> {
        self.0.metadata()?.modified()
    }

    pub fn read_at(&self, length: usize, offset: u64) -> io::Result<Vec<u8>> {
        let mut file = &self.0;
        let mut bytes = Vec::with_capacity(length);
        file.seek(SeekFrom::Start(offset))?;
        file.take(length as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
