//! A tar's unpacked bytes, which are only ever read forwards.

use std::cell::Cell;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Take};

use cubby_sdk::fs::File;

use super::Location;
use crate::sources::files::io::compression::{Compression, Window};
use crate::sources::files::io::time_limit::TimeLimit;
use crate::sources::scan::Deadline;
use crate::time::Nanos;

/// A seek empties the file's buffer, so a shorter distance is read instead.
const SHORTEST_SEEK: u64 = 64 * 1024;
/// How much is unpacked between looks at the clock.
const STEP: u64 = 1 << 20;

/// An archive's path, size, change time and mark.
type Identity = (String, u64, Nanos, u64);

thread_local! {
    /// Where the last member ended. Without it, each member would unpack all those before it again.
    static KEPT: Cell<Option<(Identity, Stream)>> = const { Cell::new(None) };
}

/// Frees the memory of the decoder that was kept for a tar's next member.
pub fn drop_kept_decoder() {
    KEPT.take();
}

enum Bytes {
    Plain(Take<File>),
    Unpacked(Box<dyn Read>),
}

pub struct Stream {
    bytes: Bytes,
    pub position: u64,
}

impl Stream {
    pub fn new(disk: File, size: u64, compression: Compression, window: Window) -> Self {
        let bytes = match compression {
            Compression::None => Bytes::Plain(disk.take(size)),
            _ => Bytes::Unpacked(compression.unpack(disk.take(size), window, u64::MAX)),
        };
        Self { bytes, position: 0 }
    }

    pub fn skip(&mut self, mut distance: u64, limit: TimeLimit) -> io::Result<()> {
        if let Bytes::Plain(disk) = &mut self.bytes
            && distance >= SHORTEST_SEEK
        {
            disk.set_limit(disk.limit().checked_sub(distance).ok_or(ErrorKind::UnexpectedEof)?);
            self.position += distance;
            disk.get_mut().seek(SeekFrom::Start(self.position))?;
            return Ok(());
        }
        while distance > 0 {
            limit.check()?;
            match io::copy(&mut self.by_ref().take(distance.min(STEP)), &mut io::sink())? {
                0 => return Err(ErrorKind::UnexpectedEof.into()),
                skipped => distance -= skipped,
            }
        }
        Ok(())
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = match &mut self.bytes {
            Bytes::Plain(disk) => disk.read(buffer)?,
            Bytes::Unpacked(decoder) => decoder.read(buffer)?,
        };
        self.position += length as u64;
        Ok(length)
    }
}

/// One member's bytes. When it is dropped, its decoder is kept for the next member.
pub struct MemberReader {
    identity: Identity,
    /// It is gone after a fault.
    stream: Option<Stream>,
    location: Location,
}

impl MemberReader {
    pub fn new(disk: File, identity: Identity, compression: Compression, window: Window, location: Location) -> Self {
        let kept = KEPT.take().filter(|(archive, stream)| *archive == identity && stream.position <= location.offset);
        let stream = match kept {
            Some((_, stream)) => stream,
            None => Stream::new(disk, identity.1, compression, window),
        };
        Self { identity, stream: Some(stream), location }
    }
}

impl Read for MemberReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Location { offset, length, .. } = self.location;
        let mut stream = self.stream.take().ok_or(ErrorKind::InvalidData)?;
        if stream.position < offset {
            stream.skip(offset - stream.position, TimeLimit::new(Deadline::for_call(), 1.0))?;
        }
        let left = offset.saturating_add(length) - stream.position;
        let read = stream.by_ref().take(left).read(buffer)?;
        if read == 0 && left > 0 && !buffer.is_empty() {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        self.stream = Some(stream);
        Ok(read)
    }
}

impl Drop for MemberReader {
    fn drop(&mut self) {
        if let Some(stream @ Stream { bytes: Bytes::Unpacked(_), .. }) = self.stream.take() {
            KEPT.set(Some((std::mem::take(&mut self.identity), stream)));
        }
    }
}
