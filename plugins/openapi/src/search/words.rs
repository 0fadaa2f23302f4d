//! From text to the terms that are compared.

use heck::ToSnakeCase;
use rust_stemmers::{Algorithm, Stemmer};

const STOP_WORDS: [&str; 33] = [
    "a", "an", "and", "are", "as", "at", "be", "by", "can", "do", "does", "for", "from", "has", "have", "how", "in",
    "is", "it", "its", "of", "on", "or", "s", "that", "the", "this", "to", "was", "what", "which", "who", "with",
];

/// The words that APIs and questions use for the same act, as stems. None belongs to one kind of API.
const SYNONYMS: [&[&str]; 7] = [
    &["get", "show", "view", "see", "read", "fetch", "retriev", "describ", "detail", "list"],
    &["search", "find", "lookup", "queri"],
    &["creat", "add", "new", "make"],
    &["updat", "edit", "chang", "modifi", "patch"],
    &["delet", "remov", "destroy"],
    &["latest", "newest", "last", "recent"],
    &["i", "me", "my", "mine", "own", "current", "authent"],
];
const SYNONYM_LIKENESS: f32 = 0.7;
const PART_LIKENESS: f32 = 0.6;

/// A word of a query.
pub struct Word {
    stem: String,
    synonyms: &'static [&'static str],
}

impl Word {
    pub fn all_in(query: &str) -> Vec<Self> {
        let word = |stem: String| {
            let synonyms = SYNONYMS.into_iter().find(|group| group.contains(&stem.as_str())).unwrap_or_default();
            Self { stem, synonyms }
        };
        stems(query).into_iter().map(word).collect()
    }

    /// From 0 to 1. APIs abbreviate, as in `org`, and join words, as in `webhook`.
    pub fn likeness(&self, stem: &str) -> f32 {
        let (short, long) = if stem.len() < self.stem.len() { (stem, &*self.stem) } else { (&*self.stem, stem) };
        let is_part = (short.len() >= 3 && long.starts_with(short)) || (short.len() >= 4 && long.ends_with(short));
        if short == long {
            1.0
        } else if self.synonyms.contains(&stem) {
            SYNONYM_LIKENESS
        } else if is_part {
            PART_LIKENESS
        } else {
            0.0
        }
    }
}

/// Each stem once.
pub fn stems(text: &str) -> Vec<String> {
    let stemmer = Stemmer::create(Algorithm::English);
    let mut stems = Vec::new();
    for word in text.to_snake_case().split('_').filter(|word| !word.is_empty() && !STOP_WORDS.contains(word)) {
        let found = if word.chars().any(is_unspaced) { pairs(word) } else { vec![stemmer.stem(word).into_owned()] };
        for stem in found {
            if !stems.contains(&stem) {
                stems.push(stem);
            }
        }
    }
    stems
}

/// Chinese and Japanese put no spaces between words, and Korean joins endings to them.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

fn pairs(word: &str) -> Vec<String> {
    let characters: Vec<char> = word.chars().collect();
    characters.windows(characters.len().min(2)).map(String::from_iter).collect()
}

#[cfg(test)]
mod tests {
    use super::{Word, stems};

    #[test]
    fn a_word_is_like_its_synonyms_and_abbreviations() {
        let is_like = |word, other| Word::all_in(word)[0].likeness(&stems(other)[0]) > 0.0;
        for (word, other) in
            [("my", "authenticated"), ("modify", "updates"), ("organizations", "orgs"), ("hook", "webhooks")]
        {
            assert!(is_like(word, other), "{word} {other}");
        }
        assert!(!is_like("id", "identity") && !is_like("create", "delete"));
    }

    #[test]
    fn spellings_of_a_word_give_one_term() {
        assert_eq!(stems("listIssues"), stems("Listing the issue"));
        assert_eq!(stems("repos/list-for-org"), ["repo", "list", "org"]);
        assert_eq!(stems("查询订单"), ["查询", "询订", "订单"]);
    }
}
