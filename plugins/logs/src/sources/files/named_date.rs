//! The date in a file's name, such as `web-2025-03-12.log` or `log20250312.txt`.

use jiff::civil::Date;

pub fn named_date(path: &str) -> Option<Date> {
    let name = path.rsplit('/').next()?;
    let is_number_start = |at: &usize| !name[..*at].ends_with(|last: char| last.is_ascii_digit());
    let starts = name.match_indices("20").map(|(at, _)| at).filter(is_number_start);
    starts.filter_map(|at| date_at(&name[at..])).next()
}

fn date_at(text: &str) -> Option<Date> {
    let digits = match text.as_bytes() {
        [_, _, _, _, b'-' | b'_' | b'.', _, _, b'-' | b'_' | b'.', ..] => text.get(..10)?.replace(['-', '_', '.'], ""),
        _ => text.get(..8)?.to_owned(),
    };
    digits.parse().ok()
}
