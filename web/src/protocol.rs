//! The messages between the page and its workers.

use serde::{Deserialize, Serialize};
use squall_runner::agreement::Agreement;
use squall_runner::analysis::{Analysis, Question};
use squall_runner::job::Job;
use squall_runner::measured::Measured;
use squall_runner::offer::Offer;
use squall_runner::output::Output;
use squall_runner::problem::{Problem, Remark};
use squall_runner::settings::Sizes;
use squall_runner::simulation::State;
use squall_runner::speed::Point;
use std::sync::Arc;

/// The browser's own devices, with their labels.
pub const DEVICES: [(&str, &str); 3] = [("cpu", "CPU"), ("webgpu", "WebGPU"), ("reference", "Reference")];

#[derive(Serialize, Deserialize)]
pub enum Request {
    Analyse(Question),
    Notes,
    /// An analysis that only warms the compiler up.
    Rehearse(Question),
    Glossary,
    Offers {
        token: Option<String>,
    },
    Run(Contest),
    Sweep(Contest, Sizes),
    /// Starts playing, or takes up new arguments, and then gives a frame.
    Play {
        job: Job,
        device: Offer,
        from: State,
    },
    Frame,
}

#[derive(Serialize, Deserialize)]
pub struct Contest {
    pub job: Job,
    pub devices: Vec<Offer>,
    pub token: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Analysis(Analysis),
    Notes(Vec<Remark>),
    Rehearsed,
    /// JSON, for the editor.
    Glossary(String),
    Offers(Vec<Offer>),
    Notice(String),
    /// What is being done now.
    Status(String),
    /// It replaces an earlier one of its device.
    Row(Box<Row>),
    Point(Point),
    Disagreement(Disagreement),
    Results(Results),
    /// The state lacks the arrays that are among the results.
    Frame(Results, State),
    /// The new arguments cannot be used, so playing goes on with the old ones.
    Refused(Problem),
    Failed(Problem, Occasion),
    Done,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    pub device: Offer,
    /// Without its results and prints.
    pub measured: Measured,
    /// With the first device that finished.
    pub agreement: Option<Agreement>,
}

/// A device's first in a sweep.
#[derive(Clone, Serialize, Deserialize)]
pub struct Disagreement {
    pub device: String,
    pub size: usize,
    pub agreement: Agreement,
}

/// Where something failed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Occasion {
    /// Its label.
    pub device: Option<String>,
    pub size: Option<usize>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Results {
    pub device: String,
    pub outputs: Vec<Arc<Output>>,
    pub prints: Vec<Remark>,
}

pub fn decode<T: for<'b> Deserialize<'b>>(bytes: &[u8]) -> Result<T, Problem> {
    squall_runner::wire::decode(bytes)
        .map_err(|error| Problem::plain(format!("A message could not be read ({error}). Reload the page.")))
}
