//! The service that a file's path stands for, and the other names that select it.

#[cfg(test)]
mod tests;

use std::net::Ipv4Addr;

use super::words::Words;

static COMPRESSED_EXTENSIONS: Words = Words::new("gz gzip zst zstd xz bz2 zip tar tgz txz tzst tbz tbz2");
static COPY_EXTENSIONS: Words = Words::new("old bak");
static TEXT_EXTENSIONS: Words = Words::new("log txt json jsonl ndjson clef out err logfmt csv tsv");

/// Stems that do not say whose log a file is.
static GENERIC_STEMS: Words = Words::new(
    "app application server service main default current latest log logs all combined console out output stdout \
    stderr err error errors access access_log error_log trace debug info warn warning fatal exception exceptions \
    development production staging dev prod",
);
static STREAMS: Words = Words::new("out err error stdout stderr");
/// Folders that only store logs. The folder above them says whose.
static GENERIC_FOLDERS: Words =
    Words::new("log logs _logs logfiles var tmp temp storage shared current old archive archives archived rotated");
/// Folders that hold unrelated things, so that neither they nor those above them name a service.
static SYSTEM_FOLDERS: Words = Words::new("home users root mnt media opt srv usr private volumes desktop downloads");

pub struct Names {
    pub service: String,
    pub aliases: Vec<String>,
    pub folders: Vec<String>,
}

/// `grant` is the granted path that `path` was found under, and `chosen` the service from the settings.
pub fn names_of(path: &str, grant: &str, chosen: Option<&str>) -> Names {
    let mut parts = path.rsplit('/');
    let file_name = parts.next().unwrap_or_default();
    let parent = parts.clone().next().filter(|folder| !folder.is_empty());
    let stem = stem_of(file_name);
    let is_nameless = !says_something(stem);
    let own_name = if is_nameless { parent.unwrap_or(file_name) } else { container_name(stem) };
    let from_folder = if is_nameless || GENERIC_STEMS.has(stem) { naming_folder(parts) } else { None };
    let service = chosen.or(from_folder).unwrap_or(own_name);

    // Every shorter form of the name selects the file: `host-10.0.0.2`, and `host-10` too.
    let mut aliases: Vec<&str> = shorter_forms(file_name, 0).collect();
    let shortest = aliases.last().copied().unwrap_or(file_name);
    aliases.extend([file_name, stem, own_name, container_name(shortest)]);
    if !shortest.chars().any(char::is_alphabetic) {
        aliases.extend(parent);
    }
    // pm2 writes `api-out.log` and `api-error.log`.
    if let Some((program, stream)) = stem.rsplit_once(['-', '_', '.'])
        && STREAMS.has(stream)
    {
        aliases.push(program);
    }

    let mut folders = Vec::new();
    for folder in path.strip_prefix(grant).unwrap_or_default().rsplit('/').skip(1) {
        folders.extend([folder, archive_stem(folder)]);
    }
    aliases.retain(|alias| *alias != service);
    Names { service: service.into(), aliases: distinct(aliases), folders: distinct(folders) }
}

/// `app.log` for `app.log.2.gz` and `app.log-20250312`.
pub fn without_rotation(file_name: &str) -> &str {
    let mut name = file_name;
    while let Some(shorter) = without_suffix(name, &[&COMPRESSED_EXTENSIONS, &COPY_EXTENSIONS]) {
        name = shorter;
    }
    name
}

/// The folder and the stem, which a log shares with its rotated files.
pub fn family_of(path: &str) -> (&str, &str) {
    let (folder, file_name) = path.rsplit_once('/').unwrap_or(("", path));
    (folder, stem_of(file_name))
}

/// Whether the name has a count, a date or a suffix such as `.gz` or `.old`.
pub fn is_rotated(path: &str) -> bool {
    let file_name = path.rsplit('/').next().unwrap_or(path);
    let suffixes = &file_name[stem_of(file_name).len()..];
    suffixes.split('.').any(|suffix| !suffix.is_empty() && !TEXT_EXTENSIONS.has(suffix))
}

/// `logs/app.log.1` for `logs/app.log.1.gz`, and `bundle` for `bundle.tar.gz`.
pub fn without_compression(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((rest, extension)) if COMPRESSED_EXTENSIONS.has(extension) => without_compression(rest),
        _ => path,
    }
}

