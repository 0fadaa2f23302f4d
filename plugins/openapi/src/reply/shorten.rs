//! Shortens JSON to valid JSON, and says what was left out. Each part keeps its start.

use serde::Serialize;

use super::json::{self, Level, MAX_DEPTH};
use crate::text;

const MAX_LISTED: usize = 10;
/// An object's fields are dropped whole, rather than each being cut to less than this.
const MIN_SHARE: usize = 100;

#[derive(Debug, PartialEq, Serialize)]
pub struct Omission {
    /// As `select` takes it. Empty for the body itself.
    pub at: String,
    pub kept: usize,
    pub of: usize,
    pub unit: &'static str,
}

#[derive(Default)]
pub struct Shortened {
    pub json: String,
    pub omissions: Vec<Omission>,
    /// How many more there are.
    pub unlisted: usize,
}

/// `json` is valid and minified, and `size` is at least [`MIN_SHARE`].
pub fn fit(json: &str, size: usize) -> Shortened {
    let mut shortened = Shortened::default();
    shortened.json = shortened.value(json, size, "", 0);
    shortened
}

impl Shortened {
    fn value(&mut self, json: &str, size: usize, at: &str, depth: usize) -> String {
        if json.len() <= size {
            return json.to_owned();
        }
        match json::open(json) {
            Level::List(items) if depth < MAX_DEPTH => self.list(&items, size, at, depth),
            Level::Object(fields) if depth < MAX_DEPTH => self.object(&fields, size, at, depth),
            Level::Text(text) => self.text(&text, size, at),
            _ => {
                self.omit(at, 0, json.len(), "bytes");
                "null".into()
            }
        }
    }

    /// Whole items say more than parts of many.
    fn list(&mut self, items: &[&str], size: usize, at: &str, depth: usize) -> String {
        let whole = fitting(items.iter().map(|item| item.len() + 1), size.saturating_sub(1));
        if let Some(first) = items.first().filter(|_| whole == 0 && size >= MIN_SHARE) {
            self.omit(at, 1, items.len(), "items");
            return json::list(&[self.value(first, size - "[]".len(), &format!("{at}[0]"), depth + 1)]);
        }
        self.omit(at, whole, items.len(), "items");
        json::list(&items[..whole])
    }

    /// Small fields stay whole, and the large ones share what is left.
    fn object(&mut self, fields: &[(String, &str)], size: usize, at: &str, depth: usize) -> String {
        let name_size = |name: &str| json::string(name).len() + ":,".len();
        let least = fields.iter().map(|(name, value)| name_size(name) + value.len().min(MIN_SHARE));
        let kept = &fields[..fitting(least, size.saturating_sub(1))];
        self.omit(at, kept.len(), fields.len(), "fields");

        let mut room = size.saturating_sub(1 + kept.iter().map(|(name, _)| name_size(name)).sum::<usize>());
        let mut order: Vec<usize> = (0..kept.len()).collect();
        order.sort_by_key(|index| kept[*index].1.len());
        let mut written = vec![("", String::new()); kept.len()];
        for (done, index) in order.into_iter().enumerate() {
            let (name, value) = &kept[index];
            let at = if at.is_empty() { name.clone() } else { format!("{at}.{name}") };
            let value = self.value(value, room / (kept.len() - done), &at, depth + 1);
            room = room.saturating_sub(value.len());
            written[index] = (name, value);
        }
        json::object(&written)
    }

    fn text(&mut self, text: &str, size: usize, at: &str) -> String {
        let written_size = |character: char| match character {
            '"' | '\\' | '\n' | '\r' | '\t' => 2,
            '\0'..' ' => 6,
            _ => character.len_utf8(),
        };
        let kept = fitting(text.chars().map(written_size), size.saturating_sub(2));
        self.omit(at, kept, text.chars().count(), "characters");
        json::string(&String::from_iter(text.chars().take(kept)))
    }

    fn omit(&mut self, at: &str, kept: usize, of: usize, unit: &'static str) {
        if kept == of {
            return;
        }
        if self.omissions.len() == MAX_LISTED {
            self.unlisted += 1;
        } else {
            self.omissions.push(Omission { at: text::shorten(at, 200), kept, of, unit });
        }
    }
}

/// How many of the first sizes add up to no more than `room`.
fn fitting(sizes: impl Iterator<Item = usize>, mut room: usize) -> usize {
    let take = |size: &usize| {
        let fits = *size <= room;
        room = room.saturating_sub(*size);
        fits
    };
    sizes.take_while(take).count()
}
