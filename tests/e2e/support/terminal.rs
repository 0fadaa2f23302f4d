use std::process::Command;

use super::{Ran, Scratch, eventually};

/// A tmux server of its own, which runs one command.
pub struct Terminal<'a> {
    scratch: &'a Scratch,
    /// How much of the screen has been answered.
    answered: usize,
}

impl<'a> Terminal<'a> {
    pub fn run(scratch: &'a Scratch, arguments: &[&str]) -> Self {
        let (terminal, cubby) = (Self { scratch, answered: 0 }, scratch.command(arguments));
        let mut tmux = terminal.tmux(&["-f", "/dev/null", "new-session", "-d", "-x", "200", "-y", "200"]);
        tmux.args(["sh", "-c", "trap : INT; \"$@\"; echo \"exit $?\"; cat", "sh"]);
        tmux.arg(cubby.get_program()).args(cubby.get_args()).current_dir(scratch.path(""));
        Ran::of(tmux.envs(cubby.get_envs().filter_map(|(name, value)| Some((name, value?))))).success();
        terminal
    }

    fn tmux(&self, arguments: &[&str]) -> Command {
        let mut tmux = Command::new("tmux");
        tmux.arg("-S").arg(self.scratch.path("tmux")).args(arguments).env_remove("TMUX");
        tmux
    }

    /// Gives the screen, once `text` is on it below the last answer.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        let mut screen = String::new();
        eventually(&format!("the terminal shows {text:?}"), || {
            screen = Ran::of(&mut self.tmux(&["capture-pane", "-p"])).success().trim_end().to_owned();
            screen.get(self.answered..).is_some_and(|new| new.contains(text))
        });
        self.answered = screen.len();
        screen
    }

    #[track_caller]
    pub fn answer(&mut self, question: &str, answer: &str) {
        self.wait_for(question);
        Ran::of(&mut self.tmux(&["send-keys", answer, "Enter"])).success();
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        _ = self.tmux(&["kill-server"]).output();
    }
}
