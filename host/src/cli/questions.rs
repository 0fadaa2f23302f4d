//! Answers a plugin's questions by asking on the terminal.

use std::io::{self, IsTerminal};

use anyhow::{Result, bail};
use serde_json::Value;
use tokio::sync::mpsc;

use super::terminal;
use crate::call::{Answerer, CheckedQuestion, Form, OpenRound, Reply, Rounds, Stopped};
use crate::catalog::Catalog;
use crate::model::{Answer, Askable, CallError, Caller, ClientId, Event, Object, Outcome};

/// Runs a call to `plugin` to its end, with the person at the terminal as its client.
pub async fn run_call<T, F>(catalog: &Catalog, plugin: &str, round: impl Fn(Caller) -> F) -> Result<T>
where
    F: Future<Output = Result<Outcome<T>, CallError>>,
{
    let config = catalog.current().config.clone();
    let mut person = Person { plugin, is_present: io::stdin().is_terminal() && io::stderr().is_terminal() };
    match Rounds::new(plugin, config.model.as_ref()).run(&mut person, round).await {
        Ok(result) => Ok(result),
        Err(Stopped::Call(error)) => Err(error.into()),
        Err(Stopped::Answerer(error)) => Err(error),
    }
}

struct Person<'a> {
    plugin: &'a str,
    is_present: bool,
}

impl Answerer for Person<'_> {
    type Stop = anyhow::Error;

    fn client(&self) -> Option<ClientId> {
        Some(ClientId::PARENT)
    }

    fn askable(&self) -> Askable {
        Askable { form: self.is_present, url: self.is_present, ..Askable::default() }
    }

    async fn watch<F: Future>(&mut self, start: impl FnOnce(Option<mpsc::Sender<Event>>) -> F) -> F::Output {
        terminal::with_events(|events| start(Some(events))).await
    }

    fn check(&self, questions: &[(String, CheckedQuestion)]) -> Result<()> {
        for (_, question) in questions {
            let Err(lack) = question.check_askable(self.askable()) else { continue };
            match question {
                CheckedQuestion::Form { message, .. } | CheckedQuestion::Url { message, .. } => bail!(
                    "The plugin `{}` has a question ({message:.200}), and there is no terminal to ask it on. \
                     Run this in a terminal, or use an MCP client.",
                    self.plugin
                ),
                _ => bail!(CallError::of_plugin(self.plugin, lack)),
            }
        }
        Ok(())
    }

    async fn answer(&mut self, round: &OpenRound) -> Result<Vec<Reply>> {
        let mut replies = Vec::new();
        for (_, question) in &round.questions {
            replies.push(Ok(self.ask(question)?));
        }
        Ok(replies)
    }
}

impl Person<'_> {
    fn ask(&self, question: &CheckedQuestion) -> io::Result<Answer> {
        let introduce = |message: &str| terminal::warn(&format!("The plugin `{}` asks: {message}", self.plugin));
        match question {
            CheckedQuestion::Form { message, form, complaint } => {
                if let Some(complaint) = complaint {
                    terminal::warn(&format!("{complaint} Try again, or end the input to cancel."));
                }
                introduce(message);
                fill_in(form)
            }
            CheckedQuestion::Url { message, url } => {
                introduce(message);
                confirm(&format!("Open {url} in a browser. Have you finished there?"))
            }
            // `check` has refused these.
            CheckedQuestion::Model(_) | CheckedQuestion::Roots => Ok(Answer::Cancelled),
        }
    }
}

fn fill_in(form: &Form) -> io::Result<Answer> {
    if form.fields().next().is_none() {
        return confirm("Continue?");
    }
    let mut values = Object::new();
    for (name, field) in form.fields() {
        let Some(line) = terminal::ask(&format!("  {}:", label(name, field)))? else { return Ok(Answer::Cancelled) };
        if let Some(value) = value(&line, field) {
            values.insert(name.clone(), value);
        }
    }
    Ok(Answer::Accepted(Some(values)))
}

fn label(name: &str, field: &Value) -> String {
    let cases = field.get("items").unwrap_or(field);
    let listed = |keyword: &str| cases[keyword].as_array().into_iter().flatten();
    let titled = listed("oneOf").chain(listed("anyOf")).map(|case| &case["const"]);
    let mut choices: Vec<_> = listed("enum").chain(titled).filter_map(Value::as_str).collect();
    if field["type"] == "boolean" {
        choices = vec!["yes", "no"];
    }
    let hints = [
        field["description"].as_str().map(str::to_owned),
        Some(choices.join(if field["type"] == "array" { "," } else { "/" })).filter(|choices| !choices.is_empty()),
        field.get("default").map(|default| format!("default {default}")),
    ];
    let hints: String = hints.into_iter().flatten().map(|hint| format!(" ({hint})")).collect();
    format!("{}{hints}", field["title"].as_str().unwrap_or(name))
}

/// Numbers stay text here, and the form's check converts them.
fn value(line: &str, field: &Value) -> Option<Value> {
    match (field["type"].as_str(), line.to_lowercase().as_str()) {
        (_, "") => field.get("default").cloned(),
        (Some("boolean"), "y" | "yes") => Some(true.into()),
        (Some("boolean"), "n" | "no") => Some(false.into()),
        (Some("array"), _) => Some(line.split(',').map(str::trim).collect()),
        _ => Some(line.into()),
    }
}

fn confirm(question: &str) -> io::Result<Answer> {
    Ok(match terminal::confirm(question)? {
        Some(true) => Answer::Accepted(None),
        Some(false) => Answer::Declined,
        None => Answer::Cancelled,
    })
}
