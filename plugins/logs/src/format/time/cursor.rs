//! A position in the text of a stamp.

pub struct Cursor<'a> {
    pub text: &'a [u8],
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn rest(&self) -> &'a [u8] {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// Steps over one byte, if it is one of these.
    pub fn eat(&mut self, any_of: &[u8]) -> bool {
        let found = self.text.get(self.at).is_some_and(|byte| any_of.contains(byte));
        self.at += usize::from(found);
        found
    }

    pub fn word(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word.as_bytes());
        self.at += if found { word.len() } else { 0 };
        found
    }

    /// Steps over a space, and over a second one that pads a number.
    pub fn spaces(&mut self) -> bool {
        self.eat(b" \t") | self.eat(b" ")
    }

    /// How many digits come next.
    pub fn digit_count(&self) -> usize {
        self.rest().iter().take(20).take_while(|byte| byte.is_ascii_digit()).count()
    }

    pub fn digits(&mut self, least: usize, most: usize) -> Option<u32> {
        let count = Some(self.digit_count().min(most)).filter(|count| *count >= least)?;
        let value = self.rest()[..count].iter().fold(0, |value, byte| value * 10 + u32::from(byte - b'0'));
        self.at += count;
        Some(value)
    }

    pub fn is_at_word_end(&self) -> bool {
        !self.rest().first().is_some_and(u8::is_ascii_alphanumeric)
    }

    /// Stays where it was if `read` gives nothing.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = self.at;
        let value = read(self);
        if value.is_none() {
            self.at = before;
        }
        value
    }
}
