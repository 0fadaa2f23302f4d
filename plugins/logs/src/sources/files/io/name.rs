//! The service that a file's name stands for.

const EXTENSIONS: [&str; 13] =
    ["gz", "zst", "zstd", "log", "txt", "json", "jsonl", "ndjson", "clef", "out", "old", "bak", "logfmt"];

/// `billing` for `billing.log`, `billing.log.2.gz`, `billing-2025-03-12.log` and the like.
pub fn service_of(path: &str) -> String {
    let mut names = path.rsplit('/');
    let name = names.next().unwrap_or_default();
    let mut stem = name;
    while let Some(shorter) = without_suffix(stem) {
        stem = shorter;
    }
    // The kubelet's `POD_NAMESPACE_CONTAINER-ID.log`.
    if let Some((rest, id)) = stem.rsplit_once('-').filter(|(_, id)| is_container_id(id)) {
        return rest.rsplit('_').next().unwrap_or(id).to_owned();
    }
    match stem.strip_suffix("-json").unwrap_or(stem) {
        id if is_container_id(id) => id[..12].to_owned(),
        // `checkout/0.log`, `checkout/2025-03-12.log`
        stem if !stem.chars().any(char::is_alphabetic) => {
            names.next().filter(|folder| !folder.is_empty()).unwrap_or(name).to_owned()
        }
        stem => stem.to_owned(),
    }
}

fn is_container_id(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn without_suffix(name: &str) -> Option<&str> {
    if let Some((stem, extension)) = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()) {
        let is_count = !extension.is_empty() && extension.bytes().all(|byte| byte.is_ascii_digit());
        if is_count || EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            return Some(stem);
        }
    }
    // A date, and perhaps a time or a count after it.
    let is_date = |text: &str| {
        let digits = text.bytes().filter(u8::is_ascii_digit).count();
        let has_year = text.starts_with("20") || text.starts_with("19") || digits == 10;
        has_year && digits >= 6 && text.bytes().all(|byte| byte.is_ascii_digit() || b"-_.:TZ".contains(&byte))
    };
    let dated = name.match_indices(['-', '_', '.']).find(|(at, _)| *at > 0 && is_date(&name[at + 1..]));
    let unseparated = || {
        let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
        Some(stem).filter(|stem| !stem.is_empty() && name.len() - stem.len() == 8 && is_date(&name[stem.len()..]))
    };
    dated.map(|(at, _)| &name[..at]).or_else(unseparated)
}
