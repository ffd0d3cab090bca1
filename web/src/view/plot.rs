//! Plots, drawn by `ts/plot.ts`.

use crate::bridge::{self, Plot, json};
use leptos::prelude::*;
use serde::Serialize;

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
    /// Upright lines, with their text.
    pub marks: Vec<(f64, String)>,
}

#[derive(Serialize)]
pub struct Series {
    pub label: String,
    /// NaN leaves a gap.
    pub values: Vec<f64>,
    pub is_dashed: bool,
}

pub fn view(label: String, figure: impl Fn() -> Option<Figure> + 'static) -> AnyView {
    let host = NodeRef::<leptos::html::Div>::new();
    let plot = RwSignal::new_local(None::<Plot>);
    host.on_load(move |host| plot.set(Some(bridge::create_plot(&host))));
    on_cleanup(move || _ = plot.try_get_untracked().flatten().map(|plot| plot.destroy()));
    Effect::new(move |_| plot.get().zip(figure()).map(|(plot, figure)| plot.draw(&json(&figure))));
    view! { <div class="plot" role="img" aria-label=label node_ref=host></div> }.into_any()
}
