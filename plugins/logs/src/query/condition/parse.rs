//! From SQL to a [`Condition`].

use sqlparser::ast::{BinaryOperator, Expr, InTarget, UnaryOperator, Value};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Token};

use super::tokens::{LogDialect, misplaced_joint, tokenize};
use super::{Condition, LikePattern, Literal, Operator, SyntaxError};
use crate::level::Level;
use crate::query::Number;

const DEEPEST: usize = 40;
const UNSUPPORTED: &str = "only comparisons, AND, OR, NOT, IN, BETWEEN, LIKE, ILIKE and IS NULL are supported, with no \
    functions or arithmetic. ILIKE ignores case, and `extract` makes a field of part of the text.";

/// A cause, and where it lies.
struct Fault(String, Location);

enum Operand {
    Field(String),
    Number(Number),
    Text(String),
    Boolean(bool),
    Null,
}

pub fn parse(text: &str) -> Result<Condition, SyntaxError> {
    read(text).map_err(|Fault(cause, place)| {
        let lines_above = text.split_inclusive('\n').take(place.line.saturating_sub(1) as usize);
        let above: usize = lines_above.map(|line| line.chars().count()).sum();
        // The parser gives the end of the text no place.
        let at = if place.line == 0 { text.chars().count() } else { above + place.column.saturating_sub(1) as usize };
        SyntaxError { cause, line: text.replace(char::is_control, " "), at }
    })
}

fn read(text: &str) -> Result<Condition, Fault> {
    let tokens = tokenize(text).map_err(|error| Fault(format!("{}.", error.message.to_lowercase()), error.location))?;
    if let Some(joint) = misplaced_joint(&tokens) {
        return Err(Fault(format!("expected a field or a value, found {joint}."), joint.span.start));
    }
    let mut parser = Parser::new(&LogDialect).with_recursion_limit(DEEPEST).with_tokens_with_locations(tokens);
    let expression = parser.parse_expr().map_err(|error| parser_fault(&error, &parser))?;
    let next = parser.peek_token();
    if next.token != Token::EOF {
        return Err(Fault(format!("AND, OR, a comparison or the end was expected, not `{next}`."), next.span.start));
    }
    // One operator may make several levels.
    let condition = condition(&expression, 0)?;
    if condition.depth() > DEEPEST {
        return Err(too_deep(Location::new(1, 1)));
    }
    Ok(condition)
}

fn too_deep(place: Location) -> Fault {
    Fault(format!("it is nested more than {DEEPEST} deep."), place)
}

/// The parser gives the place only as the end of its message.
fn parser_fault(error: &ParserError, parser: &Parser) -> Fault {
    let (ParserError::ParserError(message) | ParserError::TokenizerError(message)) = error else {
        return too_deep(parser.peek_token().span.start);
    };
    let (cause, place) = message.rsplit_once(" at Line: ").unwrap_or((message, ""));
    let place = place.split_once(", Column: ").and_then(|(line, column)| line.parse().ok().zip(column.parse().ok()));
    let cause = if cause.starts_with("No infix parser") { "this is not an operator of SQL" } else { cause };
    let cause = cause.replacen("Expected:", "expected", 1).replacen("found: EOF", "found the end", 1);
    let cause = cause.replacen("found:", "found", 1).replacen("an expression", "a field or a value", 1);
    Fault(format!("{cause}."), place.map_or(Location::empty(), |(line, column)| Location::new(line, column)))
}

fn fault(cause: impl Into<String>, expression: &Expr) -> Fault {
    Fault(cause.into(), start_of(expression))
}

/// `Expr::span` would bring all of SQL's statements into the plugin.
fn start_of(expression: &Expr) -> Location {
    match expression {
        Expr::Identifier(name) => name.span.start,
        Expr::Value(value) => value.span.start,
        Expr::BinaryOp { left: inside, .. } | Expr::UnaryOp { expr: inside, .. } | Expr::Nested(inside) => {
            start_of(inside)
        }
        Expr::Function(function) => {
            let name = function.name.0.first().and_then(|part| part.as_ident());
            name.map_or(Location::new(1, 1), |name| name.span.start)
        }
        _ => Location::new(1, 1),
    }
}

fn negated_if(is_negated: bool, condition: Condition) -> Condition {
    if is_negated { condition.negated() } else { condition }
}

