//! Turns the styles that a plugin names into colours. They come beside its text, as ranges of bytes, so the text itself
//! never holds an escape and cannot choose a style.

use std::io::{self, IsTerminal};

use console::Style;
use serde::Deserialize;

use super::terminal;
use crate::model::Content;
use crate::text::printable;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ColorChoice {
    Auto,
    Always,
    Never,
}

impl ColorChoice {
    pub fn is_on(self) -> bool {
        match self {
            Self::Always => true,
            Self::Never => false,
            Self::Auto => {
                let is_declined = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
                let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
                // On Windows, asking also switches the console to escapes.
                let is_able = cfg!(unix) || console::Term::stdout().features().colors_supported();
                io::stdout().is_terminal() && is_able && !is_declined && !is_dumb
            }
        }
    }
}

/// A block as text whose only escapes are Cubby's own. A range that is out of order or splits a character is ignored.
pub fn render(block: &Content, color: bool) -> String {
    let (Content::Text { text, extra }, true) = (block, color) else {
        return printable(&terminal::describe(block)).into_owned();
    };
    let spans = extra.get("styles").and_then(|spans| Vec::<(usize, usize, &str)>::deserialize(spans).ok());
    let mut shown = String::new();
    let mut done = 0;
    for (start, end, name) in spans.unwrap_or_default() {
        if let (Some(before), Some(inside), Some(style)) = (text.get(done..start), text.get(start..end), style(name)) {
            shown += &printable(before);
            shown += &style.apply_to(printable(inside)).to_string();
            done = end;
        }
    }
    shown + &printable(&text[done..])
}

/// None of these hides text.
fn style(name: &str) -> Option<Style> {
    let plain = Style::new().force_styling(true);
    Some(match name {
        "error" => plain.red(),
        "warning" => plain.yellow(),
        "success" => plain.green(),
        "accent" => plain.cyan(),
        "strong" => plain.bold(),
        "dim" => plain.dim(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::Extra;

    #[test]
    fn only_sound_ranges_with_known_names_get_a_style() {
        let styles =
            json!([[0, 2, "error"], [1, 2, "dim"], [2, 3, "dim"], [4, 5, "blink"], [9, 5, "dim"], [5, 99, "dim"]]);
        let block = Content::Text { text: "a\u{1b}é[8m".into(), extra: Extra::from_iter([("styles".into(), styles)]) };
        assert_eq!(render(&block, true), "\u{1b}[31ma\u{fffd}\u{1b}[0mé[8m");
        assert_eq!(render(&block, false), "a\u{fffd}é[8m");
    }
}
