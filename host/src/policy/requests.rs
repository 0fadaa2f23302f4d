//! The methods and paths that a grant is limited to.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use http::{HeaderMap, Method};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Deserializer};
use url::Url;

/// Some server takes each of these, once decoded, for the end of a segment or a path, or decodes it again.
const AMBIGUOUS: [char; 6] = ['/', '\\', '%', ';', '?', '#'];
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'*').add(b'"').add(b'{').add(b'}');
/// A header whose name has one of these in it changes who asks, the method, the path or the protocol.
const OVERRIDING_HEADERS: [&str; 15] = [
    "impersonate",
    "runas",
    "x-remote-",
    "upgrade",
    "sec-websocket-",
    "http2-settings",
    "x-stream-protocol-",
    "method-override",
    "x-http-method",
    "x-original-",
    "x-rewrite-",
    "x-forwarded-",
    "x-override-",
    "x-envoy-",
    "x-middleware-",
];
const OVERRIDING_PARAMETER: &str = "_method";

/// One entry of `allow`: `METHOD /path`, in which a `*` stands for one whole segment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequestPattern {
    method: Method,
    segments: Vec<Segment>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Segment {
    Any,
    /// Decoded.
    Exactly(String),
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadRequestPattern {
    #[error("{0:?} is not a method and a path: write it like \"GET /containers/*/logs\"")]
    Form(String),
    #[error("in {0:?}, a * must be a whole segment. For a literal *, write %2A")]
    PartialWildcard(String),
    #[error("{0:?} has a query, an empty or dot segment, or an escaped separator, so it cannot match any request")]
    Ambiguous(String),
}

impl RequestPattern {
    /// The pattern for this request alone, unless servers may differ on what its path means.
    pub fn exactly(method: &Method, url: &Url) -> Option<Self> {
        let segments = decode(url.path())?.into_iter().map(|text| Segment::Exactly(text.into_owned()));
        Some(Self { method: method.clone(), segments: segments.collect() })
    }

    pub fn method(&self) -> &str {
        self.method.as_str()
    }

    /// Whether this matches every request that `other` matches.
    fn covers(&self, other: &Self) -> bool {
        let covers = |pair: (&Segment, &Segment)| match pair {
            (Segment::Any, Segment::Exactly(text)) => !text.is_empty(),
            (ours, theirs) => ours == theirs,
        };
        self.method == other.method
            && self.segments.len() == other.segments.len()
            && self.segments.iter().zip(&other.segments).all(covers)
    }

    fn overlaps(&self, other: &Self) -> bool {
        let overlaps = |(ours, theirs): (&Segment, &Segment)| ours == theirs || [ours, theirs].contains(&&Segment::Any);
        self.method == other.method
            && self.segments.len() == other.segments.len()
            && self.segments.iter().zip(&other.segments).all(overlaps)
    }
}

/// The segments of an absolute path as a server reads them, if all servers read them alike.
fn decode(path: &str) -> Option<Vec<Cow<'_, str>>> {
    let written: Vec<&str> = path.strip_prefix('/')?.split('/').collect();
    let mut segments = Vec::new();
    for (index, segment) in written.iter().enumerate() {
        let text = percent_decode_str(segment).decode_utf8().ok()?;
        let is_trailing_slash = text.is_empty() && index + 1 == written.len();
        // Windows drops the dots and spaces at the end of a name.
        let is_dots = text.trim_matches(['.', ' ']).is_empty() && !is_trailing_slash;
        if is_dots || text.contains(AMBIGUOUS) || text.contains(char::is_control) {
            return None;
        }
        segments.push(text);
    }
    Some(segments)
}

impl FromStr for RequestPattern {
    type Err = BadRequestPattern;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let malformed = || BadRequestPattern::Form(text.into());
        let [method, path] = text.split_whitespace().collect::<Vec<_>>()[..] else { return Err(malformed()) };
        if !method.bytes().all(|byte| byte.is_ascii_alphabetic()) || !path.starts_with('/') {
            return Err(malformed());
        }
        let method = method.to_ascii_uppercase().parse().map_err(|_| malformed())?;
        let decoded = decode(path).ok_or_else(|| BadRequestPattern::Ambiguous(text.into()))?;
        let mut segments = Vec::new();
        for (written, decoded) in path.split('/').skip(1).zip(decoded) {
            segments.push(match written {
                "*" => Segment::Any,
                _ if written.contains('*') => return Err(BadRequestPattern::PartialWildcard(text.into())),
                _ => Segment::Exactly(decoded.into_owned()),
            });
        }
        Ok(Self { method, segments })
    }
}

impl fmt::Display for RequestPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.method)?;
        for segment in &self.segments {
            match segment {
                Segment::Any => f.write_str("/*")?,
                Segment::Exactly(text) => write!(f, "/{}", utf8_percent_encode(text, ESCAPED))?,
            }
        }
        Ok(())
    }
}

