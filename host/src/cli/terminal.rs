//! Prints plugins' text so that it cannot steer a terminal.

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use tokio::sync::mpsc;

use crate::model::{Body, Content, Event, ResourceContents};
use crate::text::{printable, size};

const BAR_STEPS: u64 = 1000;

/// The width of stdout, if a person is reading it.
pub fn width() -> Option<u32> {
    io::stdout().is_terminal().then(|| console::Term::stdout().size().1.into())
}

/// Prints a line of what the command is for. A pipe or a file gets the text exactly.
pub fn print(text: &str) -> io::Result<()> {
    let text = if io::stdout().is_terminal() { printable(text) } else { text.into() };
    write(text.as_bytes())?;
    if text.ends_with('\n') { Ok(()) } else { write(b"\n") }
}

/// Prints a line about a change that has been made. A failure to say so must not read as a failure to make it.
pub fn report(text: &str) {
    _ = print(text);
}

/// A reader that has left, as `head` does, is no error: the command goes on, and its status is that of its work.
pub fn write(bytes: &[u8]) -> io::Result<()> {
    write_to_reader(bytes).map(drop)
}

#[derive(PartialEq)]
pub enum Reader {
    Present,
    Gone,
}

/// For a command that has nothing more to do once its reader has left.
pub fn write_to_reader(bytes: &[u8]) -> io::Result<Reader> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(Reader::Gone),
        Err(error) => Err(io::Error::new(error.kind(), format!("cannot write to standard output: {error}"))),
        Ok(()) => Ok(Reader::Present),
    }
}

/// Asks on stderr. Gives nothing at the end of the input.
pub fn ask(question: &str) -> io::Result<Option<String>> {
    write!(io::stderr(), "{} ", printable(question))?;
    Ok(io::stdin().lines().next().transpose()?.map(|line| line.trim().to_owned()))
}

/// No is the default. Gives nothing at the end of the input.
pub fn confirm(question: &str) -> io::Result<Option<bool>> {
    Ok(ask(&format!("{question} [y/N]"))?.map(|answer| matches!(answer.to_lowercase().as_str(), "y" | "yes")))
}

/// Yes is the default, so an answer that is neither is asked for again.
pub fn confirm_by_default(question: &str) -> anyhow::Result<bool> {
    loop {
        let answer = ask(&format!("{question} [Y/n]"))?.context("the input ended, and nothing was changed")?;
        match answer.to_lowercase().as_str() {
            "" | "y" | "yes" => return Ok(true),
            "n" | "no" => return Ok(false),
            _ => {}
        }
    }
}

/// Fails unless the user agrees, now or with `--yes`.
pub fn approve(question: &str, yes: bool) -> anyhow::Result<()> {
    if !yes {
        ensure!(io::stdin().is_terminal(), "nothing was changed. {question} To agree, add --yes");
        ensure!(confirm(question)? == Some(true), "nothing was changed");
    }
    Ok(())
}

/// clap repeats a word that it refuses, and a glob can make one of a file's name, escapes and all.
pub fn exit(error: &clap::Error) -> ! {
    let has_codes = std::env::args_os().any(|word| word.to_string_lossy().contains(char::is_control));
    if has_codes && error.use_stderr() {
        warn(error.render().to_string().trim_end());
        std::process::exit(error.exit_code());
    }
    error.exit()
}

/// Prints a line to stderr.
pub fn warn(text: &str) {
    _ = writeln!(io::stderr(), "{}", printable(text));
}

pub fn print_json(value: &serde_json::Value) -> io::Result<()> {
    print(&format!("{value:#}"))
}

/// A lone image or other binary block goes to a pipe or a file as its raw bytes.
pub fn raw_bytes(blocks: &[Content]) -> Option<&[u8]> {
    match blocks {
        [block] if !io::stdout().is_terminal() => binary(block).map(|(bytes, _)| bytes),
        _ => None,
    }
}

pub fn print_content(blocks: &[Content]) -> io::Result<()> {
    if let Some(bytes) = raw_bytes(blocks) {
        return write(bytes);
    }
    for block in blocks {
        print(&describe(block))?;
    }
    Ok(())
}

pub fn describe(block: &Content) -> String {
    if let Some((bytes, kind)) = binary(block) {
        return format!("[{kind}, {}. Redirect the output to save it, or use --json.]", size(bytes.len() as u64));
    }
    match block {
        Content::Text { text, .. }
        | Content::Embedded { contents: ResourceContents { body: Body::Text(text), .. }, .. } => text.clone(),
        Content::Link(link) => format!("{}: {}", link.name, link.uri),
        _ => "[This type of content cannot be shown as text. Use --json to see it.]".into(),
    }
}

fn binary(block: &Content) -> Option<(&[u8], &str)> {
    match block {
        Content::Image(media) | Content::Audio(media) => Some((&media.data, &media.mime_type)),
        Content::Embedded { contents: ResourceContents { body: Body::Blob(bytes), mime_type, .. }, .. } => {
            Some((bytes, mime_type.as_deref().unwrap_or("binary data")))
        }
        _ => None,
    }
}

/// Runs `work`, and shows its logs and its progress on stderr meanwhile.
pub async fn with_events<F: Future>(work: impl FnOnce(mpsc::Sender<Event>) -> F) -> F::Output {
    let (sender, mut events) = mpsc::channel(128);
    let mut bar: Option<ProgressBar> = None;
    let mut show = |event| match event {
        Event::Progress { done, total, message } => {
            let bar = bar.get_or_insert_with(|| new_bar(total.is_some()));
            bar.set_message(printable(&message.unwrap_or_default()).replace('\n', " "));
            bar.set_position(total.map_or(done, |total| done / total * BAR_STEPS as f64) as u64);
        }
        Event::Log { level, message } => {
            let line = format!("{}: {message}", format!("{level:?}").to_lowercase());
            bar.clone().unwrap_or_else(ProgressBar::hidden).suspend(|| warn(&line));
        }
    };
    let mut work = std::pin::pin!(work(sender));
    let outcome = loop {
        tokio::select! {
            Some(event) = events.recv() => show(event),
            outcome = &mut work => break outcome,
        }
    };
    while let Ok(event) = events.try_recv() {
        show(event);
    }
    if let Some(bar) = bar {
        bar.finish_and_clear();
    }
    outcome
}

fn new_bar(has_end: bool) -> ProgressBar {
    let template = if has_end { "{bar:30} {percent:>3}% {wide_msg}" } else { "{spinner} {pos} {wide_msg}" };
    ProgressBar::new(BAR_STEPS)
        .with_style(ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar()))
}
