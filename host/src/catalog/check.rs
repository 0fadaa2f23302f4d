//! Runs the check that a plugin declares for `cubby doctor`.

use std::cmp::Reverse;

use serde::Deserialize;

use super::Plugin;
use crate::audit::CallOutcome;
use crate::model::{CallError, Caller, ClientId, Content, Finding, FindingLevel, Object, Outcome, ToolResult};
use crate::text::{one_line, shorten};

const MAX_FINDINGS: usize = 50;
const MAX_MESSAGE_CHARACTERS: usize = 2000;

#[derive(Deserialize)]
struct CheckReport {
    findings: Vec<Finding>,
}

#[derive(Debug, thiserror::Error)]
enum CheckError {
    #[error("Its check failed. {0}")]
    Call(#[from] CallError),
    #[error("Its check failed. {0}")]
    Reported(String),
    #[error("Its check asked a question, which a check cannot do. Tell the plugin's author.")]
    AskedQuestion,
    #[error("Its check returned no valid list of findings ({0}). Tell the plugin's author.")]
    Malformed(#[from] serde_json::Error),
}

impl Plugin {
    /// There are no findings if the plugin declares no check.
    pub async fn check(&self, client: Option<&ClientId>) -> Vec<Finding> {
        let Some(tool) = &self.manifest().check else { return Vec::new() };
        let mut findings = self.run_check(tool, client).await;
        if findings.len() > MAX_FINDINGS {
            let message = format!("Only the {MAX_FINDINGS} most serious of its {} findings are shown.", findings.len());
            findings.sort_by_key(|finding| Reverse(finding.level));
            findings.truncate(MAX_FINDINGS);
            findings.push(Finding { level: FindingLevel::Warning, message });
        }
        for finding in &mut findings {
            finding.message = one_line(&shorten(&finding.message, MAX_MESSAGE_CHARACTERS));
        }
        findings
    }

    async fn run_check(&self, tool: &str, client: Option<&ClientId>) -> Vec<Finding> {
        let setup = Object::from_iter([("has_roots_grant".into(), self.permissions().may_read_roots().into())]);
        let caller = Caller { client: client.cloned(), ..Caller::default() };
        let begun = self.trail.begin("tool", Some(tool));
        let (outcome, notes) = self.run(self.code().call_tool(&self.profile, tool, setup, caller)).await;
        let reported = outcome.map_err(CheckError::from).and_then(findings_of);
        begun.end(if reported.is_ok() { CallOutcome::Ok } else { CallOutcome::Error });

        let mut findings =
            reported.unwrap_or_else(|error| vec![Finding { level: FindingLevel::Problem, message: error.to_string() }]);
        // A denial's note names the grant that the check lacked. The status has the plugin's other notes already.
        let known: Vec<String> = self.problems().map(|problem| problem.text).collect();
        for message in notes.into_iter().filter(|note| !known.contains(note)) {
            findings.push(Finding { level: FindingLevel::Warning, message });
        }
        findings
    }
}

fn findings_of(outcome: Outcome<ToolResult>) -> Result<Vec<Finding>, CheckError> {
    let Outcome::Done(result) = outcome else { return Err(CheckError::AskedQuestion) };
    if result.is_error {
        let Some(Content::Text { text, .. }) = result.content.into_iter().next() else {
            return Err(CheckError::Reported("It gave no reason.".into()));
        };
        return Err(CheckError::Reported(text));
    }
    Ok(CheckReport::deserialize(result.structured.unwrap_or_default())?.findings)
}
