use color::{AlphaColor, DynamicColor, Hsl, Oklch, Srgb};
use cubby_sdk::{Error, Result};

/// Rounding alone can put a color this far outside sRGB.
const GAMUT_SLACK: f32 = 0.004;

/// One `notation: value` line for each notation.
pub fn report(text: &str) -> Result<String> {
    let color = parse(text)?;
    let exact = color.to_alpha_color::<Srgb>().components;
    let [lightness, chroma, oklch_hue, _] = color.to_alpha_color::<Oklch>().components;
    if !exact.iter().chain([&lightness, &chroma]).all(|value| value.is_finite()) {
        return Err(Error::invalid_input("`input` has a number that is too large for a color."));
    }
    let clipped = AlphaColor::<Srgb>::new(exact.map(|value| value.clamp(0.0, 1.0)));
    let [red, green, blue, opacity] = clipped.to_rgba8().to_u8_array();
    let [hue, saturation, light, alpha] = clipped.convert::<Hsl>().components;
    // A grey has no hue, so the one that the arithmetic gives is noise.
    let is_grey = chroma < 0.00005;
    let [hue, saturation, oklch_hue] = if is_grey { [0.0; 3] } else { [hue, saturation, oklch_hue] };

    let hex_alpha = if opacity < 255 { format!("{opacity:02x}") } else { String::new() };
    let alpha = if alpha < 1.0 { format!(" / {}", round(alpha, 3)) } else { String::new() };
    let mut lines = vec![
        format!("hex: #{red:02x}{green:02x}{blue:02x}{hex_alpha}"),
        format!("rgb: rgb({red} {green} {blue}{alpha})"),
        format!("hsl: hsl({} {}% {}%{alpha})", round(hue, 2) % 360.0, round(saturation, 2), round(light, 2)),
        format!("oklch: oklch({} {} {}{alpha})", round(lightness, 5), round(chroma, 5), round(oklch_hue, 3)),
    ];
    lines.extend(name([red, green, blue, opacity]).map(|name| format!("name: {name}")));
    if exact.iter().any(|value| !(-GAMUT_SLACK..=1.0 + GAMUT_SLACK).contains(value)) {
        lines.push("note: outside sRGB, so hex, rgb and hsl are clipped".into());
    }
    Ok(lines.join("\n"))
}

fn parse(text: &str) -> Result<DynamicColor> {
    let text = text.trim().trim_end_matches(';').to_ascii_lowercase();
    let is_bare_hex = text.bytes().all(|byte| byte.is_ascii_hexdigit());
    color::parse_color(&if is_bare_hex { format!("#{text}") } else { text }).map_err(|error| {
        Error::invalid_input(format!(
            "`input` is not a CSS color: {error}. Try teal, #0a8, rgb(0 170 136 / 50%) or oklch(0.66 0.13 172)."
        ))
    })
}

/// Of two names for one color, such as aqua and cyan, the first in the alphabet.
fn name(rgba: [u8; 4]) -> Option<&'static str> {
    match rgba {
        [0, 0, 0, 0] => Some("transparent"),
        [rgb @ .., 255] => {
            let named = csscolorparser::NAMED_COLORS.entries().filter(|(_, value)| **value == rgb);
            named.map(|(name, _)| name.as_str()).min()
        }
        _ => None,
    }
}

/// Adding zero turns -0 into 0.
fn round(value: f32, places: i32) -> f64 {
    let scale = 10_f64.powi(places);
    (f64::from(value) * scale).round() / scale + 0.0
}
