// The routines, which stand in for the operations that a target lacks. They are written like the library.

include!("bits.rs");
include!("wide_integers.rs");
include!("soft_f64.rs");
include!("exact.rs");
include!("polynomials.rs");
include!("exponentials.rs");
include!("trigonometry.rs");
