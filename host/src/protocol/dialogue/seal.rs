//! A paused call, signed and handed to the client, so that any replica with the key can go on.
//! The client can read it, and use it more than once until it expires, but not alter it.

use std::time::Duration;

use anyhow::Context;
use rmcp::ErrorData;
use rmcp::model::{RequestStateCodec, RequestStateError, SealOptions};
use serde_json::json;

use crate::call::Paused;
use crate::model::Object;

/// Signed along with the state, so that a replica with another layout refuses it.
const FORMAT: u32 = 1;
/// It has to fit in the client's next request, beside the arguments.
const MAX_SEALED_BYTES: usize = 2 << 20;

/// The request that a state belongs to.
pub struct Subject<'a> {
    pub kind: &'static str,
    pub name: &'a str,
    pub arguments: &'a Object,
    pub plugin: &'a str,
    pub digest: &'a str,
}

impl Subject<'_> {
    fn binding(&self) -> String {
        let mut binding = json!([FORMAT, self.kind, self.name, self.arguments, self.plugin, self.digest]);
        binding.sort_all_objects();
        binding.to_string()
    }
}

/// Its text follows the plugin's name.
#[derive(Debug, thiserror::Error)]
#[error("kept more than {} MiB of state between questions.", MAX_SEALED_BYTES >> 20)]
pub struct StateTooLarge;

pub struct StateSeal {
    codec: RequestStateCodec,
    lifetime: Duration,
}

impl StateSeal {
    /// With no key, a random one is used, and only this process can open what it seals.
    pub fn new(key: Option<String>, lifetime: Duration) -> anyhow::Result<Self> {
        let key = match key {
            Some(key) => key.into_bytes(),
            None => {
                let mut key = vec![0; RequestStateCodec::MIN_KEY_LENGTH];
                getrandom::fill(&mut key).map_err(anyhow::Error::msg).context("cannot generate a state key")?;
                key
            }
        };
        let too_short = "the state key must be at least 32 bytes long; `openssl rand -hex 32` generates one";
        Ok(Self { codec: RequestStateCodec::try_new(key).ok().context(too_short)?, lifetime })
    }

    /// How long a question may go unanswered.
    pub(super) fn lifetime(&self) -> Duration {
        self.lifetime
    }

    pub(super) fn seal(&self, paused: &Paused, subject: &Subject<'_>) -> Result<String, StateTooLarge> {
        let mut payload = json!(paused).to_string().into_bytes();
        if let Some(state) = &paused.state {
            payload.push(b'\n');
            payload.extend(state);
        }
        let binding = subject.binding();
        let options = SealOptions::new().associated_data(binding.as_bytes()).ttl(self.lifetime);
        let sealed = Some(self.codec.seal_with(&payload, &options)).filter(|sealed| sealed.len() <= MAX_SEALED_BYTES);
        sealed.ok_or(StateTooLarge)
    }

    pub(super) fn open(&self, sealed: &str, subject: &Subject<'_>) -> Result<Paused, ErrorData> {
        let refuse = |why| ErrorData::invalid_params(format!("The requestState {why}. Start again without it."), None);
        let invalid = "was altered, or belongs to another request, plugin version or state key";
        let payload = self.codec.open_with(sealed, subject.binding().as_bytes()).map_err(|error| match error {
            RequestStateError::Expired => refuse("has expired"),
            _ => refuse(invalid),
        })?;
        let mut parts = payload.splitn(2, |byte| *byte == b'\n');
        let mut paused: Paused =
            serde_json::from_slice(parts.next().unwrap_or_default()).map_err(|_| refuse(invalid))?;
        paused.state = parts.next().map(<[u8]>::to_vec);
        Ok(paused)
    }
}
