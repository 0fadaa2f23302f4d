#[test]
fn the_sdk_archive_matches_its_sources() {
    let committed = std::fs::read(xtask::sdk_archive::path()).unwrap();
    assert!(committed == xtask::sdk_archive::pack().unwrap(), "run `cargo xtask sdk` to pack the SDK again");
}

#[test]
fn the_sdk_archive_needs_nothing_outside_itself() {
    let text = String::from_utf8(xtask::sdk_archive::pack().unwrap()).unwrap();
    for outside in ["workspace = true", "\"../../"] {
        assert!(!text.contains(outside), "the archive holds {outside}");
    }
}
