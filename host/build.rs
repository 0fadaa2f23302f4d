//! Embeds each plugin in `plugins/dist`, with its digest and its recorded description, the bridges, and the adapter
//! for npm servers.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use sha2::{Digest, Sha256};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    // Windows linkers give the main thread 1 or 2 MiB, where other systems give it 8.
    if env::var("CARGO_CFG_TARGET_OS")? == "windows" {
        let flag = if env::var("CARGO_CFG_TARGET_ENV")? == "msvc" { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg-bins={flag}{}", 8 << 20);
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("bundled.rs"), bundled()?)?;
    fs::write(out.join("bridges.rs"), bridges()?)?;
    fs::write(out.join("adapter.rs"), adapter()?)?;
    Ok(())
}

fn bundled() -> Result<String> {
    let mut list = String::from("&[");
    for file in entries(&package_folder("plugins/dist")?)?.into_iter().filter(|file| has_extension(file, "wasm")) {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let digest: String = Sha256::digest(fs::read(&file)?).iter().map(|byte| format!("{byte:02x}")).collect();
        let record = fs::read_to_string(file.with_extension("json")).unwrap_or_default();
        let bytes = format!(r#"include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/plugins/dist/{name}.wasm"))"#);
        writeln!(list, "Bundled {{ name: {name:?}, digest: {digest:?}, record: {record:?}, bytes: {bytes} }},")?;
    }
    Ok(list + "]")
}

fn bridges() -> Result<String> {
    let folder = package_folder("plugins/dist")?.join("bridges");
    let files = if folder.is_dir() { entries(&folder)? } else { Vec::new() };
    let mut list = String::from("&[");
    for file in files.iter().filter(|file| has_extension(file, "wasm")) {
        let scheme = file.file_stem().unwrap_or_default().to_string_lossy();
        let bytes =
            format!(r#"include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/plugins/dist/bridges/{scheme}.wasm"))"#);
        writeln!(list, "Bridge {{ scheme: {scheme:?}, bytes: {bytes} }},")?;
    }
    Ok(list + "]")
}

fn adapter() -> Result<String> {
    let root = package_folder("runtimes/node/adapter")?;
    let mut list = String::from("&[");
    for file in files_under(&root)? {
        let parts: Vec<_> = file.strip_prefix(&root)?.iter().map(|part| part.to_string_lossy()).collect();
        let name = parts.join("/");
        let bytes = format!(r#"include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/runtimes/node/adapter/{name}"))"#);
        if has_extension(&file, "js") || has_extension(&file, "json") {
            writeln!(list, r#"("adapter/{name}", {bytes}),"#)?;
        }
    }
    Ok(list + "]")
}

/// A change in it runs this script again.
fn package_folder(folder: &str) -> Result<PathBuf> {
    println!("cargo::rerun-if-changed={folder}");
    Ok(Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(folder))
}

/// In order, so that every build embeds the same bytes.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut entries: Vec<_> = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    entries.sort();
    Ok(entries)
}

fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in entries(folder)? {
        if entry.is_dir() {
            files.extend(files_under(&entry)?);
        } else {
            files.push(entry);
        }
    }
    Ok(files)
}

fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|found| found == extension)
}
