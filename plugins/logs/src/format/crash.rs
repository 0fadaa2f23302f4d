//! What dying programs print.

use crate::bytes::{contains, skip};

#[inline]
pub fn is_indented(line: &[u8]) -> bool {
    matches!(line.first(), Some(b' ' | b'\t'))
}

/// Whether this is the first line of a traceback, a panic or an uncaught exception.
#[inline]
pub fn starts_crash(line: &[u8]) -> bool {
    match line.first() {
        Some(b'T') => line.starts_with(b"Traceback (most recent call last)"),
        Some(b' ') => line.starts_with(b"  + Exception Group Traceback"),
        Some(b'F') => line.starts_with(b"Fatal Python error") || line.starts_with(b"FATAL ERROR: "),
        Some(b'E') => line.starts_with(b"Exception in thread \""),
        Some(b'U') => [&b"Uncaught "[..], b"Unhandled exception", b"Unhandled Exception"]
            .iter()
            .any(|start| line.starts_with(start)),
        Some(b'p') => line.starts_with(b"panic: "),
        Some(b't') => {
            line.starts_with(b"thread '")
                && (contains(line, b" panicked at") || line.ends_with(b"overflowed its stack"))
        }
        Some(b'\t') | None => false,
        Some(_) => line.starts_with(b"fatal error: ") || is_node_location(line),
    }
}

/// Node first prints where the exception was thrown: `/srv/app.js:12`.
pub fn is_node_location(line: &[u8]) -> bool {
    let digits = line.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let Some(file) = line[..line.len() - digits].strip_suffix(b":").filter(|_| digits > 0) else { return false };
    let is_path = file.starts_with(b"/") || file.starts_with(b"file://") || file.get(1..3) == Some(b":\\");
    let is_script = [&b".js"[..], b".mjs", b".cjs", b".ts"].iter().any(|extension| file.ends_with(extension));
    is_path && is_script || file.starts_with(b"node:") || matches!(file, b"[eval]" | b"[stdin]")
}

/// `TypeError: message`, which is a crash if a stack follows.
pub fn is_script_error(line: &[u8]) -> bool {
    let (name, rest) = line.split_at(skip(line, 0, |byte| byte.is_ascii_alphabetic()));
    name.ends_with(b"Error") && (rest.starts_with(b": ") || rest.starts_with(b" ["))
}

pub fn is_script_frame(line: &[u8]) -> bool {
    line.starts_with(b"    at ")
}

/// Whether the traceback after this line is part of the same Python exception.
pub fn chains_tracebacks(line: &[u8]) -> bool {
    line.starts_with(b"During handling of the above") || line.starts_with(b"The above exception was")
}

/// Whether a line that is not indented is still plainly part of a stack trace.
pub fn is_part_of_trace(line: &[u8]) -> bool {
    const STARTS: [&[u8]; 10] = [
        b"Caused by",
        b"goroutine ",
        b"created by ",
        b"[signal ",
        b"exit status ",
        b"note: ",
        b"stack backtrace:",
        b"Node.js v",
        b"}",
        b"^",
    ];
    let name = &line[..skip(line, 0, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'$'))];
    let names_exception =
        (name.ends_with(b"Exception") || name.ends_with(b"Error")) && matches!(line.get(name.len()), None | Some(b':'));
    let is_go_frame =
        line.ends_with(b")") && name.contains(&b'.') && line.get(name.len()).is_some_and(|byte| b"(/".contains(byte));
    names_exception || is_go_frame || chains_tracebacks(line) || STARTS.iter().any(|start| line.starts_with(start))
}
