//! The events of a shop's services, which every layout but one writes.

use std::fmt::{self, Write};

use fastrand::Rng;

use super::time::Time;

pub const RARE_KEYWORD: &str = "Ledger Checksum Mismatch";

const SERVICES: [&str; 8] = ["checkout", "cart", "catalog", "payments", "search", "auth", "shipping", "gateway"];
const WORDS: [&str; 12] = [
    "orders", "users", "items", "invoices", "sessions", "coupons", "reviews", "stock", "prices", "refunds", "labels",
    "tokens",
];
/// Each level, its share in percent, and its templates for [`fill`].
const MESSAGES: [(&str, u32, &[&str]); 4] = [
    (
        "debug",
        15,
        &["cache lookup for @:% took # us", "acquired connection # from pool @", "feature flag @_v# is on for user #"],
    ),
    (
        "info",
        77,
        &[
            "GET /api/v2/@/# answered 200 in # ms",
            "POST /api/v2/@ answered 201 in # ms for user #",
            "order % moved to state @ after # checks",
            "published # events to topic @ at offset #",
            "user # signed in from 10.#.#.# with session %",
            "reconciled # @ against # @ with 0 errors",
            "batch % wrote # rows to table @",
        ],
    ),
    (
        "warn",
        6,
        &[
            "slow query on @ took # ms and read # rows",
            "retrying call to @ after # ms, attempt #",
            "queue @ is # messages behind",
        ],
    ),
    (
        "error",
        2,
        &[
            "timeout after # ms calling @ at 10.#.#.#:8443",
            "could not save @ #: deadlock detected in transaction %",
            "payment % was refused by the gateway with code #",
            "connection pool @ is exhausted, with # waiting",
        ],
    ),
];

/// Additions to a message, with the characters that JSON encoders escape.
const DETAILS: [&str; 5] = [
    " url=/api/v2/@?page=#&sort=@&limit=#",
    " (@ -> @)",
    " for <user#.%>",
    " query=\"SELECT * FROM @ WHERE id > # AND owner = '%'\"",
    " from share \\\\files\\@\\%.csv",
];

pub struct Event {
    pub time: Time,
    pub level: &'static str,
    pub is_rare: bool,
    pub message: String,
    pub service: &'static str,
    pub request: u64,
    pub worker: u8,
}

impl Event {
    /// The event with this number, counting from 1, a little after `previous`.
    pub fn new(number: u64, previous: Time, random: &mut Rng) -> Result<Self, fmt::Error> {
        let time = previous.plus_milliseconds(random.u64(0..28));
        let (level, mut template) = pick(random);
        let is_rare = number % 100_003 == 1000;
        if is_rare {
            template = "ledger checksum mismatch in segment %";
        }
        let mut message = String::with_capacity(128);
        fill(&mut message, template, random)?;
        let service = SERVICES[random.usize(..SERVICES.len())];
        Ok(Self { time, level, is_rare, message, service, request: random.u64(..), worker: random.u8(1..33) })
    }

    pub fn is_error(&self) -> bool {
        self.level == "error"
    }

    /// Gives one message in eight a URL, a query or the like.
    pub fn add_detail(&mut self, random: &mut Rng) -> fmt::Result {
        if random.u8(..8) == 0 {
            fill(&mut self.message, DETAILS[random.usize(..DETAILS.len())], random)?;
        }
        Ok(())
    }

    /// Gives one message in 20,000 a request body of 17 to 40 KiB, which container runtimes split.
    pub fn add_body(&mut self, random: &mut Rng) -> fmt::Result {
        if random.u32(..20_000) == 0 {
            let length = random.usize(17 << 10..40 << 10);
            self.message.push_str(" body=");
            while self.message.len() < length {
                fill(&mut self.message, r#"{"sku":"%","kind":"@","count":#},"#, random)?;
            }
        }
        Ok(())
    }
}

fn pick(random: &mut Rng) -> (&'static str, &'static str) {
    let mut roll = random.u32(0..100);
    for (level, percent, templates) in MESSAGES {
        if roll < percent {
            return (level, templates[random.usize(..templates.len())]);
        }
        roll -= percent;
    }
    unreachable!("the shares add up to 100")
}

/// In the template, `#` stands for a number, `%` for a hex id and `@` for a word.
pub fn fill(out: &mut String, template: &str, random: &mut Rng) -> fmt::Result {
    for byte in template.bytes() {
        match byte {
            b'#' => write!(out, "{}", random.u32(..) >> random.u32(14..29))?,
            b'%' => write!(out, "{:012x}", random.u64(..) >> 16)?,
            b'@' => out.push_str(WORDS[random.usize(..WORDS.len())]),
            _ => out.push(char::from(byte)),
        }
    }
    Ok(())
}
