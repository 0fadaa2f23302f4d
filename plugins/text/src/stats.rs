use unicode_segmentation::UnicodeSegmentation;

/// One `name: value` line for each count.
pub fn report(text: &str) -> String {
    let counts = [
        ("characters", text.graphemes(true).count()),
        ("characters_without_spaces", text.graphemes(true).filter(|grapheme| !grapheme.trim().is_empty()).count()),
        ("code_points", text.chars().count()),
        ("utf8_bytes", text.len()),
        ("utf16_units", text.encode_utf16().count()),
        ("words", text.unicode_words().count()),
        ("chinese_characters", text.chars().filter(|&character| is_han(character)).count()),
        ("lines", text.lines().count()),
        ("blank_lines", text.lines().filter(|line| line.trim().is_empty()).count()),
    ];
    let counts: String = counts.iter().map(|(name, count)| format!("{name}: {count}\n")).collect();
    format!("{counts}line_endings: {}", line_endings(text))
}

/// 〇, the unified and compatibility ideographs, and the two planes of their extensions.
fn is_han(character: char) -> bool {
    matches!(u32::from(character), 0x3007 | 0x3400..=0x4dbf | 0x4e00..=0x9fff | 0xf900..=0xfaff | 0x20000..=0x3ffff)
}

fn line_endings(text: &str) -> &'static str {
    match (text.matches('\n').count(), text.matches("\r\n").count()) {
        (0, _) => "none",
        (_, 0) => "LF",
        (all, crlf) if all == crlf => "CRLF",
        _ => "mixed",
    }
}
