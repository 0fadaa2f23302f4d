//! Masks secrets in a body as it streams.
//!
//! A guest sees where chunks end, and can have a host send text that it chose. So what is held back never depends on
//! whether it resembles a secret, or the guest could guess one a byte at a time.

use bytes::Bytes;
use futures::{Stream, TryStreamExt, stream};
use memchr::memmem;

/// What is held back is rounded up to this, so that it does not tell how many of a secret's bytes need an escape.
const WINDOW_STEP: usize = 256;
/// It needs no escape in JSON, XML or a URL.
const FILLER: u8 = b'*';

/// The body keeps its length, so that `Content-Length` and any framing inside it still hold.
pub struct Mask {
    spellings: Vec<String>,
    /// The most that is held back.
    window: usize,
    /// The end of what has come. It is not masked yet.
    held: Vec<u8>,
    /// How many of those bytes end a secret that began before them.
    covered: usize,
    has_masked: bool,
}

impl Mask {
    /// `longest` is that of any spelling of the request's secrets, masked or not.
    pub fn new(mut spellings: Vec<String>, longest: usize) -> Self {
        spellings.sort();
        spellings.dedup();
        let window = longest.next_multiple_of(WINDOW_STEP);
        Self { spellings, window, held: Vec::new(), covered: 0, has_masked: false }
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
        Mask::new(vec![SECRET.into(), "0123-token-and-more".into()], 19)
    }

    #[test]
    fn a_body_is_masked_alike_wherever_it_is_split() {
        let padding = ".".repeat(WINDOW_STEP);
        let body = format!("a\ntoken-0123-token-and-more, token-0123-tok {padding}token-0123-token");
        let expected = format!("a\n*************************, token-0123-tok {padding}****************");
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
