//! A message with the parts that vary taken out.

pub const WILDCARD: &str = "<*>";

const OTHER: u8 = 0;
const SPACE: u8 = 1;
const WORD: u8 = 2;
const VARIES: u8 = 4;

const CLASSES: [u8; 256] = {
    let mut classes = [OTHER; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte] = match byte as u8 {
            b'0'..=b'9' | b'@' => WORD | VARIES,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'-' | b'.' | b'%' | b'+' => WORD,
            0..=b' ' => SPACE,
            _ => OTHER,
        };
        byte += 1;
    }
    classes
};

/// Appends `text` with a wildcard for each word that holds a digit or an `@`, and single spaces.
#[inline]
pub fn write(text: &[u8], out: &mut Vec<u8>) {
    // Text that stays is copied in stretches, from `copied` on.
    let (mut at, mut copied) = (0, 0);
    while at < text.len() {
        let start = at;
        let mut class = CLASSES[usize::from(text[at])];
        at += 1;
        if class & WORD != 0 {
            while let Some(next) = text.get(at).map(|byte| CLASSES[usize::from(*byte)]).filter(|next| next & WORD != 0)
            {
                class |= next;
                at += 1;
            }
            if class & VARIES != 0 {
                out.extend_from_slice(&text[copied..start]);
                out.extend_from_slice(WILDCARD.as_bytes());
                copied = at;
            }
        } else if class == SPACE && (text[start] != b' ' || text.get(at).is_some_and(|next| *next <= b' ')) {
            at = crate::bytes::skip(text, at, |byte| byte <= b' ');
            out.extend_from_slice(&text[copied..start]);
            out.push(b' ');
            copied = at;
        }
    }
    out.extend_from_slice(&text[copied..]);
}
