//! Chooses the layout of each launch, from what its loops allow, where its accesses go, and its sizes.

use super::Nest;
use super::coalescing::{Traffic, is_inside};
use super::copies::{Contended, Copies, contended};
use super::geometry::{Extent, Geometry, MOST_GROUPS};
use super::layout::{Coverage, Layout, Mapping};
use super::split::{LongSum, Split};
use super::spreading::{Spread, counter, spreadable};
use super::threads::lane_count;
use super::tiles::{Edge, Product, Shape};
use crate::analysis::{Access, Ranges, Uniformity};
use crate::ir::*;
use crate::passes::DEAD_CODE;
use crate::target::{GpuTarget, Matrices};
use crate::{Choices, Kernel, limits};
use rustc_hash::FxHashMap;

/// lavapipe runs the unused lanes of a smaller workgroup through its loops, which may then never end.
const WARP: u32 = 32;
const MOST_THREADS: u32 = 256;
/// Long iterations are often few, and small workgroups spread those over more of the GPU.
const THREADS_FOR_LOOPS: u32 = 64;
/// What it takes to keep a large GPU busy.
const ENOUGH_GROUPS: u64 = 128;
const ENOUGH_THREADS: u64 = 1 << 15;
/// A launch of fewer iterations would not repay the time to compile code of its own.
const FEWEST_ITERATIONS: u64 = 4096;
/// A shorter sum would not repay a second kernel.
const SHORTEST_SPLIT_SUM: u64 = 4096;
const MOST_SPLIT_TOTALS: u32 = 16;
const FEWEST_TRIPS_IN_TILES: u64 = 16;
/// What a loop is taken to make where no launch says.
const USUAL_TRIPS: u64 = 1024;

/// The largest first. Each is threads and iterations for each, down the rows and then across the columns.
const SHAPES: [Shape; 6] = [
    shape(16, 8, 16, 8),
    shape(8, 8, 16, 4),
    shape(16, 4, 16, 4),
    shape(16, 4, 16, 2),
    shape(16, 2, 16, 2),
    shape(8, 2, 8, 2),
];

const fn shape(down: u32, rows: u32, across: u32, columns: u32) -> Shape {
    Shape { rows: Edge { threads: down, each: rows }, columns: Edge { threads: across, each: columns } }
}

/// It is made for one kernel, whose checks it takes to be proved. Where they are not, a layout may fall back to a thread
/// for each iteration.
pub struct Planner {
    innermost: usize,
    /// The grid's axes, in the order that they are laid out in.
    axes: Vec<Extent>,
    /// What suits any launch.
    plain: Mapping,
    choices: Choices,
    reduces: bool,
    has_loop: bool,
    tiles: Option<Tiles>,
    /// The counter of a loop that can be split.
    long_sum: Option<Value>,
    team: Option<Team>,
    contended: Vec<Contended>,
    most_copied_elements: u64,
    /// Of the loops whose bounds do not come from data: by counter, what each makes in a usual launch.
    usual_trips: FxHashMap<Value, u64>,
    /// Only where a choice depends on it.
    ranges: Option<Ranges>,
}

struct Tiles {
    counter: Value,
    /// Those that fit the device, the largest first.
    shapes: Vec<Shape>,
}

/// The loops of an iteration, all of which a workgroup could share.
struct Team {
    /// Each counter, and whether its loop is `parallel`.
    loops: Vec<(Value, bool)>,
    keeps_an_order: bool,
    /// Whether threads side by side along those loops make fewer transactions than along the grid.
    coalesces_better: bool,
}

/// What a launch's arguments come to.
struct Sizes {
    /// In the order of the layout.
    extents: Vec<u64>,
    /// The most of each loop, by its counter, unless data decides.
    trips: FxHashMap<Value, u64>,
    /// How far into the contended arrays the updates reach.
    updated_elements: u64,
}

impl Sizes {
    fn iterations(&self) -> u64 {
        self.extents.iter().fold(1, |product, extent| product.saturating_mul(*extent))
    }
}

