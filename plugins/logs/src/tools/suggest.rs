//! The names that a wrong one may have been meant as.

use heck::ToSnakeCase;

use crate::mask;

const MOST_SUGGESTIONS: usize = 5;
/// The least likeness of a name that counts as close.
const CLOSE: f64 = 0.75;
const TIME_NAMES: [&str; 8] = ["time", "timestamp", "@timestamp", "ts", "date", "datetime", "hour", "minute"];
/// The words by which loggers name one thing.
const SYNONYMS: [&[&str]; 4] = [
    &["duration", "latency", "elapsed", "took", "time", "rt", "urt", "ms", "millis", "seconds", "dur"],
    &["client", "ip", "remote", "addr", "address", "peer"],
    &["path", "route", "url", "uri", "endpoint"],
    &["status", "code"],
];

/// The close ones, or with none of those the least far.
pub fn nearest_names<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    nearest(wanted, names, |_| false)
}

/// `rt` is near to `latency` too.
pub fn nearest_fields<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let meaning = synonyms_of(wanted);
    nearest(wanted, names, |name| meaning.is_some() && synonyms_of(name) == meaning)
}

pub fn is_name_of_time(field: &str) -> bool {
    TIME_NAMES.iter().any(|name| name.eq_ignore_ascii_case(field))
}

/// By the name's last known word, so that `status_code` and `responseTime` have one.
fn synonyms_of(field: &str) -> Option<&'static [&'static str]> {
    if is_name_of_time(field) {
        return None;
    }
    let words = field.to_snake_case();
    words.rsplit('_').find_map(|word| SYNONYMS.into_iter().find(|synonyms| synonyms.contains(&word)))
}

fn nearest<'a>(
    wanted: &str,
    names: impl IntoIterator<Item = &'a str>,
    is_synonym: impl Fn(&str) -> bool,
) -> Vec<String> {
    let wanted: String = wanted.to_lowercase().chars().take(200).collect();
    let likeness = |name: &str| {
        let lower = name.to_lowercase();
        let is_related = lower.contains(&wanted) || wanted.contains(&lower) || is_synonym(name);
        strsim::jaro_winkler(&wanted, &lower) + f64::from(is_related)
    };
    let mut scored: Vec<(f64, &str)> = names.into_iter().map(|name| (likeness(name), name)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    if scored.first().is_some_and(|(likeness, _)| *likeness >= CLOSE) {
        scored.retain(|(likeness, _)| *likeness >= CLOSE);
    }
    scored.iter().take(MOST_SUGGESTIONS).map(|(_, name)| mask::clean_line(name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_found_by_another_word_for_it() {
        let names = ["time", "pattern", "rt", "res.statusCode", "responseTime", "remote_addr", "item"];
        let nearest = |wanted| nearest_fields(wanted, names);
        assert_eq!(nearest("latency").len(), 2);
        assert!(nearest("latency").iter().all(|name| name == "rt" || name == "responseTime"));
        assert_eq!(nearest("client_ip"), ["remote_addr"]);
        assert_eq!(nearest("http_status"), ["res.statusCode"]);
    }
}
