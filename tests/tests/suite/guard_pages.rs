//! Machine code works on arrays that lie against memory which may not be touched, so a stray access ends the tests.

use crate::support::harness::{CASES, cranelift, open, tensor};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use region::{Allocation, Protection};
use squall::{Error, ExecutionPlan, Inputs, KernelFile, Lent, Loan, Slot, TaskGraph, Tensor};

/// Beyond the reach of a 32-bit index of 8-byte numbers, on either side. It is only address space.
const FENCE: usize = 1 << 36;

struct Fenced {
    memory: Allocation,
    start: usize,
    tensor: Tensor,
}

impl Fenced {
    fn new(tensor: &Tensor, against_the_end: bool) -> Self {
        let (len, pages) = (tensor.bytes().len(), tensor.bytes().len().max(1).next_multiple_of(region::page::size()));
        let memory = region::alloc(2 * FENCE + pages, Protection::NONE).unwrap();
        // SAFETY: The pages are inside the allocation.
        unsafe { region::protect(memory.as_ptr::<u8>().add(FENCE), pages, Protection::READ_WRITE) }.unwrap();
        let mut fenced =
            Self { memory, start: FENCE + if against_the_end { pages - len } else { 0 }, tensor: tensor.clone() };
        fenced.parts().1.copy_from_slice(tensor.bytes());
        fenced
    }

    fn parts(&mut self) -> (&[usize], &mut [u8]) {
        let start = self.memory.as_mut_ptr::<u8>().wrapping_add(self.start);
        // SAFETY: `new` has opened these bytes, and `self` is borrowed exclusively.
        (self.tensor.shape(), unsafe { std::slice::from_raw_parts_mut(start, self.tensor.bytes().len()) })
    }
}

fn execute(plan: &mut ExecutionPlan, arrays: &[(Slot, Tensor)], against_the_end: bool) -> Result<(), Error> {
    let mut fenced: Vec<_> = arrays.iter().map(|(_, tensor)| Fenced::new(tensor, against_the_end)).collect();
    let lent = arrays.iter().zip(fenced.iter_mut().map(Fenced::parts));
    let mut loans: Vec<_> =
        lent.map(|((slot, _), (shape, bytes))| Loan { slot: *slot, shape, bytes: Lent::Exclusive(bytes) }).collect();
    plan.execute_on_loan(&mut loans).map(drop)
}

#[test]
fn no_case_reaches_outside_its_arrays() {
    for (case, name) in CASES.iter().flat_map(|case| [(case, "cpu"), (case, cranelift())]) {
        let (kernel, mut graph) = (case.kernel(), TaskGraph::new());
        let tensors = case.inputs().resolve(&kernel).unwrap();
        let slots: Vec<_> = tensors.iter().map(|tensor| graph.tensor(tensor.clone())).collect();
        graph.task(&kernel, &slots).unwrap();
        let (mut plan, arguments): (_, Vec<_>) =
            (ExecutionPlan::new(&graph, &open(name)).unwrap(), slots.into_iter().zip(tensors).collect());
        let is_sound = plan.execute().is_ok();
        for against_the_end in [false, true] {
            assert_eq!(execute(&mut plan, &arguments, against_the_end).is_ok(), is_sound, "{} on {name}", case.entry);
        }
    }
}

type Index = fn(u32, u32, u32, u32) -> Option<u32>;

/// Each as a kernel's text and as Rust. With `None`, the iteration leaves the array alone.
macro_rules! indices {
    (|$i:ident, $k:ident, $a:ident, $b:ident| $($index:expr,)*) => {
        [$((stringify!($index), (|$i, $k, $a, $b| { _ = ($k, $b); $index }) as Index)),*]
    };
}

