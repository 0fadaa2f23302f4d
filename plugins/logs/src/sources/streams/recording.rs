//! Keeps downloaded lines for the rest of the call, since one tool may search many times.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{Channel, Gap, Line, Lines};
use crate::query::Window;
use crate::time::Nanos;

/// A quarter of a call's usual memory. A stream that does not fit is downloaded again.
const MOST_BYTES: usize = 64 << 20;
/// One buffer that doubled would need three times its text.
const CHUNK_BYTES: usize = 128 << 10;

#[derive(Clone, Copy)]
struct Mark {
    time: Nanos,
    /// In the chunk's text.
    end: u32,
    channel: Channel,
    is_partial: bool,
}

#[derive(Default)]
struct Chunk {
    marks: Vec<Mark>,
    text: Vec<u8>,
}

#[derive(Default)]
pub struct Recording {
    window: Window,
    chunks: Vec<Chunk>,
    bytes: usize,
    room: usize,
    gaps: Vec<Gap>,
}

impl Recording {
    pub fn add(&mut self, line: &Line) {
        self.bytes = self.bytes.saturating_add(line.text.len() + size_of::<Mark>());
        if self.bytes > self.room {
            return self.chunks.clear();
        }
        if self.chunks.last().is_none_or(|chunk| chunk.text.len() >= CHUNK_BYTES) {
            self.trim();
            self.chunks.push(Chunk::default());
        }
        let Some(chunk) = self.chunks.last_mut() else { return };
        chunk.text.extend_from_slice(&line.text);
        let Line { time, channel, is_partial, .. } = *line;
        chunk.marks.push(Mark { time, end: chunk.text.len() as u32, channel, is_partial });
    }

    fn trim(&mut self) {
        if let Some(chunk) = self.chunks.last_mut() {
            chunk.text.shrink_to_fit();
            chunk.marks.shrink_to_fit();
        }
    }

    /// One with a gap may lack what a narrower request would get.
    fn covers(&self, window: Window) -> bool {
        let starts_before = self.window.start <= window.start;
        let ends_after = self.window.end.is_none_or(|end| window.end.is_some_and(|other| other <= end));
        let is_whole = self.gaps.iter().all(|gap| gap.is_refusal);
        self.window == window || starts_before && ends_after && is_whole
    }
}

/// By the index of the stream.
#[derive(Default)]
pub struct Recordings {
    all: BTreeMap<usize, Rc<Recording>>,
    bytes: usize,
}

impl Recordings {
    pub fn replay(&self, stream: usize, window: Window) -> Option<Box<dyn Lines>> {
        let recording = self.all.get(&stream).filter(|recording| recording.covers(window))?.clone();
        Some(Box::new(Replay { recording, window, chunk: 0, line: 0 }))
    }

    /// It takes the place of the stream's last.
    pub fn begin(&mut self, stream: usize, window: Window) -> Recording {
        self.bytes -= self.all.remove(&stream).map_or(0, |old| old.bytes);
        Recording { window, room: MOST_BYTES - self.bytes, ..Recording::default() }
    }

    pub fn keep(&mut self, stream: usize, mut recording: Recording, gaps: Vec<Gap>) {
        if recording.bytes <= recording.room {
            recording.trim();
            self.bytes += recording.bytes;
            self.all.insert(stream, Rc::new(Recording { gaps, ..recording }));
        }
    }
}

struct Replay {
    recording: Rc<Recording>,
    window: Window,
    chunk: usize,
    line: usize,
}

impl Lines for Replay {
    fn next(&mut self, line: &mut Line) -> bool {
        while let Some(chunk) = self.recording.chunks.get(self.chunk) {
            let Some(mark) = chunk.marks.get(self.line) else {
                self.chunk += 1;
                self.line = 0;
                continue;
            };
            let start = self.line.checked_sub(1).map_or(0, |before| chunk.marks[before].end);
            self.line += 1;
            if self.window.contains(mark.time) {
                chunk.text[start as usize..mark.end as usize].clone_into(&mut line.text);
                line.time = mark.time;
                line.channel = mark.channel;
                line.is_partial = mark.is_partial;
                return true;
            }
        }
        false
    }

    fn gaps(&self) -> Vec<Gap> {
        self.recording.gaps.clone()
    }
}
