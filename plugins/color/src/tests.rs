use crate::notations::report;

#[test]
fn every_notation_of_red_agrees() {
    let expected =
        "hex: #ff0000\nrgb: rgb(255 0 0)\nhsl: hsl(0 100% 50%)\noklch: oklch(0.62796 0.25768 29.234)\nname: red";
    for input in ["Red", "#F00", "ff0000", " rgb(300, 0, 0);", "rgb(100% 0% 0%)", "hsl(1turn 100% 50%)"] {
        assert_eq!(report(input).unwrap(), expected, "{input}");
    }
}

#[test]
fn each_line_reads_back_as_the_same_color() {
    for seed in 0..2000_u32 {
        let hex = format!("#{:08x}", seed.wrapping_mul(0x9e37_79b9) & !1);
        for line in report(&hex).unwrap().lines() {
            let again = report(line.split_once(": ").unwrap().1).unwrap();
            assert!(again.starts_with(&format!("hex: {hex}\n")) && !again.contains("note"), "{hex}, {line}: {again}");
        }
    }
}

#[test]
fn greys_alpha_and_wide_colors_are_told_plainly() {
    assert!(report("white").unwrap().contains("hsl(0 0% 100%)\noklch: oklch(1 0 0)"));
    assert!(report("rgba(0,0,255,.5)").unwrap().starts_with("hex: #0000ff80\nrgb: rgb(0 0 255 / 0.5)\n"));
    assert!(report("oklch(0.7 0.4 150)").unwrap().contains("oklch(0.7 0.4 150)\nnote: outside sRGB"));
    for input in ["reddish", "#12", "rgb(1 2)", "oklch(0.5 1e38 0)", "红", " "] {
        assert!(report(input).is_err(), "{input}");
    }
}
