//! A `--host` with a path. It names a host to grant, and the URL for the plugin's setting.

use anyhow::{Result, bail, ensure};
use url::Url;

use super::draft::Draft;
use crate::catalog::schema::Schema;
use crate::model::{AccessKind, Manifest};
use crate::policy::HostPattern;
use crate::text::one_line;

const PRIVATE: &str = "+private";

/// The hosts of `--host`, and a line for the user if one of them set a setting.
pub fn resolve(words: &[String], draft: &mut Draft) -> Result<(Vec<HostPattern>, String)> {
    let mut hosts = Vec::new();
    let mut report = String::new();
    for word in words {
        let Some(((host, url), setting)) = split(word).zip(url_setting(draft.installed.plugin.manifest())) else {
            hosts.push(word.parse()?);
            continue;
        };
        ensure!(
            report.is_empty(),
            "only one --host can have a path, because that URL is saved as the setting {}",
            one_line(setting)
        );
        set(draft, setting, &url)?;
        report = one_line(&format!("Its setting {setting} is now {url}")) + "\n";
        hosts.push(host);
    }
    Ok((hosts, report))
}

/// The host that [`resolve`] would grant.
pub fn without_path(word: &str) -> Result<HostPattern> {
    match split(word) {
        Some((host, _)) => Ok(host),
        None => Ok(word.parse()?),
    }
}

/// Gives nothing unless it is one host and a path. `+private` may follow either.
fn split(word: &str) -> Option<(HostPattern, String)> {
    let (scheme, rest) = word.trim().split_once("://").unwrap_or(("https", word.trim()));
    let (authority, path) = rest.split_once('/')?;
    let (path, private) = path.strip_suffix(PRIVATE).map_or((path, ""), |path| (path, PRIVATE));
    if path.is_empty() || path.contains(['?', '#']) || word.parse::<HostPattern>().is_ok() {
        return None;
    }
    let host: HostPattern = format!("{scheme}://{authority}{private}").parse().ok()?;
    host.origin()?;
    let url = Url::parse(&format!("{}/{path}", host.with_scheme())).ok()?;
    Some((host, url.into()))
}

/// The one setting that its requests for `http` name.
fn url_setting(manifest: &Manifest) -> Option<&str> {
    let requests = manifest.access.iter().filter(|request| request.kind == AccessKind::Http);
    let mut settings = requests.filter_map(|request| request.detail("setting"));
    let first = settings.next()?;
    settings.all(|other| other == first).then_some(first)
}

fn set(draft: &mut Draft, setting: &str, url: &str) -> Result<()> {
    draft.set(setting, url.into());
    let Some(Ok(schema)) = draft.installed.plugin.manifest().settings_schema.as_ref().map(Schema::new) else {
        bail!("the plugin has no setting that accepts that URL, so use --host without a path");
    };
    let faults = schema.check(&draft.settings().into()).err().unwrap_or_default();
    match faults.iter().find(|fault| fault.path.first().is_some_and(|key| key == setting)) {
        Some(fault) => bail!("the plugin does not accept that URL, so nothing was changed: {fault}"),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn a_url_is_one_host_and_a_path() {
        let parts = |word| split(word).map(|(host, url)| format!("{host} {url}"));
        assert_eq!(parts("Git.corp/Api/v1").unwrap(), "git.corp https://git.corp/Api/v1");
        for word in ["http://git.corp:81+private/v1", "http://git.corp:81/v1+private"] {
            assert_eq!(parts(word).unwrap(), "http://git.corp:81+private http://git.corp:81/v1");
        }
        for word in ["git.corp/", "git.corp/+private", "*.corp/v1", "unix:/run/a.sock", "a:b@c.d/v1", "a.b/v1?key=1"] {
            assert_eq!(parts(word), None, "{word}");
        }
    }
}
