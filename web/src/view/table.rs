//! An array's numbers, of which only those in sight are in the page.

use super::output::Shown;
use super::widgets::{Field, all, cell, live};
use crate::state::{effect, part};
use leptos::ev::{KeyboardEvent, WheelEvent};
use leptos::prelude::*;
use squall_runner::output::{Output, position};

const ROWS_IN_SIGHT: usize = 10;
/// As the style sheet has it.
const ROW_HEIGHT: usize = 24;
/// Browsers cap an element's height. Past this, a pixel of the scroll bar stands for more than a pixel of the rows.
const LONGEST_SCROLL: usize = 4_000_000;

/// The row at an index such as `3, 5`, in which the last axes may be left out.
fn row_at(axes: &[usize], text: &str) -> Option<usize> {
    let parts = text.split([',', ' ']).filter(|part| !part.is_empty());
    // With one axis, commas can only part the thousands.
    let parts = if axes.len() == 1 { vec![parts.collect()] } else { parts.map(String::from).collect::<Vec<_>>() };
    let mut row = 0;
    for (axis, length) in axes.iter().enumerate() {
        row = row * length + parts.get(axis).map_or(Ok(0), |part| part.parse::<usize>()).ok()?.min(length - 1);
    }
    Some(row)
}

pub fn view(shown: Shown, first_frame: &Output) -> AnyView {
    let width = first_frame.columns();
    let shape = first_frame.array.0.shape();
    let axes = StoredValue::new(shape[..if width > 1 { 1 } else { shape.len() }].to_vec());
    let in_sight = first_frame.rows().min(ROWS_IN_SIGHT);
    let out_of_sight = first_frame.rows() - in_sight;
    let first = part(move || shown.settings.read().table_row.min(out_of_sight));
    let go_to = move |row: usize| shown.arrange(|settings| settings.table_row = row.min(out_of_sight));
    let step = move |rows: isize| go_to(first.get_untracked().saturating_add_signed(rows));

    let host = NodeRef::<leptos::html::Div>::new();
    let reach = out_of_sight.saturating_mul(ROW_HEIGHT).min(LONGEST_SCROLL);
    let row_for = move |top: i32| match top as usize + 2 >= reach {
        true => out_of_sight,
        false => (f64::from(top) / reach as f64 * out_of_sight as f64).round() as usize,
    };
    let top_for = move |row: usize| (row as f64 / out_of_sight as f64 * reach as f64).round() as i32;
    effect(move || {
        let host = host.get()?;
        (row_for(host.scroll_top()) != first.get()).then(|| host.set_scroll_top(top_for(first.get())))
    });
    let on_scroll = move |_| {
        // Several rows may share a position, and one that was asked for must stay.
        let top = host.get_untracked().map(|host| host.scroll_top());
        top.filter(|top| (top - top_for(first.get_untracked())).abs() > 1).map(row_for).map(go_to);
    };
    let on_key = move |event: KeyboardEvent| {
        match event.key().as_str() {
            "ArrowDown" => step(1),
            "ArrowUp" => step(-1),
            "PageDown" => step(ROWS_IN_SIGHT as isize),
            "PageUp" => step(-(ROWS_IN_SIGHT as isize)),
            "Home" => go_to(0),
            "End" => go_to(out_of_sight),
            _ => return,
        }
        event.prevent_default();
    };
    let on_wheel = move |event: WheelEvent| {
        let rows = event.delta_y() / ROW_HEIGHT as f64;
        let is_at_end = first.get_untracked() == if rows > 0.0 { out_of_sight } else { 0 };
        if reach == LONGEST_SCROLL && rows != 0.0 && !is_at_end {
            event.prevent_default();
            step(rows.abs().ceil().copysign(rows) as isize);
        }
    };
    let body = move || {
        let output = shown.output.get()?;
        let row = |row| {
            let cells = all((0..width).map(|column| cell("", output.text(row * width + column))));
            view! { <tr><th scope="row">{position(&axes.read_value(), row)}</th>{cells}</tr> }.into_any()
        };
        Some(all((first.get()..first.get() + in_sight).map(row)))
    };
    let jump = Field {
        id: format!("row-{}", first_frame.name),
        class: "jump",
        label: "Go to row".into(),
        placeholder: if axes.read_value().len() > 1 { "Go to row, column" } else { "Go to row" }.into(),
        text: Box::new(String::new),
        on_key: Box::new(move |text| _ = row_at(&axes.read_value(), &text).map(go_to)),
        on_finish: Box::new(|| ()),
    };
    view! {
        <div
            class="numbers"
            tabindex="0"
            role="group"
            aria-label="Numbers"
            node_ref=host
            on:scroll=on_scroll
            on:keydown=on_key
            on:wheel=on_wheel
            style:max-height=format!("{}px", in_sight * ROW_HEIGHT)
        >
            <table><tbody>{live(body)}</tbody></table>
            <div style:height=format!("{reach}px")></div>
        </div>
        {all((out_of_sight > 0).then(|| jump.view()))}
    }
    .into_any()
}
