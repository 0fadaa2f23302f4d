//! Decides whether a URI could come from an RFC 6570 template. The plugin reads the values itself.

/// Takes time in proportion to the URI's length times the template's.
pub fn matches(template: &str, uri: &str) -> bool {
    let uri = uri.as_bytes();
    // Each place in the URI that the template so far can end at.
    let mut reachable = vec![false; uri.len() + 1];
    reachable[0] = true;
    let mut rest = template;
    while let Some((literal, after)) = rest.split_once('{') {
        let Some((expression, after)) = after.split_once('}') else { return false };
        pass_literal(&mut reachable, uri, literal.as_bytes());
        // A plain variable stays within one segment. One with an operator may span several.
        let spans = expression.starts_with(['+', '#', '/', '?', '&', ';', '.']);
        for (at, byte) in uri.iter().enumerate() {
            reachable[at + 1] |= reachable[at] && (spans || !b"/?#".contains(byte));
        }
        rest = after;
    }
    pass_literal(&mut reachable, uri, rest.as_bytes());
    reachable[uri.len()]
}

fn pass_literal(reachable: &mut [bool], uri: &[u8], literal: &[u8]) {
    for end in (0..=uri.len()).rev() {
        reachable[end] =
            end.checked_sub(literal.len()).is_some_and(|start| reachable[start] && uri[start..end] == *literal);
    }
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_plain_variable_stays_in_its_segment_and_a_reserved_one_does_not() {
        assert!(matches("test://template/{id}/data", "test://template/123/data"));
        assert!(!matches("test://template/{id}/data", "test://template/1/2/data"));
        assert!(!matches("test://template/{id}/data", "test://template/123/data/more"));
        assert!(matches("file:///docs/{+path}", "file:///docs/a/b%20c.md"));
        assert!(!matches("file:///docs/{+path}", "file:///etc/passwd"));
        assert!(matches("s://find{?q,n}", "s://find?q=a&n=1"));
        assert!(!matches("s://{unclosed", "s://{unclosed"));
    }
}
