//! Each fast path gives what the plain way gives.

use fastrand::Rng;

use super::generate;
use super::properties::for_each_seed;
use super::samples::SAMPLES;
use crate::entries::line_ends::LineEnds;
use crate::format::{Clock, Depth, Head, Line, Parser, might_hold_stamp, parse_stamp};
use crate::query::needle::Needle;
use crate::query::template;

const STARTS: [&str; 17] = [
    r#"{"time":"2025-03-12T10:00:01.123Z","level":"info","service":"api","msg":"#,
    r#"{"level":"warn","ts":"2025-03-12T10:00:01.123456789+08:00","msg":"#,
    r#"{"level":30,"time":1741773601123,"name":"api","msg":"#,
    r#"{"level":"error","ts":1741773601.123456,"msg":"#,
    r#"{"@timestamp":"2025-03-12 10:00:01","message":"#,
    "2025-03-12T10:00:01.123Z ERROR ",
    "2025-03-12T10:00:01.123+01:00 info ",
    "2025-03-12T10:00:01.123456789Z WARN ",
    "2025-03-12T10:00:01.123Z  INFO 1 --- ",
    "2025-03-12T10:00:01.123+0100\tdebug\t",
    "2025-03-12 10:00:01,123 - app - WARNING - ",
    "2025-03-12T10:00:01+01:00 - app: ",
    "2025-03-12 10:00:01.123 [main] DEBUG ",
    "2025-03-12 10:00:01.123 UTC [77] DETAIL:  ",
    r#"{"time":"2025-03-12 10:00:01900","msg":"#,
    "time=2025-03-12T10:00:01.123Z level=INFO msg=",
    "level=warn ts=\"2025-03-12 10:00:01.123456\" msg=",
];

fn parser() -> Parser {
    Parser::new(Clock::new(jiff::tz::TimeZone::get("Asia/Shanghai").unwrap(), None, 0), Default::default(), true)
}

