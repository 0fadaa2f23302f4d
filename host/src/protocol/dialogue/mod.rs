//! Carries a plugin's questions to an MCP client. A legacy client is asked while its request waits. A modern one
//! gets the questions as the result, with sealed state, and repeats its request with the answers.

pub mod live;
mod questions;
mod seal;

use rmcp::model::{ErrorCode, InputRequiredResult, InputResponses};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServiceError};
use tokio::sync::mpsc;

pub use self::seal::{StateSeal, Subject};
use super::events::Relay;
use super::server::Server;
use super::stdio::Turn;
use super::wire::Dialect;
use crate::call::{Answerer, CheckedQuestion, Expected, OpenRound, Reply, Rounds, Stopped};
use crate::model::{Answer, Askable, CallError, Caller, ClientId, Event, Outcome};

/// How a client says that its user refused a sampling request.
const USER_REJECTED: ErrorCode = ErrorCode(-1);

/// What a modern client adds when it repeats a request.
pub struct Retry {
    pub responses: Option<InputResponses>,
    pub state: Option<String>,
}

/// Why a request ends without the plugin's result.
pub enum Halt {
    /// Only a new request can bring the answers.
    Paused(Box<InputRequiredResult>),
    /// A tool reports this in its result.
    Call(CallError),
    Protocol(ErrorData),
}

/// The client of one request.
pub struct Dialogue<'a> {
    server: &'a Server,
    context: &'a RequestContext<RoleServer>,
    dialect: Dialect,
    subject: Subject<'a>,
    relay: Relay<'a>,
    askable: Askable,
    client: Option<&'a ClientId>,
    /// The answers that came with the request.
    given: InputResponses,
}

impl<'a> Dialogue<'a> {
    pub fn new(
        server: &'a Server,
        context: &'a RequestContext<RoleServer>,
        dialect: Dialect,
        subject: Subject<'a>,
        relay: Relay<'a>,
        client: Option<&'a ClientId>,
    ) -> Self {
        let askable = questions::answerable(&context.client_capabilities().unwrap_or_default());
        Self { server, context, dialect, subject, relay, askable, client, given: InputResponses::default() }
    }

    pub async fn run<T, F>(mut self, retry: Retry, round: impl Fn(Caller) -> F) -> Result<T, Halt>
    where
        F: Future<Output = Result<Outcome<T>, CallError>>,
    {
        let config = self.server.catalog.current().config.clone();
        let mut rounds = Rounds::new(self.subject.plugin, config.model.as_ref());
        self.given = retry.responses.unwrap_or_default();
        if let Some(sealed) = retry.state {
            let paused = self.server.seal.open(&sealed, &self.subject).map_err(Halt::Protocol)?;
            rounds.resume(paused, &mut self);
            self.given.clear();
        }
        rounds.run(&mut self, round).await.map_err(|stopped| match stopped {
            Stopped::Call(error) => Halt::Call(error),
            Stopped::Answerer(halt) => halt,
        })
    }

    fn pause(&self, round: &OpenRound) -> Result<InputRequiredResult, Halt> {
        let mut requests = Vec::new();
        for (key, question) in &round.questions {
            requests.push((key.clone(), questions::request(question, self.dialect).map_err(|error| self.fail(error))?));
        }
        let sealed = self.server.seal.seal(&round.into(), &self.subject).map_err(|error| self.fail(error))?;
        Ok(InputRequiredResult::new(Some(requests.into_iter().collect()), Some(sealed)))
    }

    async fn ask_now(&self, question: &CheckedQuestion) -> Result<Reply, Halt> {
        let request = questions::request(question, self.dialect).map_err(|error| self.fail(error))?;
        let exchange = live::ask(&self.context.peer, request, self.server.seal.lifetime());
        match self.server.closing.run_until_cancelled(exchange).await {
            Some(Ok(response)) => Ok(questions::read(&question.expected(), response)),
            Some(Err(ServiceError::McpError(error)))
                if error.code == USER_REJECTED && matches!(question, CheckedQuestion::Model(_)) =>
            {
                Ok(Ok(Answer::Declined))
            }
            Some(Err(error)) => Err(self.fail(format!("asked a question, and the client did not answer: {error}"))),
            None => Err(self.fail("asked a question, but the connection is closing.")),
        }
    }

    fn fail(&self, predicate: impl std::fmt::Display) -> Halt {
        Halt::Call(CallError::of_plugin(self.subject.plugin, predicate))
    }
}

impl Answerer for Dialogue<'_> {
    type Stop = Halt;

    fn askable(&self) -> Askable {
        self.askable
    }

    fn client(&self) -> Option<ClientId> {
        self.client.cloned()
    }

    async fn watch<F: Future>(&mut self, start: impl FnOnce(Option<mpsc::Sender<Event>>) -> F) -> F::Output {
        self.relay.during(start).await
    }

    async fn idle_during<F: Future>(&self, wait: F) -> F::Output {
        match Turn::of(self.context) {
            Some(turn) => turn.parked_during(wait).await,
            None => wait.await,
        }
    }

    fn take_given(&mut self, key: &str, expected: &Expected) -> Option<Reply> {
        self.given.remove(key).map(|response| questions::read(expected, response))
    }

    fn check(&self, questions: &[(String, CheckedQuestion)]) -> Result<(), Halt> {
        let lacks: Vec<_> =
            questions.iter().filter_map(|(_, question)| question.check_askable(self.askable).err()).collect();
        let Some(first) = lacks.first() else { return Ok(()) };
        let error = CallError::of_plugin(self.subject.plugin, first);
        if !self.dialect.is_modern() {
            return Err(Halt::Call(error));
        }
        let refusal = ErrorData::missing_required_client_capability(questions::capabilities_for(&lacks));
        Err(Halt::Protocol(ErrorData { message: error.to_string().into(), ..refusal }))
    }

    async fn answer(&mut self, round: &OpenRound) -> Result<Vec<Reply>, Halt> {
        if self.dialect.is_modern() {
            return Err(Halt::Paused(self.pause(round)?.into()));
        }
        let mut replies = Vec::new();
        for (_, question) in &round.questions {
            replies.push(self.ask_now(question).await?);
        }
        Ok(replies)
    }
}