/// A grant's `allow`. With no pattern, the grant is not limited.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Allowed(Vec<RequestPattern>);

impl Allowed {
    pub fn new(patterns: impl IntoIterator<Item = RequestPattern>) -> Self {
        let mut distinct = Vec::new();
        for pattern in patterns {
            if !distinct.contains(&pattern) {
                distinct.push(pattern);
            }
        }
        Self(distinct)
    }

    pub fn patterns(&self) -> &[RequestPattern] {
        &self.0
    }

    pub fn is_limited(&self) -> bool {
        !self.0.is_empty()
    }

    /// `request` is what [`RequestPattern::exactly`] gave.
    pub fn admits(&self, request: Option<&RequestPattern>) -> bool {
        !self.is_limited() || request.is_some_and(|request| self.0.iter().any(|pattern| pattern.covers(request)))
    }

    /// Whether both admit some request.
    pub fn overlaps(&self, other: &Self) -> bool {
        let has_shared = self.0.iter().any(|ours| other.0.iter().any(|theirs| ours.overlaps(theirs)));
        !self.is_limited() || !other.is_limited() || has_shared
    }

    /// Whether this admits every request that `other` admits.
    pub fn covers(&self, other: &Self) -> bool {
        !self.is_limited() || (other.is_limited() && other.0.iter().all(|pattern| self.admits(Some(pattern))))
    }
}

/// Follows what is granted, and is empty if that is not limited.
impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, pattern) in self.0.iter().enumerate() {
            write!(f, "{}{pattern}", if index == 0 { ", only for " } else { ", " })?;
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Allowed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let texts = Vec::<String>::deserialize(deserializer)?;
        if texts.is_empty() {
            return Err(serde::de::Error::custom("`allow` is empty: list some requests, or remove the grant"));
        }
        let patterns = texts.iter().map(|text| text.parse()).collect::<Result<Vec<_>, _>>();
        patterns.map(Self::new).map_err(serde::de::Error::custom)
    }
}

/// The header or parameter with which a server could take a request for another than the one that was checked.
pub fn overriding_part(url: &Url, headers: &HeaderMap) -> Option<String> {
    // CGI gives `a_b` and `a-b` one name.
    let overrides = |name: &str| OVERRIDING_HEADERS.iter().any(|part| name.replace('_', "-").contains(part));
    if let Some(name) = headers.keys().find(|name| overrides(name.as_str())) {
        return Some(format!("the header {name}"));
    }
    let has_parameter = url.query_pairs().any(|(key, _)| key.eq_ignore_ascii_case(OVERRIDING_PARAMETER));
    has_parameter.then(|| format!("the parameter {OVERRIDING_PARAMETER}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(pattern: &str, method: &str, target: &str) -> bool {
        let url = Url::parse(&format!("http://example.com{target}")).unwrap();
        let request = RequestPattern::exactly(&method.parse().unwrap(), &url);
        Allowed::new([pattern.parse().unwrap()]).admits(request.as_ref())
    }

    #[test]
    fn a_wildcard_is_one_segment_however_the_path_is_spelled() {
        let pattern = "get /containers/*/logs";
        for target in
            ["/containers/a/logs", "/containers/a.b/logs?x=/../", "/%63ontainers/é/logs", "/x/../containers/a/logs"]
        {
            assert!(admits(pattern, "GET", target), "{target}");
        }
        let middles = "a/b .. %2e%2E .%20 ... a%2fb a%2Fjson%3F a%5Cb a\\b a%252Fb ..; a;b a%00 a%0a a%23 %c0%af %zz";
        for middle in middles.split(' ').chain([""]) {
            assert!(!admits(pattern, "GET", &format!("/containers/{middle}/logs")), "{middle}");
        }
        for target in ["/containers/a/logs/", "/containers/a/logs/../json", "//containers/a/logs", "/Containers/a/logs"]
        {
            assert!(!admits(pattern, "GET", target), "{target}");
        }
        for method in ["POST", "HEAD", "get"] {
            assert!(!admits(pattern, method, "/containers/a/logs"), "{method}");
        }
        assert!(!admits("GET /pods/*", "GET", "/pods/"));
        assert!(admits("GET /", "GET", "/?a"));
    }

    #[test]
    fn an_escaped_star_is_only_itself() {
        assert!(admits("POST /logs-%2A/_search", "POST", "/logs-*/_search"));
        assert!(!admits("POST /%2A/_search", "POST", "/users/_search"));
        let text = "POST /%2A/*/a%20b";
        assert_eq!(text.parse::<RequestPattern>().unwrap().to_string(), text);
    }

    #[test]
    fn a_pattern_that_would_mislead_is_refused() {
        for text in ["/a", "GET", "* /a", "GET a", "GET /a b", "GET /a*", "GET /**", "GET /a?b=1", "GET /a/../b"] {
            assert!(text.parse::<RequestPattern>().is_err(), "{text}");
        }
    }
}
