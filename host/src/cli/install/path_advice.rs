//! Tells a user who came through npx or uvx how to get the `cubby` command. No shell file is ever edited.

use std::env;
use std::path::{Path, PathBuf};

use super::binary::on_path;
use crate::cli::terminal;
use crate::text::shell_word;

/// What to type to run this binary.
pub fn command_for(binary: &Path) -> String {
    if !on_path(binary).is_empty() {
        return "cubby".to_owned();
    }
    let path = binary.to_string_lossy();
    let word = shell_word(&path);
    // PowerShell takes a quoted word for a string, unless `&` comes first.
    if cfg!(windows) && word != path { format!("& {word}") } else { word.into_owned() }
}

pub fn report(binary: &Path) {
    if let Some(folder) = binary.parent()
        && on_path(binary).is_empty()
    {
        terminal::report(&format!("\nIf your shell does not find `cubby`, {}", advice(&folder.to_string_lossy())));
    }
}

fn advice(folder: &str) -> String {
    if cfg!(windows) {
        return format!(
            "search the Start menu for \"Edit environment variables for your account\", add this folder to Path, and \
             open a new terminal:\n  {folder}"
        );
    }
    let folder = shell_word(folder);
    let shell = PathBuf::from(env::var_os("SHELL").unwrap_or_default());
    let file = match shell.file_name().and_then(|name| name.to_str()) {
        Some("fish") => return format!("run:\n  fish_add_path {folder}"),
        Some("zsh") => "~/.zshrc",
        Some("bash") if cfg!(target_os = "macos") => "~/.bash_profile",
        Some("bash") => "~/.bashrc",
        _ => "~/.profile",
    };
    format!("run this line, and add it to {file} for new terminals:\n  export PATH={folder}:\"$PATH\"")
}
