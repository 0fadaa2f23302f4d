//! Masks secrets in a body as it streams.
//!
//! A guest sees where chunks end, and can have a host send text that it chose. So what is held back never depends on
//! whether it resembles a secret, or the guest could guess one a byte at a time.

use std::ops::Range;

use bytes::Bytes;
use futures::{Stream, TryStreamExt, stream};
use memchr::memmem;

/// What is held back is rounded up to this, so that it does not tell how many of a secret's bytes need an escape.
const WINDOW_STEP: usize = 256;
/// It needs no escape in JSON, XML or a URL.
const FILLER: u8 = b'*';

/// A text to mask.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spelling {
    pub text: String,
    /// How many of its first bytes only say where the secret is, and stay.
    pub prefix: usize,
}

impl From<String> for Spelling {
    fn from(text: String) -> Self {
        Self { text, prefix: 0 }
    }
}

/// The body keeps its length, so that `Content-Length` and any framing inside it still hold.
pub struct Mask {
    spellings: Vec<Spelling>,
    /// The most that is held back.
    window: usize,
    /// The end of what has come. It is not masked yet.
    held: Vec<u8>,
    /// The parts of those bytes that belong to a spelling that began before them.
    covered: Vec<Range<usize>>,
    has_masked: bool,
}

impl Mask {
    /// `longest` is that of any spelling of the request's secrets, masked or not.
    pub fn new(mut spellings: Vec<Spelling>, longest: usize) -> Self {
        spellings.sort();
        spellings.dedup();
        let window = longest.next_multiple_of(WINDOW_STEP);
        Self { spellings, window, held: Vec::new(), covered: Vec::new(), has_masked: false }
    }

    /// A body that breaks off loses what was held back, which may be most of a secret.
    pub fn apply<E>(
        self,
        chunks: impl Stream<Item = Result<Bytes, E>>,
        on_masked: impl Fn(),
    ) -> impl Stream<Item = Result<Bytes, E>> {
        let masked = stream::try_unfold(Some((self, Box::pin(chunks), on_masked)), |state| async {
            let Some((mut mask, mut chunks, on_masked)) = state else { return Ok(None) };
            let (released, has_more) = match chunks.try_next().await? {
                Some(chunk) => (mask.push(chunk), true),
                None => (mask.finish(), false),
            };
            if std::mem::take(&mut mask.has_masked) {
                on_masked();
            }
            Ok(Some((released, has_more.then_some((mask, chunks, on_masked)))))
        });
        masked.try_filter(|chunk| std::future::ready(!chunk.is_empty()))
    }

    /// What can be passed on now, which may be nothing.
    fn push(&mut self, chunk: Bytes) -> Bytes {
        let data = if self.held.is_empty() { chunk } else { [&self.held[..], &chunk].concat().into() };
        let start = data.len().saturating_sub(self.window);
        let ended = data[start..].iter().rposition(is_boundary).map_or(0, |index| index + 1);
        self.release(&data, start + ended)
    }

    /// What was held back, once the body has ended.
    fn finish(&mut self) -> Bytes {
        let data = Bytes::from(std::mem::take(&mut self.held));
        self.release(&data, data.len())
    }

    /// Gives the data up to `end`, and holds the rest.
    fn release(&mut self, data: &Bytes, end: usize) -> Bytes {
        let mut secrets = std::mem::take(&mut self.covered);
        for Spelling { text, prefix } in &self.spellings {
            let starts = memmem::find_iter(data, text).take_while(|start| *start < end);
            secrets.extend(starts.map(|start| start + prefix..start + text.len()));
        }
        self.held = data[end..].to_vec();
        let unfinished = secrets.iter().filter(|secret| secret.end > end);
        self.covered = unfinished.map(|secret| secret.start.saturating_sub(end)..secret.end - end).collect();
        secrets.retain(|secret| secret.start < end);
        if secrets.is_empty() {
            return data.slice(..end);
        }
        self.has_masked = true;
        let mut masked = data[..end].to_vec();
        for secret in secrets {
            masked[secret.start..secret.end.min(end)].fill(FILLER);
        }
        masked.into()
    }
}

/// No secret runs across one of these, so a followed stream passes line by line. A password may hold any other byte.
fn is_boundary(byte: &u8) -> bool {
    byte.is_ascii_control() && *byte != b'\t'
}

#[cfg(test)]
mod tests {
    use futures::StreamExt;

    use super::*;

    const SECRET: &str = "token-0123-token";

    fn mask() -> Mask {
        let word = Spelling { text: "key=word".into(), prefix: 4 };
        Mask::new(vec![SECRET.to_owned().into(), "0123-token-and-more".to_owned().into(), word], 19)
    }

    #[test]
    fn a_body_is_masked_alike_wherever_it_is_split() {
        let padding = ".".repeat(WINDOW_STEP);
        let body = format!("a\ntoken-0123-token-and-more, token-0123-tok word key=word {padding}token-0123-token");
        let expected = format!("a\n*************************, token-0123-tok word key=**** {padding}****************");
        for first in 0..=body.len() {
            for second in first..=body.len() {
                let mut mask = mask();
                let chunks = [&body[..first], &body[first..second], &body[second..]];
                let mut masked = chunks.map(|chunk| mask.push(chunk.to_owned().into())).concat();
                masked.extend(mask.finish());
                assert_eq!(String::from_utf8(masked).unwrap(), expected, "{first} {second}");
            }
        }
    }

    #[tokio::test]
    async fn a_right_and_a_wrong_guess_give_the_same_chunks() {
        let lengths = async |chunks: Vec<Result<String, ()>>| -> Vec<_> {
            let chunks = stream::iter(chunks).map_ok(Bytes::from);
            mask().apply(chunks, || {}).map_ok(|chunk| chunk.len()).collect().await
        };
        for before in [String::new(), "a line\n".into(), ".".repeat(WINDOW_STEP - 5), ".".repeat(1000)] {
            for after in [Ok(String::new()), Ok("\n".into()), Ok(".".repeat(WINDOW_STEP - 5)), Err(())] {
                for known in 1..=SECRET.len() {
                    let body = |guess: &str| vec![Ok(format!("{before}{guess}")), after.clone()];
                    assert_eq!(lengths(body(&SECRET[..known])).await, lengths(body(&"x".repeat(known))).await);
                }
            }
        }
    }

    #[test]
    fn a_finished_line_is_not_held_back() {
        let mut mask = mask();
        assert_eq!(mask.push("a line with token-01\nthen ".into()), "a line with token-01\n");
        assert_eq!(mask.push("more".into()), "");
        assert_eq!(mask.finish(), "then more");
    }
}
