use cubby_sdk::Result;
use qrcode::render::svg;
use qrcode::{Color, QrCode};

/// The light border that readers need, in modules.
const QUIET_ZONE: usize = 4;
/// Pixels along a module. At one bit a pixel, that makes each module one byte of a row.
const SCALE: usize = 8;

pub fn png(code: &QrCode) -> Result<Vec<u8>> {
    let modules = code.width() + 2 * QUIET_ZONE;
    let inside = |at: usize| at.checked_sub(QUIET_ZONE).filter(|&at| at < code.width());
    let is_dark = |x, y| inside(x).zip(inside(y)).is_some_and(|at| code[at] == Color::Dark);
    let row = |y| (0..modules).map(move |x| if is_dark(x, y / SCALE) { 0x00 } else { 0xff });
    let pixels: Vec<u8> = (0..modules * SCALE).flat_map(row).collect();

    let mut file = Vec::new();
    let side = u32::try_from(modules * SCALE)?;
    let mut encoder = png::Encoder::new(&mut file, side, side);
    encoder.set_color(png::ColorType::Grayscale);
    encoder.set_depth(png::BitDepth::One);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(file)
}

pub fn svg(code: &QrCode) -> String {
    code.render::<svg::Color>().build()
}
