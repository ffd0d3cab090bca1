//! Writes the code of one tile. Where a tile reaches past the grid or a round past the loop, the last row, column or trip
//! stands in, so every load is one that the kernel makes. Only iterations that exist are finished.

use super::matrices::{MatrixProduct, Seat};
use super::{DEPTH, Edge, PADDING, Product, Shape};
use crate::Span;
use crate::back::gpu::spreading::{Trips, restored, storable, storable_type};
use crate::back::gpu::threads::builtin;
use crate::ir::{Calc::*, *};

/// So many of a thread's rows or columns are neighbours, which one instruction loads.
const VECTOR: u32 = 4;

/// One axis of a tile.
struct Axis {
    edge: Edge,
    /// The grid's index at the start of the tile, and how many more the grid has after it.
    first: Value,
    further: Value,
    /// The places in the tile that this thread has the sums of.
    places: Vec<Value>,
    /// For each of the side's values, `DEPTH` rows with an element for each place.
    arrays: Vec<Staged>,
}

struct Staged {
    memory: Memory,
    ty: Type,
}

/// An element of a side's arrays that a thread fills.
struct Slot {
    depth: Value,
    place: Value,
    exists: Value,
}

struct Tile<'p> {
    product: &'p Product,
    shape: Shape,
    /// The grid's indices before the last two.
    outer: &'p [Value],
    axes: [Axis; 2],
    slots: [Vec<Slot>; 2],
    matrix: Option<(MatrixProduct, Seat)>,
}

impl Product {
    /// A grid of tiles, whose body is the code of each of a workgroup's threads.
    pub fn apply(&self, b: &mut Builder, mut grid: Inst, shape: Shape) -> Inst {
        let rank = grid.args.len();
        let edges = [shape.rows, shape.columns];
        let extents = [grid.args[rank - 2], grid.args[rank - 1]];
        for (side, edge) in edges.iter().enumerate() {
            grid.args[rank - 2 + side] = b.div_ceil(extents[side], edge.width());
        }
        let params: Values = (0..rank).map(|_| b.new_named(Type::U32, "tile")).collect();
        b.span = Span::default();
        let body = b.region(&params, |b| {
            let lane = builtin(b, Builtin::Lane);
            let matrix = self.matrix.map(|matrix| (matrix, Seat::new(b, lane, shape)));
            let mut places = match &matrix {
                Some((_, seat)) => seat.places(b, shape),
                None => {
                    let seats = [Div, Rem].map(|calc| b.calc_int(calc, lane, shape.columns.threads));
                    [0, 1].map(|side| places_in_vectors(b, edges[side], seats[side]))
                }
            };
            let axes = [0, 1].map(|side| {
                let edge = edges[side];
                let first = b.calc_int(Mul, params[rank - 2 + side], edge.width());
                let last = b.calc_int(Sub, extents[side], 1);
                let stage = |value: &Value| {
                    let ty = if matrix.is_some() { Type::U32 } else { b.ty(*value) };
                    let bytes = storable_type(ty).size() * DEPTH * (edge.width() + PADDING);
                    Staged { memory: b.new_memory(["of_rows", "of_columns"][side], Space::Workgroup, bytes), ty }
                };
                let arrays = self.sides[side].values.yields.iter().map(stage).collect();
                Axis {
                    edge,
                    first,
                    further: b.calc(Sub, [last, first]),
                    places: std::mem::take(&mut places[side]),
                    arrays,
                }
            });
            let slots = [0, 1].map(|side| slots(b, lane, shape, edges[side], self.sides[side].lies_along_trips));
            Tile { product: self, shape, outer: &params[..rank - 2], axes, slots, matrix }.write(b);
        });
        Inst { regions: vec![body], ..grid }
    }
}

/// Neighbouring threads take neighbouring vectors, which lie in different banks.
fn places_in_vectors(b: &mut Builder, edge: Edge, seat: Value) -> Vec<Value> {
    let vector = if edge.each.is_multiple_of(VECTOR) { VECTOR } else { edge.each };
    let first = b.calc_int(Mul, seat, vector);
    let place = |number: u32| b.calc_int(Add, first, number / vector * vector * edge.threads + number % vector);
    (0..edge.each).map(place).collect()
}

