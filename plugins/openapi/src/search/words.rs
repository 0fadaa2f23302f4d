//! From text to the terms that are compared.

use heck::ToSnakeCase;
use rust_stemmers::{Algorithm, Stemmer};

const STOP_WORDS: [&str; 34] = [
    "a", "an", "and", "are", "as", "at", "be", "by", "can", "do", "does", "for", "from", "has", "have", "how", "i",
    "in", "is", "it", "its", "of", "on", "or", "s", "that", "the", "this", "to", "was", "what", "which", "who", "with",
];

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
    use super::stems;

    #[test]
    fn spellings_of_a_word_give_one_term() {
        assert_eq!(stems("listIssues"), stems("Listing the issue"));
        assert_eq!(stems("repos/list-for-org"), ["repo", "list", "org"]);
        assert_eq!(stems("查询订单"), ["查询", "询订", "订单"]);
    }
}
