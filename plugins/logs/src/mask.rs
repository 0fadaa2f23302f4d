//! Makes log text safe to show: no control codes, and no obvious credentials.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

const MASK: &[u8] = b"[masked]";

/// In each, the one group is the secret.
const SECRETS: [&str; 7] = [
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----((?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\z))",
    r#"(?i:authorization)\\?["']?[ ]*[:=][ ]*\[?\\?["']?(?:[A-Za-z]+[ ])?([^\s"'\\,;\]]{6,})"#,
    r"(?i:bearer)[ ]([A-Za-z0-9._~+/=-]{16,}|[A-Za-z._~+/=-]*[0-9][A-Za-z0-9._~+/=-]{5,})",
    r#"(?i:passw(?:or)?d|pwd|passphrase|secret|token|(?:api|access|secret|private)[_-]?key|cookie)(?:\\?["'][ ]*[:=][ ]*|[ ]?=[ ]?)(?:\\?"([^"\n]+)|'([^'\n]+)|([^\s"'&,;]+))"#,
    r#"(?i:passw(?:or)?d|secret|api[_-]?key|[_-]token|cookie)(?::[ ]?["']?([^\s"'&,;]+)|[ ]'([^'\n]+))"#,
    r"://[^\s/:@]*:([^\s/]+)@",
    r"(?:\A|[^A-Za-z0-9])((?:AKIA|ASIA)[A-Z0-9]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[sr]k_(?:live|test)_|AIza)[A-Za-z0-9_-]{16,}|eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]+\.[A-Za-z0-9_-]*)",
];

/// One of these is in every secret above. Most calls find none, and never compile the regex.
const SIGNS: [&str; 23] = [
    "key",
    "authorization",
    "bearer",
    "pass",
    "pwd",
    "secret",
    "token",
    "cookie",
    "@",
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
    "k_",
    "aiza",
    "eyj",
];

static SECRET: LazyLock<Regex> =
    LazyLock::new(|| RegexBuilder::new(&SECRETS.join("|")).unicode(false).build().expect("the patterns are valid"));

pub fn clean(text: &[u8]) -> String {
    let text = printable(&String::from_utf8_lossy(text));
    let lower = text.to_ascii_lowercase();
    if !SIGNS.iter().any(|sign| lower.contains(sign)) {
        return text;
    }
    let masked = SECRET.replace_all(text.as_bytes(), |found: &Captures| {
        let whole = found.get_match();
        let secret = found.iter().skip(1).flatten().next().map_or(whole.range(), |secret| secret.range());
        [&text.as_bytes()[whole.start()..secret.start], MASK, &text.as_bytes()[secret.end..whole.end()]].concat()
    });
    String::from_utf8_lossy(&masked).into_owned()
}

/// Keeps line feeds and tabs. Drops other control codes, and those that reorder or hide text.
fn printable(text: &str) -> String {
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
