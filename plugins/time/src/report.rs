use jiff::fmt::rfc2822;
use jiff::tz::TimeZone;

use crate::moment::Moment;

/// One `name: value` line for each form.
pub fn write(Moment { instant, note }: &Moment, zone: &TimeZone) -> String {
    let local = instant.to_zoned_datetime(zone.clone());
    let mut lines = vec![
        local.strftime("local: %Y-%m-%dT%H:%M:%S%.f%:z").to_string(),
        local.strftime("timezone: %:Q (%Z)").to_string(),
        local.strftime("weekday: %A").to_string(),
        format!("utc: {instant}"),
    ];
    // RFC 2822 has no negative years.
    lines.extend(rfc2822::to_string(&local).map(|text| format!("rfc2822: {text}")));
    for (unit, size) in
        [("seconds", 1_000_000_000), ("milliseconds", 1_000_000), ("microseconds", 1000), ("nanoseconds", 1)]
    {
        lines.push(format!("epoch_{unit}: {}", instant.as_nanosecond().div_euclid(size)));
    }
    lines.extend(note.as_ref().map(|note| format!("note: {note}")));
    lines.join("\n")
}
