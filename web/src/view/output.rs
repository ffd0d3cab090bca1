//! What a kernel computed and printed.

use super::widgets::{all, anew, block, button, link, live, span};
use super::{picture, plot, remarks, table};
use crate::state::{Page, part};
use leptos::prelude::*;
use squall_runner::output::{Output, describe, grouped, position};
use squall_runner::picture::{Cell, Grid, Painter};
use squall_runner::settings::{Look, OutputSettings};
use squall_runner::wire::{Files, Named};
use std::sync::Arc;

/// One result, from frame to frame, and how it is shown.
#[derive(Clone, Copy)]
pub struct Shown {
    page: Page,
    /// `None` only while its view is on the way out.
    pub output: Signal<Option<Arc<Output>>>,
    pub settings: Memo<OutputSettings>,
}

impl Shown {
    pub fn arrange(self, change: impl FnOnce(&mut OutputSettings)) {
        let mut own = self.settings.get_untracked();
        change(&mut own);
        if let Some(output) = self.output.get_untracked() {
            self.page.desk.arrange(|settings| _ = settings.outputs.insert(output.name.clone(), own));
        }
    }
}

pub fn view(page: Page) -> AnyView {
    let results = page.runs.results;
    let heading = move || {
        let frame = page.runs.frame_number.get().map(|frame| format!(", frame {frame}"));
        results.read().as_ref().map(|results| format!("Results from {}{}", results.device, frame.unwrap_or_default()))
    };
    let prints =
        part(move || results.read().as_ref().map(|results| results.prints.clone()).filter(|prints| !prints.is_empty()));
    let outputs = move || results.read().as_ref().map(|results| results.outputs.clone()).unwrap_or_default();
    // A new frame of the same shape is drawn in place.
    let key = |output: &Arc<Output>| format!("{} {}", output.name, describe(&output.array.0));
    let show = move |first: Arc<Output>| {
        let shown_key = key(&first);
        let name = first.name.clone();
        let shape = first.array.0.shape().to_vec();
        let settings = part(move || match page.desk.document.read().settings.outputs.get(&name) {
            Some(own) if own.shape == shape => own.clone(),
            other => {
                OutputSettings { look: other.and_then(|own| own.look), shape: shape.clone(), ..Default::default() }
            }
        });
        let output = Signal::derive(move || outputs().into_iter().find(|output| key(output) == shown_key));
        section(&first, Shown { page, output, settings })
    };
    view! {
        <h2 hidden=move || results.read().is_none()>{heading}</h2>
        {live(move || prints.get().map(|prints| remarks::prints(page, prints)))}
        <For each=outputs key=key children=show />
    }
    .into_any()
}

fn figure(title: &'static str, value: String, rest: AnyView) -> AnyView {
    view! { <div><dt>{title}</dt><dd>{value}{rest}</dd></div> }.into_any()
}

/// Brings one number into the middle of every look.
fn go_to(shown: Shown, output: &Output, index: usize) {
    const IN_SIGHT: f64 = 32.0;
    let row = index / output.columns();
    shown.arrange(|settings| {
        let whole = plot::whole_line(output);
        settings.table_row = row;
        settings.line = Some(whole.scaled(IN_SIGHT / output.rows() as f64, Cell { row: 0, column: row }, &whole));
        settings.picture = Grid::of(output.array.0.shape()).map(|grid| {
            grid.whole().scaled(IN_SIGHT / grid.height.max(grid.width) as f64, grid.cell_of(index), &grid.whole())
        });
    })
}

