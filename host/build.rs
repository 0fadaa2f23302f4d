//! Embeds each plugin in `plugins/dist`, with its digest and its recorded description.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use sha2::{Digest, Sha256};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=plugins/dist");
    // Windows gives the main thread 1 MiB, where other systems give it 8.
    if env::var("CARGO_CFG_TARGET_ENV")? == "msvc" {
        println!("cargo::rustc-link-arg-bins=/STACK:8388608");
    }
    let folder = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("plugins/dist");
    let mut files: Vec<PathBuf> =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "wasm"));
    files.sort();

    let mut list = String::from("&[");
    for file in files {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let digest: String = Sha256::digest(fs::read(&file)?).iter().map(|byte| format!("{byte:02x}")).collect();
        let record = fs::read_to_string(file.with_extension("json")).unwrap_or_default();
        let bytes = format!(r#"include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/plugins/dist/{name}.wasm"))"#);
        writeln!(list, "Bundled {{ name: {name:?}, digest: {digest:?}, record: {record:?}, bytes: {bytes} }},")?;
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("bundled.rs"), list + "]")?;
    Ok(())
}
