//! Makes log text safe to show: no control codes, and no obvious credentials.

use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::{Captures, Regex, RegexBuilder};

pub const MASKED: &str = "[masked]";
const MASK: &[u8] = MASKED.as_bytes();
/// PEM wraps a key at 64 characters and OpenSSH at 70. A line may lose its padding, or an `E/` that is read as a level.
const KEY_LINE_LENGTHS: RangeInclusive<usize> = 60..=70;
/// Such a line has about 26 letters of each case and 10 digits. Paths, long names and hex digests lack one of those.
const FEWEST_OF_EACH_CASE: usize = 13;
const FEWEST_DIGITS: usize = 2;

/// In each, the one group is the secret.
const SECRETS: [&str; 8] = [
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----((?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\z))",
    r#"(?i:authorization)\\?["']?[ ]*[:=][ ]*\[?\\?["']?(?:[A-Za-z]+[ ])?([^\s"'\\,;\]]{6,})"#,
    r#"(?i:cookie):[ ]?([^\s"'=;]+=[^\s"';]*(?:;[ ]?[^\s"';]+)*)"#,
    r"(?i:bearer)[ ]([A-Za-z0-9._~+/=-]{16,}|[A-Za-z._~+/=-]*[0-9][A-Za-z0-9._~+/=-]{5,})",
    r#"(?i:passw(?:or)?d|pwd|passphrase|secret|token|(?:api|access|secret|private)[_-]?key|cookie)(?:\\?["'][ ]*(?:=>|[:=])[ ]*|[ ]?=>?[ ]?)(?:\\?"([^"\n]+)|'([^'\n]+)|([^\s"'&,;]+(?:["'][A-Za-z0-9][^\s"'&,;]*)*))"#,
    r#"(?i:passw(?:or)?d|secret|api[_-]?key|[_-]token|cookie)(?::[ ]?["']?([^\s"'&,;]+)|[ ]'([^'\n]+))"#,
    r"://[^\s/:@]*:([^\s/]+)@",
    r"(?:\A|[^A-Za-z0-9])((?:AKIA|ASIA)[A-Z0-9]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[sr]k_(?:live|test)_|AIza)[A-Za-z0-9_-]{16,}|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]+\.[A-Za-z0-9_-]*)",
];

/// One of these is in every secret above. Most texts have none, and most calls never compile
/// the regex. The first [`NAME_COUNT`] count only at the end of a word.
const SIGNS: [&str; 26] = [
    "key",
    "authorization",
    "bearer",
    "password",
    "passwd",
    "passphrase",
    "pwd",
    "secret",
    "token",
    "cookie",
    "akia",
    "asia",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "xox",
    "sk-",
    "k_live_",
    "k_test_",
    "aiza",
    "eyj",
    "://",
];
const NAME_COUNT: usize = 10;
const URL_SIGN: usize = SIGNS.len() - 1;

/// For each of a sign's first three places, and each byte, the set of signs that have it there.
const SIGNS_BY_BYTE: [[u32; 256]; 3] = {
    let mut sets = [[0; 256]; 3];
    let mut step = 0;
    while step < 3 * SIGNS.len() {
        let (sign, place) = (step / 3, step % 3);
        let byte = SIGNS[sign].as_bytes()[place];
        sets[place][byte as usize] |= 1 << sign;
        sets[place][byte.to_ascii_uppercase() as usize] |= 1 << sign;
        step += 1;
    }
    sets
};

/// No secret needs more characters than this to be recognised, but for a URL's and a JWT.
const LONGEST_START: usize = 32;

static SECRET: LazyLock<Regex> =
    LazyLock::new(|| RegexBuilder::new(&SECRETS.join("|")).unicode(false).build().expect("the patterns are valid"));

pub fn clean(text: &[u8]) -> String {
    let text = printable(&String::from_utf8_lossy(text));
    mask_key_lines(mask_secrets(text))
}

fn mask_secrets(text: String) -> String {
    if !has_sign(text.as_bytes()) {
        return text;
    }
    let masked = SECRET.replace_all(text.as_bytes(), |found: &Captures| {
        let whole = found.get_match();
        let secret = secret_of(found);
        [&text.as_bytes()[whole.start()..secret.start], MASK, &text.as_bytes()[secret.end..whole.end()]].concat()
    });
    String::from_utf8_lossy(&masked).into_owned()
}

fn secret_of(found: &Captures) -> Range<usize> {
    found.iter().skip(1).flatten().next().unwrap_or(found.get_match()).range()
}