fn text(rng: &mut Rng, alphabet: &[u8], most: usize) -> Vec<u8> {
    (0..rng.usize(..most)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect()
}

#[test]
fn a_known_shape_gives_what_reading_the_line_gives() {
    let show = |line| match line {
        Line::Head(head) => format!("{:?}", Head { paths_to_body: Default::default(), ..head }),
        _ => "no head".into(),
    };
    let mut recognised = [0; STARTS.len()];
    for_each_seed(300, |rng, seed| {
        let mut learner = parser();
        let starts = [rng.usize(..STARTS.len()), rng.usize(..STARTS.len())];
        for _ in 0..40 {
            let start = starts[usize::from(rng.u8(..4) == 0)];
            let mut line = STARTS[start].as_bytes().to_vec();
            let digits = line.iter_mut().filter(|byte| byte.is_ascii_digit()).skip(rng.usize(8..18));
            digits.take(rng.usize(..5)).for_each(|byte| *byte = rng.u8(b'0'..=b'9'));
            (0..rng.usize(..3)).for_each(|_| generate::mutate(rng, &mut line));
            line.retain(|byte| *byte != b'\n');
            line.extend(br#""a message that is long enough to fill the window","service":"late"}"#);
            recognised[start] += usize::from(learner.shapes.recognise(&line, 0).is_some());
            let [known, read] =
                [&mut learner, &mut parser()].map(|parser| show(parser.classify(&line, Depth::Everything)));
            assert_eq!(known, read, "seed {seed}: {}", line.escape_ascii());
        }
    });
    let unlearned: Vec<usize> = (0..STARTS.len()).filter(|start| recognised[*start] == 0).collect();
    assert_eq!(unlearned, [7, 11, 13, 14], "only a wrapper, syslog, PostgreSQL and a run-on stamp have no shape");
}

#[test]
fn a_line_with_a_stamp_is_never_passed_over() {
    for_each_seed(3000, |rng, seed| {
        let mut line = SAMPLES[rng.usize(..SAMPLES.len())].0.as_bytes().to_vec();
        (0..rng.usize(..6)).for_each(|_| generate::mutate(rng, &mut line));
        for (start, stamp) in (0..line.len()).filter_map(|start| Some((start, parse_stamp(&line[start..])?))) {
            assert!(might_hold_stamp(&line[start..start + stamp.length]), "seed {seed}");
        }
    });
}

#[test]
fn line_ends_are_where_the_line_feeds_are() {
    for_each_seed(300, |rng, seed| {
        let alphabet = [vec![b'\n'], vec![b'x'; 1 << rng.usize(..9)]].concat();
        let text = text(rng, &alphabet, 9000);
        let mut expected: Vec<u32> = (0..text.len() as u32).filter(|at| text[*at as usize] == b'\n').collect();
        expected.extend(text.last().filter(|last| **last != b'\n').map(|_| text.len() as u32));
        let (mut line_ends, mut listed) = (LineEnds::new(&text), Vec::new());
        while let Some(batch) = line_ends.next_batch() {
            listed.extend_from_slice(batch);
        }
        assert_eq!(listed, expected, "seed {seed}");
    });
}

#[test]
fn a_needle_is_found_at_its_first_place_and_under_a_code() {
    for_each_seed(1000, |rng, seed| {
        let alphabet = b"abcABC@`_ \\";
        let (mut hay, word) = (text(rng, alphabet, 6000), [b"b".to_vec(), text(rng, b"abC@_", 12)].concat());
        let needle = Needle::new(str::from_utf8(&word).unwrap()).unwrap();
        let first = |hay: &[u8]| hay.windows(word.len()).position(|part| part.eq_ignore_ascii_case(&word));
        assert_eq!((needle.find(&hay), needle.might_be_in(&hay)), (first(&hay), first(&hay).is_some()), "seed {seed}");

        let at = rng.usize(..=hay.len());
        let code = [&b"\x1b[1;31m"[..], b"\x1b]0;title\x07", br"\u001b[0m", br"\\u001B[K"][rng.usize(..4)];
        let (front, back) = word.split_at(rng.usize(..=word.len()));
        let coloured = [&hay[..at], b" ", code, b" ", &hay[at..]].concat();
        assert_eq!(needle.might_be_in(&coloured), first(&coloured).is_some(), "seed {seed}");

        hay.splice(at..at, [&word[..], &[front, code, code, back].concat(), b"\\u0042"][rng.usize(..3)].to_vec());
        assert_eq!((needle.find(&hay), needle.might_be_in(&hay)), (first(&hay), true), "seed {seed}");
    });
}

#[test]
fn a_template_is_what_its_rules_say() {
    let [varying, spaces] = [r"[\w@.%+-]*[0-9@][\w@.%+-]*", r"[\x00- ]+"]
        .map(|rule| regex::bytes::Regex::new(&format!("(?-u){rule}")).unwrap());
    for_each_seed(2000, |rng, seed| {
        let message = text(rng, b"aaaaaaaabbbbbbZZZ    \t7@_.:/\xe4", 80);
        let mut written = Vec::new();
        template::write(&message, &mut written);
        assert_eq!(written, *spaces.replace_all(&varying.replace_all(&message, b"<*>"), b" "), "seed {seed}");
    });
}

#[test]
fn unescaping_gives_the_string_that_was_escaped() {
    for_each_seed(1000, |rng, seed| {
        let alphabet = ['"', 'a', 'b', ' ', 'c', 'é', '\\', '\n', '\x1b'];
        let most = rng.usize(1..=alphabet.len());
        let text: String = (0..rng.usize(..120)).map(|_| alphabet[rng.usize(..most)]).collect();
        let (escaped, mut unescaped) = (serde_json::to_vec(&text).unwrap(), Vec::new());
        crate::format::decode::unescape(&escaped[1..escaped.len() - 1], &mut unescaped);
        assert_eq!(unescaped, text.as_bytes(), "seed {seed}");
    });
}
