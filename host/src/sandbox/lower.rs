//! The host's values as WIT values, on their way into a guest.

use serde_json::Value;

use super::bindings::{completions, types as wit};
use crate::model::{
    Answer, Body, CompletionRequest, CompletionTarget, Content, Extra, Media, ResourceContents, ResourceInfo, Round,
};

pub fn round(round: Round) -> wit::Round {
    let answers = round.answers.into_iter().map(|(key, given)| (key, answer(given))).collect();
    let extra = round.command.map(|command| serde_json::json!({ "command": command }).to_string());
    wit::Round { answers, state: round.state, extra }
}

pub fn completion_request(request: CompletionRequest) -> completions::CompletionRequest {
    let target = match request.target {
        CompletionTarget::Prompt(name) => completions::CompletionTarget::Prompt(name),
        CompletionTarget::Template(template) => completions::CompletionTarget::Template(template),
    };
    completions::CompletionRequest {
        target,
        argument: request.argument,
        value: request.value,
        known: request.known,
        extra: None,
    }
}

fn answer(answer: Answer) -> wit::Answer {
    match answer {
        Answer::Accepted(values) => wit::Answer::Accepted(values.map(json)),
        Answer::Declined => wit::Answer::Declined,
        Answer::Cancelled => wit::Answer::Cancelled,
        Answer::Model(reply) => wit::Answer::Model(wit::ModelReply {
            content: reply.content.into_iter().map(content).collect(),
            model: reply.model,
            stop_reason: reply.stop_reason,
            extra: extra(reply.extra),
        }),
        Answer::Roots(roots) => wit::Answer::Roots(
            roots.into_iter().map(|root| wit::Root { uri: root.uri, name: root.name, extra: None }).collect(),
        ),
    }
}

fn content(content: Content) -> wit::Content {
    let media =
        |media: Media| wit::MediaContent { data: media.data, mime_type: media.mime_type, extra: extra(media.extra) };
    match content {
        Content::Text { text, extra: fields } => wit::Content::Text(wit::TextContent { text, extra: extra(fields) }),
        Content::Image(image) => wit::Content::Image(media(image)),
        Content::Audio(audio) => wit::Content::Audio(media(audio)),
        Content::Link(ResourceInfo { uri, name, title, description, mime_type, size, extra: fields }) => {
            wit::Content::Link(wit::ResourceInfo {
                uri,
                name,
                title,
                description,
                mime_type,
                size,
                extra: extra(fields),
            })
        }
        Content::Embedded { contents: inner, extra: fields } => {
            wit::Content::Embedded(wit::EmbeddedContent { contents: contents(inner), extra: extra(fields) })
        }
        Content::Other(block) => wit::Content::Other(json(block)),
    }
}

fn contents(contents: ResourceContents) -> wit::ResourceContents {
    let body = match contents.body {
        Body::Text(text) => wit::Body::Text(text),
        Body::Blob(bytes) => wit::Body::Blob(bytes),
    };
    wit::ResourceContents { uri: contents.uri, mime_type: contents.mime_type, body, extra: extra(contents.extra) }
}

fn extra(fields: Extra) -> Option<String> {
    (!fields.is_empty()).then(|| json(fields))
}

fn json(fields: Extra) -> String {
    Value::Object(fields).to_string()
}
