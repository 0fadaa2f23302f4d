//! A plugin's part in `cubby doctor`. Export a function with `check: my_check`.
//!
//! ```
//! use cubby_sdk::doctor::{Finding, Setup};
//! use cubby_sdk::{Result, call};
//!
//! fn check(setup: &Setup) -> Result<Vec<Finding>> {
//!     if call::granted_paths().is_empty() && !setup.has_roots_grant {
//!         return Ok(vec![Finding::problem("No folder is granted. Run: cubby grant notes --read DIR")]);
//!     }
//!     Ok(Vec::new())
//! }
//! # assert_eq!(check(&Setup::default()).unwrap().len(), 1);
//! ```
//!
//! The function runs with the plugin's grants and settings, and must change nothing.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::bindings::tools::exports::cubby::plugin::tools::ToolOutcome;
use crate::error::Reply;
use crate::{Error, Result, Structured, ToolOutput};

/// The name that Cubby calls the check by. It is not among the tools that a client sees.
#[doc(hidden)]
pub const TOOL: &str = "cubby_check";

/// What Cubby knows of the set-up, and the plugin cannot see for itself.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Setup {
    /// Whether the plugin may read the folders that a client has open. None is open during a check.
    pub has_roots_grant: bool,
}

/// One line of the report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// How serious it is.
    pub level: Level,
    /// What was found and, if something is wrong, the command that fixes it.
    pub message: String,
}

/// How serious a [`Finding`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Something was tried, and it works.
    Ok,
    /// Something may be a mistake.
    Warning,
    /// Something does not work. `cubby doctor` then exits with 1.
    Problem,
}

impl Finding {
    /// Something was tried, and it works.
    pub fn ok(message: impl Into<String>) -> Self {
        Self { level: Level::Ok, message: message.into() }
    }

    /// Something may be a mistake.
    pub fn warning(message: impl Into<String>) -> Self {
        Self { level: Level::Warning, message: message.into() }
    }

    /// Something does not work.
    pub fn problem(message: impl Into<String>) -> Self {
        Self { level: Level::Problem, message: message.into() }
    }
}

#[doc(hidden)]
pub fn run(check: fn(&Setup) -> Result<Vec<Finding>>, arguments: &str) -> Reply<ToolOutcome> {
    let setup = serde_json::from_str(arguments).map_err(Error::invalid_input)?;
    let report = json!({ "findings": check(&setup)? });
    Ok(ToolOutcome::Done(Structured::new(report).into_result()?))
}
