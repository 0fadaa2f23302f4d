//! Refreshes a login in a process of its own.
//!
//! A provider that rotates refresh tokens gives the new one only once. That process stores it even if the call that
//! needed it is cancelled, or its Cubby exits or is killed.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use super::transport::REQUEST_TIMEOUT;
use super::{LoginError, LoginFile, Provider};
use crate::{paths, process};

/// Whoever holds the lock for longer than a request may take is suspended.
const LOCK_TIMEOUT: Duration = REQUEST_TIMEOUT.saturating_add(Duration::from_secs(5));

/// RFC 6749's code for a refresh token that has expired or been revoked, and GitHub's.
const FINAL_CODES: [&str; 2] = ["invalid_grant", "bad_refresh_token"];

/// The arguments of the hidden command `__refresh`.
#[derive(clap::Args)]
pub struct RefreshArgs {
    /// That of the token to replace.
    generation: u64,
    file: PathBuf,
}

/// Dropping the future leaves the child to finish.
pub(super) async fn refresh(file: &Path, generation: u64) -> Result<(), LoginError> {
    let cannot_run = |error| LoginError::Unavailable(format!("cannot start the token refresh process: {error}"));
    let mut command = process::uninterrupted(paths::this_binary().map_err(cannot_run)?);
    command.arg("__refresh").arg(generation.to_string()).arg(file);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let output = command.spawn().map_err(cannot_run)?.wait_with_output().await.map_err(cannot_run)?;
    let ended = || Err(LoginError::Unavailable(format!("the token refresh process failed ({})", output.status)));
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| ended())
}

/// The child's side. It prints the outcome as JSON.
pub async fn refresh_in_this_process(arguments: &RefreshArgs) -> Result<(), LoginError> {
    let file = LoginFile(&arguments.file);
    let _lock = file.lock(LOCK_TIMEOUT)?;
    let mut login = file.read()?;
    if login.generation != arguments.generation {
        return Ok(());
    }
    // The refresh token is not spent unless its successor can be stored.
    drop(file.stage(&login)?);
    let refreshed = Provider::new(&login.registration).refresh(&login.tokens).await;
    match refreshed {
        Ok(tokens) => {
            login.tokens = tokens;
            login.generation = login.generation.wrapping_add(1);
            file.replace(&login)
        }
        Err(error) if error.code().is_some_and(|code| FINAL_CODES.contains(&code)) => {
            login.tokens.refresh_token = None;
            file.replace(&login).and(Err(error))
        }
        Err(error) => Err(error),
    }
}
