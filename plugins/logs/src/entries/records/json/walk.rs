//! Looks inside JSON that may stop anywhere, as a sample does.

/// The value that `text` starts with, and what follows it, which is `None` if the value does not end.
pub fn split_value(text: &[u8]) -> (&[u8], Option<&[u8]>) {
    match value_length(text) {
        Some(length) => (&text[..length], Some(&text[length..])),
        None => (text, None),
    }
}

fn value_length(text: &[u8]) -> Option<usize> {
    if !matches!(text.first()?, b'"' | b'{' | b'[') {
        return text.iter().position(|byte| byte.is_ascii_whitespace() || b",]}".contains(byte));
    }
    let mut depth = 0_usize;
    let mut at = 0;
    loop {
        match text.get(at)? {
            b'"' => at = closing_quote(text, at + 1)?,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
        if depth == 0 {
            return Some(at);
        }
    }
}

fn closing_quote(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr2(b'"', b'\\', text.get(at..)?)?;
        if text[at] == b'"' {
            return Some(at);
        }
        at += 2;
    }
}

/// The text after `token` and the white space round it.
pub fn after(text: &[u8], token: u8) -> Option<&[u8]> {
    Some(text.trim_ascii_start().strip_prefix(&[token])?.trim_ascii_start())
}

/// A string's content, still escaped. Any other value is returned as it is.
pub fn unquoted(value: &[u8]) -> &[u8] {
    match value {
        [b'"', content @ .., b'"'] | [b'"', content @ ..] => content,
        _ => value,
    }
}

/// The keys and values of the object that `text` starts with.
pub fn members(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut rest = after(text, b'{');
    std::iter::from_fn(move || {
        let (key, after_key) = split_value(rest.filter(|rest| rest.starts_with(b"\""))?);
        let (value, after_value) = split_value(after(after_key?, b':')?);
        rest = after_value.and_then(|text| after(text, b','));
        Some((unquoted(key), value))
    })
}

/// The elements of the array that `text` starts with.
pub fn elements(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = after(text, b'[');
    std::iter::from_fn(move || {
        let (value, after_value) = split_value(rest?);
        rest = after_value.and_then(|text| after(text, b','));
        (!value.is_empty()).then_some(value)
    })
}

/// Whether `text` starts with an object that has a key.
pub fn is_object(text: &[u8]) -> bool {
    after(text, b'{').is_some_and(|rest| rest.starts_with(b"\""))
}
