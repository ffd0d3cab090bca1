//! The running worker: the devices that it offers, what it is doing, and what it has found.

use super::{Notice, Progress, storage};
use crate::bridge::{self, Channel, callback};
use crate::protocol::{Contest, DEVICES, Disagreement, Occasion, Reply, Request, Results, Row, decode};
use leptos::prelude::*;
use squall_runner::document::Work;
use squall_runner::job::Job;
use squall_runner::offer::Offer;
use squall_runner::problem::Problem;
use squall_runner::settings::Sizes;
use squall_runner::simulation::State;
use squall_runner::speed::Point;
use squall_runner::wire::Named;

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Idle,
    Running,
    Sweeping,
    Playing,
}

struct Play {
    job: Job,
    entry: String,
    device: Offer,
    arguments: Arguments,
}

/// How far the job's arguments have got. Until a frame shows that they were taken up, they hold what they came from.
enum Arguments {
    Unsent(Work),
    Sent(Work),
    Answered,
}

#[derive(Clone, Copy)]
pub struct Runs {
    pub offers: RwSignal<Vec<Offer>>,
    pub activity: RwSignal<Activity>,
    pub run: Progress,
    pub rows: RwSignal<Vec<Row>>,
    pub results: RwSignal<Option<Results>>,
    /// That of the results, if they were played.
    pub frame_number: RwSignal<Option<u64>>,
    /// It outlives the worker, so that a simulation can be resumed.
    pub last_frame: RwSignal<Option<State>>,
    /// Why what is playing has not taken up its new arguments.
    pub refusal: RwSignal<Option<String>>,
    pub sweep: Progress,
    /// What the sweep varied, as in `x.len()`.
    pub swept: RwSignal<String>,
    pub points: RwSignal<Vec<Point>>,
    pub disagreements: RwSignal<Vec<Disagreement>>,
    play: StoredValue<Option<Play>>,
    token: StoredValue<Option<String>>,
    channel: StoredValue<Option<Channel>, LocalStorage>,
    notice: Notice,
}

impl Runs {
    pub fn new(notice: Notice) -> Self {
        let expected =
            DEVICES.map(|(name, label)| Offer { name: name.into(), label: label.into(), ..Offer::default() });
        let runs = Self {
            offers: RwSignal::new(expected.into()),
            activity: RwSignal::new(Activity::Idle),
            run: Progress::default(),
            rows: RwSignal::default(),
            results: RwSignal::default(),
            frame_number: RwSignal::default(),
            last_frame: RwSignal::default(),
            refusal: RwSignal::default(),
            sweep: Progress::default(),
            swept: RwSignal::default(),
            points: RwSignal::default(),
            disagreements: RwSignal::default(),
            play: StoredValue::new(None),
            token: StoredValue::new(storage::token()),
            channel: StoredValue::new_local(None),
            notice,
        };
        let unreadable = |problem| Reply::Failed(problem, Occasion::default());
        let on_reply = callback(move |reply: Vec<u8>| runs.receive(decode(&reply).unwrap_or_else(unreadable)));
        let on_crash = callback(move |cause: String| {
            runs.progress().fail(Problem::plain(format!("The worker failed: {cause}")), Occasion::default());
            runs.finish("");
        });
        runs.channel.set_value(Some(bridge::create_channel("worker.js", on_reply, on_crash)));
        runs.send(&Request::Offers { token: runs.token.get_value() });
        runs
    }

    fn send(self, request: &Request) {
        self.channel.read_value().iter().for_each(|channel| channel.send(request));
    }

    fn progress(self) -> Progress {
        if self.activity.get_untracked() == Activity::Sweeping { self.sweep } else { self.run }
    }

    fn receive(self, reply: Reply) {
        match reply {
            Reply::Offers(offers) => {
                offers.into_iter().for_each(|offer| put(&mut self.offers.write(), offer, Offer::key))
            }
            Reply::Notice(text) => self.notice.set(Some(text)),
            Reply::Status(text) => self.progress().status.set(text),
            Reply::Row(row) => put(&mut self.rows.write(), *row, |row| row.device.key()),
            Reply::Point(point) => self.points.write().push(point),
            Reply::Disagreement(disagreement) => self.disagreements.write().push(disagreement),
            Reply::Results(results) => self.results.set(Some(results)),
            Reply::Frame(results, state) => self.show_frame(state, results),
            Reply::Refused(problem) => {
                self.take_answered();
                self.refusal.set(Some(problem.message));
            }
            Reply::Failed(problem, occasion) => self.progress().fail(problem, occasion),
            Reply::Done => self.finish(""),
            Reply::Analysis(_) | Reply::Notes(_) | Reply::Rehearsed | Reply::Glossary(_) => {}
        }
    }

