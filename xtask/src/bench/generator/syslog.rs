//! The traditional file format of rsyslog, for services whose output goes to the journal.

use std::fmt::{self, Write};

use fastrand::Rng;

use super::loggers;
use super::shop::Event;

const HOSTS: [&str; 3] = ["web-01", "web-02", "ip-10-0-14-203"];

/// Each line of output is a message of its own. One event in ten is from a job that logs once and exits.
pub fn write(out: &mut String, event: &Event, random: &mut Rng) -> fmt::Result {
    let host = usize::from(event.worker) % HOSTS.len();
    let tag = if random.u8(..10) == 0 {
        format!("{}-job[{}]", event.service, random.u32(20_000..4_194_304))
    } else {
        let pid = event.service.bytes().map(usize::from).sum::<usize>() + 700 * host;
        format!("{}[{pid}]", event.service)
    };
    let mut output = String::new();
    loggers::text_without_time(&mut output, event, random)?;
    // rsyslog writes a control character as its octal code.
    for line in output.replace('\t', "#011").lines() {
        writeln!(out, "{} {} {tag}: {line}", event.time.rfc_3164(), HOSTS[host])?;
    }
    Ok(())
}
