//! Reads which glibc a Linux binary needs.

use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use object::read::elf::ElfFile64;
use object::{Architecture, Endianness, Object};

use super::platform::Platform;

/// The oldest that Rust supports. CentOS 7 has it.
pub const OLDEST: Version = Version { major: 2, minor: 17 };

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

impl Version {
    /// From a symbol version such as `GLIBC_2.3.4`.
    fn parse(name: &[u8]) -> Option<Self> {
        let mut numbers = str::from_utf8(name).ok()?.strip_prefix("GLIBC_")?.split('.').map(str::parse);
        Some(Self { major: numbers.next()?.ok()?, minor: numbers.next()?.ok()? })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

/// The newest version that the binary asks the loader for, and at least `OLDEST`.
pub fn needed_by(binary: &Path, platform: &Platform) -> Result<Version> {
    let bytes = fs::read(binary).with_context(|| format!("cannot read {}", binary.display()))?;
    let mismatch = || format!("{} is not a binary for {}; pass its --target", binary.display(), platform.target);
    let file = ElfFile64::<Endianness>::parse(&*bytes).with_context(mismatch)?;
    let expected = if platform.target.starts_with("aarch64") { Architecture::Aarch64 } else { Architecture::X86_64 };
    ensure!(file.architecture() == expected, mismatch());

    let endian = file.endian();
    let sections = file.elf_section_table();
    let mut newest = OLDEST;
    if let Some((libraries, link)) = sections.gnu_verneed(endian, &*bytes)? {
        let strings = sections.strings(endian, &*bytes, link)?;
        for library in libraries {
            for version in library?.1 {
                newest = newest.max(Version::parse(version?.name(endian, strings)?).unwrap_or(OLDEST));
            }
        }
    }
    Ok(newest)
}
