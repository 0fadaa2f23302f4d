//! Has a language model analyze logs, write regexes and explain code.
//!
//! Each job is a tool, which asks a model through Cubby, and a prompt, which hands the same task
//! to the client's own model.

mod condense;
mod pattern;
mod reasoning;
mod settings;
mod task;
#[cfg(test)]
mod tests;

use cubby_sdk::{Access, Content, Result, arguments, prompt, tool};

use crate::pattern::Examples;
use crate::task::Task;

#[arguments]
pub struct Log {
    /// Log text; long logs are condensed
    log_content: String,
}

/// Has a separate model diagnose pasted log text. Returns the kinds of error, likely causes and what to check.
#[tool(read_only, open_world)]
pub fn ai_analyze_log(log: Log) -> Result<String> {
    Task::analyze_log(&log.log_content)?.answer()
}

/// Lists the kinds of error in a log, their likely causes and what to check.
#[prompt(name = "ai_analyze_log", title = "Analyze a log")]
pub fn analyze_log_prompt(log: Log) -> Result<String> {
    Ok(Task::analyze_log(&log.log_content)?.into_prompt())
}

#[arguments]
pub struct Regex {
    /// What to match
    description: String,
    /// Strings that the regex must match in full
    #[serde(default)]
    examples: Vec<String>,
    /// Strings that the regex must not match
    #[serde(default)]
    counterexamples: Vec<String>,
}

/// Has a separate model write a regex, retrying until the examples pass. Returns the pattern, then what was checked.
#[tool(read_only, open_world)]
pub fn ai_generate_regex(Regex { description, examples, counterexamples }: Regex) -> Result<Vec<Content>> {
    let examples = Examples { matching: examples, other: counterexamples };
    let generated = pattern::generate(&Task::generate_regex(&description, &examples)?, &examples)?;
    let mut contents = vec![generated.pattern.into(), examples.summary().into()];
    if let Some(warning) = generated.warning {
        contents.push(warning.into());
    }
    Ok(contents)
}

#[arguments]
pub struct RegexPrompt {
    /// What to match
    description: String,
    /// Strings that must match in full, one per line
    examples: Option<String>,
    /// Strings that must not match, one per line
    counterexamples: Option<String>,
}

/// Writes a regular expression from a description and examples.
#[prompt(name = "ai_generate_regex", title = "Write a regex")]
pub fn generate_regex_prompt(RegexPrompt { description, examples, counterexamples }: RegexPrompt) -> Result<String> {
    let lines = |text: Option<String>| -> Vec<String> {
        text.unwrap_or_default().lines().filter(|line| !line.is_empty()).map(Into::into).collect()
    };
    let examples = Examples { matching: lines(examples), other: lines(counterexamples) };
    Ok(Task::generate_regex(&description, &examples)?.into_prompt())
}

#[arguments]
pub struct Code {
    /// Source code
    code: String,
    /// Such as Rust; inferred if omitted
    language: Option<String>,
}

/// Has a separate model explain code, for a second opinion. Returns its purpose, steps and pitfalls.
#[tool(read_only, open_world)]
pub fn ai_explain_code(Code { code, language }: Code) -> Result<String> {
    Task::explain_code(&code, language.as_deref())?.answer()
}

/// Explains what a piece of code does, how, and where it can go wrong.
#[prompt(name = "ai_explain_code", title = "Explain code")]
pub fn explain_code_prompt(Code { code, language }: Code) -> Result<String> {
    Ok(Task::explain_code(&code, language.as_deref())?.into_prompt())
}

cubby_sdk::export!(
    tools: [ai_analyze_log, ai_generate_regex, ai_explain_code],
    prompts: [analyze_log_prompt, generate_regex_prompt, explain_code_prompt],
    settings: settings::Settings,
    access: [Access::model("Sends the logs, code and descriptions given to its tools to a language model")],
);
