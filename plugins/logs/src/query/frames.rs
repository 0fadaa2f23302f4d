//! The lines of a stack trace, and which of them tell the most.

use std::ops::Range;

use foldhash::HashMap;

/// A frame that holds one of these is in a library or a runtime.
const LIBRARY_PATHS: [&str; 19] = [
    "site-packages",
    "dist-packages",
    "/lib/python",
    "\\Lib\\",
    "<frozen ",
    "node_modules",
    "node:",
    "(internal/",
    "<anonymous>)",
    "/vendor/",
    "\\vendor\\",
    "/gems/",
    "/lib/ruby/",
    "<internal:",
    "/pkg/mod/",
    "/go/src/",
    "/usr/lib/",
    "/.cargo/",
    "/rustc/",
];

/// So is one whose method starts with one of these. The list need not be whole: see [`own_first`].
const LIBRARY_PACKAGES: [&str; 25] = [
    "java.",
    "javax.",
    "jakarta.",
    "jdk.",
    "sun.",
    "com.sun.",
    "kotlin",
    "scala.",
    "clojure.",
    "akka.",
    "reactor.",
    "okhttp3.",
    "org.apache.",
    "org.springframework.",
    "org.hibernate.",
    "org.eclipse.",
    "org.junit.",
    "org.postgresql.",
    "com.fasterxml.",
    "com.google.",
    "com.zaxxer.",
    "io.netty.",
    "io.grpc.",
    "System.",
    "Microsoft.",
];

const SOURCE_PLACES: [&[u8]; 5] = [b".rb:", b".go:", b".ex:", b".exs:", b".erl:"];

/// Whether a line, without its indent, is a call in a trace.
pub fn is_frame(line: &[u8]) -> bool {
    match line {
        [b'a', b't', b' ', ..] | [b'#', b'0'..=b'9', ..] => true,
        _ if line.starts_with(b"File \"") => true,
        _ => {
            // The place comes first, or after one word such as `from`. Ruby's own first line goes on to a message.
            let mut words = line.split(|byte| *byte == b' ').take(3);
            let has_place = |word: &[u8]| {
                let name = word.iter().position(|byte| *byte == b':').map_or(&[][..], |colon| &word[..=colon]);
                SOURCE_PLACES.iter().any(|place| name.ends_with(place))
            };
            words.any(has_place) && !crate::bytes::contains(line, b"': ")
        }
    }
}

pub fn starts_traceback(line: &[u8]) -> bool {
    line.ends_with(b"Traceback (most recent call last):")
}

/// Whether a line, without its indent, only says where something happened.
pub fn is_trace_line(line: &[u8]) -> bool {
    is_frame(line) || starts_traceback(line)
}

/// Each line's range, and its text without the spaces round it.
fn lines(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let mut start = 0;
    text.split('\n').map(move |line| {
        let range = start..start + line.len();
        start = range.end + 1;
        (range, line.trim())
    })
}

/// Where each exception of a trace is stated, in order.
pub fn causes(text: &str) -> Vec<usize> {
    let marked = ["Caused by", "---> ", "[cause]: "].into_iter().flat_map(|mark| text.match_indices(mark));
    let mut starts: Vec<usize> = marked.map(|(at, _)| at).collect();
    let mut is_in_traceback = false;
    let mut is_above_frames = true;
    let mut above = None;
    for (range, line) in lines(text).filter(|(_, line)| !line.is_empty()) {
        if starts_traceback(line.as_bytes()) {
            (is_in_traceback, is_above_frames) = (true, false);
        } else if is_in_traceback && !text[range.clone()].starts_with(' ') {
            // Python states the exception below its frames.
            starts.push(range.start);
            is_in_traceback = false;
        } else if is_above_frames && is_frame(line.as_bytes()) {
            starts.extend(above.filter(|start| *start > 0));
            is_above_frames = false;
        }
        above = Some(range.start);
    }
    starts.sort_unstable();
    starts.dedup();
    starts
}

struct Frame<'a> {
    range: Range<usize>,
    is_library: bool,
    /// Its package or folder.
    origin: &'a str,
    /// Which of the chained exceptions it belongs to.
    section: usize,
}

/// The frames of the user's own code, and the libraries' that threw, the most telling first.
///
/// Each package and each cause gets its frame nearest the throw before any gets a second, so a
/// library that is not known as one does not crowd the user's frames out.
pub fn own_first(text: &str) -> Vec<Range<usize>> {
    let mut counts: HashMap<(usize, &str), usize> = HashMap::default();
    let mut ranked = Vec::new();
    let mut section = None;
    let mut last_text = "";
    for frame in frames(text) {
        let is_throw = section.replace(frame.section) != Some(frame.section);
        let is_repeat = std::mem::replace(&mut last_text, &text[frame.range.clone()]) == last_text;
        if frame.is_library && is_throw {
            // It comes after each package's first two frames.
            ranked.push(((1, true), frame.range));
        } else if !frame.is_library && !is_repeat {
            let count = counts.entry((frame.section, frame.origin)).or_default();
            ranked.push(((*count, false), frame.range));
            *count += 1;
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, range)| range).collect()
}

/// The last section comes first, and within each the frame nearest the throw.
fn frames(text: &str) -> Vec<Frame<'_>> {
    let mut frames: Vec<Frame> = Vec::new();
    let (mut section, mut is_python) = (0, false);
    let mut above = 0..0;
    for (range, line) in lines(text) {
        let is_below_python_frame = is_python && frames.last().is_some_and(|last| last.range == above);
        if is_frame(line.as_bytes()) {
            is_python = line.starts_with("File \"");
            // Go names the function on the line above its place.
            let is_go = line.contains(".go:") && text[range.clone()].starts_with('\t');
            let start = if is_go { above.start } else { range.start };
            frames.push(Frame { range: start..range.end, is_library: is_library(line), origin: origin(line), section });
        } else if is_below_python_frame && text[range.clone()].starts_with("    ") {
            // Python shows the frame's source below it.
            if let Some(last) = frames.last_mut() {
                last.range.end = range.end;
            }
        } else if line.starts_with("Caused by")
            || line.starts_with("--- End of inner")
            || starts_traceback(line.as_bytes())
        {
            section += 1;
        }
        above = range;
    }
    if is_python {
        frames.reverse();
    }
    frames.sort_by_key(|frame| std::cmp::Reverse(frame.section));
    frames
}

fn is_library(frame: &str) -> bool {
    let method = frame.strip_prefix("at ").unwrap_or_default();
    LIBRARY_PACKAGES.iter().any(|package| method.starts_with(package))
        || LIBRARY_PATHS.iter().any(|path| frame.contains(path))
}

/// The first two parts of a Java or .NET name, or else the folder of the frame's file.
fn origin(frame: &str) -> &str {
    let method = frame.strip_prefix("at ").and_then(|rest| rest.split_once('(')).map(|(method, _)| method);
    if let Some(method) = method.filter(|method| method.contains('.') && !method.contains(' ')) {
        return &method[..method.match_indices('.').nth(1).map_or(method.len(), |(at, _)| at)];
    }
    let path = frame.split([' ', '(', '"']).find(|word| word.contains(['/', '\\'])).unwrap_or_default();
    path.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder)
}
