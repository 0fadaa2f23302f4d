//! Fills in a path, so that no argument changes which operation it is.
//!
//! Escaping is not enough: URL parsers take `%2E%2E` for `..`, and many servers decode `%2F` before they route.

use percent_encoding::percent_decode_str;

use super::arguments::Arguments;
use super::error::ArgumentError;
use super::style::{self, Escape};
use crate::api::{Location, Operation};
use crate::storage::Route;
use crate::template::{self, Piece};

pub fn build(operation: &Operation, arguments: &Arguments, routes: &[Route]) -> Result<String, ArgumentError> {
    let template = &operation.heading.path;
    let mut path = String::new();
    for piece in template::pieces(template) {
        match piece {
            Piece::Literal(text) => path += text,
            Piece::Variable(name) => path += &fill(operation, arguments, name)?,
        }
    }
    let decoded = percent_decode_str(&path).decode_utf8_lossy();
    let segments: Vec<&str> = template::segments(&decoded).collect();
    let own = specificity(template);
    let has_long_parameter = arguments.at(operation, Location::Path).any(|(one, _)| one.encoding.allow_reserved);
    let is_still_own = has_long_parameter || matches(template, &segments);
    let is_rival = |(_, other): &&Route| {
        let is_match =
            matches(other, &segments) || (decoded.contains(';') && matches(other, &without_matrix(&segments)));
        is_match && other != template && (!is_still_own || specificity(other) > own)
    };
    match routes.iter().find(is_rival) {
        Some((name, _)) => Err(ArgumentError::OtherOperation(name.clone())),
        None => Ok(path),
    }
}

fn fill(operation: &Operation, arguments: &Arguments, name: &str) -> Result<String, ArgumentError> {
    let found = arguments.at(operation, Location::Path).find(|(parameter, _)| parameter.name == name);
    let (parameter, value) = found.ok_or_else(|| ArgumentError::LeavesPath(name.into()))?;
    let escape = if parameter.encoding.allow_reserved { Escape::AllButSlash } else { Escape::All };
    let text = style::text(name, value, parameter.encoding, escape)?;

    let decoded = percent_decode_str(&text).decode_utf8_lossy();
    let mut parts = decoded.split(['/', '\\']).filter(|part| !part.is_empty()).peekable();
    // Servlet containers drop what follows a `;`.
    let is_dots = |part: &str| matches!(part.split(';').next().map(str::trim), Some("." | ".."));
    if parts.peek().is_none() || parts.any(is_dots) {
        return Err(ArgumentError::LeavesPath(parameter.argument.name.clone()));
    }
    Ok(text)
}

fn without_matrix<'a>(segments: &[&'a str]) -> Vec<&'a str> {
    segments.iter().map(|segment| segment.split(';').next().unwrap_or(segment)).collect()
}

fn matches(template: &str, segments: &[&str]) -> bool {
    template::segments(template).count() == segments.len()
        && template::segments(template).zip(segments).all(|(segment, text)| template::fits(segment, text))
}

/// Of two templates that match a path, a server takes the one that is more literal, from the left.
fn specificity(template: &str) -> Vec<usize> {
    let of_segment = |segment: &str| match template::variables(segment).collect::<Vec<_>>()[..] {
        [] => usize::MAX,
        [name] => segment.len() - name.len() - "{}".len(),
        // Such as `{name}.{format}`, which would claim every name with a dot.
        _ => 0,
    };
    template::segments(template).map(of_segment).collect()
}
