//! One line as the message that rmcp takes.

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientJsonRpcMessage, MetaObject, RequestId, RequestMetaObject,
};
use serde::Deserialize;
use serde_json::Value;

use crate::model::Object;
use crate::protocol::message::{Message, MessageError, MessageKind};

/// `None` is a notification that MCP does not define, which gets no reply.
pub fn decode(message: &mut Message) -> Result<Option<ClientJsonRpcMessage>, MessageError> {
    let fields = match message.take_json()? {
        Value::Object(fields) => fields,
        Value::Array(_) => {
            return Err(MessageError::InvalidRequest("batches are not supported; send one message on each line"));
        }
        _ => return Err(MessageError::InvalidRequest("a message must be a JSON object")),
    };
    if message.outline.kind() == MessageKind::Response {
        return serde_json::from_value(Value::Object(fields)).map(Some).map_err(|_| MessageError::InvalidResponse);
    }
    if fields.get("jsonrpc").is_none_or(|version| version != "2.0") {
        return Err(MessageError::InvalidRequest("`jsonrpc` must be \"2.0\""));
    }
    let has_outcome = fields.contains_key("result") || fields.contains_key("error");
    if has_outcome || !fields.get("method").is_some_and(Value::is_string) {
        return Err(MessageError::InvalidRequest("it needs a `method` that is a string, and no `result` or `error`"));
    }
    let Some(id) = fields.get("id") else {
        return Ok(serde_json::from_value(Value::Object(fields)).ok());
    };
    let id = RequestId::deserialize(id).map_err(|_| MessageError::BAD_ID)?;
    request(fields, id).map(Some)
}

fn request(mut fields: Object, id: RequestId) -> Result<ClientJsonRpcMessage, MessageError> {
    if fields["method"] == "tools/call" {
        let params = take_object(&mut fields, "params")?.unwrap_or_default();
        return Ok(ClientJsonRpcMessage::request(tool_call(params)?.into(), id));
    }
    if fields.get("params").is_some_and(|params| !params.is_object() && !params.is_null()) {
        return Err(MessageError::not_an_object("params"));
    }
    serde_json::from_value(Value::Object(fields)).map_err(|_| MessageError::not_an_object("_meta"))
}

/// rmcp would try a dozen other requests first, and copy the arguments for each.
fn tool_call(mut params: Object) -> Result<CallToolRequest, MessageError> {
    let arguments = take_object(&mut params, "arguments")?;
    let meta = take_object(&mut params, "_meta")?;
    if !params.get("name").is_some_and(Value::is_string) {
        return Err(MessageError::WrongType { field: "name", expected: "the name of a tool" });
    }
    let mut call =
        CallToolRequest::new(CallToolRequestParams::deserialize(params).map_err(MessageError::InvalidParams)?);
    call.params.arguments = arguments;
    if let Some(meta) = meta {
        call.extensions.insert(RequestMetaObject(MetaObject(meta)));
    }
    Ok(call)
}

fn take_object(fields: &mut Object, name: &'static str) -> Result<Option<Object>, MessageError> {
    match fields.swap_remove(name) {
        Some(Value::Object(object)) => Ok(Some(object)),
        None | Some(Value::Null) => Ok(None),
        Some(_) => Err(MessageError::not_an_object(name)),
    }
}
