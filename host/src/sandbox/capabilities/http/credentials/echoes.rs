//! The forms in which a server may repeat a request's secrets.

use url::form_urlencoded;

use super::escape::escape;
use super::mask::{Mask, Spelling};

/// A shorter text could well occur in ordinary data.
const MIN_MASKED_BYTES: usize = 12;
/// A text this long does not, even if it is made of words.
const UNIQUE_BYTES: usize = 32;

#[derive(Default)]
pub struct Echoes {
    /// Each spelling of the secrets.
    pub all: Vec<String>,
    /// Those that no ordinary data holds, which are masked in a body.
    distinctive: Vec<Spelling>,
}

impl Echoes {
    /// `prefix` came before it in the request. A token that could be a word is masked only after that.
    pub fn add_token(&mut self, prefix: &str, token: &str) {
        self.add(token, looks_random(token));
        if !looks_random(token) && !prefix.is_empty() && token.len() >= MIN_MASKED_BYTES {
            let after_prefix = |text| Spelling { text: format!("{prefix}{text}"), prefix: prefix.len() };
            self.distinctive.extend(spellings(token).map(after_prefix));
        }
        // A header's value may have a prefix of its own, as in `Token KEY`.
        if let Some((_, key)) = token.rsplit_once(' ').filter(|(_, key)| looks_random(key)) {
            self.add(key, true);
        }
    }

    pub fn add_encoded(&mut self, login: String) {
        if login.len() >= MIN_MASKED_BYTES {
            self.distinctive.push(login.clone().into());
        }
        self.all.push(login);
    }

    /// For `user:password`.
    pub fn add_login(&mut self, login: &str) {
        self.add(login, login.len() >= MIN_MASKED_BYTES);
        let (user, password) = login.split_once(':').unwrap_or_default();
        if looks_random(password) {
            self.add(password, true);
        } else if looks_random(user) && !user.contains('@') {
            // The name is the key, as in `KEY:X`.
            self.add(user, true);
        }
    }

    fn add(&mut self, secret: &str, is_distinctive: bool) {
        self.all.extend(spellings(secret));
        if is_distinctive {
            self.distinctive.extend(spellings(secret).map(Spelling::from));
        }
    }

    pub fn mask(&self) -> Mask {
        let longest =
            self.all.iter().chain(self.distinctive.iter().map(|spelling| &spelling.text)).map(String::len).max();
        Mask::new(self.distinctive.clone(), longest.unwrap_or_default())
    }
}

fn spellings(secret: &str) -> [String; 5] {
    let in_json = secret.replace('\\', r"\\").replace('"', r#"\""#);
    let in_form = form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    [escape(secret), in_form, secret.into(), in_json.replace('/', r"\/"), in_json]
}

/// Words seldom switch between digits and letters or to a capital, and have no long run without a vowel.
fn looks_random(text: &str) -> bool {
    let bytes = text.as_bytes();
    let is_switch = |pair: &&[u8]| {
        let switches_kind = pair[0].is_ascii_digit() != pair[1].is_ascii_digit();
        let switches_case = pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
        pair.iter().all(u8::is_ascii_alphanumeric) && (switches_kind || switches_case)
    };
    let is_hard = |byte: &u8| byte.is_ascii_alphanumeric() && !b"aeiouy".contains(&byte.to_ascii_lowercase());
    let switches_often = bytes.windows(2).filter(is_switch).count() >= 3;
    let is_unpronounceable = bytes.windows(6).any(|run| run.iter().all(is_hard));
    bytes.len() >= UNIQUE_BYTES || (bytes.len() >= MIN_MASKED_BYTES && (switches_often || is_unpronounceable))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_told_from_keys() {
        for word in ["elasticsearch", "Elasticsearch8", "kubernetes-dashboard", "production_2024", "a1b2c3"] {
            assert!(!looks_random(word), "{word}");
        }
        for key in ["9f86d081884c7d65", "hQzTuaKeWoiPxa", "qzkfwrtplmxbvnsd", "408129573361"] {
            assert!(looks_random(key), "{key}");
        }
    }

    #[test]
    fn a_part_of_a_login_is_masked_only_if_it_looks_random() {
        for (login, alone) in [
            ("elastic:elasticsearch", None),
            ("administrator:", None),
            ("elastic:9f86d081884c7d65", Some("9f86d081884c7d65")),
            ("9f86d081884c7d65:X", Some("9f86d081884c7d65")),
        ] {
            let mut echoes = Echoes::default();
            echoes.add_login(login);
            let is_masked = |text: &&str| echoes.distinctive.iter().any(|masked| masked.text == *text);
            assert!(is_masked(&login));
            assert_eq!(login.split(':').find(is_masked), alone);
        }
    }
}
