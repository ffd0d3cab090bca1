//! Has values of one size take turns in one array. An array keeps its memory, so a warm execution allocates nothing.

use super::{Allocation, Passed, Step};
use crate::dim::Dim;
use squall::DType;
use std::collections::{HashMap, HashSet};

impl Step {
    /// Visits every array that it names, in the steps within it too.
    pub fn each_array(&mut self, visit: &mut dyn FnMut(&mut usize)) {
        match self {
            Self::Define { source, .. } => source.iter_mut().for_each(visit),
            Self::Upload { array, .. } | Self::Release(array) | Self::Allocate(Allocation { array, .. }) => {
                visit(array)
            }
            Self::Call { passed, .. } => {
                passed
                    .iter_mut()
                    .filter_map(|own| if let Passed::Array(array) = own { Some(array) } else { None })
                    .for_each(visit);
            }
            Self::Swap(first, second) => [first, second].into_iter().for_each(visit),
            Self::If { branches, .. } => branches.iter_mut().flatten().for_each(|step| step.each_array(visit)),
            Self::Loop { body, .. } => body.iter_mut().for_each(|step| step.each_array(visit)),
            Self::Assign(_) | Self::Require { .. } => {}
        }
    }
}

/// For each array, the position of the last step that names it.
fn last_uses(steps: &mut [Step]) -> HashMap<usize, usize> {
    let mut last = HashMap::new();
    for (position, step) in steps.iter_mut().enumerate() {
        step.each_array(&mut |array| _ = last.insert(*array, position));
    }
    last
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Room {
    dtype: DType,
    count: Dim,
}

struct Sharing<'s> {
    reserved: &'s HashSet<usize>,
    /// The one that was used last comes last, since it is likeliest to be in a cache.
    free: HashMap<Room, Vec<usize>>,
    taken_by: HashMap<usize, usize>,
}

/// What only the set-up needs is released as soon as it can be.
pub fn share(set_up: &mut Vec<Step>, steps: &mut [Step], reserved: &HashSet<usize>) {
    let kept = last_uses(steps);
    let mut releases: Vec<_> = last_uses(set_up).into_iter().filter(|(array, _)| !kept.contains_key(array)).collect();
    releases.sort_by_key(|(array, position)| std::cmp::Reverse((*position, *array)));
    releases.into_iter().for_each(|(array, position)| set_up.insert(position + 1, Step::Release(array)));

    let mut sharing = Sharing { reserved, free: HashMap::new(), taken_by: HashMap::new() };
    sharing.assign(steps);
    for step in steps {
        step.each_array(&mut |array| *array = sharing.taken_by.get(array).copied().unwrap_or(*array));
    }
}

impl Sharing<'_> {
    fn assign(&mut self, steps: &mut [Step]) {
        let last = last_uses(steps);
        let mut ending = HashMap::<usize, Vec<(Room, usize)>>::new();
        for (position, step) in steps.iter_mut().enumerate() {
            match step {
                Step::Allocate(Allocation { array, dtype, shape, .. }) if !self.reserved.contains(array) => {
                    let room = Room { dtype: *dtype, count: Dim::product(shape.iter()) };
                    let taken = self.free.get_mut(&room).and_then(Vec::pop).unwrap_or(*array);
                    self.taken_by.insert(*array, taken);
                    ending.entry(last[array]).or_default().push((room, taken));
                }
                Step::If { branches, .. } => branches.iter_mut().for_each(|branch| self.assign(branch)),
                Step::Loop { body, .. } => self.assign(body),
                _ => {}
            }
            for (room, array) in ending.remove(&position).unwrap_or_default() {
                self.free.entry(room).or_default().push(array);
            }
        }
    }
}
