//! How many workgroups a launch starts, and what they are given.

/// A reduction runs in at most this many workgroups, whatever the device, so that its tree depends on the length alone.
pub const REDUCING_GROUPS: u32 = 1024;
pub const MOST_GROUPS: u32 = 1 << 24;
const GROUPS_PER_AXIS: u32 = 65_535;

/// The workgroups that one axis needs, in terms of the launch's extents.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    /// A bit for each of the launch's extents that is a factor of this one.
    pub factors: u8,
    /// A further factor.
    pub times: u32,
    /// How many iterations one workgroup takes at a time.
    pub per_group: u32,
}

impl Extent {
    pub const ONE: Self = Self { factors: 0, times: 1, per_group: 1 };

    pub fn of_axis(axis: usize) -> Self {
        Self { factors: 1 << axis, ..Self::ONE }
    }

    fn groups(self, extents: &[u64]) -> u64 {
        let factors = extents.iter().enumerate().filter(|(axis, _)| self.factors >> axis & 1 == 1);
        let iterations = factors.fold(u64::from(self.times), |product, (_, extent)| product.saturating_mul(*extent));
        iterations.div_ceil(self.per_group.into())
    }
}

/// How one step of a launch is laid over workgroups.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub threads: u32,
    /// What the step needs of the buffer of partial results.
    pub partial_bytes: u64,
    /// Innermost first.
    axes: [Extent; 3],
    most_groups: u32,
    /// Whether its one argument is the number of workgroups of the step before. If not, it takes the kernel's
    /// arguments, and then the launch's number.
    takes_groups: bool,
}

impl Geometry {
    /// The one workgroup that combines what those of a reduction have left.
    pub(super) const FINISH: Self =
        Self { threads: 256, partial_bytes: 0, axes: [Extent::ONE; 3], most_groups: 1, takes_groups: true };

    /// `extents` are outermost first.
    pub(super) fn new(threads: u32, extents: &[Extent], most_groups: u32) -> Self {
        let mut axes = [Extent::ONE; 3];
        axes.iter_mut().zip(extents.iter().rev()).for_each(|(axis, extent)| *axis = *extent);
        Self { threads, partial_bytes: 0, axes, most_groups, takes_groups: false }
    }

    /// Threads stride over what these do not cover.
    fn groups(&self, extents: &[u64]) -> [u32; 3] {
        let mut allowance = self.most_groups;
        self.axes.map(|axis| {
            let groups = axis.groups(extents).clamp(1, allowance.min(GROUPS_PER_AXIS).into()) as u32;
            allowance /= groups;
            groups
        })
    }

    /// Whether no workgroup has to take a second turn.
    pub(super) fn covers(&self, extents: &[u64]) -> bool {
        self.axes.iter().zip(self.groups(extents)).all(|(axis, groups)| axis.groups(extents) <= groups.into())
    }
}

/// One step of one launch.
pub struct Dispatch {
    pub groups: [u32; 3],
    pub args: Vec<u64>,
}

/// For each step of a launch with these extents, arguments and number.
pub fn dispatches(steps: impl Iterator<Item = Geometry>, extents: &[u64], args: &[u64], number: u32) -> Vec<Dispatch> {
    let mut earlier_groups = 0;
    let dispatch = |step: Geometry| {
        let args = if step.takes_groups { vec![earlier_groups] } else { [args, &[number.into()]].concat() };
        let groups = step.groups(extents);
        earlier_groups = groups.into_iter().map(u64::from).product();
        Dispatch { groups, args }
    };
    steps.map(dispatch).collect()
}
