//! The times in a stretch of text.

use serde::{Deserialize, Serialize};

use crate::format::{Doubts, Time};
use crate::time::{Nanos, widen};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Times {
    pub span: Option<(Nanos, Nanos)>,
    pub may_have_untimed: bool,
    pub doubts: Doubts,
    pub last_zoneless: Option<Nanos>,
}

impl Times {
    #[inline]
    pub fn add(&mut self, time: Option<Time>) {
        let Some(Time { nanos, doubts }) = time else {
            self.may_have_untimed = true;
            return;
        };
        widen(&mut self.span, (nanos, nanos));
        self.doubts.add(doubts);
        if doubts.has(Doubts::ZONE) {
            self.last_zoneless = Some(nanos);
        }
    }
}
