//! A component's exported functions, and calling one with JSON.

use std::collections::HashMap;

use heck::ToSnakeCase;
use serde_json::Value;
use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{Component, ComponentExportIndex, Instance, Type, Val};
use wasmtime::{Engine, Store};

use super::docs::short_name;
use super::values;
use crate::model::{CallError, Object, ToolResult};
use crate::sandbox::faults::Malformed;
use crate::sandbox::lift::Lift;

pub struct Functions(pub(super) Vec<Function>);

pub(super) struct Function {
    pub tool: String,
    /// As exported, such as `acme:files/reader@1.0.0`.
    pub interface: Option<String>,
    pub name: String,
    index: ComponentExportIndex,
    pub signature: ComponentFunc,
}

impl Functions {
    pub fn find(engine: &Engine, component: &Component) -> Self {
        let mut functions = Vec::new();
        let mut add = |interface: Option<&str>, name: &str, item| {
            let parent = interface.and_then(|interface| component.get_export_index(None, interface));
            if let (ComponentItem::ComponentFunc(signature), Some(index)) =
                (item, component.get_export_index(parent.as_ref(), name))
            {
                let (tool, interface) = (name.to_snake_case(), interface.map(str::to_owned));
                functions.push(Function { tool, interface, name: name.to_owned(), index, signature });
            }
        };
        for (name, export) in component.component_type().exports(engine) {
            match export.ty {
                ComponentItem::ComponentInstance(interface) => {
                    for (inner, export) in interface.exports(engine) {
                        add(Some(name), inner, export.ty);
                    }
                }
                item => add(None, name, item),
            }
        }

        let mut uses: HashMap<String, usize> = HashMap::new();
        for function in &functions {
            *uses.entry(function.tool.clone()).or_default() += 1;
        }
        for function in functions.iter_mut().filter(|function| uses[&function.tool] > 1) {
            if let Some(interface) = &function.interface {
                function.tool = format!("{}_{}", short_name(interface).to_snake_case(), function.tool);
            }
        }
        Self(functions)
    }

    pub async fn call<T: Send>(
        &self,
        store: &mut Store<T>,
        instance: &Instance,
        tool: &str,
        mut arguments: Object,
        mut lift: Lift,
    ) -> wasmtime::Result<Result<ToolResult, CallError>> {
        let missing = || Malformed(format!("it does not export {tool}"));
        let function = self.0.iter().find(|function| function.tool == tool).ok_or_else(missing)?;
        let parameter = |(name, ty): (&str, Type)| {
            let key = name.to_snake_case();
            values::to_wasm(arguments.remove(&key).unwrap_or_default(), &ty)
                .map_err(|fault| CallError::InvalidInput(format!("Invalid argument {key}: {fault}.")))
        };
        let parameters: Vec<Val> = match function.signature.params().map(parameter).collect() {
            Ok(parameters) => parameters,
            Err(error) => return Ok(Err(error)),
        };
        let mut results = vec![Val::Bool(false); function.signature.results().len()];
        let export = instance.get_func(&mut *store, function.index).ok_or_else(missing)?;
        export.call_async(&mut *store, &parameters, &mut results).await?;

        let (value, is_error) = match results.pop() {
            Some(Val::Result(Ok(value))) => (value.map(|value| *value), false),
            Some(Val::Result(Err(value))) => (value.map(|value| *value), true),
            value => (value, false),
        };
        let is_record = matches!(value, Some(Val::Record(_)));
        let json = value.map(values::to_json);
        let text = match &json {
            None if is_error => format!("{tool} failed without an error message."),
            None => "Done.".to_owned(),
            Some(Value::String(text)) => text.clone(),
            Some(other) => other.to_string(),
        };
        let structured = json.filter(|_| is_record && !is_error);
        lift.charge(text.len() * (1 + usize::from(structured.is_some())))?;
        Ok(Ok(ToolResult { structured, is_error, ..ToolResult::text(text) }))
    }
}
