//! Which packages go into an npm server's plugin, and where.

use serde_json::{Value, json};
use tar::EntryType;

use crate::support::npm::{Package, Registry, assert_nothing_installed, plugin_files};
use crate::support::{Scratch, assert_has};

fn app() -> Package {
    Package::server("app", "1.0.0", "{ hi: () => 'hello' }")
}

fn publish(packages: impl IntoIterator<Item = Package>) -> Scratch {
    let scratch = Scratch::new();
    let registry = Registry::start(&scratch);
    for package in packages {
        registry.publish(package);
    }
    scratch
}

/// Each package but the server as `FOLDER=NAME@VERSION`, where `a>b` is b's folder within a's.
fn layout(packages: impl IntoIterator<Item = Package>) -> Vec<String> {
    let scratch = publish(packages);
    scratch.run(&["add", "npm:app"]).success();
    let mut found = Vec::new();
    for (path, contents) in plugin_files(&scratch, "app") {
        if let Some(folder) = path.strip_prefix("node_modules/").and_then(|path| path.strip_suffix("/package.json")) {
            let manifest: Value = serde_json::from_slice(&contents).unwrap();
            let (name, version) = (manifest["name"].as_str().unwrap(), manifest["version"].as_str().unwrap());
            found.push(format!("{}={name}@{version}", folder.replace("/node_modules/", ">")));
        }
    }
    found.retain(|entry| entry != "app=app@1.0.0");
    found.sort();
    found
}

fn refusal(packages: impl IntoIterator<Item = Package>) -> String {
    let scratch = publish(packages);
    let error = scratch.run(&["add", "npm:app", "--yes"]).failure();
    assert_nothing_installed(&scratch);
    error
}

#[test]
fn each_package_finds_the_version_that_it_asked_for() {
    let tools = "{ versions: () => [require('a'), require('@s/b'), require('old'), require('c')].join(' ') }";
    let c = |version| Package::new("c", version).file("index.js", format!("module.exports = '{version}'"));
    let user =
        |name, range| Package::new(name, "1.0.0").needs("c", range).file("index.js", "module.exports = require('c')");
    let server = Package::server("app", "1.0.0", tools);
    let packages = [
        server.needs("a", "*").needs("@s/b", "latest").needs("c", "^2").needs("old", "npm:c@1.0.0"),
        user("a", "^1"),
        user("@s/b", ">=1"),
        c("1.0.0"),
        c("1.1.0"),
        c("1.2.0").with("deprecated", json!("Broken")),
        c("2.0.0"),
        c("3.0.0"),
    ];
    assert_eq!(layout(packages.clone()), ["@s/b=@s/b@1.0.0", "a=a@1.0.0", "a>c=c@1.1.0", "c=c@2.0.0", "old=c@1.0.0"]);
    let scratch = publish(packages);
    scratch.run(&["add", "npm:app", "--yes"]).success();
    assert_eq!(scratch.run(&["call", "versions"]).success(), "1.1.0 2.0.0 1.0.0 2.0.0\n");
}

#[test]
fn packages_may_need_each_other_and_the_server() {
    let a = Package::new("a", "1.0.0").needs("b", "1");
    let b = Package::new("b", "1.0.0").needs("a", "1").needs("b", "1").needs("app", "1");
    assert_eq!(layout([app().needs("a", "1"), a, b]), ["a=a@1.0.0", "b=b@1.0.0"]);

    let link = |name, version, next, range| Package::new(name, version).needs(next, range);
    let circle = [
        app().needs("a", "1"),
        link("a", "1.0.0", "b", "1"),
        link("b", "1.0.0", "a", "2"),
        link("a", "2.0.0", "b", "2"),
        link("b", "2.0.0", "a", "1"),
    ];
    assert_has(&refusal(circle), &["form a dependency cycle"]);
}

#[test]
fn a_peer_is_installed_beside_its_user_unless_it_is_optional() {
    let peers = json!({"core": "^1", "extra": "*"});
    let addon = Package::new("addon", "1.0.0").with("peerDependencies", peers);
    let addon = addon.with("peerDependenciesMeta", json!({"extra": {"optional": true}}));
    let shared = [addon, Package::new("core", "1.0.0"), Package::new("core", "2.0.0"), Package::new("extra", "1.0.0")];

    let alone = [app().needs("addon", "1")].into_iter().chain(shared.clone());
    assert_eq!(layout(alone), ["addon=addon@1.0.0", "core=core@1.0.0"]);

    // The top has another core, so the addon stays with the one that its user has.
    let user = Package::new("user", "1.0.0").needs("addon", "1").needs("core", "1");
    let nested = [app().needs("user", "1").needs("core", "2"), user].into_iter().chain(shared);
    assert_eq!(
        layout(nested),
        ["core=core@2.0.0", "user=user@1.0.0", "user>addon=addon@1.0.0", "user>core=core@1.0.0"]
    );
}

#[test]
fn a_peer_gets_the_version_that_suits_all_its_users() {
    let addon = Package::new("plugin", "1.0.0").with("peerDependencies", json!({"core": "<1.10"}));
    let server = app().needs("core", "^1.9").needs("plugin", "1");
    let packages = [server, addon, Package::new("core", "1.9.0"), Package::new("core", "1.10.0")];
    assert_eq!(layout(packages), ["core=core@1.9.0", "plugin=plugin@1.0.0"]);
}

