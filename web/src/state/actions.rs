//! What the user asks for. It waits until the compiler has caught up and the files are read, so it uses what is shown.

use super::{Activity, Page, effect, on_change, storage};
use crate::bridge;
use leptos::prelude::*;
use squall_runner::arguments::{self, Obstacle};
use squall_runner::job::Job;
use squall_runner::offer::Offer;
use squall_runner::settings::{Sizes, Tab};
use squall_runner::wire::Files;

#[derive(Clone, PartialEq)]
pub enum Action {
    Run,
    Sweep(Sizes),
    Play,
    /// Plays on from the last frame.
    Resume,
    /// Gives what is playing the arguments as they are now.
    TakeUpArguments,
    Export,
}

impl Action {
    fn needs_the_worker(&self) -> bool {
        !matches!(self, Self::TakeUpArguments | Self::Export)
    }
}

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("Mend the errors in the source first.")]
    Errors,
    #[error(transparent)]
    Arguments(#[from] Obstacle),
    #[error("{0}")]
    NoDevice(&'static str),
}

pub fn listen(page: Page) {
    effect(move || {
        if !page.wanted.read().is_empty() && page.awaited().is_none() {
            let actions = std::mem::take(&mut *page.wanted.write());
            untrack(|| actions.into_iter().for_each(|action| page.carry_out(action)));
        }
    });
    let drop_refusal = move || _ = page.notice.write().take_if(|notice| *notice == Refusal::Errors.to_string());
    on_change(move || _ = page.compiler.has_errors.get(), drop_refusal);
    // A file's part is taken up once it has been typed whole.
    on_change(move || page.vault.ids.with(|_| ()), move || page.ask_for(Action::TakeUpArguments));
    effect(move || {
        page.compiler.compiled.read().as_ref().map(|compiled| page.runs.stop_playing_all_but(&compiled.entry))
    });
}

impl Page {
    pub fn is_busy(self) -> bool {
        self.runs.activity.get() != Activity::Idle || self.wanted.read().iter().any(Action::needs_the_worker)
    }

    /// What an action would have to wait for.
    pub fn awaited(self) -> Option<String> {
        match self.data.unread().first() {
            _ if self.arrivals.are_pending() => Some("the files to be read".into()),
            Some(file) => Some(format!("{} to be read", file.name)),
            None => (!self.compiler.is_fresh.get()).then(|| "the compiler".into()),
        }
    }

    pub fn ask_for(self, action: Action) {
        let is_moot = match &action {
            Action::TakeUpArguments => self.runs.activity.get_untracked() != Activity::Playing,
            other => other.needs_the_worker() && untrack(|| self.is_busy()),
        };
        if !is_moot && !self.wanted.read_untracked().contains(&action) {
            self.wanted.write().push(action);
        }
    }

    pub fn stop(self) {
        self.wanted.write().retain(|action| !action.needs_the_worker());
        self.runs.stop();
    }

    fn carry_out(self, action: Action) {
        let is_during_play = action == Action::TakeUpArguments;
        match self.attempt(action) {
            Err(refusal) if is_during_play => self.runs.refusal.set(Some(refusal.to_string())),
            Err(refusal) => self.notice.set(Some(refusal.to_string())),
            Ok(()) => {}
        }
    }

    /// The ticked ones, with the slow checker last.
    fn devices(self, suits: fn(&Offer) -> bool, lacking: &'static str) -> Result<Vec<Offer>, Refusal> {
        let mut devices = self.runs.offers.get();
        devices.retain(|device| !device.is_missing && self.ticks.has(device) && suits(device));
        devices.sort_by_key(Offer::is_checker);
        if devices.is_empty() { Err(Refusal::NoDevice(lacking)) } else { Ok(devices) }
    }

    fn attempt(self, action: Action) -> Result<(), Refusal> {
        if self.compiler.has_errors.get() && action != Action::TakeUpArguments {
            return Err(Refusal::Errors);
        }
        let work = self.desk.document.read().work.clone();
        let parameters = self.compiler.parameters.get();
        let mut job: Job = arguments::job(&work, &parameters, &|file| self.data.read(file))?;
        match &action {
            Action::Run => self.runs.run(job, self.devices(|_| true, "Tick a device first.")?, work),
            Action::Sweep(sizes) => {
                let devices = self.devices(|device| !device.is_checker(), "Tick a device that is timed first.")?;
                let swept = parameters.iter().find(|own| own.name == sizes.parameter).map(|own| own.size_name());
                self.runs.sweep(job, devices, sizes.clone(), swept.unwrap_or_default(), work)
            }
            Action::Play | Action::Resume => {
                let lacking = "Playing needs one of the browser's own devices; tick one.";
                let mut devices = self.devices(|device| !device.is_native, lacking)?;
                if action == Action::Play {
                    self.runs.last_frame.set(None);
                }
                let best = devices.iter().position(Offer::is_real_gpu).unwrap_or(0);
                let entry = self.compiler.compiled.read().iter().map(|compiled| compiled.entry.as_str()).collect();
                self.runs.play(job, entry, devices.swap_remove(best), work)
            }
            Action::TakeUpArguments => {
                // The source that is playing may have other `#[input]`s than the fields show.
                for own in
                    parameters.into_iter().filter(|own| !own.default.is_empty() && !job.arrays.contains_key(&own.name))
                {
                    job.expressions.entry(own.name).or_insert(own.default);
                }
                self.runs.change_arguments(job, work)
            }
            Action::Export => self.formats.download("kernel.zip".into(), Files::Project(job)),
        }
        if action.needs_the_worker() {
            self.notice.set(None);
            self.compiler.baselines.note_run();
            if !matches!((&action, self.tab.get()), (Action::Sweep(_), _) | (Action::Run, Tab::Graph | Tab::Checks)) {
                self.desk.arrange(|settings| settings.tab = Tab::Results);
            }
            bridge::bring_into_sight(".output");
        }
        Ok(())
    }

    pub fn share(self) {
        let mut document = self.desk.document.get_untracked();
        document.devices = self.ticks.keys.get_untracked();
        let fragment = match document.to_fragment() {
            Ok(fragment) => fragment,
            Err(error) => return self.notice.set(Some(format!("No link can be made: {error}."))),
        };
        storage::set_address(Some(&fragment));
        let lacking =
            document.work.attachments().next().map_or("", |_| " It names your data files, but does not hold them.");
        let reach = match storage::is_on_this_machine() {
            true => {
                " It opens only on this machine. On another, put the address of that one's playground before the #."
            }
            false => "",
        };
        wasm_bindgen_futures::spawn_local(async move {
            let is_copied = bridge::copy(&window().location().href().unwrap_or_default()).await.is_ok();
            let place = if is_copied { "on the clipboard and in the address bar" } else { "in the address bar" };
            self.notice.set(Some(format!("The link is {place}.{lacking}{reach}")));
        });
    }
}
