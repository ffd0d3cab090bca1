//! An array's numbers, of which only those in sight are in the page.

use super::outputs::Shown;
use leptos::prelude::*;
use squall::Tensor;
use squall_runner::digest::columns;

const ROWS_IN_SIGHT: usize = 10;
/// As the style sheet has it.
const ROW_HEIGHT: usize = 24;
/// Browsers cap an element's height. Past this, scrolling moves through the rows faster.
const LONGEST_SCROLL: usize = 4_000_000;

/// Of the row's first number, along each axis that is not laid out in columns.
fn index(tensor: &Tensor, row: usize) -> String {
    let axes = if columns(tensor) > 1 { &tensor.shape()[..1] } else { &tensor.shape()[..] };
    let along = |axis: usize| (row / axes[axis + 1..].iter().product::<usize>() % axes[axis]).to_string();
    (0..axes.len()).map(along).collect::<Vec<_>>().join(", ")
}

pub fn view(shown: Shown) -> AnyView {
    let Some((width, count)) = shown.get().map(|output| (columns(&output.array.0), output.array.0.len())) else {
        return ().into_any();
    };
    let rows = count / width;
    let first = RwSignal::new(0);
    let host = NodeRef::<leptos::html::Div>::new();
    let in_sight = rows.min(ROWS_IN_SIGHT);
    let out_of_sight = rows.saturating_sub(ROWS_IN_SIGHT);
    let reach = out_of_sight.saturating_mul(ROW_HEIGHT).min(LONGEST_SCROLL);
    let top_of = move |row: usize| (row as f64 / out_of_sight as f64 * reach as f64).round() as i32;
    let on_scroll = move |_| {
        // Several rows may share a position, and one that was asked for by number must stay.
        if let Some(top) = host
            .get_untracked()
            .map(|host| host.scroll_top())
            .filter(|top| (top - top_of(first.get_untracked())).abs() > 1)
        {
            let fraction = if top as usize + 2 >= reach { 1.0 } else { f64::from(top) / reach as f64 };
            first.set((fraction * out_of_sight as f64).round() as usize);
        }
    };
    let go_to = move |event| {
        first.set((event_target::<web_sys::HtmlInputElement>(&event).value_as_number() as usize).min(out_of_sight));
        if let Some(host) = host.get_untracked() {
            host.set_scroll_top(top_of(first.get_untracked()))
        }
    };
    let body = move || {
        let output = shown.get()?;
        let row = |row| {
            let cells = (0..width).map(|column| view! { <td>{output.array.0.format(row * width + column)}</td> });
            view! { <tr><th scope="row">{index(&output.array.0, row)}</th>{cells.collect_view()}</tr> }
        };
        Some((first.get()..first.get() + in_sight).map(row).collect_view())
    };
    view! {
        <div class="numbers" tabindex="0" role="group" aria-label="Numbers" node_ref=host on:scroll=on_scroll style:max-height=format!("{}px", in_sight * ROW_HEIGHT)>
            <table><tbody>{body}</tbody></table>
            <div style:height=format!("{reach}px")></div>
        </div>
        {(out_of_sight > 0).then(|| view! { <label class="jump">"Go to row"<input type="number" min="0" max=rows - 1 on:input=go_to /></label> })}
    }
    .into_any()
}
