//! Servers that a test plays itself, and real ones that it runs.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use super::site::receive;
use super::{Received, with_tls};

pub trait Handler: Fn(&Received, &mut dyn Write) -> io::Result<()> + Send + Sync + 'static {}

impl<F: Fn(&Received, &mut dyn Write) -> io::Result<()> + Send + Sync + 'static> Handler for F {}

/// Answers one request on each connection.
pub struct StandIn {
    requests: Arc<Mutex<Vec<Received>>>,
}

impl StandIn {
    pub fn on_socket(path: &Path, handler: impl Handler) -> Self {
        let listener = UnixListener::bind(path).unwrap();
        Self::start(move || Ok(listener.accept()?.0), handler)
    }

    /// Gives its port too.
    pub fn on_port(handler: impl Handler) -> (Self, u16) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        (Self::start(move || Ok(listener.accept()?.0), handler), port)
    }

    /// The same, over TLS.
    pub fn on_tls(handler: impl Handler) -> (Self, u16) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        (Self::start(move || Ok(with_tls(listener.accept()?.0)), handler), port)
    }

    fn start<S: Read + Write + Send + 'static>(
        accept: impl Fn() -> io::Result<S> + Send + 'static,
        handler: impl Handler,
    ) -> Self {
        let requests = Arc::<Mutex<Vec<Received>>>::default();
        let (log, handler) = (requests.clone(), Arc::new(handler));
        thread::spawn(move || {
            while let Ok(stream) = accept() {
                let (log, handler) = (log.clone(), handler.clone());
                thread::spawn(move || -> io::Result<()> {
                    let mut stream = BufReader::new(stream);
                    let Some(request) = receive(&mut stream)? else { return Ok(()) };
                    log.lock().unwrap().push(request.clone());
                    handler(&request, stream.get_mut())?;
                    stream.get_mut().flush()
                });
            }
        });
        Self { requests }
    }

    /// Those that came since it was last asked.
    pub fn take_requests(&self) -> Vec<Received> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

pub fn respond(out: &mut dyn Write, status: u16, body: impl AsRef<[u8]>) -> io::Result<()> {
    let body = body.as_ref();
    let head = format!("HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
    out.write_all(&[head.as_bytes(), body].concat())
}

/// A program that runs until this is dropped.
pub struct Background(pub Child);

impl Background {
    #[track_caller]
    pub fn start(command: &mut Command, log: &Path) -> Self {
        let log = File::create(log).unwrap();
        let child = command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn();
        Self(child.unwrap_or_else(|error| panic!("cannot start {command:?}: {error}")))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