/// Deals out a side's elements so that neighbouring threads load neighbouring ones.
fn slots(b: &mut Builder, lane: Value, shape: Shape, edge: Edge, lies_along_trips: bool) -> Vec<Slot> {
    let threads = shape.thread_count();
    let elements = edge.width() * DEPTH;
    let run = if lies_along_trips { DEPTH } else { edge.width() };
    let slot = |first: u32| {
        // Whole runs are added afterwards, so that the slots of one thread differ by constants.
        let element = b.calc_int(Add, lane, first % run);
        let within = b.calc_int(Rem, element, run);
        let runs = b.calc_int(Div, element, run);
        let across = b.calc_int(Add, runs, first / run);
        let exists =
            if first + threads <= elements { b.bits(Type::Bool, 1) } else { b.calc_int(Lt, lane, elements - first) };
        let [depth, place] = if lies_along_trips { [within, across] } else { [across, within] };
        Slot { depth, place, exists }
    };
    (0..elements).step_by(threads as usize).map(slot).collect()
}

impl Axis {
    fn index(&self, b: &mut Builder, place: Value) -> Value {
        let within = b.calc(Min, [place, self.further]);
        b.calc(Add, [self.first, within])
    }

    fn element(&self, b: &mut Builder, depth: Value, place: Value) -> Value {
        let row = b.calc_int(Mul, depth, self.edge.width() + PADDING);
        b.calc(Add, [row, place])
    }

    fn load(&self, b: &mut Builder, depth: Value, place: Value) -> Values {
        let element = self.element(b, depth, place);
        let load = |array: &Staged| {
            let stored = b.load(array.memory, storable_type(array.ty), element);
            restored(b, stored, array.ty)
        };
        self.arrays.iter().map(load).collect()
    }
}

