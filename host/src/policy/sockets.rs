//! How a Unix socket is named. `wasi:http` knows only hosts, so a guest writes the socket's path in hex, under a
//! domain that can never exist.

use anyhow::{Result, ensure};
use url::Host;

const DOMAIN: &str = ".socket.invalid";
/// The longest that Linux takes.
const MAX_PATH_BYTES: usize = 107;

/// The path in `unix:/path` or `unix:///path`.
pub fn written_path(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("unix:").filter(|rest| rest.starts_with('/'))?;
    Some(rest.strip_prefix("//").unwrap_or(rest))
}

pub fn host_of(path: &str) -> Result<Host> {
    ensure!(
        is_valid(path),
        "a socket needs its full path, of at most {MAX_PATH_BYTES} bytes, as in unix:/run/app.sock"
    );
    Ok(Host::Domain(format!("{}{DOMAIN}", hex::encode(path))))
}

/// Whether the name is kept for sockets, even if it stands for none.
pub fn is_reserved(host: &Host) -> bool {
    matches!(host, Host::Domain(name) if name.ends_with(DOMAIN))
}

pub fn path_of(host: &Host) -> Option<String> {
    let Host::Domain(name) = host else { return None };
    String::from_utf8(hex::decode(name.strip_suffix(DOMAIN)?).ok()?).ok().filter(|path| is_valid(path))
}

fn is_valid(path: &str) -> bool {
    path.starts_with('/') && path.len() <= MAX_PATH_BYTES && !path.contains(char::is_control)
}
