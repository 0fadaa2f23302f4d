//! Gets a regex from the model, runs it on the examples, and sends back what failed.

use cubby_sdk::{Error, Message, Result, ask};
use fancy_regex::Regex;

use crate::settings::RAISE_MAX_TOKENS;
use crate::task::{Task, truncation_note};

const MAX_FAULTS: usize = 10;
const ATTEMPTS: usize = 3;
const MAX_PATTERN: usize = 8 * 1024;

pub struct Examples {
    pub matching: Vec<String>,
    pub other: Vec<String>,
}

impl Examples {
    /// The examples as the model is told them.
    pub fn listing(&self) -> String {
        [("It must match each of these in full", &self.matching), ("It must match none of these", &self.other)]
            .into_iter()
            .filter(|(_, examples)| !examples.is_empty())
            .map(|(heading, examples)| format!("\n\n{heading}:\n{}", examples.join("\n")))
            .collect()
    }

    /// What is known of a pattern that passed.
    pub fn summary(&self) -> String {
        match (self.matching.len(), self.other.len()) {
            (0, 0) => "It compiles. With no examples, nothing else was checked.".into(),
            (matching, other) => {
                format!(
                    "Checked against whole strings. Examples matched: {matching}. Counterexamples rejected: {other}."
                )
            }
        }
    }

    /// One sentence for each thing that is wrong with the pattern.
    fn faults(&self, pattern: &str) -> Vec<String> {
        // Alone first, since the wrapping would balance the brackets of `a)|(b`.
        let regex = match Regex::new(pattern).and_then(|_| Regex::new(&anchored(pattern))) {
            Ok(regex) => regex,
            Err(error) => return vec![format!("It does not compile: {error}.")],
        };
        let cases = self.matching.iter().map(|text| (text, true)).chain(self.other.iter().map(|text| (text, false)));
        let mut faults = Vec::new();
        for (text, wanted) in cases {
            match regex.is_match(text.as_str()) {
                Ok(found) if found == wanted => {}
                Ok(true) => faults.push(format!("It must not match `{text}`, but does.")),
                Ok(false) => faults.push(format!("It does not match all of `{text}`.")),
                Err(_) => return vec![format!("It backtracks too much on `{text}`.")],
            }
        }
        if faults.len() > MAX_FAULTS {
            let more = faults.drain(MAX_FAULTS..).len();
            faults.push(format!("It fails {more} more examples."));
        }
        faults
    }
}

/// A pattern that passed the examples.
pub struct Generated {
    pub pattern: String,
    /// Set if the model did not read all of the prompt, in any attempt.
    pub warning: Option<String>,
}

/// Each question ends the call, and the next round replays this loop with one more answer.
pub fn generate(task: &Task, examples: &Examples) -> Result<Generated> {
    let mut question = task.question()?;
    let mut verdict = String::new();
    let mut warning = None;
    for attempt in 1..=ATTEMPTS {
        let reply = ask::model(&format!("attempt-{attempt}"), question.clone())?;
        warning = warning.or_else(|| truncation_note(&reply));
        let answer = task.answer_in(&reply);
        let (said, faults) = match extract(&answer) {
            _ if reply.is_cut_off() => ("(cut off)", "The reply was cut off. It must be far shorter.".into()),
            None => ("(no pattern)", "The reply did not contain a single pattern in a code block.".into()),
            Some(pattern) => match examples.faults(pattern) {
                faults if faults.is_empty() => return Ok(Generated { pattern: pattern.into(), warning }),
                faults => (pattern, faults.join("\n")),
            },
        };
        verdict = if reply.is_cut_off() {
            format!("Its last reply was cut off at its token limit. {RAISE_MAX_TOKENS}")
        } else {
            format!("Check the examples, or describe it more exactly. The last attempt: {said}\n{faults}")
        };
        question = question
            .then(Message::assistant(format!("```\n{said}\n```")))
            .then(Message::user(format!("{faults}\nReply with a corrected pattern alone, in one code block.")));
    }
    if let Some(warning) = warning {
        verdict = format!("{verdict}\n\n{warning}");
    }
    Err(Error::failed(format!("The model found no regex that passes in {ATTEMPTS} attempts. {verdict}")))
}

fn anchored(pattern: &str) -> String {
    // In verbose mode, a last comment would swallow the closing bracket.
    let end_of_comment = if pattern.starts_with("(?x") { "\n" } else { "" };
    format!(r"\A(?:{pattern}{end_of_comment})\z")
}

/// The first code block, or else a reply of one line, less any backticks or slashes around it.
fn extract(reply: &str) -> Option<&str> {
    let code = match reply.split("```").nth(1) {
        Some(block) => block.split_once('\n').map_or(block, |(_language, code)| code),
        None if reply.contains('\n') => return None,
        None => reply.split('`').nth(1).filter(|_| reply.matches('`').count() == 2).unwrap_or(reply),
    };
    let code = code.trim_matches(['\r', '\n']);
    let literal = code.strip_prefix("/^").and_then(|_| code[1..].strip_suffix('/'));
    Some(literal.unwrap_or(code)).filter(|pattern| (1..=MAX_PATTERN).contains(&pattern.len()))
}
