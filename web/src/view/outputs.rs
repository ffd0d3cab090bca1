//! What a kernel computed and printed.

use super::plot::{self, Figure, Kind, Series};
use super::{grouped, part, remarks, table};
use crate::state::Page;
use leptos::prelude::*;
use squall::{DType, Tensor};
use squall_runner::digest::{self, Output, Picture};
use std::sync::Arc;
use wasm_bindgen::{Clamped, JsCast, JsValue};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageData};

/// `None` only while its view is on the way out.
pub type Shown = Signal<Option<Arc<Output>>>;

#[derive(Clone, Copy, PartialEq)]
enum Look {
    Table,
    Line,
    Histogram,
    HeatMap,
    Image,
}

pub fn describe(tensor: &Tensor) -> String {
    tensor
        .shape()
        .iter()
        .map(|length| grouped(*length))
        .chain([tensor.dtype().to_string()])
        .collect::<Vec<_>>()
        .join(" × ")
}

pub fn view(page: Page) -> AnyView {
    let results = page.runs.results;
    let heading = move || {
        let frame = Some(page.runs.frames.get()).filter(|frame| *frame > 0).map(|frame| format!(", frame {frame}"));
        results.read().as_ref().map(|results| format!("Results from {}{}", results.device, frame.unwrap_or_default()))
    };
    let prints =
        part(move || results.read().as_ref().map(|results| results.prints.clone()).filter(|prints| !prints.is_empty()));
    let outputs = move || results.read().as_ref().map(|results| results.outputs.clone()).unwrap_or_default();
    // A new frame of the same shape is drawn in place, so the look chosen for it stays.
    let key = |output: &Arc<Output>| (output.name.clone(), describe(&output.array.0));
    let show = move |first: Arc<Output>| {
        let shown_key = key(&first);
        output(page, &first, Signal::derive(move || outputs().into_iter().find(|output| key(output) == shown_key)))
    };
    view! {
        <h2 hidden=move || results.read().is_none()>{heading}</h2>
        {move || prints.get().map(|prints| remarks::prints(page, prints))}
        <For each=outputs key=key children=show />
    }
    .into_any()
}

fn number(value: f64, dtype: DType) -> String {
    match dtype {
        DType::F64 => format!("{value:?}"),
        _ if dtype.is_float() => format!("{:?}", value as f32),
        _ => value.to_string(),
    }
}

fn summary(output: &Output) -> AnyView {
    let tensor = &output.array.0;
    let dtype = output.array.0.dtype();
    let ends =
        output.range.into_iter().flat_map(|range| ["min", "max"].into_iter().zip(range.map(|end| number(end, dtype))));
    let not_finite = (output.not_finite > 0).then(|| ("NaN or infinite", grouped(output.not_finite)));
    let figures: Vec<_> = match tensor.len() {
        1 => vec![("value", tensor.format(0).unwrap_or_default())],
        _ => ends.chain(not_finite).chain([("sum", number(output.sum, dtype))]).collect(),
    };
    figures
        .into_iter()
        .map(|(title, value)| view! { <div><dt>{title}</dt><dd>{value}</dd></div> })
        .collect_view()
        .into_any()
}

fn output(page: Page, first: &Output, shown: Shown) -> AnyView {
    let name = first.name.clone();
    let tensor = &first.array.0;
    let channels = first.picture.as_ref().map(|picture| picture.channels);
    let looks = [
        (Look::Table, "Table", true),
        (Look::Line, "Line", true),
        (Look::Histogram, "Histogram", true),
        (Look::HeatMap, "Heat map", channels == Some(1)),
        (Look::Image, "Image", channels.is_some()),
    ];
    let look = RwSignal::new(match channels {
        _ if tensor.shape().len() < 2 || digest::columns(tensor) > 1 => Look::Table,
        Some(1) if tensor.dtype() != DType::U8 => Look::HeatMap,
        Some(_) => Look::Image,
        None => Look::Table,
    });
    let choice = move |(offered, title, _)| view! { <button aria-pressed=move || (look.get() == offered).to_string() on:click=move |_| look.set(offered)>{title}</button> };
    let endings =
        [("npy", true), ("csv", tensor.shape().len() < 3), ("png", channels.is_some() && tensor.shape().len() > 1)];
    let download = move |(ending, _)| {
        let save = move |_| {
            _ = shown
                .get_untracked()
                .map(|output| page.data.download(format!("{}.{ending}", output.name), output.array.clone()))
        };
        view! { <button class="link" aria-label=format!("Download .{ending}") on:click=save>{format!("↓ .{ending}")}</button> }
    };
    let label = name.clone();
    let body = move || {
        let look = look.get();
        let label = label.clone();
        untrack(|| match look {
            Look::Table => table::view(shown),
            Look::Line => plot::view(format!("Line plot of {label}"), move || shown.get().map(|output| line(&output))),
            Look::Histogram => {
                plot::view(format!("Histogram of {label}"), move || shown.get().map(|output| histogram(&output)))
            }
            Look::HeatMap | Look::Image => picture(label, shown, look == Look::HeatMap),
        })
    };
    let details = (tensor.len() > 1).then(|| {
        view! {
            <div class="tools">
                <div class="looks" role="group" aria-label="Show as">{looks.into_iter().filter(|look| look.2).map(choice).collect_view()}</div>
                {endings.into_iter().filter(|ending| ending.1).map(download).collect_view()}
            </div>
            {body}
        }
    });
    view! {
        <section class="tensor" aria-label=name.clone()>
            <h3><code>{name.clone()}</code>" "<span class="type">{describe(tensor)}</span></h3>
            <dl>{move || shown.get().map(|output| summary(&output))}</dl>
            {details}
        </section>
    }
    .into_any()
}

