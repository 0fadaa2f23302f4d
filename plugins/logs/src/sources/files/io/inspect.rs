//! Samples a file to learn whether it is a log, and how it is read.

use std::io::{self, ErrorKind, Read};

use cubby_sdk::Result;
use cubby_sdk::fs::File;
use encoding_rs::{Encoding, UTF_8};
use xxhash_rust::xxh3::xxh3_64;

use super::archive::{self, Archive};
use super::compression::Compression;
use super::content::{self, Content};
use super::fingerprint::Fingerprint;
use super::kind::Kind;
use super::left_out::Omission;
use super::name;
use super::open::{LogFile, mark_of};
use super::sample::Sample;
use super::walk::Candidate;
use crate::entries::records::Framing;
use crate::entries::trim;
use crate::sources::scan::Setup;
use crate::time;

pub enum Inspected {
    Log(LogFile),
    Archive(Archive),
    LeftOut(Omission),
    Empty,
    /// It was renamed, removed or truncated after its folder was listed.
    Vanished,
}

/// `grant` is the granted path that the file was found under.
pub fn inspect(candidate: &Candidate, grant: &str, setup: &Setup) -> Result<Inspected> {
    let mut file = LogFile::new(candidate.path.clone(), candidate.modified);
    let sample = match read_sample(&mut file) {
        Ok(_) if file.size < candidate.size => return Ok(Inspected::Vanished),
        Ok(_) if file.size == 0 => return Ok(Inspected::Empty),
        Ok(sample) => sample,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::UnexpectedEof) => {
            return Ok(Inspected::Vanished);
        }
        Err(_) if candidate.kind == Kind::ProbablySource => return Ok(Inspected::LeftOut(Omission::Source)),
        Err(error) => return Ok(Inspected::LeftOut(error.into())),
    };
    file.compression = sample.compression;
    if let Some(format) = archive::Format::of(&sample.bytes) {
        // Such as a jar, or a spreadsheet.
        let is_package = candidate.kind == Kind::ProbablySource;
        // A zip is read from its end, which a decoder cannot seek to.
        let is_compressed_zip = format == archive::Format::Zip && file.compression != Compression::None;
        if !is_package && !is_compressed_zip {
            return Ok(Inspected::Archive(Archive { file, format }));
        }
    }
    let is_likely_log = matches!(candidate.kind, Kind::Log | Kind::ProbablyLog);
    let content = learn(&mut file, sample, is_likely_log, grant, setup)?;
    Ok(match content.judge(candidate.kind) {
        Ok(()) => Inspected::Log(file),
        Err(omission) => Inspected::LeftOut(omission),
    })
}

/// Fills in `size`, `changed`, `mark` and `fingerprint` too.
fn read_sample(file: &mut LogFile) -> io::Result<Sample> {
    let disk = File::open(&file.path)?;
    // In this order, no byte that the size counts was written after `changed`.
    file.size = disk.size()?;
    file.changed = time::from_system(disk.changed());
    file.mark = mark_of(&disk, file.size)?;
    let mut bytes = disk.take(file.size);
    let sample = Sample::read(&mut bytes);
    file.fingerprint = Fingerprint::of_sample(&sample.bytes);
    if sample.compression == Compression::None && !sample.has_fault {
        file.fingerprint.extend(bytes.get_ref(), file.size)?;
    }
    Ok(sample)
}

/// Fills in what the path and the sample tell of a file or an archive's member.
pub fn learn(file: &mut LogFile, sample: Sample, is_likely_log: bool, grant: &str, setup: &Setup) -> Result<Content> {
    let chosen = setup.settings.rule_for(&file.path).and_then(|rule| rule.service.as_deref());
    let names = name::names_of(&file.path, grant, chosen);
    file.service = names.service;
    file.aliases = names.aliases;
    file.folders = names.folders;
    file.compression = sample.compression;

    let from_mark = Encoding::for_bom(&sample.bytes).map(|(encoding, _)| encoding);
    let encoding = from_mark.or(setup.encoding(&file.path)?).filter(|encoding| *encoding != UTF_8);
    file.encoding = encoding.map(|encoding| encoding.name().to_owned());
    let is_packed_again =
        archive::Format::of(&sample.bytes).is_some() || Compression::of(&sample.bytes) != Compression::None;
    let text = match encoding {
        Some(encoding) => encoding.decode(&sample.bytes).0.as_bytes().to_vec(),
        None => sample.bytes,
    };

    let mut parser = setup.parser(file.dating())?;
    file.id = xxh3_64(text.split(|byte| *byte == b'\n').next().unwrap_or_default()) as u32;
    let with_line_feeds = content::from_cr_endings(&text, &mut parser);
    file.has_cr_endings = with_line_feeds.is_some();
    let text = with_line_feeds.unwrap_or(text);
    file.framing = framing_of(&text, setup);
    Ok(if is_packed_again {
        Content::Unreadable(Omission::NestedArchive)
    } else if text.is_empty() && sample.has_fault {
        // Nothing shows that it is no log, and reading it reports the fault.
        Content::LogLike
    } else if is_likely_log {
        Content::of_likely_log(&text, &mut parser)
    } else {
        Content::of(&text, file.framing.as_ref(), &mut parser)
    })
}

fn framing_of(text: &[u8], setup: &Setup) -> Option<Framing> {
    // A layout that the user described beats any guess.
    let is_described = || text.split(|byte| *byte == b'\n').any(|line| setup.layouts.has_match(trim(line)));
    Framing::of(text).filter(|_| !is_described())
}
