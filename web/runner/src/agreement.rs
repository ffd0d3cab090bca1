//! Whether two devices gave the same results.

use crate::diagnosis::Cause;
use crate::offer::Offer;
use crate::wire::Named;
use serde::{Deserialize, Serialize};
use squall::Tolerance;

/// A device with its results.
#[derive(Clone)]
pub struct Finished {
    pub device: Offer,
    pub results: Vec<Named>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agreement {
    /// The label of the device compared with.
    pub with: String,
    pub agrees: bool,
    /// The worst element of each result that is not identical.
    pub worst: Vec<String>,
    /// Of a disagreement, once it has been looked for.
    pub cause: Option<Cause>,
}

pub fn agreement(expected: &Finished, found: &Finished) -> Agreement {
    let mut identity = Tolerance::default();
    identity.relative = Some(0.0);
    identity.absolute = Some(0.0);
    let mut agreement = Agreement { with: expected.device.label.clone(), agrees: true, worst: Vec::new(), cause: None };
    for (Named { name, array: expected }, Named { array: found, .. }) in expected.results.iter().zip(&found.results) {
        if expected.0.bytes() == found.0.bytes() {
            continue;
        }
        if let Some(difference) = Tolerance::default().compare(&expected.0, &found.0) {
            agreement.agrees = false;
            agreement.worst.push(format!("{name}: {difference}."));
        } else if let Some(worst) = identity.compare(&expected.0, &found.0) {
            let squall::Difference { index, found, expected, .. } = worst;
            agreement
                .worst
                .push(format!("{name}: the worst element, at index {index}, is {found} against {expected}."));
        }
    }
    agreement
}
