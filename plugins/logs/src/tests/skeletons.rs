//! A JSON line that fits a known skeleton has the head and the fields that parsing it gives.

use fastrand::Rng;
use serde_json::Value;

use super::generate;
use super::properties::for_each_seed;
use crate::entries::RawEntry;
use crate::format::{Clock, Depth, Format, Head, KnownFields, Line, Parser, PathSet};
use crate::query::row::{Row, Subject};

/// Each `$` stands for a value.
const MEMBERS: [&str; 24] = [
    r#""time":"2025-03-12T10:00:01.123Z""#,
    r#""level":"warn""#,
    r#""msg":"got $""#,
    r#""service":"api""#,
    r#""time":"10:00:01""#,
    r#""ts":1741773601.5"#,
    r#""level":$"#,
    r#""level":"$""#,
    r#""msg":"$""#,
    r#""service":$"#,
    r#""service":{"name":"$"}"#,
    r#""app":"$""#,
    r#""log":{"level":"error"}"#,
    r#""stream":"stdout","log":"$""#,
    r#""status":$"#,
    r#""method":"GET","path":"/orders/7""#,
    r#""a":$"#,
    r#""a":"$""#,
    r#""a":{"b":$,"c":{"d":"$"}}"#,
    r#""a.b":$"#,
    r#""\u0061":$"#,
    r#""b":[$,{"a":$}]"#,
    r#""c":{"a":$,"e":{}}"#,
    r#""a_key_that_is_longer_than_two_whole_steps":$"#,
];
const PATHS: [&str; 10] =
    ["a", "a.b", "a.c.d", "b", "c.a", "status", "msg", ".level", "route", "a_key_that_is_longer_than_two_whole_steps"];
const USUAL_VALUES: [&str; 5] = ["7", "500", "-12", "true", "30"];
const ODD_VALUES: [&str; 16] = [
    "",
    "null",
    "1.50",
    "1e3",
    "info",
    "a=9",
    r#""x""#,
    r#"\",\"a\":1"#,
    r"\\",
    r"\u0041",
    "1}",
    "[1",
    "{",
    " 1",
    "1\n",
    "\\\n",
];

fn parser(takes_shortcuts: bool) -> Parser {
    Parser::new(Clock::new(jiff::tz::TimeZone::UTC, None, 0), Default::default(), takes_shortcuts)
}

fn template(rng: &mut Rng) -> String {
    let mut members: Vec<&str> = MEMBERS[..4].iter().copied().filter(|_| rng.u8(..8) > 0).collect();
    for _ in 0..rng.usize(..6) {
        members.insert(rng.usize(..=members.len()), MEMBERS[rng.usize(4..MEMBERS.len())]);
    }
    let compact = format!("{{{}}}", members.join(","));
    if rng.bool() { compact } else { compact.replace("\":", "\": ").replace(",\"", ", \"") }
}

fn text(rng: &mut Rng, template: &str) -> Vec<u8> {
    let mut text = template.to_owned();
    while let Some(at) = text.find('$') {
        let value = match rng.u8(..12) {
            0 | 1 => ODD_VALUES[rng.usize(..ODD_VALUES.len())].into(),
            2 => "x".repeat(rng.usize(..150)),
            _ => USUAL_VALUES[rng.usize(..USUAL_VALUES.len())].to_owned(),
        };
        text.replace_range(at..=at, &value);
    }
    let mut text = text.into_bytes();
    if rng.u8(..5) == 0 {
        generate::mutate(rng, &mut text);
    }
    text
}

fn values(row: &mut Row, paths: &[&str], head: &Head, text: &[u8]) -> Vec<Option<String>> {
    let (names, origin) = (&Default::default(), &Default::default());
    let entry = &RawEntry { head, text, names, outer: None, origin, has_loose_lines: false, was_cut: false };
    let slots: Vec<_> = paths.iter().map(|path| row.slot(path)).collect();
    row.read(&Subject { entry, service: "", file: "", labels: &[], layouts: &Default::default() });
    slots.into_iter().map(|slot| row.text(slot).map(|text| String::from_utf8_lossy(text).into())).collect()
}

/// The text of a string or a whole number in valid JSON, where one key alone could give it.
fn by_serde(text: &[u8], path: &str) -> Option<String> {
    let last_key = format!("{}\"", path.rsplit('.').next()?);
    let text = str::from_utf8(text).ok()?;
    if text.matches(&last_key).count() != 1 || text.contains("\\u0061") || text.contains('\n') {
        return None;
    }
    match serde_json::from_str::<Value>(text).ok()?.pointer(&format!("/{}", path.replace('.', "/")))? {
        Value::String(text) => Some(text.clone()),
        number => Some(number.as_i64()?.to_string()),
    }
}

#[test]
fn a_known_skeleton_gives_what_parsing_the_line_gives() {
    let (mut heads, mut picks, mut confirmed) = (0, 0, 0);
    for_each_seed(400, |rng, seed| {
        let templates = [template(rng), template(rng), template(rng)];
        let paths: Vec<&str> = (0..rng.usize(1..3)).map(|_| PATHS[rng.usize(..PATHS.len())]).collect();
        let (mut learner, mut plain, mut row) = (parser(true), parser(false), Row::default());
        let mut known_fields = KnownFields::new(paths.iter().map(|path| (path.as_bytes().into(), 0)).collect());
        for _ in 0..40 {
            let template = &templates[rng.usize(..templates.len())];
            let text = text(rng, template);
            let line = text.split(|byte| *byte == b'\n').next().unwrap();
            let context = || format!("seed {seed}: {paths:?} in {}", text.escape_ascii());
            let [known, parsed] =
                [&mut learner, &mut plain].map(|parser| match parser.classify(line, Depth::Everything) {
                    Line::Head(head) if head.format == Format::Json => Some(head),
                    _ => None,
                });
            let show = |head: Head| format!("{:?}", Head { paths_to_body: PathSet::default(), ..head });
            assert_eq!(known.map(show), parsed.map(show), "{}", context());
            let Some((known, parsed)) = known.zip(parsed) else { continue };

            // A new row knows no skeleton.
            let found = values(&mut row, &paths, &known, &text);
            assert_eq!(found, values(&mut Row::default(), &paths, &parsed, &text), "{}", context());
            for (path, found) in paths.iter().zip(found) {
                if let Some(expected) = by_serde(&text, path) {
                    assert_eq!(found, Some(expected), "{}", context());
                    confirmed += 1;
                }
            }
            heads += usize::from(format!("{known:?}") != show(known));
            picks += usize::from(known_fields.pick(&known, &text, |_, _| Some(())).is_some());
        }
    });
    assert!(heads > 2000 && picks > 2000 && confirmed > 500, "too few were tried: {heads}, {picks}, {confirmed}");
}
