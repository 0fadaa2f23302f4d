//! `cargo install --git` looks at every package in the repository, and refuses to choose between two with a binary.

use std::path::Path;

use toml_edit::DocumentMut;
use walkdir::WalkDir;

#[test]
fn only_cubby_has_a_binary() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let is_source = |name: &str| !name.starts_with('.') && !["target", "node_modules"].contains(&name);
    let files = WalkDir::new(root)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| is_source(&entry.file_name().to_string_lossy()));
    let mut with_binary = Vec::new();
    for file in files.map(Result::unwrap).filter(|file| file.file_name() == "Cargo.toml") {
        let manifest: DocumentMut = std::fs::read_to_string(file.path()).unwrap().parse().unwrap();
        let Some(package) = manifest.get("package") else { continue };
        let finds_binaries = package.get("autobins").and_then(|item| item.as_bool()) != Some(false);
        let has_main = ["src/main.rs", "src/bin"].iter().any(|path| file.path().with_file_name(path).exists());
        if manifest.contains_key("bin") || (finds_binaries && has_main) {
            with_binary.push(package["name"].as_str().unwrap().to_owned());
        }
    }
    assert_eq!(with_binary, ["cubby-mcp"]);
}
