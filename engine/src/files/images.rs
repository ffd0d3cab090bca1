//! PNG and JPEG.

use super::Outcome;
use crate::tensor::{DType, Tensor};
use image::{
    ColorType, DynamicImage, ImageBuffer, ImageDecoder, ImageFormat, ImageReader, Luma, Pixel, Primitive, Rgb,
};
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
    // The decoder would fill in what a JPEG lacks.
    if reader.format() == Some(ImageFormat::Jpeg) && !has_jpeg_end(contents) {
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
    let is_deep = image.color().bytes_per_pixel() > image.color().channel_count();
    let image: DynamicImage = match (part, is_deep) {
        (None, _) => image,
        (Some("grey" | "gray"), false) => grey(&image.into_rgb8()).into(),
        (Some("grey" | "gray"), true) => grey(&image.into_rgb16()).into(),
        (Some("rgb"), false) => image.into_rgb8().into(),
        (Some("rgb"), true) => image.into_rgb16().into(),
        (Some("rgba"), false) => image.into_rgba8().into(),
        (Some("rgba"), true) => image.into_rgba16().into(),
        (Some(other), _) => {
            return Err(format!("an image converts to `grey`, `rgb` or `rgba`, not to `{other}`").into());
        }
    };
    let shape = [image.height(), image.width(), image.color().channel_count().into()].map(|length| length as usize);
    let dtype = if is_deep { DType::U16 } else { DType::U8 };
    Ok(Tensor::from_bytes(dtype, &shape[..if shape[2] == 1 { 2 } else { 3 }], image.as_bytes())?)
}

/// A thumbnail inside a segment has an end of its own, and a phone may append a film, so the segments are walked.
fn has_jpeg_end(contents: &[u8]) -> bool {
    let mut position = 0;
    while let Some(skipped) = contents.iter().skip(position).position(|byte| *byte == 0xff) {
        position += skipped + 1;
        match contents[position..] {
            [0xd9, ..] => return true,
            // These have no segment: an escaped byte, a restart, the start, and padding.
            [0x00 | 0x01 | 0xd0..=0xd8 | 0xff, ..] => {}
            [_, high, low, ..] => position += 1 + usize::from(u16::from_be_bytes([high, low])),
            _ => break,
        }
    }
    false
}

/// With the weights of BT.601 in 16 bits, as Pillow has them. The `image` crate's are those of BT.709.
fn grey<T: Primitive + Into<u64>>(image: &ImageBuffer<Rgb<T>, Vec<T>>) -> ImageBuffer<Luma<T>, Vec<T>>
where
    Rgb<T>: Pixel<Subpixel = T>,
{
    ImageBuffer::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue] = image.get_pixel(x, y).0.map(Into::<u64>::into);
        let weighted = (19_595 * red + 38_470 * green + 7_471 * blue + (1 << 15)) >> 16;
        Luma([T::from(weighted).unwrap_or(T::DEFAULT_MAX_VALUE)])
    })
}

/// As `u8` or `u16`. Numbers are saved on the scale that they are read on, so that a copy is the same image.
fn pixels(tensor: &Tensor) -> Outcome<Tensor> {
    let scaled = |factor: f64| {
        Tensor::from_vec(tensor.values().map(|value| (factor * value).round() as u8).collect(), tensor.shape())
    };
    match tensor.dtype() {
        DType::U8 | DType::U16 => return Ok(tensor.clone()),
        DType::Bool => return Ok(scaled(255.0)?),
        _ => {}
    }
    let greatest = tensor.values().filter(|value| value.is_finite()).fold(0.0, f64::max);
    let is_whole = !tensor.dtype().is_float() || tensor.values().all(|value| value.fract() == 0.0 && value >= 0.0);
    Ok(match greatest {
        _ if is_whole => tensor.convert(if greatest > 255.0 { DType::U16 } else { DType::U8 })?,
        // No image that was read has such fractions, and on that scale they would all be black.
        ..2.0 => scaled(255.0)?,
        ..512.0 => scaled(1.0)?,
        _ => return Err(format!("white is 255, and it has {greatest}; scale it, or round it for 16 bits").into()),
    })
}

pub fn write(tensor: &Tensor, format: ImageFormat, out: &mut (impl Write + Seek)) -> Outcome<()> {
    let (height, width, channels) = match tensor.shape()[..] {
        [height, width] => (height, width, 1),
        [height, width, channels @ 1..=4] => (height, width, channels),
        _ => return Err(format!("an image is height × width, with up to 4 channels, not {:?}", tensor.shape()).into()),
    };
    let pixels = pixels(tensor)?;
    let colour = COLOURS[pixels.dtype().size() - 1][channels - 1];
    Ok(image::write_buffer_with_format(out, pixels.bytes(), width as u32, height as u32, colour, format)?)
}
