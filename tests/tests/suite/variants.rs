//! Which variant of a kernel a launch runs, and how often one is compiled.

use crate::support::harness::{devices, open};
use crate::support::simulated_cuda::Simulator;
use squall::{Device, Error, ExecutionPlan, KernelFile, Slot, TaskGraph, Tensor};

/// Each lookup has a limit of its own. One that is below the table's length settles that lookup's bounds check.
const LOOKUPS: &str = "#[kernel]
fn look_up(limits: [usize; 5], table: &[NUMBER], index: &[usize]) -> NUMBER {
    let [a, b, c, d, e] = limits;
    let mut sum = 0 as NUMBER;
    for i in parallel(0..index.len()) {
        sum += table[index[i].min(a)];
        sum += table[index[i].min(b)];
        sum += table[index[i].min(c)];
        sum += table[index[i].min(d)];
        sum += table[index[i].min(e)];
    }
    sum
}";
const KINDS: u32 = 1 << 5;
const MOST_VARIANTS: usize = 8;

struct Lookups {
    plan: ExecutionPlan,
    limits: Slot<[usize; 5]>,
    sum: Slot,
    /// How many executions have compiled.
    compilations: usize,
}

impl Lookups {
    fn new(number: &str, device: &Device) -> Result<Self, Error> {
        let kernel = KernelFile::new("look_up.rs", &LOOKUPS.replace("NUMBER", number)).default_entry()?;
        let mut graph = TaskGraph::new();
        let limits = graph.value([3_usize; 5]);
        let table = graph.array(&[1, 2, 3, 4]).untyped();
        let index = graph.array(&[0_usize, 3, 2]).untyped();
        let sum = graph.task(&kernel, &[limits.untyped(), table, index])?[0];
        Ok(Self { plan: ExecutionPlan::new(&graph, device)?, limits, sum, compilations: 0 })
    }

    /// Each bit of `kind` leaves one lookup unsettled.
    fn execute(&mut self, kind: u32) -> Result<(), Error> {
        let limits: [usize; 5] = std::array::from_fn(|lookup| if kind >> lookup & 1 == 1 { 100 } else { 3 });
        self.plan.set(self.limits, Tensor::from_value(limits)?)?;
        self.compilations += usize::from(!self.plan.execute()?.compile.is_zero());
        assert_eq!(self.plan.get(self.sum)?.values().next(), Some(40.0));
        assert!(self.checks() >= kind.count_ones(), "a check that is needed stays");
        Ok(())
    }

    /// How many checks the last execution ran with.
    fn checks(&self) -> u32 {
        self.plan.notes().len() as u32
    }

    /// Executes until it runs with no check but those that it needs.
    fn settle(&mut self, kind: u32) -> Result<(), Error> {
        for _ in 0..2000 {
            self.execute(kind)?;
            if self.checks() == kind.count_ones() {
                return Ok(());
            }
        }
        panic!("launches of kind {kind:05b} never got their own variant");
    }
}

#[test]
fn one_unlucky_launch_does_not_leave_the_slow_variant() -> Result<(), Error> {
    for device in devices().filter(|device| device.info().name != "reference") {
        for number in ["u32", "f32"] {
            let mut lookups = Lookups::new(number, &device)?;
            for kind in [0b11111, 0, 0b11111, 0] {
                lookups.execute(kind)?;
                assert_eq!(lookups.checks(), kind.count_ones(), "{device:?}");
            }
            assert_eq!(lookups.compilations, 2, "{device:?}");
        }
    }
    Ok(())
}

#[test]
fn launches_that_keep_changing_compile_rarely() -> Result<(), Error> {
    let mut lookups = Lookups::new("u32", &open("cpu"))?;
    (0..1000).try_for_each(|launch| lookups.execute(launch * 7 % KINDS))?;
    assert!(lookups.compilations <= MOST_VARIANTS + 6, "{} compilations", lookups.compilations);
    Ok(())
}

/// Has so many kinds of launch get their own variants that the first are evicted, and then goes back to those.
fn churn(device: &Device) -> Result<Lookups, Error> {
    let mut lookups = Lookups::new("u32", device)?;
    for kind in [0b11111, 0b00001, 0b00010, 0b00100, 0b01000, 0b10000, 0b00011, 0b00110, 0b01100] {
        lookups.settle(kind)?;
    }
    lookups.execute(0b00001)?;
    assert!(lookups.checks() > 1, "the variant that was used longest ago has gone");
    lookups.settle(0b00001)?;
    assert_eq!(lookups.compilations, MOST_VARIANTS + 2, "{device:?}");
    Ok(lookups)
}

#[test]
fn a_kind_of_launch_that_lasts_gets_its_variant_in_the_place_of_an_old_one() -> Result<(), Error> {
    devices().filter(|device| device.info().name != "reference").try_for_each(|device| churn(&device).map(drop))
}

#[test]
fn an_evicted_variant_is_freed_on_the_device() -> Result<(), Error> {
    let simulator = Simulator::default();
    let mut plain = Lookups::new("u32", &simulator.device())?;
    plain.execute(0)?;
    let modules_of_plain = simulator.gpu().modules;
    let _churned = churn(&simulator.device())?;
    assert_eq!(simulator.gpu().modules - modules_of_plain, modules_of_plain + MOST_VARIANTS - 1);
    Ok(())
}

#[test]
fn a_float_sum_keeps_its_variant_so_that_its_bits_repeat() -> Result<(), Error> {
    let mut lookups = Lookups::new("f32", &open("cpu"))?;
    [0b11111, 0b00001, 0b00010, 0b00100].into_iter().try_for_each(|kind| lookups.execute(kind))?;
    for _ in 0..100 {
        lookups.execute(0b01000)?;
        assert_eq!(lookups.checks(), 5);
    }
    lookups.plan.precompile()?;
    lookups.execute(0b01000)?;
    assert_eq!(lookups.checks(), 5);
    Ok(())
}

#[test]
fn no_kind_of_launch_compiles_after_precompiling() -> Result<(), Error> {
    let mut lookups = Lookups::new("u32", &open("cpu"))?;
    lookups.plan.precompile()?;
    (0..4 * KINDS).try_for_each(|launch| lookups.execute(launch % KINDS))?;
    assert_eq!(lookups.compilations, 0);
    Ok(())
}
