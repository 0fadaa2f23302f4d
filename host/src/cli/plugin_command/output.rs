//! Prints the results of a plugin's command.

use std::collections::HashSet;
use std::io::{self, IsTerminal};

use anyhow::Result;
use serde_json::Value;

use crate::cli::styles;
use crate::cli::terminal::{self, Reader};
use crate::model::{Content, ToolResult};
use crate::protocol::tool_result_json;
use crate::text::printable;

/// Past this, the notes that were shown are forgotten, so that a long run's memory is bounded.
const MAX_NOTES: usize = 1000;

pub struct Printer {
    json: bool,
    color: bool,
    follow: bool,
    shown_notes: HashSet<String>,
}

impl Printer {
    pub fn new(json: bool, color: bool, follow: bool) -> Self {
        Self { json, color, follow, shown_notes: HashSet::new() }
    }

    pub async fn print(&mut self, mut result: ToolResult) -> Result<Reader> {
        for note in result.content.extract_if(.., |block| block.is_note()) {
            self.show_once(terminal::describe(&note));
        }
        let bytes = self.render(result);
        // Off this thread, so that Ctrl-C is heard while a pager is not reading.
        Ok(tokio::task::spawn_blocking(move || terminal::write_to_reader(&bytes)).await??)
    }

    fn show_once(&mut self, note: String) {
        if self.shown_notes.len() >= MAX_NOTES {
            self.shown_notes.clear();
        }
        if self.shown_notes.insert(note.clone()) {
            terminal::warn(&note);
        }
    }

    fn render(&self, result: ToolResult) -> Vec<u8> {
        let is_blank = |block: &Content| matches!(block, Content::Text { text, .. } if text.is_empty());
        if self.follow && result.content.iter().all(is_blank) {
            return Vec::new();
        }
        if self.json {
            return self.render_json(result).into_bytes();
        }
        if let Some(bytes) = terminal::raw_bytes(&result.content) {
            return bytes.to_vec();
        }
        let mut text = String::new();
        for block in result.content.iter().filter(|block| !is_blank(block)) {
            let shown = styles::render(block, self.color);
            text += &shown;
            if !shown.ends_with('\n') {
                text.push('\n');
            }
        }
        text.into_bytes()
    }

    /// A tool with no structured result gets its MCP result printed.
    fn render_json(&self, mut result: ToolResult) -> String {
        let value: Value = result.structured.take().unwrap_or_else(|| tool_result_json(result));
        let line = if self.follow { format!("{value}\n") } else { format!("{value:#}\n") };
        if io::stdout().is_terminal() { printable(&line).into_owned() } else { line }
    }
}

/// Resolves when the reader of a piped stdout has left, even if there is nothing to write.
pub async fn reader_gone() {
    #[cfg(unix)]
    {
        use tokio::io::Interest;
        use tokio::io::unix::AsyncFd;

        // SAFETY: Nothing in this process closes or replaces standard output.
        let watched = unsafe { AsyncFd::register_with_interest(io::stdout(), Interest::ERROR) };
        if let Ok(stdout) = watched
            && stdout.ready(Interest::ERROR).await.is_ok()
        {
            return;
        }
    }
    std::future::pending().await
}
