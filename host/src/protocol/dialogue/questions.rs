//! Each sort of question as a request to the client, and its response as an answer.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rmcp::model::{
    self as mcp, ClientCapabilities, ContentBlock, InputRequest, SamplingMessageContentBlock as Sampled,
};
use serde::Deserialize;
use serde_json::Value;

use crate::call::{CheckedQuestion, Expected, InvalidAnswer, Reply, Unanswerable};
use crate::model::{Answer, Askable, Content, Extra, Media, ModelQuestion, ModelReply, Root};
use crate::protocol::wire::{self, Dialect};

/// Its text follows the plugin's name.
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("made a form that cannot be sent to the client: {0}.")]
    Form(#[from] serde_json::Error),
    #[error("asked a question, and Cubby could not generate an id for it: {0}.")]
    Id(getrandom::Error),
}

pub fn answerable(capabilities: &ClientCapabilities) -> Askable {
    let elicitation = capabilities.elicitation.as_ref();
    Askable {
        form: elicitation.is_some_and(mcp::ElicitationCapability::supports_form),
        url: elicitation.is_some_and(mcp::ElicitationCapability::supports_url),
        model: capabilities.sampling.is_some(),
        roots: capabilities.roots.is_some(),
    }
}

/// All that the client would have to declare.
pub fn capabilities_for(lacks: &[Unanswerable]) -> ClientCapabilities {
    let mut required = ClientCapabilities::default();
    for lack in lacks {
        match lack {
            Unanswerable::Form => required.elicitation.get_or_insert_default().form = Some(Default::default()),
            Unanswerable::Url => required.elicitation.get_or_insert_default().url = Some(Default::default()),
            Unanswerable::Model => required.sampling = Some(Default::default()),
            Unanswerable::Roots => required.roots = Some(Default::default()),
        }
    }
    required
}

pub fn request(question: &CheckedQuestion, dialect: Dialect) -> Result<InputRequest, RequestError> {
    let elicit = |params| InputRequest::Elicitation(mcp::ElicitRequest::new(params));
    Ok(match question {
        CheckedQuestion::Form { message, form, complaint } => {
            let requested_schema = mcp::ElicitationSchema::deserialize(form.shown())?;
            let message = match complaint {
                Some(complaint) => format!("{message}\n\n{complaint}"),
                None => message.clone(),
            };
            elicit(mcp::ElicitRequestParams::FormElicitationParams { meta: None, message, requested_schema })
        }
        CheckedQuestion::Url { message, url } => elicit(mcp::ElicitRequestParams::UrlElicitationParams {
            meta: None,
            message: message.clone(),
            url: url.to_string(),
            elicitation_id: format!("{:016x}", getrandom::u64().map_err(RequestError::Id)?),
        }),
        CheckedQuestion::Model(question) => {
            InputRequest::CreateMessage(mcp::CreateMessageRequest::new(sampling(question.clone(), dialect)))
        }
        CheckedQuestion::Roots => InputRequest::ListRoots(mcp::ListRootsRequest::default()),
    })
}

/// Only the listed open fields pass. `includeContext` would show the plugin other servers' data.
fn sampling(question: ModelQuestion, dialect: Dialect) -> mcp::CreateMessageRequestParams {
    let messages = question.messages.into_iter().map(|message| {
        let content = match wire::block(message.content, dialect.min(Dialect::WithoutLinks)) {
            ContentBlock::Text(text) => Sampled::Text(text),
            ContentBlock::Image(image) => Sampled::Image(image),
            ContentBlock::Audio(audio) => Sampled::Audio(audio),
            ContentBlock::Resource(embedded) => Sampled::text(embedded.get_text()),
            _ => Sampled::text(""),
        };
        mcp::SamplingMessage::new(wire::role(message.role), content)
    });
    let mut params = mcp::CreateMessageRequestParams::new(messages.collect(), question.max_tokens);
    params.system_prompt = question.system;
    params.temperature = wire::field(&question.extra, "temperature");
    params.stop_sequences = wire::field(&question.extra, "stopSequences");
    params.model_preferences = wire::field(&question.extra, "modelPreferences");
    params
}

pub fn read(expected: &Expected, response: Value) -> Reply {
    match expected {
        Expected::Form(_) | Expected::Visit => {
            let result: mcp::ElicitResult = serde_json::from_value(response)?;
            match (result.action, result.content) {
                (mcp::ElicitationAction::Accept, Some(Value::Object(values))) => Ok(Answer::Accepted(Some(values))),
                (mcp::ElicitationAction::Accept, Some(_)) if matches!(expected, Expected::Form(_)) => {
                    Err(InvalidAnswer::NotAnObject)
                }
                (mcp::ElicitationAction::Accept, _) => Ok(Answer::Accepted(None)),
                (mcp::ElicitationAction::Decline, _) => Ok(Answer::Declined),
                _ => Ok(Answer::Cancelled),
            }
        }
        Expected::Model => {
            let result: mcp::CreateMessageResult = serde_json::from_value(response)?;
            let content = result.message.content.into_vec().into_iter().filter_map(sampled).collect();
            Ok(Answer::Model(ModelReply {
                content,
                model: result.model,
                stop_reason: result.stop_reason,
                extra: Extra::new(),
            }))
        }
        Expected::Roots => {
            let result: mcp::ListRootsResult = serde_json::from_value(response)?;
            Ok(Answer::Roots(result.roots.into_iter().map(|root| Root { uri: root.uri, name: root.name }).collect()))
        }
    }
}

fn sampled(block: Sampled) -> Option<Content> {
    let media =
        |data, mime_type| Some(Media { data: BASE64_STANDARD.decode(data).ok()?, mime_type, extra: Extra::new() });
    match block {
        Sampled::Text(block) => Some(Content::text(block.text)),
        Sampled::Image(block) => media(block.data, block.mime_type).map(Content::Image),
        Sampled::Audio(block) => media(block.data, block.mime_type).map(Content::Audio),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::call::Form;

    /// Otherwise `cubby test` could pass on a form that no client is shown.
    #[test]
    fn every_form_that_passes_the_shared_check_can_be_sent() {
        let kinds = ["string", "number", "integer", "boolean", "array", "object", "null"];
        let lists =
            [json!({"enum": ["a"], "type": "string"}), json!({"enum": [1]}), json!({"oneOf": [{"const": "a"}]})];
        let mut keywords = vec![("format", json!("uuid")), ("enum", json!([1, "a"])), ("oneOf", json!([{"const": 1}]))];
        for keyword in ["default", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"] {
            let values =
                [json!(1), json!(2.0), json!(-0.5), json!(u64::MAX), json!("a"), json!(true), json!([1]), json!(null)];
            keywords.extend(values.map(|value| (keyword, value)));
        }
        let mut passed = 0;
        for kind in kinds {
            for items in &lists {
                for (keyword, value) in &keywords {
                    let schema =
                        json!({"type": "object", "properties": {"a": {"type": kind, "items": items, *keyword: value}}});
                    let Ok(form) = Form::new(schema.as_object().unwrap()) else { continue };
                    let question = CheckedQuestion::Form { message: String::new(), form: form.into(), complaint: None };
                    assert!(request(&question, Dialect::Modern).is_ok(), "{schema}");
                    passed += 1;
                }
            }
        }
        assert!(passed > 300, "{passed}");
    }
}
