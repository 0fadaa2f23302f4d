//! A request's query.

use percent_encoding::percent_decode_str;

use super::arguments::Arguments;
use super::error::ArgumentError;
use super::style::{self, Escape};
use crate::api::{Location, Operation};

pub fn build(operation: &Operation, arguments: &Arguments) -> Result<String, ArgumentError> {
    let given = match &arguments.next_page {
        Some(query) => query.split('&').map(str::to_owned).collect(),
        None => from_parameters(operation, arguments)?,
    };
    let fixed: Vec<&str> = operation.fixed_query.iter().flat_map(|query| query.split('&')).collect();
    let mut pairs = fixed.clone();
    for pair in &given {
        let (key, value) = decode(pair);
        // Those keys say which operation it is.
        match fixed.iter().map(|pair| decode(pair)).find(|(fixed_key, _)| fixed_key.eq_ignore_ascii_case(&key)) {
            None => pairs.push(pair),
            Some((_, fixed_value)) if fixed_value == value => {}
            Some((_, fixed_value)) if fixed_value.is_empty() => {
                // Such a key need only be there.
                pairs.retain(|earlier| decode(earlier) != (key.clone(), String::new()));
                pairs.push(pair);
            }
            Some((fixed_key, _)) => return Err(ArgumentError::FixedQuery(fixed_key)),
        }
    }
    Ok(pairs.join("&"))
}

fn from_parameters(operation: &Operation, arguments: &Arguments) -> Result<Vec<String>, ArgumentError> {
    let mut written = Vec::new();
    for (parameter, value) in arguments.at(operation, Location::Query) {
        let escape = if parameter.encoding.allow_reserved { Escape::ReservedQuery } else { Escape::All };
        let pairs = style::pairs(&parameter.name, value, parameter.encoding, escape)?;
        let argument = &parameter.argument;
        if pairs.is_empty() && (argument.is_required || !operation.heading.is_reading()) {
            return Err(ArgumentError::Vanishes(argument.name.clone()));
        }
        written.extend(pairs.iter().map(|(name, value)| format!("{name}={value}")));
    }
    Ok(written)
}

fn decode(pair: &str) -> (String, String) {
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    (decode(key), decode(value))
}
