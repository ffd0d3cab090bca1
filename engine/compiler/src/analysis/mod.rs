//! What is true of a function, found without changing it. Passes, schedulers and the runtime ask here, and keep no
//! analysis of their own.
//!
//! | Question | Module |
//! |---|---|
//! | How was this value computed? | `definitions` |
//! | What follows from this condition? | `assumptions` |
//! | Can this value differ between iterations or lanes? | `uniformity` |
//! | If so, by a constant from one to the next? | `strides` |
//! | What is this integer, in terms of others? | `polynomial` |
//! | What does this loop count, and how far? | `induction` |
//! | Between which numbers does this integer lie? | `ranges` |
//! | Which checks cannot fail in this launch? | `checks` |
//! | Where does this access go, over the loops around it? | `accesses` |
//! | Can two iterations touch the same bytes? | `dependences` |
//! | Does anything need this value or this store? | `liveness` |
//! | Which variables can share storage? | `lifetimes` |
//! | What does this kernel do to each buffer? | `footprint` |
//! | Which temporaries need never reach memory? | `temporaries` |

mod accesses;
mod assumptions;
mod checks;
mod definitions;
mod dependences;
mod equation;
mod footprint;
mod induction;
mod interval;
mod lifetimes;
mod liveness;
mod polynomial;
mod ranges;
mod strides;
mod temporaries;
mod uniformity;

pub use accesses::{Access, Axis, accesses};
pub use assumptions::{Assumptions, Fact};
pub use checks::{CheckSet, Prover};
pub use definitions::{Definition, Definitions};
pub use dependences::{Dependence, Dependences};
pub use footprint::{Footprint, Usage};
pub use induction::{Counter, Induction, Inductions, Relation, Variable};
pub use interval::Interval;
pub use lifetimes::{Lifetimes, Slots};
pub use liveness::{Liveness, read_memories};
pub use polynomial::{BlockPlace, Polynomial, Polynomials, Symbol, Term};
pub use ranges::{Known, Ranges};
pub use strides::Strides;
pub use temporaries::{ShortLived, short_lived};
pub use uniformity::Uniformity;
