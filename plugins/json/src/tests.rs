use super::*;

fn format(input: &str, indent: &str) -> Result<String> {
    json_format(Format { input: input.into(), indent: indent.into() })
}

#[test]
fn the_indent_is_two_spaces_unless_given() {
    for (indent, spaces) in [("", "  "), ("    ", "    "), ("3", "   "), ("tab", "\t"), ("\t", "\t")] {
        assert_eq!(format(r#"{"name":"test"}"#, indent).unwrap(), format!("{{\n{spaces}\"name\": \"test\"\n}}"));
    }
    assert!(format("1", "x").is_err() && format("1", "99").is_err());
}

#[test]
fn order_duplicates_digits_and_escapes_survive() {
    let input = r#"{"b":1.10,"a":[12345678901234567890123,-0,1E+999,{},[]],"b":"\u00e9 \\\" ,:{\\","":"\ud800"}"#;
    let formatted = format(input, "").unwrap();
    assert!(formatted.contains("\n    1E+999,\n    {},\n    []\n  ],\n"), "{formatted}");
    assert_eq!(
        json_compress(Compress { input: format!("\u{feff}{}", formatted.replace('\n', "\r\n")) }).unwrap(),
        input
    );
}

#[test]
fn an_error_gives_the_line_and_the_column_in_characters() {
    let error = format("{\n  \"名字\": x\n}", "").unwrap_err();
    assert_eq!(error.message(), "`input` is not JSON: expected value at line 2, column 9, near `\"名字\": x`.");
    for input in [" ", "[1,]", "{\"a\":1,}", "01", "1 2", "\"\\x\"", "\"a\nb\"", "[", "NaN"] {
        assert!(format(input, "").unwrap_err().message().contains(" at line "), "{input}");
    }
}

#[test]
fn depth_and_growth_are_bounded() {
    let nested = |depth, middle: &str| "[".repeat(depth) + middle + &"]".repeat(depth);
    assert!(format(&nested(512, "1"), "").is_ok());
    assert!(format(&nested(100_000, "1"), "").unwrap_err().message().contains("nested more than 512"));
    assert!(format(&nested(400, &["1"; 9000].join(",")), "").unwrap_err().message().contains("over the limit"));
}
