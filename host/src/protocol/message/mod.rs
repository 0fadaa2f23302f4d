//! A client's message as both transports receive it: measured before it is parsed, and matched to
//! its id even if it cannot be parsed.

mod error;
mod outline;
#[cfg(test)]
mod tests;

use rmcp::ErrorData;
use rmcp::model::{CancelledNotification, CancelledNotificationParam, ClientJsonRpcMessage};
use serde::de::IgnoredAny;
use serde_json::Value;

pub use self::error::{ErrorReply, MessageError};
pub use self::outline::{MessageKind, Outline};
use self::outline::{Scanner, Size};

/// The default of `--max-request-memory`. A lower one holds requests back, and refuses none for good.
pub const DEFAULT_REQUEST_MEMORY: usize = 128 << 20;
/// rmcp makes several copies of all that it parses. Only a tool's arguments go around it.
const MAX_OTHER_VALUES: usize = 50_000;
/// serde_json's own limit.
const MAX_DEPTH: usize = 127;

#[derive(Clone, Copy)]
pub struct SizeLimits {
    bytes: usize,
    /// A parsed value takes 72 bytes or more, though `0,` is two. So bytes alone are no bound.
    memory: usize,
}

impl SizeLimits {
    pub fn new(bytes: usize, request_memory: usize) -> Self {
        Self { bytes, memory: request_memory.max(DEFAULT_REQUEST_MEMORY) }
    }

    fn check(self, size: Size) -> Result<(), MessageError> {
        if size.bytes > self.bytes {
            return Err(MessageError::TooLong { limit: self.bytes });
        }
        if size.depth > MAX_DEPTH {
            return Err(MessageError::TooDeep);
        }
        if size.memory() > self.memory {
            return Err(MessageError::TooManyValues { limit: self.memory });
        }
        Ok(())
    }
}

/// A message that is still arriving.
pub struct PartialMessage {
    bytes: Vec<u8>,
    scanner: Scanner,
    limits: SizeLimits,
}

impl PartialMessage {
    pub fn new(limits: SizeLimits) -> Self {
        Self { bytes: Vec::new(), scanner: Scanner::default(), limits }
    }

    /// Past a limit the bytes are dropped, but the search for the id goes on.
    pub fn push(&mut self, bytes: &[u8]) {
        self.scanner.feed(bytes);
        if self.is_past_limits() {
            self.bytes = Vec::new();
        } else {
            self.bytes.extend_from_slice(bytes);
        }
    }

    pub fn size(&self) -> Size {
        self.scanner.size()
    }

    pub fn held_bytes(&self) -> usize {
        self.bytes.len()
    }

    pub fn is_past_limits(&self) -> bool {
        self.limits.check(self.size()).is_err()
    }

    /// Drops the bytes, and all that follow. Only the outline will be of use.
    pub fn discard(&mut self) {
        self.bytes = Vec::new();
        self.limits.bytes = 0;
    }

    pub fn finish(mut self) -> Message {
        self.bytes.shrink_to_fit();
        Message { bytes: self.bytes, outline: self.scanner.finish(), limits: self.limits }
    }
}

pub struct Message {
    bytes: Vec<u8>,
    pub outline: Outline,
    limits: SizeLimits,
}

impl Message {
    pub fn held_bytes(&self) -> usize {
        self.bytes.len()
    }

    /// An estimate of what it holds while it runs. One that is past a limit is never parsed.
    pub fn memory(&self) -> usize {
        if self.check_limits().is_ok() { self.outline.size.memory() } else { 0 }
    }

    pub fn is_blank(&self) -> bool {
        self.check_limits().is_ok() && without_padding(&self.bytes).is_empty()
    }

    fn check_limits(&self) -> Result<(), MessageError> {
        let size = self.outline.size;
        self.limits.check(size)?;
        if size.values > MAX_OTHER_VALUES {
            let arguments = if self.outline.method() == "tools/call" { size.argument_values } else { 0 };
            if size.values - arguments > MAX_OTHER_VALUES {
                return Err(MessageError::TooManyOtherValues);
            }
        }
        Ok(())
    }

    /// Parses the message and frees its bytes.
    pub fn take_json(&mut self) -> Result<Value, MessageError> {
        self.check_limits()?;
        let bytes = std::mem::take(&mut self.bytes);
        let text = without_padding(&bytes);
        serde_json::from_slice(text).map_err(|error| match serde_json::from_slice::<IgnoredAny>(text) {
            Ok(_) => MessageError::UnreadableValue(error),
            Err(_) => MessageError::NotJson(error),
        })
    }

    /// What rmcp gets in place of an unreadable answer or cancellation, so that no call is left waiting for it.
    pub fn substitute(&self, fault: &MessageError) -> Option<ClientJsonRpcMessage> {
        if self.outline.kind() == MessageKind::Response {
            let error = ErrorData {
                message: format!("Cubby rejected the client's response. {fault}").into(),
                ..fault.to_error()
            };
            return Some(ClientJsonRpcMessage::error(error, Some(self.outline.id()?)));
        }
        let params = CancelledNotificationParam::new(Some(self.outline.cancelled_request()?), None);
        Some(ClientJsonRpcMessage::notification(CancelledNotification::new(params).into()))
    }
}

fn without_padding(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii()
}
