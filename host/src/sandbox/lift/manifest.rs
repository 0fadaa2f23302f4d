//! What a plugin says of itself. A tool, prompt, command or recipe that is malformed is left out alone.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use wasmtime::Result;

use super::Lift;
use super::contents::add_contents;
use crate::model::{
    AccessRequest, CommandInfo, Extra, Manifest, PromptArgument, PromptInfo, Recipe, Skipped, ToolInfo,
};
use crate::sandbox::bindings::about as wit;
use crate::sandbox::faults::Malformed;
use crate::text::{shorten, size};

/// For one tool or prompt, schemas included.
const MAX_ITEM_BYTES: u64 = 128 << 10;
const MAX_ITEMS: usize = 512;
const MAX_ACCESS_REQUESTS: usize = 64;
/// Of commands, and of recipes.
const MAX_DECLARED: usize = 8;

impl Lift {
    pub fn manifest(&mut self, manifest: wit::Manifest) -> Result<Manifest> {
        if manifest.tools.len() + manifest.prompts.len() > MAX_ITEMS || manifest.access.len() > MAX_ACCESS_REQUESTS {
            let limits = format!("{MAX_ITEMS} tools and prompts, and {MAX_ACCESS_REQUESTS} access requests");
            return Err(Malformed(format!("a plugin may have {limits}")).into());
        }
        let mut skipped = Vec::new();
        let mut lifted = Manifest {
            name: shorten(&manifest.name, 100).into_owned(),
            version: shorten(&manifest.version, 100).into_owned(),
            description: shorten(&manifest.description, 2000).into_owned(),
            tools: self.items(manifest.tools, |tool| &tool.name, Self::tool, &mut skipped)?,
            prompts: self.items(manifest.prompts, |prompt| &prompt.name, Self::prompt, &mut skipped)?,
            settings_schema: manifest.settings_schema.map(|text| self.json("its settings schema", text)).transpose()?,
            access: self.each(manifest.access, Self::access_request)?,
            has_resources: true,
            has_completions: true,
            skipped,
            ..Manifest::default()
        };
        // The first release ignored `extra`, so nothing in it may keep a plugin from loading.
        let extra = self.extra(manifest.extra);
        if extra.as_ref().is_err_and(|error| !error.is::<Malformed>()) {
            lifted.skipped.push(Skipped::new("The manifest's `extra`", "it makes the description too large"));
        }
        if let Ok(mut extra) = extra {
            add_contents(&mut lifted, &mut extra);
            lifted.has_resources = extra.get("resources") != Some(&Value::Bool(false));
            lifted.has_completions = extra.get("completions") != Some(&Value::Bool(false));
            // A longer list is fetched by running the plugin, so that its limit on results applies.
            if extra.get("fixed_resources").is_some_and(|list| list.to_string().len() as u64 <= MAX_ITEM_BYTES) {
                lifted.fixed_resources = optional(&mut lifted, &extra, "fixed_resources");
            }
            lifted.check = optional(&mut lifted, &extra, "check");
            add_declared(&mut lifted, "command", extra.get("commands"), |manifest, command: CommandInfo| {
                command.check(manifest)?;
                manifest.commands.push(command);
                Ok(())
            });
            add_declared(&mut lifted, "recipe", extra.get("recipes"), |manifest, recipe: Recipe| {
                recipe.check(manifest)?;
                manifest.recipes.push(recipe);
                Ok(())
            });
        }
        Ok(lifted)
    }

    fn items<W, T>(
        &mut self,
        items: Vec<W>,
        name_of: fn(&W) -> &String,
        lift: fn(&mut Self, W) -> Result<T>,
        skipped: &mut Vec<Skipped>,
    ) -> Result<Vec<T>> {
        let mut lifted = Vec::new();
        for item in items {
            let (name, mut own) = (shorten(name_of(&item), 100).into_owned(), Self::new(MAX_ITEM_BYTES));
            match lift(&mut own, item) {
                Ok(item) => lifted.push(self.charge((MAX_ITEM_BYTES - own.left) as usize).map(|()| item)?),
                Err(error) if error.is::<Malformed>() => skipped.push(Skipped::new(name, error.to_string())),
                Err(_) => {
                    let reason = format!("its description and schemas are too large, at over {}", size(MAX_ITEM_BYTES));
                    skipped.push(Skipped::new(name, reason));
                }
            }
        }
        Ok(lifted)
    }

    fn tool(&mut self, tool: wit::ToolInfo) -> Result<ToolInfo> {
        Ok(ToolInfo {
            name: self.text(tool.name)?,
            title: self.maybe_text(tool.title)?,
            description: self.text(tool.description)?,
            input_schema: self.json("its input schema", tool.input_schema)?,
            output_schema: tool.output_schema.map(|text| self.json("its output schema", text)).transpose()?,
            extra: self.extra(tool.extra)?,
        })
    }

    fn prompt(&mut self, prompt: wit::PromptInfo) -> Result<PromptInfo> {
        let argument = |lift: &mut Self, argument: wit::PromptArgument| {
            Ok(PromptArgument {
                name: lift.text(argument.name)?,
                description: lift.maybe_text(argument.description)?,
                required: argument.required,
                extra: lift.extra(argument.extra)?,
            })
        };
        Ok(PromptInfo {
            name: self.text(prompt.name)?,
            title: self.maybe_text(prompt.title)?,
            description: self.text(prompt.description)?,
            arguments: self.each(prompt.arguments, argument)?,
            extra: self.extra(prompt.extra)?,
        })
    }

    fn access_request(&mut self, request: wit::AccessRequest) -> Result<AccessRequest> {
        Ok(AccessRequest {
            kind: self.text(request.kind)?.into(),
            reason: self.text(request.reason)?,
            details: self.json("an access request's details", request.details)?,
        })
    }
}

/// Reads one key of the manifest's `extra`. A malformed value is reported, and counts as missing.
fn optional<T: DeserializeOwned>(manifest: &mut Manifest, extra: &Extra, key: &str) -> Option<T> {
    match Option::deserialize(extra.get(key)?) {
        Ok(value) => value,
        Err(error) => {
            manifest.skipped.push(Skipped::new(format!("`{key}`"), shorten(&error.to_string(), 300)));
            None
        }
    }
}

fn add_declared<T: DeserializeOwned>(
    manifest: &mut Manifest,
    kind: &str,
    declared: Option<&Value>,
    add: fn(&mut Manifest, T) -> anyhow::Result<()>,
) {
    let Some(declared) = declared else { return };
    let Some(declared) = declared.as_array().filter(|list| list.len() <= MAX_DECLARED) else {
        let reason = format!("it must be a list of at most {MAX_DECLARED} {kind}s");
        return manifest.skipped.push(Skipped::new(format!("`{kind}s`"), reason));
    };
    for value in declared {
        if let Err(fault) = T::deserialize(value).map_err(Into::into).and_then(|item| add(manifest, item)) {
            let name = format!("The {kind} {}", shorten(value["name"].as_str().unwrap_or("with no name"), 100));
            manifest.skipped.push(Skipped::new(name, shorten(&fault.to_string(), 300)));
        }
    }
}
