//! Starts child processes and receives signals, which each system does differently.

use std::ffi::OsStr;

use tokio::process::Command;

#[cfg(windows)]
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

/// A command that does not use the terminal. Windows would open a console window for it if Cubby has no console.
pub fn windowless(program: impl AsRef<OsStr>) -> Command {
    #[cfg_attr(not(windows), expect(unused_mut))]
    let mut command = Command::new(program);
    #[cfg(windows)]
    command.creation_flags(CREATE_NO_WINDOW);
    command
}

/// Gives a [`windowless`] command the lowest priority. Its own children inherit that.
#[cfg(windows)]
pub fn lower_priority(command: &mut Command) {
    const IDLE_PRIORITY_CLASS: u32 = 0x40;
    // The flags replace those that were set before.
    command.creation_flags(CREATE_NO_WINDOW | IDLE_PRIORITY_CLASS);
}

/// A command that Ctrl-C in Cubby's terminal does not interrupt.
pub fn uninterrupted(program: impl AsRef<OsStr>) -> Command {
    // On Windows, a windowless process has a hidden console of its own, so it receives no Ctrl-C.
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut command = windowless(program);
    #[cfg(unix)]
    command.process_group(0);
    command
}

/// Yields at each Ctrl-C and Ctrl-Break, and when the console is closed.
#[cfg(windows)]
pub fn console_signals() -> std::io::Result<impl futures::Stream<Item = ()> + Unpin> {
    use futures::stream::{poll_fn, select};
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};

    let mut interrupts = ctrl_c()?;
    let mut breaks = ctrl_break()?;
    let mut closings = ctrl_close()?;
    let keys = select(poll_fn(move |task| interrupts.poll_recv(task)), poll_fn(move |task| breaks.poll_recv(task)));
    Ok(select(keys, poll_fn(move |task| closings.poll_recv(task))))
}
