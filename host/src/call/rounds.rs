//! The one loop that runs a call's rounds.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use serde::{Deserialize, Serialize};

use super::answerer::{Answerer, OpenRound};
use super::endpoint;
use super::question::{BadQuestion, CheckedQuestion, Expected, Reply};
use crate::config::ModelEndpoint;
use crate::model::{Answer, Askable, CallError, Caller, ModelQuestion, NeedsInput, Outcome, Question, Round};

/// Rounds of questions in one call. The official clients give up after ten.
const MAX_ROUNDS: u32 = 8;
const MAX_QUESTIONS: usize = 16;

/// Why a call gave no result.
pub enum Stopped<S> {
    Call(CallError),
    Answerer(S),
}

/// Its text follows the plugin's name.
#[derive(Debug, thiserror::Error)]
enum RoundError {
    #[error("still had questions after {MAX_ROUNDS} rounds, which is the limit.{complaints}")]
    TooManyRounds { complaints: String },
    #[error("asked more than {MAX_QUESTIONS} questions at once, which is the limit.")]
    TooManyQuestions,
    #[error(transparent)]
    BadQuestion(#[from] BadQuestion),
}

/// A call that was put off until its answers come in a new request.
#[derive(Serialize, Deserialize)]
pub struct Paused {
    rounds: u32,
    /// The plugin's own bytes, which whoever stores this keeps beside the JSON.
    #[serde(skip)]
    pub state: Option<Vec<u8>>,
    pending: Vec<(String, Expected)>,
    answered: Vec<(String, Answer)>,
}

impl From<&OpenRound> for Paused {
    fn from(round: &OpenRound) -> Self {
        Self {
            rounds: round.number,
            state: round.state.clone(),
            pending: round.questions.iter().map(|(key, question)| (key.clone(), question.expected())).collect(),
            answered: round.answered.clone(),
        }
    }
}

pub struct Rounds<'a> {
    plugin: &'a str,
    /// If there is one, it takes the questions for a model.
    endpoint: Option<&'a ModelEndpoint>,
    asked: u32,
    next: Round,
    /// Why the last answer under a key was not used. It is shown if the plugin asks again.
    complaints: BTreeMap<String, String>,
}

impl<'a> Rounds<'a> {
    pub fn new(plugin: &'a str, endpoint: Option<&'a ModelEndpoint>) -> Self {
        Self { plugin, endpoint, asked: 0, next: Round::default(), complaints: BTreeMap::new() }
    }

    /// Goes on from a paused call, with the answers that came with the request.
    pub fn resume(&mut self, paused: Paused, answerer: &mut impl Answerer) {
        self.asked = paused.rounds;
        self.next = Round { answers: paused.answered, state: paused.state, command: None };
        for (key, expected) in paused.pending {
            if let Some(reply) = answerer.take_given(&key, &expected) {
                self.record(key, &expected, reply);
            }
        }
    }

    /// Runs `round` until the plugin is done, or the answerer stops it.
    pub async fn run<T, A, F>(mut self, answerer: &mut A, round: impl Fn(Caller) -> F) -> Result<T, Stopped<A::Stop>>
    where
        A: Answerer,
        F: Future<Output = Result<Outcome<T>, CallError>>,
    {
        let askable = answerer.askable();
        let askable = Askable { model: askable.model || self.endpoint.is_some(), ..askable };
        loop {
            let next = std::mem::take(&mut self.next);
            let client = answerer.client();
            let start = |events| round(Caller { round: next, askable, client, events, ..Caller::default() });
            match answerer.watch(start).await.map_err(Stopped::Call)? {
                Outcome::Done(result) => return Ok(result),
                // Boxed, so that the many calls that ask nothing have small futures.
                Outcome::NeedsInput(needs) => Box::pin(self.gather_answers(answerer, needs)).await?,
            }
        }
    }

    async fn gather_answers<A: Answerer>(
        &mut self,
        answerer: &mut A,
        needs: NeedsInput,
    ) -> Result<(), Stopped<A::Stop>> {
        self.asked += 1;
        self.check_limits(&needs).map_err(|error| self.blame(error))?;
        let mut open =
            OpenRound { number: self.asked, state: needs.state, questions: Vec::new(), answered: Vec::new() };
        let mut for_endpoint = Vec::new();
        for (key, question) in needs.questions {
            match (question, self.endpoint) {
                (Question::Model(question), Some(endpoint)) => for_endpoint.push(ask_endpoint(endpoint, key, question)),
                (question, _) => {
                    self.add_question(&mut open, answerer, key, question).map_err(|error| self.blame(error))?
                }
            }
        }
        answerer.check(&open.questions).map_err(Stopped::Answerer)?;
        if !for_endpoint.is_empty() {
            open.answered.extend(answerer.idle_during(try_join_all(for_endpoint)).await.map_err(Stopped::Call)?);
        }

        let mut replies = Vec::new();
        if !open.questions.is_empty() {
            replies = answerer.answer(&open).await.map_err(Stopped::Answerer)?;
        }
        self.next = Round { answers: open.answered, state: open.state, command: None };
        for ((key, question), reply) in open.questions.into_iter().zip(replies) {
            self.record(key, &question.expected(), reply);
        }
        Ok(())
    }

    fn check_limits(&self, needs: &NeedsInput) -> Result<(), RoundError> {
        if self.asked > MAX_ROUNDS {
            let complaints = self.complaints.values().map(|complaint| format!(" {complaint}")).collect();
            return Err(RoundError::TooManyRounds { complaints });
        }
        if needs.questions.len() > MAX_QUESTIONS {
            return Err(RoundError::TooManyQuestions);
        }
        Ok(())
    }

    fn add_question(
        &self,
        open: &mut OpenRound,
        answerer: &mut impl Answerer,
        key: String,
        question: Question,
    ) -> Result<(), RoundError> {
        let question = CheckedQuestion::new(question, self.complaints.get(&key).cloned())?;
        let expected = question.expected();
        match answerer.take_given(&key, &expected).map(|reply| expected.check(reply?)) {
            Some(Ok(answer)) => open.answered.push((key, answer)),
            _ => open.questions.push((key, question)),
        }
        Ok(())
    }

    fn record(&mut self, key: String, expected: &Expected, reply: Reply) {
        match reply.and_then(|answer| expected.check(answer)) {
            Ok(answer) => {
                self.complaints.remove(&key);
                self.next.answers.push((key, answer));
            }
            Err(error) => _ = self.complaints.insert(key, format!("The last answer was not valid: {error}.")),
        }
    }

    fn blame<S>(&self, error: RoundError) -> Stopped<S> {
        Stopped::Call(CallError::of_plugin(self.plugin, error))
    }
}

async fn ask_endpoint(
    endpoint: &ModelEndpoint,
    key: String,
    question: ModelQuestion,
) -> Result<(String, Answer), CallError> {
    match endpoint::ask(endpoint, &question).await {
        Ok(reply) => Ok((key, Answer::Model(reply))),
        Err(error) => Err(CallError::Failed(error.to_string())),
    }
}
