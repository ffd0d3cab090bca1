//! PNG and JPEG.

use super::Outcome;
use crate::tensor::{DType, Tensor};
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use std::io::{Cursor, Seek, Write};

const MOST_BYTES: u64 = 1 << 30;
/// Deflate packs at most 1032 bytes into one, and a byte may be eight pixels of a palette, each of four channels.
const BEST_COMPRESSION: u64 = 1032 * 32;
const COLOURS: [[ColorType; 4]; 2] = [
    [ColorType::L8, ColorType::La8, ColorType::Rgb8, ColorType::Rgba8],
    [ColorType::L16, ColorType::La16, ColorType::Rgb16, ColorType::Rgba16],
];

pub fn read(contents: &[u8], part: Option<&str>) -> Outcome<Tensor> {
    let reader = ImageReader::new(Cursor::new(contents)).with_guessed_format()?;
    // The decoder would fill in what a JPEG lacks. A thumbnail has its own end, before the last scan starts.
    let mut markers = contents.windows(2).rev().filter(|pair| matches!(pair, [0xff, 0xd9 | 0xda]));
    if reader.format() == Some(ImageFormat::Jpeg) && markers.next() != Some(&[0xff, 0xd9]) {
        return Err("it is cut short".into());
    }
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    let bytes = decoder.total_bytes();
    if bytes > MOST_BYTES.min((contents.len() as u64).saturating_mul(BEST_COMPRESSION)) {
        return Err(
            format!("it promises {width} × {height} pixels, more than it can hold or than the limit of 1 GiB").into()
        );
    }
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    let image: DynamicImage = match part {
        None => image,
        Some("grey" | "gray") => image.to_luma8().into(),
        Some("rgb") => image.to_rgb8().into(),
        Some("rgba") => image.to_rgba8().into(),
        Some(other) => return Err(format!("an image converts to `grey`, `rgb` or `rgba`, not to `{other}`").into()),
    };
    let shape = [image.height(), image.width(), image.color().channel_count().into()].map(|length| length as usize);
    let colour = image.color();
    let dtype = if colour.bytes_per_pixel() == colour.channel_count() { DType::U8 } else { DType::U16 };
    Ok(Tensor::from_bytes(dtype, &shape[..if shape[2] == 1 { 2 } else { 3 }], image.as_bytes())?)
}

/// Floats go from 0 to 1, and other integers than `u16` from 0 to 255.
pub fn write(tensor: &Tensor, format: ImageFormat, out: &mut (impl Write + Seek)) -> Outcome<()> {
    let (height, width, channels) = match tensor.shape()[..] {
        [height, width] => (height, width, 1),
        [height, width, channels @ 1..=4] => (height, width, channels),
        _ => return Err(format!("an image is height × width, with up to 4 channels, not {:?}", tensor.shape()).into()),
    };
    let pixels = match tensor.dtype() {
        DType::U16 => tensor.clone(),
        dtype if dtype.is_float() || dtype == DType::Bool => {
            Tensor::from_vec(tensor.values().map(|value| (255.0 * value).round() as u8).collect(), tensor.shape())?
        }
        _ => tensor.convert(DType::U8)?,
    };
    let colour = COLOURS[pixels.dtype().size() - 1][channels - 1];
    Ok(image::write_buffer_with_format(out, pixels.bytes(), width as u32, height as u32, colour, format)?)
}
