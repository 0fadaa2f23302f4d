//! An npm registry on loopback, and small packages to publish in it.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use sha2::{Digest, Sha512};
use tar::{EntryType, Header};

use super::site::receive;
use super::{Received, Scratch, repo, with_tls};

#[derive(Clone)]
pub struct Package {
    manifest: Value,
    /// Each entry's whole path in the archive, its kind, and its contents or its link's target.
    entries: Vec<(String, EntryType, Vec<u8>)>,
}

impl Package {
    pub fn new(name: &str, version: &str) -> Self {
        Self { manifest: json!({"name": name, "version": version}), entries: Vec::new() }
    }

    /// A package whose program is this CommonJS code.
    pub fn program(name: &str, version: &str, code: &str) -> Self {
        Self::new(name, version).with("bin", json!({"run": "./index.js"})).file("index.js", code)
    }

    /// An MCP server. `tools` is a JavaScript object with a function for each tool, such as `{ hi: () => "hello" }`.
    pub fn server(name: &str, version: &str, tools: &str) -> Self {
        let serve = fs::read(repo("tests/fixtures/npm/serve.js")).unwrap();
        let code = format!("#!/usr/bin/env node\nrequire('./serve.js')({tools});\n");
        Self::program(name, version, &code).file("serve.js", serve)
    }

    /// Sets a key of its `package.json`, which the registry lists too. Keys under `dist` replace the registry's own.
    pub fn with(mut self, key: &str, value: Value) -> Self {
        self.manifest[key] = value;
        self
    }

    pub fn needs(mut self, name: &str, version: &str) -> Self {
        self.manifest["dependencies"][name] = version.into();
        self
    }

    pub fn file(self, path: &str, contents: impl AsRef<[u8]>) -> Self {
        self.entry(&format!("package/{path}"), EntryType::Regular, contents)
    }

    /// Any entry, also one that `npm pack` would never write.
    pub fn entry(mut self, path: &str, kind: EntryType, contents: impl AsRef<[u8]>) -> Self {
        self.entries.push((path.to_owned(), kind, contents.as_ref().to_vec()));
        self
    }

    fn tarball(&self) -> Vec<u8> {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        for (path, kind, contents) in self.clone().file("package.json", self.manifest.to_string()).entries {
            let mut header = Header::new_gnu();
            // The setters refuse a path that leaves its folder.
            header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
            header.set_entry_type(kind);
            let (contents, target): (&[u8], &[u8]) = if kind.is_file() { (&contents, &[]) } else { (&[], &contents) };
            header.as_old_mut().linkname[..target.len()].copy_from_slice(target);
            header.set_size(contents.len() as u64);
            header.set_cksum();
            archive.append(&header, contents).unwrap();
        }
        archive.into_inner().unwrap().finish().unwrap()
    }
}

#[derive(Default)]
struct Stock {
    lists: BTreeMap<String, Value>,
    tarballs: BTreeMap<String, Vec<u8>>,
    token: Option<String>,
    failures: usize,
    requests: Vec<Received>,
}

pub struct Registry {
    /// With no slash at its end.
    pub url: String,
    stock: Arc<Mutex<Stock>>,
}

impl Registry {
    /// Starts one, and names it in the scratch user's `~/.npmrc`.
    pub fn start(scratch: &Scratch) -> Self {
        let registry = Self::unlisted();
        scratch.write("user/.npmrc", format!("registry={}\n", registry.url));
        registry
    }

    /// One that no settings name yet.
    pub fn unlisted() -> Self {
        Self::listen("http://127.0.0.1", serve)
    }

    /// The same, with a certificate that `Site::ca_file` signed.
    pub fn unlisted_with_tls() -> Self {
        Self::listen("https://localhost", |socket, stock| serve(with_tls(socket), stock))
    }

