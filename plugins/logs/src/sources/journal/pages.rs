//! Small reads at any offset of a file, through a few pages.

use std::io::{self, ErrorKind};

use cubby_sdk::fs::File;

const PAGE_BYTES: u64 = 16 << 10;
const MOST_PAGES: usize = 8;

pub struct Pages {
    file: File,
    /// Each with its offset. The one that was used last is last.
    pages: Vec<(u64, Vec<u8>)>,
}

impl Pages {
    pub fn new(file: File) -> Self {
        Self { file, pages: Vec::new() }
    }

    /// Appends exactly `length` bytes to `out`.
    pub fn read(&mut self, mut offset: u64, length: usize, out: &mut Vec<u8>) -> io::Result<()> {
        let end = offset.checked_add(length as u64).filter(|end| *end <= i64::MAX as u64);
        let end = end.ok_or(ErrorKind::UnexpectedEof)?;
        while offset < end {
            let page = self.page(offset - offset % PAGE_BYTES)?;
            let rest = page.get((offset % PAGE_BYTES) as usize..).filter(|rest| !rest.is_empty());
            let rest = rest.ok_or(ErrorKind::UnexpectedEof)?;
            let count = rest.len().min((end - offset) as usize);
            out.extend_from_slice(&rest[..count]);
            offset += count as u64;
        }
        Ok(())
    }

    fn page(&mut self, start: u64) -> io::Result<&[u8]> {
        match self.pages.iter().rposition(|(other, _)| *other == start) {
            Some(index) => self.pages[index..].rotate_left(1),
            None => {
                let bytes = self.read_page(start)?;
                if self.pages.len() == MOST_PAGES {
                    self.pages.remove(0);
                }
                self.pages.push((start, bytes));
            }
        }
        Ok(self.pages.last().map_or(&[], |(_, bytes)| bytes))
    }

    fn read_page(&self, start: u64) -> io::Result<Vec<u8>> {
        let mut bytes = self.file.read_at(start, PAGE_BYTES as usize)?;
        while bytes.len() < PAGE_BYTES as usize {
            let more = self.file.read_at(start + bytes.len() as u64, PAGE_BYTES as usize - bytes.len())?;
            if more.is_empty() {
                break;
            }
            bytes.extend(more);
        }
        Ok(bytes)
    }
}
