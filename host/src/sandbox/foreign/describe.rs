//! A manifest from a component's types alone. None of its code runs.

use heck::ToSnakeCase;
use serde_json::json;
use wasmtime::Engine;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, Type};

use super::docs::Docs;
use super::functions::{Function, Functions};
use super::schema::{NotATool, Schemas};
use crate::model::{AccessKind, AccessRequest, Extra, Manifest, Skipped, ToolInfo};
use crate::sandbox::engine::error::LoadError;
use crate::text::shorten;

const MAX_FUNCTIONS: usize = 512;
const MAX_DESCRIPTION: usize = 4000;

/// An import, and the kind of access that it stands for.
const IMPORTS: [(&str, AccessKind); 6] = [
    ("wasi:filesystem/preopens", AccessKind::Read),
    ("wasi:filesystem/preopens", AccessKind::Write),
    ("wasi:http/outgoing-handler", AccessKind::Http),
    ("wasi:http/outgoing-handler", AccessKind::Secret),
    ("wasi:cli/environment", AccessKind::Env),
    ("wasi:config/store", AccessKind::Env),
];

impl Functions {
    pub fn describe(&self, engine: &Engine, component: &Component, bytes: &[u8]) -> Result<Manifest, LoadError> {
        if self.0.len() > MAX_FUNCTIONS {
            return Err(LoadError::TooManyFunctions(MAX_FUNCTIONS));
        }
        let docs = Docs::read(bytes);
        let named_types = named_types(engine, component);
        let mut manifest =
            Manifest { description: shorten(docs.summary(), MAX_DESCRIPTION).into_owned(), ..Manifest::default() };
        for function in &self.0 {
            match tool(function, &docs, &named_types) {
                Ok(tool) => manifest.tools.push(tool),
                Err(reason) => manifest.skipped.push(Skipped::new(shorten(&function.name, 100), reason.to_string())),
            }
        }
        if manifest.tools.is_empty() {
            return Err(match manifest.skipped.into_iter().next() {
                Some(Skipped { name, reason, .. }) => LoadError::NoUsableFunction { name, reason },
                None => LoadError::NoFunctions,
            });
        }

        let shape = component.component_type();
        for (import, kind) in IMPORTS {
            let imported = shape.imports(engine).any(|(name, _)| name.split('@').next() == Some(import));
            if imported && manifest.access.iter().all(|request| request.kind != kind) {
                // Language runtimes import these whether or not the code uses them.
                let mut details = Extra::from_iter([("optional".to_owned(), json!(true))]);
                if kind == AccessKind::Secret {
                    details.insert("name".to_owned(), json!("*"));
                }
                manifest.access.push(AccessRequest { kind, reason: format!("It imports {import}"), details });
            }
        }
        Ok(manifest)
    }
}

fn tool(function: &Function, docs: &Docs, named_types: &[(String, Type)]) -> Result<ToolInfo, NotATool> {
    if let Some(interface) = function.interface.as_ref().filter(|interface| interface.starts_with("wasi:")) {
        return Err(NotATool::RuntimeInterface(shorten(interface, 100).into_owned()));
    }
    if function.name.starts_with('[') {
        return Err(NotATool::ResourceMethod);
    }
    let mut schemas = Schemas::new(docs, named_types);
    let parameters = function.signature.params().map(|(name, ty)| (name, ty, None));
    let input_schema = schemas.object(parameters, 0)?;
    let success = match function.signature.results().next() {
        Some(Type::Result(result)) => {
            result.err().map(|error| schemas.of(&error, 0)).transpose().map(|_| result.ok())?
        }
        other => other,
    };
    let output_schema = success.as_ref().map(|ty| schemas.of(ty, 0)).transpose()?;

    let undocumented = || {
        let parameters: Vec<String> = function.signature.params().map(|(name, _)| name.to_snake_case()).collect();
        format!("Calls the component's function {}({}).", function.name, parameters.join(", "))
    };
    let description =
        docs.function(function.interface.as_deref(), &function.name).map_or_else(undocumented, str::to_owned);
    Ok(ToolInfo {
        name: function.tool.clone(),
        title: None,
        description: shorten(&description, MAX_DESCRIPTION).into_owned(),
        input_schema,
        output_schema: output_schema.filter(|_| matches!(success, Some(Type::Record(_)))),
        extra: Extra::new(),
    })
}

/// A type does not know its own name, and the docs go by name.
fn named_types(engine: &Engine, component: &Component) -> Vec<(String, Type)> {
    let shape = component.component_type();
    let outer = shape.imports(engine).chain(shape.exports(engine)).filter(|(name, _)| !name.starts_with("wasi:"));
    let items = outer.flat_map(|(name, item)| match item.ty {
        ComponentItem::ComponentInstance(interface) => {
            interface.exports(engine).map(|(name, item)| (name.to_owned(), item.ty)).collect()
        }
        other => vec![(name.to_owned(), other)],
    });
    let types =
        items.filter_map(|(name, item)| if let ComponentItem::Type(ty) = item { Some((name, ty)) } else { None });
    types.take(MAX_FUNCTIONS).collect()
}
