//! A prompt under its served name.

use std::sync::Arc;

use super::{Plugin, pages};
use crate::model::{
    CallError, Caller, ClientId, CompletionRequest, CompletionTarget, Outcome, PromptInfo, PromptResult,
};

pub struct Prompt {
    /// What to publish.
    pub info: PromptInfo,
    own_name: String,
    plugin: Arc<Plugin>,
}

impl Prompt {
    pub(super) fn new(name: String, plugin: Arc<Plugin>, index: usize) -> Self {
        let own = &plugin.version.prompts()[index];
        let mut info = PromptInfo { name, ..own.clone() };
        pages::filter_definition(&plugin, &mut info.extra);
        Self { info, own_name: own.name.clone(), plugin }
    }

    pub fn plugin_name(&self) -> &str {
        self.plugin.name()
    }

    pub fn digest(&self) -> &str {
        self.plugin.digest()
    }

    pub async fn get(
        &self,
        mut arguments: Vec<(String, String)>,
        caller: Caller,
    ) -> Result<Outcome<PromptResult>, CallError> {
        let declared = |name: &str| self.info.arguments.iter().find(|argument| argument.name == name);
        // Clients send an empty string for a box that the user left blank.
        arguments.retain(|(name, value)| !value.is_empty() || declared(name).is_some_and(|argument| argument.required));
        if let Some((name, _)) = arguments.iter().find(|(name, _)| declared(name).is_none()) {
            let known: Vec<&str> = self.info.arguments.iter().map(|argument| argument.name.as_str()).collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            return Err(CallError::InvalidInput(format!(
                "The prompt {} has no argument {name}. Its arguments are: {known}.",
                self.info.name
            )));
        }
        let given = |name: &str| arguments.iter().any(|(other, _)| other == name);
        if let Some(missing) = self.info.arguments.iter().find(|argument| argument.required && !given(&argument.name)) {
            return Err(CallError::InvalidInput(format!(
                "The prompt {} needs the argument {}.",
                self.info.name, missing.name
            )));
        }
        let plugin = &self.plugin;
        let client = caller.client.clone();
        let call = plugin.code().get_prompt(&plugin.profile, &self.own_name, arguments, caller);
        let round = pages::filtered(plugin, plugin.run_round(call, client.as_ref()));
        let outcome = plugin.run_plainly("prompt", Some(&self.own_name), round).await;
        let mut outcome = outcome.map_err(|error| plugin.with_state_notice(error, client.as_ref()))?;
        if let Outcome::Done(result) = &mut outcome
            && let Some(note) = plugin.take_state_notice(client.as_ref())
        {
            result.add_note(&note);
        }
        Ok(outcome)
    }

    pub(super) async fn complete(
        &self,
        request: CompletionRequest,
        client: Option<&ClientId>,
    ) -> Result<Vec<String>, CallError> {
        let target = CompletionTarget::Prompt(self.own_name.clone());
        self.plugin.complete(CompletionRequest { target, ..request }, client).await
    }
}
