use super::*;

fn pattern(text: &str) -> HostPattern {
    text.parse().unwrap()
}

#[test]
fn spellings_of_one_host_are_equal() {
    for (text, canonical) in [
        (" HTTPS://API.Example.com.:443/ ", "api.example.com"),
        ("http://example.com:80", "http://example.com"),
        ("bücher.example", "xn--bcher-kva.example"),
        ("[0::1]:9200", "[::1]:9200"),
        ("http://localhost:*+private", "http://localhost:*"),
        ("*.Corp.example:9200+private", "*.corp.example:9200+private"),
    ] {
        assert_eq!(pattern(text).to_string(), canonical);
        assert_eq!(pattern(text), pattern(canonical));
    }
}

#[test]
fn a_pattern_matches_its_scheme_host_and_port_only() {
    for (text, url, expected) in [
        ("example.com", "https://EXAMPLE.com./a", true),
        ("example.com", "http://example.com", false),
        ("example.com", "http://example.com:443", false),
        ("example.com", "https://example.com:8443", false),
        ("example.com", "https://www.example.com", false),
        ("example.com", "https://example.com@other.example", false),
        ("example.com:*", "https://example.com:8443", true),
        ("*.example.com", "https://a.b.example.com", true),
        ("*.example.com", "https://example.com", false),
        ("*.example.com", "https://badexample.com", false),
        ("*", "https://example.org", true),
        ("*", "http://example.org", false),
        ("http://127.0.0.1", "http://2130706433", true),
    ] {
        let origin = Origin::of(&url.parse().unwrap()).unwrap();
        assert_eq!(pattern(text).matches(&origin), expected, "{text} and {url}");
        assert_eq!(pattern(text).covers(&origin.into()), expected, "{text} and {url}");
    }
    assert!(pattern("*.example.com").covers(&pattern("*.eu.example.com")));
    assert!(!pattern("*.eu.example.com").covers(&pattern("*.example.com")));
    assert!(!pattern("example.com").covers(&pattern("example.com:*")));
}

#[test]
fn a_url_cannot_spell_a_pattern() {
    for url in ["https://*/", "https://*.com/", "https://a.example+private/", "https://a';b/", "https://a:0/"] {
        assert_eq!(Origin::of(&url.parse().unwrap()), None, "{url}");
    }
}

#[test]
fn private_addresses_are_opt_in() {
    for text in ["localhost", "app.localhost", "10.0.0.1", "[::1]", "db.example+private", "*+private"] {
        assert!(pattern(text).allows_private(), "{text}");
    }
    for text in ["*", "db.example", "*.example", "localhost.example", "notlocalhost"] {
        assert!(!pattern(text).allows_private(), "{text}");
    }
}

#[test]
fn a_mistake_is_named() {
    for (text, cause) in [
        ("", "empty host"),
        ("ftp://example.com", "https or http"),
        ("example.com/api", "cannot include a path"),
        ("example.com:0", "1 to 65535"),
        ("api*.example.com", "whole first label"),
        ("::1", "brackets"),
        ("a.example,b.example", "invalid name"),
        ("https://ann:hunter2@example.com", "as a secret"),
    ] {
        let error = text.parse::<HostPattern>().unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("hunter2"), "{text}: {error}");
    }
}
