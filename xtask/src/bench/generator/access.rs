//! An event as a request in nginx's `combined` format. Its level decides the status.

use std::fmt::{self, Write};

use fastrand::Rng;

use super::shop::{Event, fill};

const REQUESTS: [&str; 8] = [
    "GET /",
    "GET /api/v2/@/#",
    "GET /api/v2/@/#/@",
    "GET /api/v2/@?page=#&sort=@",
    "GET /static/js/@.%.js",
    "POST /api/v2/@",
    "PUT /api/v2/@/#",
    "DELETE /api/v2/@/%",
];
const REFERERS: [&str; 4] = ["-", "-", "https://shop.example.com/@/#", "https://www.example.org/search?q=@+@"];
const AGENTS: [&str; 6] = [
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148",
    "Mozilla/5.0 (X11; Linux x86_64; rv:143.0) Gecko/20100101 Firefox/143.0",
    "okhttp/4.12.0",
    "curl/8.14.1",
    "kube-probe/1.34",
];

pub fn write(out: &mut String, event: &Event, random: &mut Rng) -> fmt::Result {
    if random.u8(..10) == 0 {
        write!(out, "2001:db8:{:x}::{:x} - ", random.u16(..), random.u16(1..))?;
    } else {
        write!(out, "10.{}.{}.{} - ", random.u8(..), random.u8(..), random.u8(1..))?;
    }
    fill(out, if random.u8(..20) == 0 { "user#" } else { "-" }, random)?;
    write!(out, " [{}] \"", event.time.common_log_format())?;
    fill(out, choose(&REQUESTS, random), random)?;
    let protocol = choose(&["HTTP/1.1", "HTTP/2.0"], random);
    let status = match event.level {
        "error" => choose(&[500, 502, 503, 504], random),
        "warn" => choose(&[400, 401, 403, 404, 429, 499], random),
        "debug" => choose(&[301, 302, 304], random),
        _ => choose(&[200, 200, 200, 201], random),
    };
    write!(out, " {protocol}\" {status} {} \"", random.u32(..) >> random.u32(14..26))?;
    fill(out, choose(&REFERERS, random), random)?;
    if event.is_rare {
        return writeln!(out, "\" \"auditor/2.1 ({})\"", event.message);
    }
    writeln!(out, "\" \"{}\"", choose(&AGENTS, random))
}

fn choose<T: Copy>(choices: &[T], random: &mut Rng) -> T {
    choices[random.usize(..choices.len())]
}
