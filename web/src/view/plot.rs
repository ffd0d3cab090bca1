//! Plots, drawn by `ts/plot.ts`.

use super::output::Shown;
use super::picture::special_colours;
use super::widgets::{all, block, host, live, span};
use super::zoom::Zoom;
use crate::bridge::{self, Plot, callback, json};
use crate::state::effect;
use leptos::prelude::*;
use serde::Serialize;
use squall_runner::line::rows_to_plot;
use squall_runner::output::{Output, grouped};
use squall_runner::picture::{self, Cell, Colour, Window};

#[derive(Serialize)]
pub enum Kind {
    Lines,
    Bars,
    LogLog,
}

#[derive(Serialize)]
pub struct Figure {
    pub kind: Kind,
    pub x_label: String,
    pub y_label: &'static str,
    pub x: Vec<f64>,
    pub series: Vec<Series>,
    pub marks: Vec<Mark>,
}

#[derive(Serialize)]
pub struct Series {
    pub label: String,
    /// One that is not finite leaves a gap.
    pub values: Vec<f64>,
    /// The same values, as the legend shows them.
    pub texts: Vec<String>,
    pub is_dashed: bool,
}

#[derive(Serialize)]
pub enum Mark {
    /// An upright line.
    Rule { x: f64, text: String },
    /// A short one, at the top or at the bottom.
    Tick { x: f64, colour: Colour, is_low: bool },
}

/// `on_zoom` is given the two ends of a stretch of `x` that was dragged over.
pub fn view(
    label: String,
    figure: impl Fn() -> Option<Figure> + 'static,
    on_zoom: impl Fn(Vec<f64>) + 'static,
) -> AnyView {
    let on_zoom = callback(on_zoom);
    let (element, plot) = host("plot", move |parent| bridge::create_plot(parent, &label, on_zoom), Plot::destroy);
    effect(move || plot.get().zip(figure()).map(|(plot, figure)| plot.draw(&json(&figure))));
    element
}

/// A line is a window of one row, whose columns are the result's rows.
pub fn whole_line(output: &Output) -> Window {
    Window { rows: 0..1, columns: 0..output.rows() }
}

pub fn line(shown: Shown, first: &Output) -> AnyView {
    let zoom = Zoom::new(shown, whole_line(first), |settings| &mut settings.line);
    let figure = move || shown.output.get().map(|output| line_figure(&output, &zoom.window.read()));
    let on_zoom = move |ends: Vec<f64>| {
        let in_sight = zoom.window.read_untracked().columns.len() as f64;
        zoom.scale((ends[1] - ends[0]) / in_sight, Cell { row: 0, column: ends[0].midpoint(ends[1]).round() as usize })
    };
    let extent = move || {
        let rows = zoom.window.get().columns;
        span("hint", format!("Indices {} to {}. Drag to zoom in.", grouped(rows.start), grouped(rows.end - 1)))
    };
    all([
        zoom.frame(view(format!("Line plot of {}", first.name), figure, on_zoom)),
        live(move || shown.output.get().map(|output| block("scale", [special_colours(&output)]))),
        block("tools", [live(extent), zoom.buttons()]),
    ])
}

fn line_figure(output: &Output, window: &Window) -> Figure {
    let rows = rows_to_plot(output, window.columns.clone());
    let columns = output.columns();
    let series = |column| Series {
        label: if columns == 1 { output.name.clone() } else { format!("[{column}]") },
        values: rows.iter().map(|row| output.value(row * columns + column)).collect(),
        texts: rows.iter().map(|row| output.text(row * columns + column)).collect(),
        is_dashed: false,
    };
    let series: Vec<_> = (0..columns).map(series).collect();
    let x: Vec<_> = rows.iter().map(|row| *row as f64).collect();
    let tick = |(x, value): (&f64, &f64)| {
        let colour = picture::special_colour(&[*value])?;
        Some(Mark::Tick { x: *x, colour, is_low: *value < 0.0 })
    };
    let marks = series.iter().flat_map(|series| x.iter().zip(&series.values)).filter_map(tick).collect();
    let is_flattened = columns == 1 && output.array.0.shape().len() > 1;
    let x_label = if is_flattened { "row-major index" } else { "index" }.into();
    Figure { kind: Kind::Lines, x_label, y_label: "value", x, series, marks }
}

pub fn histogram(shown: Shown, first: &Output) -> AnyView {
    let figure = move || {
        let output = shown.output.get()?;
        let bins = output.histogram();
        let values = bins.iter().map(|bin| f64::from(bin.count)).collect();
        let texts = bins.iter().map(|bin| grouped(bin.count as usize)).collect();
        let series = vec![Series { label: "count".into(), values, texts, is_dashed: false }];
        let x = bins.iter().map(|bin| bin.middle).collect();
        Some(Figure { kind: Kind::Bars, x_label: output.name.clone(), y_label: "count", x, series, marks: Vec::new() })
    };
    let left_out = move || {
        let count = shown.output.get().map(|output| output.nans + output.infinities).filter(|count| *count > 0)?;
        Some(span("hint bad", format!("Not counted here: {} that are NaN or infinite.", grouped(count))))
    };
    all([view(format!("Histogram of {}", first.name), figure, |_| {}), live(left_out)])
}