#[test]
fn an_optional_peer_never_finds_a_version_that_it_did_not_ask_for() {
    let addon = Package::new("addon", "1.0.0").with("peerDependencies", json!({"core": "1"}));
    let addon = addon.with("peerDependenciesMeta", json!({"core": {"optional": true}}));
    let server = app().needs("addon", "1").needs("core", "2");
    let packages = [server, addon, Package::new("core", "1.0.0"), Package::new("core", "2.0.0")];
    assert_eq!(layout(packages), ["addon=addon@1.0.0", "addon>core=core@1.0.0", "core=core@2.0.0"]);
}

#[test]
fn an_optional_dependency_is_left_out_if_it_is_native_or_cannot_be_had() {
    let optional = json!({"plain": "1", "native": "1", "gone": "1", "broken": "1", "remote": "github:a/b"});
    let packages = [
        app().with("optionalDependencies", optional),
        Package::new("plain", "1.0.0").with("os", json!(["!aix"])),
        Package::new("native", "1.0.0").with("os", json!(["linux"])).with("cpu", json!(["x64"])),
        Package::new("broken", "1.0.0").needs("gone", "1").needs("helper", "1"),
        Package::new("helper", "1.0.0"),
    ];
    assert_eq!(layout(packages), ["plain=plain@1.0.0"]);
}

#[test]
fn a_bundled_dependency_comes_from_the_archive() {
    let bundle = Package::new("bundle", "1.0.0").needs("private", "1").needs("forgotten", "1");
    let bundle = bundle.with("bundleDependencies", json!(["private", "forgotten"]));
    let bundle = bundle.file("node_modules/private/package.json", r#"{"name": "private", "version": "1.0.0"}"#);
    let packages = [app().needs("bundle", "1"), bundle, Package::new("forgotten", "1.0.0")];
    assert_eq!(layout(packages), ["bundle=bundle@1.0.0", "bundle>private=private@1.0.0", "forgotten=forgotten@1.0.0"]);
}

#[test]
fn a_shrinkwrap_fixes_versions_and_their_hashes() {
    let packages = |lock: Value| {
        let server = app().needs("a", "^1").file("npm-shrinkwrap.json", lock.to_string());
        [server, Package::new("a", "1.0.0"), Package::new("a", "1.1.0")]
    };
    let tool = json!({"version": "9.0.0", "dev": true});
    let flat = json!({"packages": {"": {}, "node_modules/a": {"version": "1.0.0"}, "node_modules/tool": tool}});
    assert_eq!(layout(packages(flat)), ["app>a=a@1.0.0"]);
    assert_eq!(layout(packages(json!({"dependencies": {"a": {"version": "1.0.0"}}}))), ["app>a=a@1.0.0"]);
    let other_hash = json!({"packages": {"node_modules/a": {"version": "1.0.0", "integrity": "sha512-AAAA"}}});
    assert_has(&refusal(packages(other_hash)), &["a@1.0.0", "integrity", "shrinkwrap"]);
    let unknown_hash = json!({"packages": {"node_modules/a": {"version": "1.0.0", "integrity": "md5-AAAA"}}});
    assert_eq!(layout(packages(unknown_hash)), ["app>a=a@1.0.0"]);
    assert_has(
        &refusal(packages(json!({"padding": "x".repeat(9 << 20)}))),
        &["npm-shrinkwrap.json is larger than 8 MiB"],
    );
}

#[test]
fn a_dependency_that_no_registry_has_is_refused_by_name() {
    for (version, cause) in [
        ("github:a/b", "\"github:a/b\" is a git, file or URL source"),
        ("file:../b", "\"file:../b\" is a git, file or URL source"),
        ("^2", "no version matches b@^2; the highest is 1.0.0"),
        ("npm:gone@1", "has no package named gone"),
    ] {
        let a = Package::new("a", "1.0.0").needs("b", version);
        let error = refusal([app().needs("a", "1"), a, Package::new("b", "1.0.0")]);
        assert_has(&error, &["a@1.0.0 depends on b", cause]);
    }
    assert_has(&refusal([app().needs("../../adapter", "npm:app@1")]), &["is not a package name"]);
}

#[test]
fn an_archive_must_match_its_hash() {
    let error = refusal([app().with("dist", json!({"integrity": "sha512-AAAA"}))]);
    assert_has(&error, &["app@1.0.0", "fails its integrity check"]);
    assert_has(&refusal([app().with("dist", json!({"integrity": null}))]), &["no integrity hash"]);
    let error = refusal([app().with("dist", json!({"integrity": null, "shasum": "00".repeat(20)}))]);
    assert_has(&error, &["fails its integrity check (sha1)"]);
}

#[test]
fn a_path_that_leaves_its_folder_is_refused() {
    for path in ["package/../../x.js", "/x.js", "package/a\\..\\..\\x.js", "C:/x.js"] {
        let a = Package::new("a", "1.0.0").entry(path, EntryType::Regular, "");
        assert_has(&refusal([app().needs("a", "1"), a]), &["a@1.0.0", "outside the package", path]);
    }
    assert_has(&refusal([app().with("bin", json!("../other/index.js"))]), &["outside the package"]);
}

#[test]
fn links_and_files_that_nothing_reads_are_left_out() {
    let server = app().file("index.d.ts", "").file("index.js.map", "").file("world.map", "data");
    let server =
        server.entry("package/soft", EntryType::Symlink, "../../x").entry("package/hard", EntryType::Link, "x");
    let scratch = publish([server]);
    scratch.run(&["add", "npm:app"]).success();
    let files = plugin_files(&scratch, "app");
    let own: Vec<_> = files.keys().filter_map(|path| path.strip_prefix("node_modules/app/")).collect();
    assert_eq!(own, ["index.js", "package.json", "serve.js", "world.map"]);
}