/// `depth` is checked here too, since the parser's own limit does not count `IS TRUE IS TRUE`.
fn condition(expression: &Expr, depth: usize) -> Result<Condition, Fault> {
    if depth > DEEPEST {
        return Err(too_deep(start_of(expression)));
    }
    let inner = |inside| condition(inside, depth + 1);
    let is_true = |inside| Condition::IsTrue(Box::new(inside));
    Ok(match expression {
        Expr::Nested(inside) => inner(inside)?,
        Expr::BinaryOp { op: op @ BinaryOperator::And, .. } => Condition::All(chain(expression, op, depth)?),
        Expr::BinaryOp { op: op @ BinaryOperator::Or, .. } => Condition::Any(chain(expression, op, depth)?),
        Expr::BinaryOp { left, op, right } => {
            let operator = operator(op).ok_or_else(|| fault(UNSUPPORTED, expression))?;
            comparison(left, operator, right)?
        }
        Expr::UnaryOp { op: UnaryOperator::Not, expr } => inner(expr)?.negated(),
        Expr::IsNull(field) => Condition::IsNull(field_name(field)?),
        Expr::IsNotNull(field) => Condition::is_present(&field_name(field)?),
        Expr::IsTrue(inside) => is_true(inner(inside)?),
        Expr::IsNotTrue(inside) => is_true(inner(inside)?).negated(),
        Expr::IsFalse(inside) => is_true(inner(inside)?.negated()),
        Expr::IsNotFalse(inside) => is_true(inner(inside)?.negated()).negated(),
        Expr::IsNotDistinctFrom(left, right) => sameness(left, right)?,
        Expr::IsDistinctFrom(left, right) => sameness(left, right)?.negated(),
        Expr::In { expr, target: InTarget::List(list), negated, .. } => {
            let each = list.iter().map(|item| comparison(expr, Operator::Equal, item));
            negated_if(*negated, Condition::Any(each.collect::<Result<_, _>>()?))
        }
        Expr::Between { expr, negated, low, high } => {
            let low = comparison(expr, Operator::GreaterOrEqual, low)?;
            let high = comparison(expr, Operator::LessOrEqual, high)?;
            negated_if(*negated, Condition::All(vec![low, high]))
        }
        Expr::Like { negated, any: false, expr, pattern, escape_char } => {
            negated_if(*negated, like(expr, pattern, escape_char.as_deref(), false)?)
        }
        Expr::ILike { negated, any: false, expr, pattern, escape_char } => {
            negated_if(*negated, like(expr, pattern, escape_char.as_deref(), true)?)
        }
        _ => match operand(expression)? {
            Operand::Field(name) => Condition::Like(name, LikePattern::in_any_case("true")),
            Operand::Boolean(value) => Condition::Constant(Some(value)),
            Operand::Null => Condition::Constant(None),
            _ => return Err(fault("a value alone is not a condition. To find text, use `keyword`.", expression)),
        },
    })
}

/// The parts of `a AND b AND c`. The parser nests them to the left, as deep as the chain is long.
fn chain(mut expression: &Expr, joint: &BinaryOperator, depth: usize) -> Result<Vec<Condition>, Fault> {
    let mut parts = Vec::new();
    while let Expr::BinaryOp { left, op, right } = expression
        && op == joint
    {
        parts.push(&**right);
        expression = left;
    }
    parts.push(expression);
    parts.into_iter().rev().map(|part| condition(part, depth + 1)).collect()
}

fn operator(operator: &BinaryOperator) -> Option<Operator> {
    Some(match operator {
        BinaryOperator::Eq => Operator::Equal,
        BinaryOperator::NotEq => Operator::NotEqual,
        BinaryOperator::Lt => Operator::Less,
        BinaryOperator::LtEq => Operator::LessOrEqual,
        BinaryOperator::Gt => Operator::Greater,
        BinaryOperator::GtEq => Operator::GreaterOrEqual,
        _ => return None,
    })
}

fn operand(expression: &Expr) -> Result<Operand, Fault> {
    let number = |text: &str| match Number::parse(text.as_bytes()) {
        Some(number) => Ok(Operand::Number(number)),
        None => Err(fault("this number is out of range.", expression)),
    };
    match expression {
        Expr::Nested(inside) => operand(inside),
        Expr::Identifier(name) => Ok(Operand::Field(name.value.clone())),
        Expr::UnaryOp { op: sign @ (UnaryOperator::Minus | UnaryOperator::Plus), expr } => match operand(expr)? {
            Operand::Number(digits) => number(&format!("{sign}{digits}")),
            _ => Err(fault(UNSUPPORTED, expression)),
        },
        Expr::Value(value) => match &value.value {
            Value::Number(digits, _) => number(digits),
            Value::SingleQuotedString(text) => Ok(Operand::Text(text.clone())),
            Value::Boolean(value) => Ok(Operand::Boolean(*value)),
            Value::Null => Ok(Operand::Null),
            _ => Err(fault(UNSUPPORTED, expression)),
        },
        _ => Err(fault(UNSUPPORTED, expression)),
    }
}

fn field_name(expression: &Expr) -> Result<String, Fault> {
    match operand(expression)? {
        Operand::Field(name) => Ok(name),
        _ => Err(fault("a field's name was expected. Only text goes in single quotes.", expression)),
    }
}

