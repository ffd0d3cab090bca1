//! A result as a heat map or an image, with its scale and the values under the pointer.

use super::output::Shown;
use super::widgets::{all, block, host, live, paragraph, span};
use super::zoom::Zoom;
use crate::bridge::{self, Canvas, callback};
use crate::state::{effect, part};
use leptos::prelude::*;
use squall_runner::output::{Output, grouped, show};
use squall_runner::picture::{self, Block, Cell, Colour, Grid, Painter, Window};
use std::ops::Range;

/// In CSS pixels.
const TALLEST: f64 = 480.0;
/// A picture that would be narrower or lower than this is stretched.
const THINNEST: f64 = 120.0;

#[derive(Clone, Copy, PartialEq)]
struct Size {
    width: f64,
    height: f64,
}

fn size_for(window: &Window, room: f64) -> Size {
    let [rows, columns] = [window.rows.len(), window.columns.len()].map(|length| length as f64);
    let scale = (room / columns).min(TALLEST / rows);
    Size { width: (scale * columns).max(THINNEST).floor(), height: (scale * rows).max(THINNEST).floor() }
}

/// The browser must not shrink the picture, since it would drop pixels.
fn block_for(window: &Window, Size { width, height }: Size) -> Block {
    Block { rows: window.rows.len().div_ceil(height as usize), columns: window.columns.len().div_ceil(width as usize) }
}

pub fn view(shown: Shown, first: &Output, is_heat_map: bool) -> AnyView {
    let Some(grid) = Grid::of(first.array.0.shape()) else { return ().into_any() };
    let zoom = Zoom::new(shown, grid.whole(), |settings| &mut settings.picture);
    let room = RwSignal::new(THINNEST);
    let size = part(move || size_for(&zoom.window.read(), room.get()));
    let in_pixel = move || block_for(&zoom.window.read(), size.get());
    let pointed = RwSignal::new(None::<Cell>);
    let cell_at = move |pixel: Vec<usize>| {
        let &[row, column] = &pixel[..] else { return None };
        let output = shown.output.get()?;
        Some(Painter::new(&output, is_heat_map)?.cell_at(&zoom.window.read(), in_pixel(), Cell { row, column }))
    };
    let label = format!("{} of {}", if is_heat_map { "Heat map" } else { "Image" }, first.name);
    let create = move |parent: &web_sys::HtmlDivElement| {
        let on_point = callback(move |pixel| pointed.set(untrack(|| cell_at(pixel))));
        let on_click =
            callback(move |pixel| untrack(|| cell_at(pixel)).into_iter().for_each(|cell| zoom.closer_to(cell)));
        bridge::create_canvas(parent, &label, callback(move |width: f64| room.set(width)), on_point, on_click)
    };
    let (element, canvas) = host("picture", create, Canvas::destroy);
    effect(move || {
        let (canvas, output) = canvas.get().zip(shown.output.get())?;
        let picture = Painter::new(&output, is_heat_map)?.paint(&zoom.window.read(), in_pixel());
        canvas.paint(&picture.rgba, picture.width, size.get().width, size.get().height);
        Some(())
    });
    let value = move || {
        let output = shown.output.get()?;
        let cell = pointed.get().unwrap_or_else(|| zoom.window.read().middle());
        let values: Vec<_> = (0..grid.channels).map(|channel| output.text(grid.index(cell, channel))).collect();
        Some(span("hint value", format!("Row {}, column {}: {}", cell.row, cell.column, values.join(", "))))
    };
    all([
        zoom.frame(element),
        live(move || shown.output.get().and_then(|output| Some(scale(&output, &Painter::new(&output, is_heat_map)?)))),
        block("tools", [live(value), zoom.buttons()]),
        live(move || paragraph("hint", extent(&zoom.window.read(), in_pixel()))),
    ])
}

fn css([red, green, blue]: Colour) -> String {
    format!("rgb({red} {green} {blue})")
}

fn swatch(class: &'static str, background: String) -> AnyView {
    view! { <i class=class style:background=background></i> }.into_any()
}

/// The colours of what is not finite, if there is any.
pub fn special_colours(output: &Output) -> AnyView {
    let colours = [
        (output.nans, picture::NAN, "NaN"),
        (output.infinities, picture::INFINITY, "+∞"),
        (output.infinities, picture::NEGATIVE_INFINITY, "−∞"),
    ];
    let present = colours.into_iter().filter(|(count, ..)| *count > 0);
    all(present.map(|(_, colour, name)| all([swatch("", css(colour)), span("", name)])))
}

fn scale(output: &Output, painter: &Painter) -> AnyView {
    let stops: Vec<_> = painter.palette.iter().step_by(51).copied().map(css).collect();
    let end = |side: usize| {
        // Only the tensor has all the digits of a long integer.
        let extreme = output.extremes.map(|own| own[side]).filter(|index| output.value(*index) == painter.scale[side]);
        span("", extreme.map_or_else(|| show(painter.scale[side], output.array.0.dtype()), |index| output.text(index)))
    };
    let [low, high] = [0, 1].map(end);
    let ramp = all([low, swatch("ramp", format!("linear-gradient(to right, {})", stops.join(", "))), high]);
    block("scale", output.extremes.map(|_| ramp).into_iter().chain([special_colours(output)]))
}

fn extent(Window { rows, columns }: &Window, in_pixel: Block) -> String {
    let span = |range: &Range<usize>| format!("{} to {}", grouped(range.start), grouped(range.end - 1));
    let reduction = match in_pixel {
        Block { rows: 1, columns: 1 } => String::new(),
        Block { rows, columns } => format!(
            " A pixel stands for {rows} × {columns} cells, and shows the one furthest from the mean. Click to zoom in."
        ),
    };
    format!("Rows {}, columns {}.{reduction}", span(rows), span(columns))
}
