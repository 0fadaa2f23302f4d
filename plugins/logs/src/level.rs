//! The six levels, and the ways that programs spell them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
    Fatal,
}

/// A count for each level, in the order of [`Level::slot`].
pub type LevelCounts = [u64; 7];

impl Level {
    pub const ALL: [Self; 6] = [Self::Trace, Self::Debug, Self::Info, Self::Warn, Self::Error, Self::Fatal];
    pub const NO_LEVEL_SLOT: usize = 6;

    pub fn name(self) -> &'static str {
        ["trace", "debug", "info", "warn", "error", "fatal"][self as usize]
    }

    pub fn slot(level: Option<Self>) -> usize {
        level.map_or(Self::NO_LEVEL_SLOT, |level| level as usize)
    }

    /// Reads a level's name or usual abbreviation, in any case.
    #[inline]
    pub fn from_word(word: &[u8]) -> Option<Self> {
        match word {
            b"info" | b"INFO" => Some(Self::Info),
            b"debug" | b"DEBUG" => Some(Self::Debug),
            b"warn" | b"WARN" => Some(Self::Warn),
            _ => Self::from_any_case(word),
        }
    }

    fn from_any_case(word: &[u8]) -> Option<Self> {
        let mut lower = [0; 14];
        let lower = lower.get_mut(..word.len())?;
        lower.iter_mut().zip(word).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
        Some(match &*lower {
            b"trace" | b"trc" | b"trce" | b"trac" | b"verbose" | b"vrb" | b"finest" | b"finer" | b"silly" => {
                Self::Trace
            }
            [b't', b'r', b'a', b'c', b'e', b'1'..=b'8'] => Self::Trace,
            b"debug" | b"dbg" | b"dbug" | b"debu" | b"debg" | b"fine" | [b'd', b'e', b'b', b'u', b'g', b'1'..=b'5'] => {
                Self::Debug
            }
            b"info" | b"inf" | b"information" | b"informational" | b"notice" | b"note" | b"success" => Self::Info,
            b"noti" | b"notc" | b"ntc" => Self::Info,
            b"warn" | b"warning" | b"wrn" => Self::Warn,
            b"error" | b"err" | b"erro" | b"eror" | b"severe" => Self::Error,
            b"fatal" | b"ftl" | b"fata" | b"crit" | b"critical" | b"alert" | b"emerg" | b"emergency" => Self::Fatal,
            b"panic" | b"dpanic" | b"pani" | b"pnc" | b"crt" | b"alrt" | b"emrg" => Self::Fatal,
            other => return Self::from_translation(other),
        })
    }

    /// Java's own logging and PostgreSQL write levels in the machine's language.
    fn from_translation(word: &[u8]) -> Option<Self> {
        const WORDS: [(&str, Level); 16] = [
            ("infos", Level::Info),
            ("信息", Level::Info),
            ("情報", Level::Info),
            ("warnung", Level::Warn),
            ("avertissement", Level::Warn),
            ("advertencia", Level::Warn),
            ("警告", Level::Warn),
            ("fehler", Level::Error),
            ("schwerwiegend", Level::Error),
            ("erreur", Level::Error),
            ("grave", Level::Error),
            ("错误", Level::Error),
            ("严重", Level::Error),
            ("重大", Level::Error),
            ("调试", Level::Debug),
            ("致命", Level::Fatal),
        ];
        WORDS.iter().find(|(known, _)| known.as_bytes() == word).map(|(_, level)| *level)
    }

    pub fn from_letter(letter: u8) -> Option<Self> {
        Some(match letter {
            b'T' | b'V' => Self::Trace,
            b'D' => Self::Debug,
            b'I' | b'N' => Self::Info,
            b'W' => Self::Warn,
            b'E' => Self::Error,
            b'F' | b'C' => Self::Fatal,
            _ => return None,
        })
    }

    /// Reads the value of a field that is known to hold a level: a word, a letter or a number.
    #[inline]
    pub fn from_field(value: &[u8]) -> Option<Self> {
        Self::from_word(value).or_else(|| match value.trim_ascii() {
            [letter] if letter.is_ascii_alphabetic() => Self::from_letter(letter.to_ascii_uppercase()),
            digits @ [b'0'..=b'9', ..] => Self::from_number(str::from_utf8(digits).ok()?.parse().ok()?),
            b"fail" => Some(Self::Error),
            // slog writes levels between the named ones as `INFO+2`.
            text => Self::from_word(text.split(|byte| matches!(byte, b'+' | b'-')).next()?),
        })
    }

    /// The commonest scales, which do not overlap: those of syslog, pino, Monolog and Logback.
    pub fn from_number(number: u32) -> Option<Self> {
        Some(match number {
            10..20 => Self::Trace,
            7 | 20..30 | 100 | 10_000 => Self::Debug,
            5 | 6 | 30..40 | 200 | 250 | 20_000 => Self::Info,
            4 | 40..50 | 300 | 30_000 => Self::Warn,
            3 | 50..60 | 400 | 40_000 => Self::Error,
            0..=2 | 60..70 | 500 | 550 | 600 | 50_000 => Self::Fatal,
            _ => return None,
        })
    }

    pub fn from_otel_number(number: u32) -> Option<Self> {
        Self::ALL.get(number.checked_sub(1)? as usize / 4).copied()
    }

    pub fn from_http_status(status: &[u8]) -> Option<Self> {
        match status {
            [b'5', b'0'..=b'9', b'0'..=b'9'] => Some(Self::Error),
            [b'4', b'0'..=b'9', b'0'..=b'9'] => Some(Self::Warn),
            [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'] => Some(Self::Info),
            _ => None,
        }
    }
}
