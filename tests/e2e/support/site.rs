//! A small HTTP server on loopback, which remembers what it was sent.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

#[derive(Clone, Debug)]
pub struct Received {
    /// Such as `GET /path HTTP/1.1`.
    pub line: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Received {
    pub fn path(&self) -> &str {
        self.line.split([' ', '?']).nth(1).unwrap()
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        let query = self.line.split(' ').nth(1)?.split_once('?')?.1;
        url::form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == name).map(|(_, value)| value.into())
    }

    pub fn header(&self, name: &str) -> Vec<&str> {
        self.headers.iter().filter(|(other, _)| other == name).map(|(_, value)| value.as_str()).collect()
    }
}

#[derive(Default)]
struct Log {
    requests: Mutex<Vec<Received>>,
    accepted: AtomicUsize,
    open: AtomicUsize,
}

/// Serves these paths, and "hello" for any other. As a proxy, it answers in place of the host that is asked for.
///
/// | Path | Response |
/// |---|---|
/// | `/redirect?URL` | 302 to the URL |
/// | `/mirror` | The request's target, in `Link` |
/// | `/endless` | A body without end |
/// | `/stalled` | The start of a body, and then nothing |
/// | `/silent` | Nothing |
/// | `/hangup` | The connection is closed |
/// | `/big-head` | 100 KB of headers |
/// | `/tickets` | 401, unless the request has a login |
pub struct Site {
    pub port: u16,
    log: Arc<Log>,
}

impl Site {
    pub fn start() -> Self {
        Self::listen(false)
    }

    /// With a certificate for `localhost`, signed by [`Site::ca_file`].
    pub fn start_tls() -> Self {
        Self::listen(true)
    }

    pub fn ca_file() -> PathBuf {
        tls_file("ca.pem")
    }

    fn listen(tls: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { port: listener.local_addr().unwrap().port(), log: Arc::default() };
        let log = site.log.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let log = log.clone();
                log.accepted.fetch_add(1, Ordering::SeqCst);
                log.open.fetch_add(1, Ordering::SeqCst);
                thread::spawn(move || {
                    socket.set_nodelay(true).ok();
                    if tls || serve(&socket, &log).is_ok_and(|tunnel| tunnel) {
                        serve(with_tls(socket), &log).ok();
                    }
                    log.open.fetch_sub(1, Ordering::SeqCst);
                });
            }
        });
        site
    }

    pub fn origin(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin())
    }

    pub fn requests(&self) -> Vec<Received> {
        self.log.requests.lock().unwrap().clone()
    }

    pub fn last(&self) -> Received {
        self.requests().pop().expect("a request")
    }

    pub fn connections_accepted(&self) -> usize {
        self.log.accepted.load(Ordering::SeqCst)
    }

    pub fn connections_open(&self) -> usize {
        self.log.open.load(Ordering::SeqCst)
    }
}

fn tls_file(name: &str) -> PathBuf {
    super::repo("tests/fixtures/tls").join(name)
}

pub fn with_tls(socket: impl Read + Write) -> impl Read + Write {
    let certificate = CertificateDer::from_pem_file(tls_file("server.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(tls_file("server.key")).unwrap();
    #[allow(deprecated, reason = "ring is the one provider that is built")]
    let config = ServerConfig::builder().with_no_client_auth().with_single_cert(vec![certificate], key).unwrap();
    StreamOwned::new(ServerConnection::new(Arc::new(config)).unwrap(), socket)
}

/// Returns true when the client has asked for a tunnel.
fn serve(stream: impl Read + Write, log: &Log) -> io::Result<bool> {
    let mut stream = BufReader::new(stream);
    while let Some(request) = receive(&mut stream)? {
        log.requests.lock().unwrap().push(request.clone());
        let out = stream.get_mut();
        if request.line.starts_with("CONNECT") {
            return out.write_all(b"HTTP/1.1 200 OK\r\n\r\n").map(|()| true);
        }
        let target = request.line.split(' ').nth(1).unwrap();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let (status, header) = match path {
            "/redirect" => (302, format!("location: {query}")),
            "/mirror" => (200, format!("link: <{target}>")),
            "/big-head" => (200, format!("x-filler: {}", "x".repeat(100_000))),
            "/tickets" if request.header("authorization").is_empty() => (401, "www-authenticate: Bearer".into()),
            "/hangup" => break,
            "/silent" => continue,
            "/stalled" | "/endless" => {
                out.write_all(b"HTTP/1.1 200 OK\r\n\r\nhel")?;
                if path == "/stalled" {
                    continue;
                }
                loop {
                    out.write_all(&[b'x'; 64 * 1024])?;
                }
            }
            _ => (200, "content-type: text/plain".into()),
        };
        out.write_all(format!("HTTP/1.1 {status} -\r\n{header}\r\ncontent-length: 5\r\n\r\nhello").as_bytes())?;
    }
    Ok(false)
}

pub fn receive(stream: &mut impl BufRead) -> io::Result<Option<Received>> {
    let mut lines = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let Some(line) = lines.next() else { return Ok(None) };
    let headers =
        lines.filter_map(|line| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.into())));
    let mut request = Received { line, headers: headers.collect(), body: Vec::new() };
    let length = request.header("content-length").first().map_or(0, |length| length.parse().unwrap());
    request.body.resize(length, 0);
    stream.read_exact(&mut request.body)?;
    Ok(Some(request))
}
