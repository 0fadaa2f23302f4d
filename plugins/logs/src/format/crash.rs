//! What dying programs print.

use crate::bytes::{contains, find, skip, skip_name};

#[inline]
pub fn is_indented(line: &[u8]) -> bool {
    matches!(line.first(), Some(b' ' | b'\t'))
}

/// Whether this is the first line of a traceback, a panic or an uncaught exception.
#[inline]
pub fn starts_crash(line: &[u8]) -> bool {
    const STARTS: [&[u8]; 16] = [
        b"Traceback (most recent call last)",
        b"Fatal Python error",
        b"FATAL ERROR: ",
        b"Exception in thread \"",
        b"# A fatal error has been detected",
        b"Uncaught ",
        b"error: Uncaught ",
        b"Unhandled exception",
        b"Unhandled Exception",
        b"panic: ",
        b"fatal error: ",
        b"terminate called ",
        b"libc++abi: terminating",
        b"** (",
        b"escript: exception ",
        b"Stack overflow.",
    ];
    match line {
        [] | [b'\t', ..] => false,
        [b' ', ..] => line.starts_with(b"  + Exception Group Traceback"),
        [b'=', b'=', b'0'..=b'9', ..] => contains(line, b"==ERROR: "),
        // R names the call that failed.
        _ if line.starts_with(b"Error in ") => contains(line, b") : ") || line.ends_with(b") :"),
        [b'l', b'u', b'a', rest @ ..] => {
            rest[skip(rest, 0, |byte| b"jit0123456789.".contains(&byte))..].starts_with(b": ")
        }
        _ if line.starts_with(b"thread '") => {
            contains(line, b" panicked at") || line.ends_with(b"overflowed its stack")
        }
        _ => {
            let starts_so = |start: &&[u8]| start[0] == line[0] && line.starts_with(start);
            STARTS.iter().any(starts_so) || is_node_location(line) || is_ruby_exception(line)
        }
    }
}

/// Loggers print a traceback below a message of any length, but no other runtime's crash.
pub fn is_traceback(line: &[u8]) -> bool {
    line.starts_with(b"Traceback") || line.starts_with(b" ")
}

/// Whether a Python exception's message goes on to quote another traceback, as a worker's does.
pub fn quotes_traceback(line: &[u8]) -> bool {
    line == b"\"\"\"" || line.ends_with(b":") && !starts_crash(line)
}

/// What the shell says of a process that a signal ended. It closes a crash, or is all that is left of one.
pub fn reports_signal(line: &[u8]) -> bool {
    line.starts_with(b"Segmentation fault") || line.ends_with(b" (core dumped)") || line == b"Aborted"
}

/// `shop.rb:12:in 'pay': card refused (RuntimeError)`
fn is_ruby_exception(line: &[u8]) -> bool {
    line.ends_with(b")") && is_ruby_frame(line) && contains(line, b"': ")
}

fn is_ruby_frame(line: &[u8]) -> bool {
    let space = find(line, 0, b' ');
    matches!(line[..space], [.., b'0'..=b'9', b':', b'i', b'n']) && matches!(line[space..], [_, b'`' | b'\'', ..])
}

/// Node first prints where the exception was thrown: `/srv/app.js:12`.
pub fn is_node_location(line: &[u8]) -> bool {
    let digits = line.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let Some(file) = line[..line.len() - digits].strip_suffix(b":").filter(|_| digits > 0) else { return false };
    let is_path = file.starts_with(b"/") || file.starts_with(b"file://") || file.get(1..3) == Some(b":\\");
    let is_script = [&b".js"[..], b".mjs", b".cjs", b".ts"].iter().any(|extension| file.ends_with(extension));
    let is_unnamed =
        matches!(file, b"[eval]" | b"[stdin]" | b"<anonymous_script>" | b"undefined" | b"evalmachine.<anonymous>");
    is_path && is_script || file.starts_with(b"node:") || is_unnamed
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
    const STARTS: [&[u8]; 13] = [
        b"goroutine ",
        b"created by ",
        b"[signal ",
        b"exit status ",
        b"note: ",
        b"stack backtrace:",
        b"stack traceback:",
        b"Stack trace:",
        b"Execution halted",
        b"--- End of ",
        b"Node.js v",
        b"}",
        b"^",
    ];
    let name = &line[..skip_name(line, 0, b'.')];
    let names_exception =
        (name.ends_with(b"Exception") || name.ends_with(b"Error")) && matches!(line.get(name.len()), None | Some(b':'));
    if names_exception || line.starts_with(b"Caused by") {
        return true;
    }
    let is_go_frame =
        line.ends_with(b")") && name.contains(&b'.') && line.get(name.len()).is_some_and(|byte| b"(/".contains(byte));
    let is_php_frame = matches!(line, [b'#', b'0'..=b'9', ..]);
    is_go_frame
        || is_php_frame
        || STARTS.iter().any(|start| line.first() == start.first() && line.starts_with(start))
        || chains_tracebacks(line)
        || is_ruby_frame(line)
}
