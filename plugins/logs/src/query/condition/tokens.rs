//! SQL's tokens, adapted to the names and values in logs.

use sqlparser::dialect::Dialect;
use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer, TokenizerError};

use crate::query::number::is_unit_of_time;

/// Every other word is a field's name, though SQL reserves `user`, `order`, `end` and many more.
const KEYWORDS: [Keyword; 11] = [
    Keyword::AND,
    Keyword::OR,
    Keyword::NOT,
    Keyword::IN,
    Keyword::BETWEEN,
    Keyword::LIKE,
    Keyword::ILIKE,
    Keyword::IS,
    Keyword::NULL,
    Keyword::TRUE,
    Keyword::FALSE,
];

/// Reads `http.status`, `x-request-id` and `@version` as one name each.
#[derive(Debug)]
pub struct LogDialect;

impl Dialect for LogDialect {
    fn is_identifier_start(&self, character: char) -> bool {
        character.is_alphabetic() || matches!(character, '_' | '@')
    }

    fn is_identifier_part(&self, character: char) -> bool {
        character.is_alphanumeric() || matches!(character, '_' | '@' | '.' | '-')
    }
}

/// The tokens but for spaces, with the word `WHERE` taken off the front.
pub fn tokenize(text: &str) -> Result<Vec<TokenWithSpan>, TokenizerError> {
    let mut tokens: Vec<TokenWithSpan> = Vec::new();
    for mut next in Tokenizer::new(&LogDialect, text).tokenize_with_location()? {
        match (tokens.last_mut(), &mut next.token) {
            (_, Token::Whitespace(_)) => continue,
            (None, Token::Word(word)) if word.keyword == Keyword::WHERE => continue,
            // `500ms` is read as `'500ms'`.
            (Some(TokenWithSpan { token: last @ Token::Number(..), .. }), Token::Word(word))
                if is_unit_of_time(&word.value) =>
            {
                *last = Token::SingleQuotedString(format!("{last}{}", word.value));
                continue;
            }
            (last, Token::Word(word)) if !is_keyword(word.keyword, last.as_deref()) => {
                word.keyword = Keyword::NoKeyword;
            }
            _ => {}
        }
        tokens.push(next);
    }
    Ok(tokens)
}

fn is_keyword(keyword: Keyword, previous: Option<&TokenWithSpan>) -> bool {
    match (keyword, previous.map(|previous| &previous.token)) {
        (Keyword::ESCAPE, Some(Token::SingleQuotedString(_))) => true,
        (Keyword::DISTINCT, Some(Token::Word(word))) => matches!(word.keyword, Keyword::IS | Keyword::NOT),
        (Keyword::FROM, Some(Token::Word(word))) => word.keyword == Keyword::DISTINCT,
        _ => KEYWORDS.contains(&keyword),
    }
}

/// An AND or OR with nothing to its left, which the parser would take for a field's name.
pub fn misplaced_joint(tokens: &[TokenWithSpan]) -> Option<&TokenWithSpan> {
    let mut follows_operand = false;
    for next in tokens {
        follows_operand = match &next.token {
            Token::Word(word) if matches!(word.keyword, Keyword::AND | Keyword::OR) && !follows_operand => {
                return Some(next);
            }
            Token::Word(word) => {
                matches!(word.keyword, Keyword::NoKeyword | Keyword::NULL | Keyword::TRUE | Keyword::FALSE)
            }
            other => {
                matches!(other, Token::Number(..) | Token::SingleQuotedString(_) | Token::RParen | Token::RBracket)
            }
        };
    }
    None
}
