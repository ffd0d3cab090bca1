//! Moving about in a picture or along a line, by pointer or by keyboard.

use super::output::Shown;
use super::widgets::{all, button};
use crate::state::part;
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use squall_runner::picture::{Cell, Window};
use squall_runner::settings::OutputSettings;

const STEP: f64 = 4.0;

#[derive(Clone, Copy)]
pub struct Zoom {
    shown: Shown,
    whole: StoredValue<Window>,
    setting: fn(&mut OutputSettings) -> &mut Option<Window>,
    pub window: Memo<Window>,
}

impl Zoom {
    pub fn new(shown: Shown, whole: Window, setting: fn(&mut OutputSettings) -> &mut Option<Window>) -> Self {
        let whole = StoredValue::new(whole);
        let window = part(move || {
            let set = setting(&mut shown.settings.get()).take();
            set.filter(|window| window.is_inside(&whole.read_value())).unwrap_or(whole.get_value())
        });
        Self { shown, whole, setting, window }
    }

    /// A factor below 1 zooms in.
    pub fn scale(self, factor: f64, around: Cell) {
        let window = self.window.read_untracked().scaled(factor, around, &self.whole.read_value());
        self.shown.arrange(|settings| *(self.setting)(settings) = Some(window));
    }

    pub fn closer_to(self, cell: Cell) {
        self.scale(1.0 / STEP, cell);
    }

    fn on_key(self, event: KeyboardEvent) {
        let window = self.window.get_untracked();
        let Cell { row, column } = window.middle();
        let [down, across] = [window.rows.len(), window.columns.len()].map(|length| length.div_ceil(8));
        match event.key().as_str() {
            _ if event.ctrl_key() || event.meta_key() || event.alt_key() => return,
            "+" | "=" => self.closer_to(window.middle()),
            "-" => self.scale(STEP, window.middle()),
            "ArrowLeft" => self.scale(1.0, Cell { row, column: column.saturating_sub(across) }),
            "ArrowRight" => self.scale(1.0, Cell { row, column: column + across }),
            "ArrowUp" => self.scale(1.0, Cell { row: row.saturating_sub(down), column }),
            "ArrowDown" => self.scale(1.0, Cell { row: row + down, column }),
            _ => return,
        }
        event.prevent_default();
    }

    pub fn buttons(self) -> AnyView {
        let is_zoomed = move || *self.window.read() != *self.whole.read_value();
        let by = move |factor| move || self.scale(factor, self.window.get().middle());
        all([
            button("Zoom in").does(by(1.0 / STEP)),
            button("Zoom out").enabled(is_zoomed).does(by(STEP)),
            button("Show all").enabled(is_zoomed).does(by(f64::INFINITY)),
        ])
    }

    /// It takes the keys.
    pub fn frame(self, content: AnyView) -> AnyView {
        let label = "Plus and minus zoom, and the arrow keys move";
        view! { <div class="zoom" role="group" tabindex="0" aria-label=label title=label on:keydown=move |event| self.on_key(event)>{content}</div> }
            .into_any()
    }
}
