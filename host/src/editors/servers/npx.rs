//! Reads a command line that runs a package from npm.

use crate::text::{one_line, shorten};

/// What `npx` and its kin were asked to run.
#[derive(Debug, PartialEq)]
pub struct Npx {
    /// `PACKAGE[@VERSION]`.
    pub package: String,
    /// Which of the package's programs, if `--package` named the package.
    pub program: Option<String>,
    pub arguments: Vec<String>,
}

/// None of these repeats a value, since it may be a secret.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum NotNpx {
    #[error("it runs {0}, and only a package that npx runs can be moved")]
    OtherProgram(String),
    #[error("its command uses shell syntax, which only a shell can run")]
    Script,
    #[error("it passes npx the flag {0}, which has no equivalent in Cubby")]
    Flag(String),
    #[error("it sets a custom npm registry. Move that setting from the entry to ~/.npmrc")]
    Registry,
    #[error("it installs several packages")]
    SeveralPackages,
    #[error("it names no package")]
    NoPackage,
}

/// Flags that change nothing about which code runs.
const HARMLESS_FLAGS: [&str; 12] = [
    "-y",
    "--yes",
    "-q",
    "--quiet",
    "-s",
    "--silent",
    "--prefer-online",
    "--prefer-offline",
    "--ignore-existing",
    "--no-update-notifier",
    "--loglevel",
    "--bun",
];

pub fn parse(command: &str, arguments: &[String]) -> Result<Npx, NotNpx> {
    // Some clients take a whole command line as the command. A program's path may hold spaces too.
    let first = command.split(' ').next().unwrap_or_default();
    if first != command && matches!(program_name(first).as_str(), "npx" | "npm" | "pnpm" | "pnpx" | "bunx" | "cmd") {
        return parse_line(command, arguments);
    }
    let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match (program_name(command).as_str(), words.as_slice()) {
        ("npx" | "pnpx" | "bunx", _) => parse_flags(arguments),
        ("pnpm" | "yarn", ["dlx", ..]) | ("bun", ["x", ..]) => parse_flags(&arguments[1..]),
        ("npm", ["exec" | "x", ..]) => {
            let mut npx = parse_flags(&arguments[1..])?;
            // npm takes a `--` after the package for its own, where npx passes it on.
            if npx.arguments.first().is_some_and(|first| first == "--") {
                npx.arguments.remove(0);
            }
            Ok(npx)
        }
        ("sh" | "bash" | "zsh", ["-c" | "-lc", line]) => parse_line(line, &[]),
        ("cmd", _) => {
            let start = words.iter().position(|word| !(word.starts_with('/') && word.len() == 2));
            let (command, rest) =
                arguments[start.ok_or(NotNpx::NoPackage)?..].split_first().ok_or(NotNpx::NoPackage)?;
            if rest.iter().any(|word| matches!(word.as_str(), "&" | "&&" | "|" | "||")) {
                return Err(NotNpx::Script);
            }
            parse(command, rest)
        }
        // What follows a space or `=` may be a secret, with slashes of its own.
        _ => Err(NotNpx::OtherProgram(shown(&program_name(command.split([' ', '=']).next().unwrap_or_default())))),
    }
}

fn parse_line(line: &str, more: &[String]) -> Result<Npx, NotNpx> {
    if line.contains(['&', '|', ';', '<', '>', '$', '`', '%', '\\', '\n']) {
        return Err(NotNpx::Script);
    }
    let words = shlex::split(line).ok_or(NotNpx::Script)?;
    let (command, rest) = words.split_first().ok_or(NotNpx::NoPackage)?;
    if command == line {
        return Err(NotNpx::NoPackage);
    }
    parse(command, &[rest, more].concat())
}

/// `npx` for `C:\Program Files\nodejs\npx.cmd`, on any system.
fn program_name(command: &str) -> String {
    let name = command.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
    [".cmd", ".exe", ".bat", ".ps1"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name).to_owned()
}

