use std::io::{self, BufReader, Read};

use fastrand::Rng;

use super::*;
use crate::entries::records::Fault;

const SEEDS: [&str; 8] = [
    "\u{feff}[{\"time\":\"2025-03-12T10:00:00Z\",\"msg\":\"a\\\\ \\\" é\"},\r\n {\"a\": [1, {}]}, 12, \"x y\\nz\"]\n[INFO] up\n",
    "{\"n\":1,\"hits\":{\"hits\":[{\"_id\":1,\"_source\":{\"ts\":1741773600}}]},\"tags\":[\"a\"]}\n",
    "[{\"results\":[[{\"field\":\"time\",\"value\":\"2025-03-12 10:00:00\"}]]}]",
    "Title\r\ntime,level,message\r\n2025-03-12 10:00:00,INFO,\"a \"\"b\"\"\r\nc\"\r\n\r\n2025-03-12 10:00:01,WARN,d,e\r\n",
    "sep=;\nDate;Time;Kind\n12.03.2025;10:00:00;Error\n",
    "time,level,msg\n2025-03-12 10:00:00,123,INFO,up\n",
    "2025-03-12 10:00:00 UTC,\"app\",,LOG,\"a b c\"\n",
    "#Date: 2025-03-12 10:00:00\n#Fields: time agent sc-status\n10:00:01 \"a b\" 500\n",
];

/// Gives its bytes a few at a time, and is sometimes interrupted.
struct Trickle {
    bytes: Cursor<Vec<u8>>,
    random: Rng,
    most: usize,
}

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.random.u8(..10) == 0 {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let length = self.random.usize(1..=self.most).min(buffer.len());
        self.bytes.read(&mut buffer[..length])
    }
}

fn damaged(seed: &str, random: &mut Rng) -> Vec<u8> {
    const MARKS: &[u8] = b"\"\"\\\n\r,;\t|[]{}:# 0-";
    let mut bytes = seed.repeat(random.usize(1..4)).into_bytes();
    for _ in 0..random.choice([0, 1, 2, 5, 60]).unwrap() {
        let at = random.usize(..=bytes.len());
        let end = bytes.len().min(at + random.usize(..4));
        let other = random.choice(SEEDS).unwrap().as_bytes();
        let inserted = match random.u8(..4) {
            0 => vec![],
            1 => vec![random.u8(..)],
            2 => other[random.usize(..other.len())..].to_vec(),
            _ => vec![MARKS[random.usize(..MARKS.len())]],
        };
        bytes.splice(at..end, inserted);
    }
    if random.u8(..4) == 0 {
        bytes.truncate(random.usize(..=bytes.len()));
    }
    bytes
}

/// All that a caller can see, checked for what holds of every input.
fn observe(mut records: Records, limit: usize) -> Vec<String> {
    let mut seen = Vec::new();
    let mut last = None;
    while let Some(record) = records.next() {
        assert!(!record.text.contains(&b'\n') && record.text.len() <= limit, "{record:?}");
        assert!(Some(record.offset) > last, "{record:?}");
        last = Some(record.offset);
        seen.push(format!("{record:?}"));
    }
    seen.push(format!("{:?} {}", records.fault().map(Fault::to_string), records.lines()));
    seen
}

#[test]
fn any_bytes_give_the_same_records_however_reads_divide_them() {
    for case in 0..3000 {
        let mut random = Rng::with_seed(case);
        let seed = random.choice(SEEDS).unwrap();
        let bytes = match random.u8(..20) {
            0 => std::iter::repeat_with(|| random.u8(..)).take(300).collect(),
            _ => damaged(seed, &mut random),
        };
        // A file may be rewritten after its framing was settled.
        let framing = Framing::of(&bytes).or_else(|| Framing::of(seed.as_bytes())).unwrap();
        let limit = random.choice([8, 50, LIMIT]).unwrap();
        let whole = observe(Records::new(&framing, Box::new(Cursor::new(bytes.clone())), limit), limit);
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let lines = bytes.split_inclusive(|byte| *byte == b'\n').count();
        assert!(whole.last().unwrap().ends_with(&format!(" {lines}")), "case {case}: {text}");

        let trickle = Trickle { bytes: Cursor::new(bytes), most: random.choice([1, 3, 40]).unwrap(), random };
        let divided = observe(Records::new(&framing, Box::new(BufReader::new(trickle)), limit), limit);
        assert_eq!(divided, whole, "case {case}: {text}");
    }
}

#[test]
fn deep_nesting_needs_no_stack() {
    for opening in ["[", "[{\"a\":", "{\"a\":"] {
        let text = format!("{}{}", SEEDS[1].replace("}\n", ",\"more\":"), opening.repeat(100_000));
        assert_eq!(read_faulty(&text, LIMIT).0.len(), 1);
        Framing::of(opening.repeat(100_000).as_bytes());
    }
}

#[test]
fn a_read_error_is_the_fault_and_the_records_before_it_count() {
    struct Failing;
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::UnexpectedEof.into())
        }
    }
    let start = &b"[{\"a\":1},"[..];
    let mut records = Records::new(&Framing::of(start).unwrap(), Box::new(BufReader::new(start.chain(Failing))), LIMIT);
    assert_eq!(drain(&mut records), ["{\"a\":1}"]);
    assert!(matches!(records.fault(), Some(Fault::Io(_))));
}
