//! A document's title and description: from its front matter, else its first heading and paragraph.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use yaml_rust2::Event as Yaml;

const MAX_TITLE_CHARS: usize = 100;
const MAX_DESCRIPTION_CHARS: usize = 250;

#[derive(Default)]
pub struct Outline {
    pub title: Option<String>,
    pub description: Option<String>,
}

impl Outline {
    pub fn of(markdown: &str) -> Self {
        let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
            | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
            | Options::ENABLE_TABLES;
        let mut outline = Self::default();
        let mut text = String::new();
        let mut image_start = 0;
        for event in Parser::new_ext(markdown, options) {
            match event {
                Event::Start(Tag::MetadataBlock(_) | Tag::Heading { .. } | Tag::Paragraph) => text.clear(),
                Event::Text(part) | Event::Code(part) => text.push_str(&part),
                Event::SoftBreak | Event::HardBreak => text.push(' '),
                // A row of badges describes nothing.
                Event::Start(Tag::Image { .. }) => image_start = text.len(),
                Event::End(TagEnd::Image) => text.truncate(image_start),
                Event::End(TagEnd::MetadataBlock(_)) => outline.read_front_matter(&text),
                Event::End(TagEnd::Heading(_)) => outline.offer("title", &text),
                Event::End(TagEnd::Paragraph) => outline.offer("description", &text),
                _ => {}
            }
        }
        outline
    }

    /// Reads events, not a tree, so that aliases are never expanded. It stops at a fault.
    fn read_front_matter(&mut self, yaml: &str) {
        let mut parser = yaml_rust2::parser::Parser::new_from_str(yaml);
        let (mut depth, mut key) = (0, None::<String>);
        while let Ok((event, _)) = parser.next_token() {
            match event {
                Yaml::StreamEnd => break,
                Yaml::MappingStart(..) | Yaml::SequenceStart(..) => (depth, key) = (depth + 1, None),
                Yaml::MappingEnd | Yaml::SequenceEnd => depth -= 1,
                Yaml::Alias(_) => key = None,
                Yaml::Scalar(scalar, ..) if depth == 1 => match key.take() {
                    Some(key) => self.offer(&key.to_lowercase(), &scalar),
                    None => key = Some(scalar),
                },
                _ => {}
            }
        }
    }

    /// The first offer of each field that is not blank stands.
    fn offer(&mut self, field: &str, text: &str) {
        let (field, limit) = match field {
            "title" => (&mut self.title, MAX_TITLE_CHARS),
            "description" => (&mut self.description, MAX_DESCRIPTION_CHARS),
            _ => return,
        };
        let mut line = text.split_whitespace().collect::<Vec<_>>().join(" ");
        if let Some((end, _)) = line.char_indices().nth(limit) {
            line.replace_range(end.., "…");
        }
        if field.is_none() && !line.is_empty() {
            *field = Some(line);
        }
    }
}