/// The last date in a path, as a number such as 20250312.
pub fn date_in(path: &str) -> Option<u32> {
    path.rmatch_indices("20").find_map(|(at, _)| {
        let starts_number = !path[..at].ends_with(|character: char| character.is_ascii_digit());
        let run = path[at..].bytes().take_while(|byte| byte.is_ascii_digit() || b"-_./".contains(byte));
        let digits = run.filter(u8::is_ascii_digit).take(8);
        let date = digits.fold(0, |date, digit| date * 10 + u32::from(digit - b'0'));
        (starts_number && date >= 20_000_000).then_some(date)
    })
}

/// `billing` for `billing.log`, `billing.log.2.gz`, `billing-2025-03-12.log` and the like.
fn stem_of(file_name: &str) -> &str {
    shorter_forms(file_name, end_of_address(file_name).unwrap_or(0)).last().unwrap_or(file_name)
}

/// The name with one suffix after another cut off, but never shorter than `kept` bytes.
fn shorter_forms(file_name: &str, kept: usize) -> impl Iterator<Item = &str> {
    let extensions = [&COMPRESSED_EXTENSIONS, &COPY_EXTENSIONS, &TEXT_EXTENSIONS];
    let (head, tail) = file_name.split_at(kept.saturating_sub(1));
    let forms = std::iter::successors(Some(tail), move |name| without_suffix(name, &extensions));
    forms.skip(1).map(move |form| &file_name[..head.len() + form.len()])
}

fn says_something(stem: &str) -> bool {
    stem.chars().any(char::is_alphabetic) || end_of_address(stem).is_some()
}

/// An archive counts as a folder with its stem for a name.
fn archive_stem(folder: &str) -> &str {
    if without_compression(folder) == folder { folder } else { stem_of(folder) }
}

/// The nearest folder that names a service. `folders` go upwards.
fn naming_folder<'a>(folders: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut folders = folders.peekable();
    while let Some(folder) = folders.next() {
        let is_home = folders.peek().is_some_and(|parent| ["home", "Users"].contains(parent));
        if is_home || folder.starts_with('.') || SYSTEM_FOLDERS.has(folder) {
            return None;
        }
        let name = archive_stem(folder);
        let is_generic_archive = name != folder && GENERIC_STEMS.has(name);
        if says_something(name) && !GENERIC_FOLDERS.has(name) && !is_generic_archive {
            return Some(name);
        }
    }
    None
}

/// The container's name or short id if `stem` holds a long id, and otherwise `stem`.
fn container_name(stem: &str) -> &str {
    // The kubelet's `POD_NAMESPACE_CONTAINER-ID.log`.
    if let Some((rest, id)) = stem.rsplit_once('-').filter(|(_, id)| is_container_id(id)) {
        return rest.rsplit('_').next().unwrap_or(id);
    }
    match stem.strip_suffix("-json").unwrap_or(stem) {
        id if is_container_id(id) => &id[..12],
        stem => stem,
    }
}

fn is_container_id(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Where an address such as `10.0.0.2` or `10-0-0-2` ends. Its numbers are no rotation count or date.
fn end_of_address(name: &str) -> Option<usize> {
    let is_digit = |character: char| character.is_ascii_digit();
    let mut found = None;
    for (start, _) in name.match_indices(is_digit).filter(|(at, _)| !name[..*at].ends_with(is_digit)) {
        let rest = &name[start..];
        let after_number = rest.trim_start_matches(is_digit);
        // What follows a year is a date and a time.
        if rest.len() - after_number.len() >= 4 {
            break;
        }
        let Some(separator @ ('.' | '-' | '_')) = after_number.chars().next() else { continue };
        let run = rest.split(|character| !is_digit(character) && character != separator).next().unwrap_or_default();
        let address = run.split(separator).take(4).collect::<Vec<_>>().join(".");
        // In `web1-10-0-0-2`, the first number is part of the word.
        let is_apart = !name[..start].ends_with(char::is_alphabetic);
        if address.parse::<Ipv4Addr>().is_ok() {
            found = Some(start + address.len());
            if is_apart {
                break;
            }
        }
    }
    found
}

fn without_suffix<'a>(name: &'a str, extensions: &[&Words]) -> Option<&'a str> {
    if let Some((stem, extension)) = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()) {
        let is_count = !extension.is_empty() && extension.bytes().all(|byte| byte.is_ascii_digit());
        if is_count || extensions.iter().any(|known| known.has(extension)) {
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

fn distinct(mut names: Vec<&str>) -> Vec<String> {
    names.retain(|name| !name.is_empty());
    names.sort_unstable();
    names.dedup();
    names.into_iter().map(String::from).collect()
}