    fn finish(self, status: &str) {
        self.progress().status.set(status.into());
        self.activity.set(Activity::Idle);
        self.refusal.set(None);
        self.play.set_value(None);
    }

    pub fn stop(self) {
        if self.activity.get_untracked() != Activity::Idle {
            self.channel.read_value().iter().for_each(Channel::stop);
            self.finish("Stopped.");
            self.send(&Request::Offers { token: self.token.get_value() });
        }
    }

    fn reset_run(self, work: Option<Work>) {
        self.run.begin(work);
        self.rows.set(Vec::new());
        self.results.set(None);
        self.frame_number.set(None);
    }

    fn reset_sweep(self, work: Option<Work>) {
        self.sweep.begin(work);
        self.points.set(Vec::new());
        self.disagreements.set(Vec::new());
    }

    pub fn clear(self) {
        self.stop();
        self.reset_run(None);
        self.reset_sweep(None);
        self.last_frame.set(None);
    }

    pub fn run(self, job: Job, devices: Vec<Offer>, work: Work) {
        self.reset_run(Some(work));
        self.activity.set(Activity::Running);
        self.send(&Request::Run(Contest { job, devices, token: self.token.get_value() }));
    }

    pub fn sweep(self, job: Job, devices: Vec<Offer>, sizes: Sizes, swept: String, work: Work) {
        self.reset_sweep(Some(work));
        self.swept.set(swept);
        self.activity.set(Activity::Sweeping);
        self.send(&Request::Sweep(Contest { job, devices, token: self.token.get_value() }, sizes));
    }

    /// From the last frame, if there is one.
    pub fn play(self, job: Job, entry: String, device: Offer, work: Work) {
        self.reset_run(Some(work.clone()));
        self.activity.set(Activity::Playing);
        self.play.set_value(Some(Play { job, entry, device, arguments: Arguments::Unsent(work) }));
        self.next_frame();
    }

    /// The fields are those of this entry, and no other may take them up.
    pub fn stop_playing_all_but(self, entry: &str) {
        if self.play.with_value(|play| play.as_ref().is_some_and(|play| play.entry != entry)) {
            self.stop();
        }
    }

    /// What is playing takes up these arguments, but keeps its source, which may be half edited.
    pub fn change_arguments(self, Job { expressions, arrays, exact, .. }: Job, work: Work) {
        if let Some(play) = &mut *self.play.write_value() {
            play.job = Job { expressions, arrays, exact, ..std::mem::take(&mut play.job) };
            let sources = play.job.sources.clone();
            let entry = play.job.entry.clone();
            play.arguments = Arguments::Unsent(Work { sources, entry, ..work });
        }
    }

    /// What the arguments came from, if the worker has just answered them.
    fn take_answered(self) -> Option<Work> {
        let mut play = self.play.write_value();
        let arguments = &mut play.as_mut()?.arguments;
        let Arguments::Sent(work) = arguments else { return None };
        let work = std::mem::take(work);
        *arguments = Arguments::Answered;
        Some(work)
    }

    fn show_frame(self, mut state: State, results: Results) {
        let number = state.frames;
        state.results.extend(results.outputs.iter().map(|output| Named::new(&output.name, output.array.0.clone())));
        self.last_frame.set(Some(state));
        self.frame_number.set(Some(number));
        self.results.set(Some(results));
        if let Some(work) = self.take_answered() {
            self.run.work.set(Some(work));
            self.refusal.set(None);
        }
        request_animation_frame(move || {
            // Otherwise this call is left over from a play that was stopped.
            if self.frame_number.get_untracked() == Some(number) {
                self.next_frame()
            }
        });
    }

    fn next_frame(self) {
        let Some(play) = &mut *self.play.write_value() else { return };
        let Arguments::Unsent(work) = &mut play.arguments else { return self.send(&Request::Frame) };
        play.arguments = Arguments::Sent(std::mem::take(work));
        let from = self.last_frame.get_untracked().unwrap_or_default();
        self.send(&Request::Play { job: play.job.clone(), device: play.device.clone(), from });
    }
}

/// In the place of the one with its key, or else at the end.
fn put<T>(items: &mut Vec<T>, item: T, key: fn(&T) -> String) {
    match items.iter_mut().find(|other| key(other) == key(&item)) {
        Some(other) => *other = item,
        None => items.push(item),
    }
}