fn comparison(left: &Expr, operator: Operator, right: &Expr) -> Result<Condition, Fault> {
    match (operand(left)?, operand(right)?) {
        (Operand::Field(field), value) => compare_field(field, operator, value, right),
        (value, Operand::Field(field)) => compare_field(field, operator.mirrored(), value, left),
        (Operand::Number(left), Operand::Number(right)) => {
            Ok(Condition::Constant(Some(operator.accepts(left.compare(right)))))
        }
        _ => Err(fault("one side must be a field's name. Only text goes in single quotes.", left)),
    }
}

fn compare_field(field: String, operator: Operator, value: Operand, written: &Expr) -> Result<Condition, Fault> {
    let in_any_case = |field, text: &str| {
        negated_if(operator == Operator::NotEqual, Condition::Like(field, LikePattern::in_any_case(text)))
    };
    Ok(match value {
        Operand::Null => Condition::Constant(None),
        Operand::Field(other) => Condition::CompareFields(field, operator, other),
        Operand::Text(name) if field == "level" => compare_level(operator, &name, written)?,
        Operand::Number(number) if field == "level" => compare_level(operator, &number.to_string(), written)?,
        Operand::Text(name) if field == "service" && operator.is_equality() => in_any_case(field, &name),
        Operand::Boolean(value) if operator.is_equality() => in_any_case(field, &value.to_string()),
        Operand::Boolean(_) => return Err(fault("TRUE and FALSE go with = or !=.", written)),
        Operand::Number(number) => Condition::Compare(field, operator, Literal::Number(number)),
        Operand::Text(text) => compare_text(field, operator, text),
    })
}

/// `version = '1.10'` is about the text, while `status >= '500'` and `rt = '1s'` are about numbers.
fn compare_text(field: String, operator: Operator, text: String) -> Condition {
    let has_unit = text.ends_with(char::is_alphabetic);
    match (Number::parse(text.as_bytes()), operator.is_equality()) {
        (Some(length), true) if has_unit => {
            // `window != '5m'` is also true of the value `all`.
            let as_length = Condition::Compare(field.clone(), Operator::Equal, Literal::Duration(length));
            let is_equal =
                Condition::Any(vec![Condition::IsTrue(Box::new(as_length)), Condition::equals(&field, &text)]);
            negated_if(operator == Operator::NotEqual, is_equal)
        }
        (Some(length), false) if has_unit => Condition::Compare(field, operator, Literal::Duration(length)),
        (Some(number), false) => Condition::Compare(field, operator, Literal::Number(number)),
        _ => Condition::Compare(field, operator, Literal::Text(text)),
    }
}

/// Levels are ordered by severity, and may have any of their usual spellings.
fn compare_level(operator: Operator, name: &str, written: &Expr) -> Result<Condition, Fault> {
    let wanted = Level::from_field(name.as_bytes())
        .ok_or_else(|| fault("the levels are 'trace', 'debug', 'info', 'warn', 'error' and 'fatal'.", written))?;
    let is = |level: Level| Condition::equals("level", level.name());
    let (accepted, refused): (Vec<Level>, Vec<Level>) =
        Level::ALL.into_iter().partition(|level| operator.accepts(level.cmp(&wanted)));
    // An empty list would be false of an entry with no level, where it should be unknown.
    Ok(if accepted.is_empty() {
        Condition::Any(refused.into_iter().map(is).collect()).negated()
    } else {
        Condition::Any(accepted.into_iter().map(is).collect())
    })
}

/// `IS NOT DISTINCT FROM`, which is never unknown.
fn sameness(left: &Expr, right: &Expr) -> Result<Condition, Fault> {
    let is_null = |side| {
        Ok(match operand(side)? {
            Operand::Field(name) => Condition::IsNull(name),
            value => Condition::Constant(Some(matches!(value, Operand::Null))),
        })
    };
    let are_equal = Condition::IsTrue(Box::new(comparison(left, Operator::Equal, right)?));
    Ok(Condition::Any(vec![are_equal, Condition::All(vec![is_null(left)?, is_null(right)?])]))
}

fn like(field: &Expr, pattern: &Expr, escape: Option<&Expr>, ignores_case: bool) -> Result<Condition, Fault> {
    let text = |expression| match operand(expression)? {
        Operand::Text(text) => Ok(text),
        _ => Err(fault("LIKE takes text in single quotes, as in path LIKE '/api/%'.", expression)),
    };
    let escape = escape.map(text).transpose()?.and_then(|escape| escape.chars().next());
    let like = LikePattern::new(&text(pattern)?, escape, ignores_case);
    if like.compile().is_none() {
        return Err(fault("this pattern is too long.", pattern));
    }
    Ok(Condition::Like(field_name(field)?, like))
}