impl Planner {
    pub fn new(kernel: &Kernel, target: &GpuTarget) -> Self {
        limits::with_deep_stack(|| {
            let mut unchecked = kernel.function.without_checks();
            DEAD_CODE.run(&mut unchecked);
            let innermost = best_axis(&unchecked);
            let Nest { function, extents, .. } = Nest::new(unchecked, innermost);
            let grid = function.grid();
            let reduces = grid.body.any(&|inst| matches!(inst.op, Op::Reduce(..)));
            // The prints of one iteration must come from one thread, in order.
            let is_free = grid.level == Level::Grid && !grid.body.any(&|inst| matches!(inst.op, Op::Print(_)));
            let has_choice = is_free && grid.has_inner_loop();
            let contended = if is_free && grid.rank() > 0 { contended(&function) } else { Vec::new() };
            let long_sum = has_choice.then(|| LongSum::of(&function)).flatten();
            Self {
                innermost,
                axes: extents,
                plain: plain_mapping(&function, kernel.choices, reduces),
                choices: kernel.choices,
                reduces,
                has_loop: grid.has_inner_loop(),
                tiles: has_choice.then(|| Tiles::of(&function, kernel.choices, target)).flatten(),
                long_sum: long_sum.filter(|sum| sum.totals() <= MOST_SPLIT_TOTALS).map(|sum| sum.counter),
                team: has_choice.then(|| Team::of(&function)).flatten(),
                most_copied_elements: u64::from(target.workgroup_bytes).min(32 << 10)
                    / 8
                    / contended.len().max(1) as u64,
                usual_trips: if has_choice { usual_trips(&function) } else { FxHashMap::default() },
                ranges: (has_choice || !contended.is_empty()).then(|| Ranges::new(&kernel.function)),
                contended,
            }
        })
    }

    pub(super) fn for_any_launch(&self) -> Layout {
        Layout::new(self.innermost, self.plain)
    }

    /// That of a launch of a million iterations, whose loops make a thousand trips. It is right for any other too.
    pub fn for_usual_launch(&self) -> Layout {
        let extents = [vec![], vec![1 << 20], vec![1 << 10; 2], vec![1, 1 << 10, 1 << 10]][self.axes.len()].clone();
        let sizes = Sizes { extents, trips: self.usual_trips.clone(), updated_elements: u64::MAX };
        let mapping = self.tile_shape(&sizes).map(Mapping::Tiles).or_else(|| self.teams(&sizes));
        Layout::new(self.innermost, mapping.unwrap_or(self.plain))
    }

