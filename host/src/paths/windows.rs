//! The rules for Windows paths. They work on text, so that they are tested on every system.

const SEPARATORS: [char; 2] = ['\\', '/'];
const DEVICES: [&str; 6] = ["AUX", "CON", "CONIN$", "CONOUT$", "NUL", "PRN"];

/// The names in a path, with `.` and `..` resolved.
pub fn names(path: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for name in path.split(SEPARATORS) {
        match name {
            "" | "." => {}
            ".." => _ = names.pop(),
            _ => names.push(name),
        }
    }
    names
}

/// Joins a drive and ordinary names into a path such as `C:\logs`.
pub fn drive_path(names: &[&str]) -> Option<String> {
    let (drive, rest) = names.split_first()?;
    let is_plain = is_drive(drive) && rest.iter().all(|name| is_ordinary(name));
    is_plain.then(|| format!("{}\\{}", drive.to_ascii_uppercase(), rest.join("\\")))
}

/// Whether the path starts at the root of a drive, and has only ordinary names.
pub fn is_plain(path: &str) -> bool {
    path.split_once(SEPARATORS).is_some_and(|(drive, _)| is_drive(drive)) && drive_path(&names(path)).is_some()
}

/// Removes `\\?\` if the path means the same without it. The standard library adds it back to a long path.
pub fn without_verbatim_prefix(path: &str) -> &str {
    path.strip_prefix(r"\\?\").filter(|rest| is_plain(rest)).unwrap_or(path)
}

fn is_drive(name: &str) -> bool {
    matches!(name.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic())
}

/// Any other name is invalid, or is a device, an alternate data stream, or a second spelling of another name.
fn is_ordinary(name: &str) -> bool {
    let is_reserved = |character: char| character < ' ' || r#"<>:"|?*"#.contains(character);
    !name.contains(is_reserved) && !name.ends_with(['.', ' ']) && !is_device(name)
}

/// Before Windows 11, `nul.txt` is a device too.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or_else(|| stem.strip_prefix("LPT"));
    let port = port.and_then(|number| number.parse::<char>().ok());
    DEVICES.contains(&stem.as_str()) || matches!(port, Some('0'..='9' | '¹' | '²' | '³'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_drive_path_has_one_form() {
        for path in ["/C:/logs/a.log", r"c:\logs\a.log", r"/c:\logs//./old\..\a.log/", "/../D:/../C:/logs/a.log"] {
            assert_eq!(drive_path(&names(path)).as_deref(), Some(r"C:\logs\a.log"), "{path}");
        }
        assert_eq!(drive_path(&names("/C:")).as_deref(), Some(r"C:\"));
    }

    #[test]
    fn shares_devices_streams_and_trailing_dots_are_not_drive_paths() {
        let elsewhere = ["/var/log", "C:logs", r"\\server\share", r"\??\UNC\server\share", r"\\.\pipe\name", "/"];
        let names_on_a_drive = ["a.log:stream", "a::$DATA", "a.", "a ", "*.log", "nul", "Con .txt/a", "COM1", "lpt²"];
        let on_a_drive = names_on_a_drive.map(|name| format!("C:/logs/{name}"));
        for path in elsewhere.into_iter().chain(on_a_drive.iter().map(String::as_str)) {
            assert_eq!(drive_path(&names(path)), None, "{path}");
        }
        assert!(is_plain(r"C:\PROGRA~1\.config\console\com10\日志.log"));
        assert!(!is_plain(r"\C:\logs") && !is_plain("C:"));
    }

    #[test]
    fn the_verbatim_prefix_stays_where_it_changes_the_meaning() {
        let long = format!(r"C:\{}a.log", r"folder\".repeat(100));
        assert_eq!(without_verbatim_prefix(&format!(r"\\?\{long}")), long);
        for path in [r"\\?\UNC\server\share", r"\\?\C:\logs.", r"\\?\C:\nul"] {
            assert_eq!(without_verbatim_prefix(path), path);
        }
    }
}
