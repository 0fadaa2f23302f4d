use crate::stats::report;
use crate::transform::Operation::*;

#[test]
fn counts_follow_what_a_reader_sees() {
    let expected = "characters: 12\ncharacters_without_spaces: 8\ncode_points: 19\nutf8_bytes: 39\nutf16_units: 22\n\
                    words: 3\nchinese_characters: 2\nlines: 3\nblank_lines: 1\nline_endings: CRLF";
    assert_eq!(report("cafe\u{301} 👨‍👩‍👧\r\n\r\n 你好。"), expected);
    assert!(report("").contains("\nlines: 0\n") && report("a\n").contains("\nlines: 1\n"));
    assert!(report("a\r\nb\n").ends_with("mixed"));
}

#[test]
fn each_operation_keeps_the_line_endings() {
    for (operation, input, expected) in [
        (Upper, "straße", "STRASSE"),
        (Lower, "ΟΔΟΣ", "οδος"),
        (Title, "it's a WELL-known élan, 2nd", "It's A Well-Known Élan, 2nd"),
        (Camel, "XMLHttpRequest\r\nuser id\r\n", "xmlHttpRequest\r\nuserId\r\n"),
        (Pascal, "user_id", "UserId"),
        (Snake, "parseHTTPResponse", "parse_http_response"),
        (Kebab, "Hello World", "hello-world"),
        (Constant, "maxSize", "MAX_SIZE"),
        (Trim, "\n a \r\n\u{3000}b\t\n\n", "a\r\nb"),
        (Sort, "b\r\nB\r\na", "B\r\na\r\nb"),
        (Unique, "\u{feff}b\na\nb\r\na", "b\na"),
        (Reverse, "e\u{301}🇨🇳\r\n好", "好\r\n🇨🇳e\u{301}"),
        (ReverseLines, "1\n\n2\n", "2\n\n1\n"),
    ] {
        assert_eq!(operation.apply(input), expected);
    }
}