    /// Why it chose a layout, to follow "since".
    pub fn reason_for(&self, layout: &Layout) -> &'static str {
        match layout.mapping {
            Mapping::Tiles(_) => "neighbouring rows and columns load the same elements in a long sum",
            Mapping::Teams(_) if self.team.as_ref().is_some_and(|team| team.coalesces_better) => {
                "elements that lie side by side are read along an inner loop"
            }
            Mapping::Teams(_) => "there are too few iterations to keep a GPU busy",
            Mapping::Explicit(_) => "the kernel has its own `workgroups` and `lanes`",
            Mapping::Threads(_) if self.axes.is_empty() => "the code is outside any parallel loop",
            Mapping::Threads(_) if self.axes.len() > 1 => "no other axis needs fewer trips to memory",
            Mapping::Threads(_) if self.team.is_some() => "sharing an inner loop among threads would gain nothing",
            Mapping::Threads(_) if self.has_loop => "its inner loops cannot be shared among threads",
            Mapping::Threads(_) => "an iteration has no loop to share",
        }
    }

    /// `None` if the layout that suits any launch is also the best for this one. `kernel` is the one that this was made for.
    pub fn for_launch(&mut self, kernel: &Kernel, args: &[u64]) -> Option<Layout> {
        let sizes = self.sizes(&kernel.function, args);
        let mut layout = self.for_any_launch();
        if let Some(shape) = self.tile_shape(&sizes) {
            layout.mapping = Mapping::Tiles(shape);
            layout.split = self.split_in_runs(&sizes, shape);
        } else if let Some(split) = self.split_among_threads(&sizes) {
            layout.mapping = Mapping::Threads([MOST_THREADS, 1, 1]);
            layout.split = Some(split);
        } else if let Some(teams) = self.teams(&sizes) {
            layout.mapping = teams;
        } else {
            layout.mapping = self.fitted_threads(&sizes);
            layout.copies = self.copies(&sizes);
        }
        if !self.reduces && layout.split.is_none() && layout.copies.is_none() {
            layout.coverage = self.coverage(layout.mapping, &sizes, &args[..self.axes.len()]);
        }
        (layout != self.for_any_launch()).then_some(layout)
    }

    fn coverage(&self, mapping: Mapping, sizes: &Sizes, extents: &[u64]) -> Coverage {
        let mut axes = self.axes.clone();
        axes.iter_mut().rev().zip(mapping.per_group()).for_each(|(axis, count)| axis.per_group = count);
        let divides = |(axis, extent): (&Extent, &u64)| extent.is_multiple_of(axis.per_group.into());
        // A branch around a loop has a price on every trip, and around straight code too little to repay a variant.
        let is_exact =
            self.has_loop && sizes.iterations() >= FEWEST_ITERATIONS && axes.iter().zip(&sizes.extents).all(divides);
        match mapping {
            _ if !Geometry::new(mapping.threads(), &axes, MOST_GROUPS).covers(extents) => Coverage::Any,
            Mapping::Threads(_) if is_exact => Coverage::Exact,
            _ => Coverage::Enough,
        }
    }

    fn sizes(&mut self, kernel: &Function, args: &[u64]) -> Sizes {
        let extents = self.axes.iter().map(|axis| args[axis.factors.trailing_zeros() as usize]).collect();
        let mut sizes = Sizes { extents, trips: FxHashMap::default(), updated_elements: 0 };
        let Some(ranges) = &mut self.ranges else { return sizes };
        ranges.walk(kernel, args, &mut |inst, known| match inst.op {
            Op::For(_) if self.usual_trips.contains_key(&counter(inst)) => {
                // Bounds that both move with the iteration, as `i * n..(i + 1) * n`, are as far apart as where they start.
                let [start, end] = [0, 1].map(|bound| known.range(inst.args[bound]));
                let trips = (end.least - start.least).max(end.greatest - start.greatest);
                sizes.trips.insert(counter(inst), trips.clamp(0, u64::MAX.into()) as u64);
            }
            Op::Atomic(memory, ..) if self.contended.iter().any(|array| array.memory == memory) => {
                sizes.updated_elements = sizes.updated_elements.max(known.range(inst.args[0]).greatest as u64 + 1);
            }
            _ => {}
        });
        sizes
    }

    fn tile_shape(&self, sizes: &Sizes) -> Option<Shape> {
        let Tiles { counter, shapes } = self.tiles.as_ref()?;
        let &[.., rows, columns] = &sizes.extents[..] else { return None };
        let is_filled = |edge: Edge, extent: u64| 2 * extent > edge.width().into();
        // The largest tiles leave most of a GPU idle unless there are many.
        let suits = |shape: &Shape| {
            is_filled(shape.rows, rows)
                && is_filled(shape.columns, columns)
                && (*shape != SHAPES[0] || 2 * tile_count(sizes, *shape) >= ENOUGH_GROUPS)
        };
        shapes.iter().copied().find(suits).filter(|_| sizes.trips.get(counter) >= Some(&FEWEST_TRIPS_IN_TILES))
    }

    fn long_sum(&self, sizes: &Sizes) -> Option<u64> {
        sizes.trips.get(&self.long_sum?).copied().filter(|trips| (SHORTEST_SPLIT_SUM..1 << 30).contains(trips))
    }

    fn split_in_runs(&self, sizes: &Sizes, shape: Shape) -> Option<Split> {
        let tiles = tile_count(sizes, shape);
        let trips = self.long_sum(sizes).filter(|_| tiles < ENOUGH_GROUPS)?;
        let parts = ENOUGH_GROUPS.div_ceil(tiles).next_power_of_two().min(1 << (trips / 256).ilog2());
        Some(Split { parts: parts as u32, slots: sizes.iterations().next_power_of_two() as u32, in_runs: true })
    }

    fn split_among_threads(&self, sizes: &Sizes) -> Option<Split> {
        let slots = sizes.iterations().min(ENOUGH_THREADS).next_power_of_two();
        let teams_will_do = slots > 2 * ENOUGH_GROUPS && self.team.as_ref().is_some_and(|team| team.coalesces_better);
        let trips = self.long_sum(sizes).filter(|_| slots < ENOUGH_THREADS && !teams_will_do)?;
        let parts = (4 * ENOUGH_THREADS / slots).min(ENOUGH_THREADS).min(1 << (trips / 2).ilog2());
        Some(Split { parts: parts as u32, slots: slots as u32, in_runs: false })
    }

    fn teams(&self, sizes: &Sizes) -> Option<Mapping> {
        let team = self.team.as_ref()?;
        // Only its author knows that a loop whose bounds come from data is long, and says so with `parallel`.
        let trips = |&(counter, is_parallel): &(Value, bool)| {
            sizes.trips.get(&counter).copied().or(is_parallel.then_some(WARP.into()))
        };
        let fewest_trips = team.loops.iter().map(trips).min()??;
        let lacks_threads =
            sizes.iterations() < ENOUGH_THREADS / 4 && !team.keeps_an_order && fewest_trips >= MOST_THREADS.into();
        let threads = match fewest_trips {
            _ if let Some(threads) = self.choices.threads => threads,
            _ if team.keeps_an_order => WARP,
            _ if lacks_threads && sizes.iterations() < 4 * ENOUGH_GROUPS => MOST_THREADS,
            ..512 => WARP,
            512..4096 => MOST_THREADS / 2,
            _ => MOST_THREADS,
        };
        (fewest_trips >= WARP.into() && (team.coalesces_better || lacks_threads)).then_some(Mapping::Teams(threads))
    }

    /// Gives the threads that a short axis has no use for to the next.
    fn fitted_threads(&self, sizes: &Sizes) -> Mapping {
        let Mapping::Threads(mut block) = self.plain else { return self.plain };
        if sizes.iterations() >= FEWEST_ITERATIONS {
            for (axis, extent) in sizes.extents.iter().rev().enumerate().take(sizes.extents.len() - 1) {
                let needed = extent.next_power_of_two().min(block[axis].into()) as u32;
                block[axis + 1] *= block[axis] / needed;
                block[axis] = needed;
            }
        }
        Mapping::Threads(block)
    }

    /// A copy pays where each of its elements gets many updates.
    fn copies(&self, sizes: &Sizes) -> Option<Copies> {
        let elements = sizes.updated_elements.max(MOST_THREADS.into()).next_power_of_two();
        let pays = elements <= self.most_copied_elements && sizes.iterations() >= ENOUGH_GROUPS * elements;
        (pays && !self.contended.is_empty())
            .then_some(Copies { elements: elements as u32, arrays: self.contended.len() })
    }
}