/// The parts of `text` that would be masked for the words round them, in order.
pub fn secret_ranges(text: &[u8]) -> Vec<Range<usize>> {
    if !has_sign(text) {
        return Vec::new();
    }
    SECRET.captures_iter(text).map(|found| secret_of(&found)).collect()
}

/// A private key that was logged line by line is many entries, and only the first says what it is.
fn mask_key_lines(text: String) -> String {
    let runs = || base64_runs(text.as_bytes());
    if !runs().any(is_key_line) {
        return text;
    }
    let masked: Vec<&[u8]> = runs().map(|run| if is_key_line(run) { MASK } else { run }).collect();
    String::from_utf8_lossy(&masked.concat()).into_owned()
}

fn base64_runs(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.chunk_by(|left, right| is_base64(left) == is_base64(right))
}

fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

fn is_key_line(run: &[u8]) -> bool {
    let count = |is_of_kind: fn(&u8) -> bool| run.iter().filter(|byte| is_of_kind(byte)).count();
    KEY_LINE_LENGTHS.contains(&run.len())
        && count(u8::is_ascii_uppercase) >= FEWEST_OF_EACH_CASE
        && count(u8::is_ascii_lowercase) >= FEWEST_OF_EACH_CASE
        && count(u8::is_ascii_digit) >= FEWEST_DIGITS
}

/// Whether `part` of `text` would be masked.
pub fn hides(text: &[u8], part: &[u8]) -> bool {
    may_hide(text) && memmem::find(clean(text).as_bytes(), part).is_none()
}

/// A quick test. If it is false, nothing in `text` would be masked.
pub fn may_hide(text: &[u8]) -> bool {
    has_sign(text) || base64_runs(text).any(is_key_line)
}

/// Whether a field of this name holds a credential, whatever its value looks like.
pub fn is_secret_name(name: &str) -> bool {
    const PROBE: &str = "0123456789";
    hides(format!("{name}=\"{PROBE}\"").as_bytes(), PROBE.as_bytes())
}

fn has_sign(text: &[u8]) -> bool {
    let [first, second, third] = &SIGNS_BY_BYTE;
    for (at, [a, b, c]) in text.array_windows().enumerate() {
        let mut candidates = first[usize::from(*a)] & second[usize::from(*b)] & third[usize::from(*c)];
        while candidates != 0 {
            if starts_with_sign(&text[at..], candidates.trailing_zeros() as usize) {
                return true;
            }
            candidates &= candidates - 1;
        }
    }
    false
}

fn starts_with_sign(text: &[u8], index: usize) -> bool {
    let sign = SIGNS[index].as_bytes();
    let Some((start, rest)) = text.split_at_checked(sign.len()) else { return false };
    let is_followed_rightly = match index {
        ..NAME_COUNT => !rest.first().is_some_and(u8::is_ascii_alphanumeric),
        URL_SIGN => rest.iter().take_while(|byte| **byte != b'/').any(|byte| *byte == b'@'),
        _ => true,
    };
    is_followed_rightly && start.eq_ignore_ascii_case(sign)
}

/// For text that had to be cut before it could be masked. Drops the end, where the start of a
/// secret could stand without what it is recognised by.
pub fn drop_unfinished(text: &[u8]) -> &[u8] {
    let word_start = text.iter().rposition(u8::is_ascii_whitespace).map_or(0, |space| space + 1);
    let word = &text[word_start..];
    let url = memmem::rfind(word, b"://");
    let jwt = memmem::find(word, b"eyJ");
    let is_key_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.~+/=".contains(byte);
    let key_length = word.iter().rev().take_while(is_key_byte).count();
    let key = (key_length <= LONGEST_START).then(|| word.len() - key_length);
    &text[..word_start + [url, jwt, key].into_iter().flatten().min().unwrap_or(word.len())]
}

/// Keeps line feeds and tabs. Drops other control codes, and those that reorder or hide text.
fn printable(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')) {
        return text.into();
    }
    let shown = |character| match character {
        '\n' | '\t' => Some(character),
        '\r' | '\u{2028}' | '\u{2029}' => Some(' '),
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}' => None,
        _ => Some(character).filter(|character| !character.is_control()),
    };
    text.chars().filter_map(shown).collect()
}

/// For a name from a log or a folder, which must not be able to start a line of the answer.
pub fn one_line(name: &str) -> String {
    printable(name).replace(['\n', '\t'], " ")
}

/// As [`one_line`], for text that a log gave, such as a service's name.
pub fn clean_line(text: &str) -> String {
    one_line(&clean(text.as_bytes()))
}
