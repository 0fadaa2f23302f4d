//! Templates such as `/files/{name}.json`.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Piece<'a> {
    Literal(&'a str),
    Variable(&'a str),
}

/// A brace that is never closed is literal.
pub fn pieces(template: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut rest = template;
    while let Some((literal, after)) = rest.split_once('{')
        && let Some((name, after)) = after.split_once('}')
    {
        if !literal.is_empty() {
            pieces.push(Piece::Literal(literal));
        }
        pieces.push(Piece::Variable(name));
        rest = after;
    }
    if !rest.is_empty() {
        pieces.push(Piece::Literal(rest));
    }
    pieces
}

pub fn variables(template: &str) -> impl Iterator<Item = &str> {
    pieces(template).into_iter().filter_map(|piece| match piece {
        Piece::Variable(name) => Some(name),
        Piece::Literal(_) => None,
    })
}

pub fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}

/// Whether one segment's template can stand for this text.
pub fn fits(segment: &str, text: &str) -> bool {
    if !segment.contains('{') {
        return segment == text;
    }
    let pieces = pieces(segment);
    let mut rest = text;
    for (index, piece) in pieces.iter().enumerate() {
        let after = match piece {
            Piece::Variable(_) => rest.chars().next().map(|first| &rest[first.len_utf8()..]),
            Piece::Literal(literal) if index == 0 => rest.strip_prefix(literal),
            Piece::Literal(literal) if index + 1 == pieces.len() => return rest.ends_with(literal),
            Piece::Literal(literal) => rest.split_once(literal).map(|(_, after)| after),
        };
        let Some(after) = after else { return false };
        rest = after;
    }
    true
}

/// The path as `cubby grant --allow` takes it, with a `*` for each segment that holds a variable.
pub fn wildcards(path: &str) -> String {
    let segment = |text: &str| {
        if text.contains('{') { "*".to_owned() } else { text.replace('*', "%2A").replace(' ', "%20") }
    };
    path.split('/').map(segment).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_stands_for_at_least_one_character() {
        for (segment, text) in [("{a}", "é"), ("{a}.json", "x.y.json"), ("v{a}-{b}", "v1-2"), ("{a}:stop", "x:stop")] {
            assert!(fits(segment, text), "{segment} {text}");
        }
        for (segment, text) in [("{a}", ""), ("{a}.json", ".json"), ("v{a}-{b}", "v1-"), ("a", "b"), ("v{a}", "x1")] {
            assert!(!fits(segment, text), "{segment} {text}");
        }
    }

    #[test]
    fn a_grant_has_a_wildcard_for_each_segment_with_a_variable() {
        assert_eq!(wildcards("/v1/{owner}/a b/*/{id}.json/"), "/v1/*/a%20b/%2A/*/");
    }
}
