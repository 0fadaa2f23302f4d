//! A loopback HTTP server with fixed replies, and a bare client of it. Both keep their connections alive.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;

use anyhow::{Context, Result};

/// Serves each JSON body at its path, for as long as this process runs.
pub fn start(bodies: &[(&str, &str)]) -> Result<SocketAddr> {
    let routes: Arc<[_]> = bodies.iter().map(|(path, body)| (path.to_string(), response("200 OK", body))).collect();
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let routes = routes.clone();
            std::thread::spawn(move || serve(stream, &routes));
        }
    });
    Ok(address)
}

fn response(status: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn serve(stream: TcpStream, routes: &[(String, String)]) -> Result<()> {
    let not_found = response("404 Not Found", "{}");
    let mut connection = Connection::over(stream)?;
    loop {
        let head = connection.read_head()?;
        let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).context("the client left")?;
        let route = routes.iter().find(|(known, _)| known == path);
        connection.write(route.map_or(&not_found, |(_, response)| response))?;
    }
}

pub struct Connection(BufReader<TcpStream>);

impl Connection {
    pub fn to(address: SocketAddr) -> Result<Self> {
        Self::over(TcpStream::connect(address)?)
    }

    fn over(stream: TcpStream) -> Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    /// The reply's body.
    pub fn get(&mut self, path: &str) -> Result<Vec<u8>> {
        self.write(&format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n"))?;
        let head = self.read_head()?;
        let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")).context("no length")?;
        let mut body = vec![0; length.parse()?];
        self.0.read_exact(&mut body)?;
        Ok(body)
    }

    fn write(&mut self, message: &str) -> Result<()> {
        Ok(self.0.get_mut().write_all(message.as_bytes())?)
    }

    /// The lines up to the first empty one.
    fn read_head(&mut self) -> Result<Vec<String>> {
        let lines = self.0.by_ref().lines().take_while(|line| line.as_ref().map_or(true, |line| !line.is_empty()));
        Ok(lines.collect::<Result<_, _>>()?)
    }
}