fn line(Output { name, line, .. }: &Output) -> Figure {
    let label = |column| if line.columns.len() == 1 { name.clone() } else { format!("[{column}]") };
    let series = line.columns.iter().enumerate().map(|(column, values)| Series {
        label: label(column),
        values: values.clone(),
        is_dashed: false,
    });
    Figure {
        kind: Kind::Lines,
        x_label: "index".into(),
        y_label: "value",
        x: line.rows.clone(),
        series: series.collect(),
        marks: Vec::new(),
    }
}

fn histogram(output: &Output) -> Figure {
    let (x, values) = output.histogram.iter().map(|(middle, count)| (*middle, f64::from(*count))).unzip();
    let series = vec![Series { label: "count".into(), values, is_dashed: false }];
    Figure { kind: Kind::Bars, x_label: output.name.clone(), y_label: "count", x, series, marks: Vec::new() }
}

fn viridis(level: usize) -> colorous::Color {
    colorous::VIRIDIS.eval_rational(level, 256)
}

fn paint(canvas: &HtmlCanvasElement, picture: &Picture, is_heat_map: bool) -> Result<(), JsValue> {
    let palette: [_; 256] =
        std::array::from_fn(|level| if is_heat_map { viridis(level).as_array() } else { [level as u8; 3] });
    let mut pixels = vec![u8::MAX; 4 * picture.width * picture.height];
    for (pixel, levels) in pixels.chunks_exact_mut(4).zip(picture.levels.chunks_exact(picture.channels)) {
        let colour = if let [level] = levels { &palette[usize::from(*level)] } else { levels };
        pixel[..colour.len()].copy_from_slice(colour);
    }
    canvas.set_width(picture.width as u32);
    canvas.set_height(picture.height as u32);
    let context: CanvasRenderingContext2d = canvas.get_context("2d")?.ok_or(JsValue::NULL)?.unchecked_into();
    context.put_image_data(&ImageData::new_with_u8_clamped_array(Clamped(&pixels), picture.width as u32)?, 0.0, 0.0)
}

fn picture(name: String, shown: Shown, is_heat_map: bool) -> AnyView {
    let canvas = NodeRef::<leptos::html::Canvas>::new();
    Effect::new(move |_| {
        let (canvas, output) = canvas.get().zip(shown.get())?;
        paint(&canvas, output.picture.as_ref()?, is_heat_map).ok()
    });
    let colours = (0..=5).map(|stop| format!("#{:x}", viridis(51 * stop))).collect::<Vec<_>>().join(", ");
    let ramp = format!("linear-gradient(to right, {})", if is_heat_map { &colours } else { "black, white" });
    let caption = move || {
        let output = shown.get()?;
        let picture = output.picture.as_ref()?;
        let [low, high] = output.range?.map(|end| number(end, output.array.0.dtype()));
        let scale = (picture.channels == 1).then(|| view! { {low}<i style:background=ramp.clone()></i>{high} });
        Some(view! { {scale}{(picture.step > 1).then(|| format!(" (one row and column in {})", picture.step))} })
    };
    let label = format!("{} of {name}", if is_heat_map { "Heat map" } else { "Image" });
    view! { <figure class="picture"><canvas role="img" aria-label=label node_ref=canvas></canvas><figcaption>{caption}</figcaption></figure> }.into_any()
}
