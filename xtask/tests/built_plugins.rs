#[test]
fn every_built_plugin_matches_its_sources() {
    let plugins = xtask::plugins::all().unwrap();
    assert!(plugins.iter().any(|plugin| plugin.name == "logs"));
    let stale: Vec<&str> =
        plugins.iter().filter(|plugin| plugin.is_stale()).map(|plugin| plugin.name.as_str()).collect();
    assert!(stale.is_empty(), "run `cargo xtask plugins` to rebuild {stale:?}");
}