fn summary(shown: Shown, output: Arc<Output>) -> AnyView {
    let tensor = &output.array.0;
    if tensor.len() == 1 {
        return figure("value", output.text(0), ().into_any());
    }
    let extreme = |(title, index): (&'static str, usize)| {
        let own = output.clone();
        let place = link(format!("at {}", position(tensor.shape(), index))).does(move || go_to(shown, &own, index));
        figure(title, output.text(index) + " ", place)
    };
    let extremes =
        output.extremes.into_iter().flat_map(|extremes| ["min", "max"].into_iter().zip(extremes)).map(extreme);
    let counts = [("NaN", output.nans), ("infinite", output.infinities)].into_iter().filter(|(_, count)| *count > 0);
    let plain = counts.map(|(title, count)| (title, grouped(count))).chain([("sum", output.sum.clone())]);
    all(extremes.chain(plain.map(|(title, value)| figure(title, value, ().into_any()))))
}

fn usual_look(page: Page, output: &Output, grid: Option<Grid>) -> Look {
    let has_photograph = page.data.files.read_untracked().iter().any(|file| file.is_image());
    match grid {
        None => Look::Table,
        Some(grid) if output.array.0.shape().len() < 2 || output.columns() > 1 || grid.height == 1 => Look::Table,
        Some(grid) if grid.channels > 1 || has_photograph || output.array.0.dtype() == squall::DType::U8 => Look::Image,
        Some(_) => Look::HeatMap,
    }
}

fn section(first: &Output, shown: Shown) -> AnyView {
    let page = shown.page;
    let name = first.name.clone();
    let tensor = &first.array.0;
    let grid = Grid::of(tensor.shape());
    let looks = [
        (Look::Table, "Table", true),
        (Look::Line, "Line", true),
        (Look::Histogram, "Histogram", true),
        (Look::HeatMap, "Heat map", grid.is_some_and(|grid| grid.channels == 1)),
        (Look::Image, "Image", grid.is_some()),
    ];
    let looks: Vec<_> = looks.into_iter().filter(|(.., suits)| *suits && tensor.len() > 1).collect();
    let usual = usual_look(page, first, grid);
    let offered: Vec<_> = looks.iter().map(|(look, ..)| *look).collect();
    let look = part(move || shown.settings.read().look.filter(|look| offered.contains(look)).unwrap_or(usual));
    let choice = |(offered, title, _): (Look, &str, bool)| {
        button(title).pressed(move || look.get() == offered).does(move || shown.arrange(|own| own.look = Some(offered)))
    };
    let download = move |ending: &'static str| {
        link(format!("↓ .{ending}")).label(format!("Download .{ending}")).does(move || {
            let Some(output) = shown.output.get() else { return };
            let name = format!("{}.{ending}", output.name);
            let painter = (ending == "png").then(|| Painter::new(&output, look.get() == Look::HeatMap)).flatten();
            match painter.map_or(Ok(output.array.0.clone()), |painter| painter.for_file()) {
                Ok(tensor) => page.formats.download(name.clone(), Files::Encode(Named::new(&name, tensor))),
                Err(error) => page.notice.set(Some(error.to_string())),
            }
        })
    };
    let is_picture = move || matches!(look.get(), Look::HeatMap | Look::Image);
    let tools = [
        block("looks", looks.into_iter().map(choice)),
        download("npy"),
        download("csv"),
        live(move || is_picture().then(|| download("png"))),
    ];
    let has_body = tensor.len() > 1;
    let body = move || {
        let look = look.get();
        let output = shown.output.get_untracked().filter(|_| has_body)?;
        Some(anew(untrack(|| match look {
            Look::Table => table::view(shown, &output),
            Look::Line => plot::line(shown, &output),
            Look::Histogram => plot::histogram(shown, &output),
            Look::HeatMap | Look::Image => picture::view(shown, &output, look == Look::HeatMap),
        })))
    };
    view! {
        <section class="tensor" aria-label=name.clone()>
            <h3><code>{name.clone()}</code>" "{span("type", describe(tensor))}</h3>
            <dl>{live(move || shown.output.get().map(|output| summary(shown, output)))}</dl>
            {block("tools", tools)}
            {live(body)}
        </section>
    }
    .into_any()
}
