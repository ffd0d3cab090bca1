//! Keeps an analysis of the source fresh, with one question at a time to the compiling worker.

use super::{Baselines, Desk, part};
use crate::bridge::{self, Channel, callback};
use crate::protocol::{Reply, Request, decode};
use leptos::prelude::*;
use squall_runner::analysis::{Analysis, Compiled, Language, Question};
use squall_runner::arguments::Parameter;
use squall_runner::document::Document;
use squall_runner::problem::{Problem, Remark};
use squall_runner::settings::Tab;
use squall_runner::sources::Sources;

/// An edit does not wait for a compilation that has taken this long already.
const STUCK_MILLISECONDS: f64 = 5000.0;
/// A browser optimises code only once it has run often, which would take the first thirty keystrokes. So newly opened
/// work is compiled that often while the worker is idle, unless an edit would have to wait long behind that.
const REHEARSALS: u32 = 30;
const LONGEST_REHEARSAL_MILLISECONDS: f64 = 1000.0;

#[derive(Clone, Copy)]
pub struct Compiler {
    pub problems: RwSignal<Vec<Problem>>,
    /// The last that had no errors, so that the page does not jump while someone types.
    pub compiled: RwSignal<Option<Compiled>>,
    pub parameters: Memo<Vec<Parameter>>,
    pub notes: RwSignal<Vec<Remark>>,
    pub has_errors: Memo<bool>,
    /// Whether all of these are about the document as it is now.
    pub is_fresh: Memo<bool>,
    pub baselines: Baselines,
    /// JSON, for the editor.
    pub glossary: RwSignal<Option<String>>,
    question: Memo<Question>,
    answered: RwSignal<Option<Question>>,
    /// With the time.
    asked: StoredValue<Option<(Question, f64)>>,
    rehearsals_left: StoredValue<u32>,
    channel: StoredValue<Option<Channel>, LocalStorage>,
}

impl Compiler {
    pub fn new(desk: Desk) -> Self {
        let problems = RwSignal::new(Vec::<Problem>::new());
        let answered = RwSignal::new(None);
        let baselines = Baselines::new(desk);
        let compiled = RwSignal::new(None::<Compiled>);
        let question = part(move || {
            let Document { work, settings, .. } = &*desk.document.read();
            let shown = if let Tab::Code(language) = settings.tab { Some(language) } else { None };
            let earlier = shown.filter(|_| settings.shows_diff).and_then(|_| baselines.before_edit());
            Question {
                sources: work.sources.clone(),
                entry: work.entry.clone(),
                language: shown.unwrap_or(Language::Wgsl),
                open_file: desk.open_file(),
                earlier: earlier.map(|baseline| baseline.sources),
            }
        });
        let compiler = Self {
            problems,
            compiled,
            parameters: part(move || compiled.read().iter().flat_map(|compiled| compiled.parameters.clone()).collect()),
            has_errors: part(move || problems.read().iter().any(|problem| !problem.is_warning)),
            notes: RwSignal::default(),
            is_fresh: part(move || answered.read().as_ref() == Some(&*question.read())),
            baselines,
            glossary: RwSignal::new(None),
            question,
            answered,
            asked: StoredValue::new(None),
            rehearsals_left: StoredValue::new(REHEARSALS),
            channel: StoredValue::new_local(None),
        };
        let on_reply = callback(move |reply: Vec<u8>| match decode(&reply) {
            Ok(Reply::Analysis(analysis)) => compiler.receive(analysis),
            Ok(Reply::Notes(notes)) => {
                compiler.notes.set(notes);
                compiler.rehearse();
            }
            Ok(Reply::Rehearsed) => compiler.rehearse(),
            Ok(Reply::Glossary(json)) => compiler.glossary.set(Some(json)),
            _ => {}
        });
        let on_crash = callback(move |cause: String| {
            let problem = Problem::plain(format!("The compiler failed on this source: {cause}"));
            compiler.receive(Analysis { problems: vec![problem], compiled: None });
        });
        compiler.channel.set_value(Some(bridge::create_channel("worker.js", on_reply, on_crash)));
        super::on_change(move || desk.openings.track(), move || compiler.forget());
        super::on_change(move || question.with(|_| ()), move || compiler.ask());
        compiler.ask();
        compiler
    }

    /// Those that the problems and the notes are about.
    pub fn sources(self) -> Sources {
        self.answered.read_untracked().as_ref().map(|question| question.sources.clone()).unwrap_or_default()
    }

    fn forget(self) {
        self.problems.set(Vec::new());
        self.compiled.set(None);
        self.answered.set(None);
        self.notes.set(Vec::new());
        self.rehearsals_left.set_value(REHEARSALS);
        self.ask();
    }

    pub fn ask(self) {
        let (now, Some(channel)) = (js_sys::Date::now(), self.channel.get_value()) else { return };
        match self.asked.with_value(|asked| asked.as_ref().map(|(_, time)| now - time)) {
            Some(waited) if waited < STUCK_MILLISECONDS => return,
            Some(_) => channel.stop(),
            None => {}
        }
        channel.send(&Request::Analyse(self.question.get_untracked()));
        self.asked.set_value(Some((self.question.get_untracked(), now)));
        if self.glossary.read_untracked().is_none() {
            channel.send(&Request::Glossary);
        }
    }

    fn rehearse(self) {
        if let (Some(left), None) = (self.rehearsals_left.get_value().checked_sub(1), &*self.asked.read_value()) {
            self.rehearsals_left.set_value(left);
            let request = Request::Rehearse(self.question.get_untracked());
            self.channel.read_value().iter().for_each(|channel| channel.send(&request));
        }
    }

    /// An answer about an older text would mark the wrong places, so it is dropped.
    fn receive(self, analysis: Analysis) {
        let asked = self.asked.write_value().take();
        if asked.as_ref().is_some_and(|(_, time)| js_sys::Date::now() - time > LONGEST_REHEARSAL_MILLISECONDS) {
            self.rehearsals_left.set_value(0);
        }
        if asked.is_none_or(|(question, _)| question != *self.question.read_untracked()) {
            return self.ask();
        }
        self.problems.set(analysis.problems);
        self.answered.set(Some(self.question.get_untracked()));
        if let Some(compiled) = &analysis.compiled {
            self.baselines.note_entry(&compiled.entry);
            self.compiled.set(analysis.compiled);
            self.channel.read_value().iter().for_each(|channel| channel.send(&Request::Notes));
        }
    }
}
