//! The environment variables that JavaScript reads.

const SECRET_WORDS: [&str; 10] =
    ["TOKEN", "KEY", "APIKEY", "SECRET", "PASSWORD", "PASSWD", "PASS", "PAT", "CREDENTIALS", "COOKIE"];

pub fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && !name.starts_with(|first: char| first.is_ascii_digit()) && name.chars().all(is_word)
}

/// By the last word of a variable's or a flag's name: `API_KEY` does, and `KEY_FILE` does not.
pub fn looks_secret(name: &str) -> bool {
    let name = heck::ToShoutySnakeCase::to_shouty_snake_case(name);
    name.rsplit('_').next().is_some_and(|last| SECRET_WORDS.contains(&last))
}

/// Finds `env.NAME`, `env["NAME"]`, `{ NAME } = process.env`, and a name that is passed to a function such as `getEnv`.
pub fn find(code: &str) -> impl Iterator<Item = &str> {
    let mut names = Vec::new();
    for (at, word) in code.match_indices("env").chain(code.match_indices("Env")) {
        let (before, after) = (&code[..at], &code[at + word.len()..]);
        let after = after.trim_start_matches('?');
        if let Some(rest) = [".", "[\"", "['", "(\"", "('"].iter().find_map(|start| after.strip_prefix(start)) {
            names.push(leading_word(rest));
        } else if let Some(fields) = destructured(before) {
            names.extend(fields.split(',').map(|field| leading_word(field.trim_start())));
        }
    }
    // A server with a helper of its own for settings names them only in strings.
    for (at, _) in code.match_indices(['"', '\'']) {
        let name = leading_word(&code[at + 1..]);
        let is_last_argument = code[..at].ends_with(", ") && code[at + 1 + name.len()..].get(1..2) == Some(")");
        if is_last_argument && name.contains('_') && is_upper_case(name) && looks_secret(name) {
            names.push(name);
        }
    }
    names.into_iter().filter(|name| (2..=100).contains(&name.len()) && is_variable_name(name) && is_upper_case(name))
}

/// The text between the braces, if `before` ends in `{ … } = process.`.
fn destructured(before: &str) -> Option<&str> {
    let pattern = before.strip_suffix("process.")?.trim_end().strip_suffix('=')?.trim_end().strip_suffix('}')?;
    let (_, fields) = pattern.rsplit_once(['{', '}'])?;
    Some(fields)
}

fn leading_word(text: &str) -> &str {
    text.split(|character| !is_word(character)).next().unwrap_or_default()
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn is_upper_case(name: &str) -> bool {
    !name.contains(|character: char| character.is_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_found_however_they_are_read() {
        let code = r#"process.env.A_KEY; process.env["B_URL"]; env?.C_ID; const { D_1, E_2: e = 1 } = process.env;
                      getEnv('F_ON'); setting("token", "G_TOKEN"); process.env.lower; env.hasOwnProperty; f(1, "H_X")"#;
        let mut found: Vec<_> = find(code).collect();
        found.sort_unstable();
        assert_eq!(found, ["A_KEY", "B_URL", "C_ID", "D_1", "E_2", "F_ON", "G_TOKEN"]);
    }

    #[test]
    fn a_secret_is_known_by_its_last_word() {
        assert!(["SHOP_API_KEY", "--access-token", "apiKey", "PASSWORD"].into_iter().all(looks_secret));
        assert!(!["KEY_FILE", "MAX_TOKENS", "MONKEY", "TOKEN_URL", ""].into_iter().any(looks_secret));
    }
}
