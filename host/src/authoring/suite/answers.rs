//! Answers a plugin's questions from a test's `answers`.

use serde_json::Value;

use super::file::Test;
use crate::call::{Answerer, CheckedQuestion, OpenRound, Reply, Rounds, Stopped};
use crate::model::{Answer, Askable, CallError, Caller, ClientId, Content, ModelReply, Object, Outcome};

/// A fault in the test, which `expect.error` must not take for the plugin's.
#[derive(Debug, thiserror::Error)]
pub enum AnswerError {
    #[error("the plugin asks the question {0:?}, but `answers` has no matching answer")]
    Missing(String),
    #[error("the plugin asks the question {key:?} again, as it would ask a user. {complaint}")]
    Refused { key: String, complaint: String },
}

/// The inner result is what a client would get.
pub async fn run_call<T, F>(
    test: &Test,
    plugin: &str,
    round: impl Fn(Caller) -> F,
) -> Result<Result<T, CallError>, AnswerError>
where
    F: Future<Output = Result<Outcome<T>, CallError>>,
{
    match Rounds::new(plugin, None).run(&mut Script(&test.answers), round).await {
        Ok(result) => Ok(Ok(result)),
        Err(Stopped::Call(error)) => Ok(Err(error)),
        Err(Stopped::Answerer(error)) => Err(error),
    }
}

struct Script<'a>(&'a Object);

impl Answerer for Script<'_> {
    type Stop = AnswerError;

    fn client(&self) -> Option<ClientId> {
        Some(ClientId::PARENT)
    }

    fn askable(&self) -> Askable {
        let has_answers = !self.0.is_empty();
        Askable { form: has_answers, url: has_answers, model: has_answers, roots: false }
    }

    fn check(&self, questions: &[(String, CheckedQuestion)]) -> Result<(), AnswerError> {
        for (key, question) in questions {
            if let CheckedQuestion::Form { complaint: Some(complaint), .. } = question {
                return Err(AnswerError::Refused { key: key.clone(), complaint: complaint.clone() });
            }
        }
        Ok(())
    }

    async fn answer(&mut self, round: &OpenRound) -> Result<Vec<Reply>, AnswerError> {
        let mut replies = Vec::new();
        for (key, question) in &round.questions {
            let answer = self.0.get(key).and_then(|given| as_answer(question, given));
            replies.push(Ok(answer.ok_or_else(|| AnswerError::Missing(key.clone()))?));
        }
        Ok(replies)
    }
}

fn as_answer(question: &CheckedQuestion, given: &Value) -> Option<Answer> {
    Some(match (question, given) {
        (CheckedQuestion::Roots, _) => return None,
        (_, Value::Bool(false)) => Answer::Declined,
        (CheckedQuestion::Form { .. } | CheckedQuestion::Url { .. }, Value::Bool(true)) => Answer::Accepted(None),
        (CheckedQuestion::Form { .. }, Value::Object(values)) => Answer::Accepted(Some(values.clone())),
        (CheckedQuestion::Model(_), Value::String(text)) => Answer::Model(ModelReply {
            content: vec![Content::text(text)],
            model: "test".into(),
            stop_reason: None,
            extra: Object::new(),
        }),
        _ => return None,
    })
}
