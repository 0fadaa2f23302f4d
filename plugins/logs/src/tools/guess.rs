//! Turns a first guess at the syntax into the `where` that it meant.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::query::condition::{self, Condition, Literal, Operator};
use crate::query::{Filter, Number};

/// The longer of two that start alike comes first.
const OPERATORS: [(&str, &str); 9] = [
    (">=", ">="),
    ("<=", "<="),
    ("!=", "!="),
    ("<>", "!="),
    ("==", "="),
    (">", ">"),
    ("<", "<"),
    ("=", "="),
    ("!", "!="),
];
/// As MongoDB and Elasticsearch name them.
const OPERATOR_KEYS: [(&str, &str); 6] =
    [("gte", ">="), ("gt", ">"), ("lte", "<="), ("lt", "<"), ("ne", "!="), ("eq", "=")];

/// A bracket, or a run of other characters in which quotes and square brackets may hold spaces.
static WORDS: LazyLock<Regex> = LazyLock::new(|| regex(r#"[()]|(?:"[^"]*"|'[^']*'|\[[^\]]*\]|[^ \t\n()])+"#));
/// `status:500`, `status:>=500` and `rt>1`, but not a URL or `std::io`.
static COMPARISON: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^([A-Za-z_@][A-Za-z0-9_.@-]*)(?::([^:/].*|/[^/].*)|([<>=].+|!=.+))$"));
static SPACED_OPERATOR: LazyLock<Regex> = LazyLock::new(|| regex(r" *([<>=!]=|[<>=]) *"));
static CONTAINS: LazyLock<Regex> = LazyLock::new(|| regex(r#"(?i-u:contains) +['"]([^'"]*)['"]"#));
static RANGE: LazyLock<Regex> = LazyLock::new(|| regex(r"^\[?([0-9]+) *(?:-|\.\.|TO) *([0-9]+)\]?$"));
static CLASS: LazyLock<Regex> = LazyLock::new(|| regex(r"^([1-5][0-9]?)(?:[xX*?]{1,2})$"));

pub struct Guess {
    /// Why the filter could not have done what was meant.
    pub fault: &'static str,
    pub condition: String,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant")
}

pub fn from_filter(filter: &Filter) -> Option<Guess> {
    let from_keyword = filter.keyword.as_deref().and_then(from_keyword);
    let from_fields = from_fields(&filter.fields);
    let (fault, condition) = match (from_keyword, from_fields) {
        (Some(keyword), Some(fields)) => {
            ("`keyword` and `fields` take no operators.", format!("({keyword}) AND {fields}"))
        }
        (Some(keyword), None) => ("`keyword` is one plain substring.", keyword),
        (None, Some(fields)) => ("`fields` takes only exact values.", fields),
        (None, None) => ("`=` takes only an exact value.", from_equality(filter.condition.as_ref()?)?),
    };
    valid(condition).map(|condition| Guess { fault, condition })
}

/// For `status = '5xx'`. A route has a `*` of its own.
fn from_equality(condition: &Condition) -> Option<String> {
    match condition {
        Condition::Compare(field, Operator::Equal, Literal::Text(value)) if field != "route" => operation(field, value),
        _ => None,
    }
}

fn valid(condition: String) -> Option<String> {
    (!condition.contains(char::is_control) && condition::parse(&condition).is_ok()).then_some(condition)
}

pub fn any_of(field: &str, items: &[Value]) -> String {
    let text = |item: &Value| item.as_str().map_or_else(|| item.to_string(), Into::into);
    let literals: Vec<String> = items.iter().take(20).map(|item| literal(&text(item))).collect();
    format!("{} IN ({})", name(field), literals.join(", "))
}

/// All of `fields`, if any part of it looks like more than a value.
fn from_fields(fields: &[(String, String)]) -> Option<String> {
    let operation = |(path, value): &(String, String)| {
        let keyed = path.rsplit_once('.').and_then(|(field, key)| {
            let (_, operator) = OPERATOR_KEYS.iter().find(|(name, _)| *name == key.trim_start_matches('$'))?;
            Some(format!("{} {operator} {}", name(field), literal(value)))
        });
        keyed.or_else(|| operation(path, value))
    };
    fields.iter().find_map(operation)?;
    let each = fields.iter().map(|pair| operation(pair).unwrap_or_else(|| equality(&pair.0, &pair.1)));
    Some(each.collect::<Vec<_>>().join(" AND "))
}

fn equality(field: &str, value: &str) -> String {
    format!("{} = {}", name(field), literal(value))
}

/// The condition, if `value` holds an operator, a range, a list or a wildcard.
fn operation(field: &str, value: &str) -> Option<String> {
    let (field, value) = (name(field), value.trim());
    if let Some((operator, rest)) =
        OPERATORS.iter().find_map(|(written, sql)| Some((sql, value.strip_prefix(written)?)))
    {
        let is_one_operator = !rest.starts_with(['<', '>', '=']);
        return is_one_operator.then(|| format!("{field} {operator} {}", literal(rest.trim())));
    }
    if let Some(class) = CLASS.captures(value) {
        return Some(format!("{field} BETWEEN {0:0<3} AND {0:9<3}", &class[1]));
    }
    if let Some(range) = RANGE.captures(value).filter(|range| range[1].parse::<u64>().ok() < range[2].parse().ok()) {
        return Some(format!("{field} BETWEEN {} AND {}", &range[1], &range[2]));
    }
    let items: Vec<String> = value.split(['|', ',']).map(|item| literal(item.trim())).collect();
    Some(match value {
        "*" => format!("{field} IS NOT NULL"),
        "null" => format!("{field} IS NULL"),
        _ if value.contains('*') => format!("{field} LIKE {}", quoted(&wildcards(value))),
        _ if value.starts_with('%') || value.ends_with('%') => format!("{field} LIKE {}", quoted(value)),
        _ if items.len() > 1 => format!("{field} IN ({})", items.join(", ")),
        _ => return None,
    })
}

fn from_keyword(keyword: &str) -> Option<String> {
    let is_sql = keyword.contains(['<', '>', '=']) && keyword.contains([' ', '\'']);
    let as_sql = condition::parse(keyword).ok().filter(|parsed| is_sql && parsed.bare_words().is_empty());
    as_sql.map(|_| keyword.trim().to_owned()).or_else(|| from_search_syntax(keyword))
}

/// For a `where` that does not parse. Single quotes show that it was meant as SQL.
pub fn from_condition(text: &str) -> Option<String> {
    if CONTAINS.is_match(text) {
        return valid(CONTAINS.replace_all(text, "ILIKE '%$1%'").into());
    }
    from_search_syntax(text).filter(|meant| !(text.contains('\'') && meant.contains("message ILIKE")))
}

/// Reads the search syntax of Kibana, Datadog and the like. Plain words alone are not a query.
fn from_search_syntax(text: &str) -> Option<String> {
    let text =
        SPACED_OPERATOR.replace_all(text, "$1").replace("||", " OR ").replace('|', " OR ").replace("&&", " AND ");
    let mut translation = Translation::default();
    for word in WORDS.find_iter(&text).map(|word| word.as_str()) {
        translation.add(word);
    }
    translation.end_phrase();
    let condition = translation.parts.join(" ").replace("( ", "(").replace(" )", ")");
    valid(condition).filter(|_| translation.is_query && !translation.is_malformed)
}

#[derive(Default)]
struct Translation {
    parts: Vec<String>,
    /// The plain words since the last operator.
    phrase: Vec<String>,
    is_query: bool,
    is_malformed: bool,
}

impl Translation {
    fn add(&mut self, word: &str) {
        let unquoted = unquote(word);
        if let Some(comparison) = COMPARISON.captures(word) {
            let value = comparison.get(2).or(comparison.get(3)).map_or("", |value| value.as_str());
            let (field, plain) = (&comparison[1], value.trim_start_matches('='));
            let operand = plain.trim_start_matches(['<', '>', '!', '=']);
            let has_odd_operator = operand != plain && operation(field, plain).is_none();
            self.is_malformed |= has_odd_operator || matches!(operand, "" | "AND" | "OR");
            self.push(operation(field, plain).unwrap_or_else(|| equality(field, plain)));
        } else if matches!(word, "AND" | "OR" | "NOT" | "(" | ")") {
            self.push(word.into());
        } else if let Some(rest) = word.strip_prefix('-').filter(|rest| rest.starts_with(char::is_alphabetic)) {
            self.push("NOT".into());
            self.add(rest);
            self.end_phrase();
        } else if unquoted != word {
            self.push(holds(unquoted));
        } else {
            self.is_query |= word.contains('*');
            self.phrase.push(word.into());
        }
    }

    fn push(&mut self, part: String) {
        self.end_phrase();
        self.is_query |= !matches!(part.as_str(), "(" | ")");
        self.join(part);
    }

    fn end_phrase(&mut self) {
        if !self.phrase.is_empty() {
            let phrase = std::mem::take(&mut self.phrase).join(" ");
            self.join(holds(&phrase));
        }
    }

    /// Terms that stand side by side must both hold.
    fn join(&mut self, part: String) {
        let follows_term = self.parts.last().is_some_and(|last| !matches!(last.as_str(), "AND" | "OR" | "NOT" | "("));
        if follows_term && !matches!(part.as_str(), "AND" | "OR" | ")") {
            self.parts.push("AND".into());
        }
        self.parts.push(part);
    }
}

fn holds(text: &str) -> String {
    format!("message ILIKE {}", quoted(&format!("%{}%", wildcards(text).trim_matches('%'))))
}

fn wildcards(text: &str) -> String {
    text.replace(".*", "%").replace('*', "%")
}

fn unquote(text: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn literal(value: &str) -> String {
    Number::parse_canonical(value).map_or_else(|| quoted(unquote(value)), |number| number.to_string())
}

/// As `where` needs it written.
fn name(field: &str) -> String {
    let is_plain = condition::parse(&format!("{field} IS NULL")) == Ok(Condition::IsNull(field.into()));
    if is_plain { field.into() } else { format!("\"{}\"", field.replace('"', "\"\"")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_looks_like_an_operator_gives_its_condition() {
        for (path, value, meant) in [
            ("status", ">=500", Some("status >= 500")),
            ("status", "!= 200", Some("status != 200")),
            ("status", "5xx", Some("status BETWEEN 500 AND 599")),
            ("status", "50*", Some("status BETWEEN 500 AND 509")),
            ("status", "500-504", Some("status BETWEEN 500 AND 504")),
            ("status", "502|503", Some("status IN (502, 503)")),
            ("status.$gte", "500", Some("status >= 500")),
            ("rt", ">1.5s", Some("rt > '1.5s'")),
            ("path", "/api/*", Some("path LIKE '/api/%'")),
            ("user name", "o'neil,bob", Some("\"user name\" IN ('o''neil', 'bob')")),
            ("user", "*", Some("user IS NOT NULL")),
            ("user", "bob", None),
            ("month", "2025-03", None),
        ] {
            let filter = Filter { fields: vec![(path.into(), value.into())], ..Filter::default() };
            assert_eq!(from_filter(&filter).map(|guess| guess.condition).as_deref(), meant, "{path} {value}");
        }
    }

    #[test]
    fn a_condition_in_another_language_is_translated_only_if_it_is_understood() {
        assert_eq!(from_condition("agent NOT contains '5.2'").unwrap(), "agent NOT ILIKE '%5.2%'");
        assert_eq!(from_condition("agent matches '5.2'"), None);
    }

    #[test]
    fn a_keyword_that_looks_like_a_query_gives_its_condition() {
        for (keyword, meant) in [
            ("timeout AND db pool", Some("message ILIKE '%timeout%' AND message ILIKE '%db pool%'")),
            ("refused|reset", Some("message ILIKE '%refused%' OR message ILIKE '%reset%'")),
            ("(a OR b) -c", Some("(message ILIKE '%a%' OR message ILIKE '%b%') AND NOT message ILIKE '%c%'")),
            ("status:5xx method:GET", Some("status BETWEEN 500 AND 599 AND method = 'GET'")),
            ("status:[500 TO 599]", Some("status BETWEEN 500 AND 599")),
            ("status>=500", Some("status >= 500")),
            ("status >= 500 and user = 'bob'", Some("status >= 500 and user = 'bob'")),
            ("user = bob", Some("user = 'bob'")),
            ("\"disk full\"", Some("message ILIKE '%disk full%'")),
            ("conn*refused", Some("message ILIKE '%conn%refused%'")),
            ("status >> 5", None),
            ("status >=", None),
            ("rock and roll", None),
            ("connect() failed", None),
            ("https://example.com/a", None),
            ("std::io::Error", None),
            ("error: disk full", None),
        ] {
            let filter = Filter { keyword: Some(keyword.into()), ..Filter::default() };
            assert_eq!(from_filter(&filter).map(|guess| guess.condition).as_deref(), meant, "{keyword}");
        }
    }
}
