//! What is true of a function, found without changing it. Passes, schedulers and the runtime ask here, and keep no
//! analysis of their own.
//!
//! | Question | Module |
//! |---|---|
//! | How was this value computed? | `definitions` |
//! | What follows from this condition? | `assumptions` |
//! | Can this value differ between iterations or lanes? | `uniformity` |
//! | If so, by a constant from one to the next? | `strides` |
//! | Or nearly always by a constant, away from edges? | `slopes` |
//! | Is this value plain arithmetic on those? | `formulas` |
//! | What is this integer, in terms of others? | `polynomial` |
//! | What does this loop count, and how far? | `induction` |
//! | Between which numbers does this integer lie? | `ranges` |
//! | Will 32 bits do for this integer of 64? | `widths` |
//! | Which checks cannot fail in this launch, and what can be narrowed? | `proofs` |
//! | Where does this access go, over the loops around it? | `accesses` |
//! | What ties this index to the loops and branches around it? | `placement` |
//! | Can these linear constraints all hold? | `constraints` |
//! | Can two iterations touch the same bytes? | `dependences` |
//! | Which serial loops could run in any order? | `independence` |
//! | Does this loop carry nothing but sums and the like? | `totals` |
//! | Which small arguments shape the loops and the indices? | `sizes` |
//! | Where might those of a parallel loop race, or update one element? | `hazards` |
//! | Does anything need this value or this store? | `liveness` |
//! | Which variables can share storage? | `lifetimes` |
//! | What does this kernel do to each buffer? | `footprint` |
//! | Which temporaries need never reach memory? | `temporaries` |

mod accesses;
mod assumptions;
mod constraints;
mod definitions;
mod dependences;
mod footprint;
mod formulas;
mod hazards;
mod independence;
mod induction;
mod interval;
mod lifetimes;
mod liveness;
mod phases;
mod placement;
mod polynomial;
mod proofs;
mod ranges;
mod sizes;
mod slopes;
mod strides;
mod temporaries;
mod totals;
mod uniformity;
mod widths;

pub use accesses::{Access, Axis, accesses};
pub use assumptions::{Assumptions, Fact};
pub use definitions::{Definition, Definitions};
pub use dependences::{Dependence, Dependences, Iterations};
pub use footprint::{Footprint, Usage};
pub use formulas::Formulas;
pub use hazards::{Hazard, hazards, hazards_among, reduction_into, shared_writes};
pub use independence::independent_loops;
pub use induction::{Counter, Induction, Inductions, Relation, Variable};
pub use interval::Interval;
pub use lifetimes::{Lifetimes, Slots};
pub use liveness::{Liveness, addressing_params, read_memories};
pub use polynomial::{BlockPlace, Polynomial, Polynomials, Symbol, Term};
pub use proofs::{Claim, Proofs, Prover, SmallSizes};
pub use ranges::{Known, Ranges};
pub use slopes::Slopes;
pub use strides::{LONGEST_STRIDE, Strides};
pub use temporaries::{ShortLived, short_lived};
pub use totals::{may_regroup, totals};
pub use uniformity::Uniformity;
pub(crate) use widths::saturates;
