//! The names that a wrong one may have been meant as.

use crate::mask;

const MOST_SUGGESTIONS: usize = 5;
/// The least likeness of a name that counts as close.
const CLOSE: f64 = 0.75;

/// The close ones, or with none of those the least far.
pub fn nearest_names<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let wanted: String = wanted.to_lowercase().chars().take(200).collect();
    let likeness = |name: String| {
        strsim::jaro_winkler(&wanted, &name) + f64::from(name.contains(&wanted) || wanted.contains(&name))
    };
    let mut scored: Vec<(f64, &str)> = names.into_iter().map(|name| (likeness(name.to_lowercase()), name)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    if scored.first().is_some_and(|(likeness, _)| *likeness >= CLOSE) {
        scored.retain(|(likeness, _)| *likeness >= CLOSE);
    }
    scored.iter().take(MOST_SUGGESTIONS).map(|(_, name)| mask::clean_line(name)).collect()
}