fn tile_count(sizes: &Sizes, shape: Shape) -> u64 {
    let widths = [shape.columns.width(), shape.rows.width(), 1];
    let counts = sizes.extents.iter().rev().zip(widths).map(|(extent, width)| extent.div_ceil(width.into()));
    counts.fold(1, u64::saturating_mul)
}

/// The last axis, unless another makes for fewer transactions.
fn best_axis(kernel: &Function) -> usize {
    let grid = kernel.grid();
    if grid.level != Level::Grid || grid.rank() < 2 {
        return grid.rank().saturating_sub(1);
    }
    let traffic = Traffic::of(kernel);
    // Along an axis that moves no index at all, threads would share nothing but their trouble.
    let cost =
        |axis: &usize| Some(traffic.cost(grid.inst, *axis, |_| true)).filter(|cost| *cost > 0).unwrap_or(u64::MAX);
    (0..grid.rank()).rev().min_by_key(cost).unwrap_or_default()
}

fn plain_mapping(kernel: &Function, choices: Choices, reduces: bool) -> Mapping {
    let grid = kernel.grid();
    let threads = match grid.rank() {
        _ if grid.level == Level::Workgroups => {
            let mut most = u64::from(WARP);
            grid.body.walk(&mut |inst| {
                if let Op::Parallel(Level::Lanes, _) = inst.op {
                    most = most.max(lane_count(kernel, inst));
                }
            });
            return Mapping::Explicit(most.min(MOST_THREADS.into()).next_power_of_two() as u32);
        }
        0 => WARP,
        _ if let Some(threads) = choices.threads => threads,
        1 if !reduces && grid.has_inner_loop() => THREADS_FOR_LOOPS,
        _ => MOST_THREADS,
    };
    Mapping::Threads(if grid.rank() < 2 { [threads, 1, 1] } else { [WARP, threads / WARP, 1] })
}

