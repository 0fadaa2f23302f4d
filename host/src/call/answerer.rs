//! Whoever is asked a plugin's questions: an MCP client, a person at a terminal, or a test.

use tokio::sync::mpsc;

use super::question::{CheckedQuestion, Expected, Reply};
use crate::model::{Answer, Askable, ClientId, Event};

/// A round's questions that are still to be answered.
pub struct OpenRound {
    /// How many rounds have asked questions, this one included.
    pub number: u32,
    pub state: Option<Vec<u8>>,
    pub questions: Vec<(String, CheckedQuestion)>,
    /// Those that were answered without the answerer.
    pub answered: Vec<(String, Answer)>,
}

/// It only fetches answers. Limits, and the checks on questions and answers, are the same for all.
pub trait Answerer {
    /// Why it ended the call, or put it off.
    type Stop;

    /// What the plugin is told that it may ask.
    fn askable(&self) -> Askable;

    /// Whose state the call may use.
    fn client(&self) -> Option<ClientId>;

    /// Runs one round, and shows its progress and logs if anyone is watching.
    async fn watch<F: Future>(&mut self, start: impl FnOnce(Option<mpsc::Sender<Event>>) -> F) -> F::Output {
        start(None).await
    }

    /// Waits for the model endpoint. No guest runs meanwhile, so other calls can.
    async fn idle_during<F: Future>(&self, wait: F) -> F::Output {
        wait.await
    }

    /// An answer that came with the request, before its question.
    fn take_given(&mut self, _key: &str, _expected: &Expected) -> Option<Reply> {
        None
    }

    /// Refuses questions that it cannot answer, before a model is paid for the rest of the round.
    fn check(&self, questions: &[(String, CheckedQuestion)]) -> Result<(), Self::Stop>;

    /// Gives one reply for each question, in order.
    async fn answer(&mut self, round: &OpenRound) -> Result<Vec<Reply>, Self::Stop>;
}
