//! Masks secrets in a body as it streams.

use bytes::Bytes;
use futures::{Stream, TryStreamExt, stream};
use memchr::{memchr_iter, memmem};

/// A shorter secret could well occur in ordinary data.
pub const MIN_MASKED_BYTES: usize = 12;
/// It needs no escape in JSON, XML or a URL.
const FILLER: u8 = b'*';

/// The body keeps its length, so that `Content-Length` and any framing inside it still hold.
pub struct Mask {
    spellings: Vec<String>,
    /// The end of what has come, if a secret could begin so. It is not masked yet.
    held: Vec<u8>,
    /// How many of those bytes end a secret that began before them.
    covered: usize,
}

impl Mask {
    pub fn new(spellings: &[String]) -> Self {
        let mut spellings: Vec<_> = spellings.iter().filter(|text| text.len() >= MIN_MASKED_BYTES).cloned().collect();
        spellings.sort();
        spellings.dedup();
        Self { spellings, held: Vec::new(), covered: 0 }
    }

    /// A body that breaks off loses what was held back.
    pub fn apply<E>(self, chunks: impl Stream<Item = Result<Bytes, E>>) -> impl Stream<Item = Result<Bytes, E>> {
        let masked = stream::try_unfold(Some((self, Box::pin(chunks))), |state| async {
            let Some((mut mask, mut chunks)) = state else { return Ok(None) };
            Ok(Some(match chunks.try_next().await? {
                Some(chunk) => (mask.push(chunk), Some((mask, chunks))),
                None => (mask.finish(), None),
            }))
        });
        masked.try_filter(|chunk| std::future::ready(!chunk.is_empty()))
    }

    /// What can be passed on now, which may be nothing.
    fn push(&mut self, chunk: Bytes) -> Bytes {
        let data = if self.held.is_empty() { chunk } else { [&self.held[..], &chunk].concat().into() };
        let end = self.spellings.iter().filter_map(|text| unfinished(&data, text.as_bytes())).min();
        self.release(&data, end.unwrap_or(data.len()))
    }

    /// What was held back, once the body has ended.
    fn finish(&mut self) -> Bytes {
        let data = Bytes::from(std::mem::take(&mut self.held));
        self.release(&data, data.len())
    }

    /// Gives the data up to `end`, and holds the rest.
    fn release(&mut self, data: &Bytes, end: usize) -> Bytes {
        let mut secrets = Vec::new();
        if self.covered > 0 {
            secrets.push(0..self.covered);
        }
        for text in &self.spellings {
            let starts = memmem::find_iter(data, text).take_while(|start| *start < end);
            secrets.extend(starts.map(|start| start..start + text.len()));
        }
        self.held = data[end..].to_vec();
        self.covered = secrets.iter().map(|secret| secret.end.saturating_sub(end)).max().unwrap_or_default();
        if secrets.is_empty() {
            return data.slice(..end);
        }
        let mut masked = data[..end].to_vec();
        for secret in secrets {
            masked[secret.start..secret.end.min(end)].fill(FILLER);
        }
        masked.into()
    }
}

/// Where the longest end of `data` starts that is the beginning of `secret`, but not all of it.
fn unfinished(data: &[u8], secret: &[u8]) -> Option<usize> {
    let from = (data.len() + 1).saturating_sub(secret.len());
    let mut starts = memchr_iter(*secret.first()?, &data[from..]).map(|offset| from + offset);
    starts.find(|start| secret.starts_with(&data[*start..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask() -> Mask {
        Mask::new(&["token-0123-token".into(), "0123-token-and-more".into(), "short".into()])
    }

    #[test]
    fn a_body_is_masked_alike_wherever_it_is_split() {
        let body = "short token-0123-token-and-more, token-0123-tok token-0123-token";
        let expected = "short *************************, token-0123-tok ****************";
        for first in 0..=body.len() {
            for second in first..=body.len() {
                let mut mask = mask();
                let chunks = [&body[..first], &body[first..second], &body[second..]];
                let mut masked = chunks.map(|chunk| mask.push(chunk.into())).concat();
                masked.extend(mask.finish());
                assert_eq!(String::from_utf8(masked).unwrap(), expected, "{first} {second}");
            }
        }
    }

    #[test]
    fn only_what_could_begin_a_secret_is_held_back() {
        let mut mask = mask();
        assert_eq!(mask.push("a line with token-01\n".into()), "a line with token-01\n");
        assert_eq!(mask.push("then token-01".into()), "then ");
        assert_eq!(mask.finish(), "token-01");
    }
}