/// The element type, what an iteration does with `at`, and how many elements from `at` on that needs.
const ACCESSES: [(&str, &str, u32); 6] = [
    ("u32", "sum += x[at as usize]", 1),
    ("u8", "sum += x[at as usize] as u32", 1),
    ("[u64; 3]", "sum += x[at as usize][2] as u32", 1),
    ("u16", "x[at as usize] = 1", 1),
    ("u32", "atomic_add(&mut x[at as usize], 1)", 1),
    ("u32", "sum += x[at as usize..][..2][1]", 2),
];
const STEPS: u32 = 19;

#[test]
fn no_index_stride_or_length_reaches_outside() {
    let indices = indices! { |i, k, a, b|
        Some(i.wrapping_add(a)),
        Some(a.wrapping_sub(i)),
        Some(i.wrapping_mul(a).wrapping_add(b)),
        Some(i.wrapping_mul(3).wrapping_add(a).wrapping_add(k)),
        Some(k.wrapping_mul(b).wrapping_add(i).wrapping_add(a)),
        if i >= b { Some(i.wrapping_sub(a)) } else { None },
        if k < b && i % 3 > 0 { Some(k.wrapping_add(a)) } else { None },
        Some((i as i32 - 7).wrapping_div(b as i32 | 1).wrapping_add(a as i32) as u32),
    };
    let mut random = rand_pcg::Pcg64::seed_from_u64(0);
    for ((text, index), (element, access, reach)) in indices.iter().flat_map(|index| ACCESSES.map(|own| (index, own))) {
        let source = format!(
            "#[kernel] fn reach(n: u32, steps: u32, a: u32, b: u32, x: &mut [{element}]) -> u32 {{ let mut sum = 0;
             for i in parallel(0..n) {{ for k in 0..steps {{ if let Some(at) = {text} {{ {access}; }} }} }} sum }}"
        );
        let source = format!("use squall::prelude::*; {source}");
        let kernel = KernelFile::new("reach.rs", &source).default_entry().unwrap();
        let mut trial = |_| {
            let (n, len) = (random.random_range(0..70), *[0, 1, 5, 64, 65, 300, 1024].choose(&mut random).unwrap());
            let mut near_an_edge = || {
                let edge = *[0, 0, 0, n, len, u32::wrapping_sub(len, n), 1 << 31].choose(&mut random).unwrap();
                edge.wrapping_add_signed(random.random_range(-2..4))
            };
            let (a, b) = (near_an_edge(), near_an_edge());
            let mut all = (0..n).flat_map(|i| (0..STEPS).filter_map(move |k| index(i, k, a, b)));
            (all.any(|at| u64::from(at) + u64::from(reach) > len.into()), [n, STEPS, a, b], len)
        };
        // The sound ones come first, so that the faulty ones find code from which checks have been left out.
        let mut trials: Vec<_> = (0..60).map(&mut trial).collect();
        trials.sort_by_key(|(is_faulty, _, len)| (*is_faulty, std::cmp::Reverse(*len)));
        for name in ["cpu", cranelift()] {
            let (mut graph, mut inputs) = (TaskGraph::new(), Inputs::new());
            ["n", "steps", "a", "b"].iter().for_each(|scalar| _ = inputs.expression(scalar, "0"));
            let slots = graph.call(&kernel, inputs.expression("x", "zeros(0)")).unwrap().arguments;
            let plan = &mut ExecutionPlan::new(&graph, &open(name)).unwrap();
            for (position, (is_faulty, scalars, len)) in trials.iter().enumerate() {
                slots.iter().zip(scalars).for_each(|(slot, own)| plan.set(*slot, tensor(&[*own])).unwrap());
                let x = inputs.expression("x", &format!("zeros({len})")).resolve(&kernel).unwrap().remove(4);
                let outcome = execute(plan, &[(slots[4], x)], position % 2 == 0);
                let has_failed = matches!(outcome, Err(Error::Fault(_)));
                assert_eq!(has_failed, *is_faulty, "{name}: {scalars:?} on {len} in\n{source}\n{:?}", outcome.err());
            }
        }
    }
}
