//! A command that a plugin declares: a thin alias whose flags are its tools' arguments.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{AccessKind, Manifest, Object};

const MAX_NAME: usize = 32;
const MAX_FLAGS: usize = 64;
const MAX_EXAMPLES: usize = 16;
const MAX_TEXT: usize = 500;
/// The host gives these to every command.
const HOST_FLAGS: [&str; 7] = ["help", "json", "color", "follow", "max-input", "config", "plugins"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandInfo {
    pub name: String,
    pub description: String,
    /// The tool that it calls unless a flag selects another.
    pub tool: String,
    /// The help for its paths, if it takes any.
    pub paths: Option<String>,
    /// The help for `--follow`, if `tool` can be followed.
    pub follow: Option<String>,
    #[serde(default)]
    pub flags: Vec<FlagInfo>,
    #[serde(default)]
    pub examples: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlagInfo {
    pub name: String,
    /// With none, the flag only selects a tool.
    pub argument: Option<String>,
    pub selects: Option<String>,
    pub value_name: Option<String>,
    pub help: Option<String>,
    /// Whether a list's items may be written `a,b,c`.
    #[serde(default)]
    pub commas: bool,
}

/// What a plugin is told of the command that a call serves.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Invocation {
    pub name: String,
    pub follow: bool,
    /// Whether a granted file holds piped input.
    pub piped: bool,
    /// Whether paths were typed.
    pub has_paths: bool,
}

/// A result's `next`: the call that `--follow` makes after it.
#[derive(Debug, Deserialize)]
pub struct NextCall {
    /// Laid over the user's. A null takes one away.
    pub arguments: Object,
    /// Whether the plugin has given all that there is for now.
    pub wait: bool,
    /// Whether it holds something back, which a later call gives even if the input has ended.
    #[serde(default)]
    pub pending: bool,
}

/// Why a command is left out.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadCommand {
    #[error(
        "{0:?} is not a name of 1 to {MAX_NAME} lower-case ASCII letters, digits and `-` that starts with a letter"
    )]
    Name(String),
    #[error(
        "a command may have at most {MAX_FLAGS} flags and {MAX_EXAMPLES} examples, and each of its strings at most \
         {MAX_TEXT} bytes"
    )]
    TooLarge,
    #[error("the plugin has another command of that name")]
    Repeated,
    #[error("the plugin has no tool named {0:?}")]
    UnknownTool(String),
    #[error("it takes paths, but the plugin does not ask for read access")]
    PathsUnasked,
    #[error("the flag --{0} is reserved by Cubby, or is declared twice")]
    FlagTaken(String),
    #[error("the flag --{0} does not match any argument of the command's tools")]
    UnknownArgument(String),
}

impl CommandInfo {
    /// `manifest` holds the commands that were accepted before this one.
    pub fn check(&self, manifest: &Manifest) -> Result<(), BadCommand> {
        let too_long = self.texts().any(|text| text.len() > MAX_TEXT);
        if too_long || self.flags.len() > MAX_FLAGS || self.examples.len() > MAX_EXAMPLES {
            return Err(BadCommand::TooLarge);
        }
        check_name(&self.name)?;
        if manifest.commands.iter().any(|other| other.name == self.name) {
            return Err(BadCommand::Repeated);
        }
        if let Some(tool) = self.tools().find(|name| !manifest.tools.iter().any(|tool| tool.name == *name)) {
            return Err(BadCommand::UnknownTool(tool.into()));
        }
        let reads = manifest.access.iter().any(|request| matches!(request.kind, AccessKind::Read | AccessKind::Write));
        if self.paths.is_some() && !reads {
            return Err(BadCommand::PathsUnasked);
        }
        for (index, flag) in self.flags.iter().enumerate() {
            check_name(&flag.name)?;
            let is_repeated = self.flags[..index].iter().any(|other| other.name == flag.name);
            if is_repeated || HOST_FLAGS.contains(&flag.name.as_str()) {
                return Err(BadCommand::FlagTaken(flag.name.clone()));
            }
            let only_selects = flag.argument.is_none() && flag.selects.is_some();
            if !only_selects && self.schema_of(flag, manifest).is_none() {
                return Err(BadCommand::UnknownArgument(flag.name.clone()));
            }
        }
        Ok(())
    }