fn parse_flags(arguments: &[String]) -> Result<Npx, NotNpx> {
    let mut package = None;
    let mut words = arguments.iter().map(String::as_str);
    let first = loop {
        let word = words.next().ok_or(NotNpx::NoPackage)?;
        let (flag, value) = word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
        match flag {
            "--" => {}
            "-p" | "--package" if package.is_some() => return Err(NotNpx::SeveralPackages),
            "-p" | "--package" => package = value.or_else(|| words.next()),
            "--loglevel" if value.is_none() => _ = words.next(),
            _ if HARMLESS_FLAGS.contains(&flag) => {}
            _ if flag.starts_with('-') && flag.ends_with("registry") => return Err(NotNpx::Registry),
            _ if flag.starts_with('-') => return Err(NotNpx::Flag(shown(flag))),
            _ => break word.to_owned(),
        }
    };
    let arguments = words.map(str::to_owned).collect();
    Ok(match package {
        Some(package) => Npx { package: package.to_owned(), program: Some(first), arguments },
        None => Npx { package: first, program: None, arguments },
    })
}

fn shown(text: &str) -> String {
    shorten(&one_line(text), 60).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(words: &[&str]) -> Result<Npx, NotNpx> {
        parse(words[0], &words[1..].iter().map(|word| (*word).to_owned()).collect::<Vec<_>>())
    }

    #[test]
    fn every_usual_spelling_runs_the_same_server() {
        for words in [
            &["npx", "-y", "@a/b@latest", "--port", "1"][..],
            &["npx", "--yes=true", "--loglevel", "error", "--", "@a/b@latest", "--port", "1"],
            &["/home/me/.nvm/versions/node/v22/bin/npx", "@a/b@latest", "--port", "1"],
            &[r"C:\Program Files\nodejs\NPX.cmd", "-y", "@a/b@latest", "--port", "1"],
            &["cmd", "/c", "npx", "-y", "@a/b@latest", "--port", "1"],
            &[r"C:\Windows\System32\cmd.exe", "/d", "/C", "npx -y @a/b@latest --port 1"],
            &["npx -y @a/b@latest", "--port", "1"],
            &["bash", "-c", "npx -y '@a/b@latest' --port 1"],
            &["npm", "exec", "--yes", "@a/b@latest", "--", "--port", "1"],
            &["pnpm", "dlx", "@a/b@latest", "--port", "1"],
            &["bunx", "@a/b@latest", "--port", "1"],
        ] {
            let arguments = vec!["--port".to_owned(), "1".to_owned()];
            assert_eq!(read(words), Ok(Npx { package: "@a/b@latest".into(), program: None, arguments }), "{words:?}");
        }
        for words in [&["npx", "-y", "--package=a@1", "serve", "-p"][..], &["npx", "-p", "a@1", "-y", "serve", "-p"]] {
            let expected = Npx { package: "a@1".into(), program: Some("serve".into()), arguments: vec!["-p".into()] };
            assert_eq!(read(words), Ok(expected));
        }
    }

    #[test]
    fn anything_else_has_its_reason() {
        for (words, reason) in [
            (&["/usr/bin/uvx", "a"][..], NotNpx::OtherProgram("uvx".into())),
            (&["sh", "-c", "TOKEN=a/hunter2 npx a"], NotNpx::OtherProgram("token".into())),
            (&["uvx proxy https://a.example/hunter2"], NotNpx::OtherProgram("uvx".into())),
            (&["sh", "-c", "cd a && npx b"], NotNpx::Script),
            (&["npx", "--node-options=--x", "a"], NotNpx::Flag("--node-options".into())),
            (&["npx", "--registry", "https://r.example", "a"], NotNpx::Registry),
            (&["npx", "-p", "a", "-p", "b", "c"], NotNpx::SeveralPackages),
            (&["npx", "-y"], NotNpx::NoPackage),
            (&["cmd", "/c"], NotNpx::NoPackage),
        ] {
            assert_eq!(read(words), Err(reason));
        }
    }
}
