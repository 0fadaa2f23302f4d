mod json;
mod properties;
mod table;
mod w3c;

use std::io::Cursor;

use super::{Framing, Records};

const LIMIT: usize = 1 << 20;

fn open(text: &str, limit: usize) -> Records {
    let framing = Framing::of(text.as_bytes()).unwrap_or_else(|| panic!("not framed: {text}"));
    let carried: Framing = postcard::from_bytes(&postcard::to_stdvec(&framing).unwrap()).unwrap();
    assert_eq!(carried, framing);
    Records::new(&framing, Box::new(Cursor::new(text.to_owned())), limit)
}

fn drain(records: &mut Records) -> Vec<String> {
    let mut texts = Vec::new();
    while let Some(record) = records.next() {
        texts.push(String::from_utf8(record.text.to_vec()).unwrap());
    }
    texts
}

/// The records of a well-formed file.
#[track_caller]
fn read(text: &str) -> Vec<String> {
    let mut records = open(text, LIMIT);
    let texts = drain(&mut records);
    assert!(records.fault().is_none(), "{:?} in {text}", records.fault());
    texts
}

/// The records of a malformed file, and the fault's message.
#[track_caller]
fn read_faulty(text: &str, limit: usize) -> (Vec<String>, String) {
    let mut records = open(text, limit);
    let texts = drain(&mut records);
    (texts, records.fault().expect("a fault").to_string())
}

/// Each record's offset, line and part.
fn places(text: &str) -> Vec<(u64, u64, u32)> {
    let mut records = open(text, LIMIT);
    std::iter::from_fn(|| records.next().map(|record| (record.offset, record.line, record.part))).collect()
}

#[test]
fn each_framing_has_a_name() {
    let names = ["[]", "time,level", "#Fields: time"].map(|text| Framing::of(text.as_bytes()).unwrap().name());
    assert_eq!(names, ["json-array", "csv", "w3c"]);
}

#[track_caller]
fn assert_lines(texts: &[&str]) {
    for text in texts {
        assert_eq!(Framing::of(text.as_bytes()), None, "{text}");
        assert_eq!(Framing::of(format!("{text}\n").repeat(3).as_bytes()), None, "{text}");
    }
}
