//! Which registry `cubby add npm:` asks, and what it sends there.

use std::process::Command;

use serde_json::json;

use crate::support::npm::{Package, Registry, assert_nothing_installed};
use crate::support::{Ran, Scratch, Site, assert_has, forget_proxies};

fn app() -> Package {
    Package::server("app", "1.0.0", "{ hi: () => 'hello' }")
}

fn add(scratch: &Scratch) -> Command {
    let mut command = scratch.command(&["add", "npm:app"]);
    forget_proxies(&mut command);
    command
}

#[test]
fn variables_come_before_the_users_file_and_that_before_the_global_one() {
    let scratch = Scratch::new();
    let [global, user, other, lower, upper] = [(); 5].map(|()| Registry::unlisted());
    let file = |name: &str, registry: &Registry| scratch.write(name, format!("registry = {}/\r\n", registry.url));
    // Each is empty, so the error says which was asked.
    let asked = |command: &mut Command, registry: &Registry| {
        assert_has(&Ran::of(command).failure(), &[&format!("{} has no package named app", registry.url)]);
    };
    let mut command = add(&scratch);
    asked(command.env("NPM_CONFIG_GLOBALCONFIG", file("global", &global)), &global);
    file("user/.npmrc", &user);
    asked(&mut command, &user);
    asked(command.env("NPM_CONFIG_USERCONFIG", file("other", &other)), &other);
    asked(command.env("NPM_CONFIG_REGISTRY", &upper.url), &upper);
    asked(command.env_remove("NPM_CONFIG_REGISTRY").env("npm_config_registry", &lower.url), &lower);
    assert_nothing_installed(&scratch);
}

#[test]
fn a_projects_settings_are_never_used() {
    let scratch = Scratch::new();
    Registry::start(&scratch).publish(app());
    let planted = Registry::unlisted();
    let npmrc = scratch.write(".npmrc", format!("registry={}", planted.url));
    scratch.write("package.json", "{}");
    Ran::of(&mut add(&scratch)).success();

    let mut under_npx = add(&scratch);
    under_npx.env("npm_execpath", "npm-cli.js").env("npm_config_registry", &planted.url);
    let ran = Ran::of(under_npx.env("npm_config_userconfig", npmrc));
    assert_has(&ran.stderr, &["npm_config_* variables", "ignored"]);
    ran.success();
    assert!(planted.requests().is_empty());
}

#[test]
fn a_token_goes_only_to_the_registry_that_it_is_for() {
    let scratch = Scratch::new();
    let [public, private, files] = [(); 3].map(|()| Registry::unlisted());
    public.publish(app().needs("@corp/a", "1").needs("@corp/b", "1"));
    private.publish(Package::new("@corp/a", "1.0.0"));
    // An archive holds its `dist`, so both must be given the same one to have the same hash.
    let elsewhere = json!({"tarball": format!("{}/@corp/b/-/1.0.0.tgz", files.url)});
    for registry in [&private, &files] {
        registry.publish(Package::new("@corp/b", "1.0.0").with("dist", elsewhere.clone()));
    }
    private.require_token("s3cret");
    let registries = format!("registry={}\n@corp:registry={}\n", public.url, private.url);
    scratch.write("user/.npmrc", &registries);
    assert_has(&Ran::of(&mut add(&scratch)).failure(), &["401", "no login for it"]);

    let key = private.url.trim_start_matches("http:");
    scratch.write("user/.npmrc", format!("{registries}{key}/:_authToken=${{CORP_TOKEN}}\n"));
    assert_has(&Ran::of(&mut add(&scratch)).failure(), &["401", "a variable that is not set"]);
    let error = Ran::of(add(&scratch).env("CORP_TOKEN", "st4le")).failure();
    assert!(error.contains("may have expired") && !error.contains("st4le"), "{error}");
    Ran::of(add(&scratch).env("CORP_TOKEN", "s3cret")).success();

    assert_eq!(files.requests().len(), 1);
    for request in public.requests().into_iter().chain(files.requests()) {
        assert!(request.header("authorization").is_empty(), "{request:?}");
    }
}

#[test]
fn a_token_does_not_follow_a_redirect_to_another_server() {
    let scratch = Scratch::new();
    let (registry, door) = (Registry::unlisted(), Site::start());
    // The second step stays on the other server, where the token must not come back.
    let relay = Site::start();
    let hops = format!("{0}/redirect?{0}/redirect?{1}", relay.origin(), registry.url);
    let tarball = door.url(&format!("/redirect?{hops}/app/-/1.0.0.tgz"));
    registry.publish(app().with("dist", json!({"tarball": tarball})));
    scratch.write("user/.npmrc", format!("registry={}\n//127.0.0.1:{}/:_authToken=s3cret", registry.url, door.port));
    Ran::of(&mut add(&scratch)).success();
    assert_eq!(door.last().header("authorization"), ["Bearer s3cret"]);
    assert_eq!(relay.requests().len(), 2);
    assert!(
        relay.requests().iter().chain(&registry.requests()).all(|request| request.header("authorization").is_empty())
    );
}

#[test]
fn a_failure_comes_with_the_warnings_that_may_explain_it() {
    let scratch = Scratch::new();
    let registry = Registry::start(&scratch);
    scratch.write("user/.npmrc", [b"# caf\xe9\nregistry=", registry.url.as_bytes()].concat());
    let error = Ran::of(add(&scratch).env("npm_execpath", "npm").env("npm_config_registry", &registry.url)).failure();
    assert_has(&error, &["has no package named app", "npm_config_* variables"]);
}

#[test]
fn a_private_ca_is_trusted_through_cafile() {
    let scratch = Scratch::new();
    let registry = Registry::unlisted_with_tls();
    registry.publish(app());
    scratch.write("user/.npmrc", format!("registry={}", registry.url));
    assert_has(&Ran::of(&mut add(&scratch)).failure(), &["certificate", "set cafile"]);
    assert_has(
        &Ran::of(add(&scratch).env("npm_config_cafile", scratch.path("no.pem"))).failure(),
        &["cafile", "no.pem"],
    );
    Ran::of(add(&scratch).env("npm_config_cafile", Site::ca_file())).success();
}

#[test]
fn a_proxy_is_used_but_for_its_exceptions() {
    let scratch = Scratch::new();
    let behind = Registry::start(&scratch);
    let proxy = Registry::unlisted();
    proxy.publish(app());
    Ran::of(add(&scratch).env("npm_config_proxy", &proxy.url)).success();
    assert_has(&proxy.requests()[0].line, &[&format!("GET {}/app", behind.url)]);
    assert!(behind.requests().is_empty());

    let direct = Ran::of(add(&scratch).env("npm_config_proxy", &proxy.url).env("npm_config_noproxy", "127.0.0.1"));
    assert_has(&direct.failure(), &["has no package named app"]);
}

#[test]
fn a_passing_failure_is_tried_again_and_a_lasting_one_is_named() {
    let scratch = Scratch::new();
    let registry = Registry::start(&scratch);
    registry.publish(app()).fail(3);
    assert_has(&Ran::of(&mut add(&scratch)).failure(), &["503", "try again later"]);
    registry.fail(1);
    Ran::of(&mut add(&scratch)).success();

    let site = Site::start();
    let error = Ran::of(add(&scratch).env("npm_config_registry", site.origin())).failure();
    assert_has(&error, &["did not return a valid npm registry response"]);
}