impl Tile<'_> {
    fn write(&self, b: &mut Builder) {
        let Product { start, combine, finish, reads_result, .. } = self.product;
        let [rows, columns] = &self.axes;
        let sums_each = combine.yields.len();
        let mut sums = Vec::new();
        let mut fixed = Vec::new();
        let mut bounds = Vec::new();
        for row in &rows.places {
            for column in &columns.places {
                let indices = [self.outer, &[rows.index(b, *row), columns.index(b, *column)]].concat();
                let started = b.splice(None, start, &indices);
                bounds = started[..2].to_vec();
                sums.extend(&started[2..][..sums_each]);
                fixed.push(Values::from(&started[2 + sums_each..]));
            }
        }

        let has_trips = b.calc(Lt, [bounds[0], bounds[1]]);
        let types: Vec<_> = sums.iter().map(|sum| b.ty(*sum)).collect();
        let without = Region { yields: sums[..].into(), ..Region::default() };
        b.open();
        let trips = Trips::between(b, bounds[0], bounds[1]);
        let ends = self.all_rounds(b, trips, sums, &fixed);
        let with = b.close(&[], &ends);
        let sums = b.emit(Op::If, &[has_trips], &types, vec![with, without]);
        if *reads_result {
            b.effect(Op::Barrier(true), &[]);
        }

        let mut sums = sums.chunks(sums_each);
        for row in &rows.places {
            let exists = b.calc(Le, [*row, rows.further]);
            b.when(exists, |b| {
                for (column, sums) in columns.places.iter().zip(&mut sums) {
                    let exists = b.calc(Le, [*column, columns.further]);
                    let indices = [b.calc(Add, [rows.first, *row]), b.calc(Add, [columns.first, *column])];
                    b.when(exists, |b| _ = b.splice(None, finish, &[self.outer, &indices, sums].concat()));
                }
            });
        }
    }

    fn trips_per_word(&self) -> u32 {
        self.matrix.as_ref().map_or(1, |(matrix, _)| matrix.trips_per_word())
    }

    /// Each round fetches the next one's values before it combines its own, so that the wait for memory is hidden.
    fn all_rounds(&self, b: &mut Builder, trips: Trips, sums: Vec<Value>, fixed: &[Values]) -> Vec<Value> {
        let length = DEPTH * self.trips_per_word();
        let count = sums.len();
        let zero = trips.constant(b, 0);
        let whole = b.calc_int(Div, trips.count, length);
        let initial = [sums, self.fetch(b, trips, zero)].concat();
        let rounds = b.count_carrying([zero, whole], &initial, |b, round, carried| {
            let first = b.calc_int(Mul, round, length);
            let next = b.calc_int(Add, first, length);
            self.stage(b, &carried[count..]);
            let fetched = self.fetch(b, trips, next);
            let mut sums = carried[..count].to_vec();
            if !self.multiply_matrices(b, &mut sums) {
                for depth in 0..DEPTH {
                    let depth = b.word(depth);
                    sums = self.combine(b, trips, first, depth, &sums, fixed);
                }
            }
            b.effect(Op::Barrier(false), &[]);
            [sums, fetched].concat().into()
        });
        let carried = rounds.results.clone();
        b.push(Inst { span: self.product.span, ..rounds });

        self.stage(b, &carried[count..]);
        let mut sums = carried[..count].to_vec();
        if !self.multiply_matrices(b, &mut sums) {
            let first = b.calc_int(Mul, whole, length);
            let left = b.calc(Sub, [trips.count, first]);
            let bounds = [b.word(0), b.cast(left, Type::U32)];
            let rest = b.count_carrying(bounds, &sums, |b, depth, sums| {
                self.combine(b, trips, first, depth, sums, fixed).into()
            });
            sums = rest.results.to_vec();
            b.push(rest);
        }
        b.effect(Op::Barrier(false), &[]);
        sums
    }

    /// The values of this thread's slots, for the round that starts at the trip `first`, which may be the loop's end.
    fn fetch(&self, b: &mut Builder, trips: Trips, first: Value) -> Vec<Value> {
        let last = b.calc_int(Sub, trips.count, 1);
        let left = b.calc(Sub, [trips.count, first]);
        let start = b.calc(Min, [first, last]);
        let further = b.calc(Sub, [last, start]);
        let per_word = self.trips_per_word();
        let mut fetched = Vec::new();
        for (side, axis) in self.axes.iter().enumerate() {
            for slot in &self.slots[side] {
                let mut indices = [self.axes[0].first, self.axes[1].first];
                indices[side] = axis.index(b, slot.place);
                let mut values = Vec::new();
                let mut exist = Vec::new();
                for part in 0..per_word {
                    let word = b.calc_int(Mul, slot.depth, per_word);
                    let step = b.calc_int(Add, word, part);
                    let step = trips.widen(b, step);
                    let within = b.calc(Min, [step, further]);
                    let trip = b.calc(Add, [start, within]);
                    let args = [self.outer, &indices, &[trips.counter(b, trip)]].concat();
                    values.extend(b.splice(None, &self.product.sides[side].values, &args));
                    exist.push(b.calc(Lt, [step, left]));
                }
                match &self.matrix {
                    Some((matrix, _)) => fetched.push(matrix.word(b, &values, &exist)),
                    None => fetched.extend(values),
                }
            }
        }
        fetched
    }

    /// Leaves what `fetch` gave where all threads see it.
    fn stage(&self, b: &mut Builder, fetched: &[Value]) {
        let mut fetched = fetched.iter();
        for (axis, slots) in self.axes.iter().zip(&self.slots) {
            for slot in slots {
                let element = axis.element(b, slot.depth, slot.place);
                b.when(slot.exists, |b| {
                    for (array, value) in axis.arrays.iter().zip(&mut fetched) {
                        let stored = storable(b, *value);
                        b.store(array.memory, element, stored);
                    }
                });
            }
        }
        b.effect(Op::Barrier(false), &[]);
    }

    /// One trip, for each of the thread's iterations.
    fn combine(
        &self,
        b: &mut Builder,
        trips: Trips,
        first: Value,
        depth: Value,
        sums: &[Value],
        fixed: &[Values],
    ) -> Vec<Value> {
        let step = trips.widen(b, depth);
        let trip = b.calc(Add, [first, step]);
        let counter = trips.counter(b, trip);
        let [of_rows, of_columns] = self
            .axes
            .each_ref()
            .map(|axis| Vec::from_iter(axis.places.iter().map(|place| axis.load(b, depth, *place))));
        let pairs = of_rows.iter().flat_map(|row| of_columns.iter().map(move |column| [&row[..], column].concat()));
        let mut next = Vec::new();
        for (iteration, (staged, sums)) in pairs.zip(sums.chunks(sums.len() / fixed.len())).enumerate() {
            next.extend(b.splice(
                None,
                &self.product.combine,
                &[&[counter], sums, &fixed[iteration], &staged].concat(),
            ));
        }
        next
    }

    /// A whole round on tensor cores. Returns whether the tile is for those.
    fn multiply_matrices(&self, b: &mut Builder, sums: &mut [Value]) -> bool {
        let Some((matrix, seat)) = &self.matrix else { return false };
        seat.multiply(b, *matrix, self.shape, sums, |b, side, depth, place| self.axes[side].load(b, depth, place)[0]);
        true
    }
}
