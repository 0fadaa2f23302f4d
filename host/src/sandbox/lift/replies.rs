//! What tools, resources and prompts reply.

use std::path::{Path, PathBuf};

use wasmtime::Result;

use super::Lift;
use crate::model::{
    Listing, ModelQuestion, NeedsInput, Outcome, PromptResult, Question, ReadResult, ResourceTemplate, ToolResult,
};
use crate::sandbox::bindings::{prompts, resources, tools, types as wit};
use crate::sandbox::faults::Malformed;
use crate::sandbox::guest_paths::host_path;

impl Lift {
    pub fn tool_outcome(&mut self, outcome: tools::ToolOutcome) -> Result<Outcome<ToolResult>> {
        match outcome {
            tools::ToolOutcome::NeedsInput(needs) => self.needs_input(needs),
            tools::ToolOutcome::Done(result) => Ok(Outcome::Done(ToolResult {
                content: self.each(result.content, Self::content)?,
                structured: result.structured.map(|text| self.json("`structured`", text)).transpose()?,
                is_error: result.is_error,
                extra: self.extra(result.extra)?,
            })),
        }
    }

    pub fn read_outcome(&mut self, outcome: resources::ReadOutcome) -> Result<Outcome<ReadResult>> {
        match outcome {
            resources::ReadOutcome::NeedsInput(needs) => self.needs_input(needs),
            resources::ReadOutcome::Done(result) => Ok(Outcome::Done(ReadResult {
                contents: self.each(result.contents, Self::contents)?,
                depends_on: self.each(result.depends_on, Self::path)?,
                extra: self.extra(result.extra)?,
            })),
        }
    }

    pub fn prompt_outcome(&mut self, outcome: prompts::PromptOutcome) -> Result<Outcome<PromptResult>> {
        match outcome {
            prompts::PromptOutcome::NeedsInput(needs) => self.needs_input(needs),
            prompts::PromptOutcome::Done(result) => Ok(Outcome::Done(PromptResult {
                description: self.maybe_text(result.description)?,
                messages: self.each(result.messages, Self::message)?,
                extra: self.extra(result.extra)?,
            })),
        }
    }

    pub fn listing(&mut self, listing: resources::Listing) -> Result<Listing> {
        Ok(Listing {
            resources: self.each(listing.resources, Self::resource_info)?,
            templates: self.each(listing.templates, Self::template)?,
            depends_on: self.each(listing.depends_on, Self::path)?,
        })
    }

    fn template(&mut self, template: resources::ResourceTemplate) -> Result<ResourceTemplate> {
        Ok(ResourceTemplate {
            uri_template: self.text(template.uri_template)?,
            name: self.text(template.name)?,
            title: self.maybe_text(template.title)?,
            description: self.maybe_text(template.description)?,
            mime_type: self.maybe_text(template.mime_type)?,
            extra: self.extra(template.extra)?,
        })
    }

    /// A path that cannot exist becomes an empty one, which no grant covers.
    fn path(&mut self, path: String) -> Result<PathBuf> {
        Ok(host_path(Path::new(&self.text(path)?)).unwrap_or_default())
    }

    fn needs_input<T>(&mut self, needs: wit::NeedsInput) -> Result<Outcome<T>> {
        let questions =
            self.each(needs.questions, |lift, (key, question)| Ok((lift.text(key)?, lift.question(question)?)))?;
        let state = needs.state.map(|state| self.bytes(state)).transpose()?;
        Ok(Outcome::NeedsInput(NeedsInput { questions, state }))
    }

    fn question(&mut self, question: wit::Question) -> Result<Question> {
        Ok(match question {
            wit::Question::Form(form) => Question::Form {
                message: self.text(form.message)?,
                schema: self.json("a form's schema", form.schema)?,
                extra: self.extra(form.extra)?,
            },
            wit::Question::Url(page) => Question::Url {
                message: self.text(page.message)?,
                url: self.text(page.url)?,
                extra: self.extra(page.extra)?,
            },
            wit::Question::Model(question) => Question::Model(ModelQuestion {
                messages: self.each(question.messages, Self::message)?,
                system: self.maybe_text(question.system)?,
                max_tokens: question.max_tokens,
                extra: self.extra(question.extra)?,
            }),
            wit::Question::Roots => Question::Roots,
            wit::Question::Other(_) => {
                return Err(Malformed("it asks a kind of question that this Cubby lacks".into()).into());
            }
        })
    }
}
