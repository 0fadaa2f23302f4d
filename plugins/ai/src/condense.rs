//! Shortens a long log to one line of each kind, the gravest kinds first.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// About 4000 tokens, which leaves a small local model room to answer.
pub const BUDGET: usize = 12 * 1024;
const MAX_LINE: usize = 600;
/// Kinds past this many for one rank are only counted, which bounds the memory.
const MAX_KINDS: usize = 10_000;

const FATAL: [&str; 6] = ["fatal", "panic", "critical", "emerg", "out of memory", "segfault"];
const ERROR: [&str; 9] = ["error", "exception", "traceback", "fail", "caused by", "refused", "denied", "错误", "异常"];
const WARNING: [&str; 4] = ["warn", "timeout", "timed out", "警告"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Rank {
    Fatal,
    Error,
    Warning,
    /// An indented line below an error, such as a stack frame.
    Detail,
    Other,
}

/// Lines that differ only in words that hold digits.
struct Kind<'a> {
    rank: Rank,
    example: &'a str,
    first: usize,
    last: usize,
    count: usize,
}

pub struct Digest {
    /// Tells the model how to read `lines`, and what they leave out.
    pub legend: String,
    pub lines: String,
}

/// `None` if the log is short enough as it is.
pub fn condense(log: &str) -> Option<Digest> {
    if log.len() <= BUDGET {
        return None;
    }
    let mut kinds = kinds(log);
    kinds.sort_by_key(|kind| (kind.rank, std::cmp::Reverse(kind.count), kind.first));
    let (mut kept, mut size, mut covered) = (Vec::new(), 0, 0);
    for kind in &kinds {
        let line = kind.describe();
        size += line.len();
        if size > BUDGET {
            break;
        }
        covered += kind.count;
        kept.push((kind.first, line));
    }
    kept.sort();
    let total = log.lines().filter(|line| !line.trim().is_empty()).count();
    let legend = format!(
        "The log has {total} lines, so it was condensed. Lines that differ only in numbers and ids are shown once, \
         after their line numbers and count. Errors and warnings were kept first, and {} lines were left out.",
        total - covered
    );
    Some(Digest { legend, lines: kept.into_iter().map(|(_, line)| line).collect() })
}

fn kinds(log: &str) -> Vec<Kind<'_>> {
    let mut kinds: HashMap<(Rank, u64), Kind> = HashMap::new();
    let mut kinds_of_rank = [0; Rank::Other as usize + 1];
    let mut above = Rank::Other;
    for (number, line) in (1..).zip(log.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let mut rank = rank(line);
        if !line.starts_with([' ', '\t']) {
            above = rank;
        } else if above <= Rank::Error {
            rank = rank.min(Rank::Detail);
        }
        let key = (rank, shape(line));
        if let Some(kind) = kinds.get_mut(&key) {
            (kind.last, kind.count) = (number, kind.count + 1);
        } else if kinds_of_rank[rank as usize] < MAX_KINDS {
            kinds_of_rank[rank as usize] += 1;
            kinds.insert(key, Kind { rank, example: line, first: number, last: number, count: 1 });
        }
    }
    kinds.into_values().collect()
}

fn rank(line: &str) -> Rank {
    let line = line.to_ascii_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| line.contains(word));
    // An access log's status follows the quoted request, and pino writes its levels as numbers.
    if has(&FATAL) || has(&["\"level\":60"]) {
        Rank::Fatal
    } else if has(&ERROR) || has(&["\" 50", "status=50", "\"status\":50", "\"level\":50"]) {
        Rank::Error
    } else if has(&WARNING) || has(&["\" 40", "\" 429", "\"level\":40"]) {
        Rank::Warning
    } else {
        Rank::Other
    }
}

fn shape(line: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    let words = line.split(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '-');
    for word in words.filter(|word| !word.is_empty()) {
        if !word.is_ascii() {
            // Chinese has no spaces, so a whole message is one word.
            word.chars().filter(|c| !c.is_ascii()).for_each(|c| c.hash(&mut hasher));
        } else if !word.contains(|c: char| c.is_ascii_digit()) {
            word.hash(&mut hasher);
        }
    }
    hasher.finish()
}

impl Kind<'_> {
    fn describe(&self) -> String {
        let Self { example, first, last, count, .. } = *self;
        let place = if count == 1 { format!("line {first}") } else { format!("lines {first}-{last}, {count} times") };
        if example.len() <= MAX_LINE {
            return format!("[{place}] {example}\n");
        }
        let head = &example[..example.floor_char_boundary(MAX_LINE / 2)];
        let tail = &example[example.ceil_char_boundary(example.len() - MAX_LINE / 2)..];
        format!("[{place}] {head} … {tail}\n")
    }
}
