//! How a document is shown. These fields are part of [a stored format](crate::stored).

use crate::analysis::Language;
use crate::picture::Window;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub tab: Tab,
    /// The path of the module in the editor.
    pub module: Option<String>,
    pub shows_diff: bool,
    pub sweep: Option<Sizes>,
    /// By the result's name.
    pub outputs: BTreeMap<String, OutputSettings>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Tab {
    #[default]
    Results,
    Sweep,
    Graph,
    Checks,
    Code(Language),
    Operators,
}

/// Those of a sweep: an integer's values, or an array's lengths.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sizes {
    pub parameter: String,
    pub from: usize,
    pub to: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Look {
    Table,
    Line,
    Histogram,
    HeatMap,
    Image,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OutputSettings {
    pub look: Option<Look>,
    /// The rest holds only for a result of this shape.
    pub shape: Vec<usize>,
    pub table_row: usize,
    /// Its columns are the rows that a line plot shows.
    pub line: Option<Window>,
    pub picture: Option<Window>,
}
