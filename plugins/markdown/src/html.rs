//! Every tag in the output is the renderer's own, and every URL has a harmless scheme.

use cubby_sdk::{Error, Result};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

const MAX_DEPTH: usize = 128;
const SCHEMES: [&str; 6] = ["http", "https", "mailto", "tel", "ftp", "irc"];
/// SVG is left out, as it can hold a script.
const INLINE_IMAGES: [&str; 4] = ["data:image/png;", "data:image/jpeg;", "data:image/gif;", "data:image/webp;"];

pub fn render(markdown: &str) -> Result<String> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    let mut depth = 0;
    let events = Parser::new_ext(markdown.trim_start_matches('\u{feff}'), options).take_while(|event| {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        depth <= MAX_DEPTH
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.map(make_safe));
    if depth > MAX_DEPTH {
        return Err(Error::invalid_input(format!(
            "`input` is nested more than {MAX_DEPTH} levels deep. Reduce the nesting."
        )));
    }
    Ok(html)
}

fn make_safe(mut event: Event) -> Event {
    match &mut event {
        Event::Start(Tag::Link { dest_url, .. }) if !is_safe(dest_url) => *dest_url = "".into(),
        Event::Start(Tag::Image { dest_url, .. }) if !is_safe(dest_url) && !is_inline_image(dest_url) => {
            *dest_url = "".into();
        }
        _ => {}
    }
    match event {
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        // A table cell has no other way to break a line.
        Event::InlineHtml(tag) if matches!(&*tag, "<br>" | "<br/>" | "<br />") => Event::InlineHtml("<br />".into()),
        Event::Html(raw) | Event::InlineHtml(raw) => Event::Text(raw),
        other => other,
    }
}

/// Relative, or with a listed scheme. Whatever else stands before a first colon is refused, so
/// white space and control characters, which browsers skip, hide nothing.
fn is_safe(url: &str) -> bool {
    let head = url.split(['/', '?', '#']).next().unwrap_or_default();
    head.split_once(':').is_none_or(|(scheme, _)| SCHEMES.iter().any(|safe| scheme.eq_ignore_ascii_case(safe)))
}

fn is_inline_image(url: &str) -> bool {
    INLINE_IMAGES.iter().any(|prefix| url.starts_with(prefix))
}
