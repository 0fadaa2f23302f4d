//! The imports of the host and of the logs plugin point one way. These tests read their source as text.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::support::repo;

/// Lowest first. A module may import only those before it.
const HOST_LAYERS: [&str; 20] = [
    "text",
    "paths",
    "write_error",
    "files",
    "process",
    "tls",
    "logging",
    "model",
    "policy",
    "oauth",
    "config",
    "editors",
    "sandbox",
    "audit",
    "install",
    "catalog",
    "call",
    "protocol",
    "authoring",
    "cli",
];

/// Lowest first, as above.
const LOGS_LAYERS: [&str; 12] = [
    "bytes",
    "short",
    "level",
    "level_scale",
    "time",
    "mask",
    "settings",
    "format",
    "entries",
    "query",
    "sources",
    "tools",
];

/// A path from the crate's root, such as `sandbox::engine::cache`.
type ModulePath = Vec<String>;

/// Each module's code, without its comments and its inline tests.
fn modules(source: &str) -> BTreeMap<ModulePath, String> {
    let mut found = BTreeMap::new();
    collect(&repo(source), &[], &mut found);
    found.retain(|path, _| !["lib", "main", "tests"].contains(&path[0].as_str()));
    found
}

fn collect(folder: &Path, parent: &[String], found: &mut BTreeMap<ModulePath, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let file = entry.unwrap().path();
        if file.is_file() && file.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let name = file.file_stem().unwrap().to_str().unwrap().to_owned();
        let path = if name == "mod" { parent.to_vec() } else { [parent, &[name]].concat() };
        if file.is_dir() {
            collect(&file, &path, found);
            continue;
        }
        let text = fs::read_to_string(&file).unwrap().replace("\r\n", "\n");
        let code = text.split("\nmod tests {").next().unwrap();
        let lines: Vec<_> = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        found.insert(path, lines.join("\n"));
    }
}

/// The paths within the crate that a module names, each made absolute.
fn imports(module: &[String], code: &str) -> Vec<ModulePath> {
    let mut found = Vec::new();
    for keyword in ["crate::", "super::", "self::"] {
        for (start, _) in code.match_indices(keyword) {
            let before = &code[..start];
            let continues_a_path = before.ends_with(|last: char| last.is_alphanumeric() || "_:".contains(last));
            if !continues_a_path && !before.ends_with("pub(in ") {
                read_tree(&mut &code[start..], module.to_vec(), &mut found);
            }
        }
    }
    found
}

/// Reads `a::b`, or `a::{b, c::d}`, from the start of `text`.
fn read_tree(text: &mut &str, mut path: ModulePath, found: &mut Vec<ModulePath>) {
    loop {
        *text = text.trim_start();
        if text.starts_with('{') {
            while !text.starts_with('}') {
                *text = &text[1..];
                read_tree(text, path.clone(), found);
                *text = &text[text.find([',', '}']).unwrap()..];
            }
            *text = &text[1..];
            return;
        }
        let length = text.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(text.len());
        match &text[..length] {
            "" if text.starts_with('}') => return,
            "crate" => path.clear(),
            "super" => _ = path.pop(),
            "self" | "" => {}
            name => path.push(name.to_owned()),
        }
        *text = &text[length..];
        match text.strip_prefix("::") {
            Some(rest) => *text = rest,
            None => return found.push(path),
        }
    }
}

/// The modules that are on a cycle, or that import one.
fn tangled(mut graph: BTreeMap<ModulePath, BTreeSet<ModulePath>>) -> Vec<String> {
    loop {
        let remaining: BTreeSet<_> = graph.keys().cloned().collect();
        graph.retain(|_, imported| !imported.is_disjoint(&remaining));
        if graph.len() == remaining.len() {
            return graph.keys().map(|path| path.join("::")).collect();
        }
    }
}

/// Returns how many imports cross from one layer to another.
#[track_caller]
fn assert_imports_point_down(source: &str, layers: &[&str]) -> usize {
    let rank = |name: &String| layers.iter().position(|layer| layer == name);
    let mut crossings = 0;
    for (module, code) in modules(source) {
        let own = rank(&module[0]).unwrap_or_else(|| panic!("give {} a place in the layers of {source}", module[0]));
        for import in imports(&module, &code) {
            let other = import.first().and_then(rank);
            assert!(other.is_some_and(|other| other <= own), "{} imports {}", module.join("::"), import.join("::"));
            crossings += usize::from(other != Some(own));
        }
    }
    crossings
}

#[test]
fn a_folder_of_the_host_imports_only_those_below_it() {
    let crossings = assert_imports_point_down("host/src", &HOST_LAYERS);
    assert!(crossings > 300, "only {crossings} imports were found");
}

#[test]
fn a_folder_of_the_logs_plugin_imports_only_those_below_it() {
    let crossings = assert_imports_point_down("plugins/logs/src", &LOGS_LAYERS);
    assert!(crossings > 100, "only {crossings} imports were found");
}

#[test]
fn no_files_of_the_sandbox_import_each_other_in_a_circle() {
    let mut modules = modules("host/src");
    modules.retain(|path, _| path[0] == "sandbox");
    let mut graph = BTreeMap::new();
    for (module, code) in &modules {
        let mut imported = BTreeSet::new();
        for mut import in imports(module, code) {
            while !import.is_empty() && !modules.contains_key(&import) {
                import.pop();
            }
            if import != *module {
                imported.insert(import);
            }
        }
        graph.insert(module.clone(), imported);
    }
    assert_eq!(tangled(graph), [""; 0]);
}

#[test]
fn wasmtime_rmcp_and_oauth2_each_stay_in_one_folder() {
    for (module, code) in modules("host/src") {
        for (library, folder) in [("wasmtime", "sandbox"), ("rmcp", "protocol"), ("oauth2", "oauth")] {
            let names_it = code.contains(&format!("{library}::")) || code.contains(&format!("{library}_"));
            assert!(module[0] == folder || !names_it, "{} names {library}", module.join("::"));
        }
    }
}

#[test]
fn the_reader_finds_every_form_of_import_and_a_circle() {
    let path = |text: &str| text.split("::").map(str::to_owned).collect::<Vec<_>>();
    let code = "use crate::{a, b::{self as c, D},\n}; use super::super::e::F; let x = self::g::h(crate::i::J);";
    let found: Vec<_> = imports(&path("m::n::o"), code).iter().map(|import| import.join("::")).collect();
    assert_eq!(found, ["a", "b", "b::D", "i::J", "m::e::F", "m::n::o::g::h"]);

    let graph = [("a", "b"), ("b", "a"), ("c", "d")].map(|(from, to)| (path(from), BTreeSet::from([path(to)])));
    assert_eq!(tangled(graph.into()), ["a", "b"]);
}