    fn listen(origin: &str, serve: fn(TcpStream, &Mutex<Stock>) -> io::Result<()>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("{origin}:{}", listener.local_addr().unwrap().port());
        let stock = Arc::<Mutex<Stock>>::default();
        let shared = stock.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let stock = shared.clone();
                thread::spawn(move || serve(socket, &stock));
            }
        });
        Self { url, stock }
    }

    /// It becomes the `latest` version.
    pub fn publish(&self, package: Package) -> &Self {
        self.publish_as("latest", package)
    }

    pub fn publish_as(&self, tag: &str, package: Package) -> &Self {
        let tarball = package.tarball();
        let mut entry = package.manifest;
        let name = entry["name"].as_str().unwrap().to_owned();
        let version = entry["version"].as_str().unwrap().to_owned();
        let path = format!("/{name}/-/{version}.tgz");
        let mut dist = json!({
            "tarball": format!("{}{path}", self.url),
            "integrity": format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&tarball))),
        });
        dist.as_object_mut().unwrap().extend(entry["dist"].as_object().cloned().unwrap_or_default());
        entry["dist"] = dist;

        let mut stock = self.stock.lock().unwrap();
        stock.tarballs.insert(path, tarball);
        let list = stock.lists.entry(format!("/{}", name.replace('/', "%2f"))).or_default();
        list["dist-tags"][tag] = version.as_str().into();
        list["versions"][&version] = entry;
        self
    }

    /// From now on, a request without this Bearer token is refused.
    pub fn require_token(&self, token: &str) {
        self.stock.lock().unwrap().token = Some(format!("Bearer {token}"));
    }

    /// The next requests get a 503.
    pub fn fail(&self, requests: usize) {
        self.stock.lock().unwrap().failures = requests;
    }

    pub fn requests(&self) -> Vec<Received> {
        self.stock.lock().unwrap().requests.clone()
    }
}

/// It answers a proxy's requests too, in place of the host that is asked for.
fn serve(stream: impl Read + Write, stock: &Mutex<Stock>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    while let Some(request) = receive(&mut stream)? {
        let (status, body) = stock.lock().unwrap().answer(request);
        let head = format!("HTTP/1.1 {status} -\r\ncontent-length: {}\r\n\r\n", body.len());
        stream.get_mut().write_all(&[head.as_bytes(), &body].concat())?;
        stream.get_mut().flush()?;
    }
    Ok(())
}

impl Stock {
    fn answer(&mut self, request: Received) -> (u16, Vec<u8>) {
        self.requests.push(request.clone());
        if self.failures > 0 {
            self.failures -= 1;
            return (503, Vec::new());
        }
        if self.token.as_ref().is_some_and(|token| request.header("authorization") != [token]) {
            return (401, Vec::new());
        }
        let path = url::Url::parse(request.path()).map_or(request.path().to_owned(), |url| url.path().to_owned());
        let list = self.lists.get(&path).map(|list| list.to_string().into_bytes());
        list.or(self.tarballs.get(&path).cloned()).map_or((404, Vec::new()), |body| (200, body))
    }
}

/// The files in an installed npm server's plugin, by their paths.
pub fn plugin_files(scratch: &Scratch, name: &str) -> BTreeMap<String, Vec<u8>> {
    let plugin = fs::read(scratch.plugins().join(format!("{name}.wasm"))).unwrap();
    let section = wasmparser::Parser::new(0).parse_all(&plugin).find_map(|payload| match payload.unwrap() {
        wasmparser::Payload::CustomSection(section) if section.name() == "cubby:files" => Some(section.data()),
        _ => None,
    });
    let mut zip = zip::ZipArchive::new(io::Cursor::new(section.unwrap())).unwrap();
    let mut files = BTreeMap::new();
    for index in 0..zip.len() {
        let mut file = zip.by_index(index).unwrap();
        let mut contents = Vec::new();
        file.read_to_end(&mut contents).unwrap();
        files.insert(String::from_utf8_lossy(file.name_raw()).into_owned(), contents);
    }
    files
}

/// Checks that a refused command left no plugin, no temporary file and no config.
#[track_caller]
pub fn assert_nothing_installed(scratch: &Scratch) {
    assert_eq!(fs::read_dir(scratch.plugins()).unwrap().count(), 0);
    assert!(!scratch.home().join("config.toml").exists());
}
