//! A second log, of a freight company, which shares nothing with the shop's. A search's speed depends on the text.
//!
//! Its JSON lines are longer, have nested objects and text in several scripts, and do not start with the time.
//! Its sentences are random words, among them each word of the keyword.

use std::fmt::{self, Write};

use fastrand::Rng;

use super::Written;
use super::time::Time;

pub const RARE_KEYWORD: &str = "Customs Seal Broken";

#[rustfmt::skip]
const WORDS: [&str; 64] = [
    "the", "for", "at", "was", "to", "in", "after", "with", "container", "vessel", "booking", "berth", "arrived",
    "departed", "loaded", "gate", "customs", "terminal", "carrier", "delayed", "released", "manifest", "seal", "weight",
    "inspection", "crane", "yard", "scheduled", "confirmed", "consignee", "invoice", "tariff", "reefer", "temperature",
    "voyage", "pilot", "draught", "demurrage", "chassis", "driver", "appointment", "cancelled", "amended", "hazardous",
    "declaration", "verified", "transshipment", "feeder", "quay", "stowage", "broken", "pallet", "warehouse", "bonded",
    "Zollprüfung", "überfällig", "dédouané", "expédition", "señal", "задержка", "груз", "通関", "已装船", "→",
];
#[rustfmt::skip]
const PORTS: [&str; 10] = [
    "Rotterdam", "Singapore", "Los Angeles", "Felixstowe", "Hamburg", "Göteborg", "São Paulo", "İzmir", "Gdańsk", "上海",
];
const LOGGERS: [&str; 5] = ["tracking.Ingest", "booking.Api", "yard.Planner", "edi.Inbound", "billing.Rating"];

pub fn write(out: &mut String, number: u64, previous: Time, random: &mut Rng) -> Result<Written, fmt::Error> {
    // Entries come in bursts.
    let longest_gap = if random.u8(..20) == 0 { 400_000_000 } else { 4_000_000 };
    let time = previous.plus_nanoseconds(random.u64(..longest_gap));
    let severity = match random.u8(..100) {
        0 => "ERROR",
        1..5 => "WARNING",
        5..35 => "DEBUG",
        _ => "INFO",
    };
    let logger = LOGGERS[random.usize(..LOGGERS.len())];
    write!(out, r#"{{"severity": "{severity}", "logger": "freight.{logger}", "message": ""#)?;

    let start = out.len();
    for _ in 0..random.u8(5..45) {
        // The smaller of two draws makes the first words the commonest.
        out.push_str(WORDS[random.usize(..WORDS.len()).min(random.usize(..WORDS.len()))]);
        out.push(' ');
    }
    if number % 40_009 == 700 {
        out.push_str("customs seal broken on ");
    }
    // The words can also spell the keyword by chance.
    let is_rare = out[start..].contains("customs seal broken");
    write!(out, r#"MSKU{:07}", "trace": "{:032x}""#, random.u32(..10_000_000), random.u128(..))?;

    if random.u8(..4) > 0 {
        let from = PORTS[random.usize(..PORTS.len())];
        let to = PORTS[random.usize(..PORTS.len())];
        let tonnes = random.f32() * 30.0;
        write!(out, r#", "shipment": {{"from": "{from}", "to": "{to}", "tonnes": {tonnes:.2}, "hold": null}}"#)?;
    }
    writeln!(out, r#", "timestamp": "{}", "host": "edge-{}"}}"#, time.rfc_3339(6), random.u8(1..13))?;
    Ok(Written { time, is_rare, is_error: severity == "ERROR" })
}