    /// The schema of a flag's argument, in the tool that it selects or else in the first that has it.
    pub fn schema_of<'a>(&self, flag: &FlagInfo, manifest: &'a Manifest) -> Option<&'a Value> {
        match &flag.selects {
            Some(tool) => flag.schema_in(tool, manifest),
            None => self.tools().find_map(|tool| flag.schema_in(tool, manifest)),
        }
    }

    /// The usual one comes first. One may come several times.
    pub fn tools(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.tool.as_str()).chain(self.flags.iter().filter_map(|flag| flag.selects.as_deref()))
    }

    fn texts(&self) -> impl Iterator<Item = &String> {
        let of_flags = self.flags.iter().flat_map(|flag| {
            [&flag.argument, &flag.selects, &flag.value_name, &flag.help].into_iter().flatten().chain([&flag.name])
        });
        let own = [&self.name, &self.description, &self.tool].into_iter();
        own.chain(&self.paths).chain(&self.follow).chain(&self.examples).chain(of_flags)
    }
}

impl FlagInfo {
    /// The schema of its argument, if this tool has that.
    pub fn schema_in<'a>(&self, tool: &str, manifest: &'a Manifest) -> Option<&'a Value> {
        let tool = manifest.tools.iter().find(|other| other.name == tool)?;
        tool.input_schema["properties"].get(self.argument.as_ref()?)
    }
}

/// Names go into shells' completion scripts.
pub(super) fn check_name(name: &str) -> Result<(), BadCommand> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    if is_plain && name.len() <= MAX_NAME && name.starts_with(|first: char| first.is_ascii_lowercase()) {
        Ok(())
    } else {
        Err(BadCommand::Name(name.into()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::ToolInfo;

    #[test]
    fn each_fault_of_a_declaration_is_found() {
        let tool = |name: &str, argument: &str| ToolInfo {
            name: name.into(),
            title: None,
            description: String::new(),
            input_schema: json!({ "properties": { argument: {} } }),
            output_schema: None,
            extra: Object::new(),
        };
        let manifest = Manifest { tools: vec![tool("find", "text"), tool("count", "by")], ..Manifest::default() };
        let sound = json!({ "name": "find", "description": "Finds", "tool": "find", "paths": null, "flags": [
            { "name": "text", "argument": "text" },
            { "name": "by", "argument": "by", "selects": "count" },
        ]});
        let command: CommandInfo = serde_json::from_value(sound.clone()).unwrap();
        assert_eq!(command.check(&manifest), Ok(()));
        assert_eq!(
            command.check(&Manifest { commands: vec![command.clone()], ..manifest.clone() }),
            Err(BadCommand::Repeated)
        );
        for (pointer, value, fault) in [
            ("/name", "a;b", BadCommand::Name("a;b".into())),
            ("/name", "-a", BadCommand::Name("-a".into())),
            ("/description", &"a".repeat(MAX_TEXT + 1), BadCommand::TooLarge),
            ("/tool", "other", BadCommand::UnknownTool("other".into())),
            ("/paths", "Files", BadCommand::PathsUnasked),
            ("/flags/0/name", "", BadCommand::Name(String::new())),
            ("/flags/0/name", "config", BadCommand::FlagTaken("config".into())),
            ("/flags/0/name", "by", BadCommand::FlagTaken("by".into())),
            ("/flags/1/argument", "text", BadCommand::UnknownArgument("by".into())),
        ] {
            let mut changed = sound.clone();
            *changed.pointer_mut(pointer).unwrap() = value.into();
            assert_eq!(serde_json::from_value::<CommandInfo>(changed).unwrap().check(&manifest), Err(fault));
        }
    }
}
