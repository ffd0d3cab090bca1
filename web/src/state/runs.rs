//! The running worker: the devices that it offers, what it is doing, and what it has found.

use super::{Notice, storage};
use crate::bridge::{self, Channel, callback};
use crate::protocol::{Contest, DEVICES, Reply, Request, Results, Row, Sizes, decode};
use leptos::prelude::*;
use squall_runner::compare::Point;
use squall_runner::job::{Job, Offer};
use squall_runner::problem::Problem;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Idle,
    Running,
    Sweeping,
    Playing,
}

/// What figures were made from, to tell when they are out of date.
#[derive(Clone, PartialEq)]
pub struct Stamp {
    pub source: String,
    pub entry: Option<String>,
    pub inputs: BTreeMap<String, String>,
    pub data: u32,
}

/// How a run or a sweep is going.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// `None` before the first.
    pub stamp: RwSignal<Option<Stamp>>,
    pub status: RwSignal<String>,
    pub failures: RwSignal<Vec<Problem>>,
}

impl Progress {
    fn begin(self, stamp: Option<Stamp>) {
        self.stamp.set(stamp);
        self.status.set(String::new());
        self.failures.set(Vec::new());
    }

    /// Two devices may name different iterations for one fault.
    fn fail(self, problem: Problem) {
        let repeats = |other: &Problem| *other == problem || (other.place.is_some() && other.place == problem.place);
        if !self.failures.read_untracked().iter().any(repeats) {
            self.failures.write().push(problem);
        }
    }
}

#[derive(Clone)]
struct Play {
    job: Job,
    device: Offer,
    has_new_arguments: bool,
}

#[derive(Clone, Copy)]
pub struct Runs {
    pub offers: RwSignal<Vec<Offer>>,
    pub activity: RwSignal<Activity>,
    pub run: Progress,
    pub rows: RwSignal<Vec<Row>>,
    pub results: RwSignal<Option<Results>>,
    /// How many have been played.
    pub frames: RwSignal<u64>,
    pub sweep: Progress,
    pub swept: RwSignal<String>,
    pub points: RwSignal<Vec<Point>>,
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
            frames: RwSignal::default(),
            sweep: Progress::default(),
            swept: RwSignal::default(),
            points: RwSignal::default(),
            play: StoredValue::new(None),
            token: StoredValue::new(storage::token()),
            channel: StoredValue::new_local(None),
            notice,
        };
        let on_reply = callback(move |reply: Vec<u8>| runs.receive(decode(&reply).unwrap_or_else(Reply::Failed)));
        let on_crash = callback(move |cause: String| {
            runs.progress().fail(Problem::plain(format!("The worker failed: {cause}")));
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
            Reply::Offers(offers) => self.offers.update(|known| {
                for offer in offers {
                    match known.iter_mut().find(|other| other.key() == offer.key()) {
                        Some(other) => *other = offer,
                        None => known.push(offer),
                    }
                }
            }),
            Reply::Notice(text) => self.notice.set(Some(text)),
            Reply::Status(text) => self.progress().status.set(text),
            Reply::Row(row) => {
                row.measured.failure.iter().for_each(|problem| self.run.fail(problem.clone()));
                self.rows.write().push(*row);
            }
            Reply::Point(point) => self.points.write().push(point),
            Reply::Results(results) => {
                self.results.set(Some(results));
                if self.activity.get_untracked() == Activity::Playing {
                    *self.frames.write() += 1;
                    request_animation_frame(move || self.next_frame());
                }
            }
            Reply::Failed(problem) => self.progress().fail(problem),
            Reply::Done => self.finish(""),
            Reply::Analysis(_) | Reply::Notes(_) | Reply::Rehearsed | Reply::Glossary(_) => {}
        }
    }

    fn finish(self, status: &str) {
        self.progress().status.set(status.into());
        self.activity.set(Activity::Idle);
        self.play.set_value(None);
    }

    pub fn stop(self) {
        if self.activity.get_untracked() != Activity::Idle {
            self.channel.read_value().iter().for_each(Channel::stop);
            self.finish("Stopped.");
            self.send(&Request::Offers { token: self.token.get_value() });
        }
    }

    fn reset(self, stamp: Option<Stamp>) {
        self.run.begin(stamp);
        self.rows.set(Vec::new());
        self.results.set(None);
        self.frames.set(0);
    }

    pub fn clear(self) {
        self.stop();
        self.reset(None);
        self.sweep.begin(None);
        self.points.set(Vec::new());
    }

    pub fn run(self, job: Job, devices: Vec<Offer>, stamp: Stamp) {
        self.reset(Some(stamp));
        self.activity.set(Activity::Running);
        self.send(&Request::Run(Contest { job, devices, token: self.token.get_value() }));
    }

    pub fn sweep(self, job: Job, devices: Vec<Offer>, sizes: Sizes, stamp: Stamp) {
        self.sweep.begin(Some(stamp));
        self.swept.set(sizes.parameter.clone());
        self.points.set(Vec::new());
        self.activity.set(Activity::Sweeping);
        self.send(&Request::Sweep(Contest { job, devices, token: self.token.get_value() }, sizes));
    }

    pub fn play(self, job: Job, device: Offer, stamp: Stamp) {
        self.reset(Some(stamp));
        self.activity.set(Activity::Playing);
        self.run.status.set(format!("Playing on {}.", device.label));
        self.send(&Request::Play { job: job.clone(), device: device.clone(), afresh: true });
        self.play.set_value(Some(Play { job, device, has_new_arguments: false }));
    }

    /// What is playing takes up these arguments, but keeps its source, which may be half edited.
    pub fn update_arguments(self, Job { expressions, arrays, .. }: Job, Stamp { inputs, data, .. }: Stamp) {
        if let Some(play) = &mut *self.play.write_value() {
            play.job.expressions = expressions;
            play.job.arrays = arrays;
            play.has_new_arguments = true;
            self.run.stamp.update(|stamp| *stamp = stamp.take().map(|stamp| Stamp { inputs, data, ..stamp }));
        }
    }

    fn next_frame(self) {
        // With no frame yet, this call is left over from a play that was stopped.
        if let Some(play) = self.play.write_value().as_mut().filter(|_| self.frames.get_untracked() > 0) {
            self.send(&match std::mem::take(&mut play.has_new_arguments) {
                true => Request::Play { job: play.job.clone(), device: play.device.clone(), afresh: false },
                false => Request::Frame,
            });
        }
    }
}
