//! Durations and sizes as people write them in the config.

use std::time::Duration;

use bytesize::ByteSize;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

pub fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Duration>, D::Error> {
    let parsed = String::deserialize(input).ok().and_then(|text| humantime::parse_duration(&text).ok());
    match parsed.filter(|time| !time.is_zero() && *time <= LONGEST) {
        Some(time) => Ok(Some(time)),
        None => Err(D::Error::custom(r#"write a duration of up to a day, in quotes and with its unit, such as "30s""#)),
    }
}

pub fn size<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u64>, D::Error> {
    let parsed = String::deserialize(input).ok().and_then(|text| text.parse::<ByteSize>().ok());
    match parsed.map(|size| size.as_u64()).filter(|bytes| *bytes > 0) {
        Some(bytes) => Ok(Some(bytes)),
        None => Err(D::Error::custom(r#"write a size in quotes and with its unit, such as "256MiB""#)),
    }
}
