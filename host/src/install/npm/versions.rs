//! A package's list of versions, and the choice among them that npm would make.

use std::collections::BTreeMap;

use jiff::Timestamp;
use nodejs_semver::Version;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::release::Release;
use super::spec::{Selector, Wanted};

/// What a registry answers for a package's name.
#[derive(Deserialize)]
struct Document {
    #[serde(default, rename = "dist-tags")]
    tags: Value,
    /// Few of them are ever looked at.
    #[serde(default)]
    versions: BTreeMap<String, Box<RawValue>>,
    #[serde(default)]
    time: Value,
}

pub struct Versions {
    tags: Value,
    /// The highest first.
    entries: Vec<(Version, Box<RawValue>)>,
    has_cutoff: bool,
}

impl Versions {
    /// Leaves out the versions that were published after `cutoff`.
    pub fn parse(json: &[u8], cutoff: Option<Timestamp>) -> serde_json::Result<Self> {
        let Document { tags, versions, time } = serde_json::from_slice(json)?;
        let mut entries = Vec::new();
        for (text, entry) in versions {
            let published = || time[&text].as_str()?.parse::<Timestamp>().ok();
            let is_too_new = cutoff.is_some_and(|cutoff| published().is_some_and(|published| published > cutoff));
            if !is_too_new && let Ok(version) = Version::parse(&text) {
                entries.push((version, entry));
            }
        }
        entries.sort_by(|(a, _), (b, _)| b.cmp(a));
        Ok(Self { tags, entries, has_cutoff: cutoff.is_some() })
    }

    /// The `latest` tag's version if it will do, and else the highest. A deprecated one is the last resort.
    pub fn pick(&self, wanted: &Wanted) -> Option<Release> {
        let latest = self.tagged("latest");
        let fits = |version: &Version| match &wanted.selector {
            Selector::Range(range) => range.satisfies(version),
            Selector::Any => !version.is_prerelease() || Some(version) == latest.as_ref(),
            // The tag's own version is too new, so the one before it serves.
            Selector::Tag(tag) => {
                self.has_cutoff && !version.is_prerelease() && self.tagged(tag).is_some_and(|tagged| *version < tagged)
            }
        };
        if let Selector::Tag(tag) = &wanted.selector
            && let Some(release) = self.release(wanted, &self.tagged(tag)?)
        {
            return Some(release);
        }
        let candidates = latest.iter().chain(self.descending()).filter(|version| fits(version));
        let mut releases = candidates.filter_map(|version| self.release(wanted, version));
        let is_current = |release: &Release| release.deprecation.is_none();
        if let Some(release) = releases.find(is_current) {
            return Some(release);
        }
        self.release(wanted, self.descending().find(|version| fits(version))?)
    }

    /// For a message.
    pub fn highest(&self) -> Option<&Version> {
        self.descending().next()
    }

    fn descending(&self) -> impl Iterator<Item = &Version> {
        self.entries.iter().map(|(version, _)| version)
    }

    fn tagged(&self, tag: &str) -> Option<Version> {
        Version::parse(self.tags[tag].as_str()?).ok()
    }

    fn release(&self, wanted: &Wanted, version: &Version) -> Option<Release> {
        let index = self.entries.binary_search_by(|(listed, _)| version.cmp(listed)).ok()?;
        let entry = serde_json::from_str(self.entries[index].1.get()).ok()?;
        Some(Release::new(&wanted.package, version.clone(), &entry))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pick(version: &str, cutoff: Option<&str>) -> Option<String> {
        let old = json!({"deprecated": "old"});
        let document = json!({
            "dist-tags": {"latest": "2.1.0", "next": "4.0.0-rc.1"},
            "versions": {
                "0.1.0": old, "0.1.1": old, "1.0.0": {"dependencies": []}, "1.1.0": old, "not a version": {},
                "2.0.0": {}, "2.1.0": {}, "2.2.0": {}, "3.0.0": {}, "4.0.0-rc.1": {},
            },
            "time": {"2.1.0": "2026-02-01T00:00:00.000Z", "2.2.0": "2026-03-01T00:00:00.000Z"},
        });
        let versions = Versions::parse(document.to_string().as_bytes(), cutoff.map(|time| time.parse().unwrap()));
        Some(versions.unwrap().pick(&Wanted::new("a", version).unwrap())?.version.to_string())
    }

    #[test]
    fn a_version_is_picked_as_npm_picks_it() {
        for (wanted, picked) in [
            ("", Some("2.1.0")),
            ("^2", Some("2.1.0")),
            (">2.1.0", Some("3.0.0")),
            ("^1", Some("1.0.0")),
            ("1.1.0", Some("1.1.0")),
            ("0.1.x", Some("0.1.1")),
            ("next", Some("4.0.0-rc.1")),
            ("^4", None),
            ("beta", None),
        ] {
            assert_eq!(pick(wanted, None).as_deref(), picked, "{wanted}");
        }
    }

    #[test]
    fn a_version_that_is_too_new_is_passed_over() {
        for (wanted, picked) in [("latest", Some("2.0.0")), ("^2", Some("2.0.0")), ("2.2.0", None)] {
            assert_eq!(pick(wanted, Some("2026-01-01T00:00:00Z")).as_deref(), picked, "{wanted}");
        }
    }
}