fn usual_trips(kernel: &Function) -> FxHashMap<Value, u64> {
    let from_data = Uniformity::from_data(kernel);
    let mut trips = FxHashMap::default();
    kernel.body.walk(&mut |inst| {
        if inst.op.is_for() && !from_data.any_varies(inst.controls()) {
            trips.insert(counter(inst), kernel.trips(inst).unwrap_or(USUAL_TRIPS));
        }
    });
    trips
}

impl Tiles {
    fn of(kernel: &Function, choices: Choices, target: &GpuTarget) -> Option<Self> {
        let product = Product::of(kernel, Matrices::None).filter(|_| choices.rows != Some(1))?;
        let as_chosen = |mut shape: Shape| {
            shape.rows.each = choices.rows.unwrap_or(shape.rows.each);
            shape.rows.threads = choices.threads.map_or(shape.rows.threads, |threads| threads / shape.columns.threads);
            shape
        };
        let shapes = SHAPES.into_iter().map(as_chosen).filter(|shape| product.fits(kernel, *shape, target)).collect();
        Some(Self { counter: product.counter, shapes })
    }
}

impl Team {
    fn of(kernel: &Function) -> Option<Self> {
        let grid = kernel.grid();
        let spreads = spreadable(kernel);
        let is_spread = |inst: &Inst| inst.op.is_for() && spreads.contains_key(&counter(inst));
        let mut loops = Vec::new();
        grid.body.walk(&mut |inst| loops.extend(is_spread(inst).then_some(inst)));
        if loops.is_empty() || has_other_loop(grid.body, &is_spread) {
            return None;
        }
        let traffic = Traffic::of(kernel);
        let along_loops = loops.iter().map(|looping| traffic.cost(looping, 0, |access| is_inside(access, looping)));
        let is_in_a_loop = |access: &Access| loops.iter().any(|looping| is_inside(access, looping));
        let along_grid = grid.rank().checked_sub(1).map_or(0, |axis| traffic.cost(grid.inst, axis, is_in_a_loop));
        Some(Self {
            coalesces_better: along_loops.fold(0, u64::saturating_add) < along_grid,
            keeps_an_order: spreads.values().any(|spread| matches!(spread, Spread::InOrder { .. })),
            loops: loops.iter().map(|looping| (counter(looping), looping.op == Op::For(Order::Any))).collect(),
        })
    }
}

/// Whether there is a loop that one thread of a team would run alone.
fn has_other_loop(region: &Region, is_spread: &impl Fn(&Inst) -> bool) -> bool {
    region.insts.iter().filter(|inst| !is_spread(inst)).any(|inst| {
        inst.op.is_loop() && !inst.any(is_spread) || inst.regions.iter().any(|inner| has_other_loop(inner, is_spread))
    })
}
