//! What the doctor found in one config file.

use std::fmt;

use console::{StyledObject, style};

use crate::model::FindingLevel;
use crate::text::printable;

pub struct Report {
    heading: String,
    findings: Vec<(StyledObject<&'static str>, String)>,
    problems: usize,
    warnings: usize,
}

impl Report {
    pub fn new(heading: String) -> Self {
        Self { heading, findings: Vec::new(), problems: 0, warnings: 0 }
    }

    pub fn add(&mut self, level: FindingLevel, text: String) {
        match level {
            FindingLevel::Ok => self.fine(text),
            FindingLevel::Warning => self.warning(text),
            FindingLevel::Problem => self.problem(text),
        }
    }

    /// A choice of the user's that they may have forgotten.
    pub fn note(&mut self, text: impl Into<String>) {
        self.findings.push((style("note"), text.into()));
    }

    pub fn fine(&mut self, text: impl Into<String>) {
        self.findings.push((style("ok").green(), text.into()));
    }

    /// Something that may be intended, or that only some versions of a client mind.
    pub fn warning(&mut self, text: impl Into<String>) {
        self.findings.push((style("warning").yellow(), text.into()));
        self.warnings += 1;
    }

    pub fn problem(&mut self, text: impl Into<String>) {
        self.findings.push((style("problem").red(), text.into()));
        self.problems += 1;
    }

    pub fn problems(&self) -> usize {
        self.problems
    }

    pub fn warnings(&self) -> usize {
        self.warnings
    }

    pub fn is_empty(&self) -> bool {
        self.findings.is_empty()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", printable(&self.heading))?;
        for (label, text) in &self.findings {
            writeln!(f, "  {label:7}  {}", printable(text).trim_end().replace('\n', "\n           "))?;
        }
        writeln!(f)
    }
}
