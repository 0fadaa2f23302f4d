//! A request's route: its path without the query, and with `*` for each id.

use crate::bytes::find_either;

/// A word with fewer digits, such as `v1`, `oauth2` or `i18n`, is part of the route.
const FEWEST_DIGITS: usize = 3;
const SHORTEST_HEX: usize = 8;
const SHORTEST_TOKEN: usize = 20;

/// `target` is a path or a whole URL.
pub fn write(target: &[u8], out: &mut Vec<u8>) {
    let mut path = &target[..find_either(target, 0, b'?', b'#')];
    if let Some(rest) = path.strip_prefix(b"http://").or_else(|| path.strip_prefix(b"https://")) {
        path = rest.iter().position(|byte| *byte == b'/').map_or(b"/", |slash| &rest[slash..]);
    }
    for (index, segment) in path.split(|byte| *byte == b'/').enumerate() {
        if index > 0 {
            out.push(b'/');
        }
        out.extend_from_slice(if is_id(segment) { b"*" } else { segment });
    }
}

fn is_id(segment: &[u8]) -> bool {
    let digits = segment.iter().filter(|byte| byte.is_ascii_digit()).count();
    if digits == 0 {
        return segment.contains(&b'@');
    }
    // `7` and `user-7`.
    let before_number = segment.iter().rfind(|byte| !byte.is_ascii_digit());
    let ends_in_number =
        segment.last().is_some_and(u8::is_ascii_digit) && matches!(before_number, None | Some(b'-' | b'_'));
    let is_hex = segment.len() >= SHORTEST_HEX && segment.iter().all(u8::is_ascii_hexdigit);
    ends_in_number || is_hex || digits >= FEWEST_DIGITS || segment.len() >= SHORTEST_TOKEN
}
