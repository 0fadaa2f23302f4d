//! A stand-in for Cubby, so that `cargo test` can call a plugin's functions natively.
//!
//! ```
//! use cubby_sdk::{call, testing::Host};
//!
//! Host::new().time_zone("Asia/Shanghai").install();
//! assert_eq!(call::time_zone(), "Asia/Shanghai");
//! ```
//!
//! It is no sandbox: it denies nothing. `cubby test` runs a built plugin in the real one.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::ask::{DIALOGUE, Dialogue, ModelReply};
use crate::bindings::types::Answer;
use crate::call::{GrantedHost, GrantedPath};
use crate::command::{INVOCATION, Invocation};
use crate::http::{Request, Response};
use crate::{Content, Result};

type Worker = fn(&[u8]) -> Result<Vec<u8>>;
type Server = Rc<dyn Fn(&Request) -> Result<Response>>;

thread_local! {
    pub(crate) static HOST: RefCell<Host> = RefCell::default();
}

/// What the current thread's calls to the SDK see.
pub struct Host {
    pub(crate) deadline: Instant,
    pub(crate) result_limit: u64,
    pub(crate) granted_paths: Vec<GrantedPath>,
    pub(crate) granted_hosts: Vec<GrantedHost>,
    pub(crate) time_zone: String,
    pub(crate) terminal_width: Option<u32>,
    pub(crate) settings: Value,
    pub(crate) store: BTreeMap<String, Vec<u8>>,
    pub(crate) pieces: Option<(u32, Worker)>,
    pub(crate) http: Option<Server>,
    answers: Vec<(String, Answer)>,
    invocation: Option<Invocation>,
}

impl Default for Host {
    fn default() -> Self {
        Self {
            deadline: Instant::now() + Duration::from_secs(3600),
            result_limit: 1 << 20,
            granted_paths: Vec::new(),
            granted_hosts: Vec::new(),
            time_zone: "UTC".into(),
            terminal_width: None,
            settings: json!({}),
            store: BTreeMap::new(),
            pieces: None,
            http: None,
            answers: Vec::new(),
            invocation: None,
        }
    }
}

impl Host {
    /// A host in UTC with an hour to spare, an empty store, and no grants or settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes this the current thread's host.
    pub fn install(mut self) {
        DIALOGUE.set(Dialogue { answers: std::mem::take(&mut self.answers), open: Vec::new() });
        INVOCATION.set(self.invocation.take());
        HOST.set(self);
    }

    /// Lists a path as granted for reading.
    pub fn read(mut self, path: impl AsRef<Path>) -> Self {
        self.granted_paths.push(GrantedPath { path: path.as_ref().to_string_lossy().into(), writable: false });
        self
    }

    /// Lists a host as granted, such as `https://api.example.com`, with the requests that its grant is limited to.
    pub fn host(mut self, origin: &str, allow: &[&str]) -> Self {
        let allow = allow.iter().map(|request| (*request).to_owned()).collect();
        self.granted_hosts.push(GrantedHost { origin: origin.into(), allow });
        self
    }

    /// Sets the plugin's settings.
    pub fn settings(self, settings: Value) -> Self {
        Self { settings, ..self }
    }

    /// Sets the machine's time zone.
    pub fn time_zone(self, name: &str) -> Self {
        Self { time_zone: name.into(), ..self }
    }

    /// Sets the time left, counted from now.
    pub fn time_left(self, time: Duration) -> Self {
        Self { deadline: Instant::now() + time, ..self }
    }

    /// Sets the result limit, in bytes.
    pub fn result_limit(self, result_limit: u64) -> Self {
        Self { result_limit, ..self }
    }

    /// Says that the result goes to a terminal this wide.
    pub fn terminal_width(self, columns: u32) -> Self {
        Self { terminal_width: Some(columns), ..self }
    }

    /// Says that a person ran this command of the plugin's, with or without `--follow`.
    pub fn command(self, name: &str, follow: bool) -> Self {
        let invocation = Invocation { name: name.into(), follow, ..Invocation::default() };
        Self { invocation: Some(invocation), terminal_width: self.terminal_width.or(Some(100)), ..self }
    }

    /// Says that the command's input was piped. Call it after [`command`](Self::command).
    pub fn piped(mut self) -> Self {
        if let Some(invocation) = &mut self.invocation {
            invocation.piped = true;
        }
        self
    }

    /// Starts with the store of the host that is installed now, as a later call would.
    pub fn keep_store(self) -> Self {
        Self { store: HOST.with_borrow(|host| host.store.clone()), ..self }
    }

    /// Runs parallel pieces with `worker`, one after another, and reports this width.
    pub fn pieces(self, width: u32, worker: Worker) -> Self {
        Self { pieces: Some((width, worker)), ..self }
    }

    /// Answers HTTP requests with a function.
    pub fn http(self, server: impl Fn(&Request) -> Result<Response> + 'static) -> Self {
        Self { http: Some(Rc::new(server)), ..self }
    }

    /// Has the user accept the form under `key` with these values.
    pub fn form_answer(mut self, key: &str, values: Value) -> Self {
        self.answers.push((key.into(), Answer::Accepted(Some(values.to_string()))));
        self
    }

    /// Has the model answer the question under `key` with this text.
    pub fn model_answer(mut self, key: &str, text: &str) -> Self {
        let reply =
            ModelReply { content: vec![Content::text(text)], model: "test".into(), stop_reason: None, extra: None };
        self.answers.push((key.into(), Answer::Model(reply)));
        self
    }
}
