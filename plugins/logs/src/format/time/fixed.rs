//! The two stamps of a fixed width that most logs without ISO dates have. Each gives what the general reader gives.

use super::date::{Date, month_by_abbreviation};
use super::stamp::Stamp;
use super::zone::Zone;

#[inline]
pub fn parse(text: &[u8]) -> Option<Stamp> {
    syslog(text).or_else(|| common_log(text))
}

/// `Mar  1 10:00:01`, before a host's name that cannot be a zone, a year or half of a day.
#[inline]
fn syslog(text: &[u8]) -> Option<Stamp> {
    let [a, b, c, b' ', tens, ones, b' ', time @ .., b' ', b'a'..=b'z', _] = text.first_chunk::<18>()? else {
        return None;
    };
    if matches!(text[16..], [b'a' | b'p', b'm' | b'M' | b'.', ..])
        || text[18..].iter().take(2).any(|byte| *byte == b'T')
    {
        return None;
    }
    let day = pair(if *tens == b' ' { b'0' } else { *tens }, *ones)?;
    let date = Date { month: month_by_abbreviation([*a, *b, *c])?, day, ..Date::default() };
    Some(Stamp { date, length: 15, ..time_of_day(time)? })
}

/// `01/Mar/2025:10:00:01 +0000`, before a closing bracket.
#[inline]
fn common_log(text: &[u8]) -> Option<Stamp> {
    let text: &[u8; 27] = text.first_chunk()?;
    let [_, _, b'/', a, b, c, b'/', _, _, _, _, b':', time @ .., b' ', sign @ (b'+' | b'-'), _, _, _, _, b']'] = text
    else {
        return None;
    };
    let number = |at: usize| pair(text[at], text[at + 1]);
    let year = u16::from(number(7).filter(|century| *century > 0)?) * 100 + u16::from(number(9)?);
    let date =
        Date { year: Some(year), month: month_by_abbreviation([*a, *b, *c])?, day: number(0)?, ..Date::default() };
    let hours = number(22).filter(|hours| *hours <= 14)?;
    let minutes = number(24).filter(|minutes| minutes.is_multiple_of(15))?;
    let seconds = i32::from(hours) * 3600 + i32::from(minutes) * 60;
    let zone = Zone::Offset(if *sign == b'-' { -seconds } else { seconds });
    Some(Stamp { date, zone, spaced_zone: true, length: 26, ..time_of_day(time)? })
}

#[inline(always)]
fn time_of_day(text: &[u8; 8]) -> Option<Stamp> {
    let [_, _, b':', _, _, b':', _, _] = text else { return None };
    let number = |at: usize| pair(text[at], text[at + 1]);
    Some(Stamp { hour: number(0)?, minute: number(3)?, second: number(6)?, ..Stamp::default() })
}

#[inline(always)]
fn pair(tens: u8, ones: u8) -> Option<u8> {
    (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| (tens - b'0') * 10 + (ones - b'0'))
}

#[cfg(test)]
mod tests {
    use super::super::stamp::date_then_time;
    use super::*;

    #[test]
    fn a_fixed_stamp_is_what_the_general_reader_gives() {
        let mut rng = fastrand::Rng::with_seed(0);
        for start in ["Mar  1 10:00:01 host app: x", "Dec 12 23:59:60 ip-10-0 x", "01/Mar/2025:10:00:01 -0330] x"] {
            let mut read = 0;
            for _ in 0..20_000 {
                let mut text = start.as_bytes().to_vec();
                for _ in 0..rng.u8(..4) {
                    text[rng.usize(..start.len())] = *rng.choice(b"0123456789 :/.,+-]apmMTSDuy").unwrap();
                }
                if let Some(stamp) = parse(&text) {
                    assert_eq!(Some(stamp), date_then_time(&text), "{}", text.escape_ascii());
                    read += 1;
                }
            }
            assert!(read > 5000, "{start}");
        }
    }
}
