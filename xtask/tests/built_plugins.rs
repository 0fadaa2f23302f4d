#[test]
fn every_built_plugin_matches_its_sources() {
    let plugins = xtask::plugins::all().unwrap();
    assert!(plugins.iter().any(|plugin| plugin.name == "logs"));
    let stale: Vec<&str> =
        plugins.iter().filter(|plugin| plugin.is_stale()).map(|plugin| plugin.name.as_str()).collect();
    assert!(stale.is_empty(), "run `cargo xtask plugins` to rebuild {stale:?}");
}

#[test]
fn a_plugins_sources_hold_the_local_crates_that_it_uses() {
    let is_source = |plugin: &str, path: &str| {
        let sources = xtask::sources::of_crate(&xtask::root().join("plugins").join(plugin)).unwrap();
        sources.contains(&xtask::root().join(path))
    };
    for plugin in ["cron", "logs", "time"] {
        for path in ["plugins/time-zone/src", "sdk/rust/src", "sdk/rust/wit", "sdk/rust/macros/src"] {
            assert!(is_source(plugin, path), "{plugin} is built from {path}");
        }
    }
    assert!(!is_source("json", "plugins/time-zone/src"));
}

#[test]
fn the_node_runtime_is_built_from_its_sources() {
    assert!(!xtask::node_runtime::is_stale().unwrap(), "run `cargo xtask plugins node`");
}
