//! All that the page knows. The views only show it, and call its methods.

mod compiler;
mod data;
mod desk;
mod runs;
mod storage;

pub use compiler::Compiler;
pub use data::Data;
pub use desk::{Desk, Origin};
pub use runs::{Activity, Progress, Runs, Stamp};
pub use storage::Storage;

use crate::bridge::{self, Editor};
use crate::protocol::Sizes;
use leptos::prelude::*;
use squall_runner::analysis::Language;
use squall_runner::job::{Job, Offer};

#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Results,
    Sweep,
    Graph,
    Code(Language),
    Operators,
}

/// One line for what has no other place, until it is dismissed.
pub type Notice = RwSignal<Option<String>>;

/// A line of the source, and whether it was pointed at there or through its code.
#[derive(Clone, Copy, PartialEq)]
pub struct Pointed {
    pub line: usize,
    pub in_source: bool,
}

#[derive(Clone, Copy)]
pub struct Page {
    pub desk: Desk,
    pub compiler: Compiler,
    pub data: Data,
    pub runs: Runs,
    pub notice: Notice,
    pub tab: RwSignal<Tab>,
    pub pointed: RwSignal<Option<Pointed>>,
    pub editor: RwSignal<Option<Editor>, LocalStorage>,
}

impl Page {
    pub fn new() -> Self {
        let notice = RwSignal::new(None);
        let tab = RwSignal::new(Tab::Results);
        let runs = Runs::new(notice);
        let desk = Desk::new(notice);
        let compiler = Compiler::new(desk, tab);
        let data = Data::new(desk, notice);
        let page = Self {
            desk,
            compiler,
            data,
            runs,
            notice,
            tab,
            pointed: RwSignal::new(None),
            editor: RwSignal::new_local(None),
        };
        Effect::watch(move || desk.opened.track(), move |_, _, _| _ = (runs.clear(), data.reset()), false);
        let arguments = Memo::new(move |_| (desk.work.read().inputs.clone(), data.version.get()));
        Effect::watch(move || arguments.get(), move |_, _, _| runs.update_arguments(page.job(), page.stamp()), false);
        page
    }

    pub fn job(self) -> Job {
        let work = self.desk.work.get_untracked();
        Job { source: work.source, entry: work.entry, expressions: work.inputs, arrays: self.data.arrays(), size: None }
    }

    /// What a run would depend on now.
    pub fn stamp(self) -> Stamp {
        let work = self.desk.work.get();
        Stamp { source: work.source, entry: work.entry, inputs: work.inputs, data: self.data.version.get() }
    }

    pub fn with_editor(self, act: impl FnOnce(&Editor)) {
        self.editor.get_untracked().as_ref().map(act);
    }

    pub fn point(self, line: usize, in_source: bool) {
        if self.pointed.get_untracked() != Some(Pointed { line, in_source }) {
            self.pointed.set(Some(Pointed { line, in_source }));
        }
    }

    /// The ticked devices, if a run can start on them. Otherwise the notice says why not.
    fn devices(self, suits: impl Fn(&Offer) -> bool, lacking: &str) -> Option<Vec<Offer>> {
        let ticked = self.desk.work.read_untracked().devices.clone();
        let mut devices = self.runs.offers.get_untracked();
        devices.retain(|device| !device.is_missing && ticked.contains(&device.key()) && suits(device));
        devices.sort_by_key(Offer::is_checker);
        let obstacle = self
            .data
            .obstacle(&self.compiler.parameters.read_untracked())
            .or(devices.is_empty().then(|| lacking.into()));
        self.notice.set(obstacle.clone());
        (obstacle.is_none() && self.runs.activity.get_untracked() == Activity::Idle).then_some(devices)
    }

    pub fn run(self) {
        if let Some(devices) = self.devices(|_| true, "Tick a device first.") {
            self.runs.run(self.job(), devices, untrack(|| self.stamp()));
            if self.tab.get_untracked() != Tab::Graph {
                self.tab.set(Tab::Results);
            }
        }
    }

    pub fn sweep(self, sizes: Sizes) {
        if let Some(devices) = self.devices(|device| !device.is_checker(), "Tick a device that is timed first.") {
            self.runs.sweep(self.job(), devices, sizes, untrack(|| self.stamp()));
        }
    }

    /// On a real GPU if one is ticked.
    pub fn play(self) {
        let devices =
            self.devices(|device| !device.is_native, "Playing needs one of the browser's own devices; tick one.");
        if let Some(device) = devices.and_then(|devices| devices.into_iter().min_by_key(|device| !device.is_real_gpu()))
        {
            self.runs.play(self.job(), device, untrack(|| self.stamp()));
            self.tab.set(Tab::Results);
        }
    }

    pub fn share(self) {
        let fragment = match self.desk.work.read_untracked().to_fragment() {
            Ok(fragment) => fragment,
            Err(error) => return self.notice.set(Some(format!("No link can be made: {error}."))),
        };
        storage::set_address(Some(&fragment));
        let lacking = if self.data.arrays().is_empty() { "" } else { " It does not hold your data files." };
        wasm_bindgen_futures::spawn_local(async move {
            let is_copied = bridge::copy(&window().location().href().unwrap_or_default()).await.is_ok();
            let place = if is_copied { "on the clipboard and in the address bar" } else { "in the address bar" };
            self.notice.set(Some(format!("The link is {place}.{lacking}")));
        });
    }
}
