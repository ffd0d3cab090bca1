//! An execution on the caller's own arrays, which the CPU works on where they are.

use super::ExecutionPlan;
use crate::error::Error;
use crate::graph::{Role, Slot};
use crate::profile::Profile;
use crate::tensor::conform::{as_tensor, check_shape, check_variants, naming};
use crate::tensor::{Shape, Tensor};
use smallvec::SmallVec;
use squall_compiler::{Param, Passing};

/// The caller's own array, as the contents of a slot for one [`execute_on_loan`](ExecutionPlan::execute_on_loan).
#[derive(Debug)]
pub struct Loan<'l> {
    /// An input of the plan's graph.
    pub slot: Slot,
    /// As a [`Tensor`] for that slot would have it.
    pub shape: &'l [usize],
    /// The numbers in row-major order. They must be of the slot's own type, since nothing is converted.
    pub bytes: Lent<'l>,
}

/// The memory of a [`Loan`].
#[derive(Debug)]
pub enum Lent<'l> {
    /// For a slot that no task takes as `&mut`.
    Shared(&'l [u8]),
    /// Takes the result. After an error it holds what it held, unless it is among the
    /// [`changed_loans`](ExecutionPlan::changed_loans).
    Exclusive(&'l mut [u8]),
}

impl Lent<'_> {
    fn get(&self) -> &[u8] {
        match self {
            Self::Shared(bytes) => bytes,
            Self::Exclusive(bytes) => bytes,
        }
    }
}

impl Loan<'_> {
    fn check(&self, param: &Param, is_read: bool) -> Result<(), Error> {
        let (dtype, _) = as_tensor(&param.layout);
        if Shape::count_of(self.shape)?.checked_mul(dtype.size()) != Some(self.bytes.get().len()) {
            return Err(Error::Input(format!("the array is not {dtype} of shape {:?}", self.shape)));
        }
        if param.passing == Passing::MutSlice && matches!(self.bytes, Lent::Shared(_)) {
            return Err(Error::Input("the array is read-only".into()));
        }
        check_shape(dtype, self.shape, &param.layout)?;
        if is_read { check_variants(self.bytes.get(), &param.layout) } else { Ok(()) }
    }
}

/// Gives back what the plan has borrowed when it is dropped, by a panic too.
struct Borrower<'p> {
    plan: &'p mut ExecutionPlan,
    borrowed: SmallVec<[Borrowed; 8]>,
}

struct Borrowed {
    slot: Slot,
    position: usize,
    buffer: u32,
    former_role: Role,
}

impl Borrower<'_> {
    /// Returns whether the plan can work on the bytes where they are.
    ///
    /// # Safety
    /// The bytes must be left alone until `self` is dropped.
    unsafe fn try_borrow(&mut self, position: usize, Loan { slot, shape, bytes }: &mut Loan) -> bool {
        let ExecutionPlan { stages, data, device, options, .. } = &mut *self.plan;
        let [stage] = &mut stages[..] else { return false };
        let executor = &mut stage.executor;
        let held = &mut data[position];
        let memory = match bytes {
            Lent::Shared(bytes) => std::ptr::from_ref(*bytes).cast_mut(),
            Lent::Exclusive(bytes) => std::ptr::from_mut(*bytes),
        };
        // `auto` runs a plan several times from the same inputs, and a memory limit may move an array away.
        let stays_in_place = device.chooser().is_none() && options.workspace.maximum.is_none();
        let is_aligned = memory.addr().is_multiple_of(held.param.layout.align as usize);
        if !executor.target.works_in_place() || !stays_in_place || !is_aligned || memory.is_empty() {
            return false;
        }
        let Some(buffer) = executor.buffer_of(position) else { return false };
        // SAFETY: The caller vouches for the bytes, and `Loan::check` that no kernel writes shared ones.
        let Some(region) = (unsafe { executor.store.session.borrow(memory) }) else { return false };
        self.borrowed.push(Borrowed { slot: *slot, position, buffer, former_role: held.role });
        executor.supply(position, shape, region.bytes, None);
        executor.store.set_borrowed(buffer, Some(region));
        held.role = Role::Kept;
        held.on_host = false;
        held.on_stages.clear();
        held.on_stages.push(0);
        true
    }
}

impl Drop for Borrower<'_> {
    fn drop(&mut self) {
        for Borrowed { position, buffer, former_role, .. } in self.borrowed.drain(..) {
            self.plan.stages[0].executor.store.set_borrowed(buffer, None);
            let held = &mut self.plan.data[position];
            held.role = former_role;
            held.on_host = true;
            held.on_stages.clear();
        }
    }
}

impl ExecutionPlan {
    /// Executes with the caller's own arrays in some slots, and leaves the results in those that are lent exclusively.
    ///
    /// The `cpu` device works on them where they are, if all the tasks run there and the plan has no memory limit.
    /// Otherwise they are copied. Afterwards the contents of those slots are unspecified, until they are set or lent again.
    ///
    /// ```
    /// use squall::{Device, ExecutionPlan, KernelFile, Lent, Loan, TaskGraph};
    ///
    /// let source = "#[kernel] fn twice(x: &mut [u8]) { for i in parallel(0..x.len()) { x[i] *= 2; } }";
    /// let mut graph = TaskGraph::new();
    /// let slot = graph.array::<u8>(&[]).untyped();
    /// graph.task(&KernelFile::new("twice.rs", source).default_entry()?, &[slot])?;
    ///
    /// let mut plan = ExecutionPlan::new(&graph, &Device::open("cpu")?)?;
    /// let mut pixels = [1, 2, 3];
    /// plan.execute_on_loan(&mut [Loan { slot, shape: &[3], bytes: Lent::Exclusive(&mut pixels) }])?;
    /// assert_eq!(pixels, [2, 4, 6]);
    /// # Ok::<(), squall::Error>(())
    /// ```
    pub fn execute_on_loan(&mut self, loans: &mut [Loan]) -> Result<Profile, Error> {
        self.changed_loans.clear();
        for (index, loan) in loans.iter().enumerate() {
            let position = self.input_position(loan.slot)?;
            let held = &self.data[position];
            if loans[..index].iter().any(|earlier| earlier.slot == loan.slot) {
                return Err(held.refuse("is lent twice"));
            }
            if held.is_array() {
                loan.check(&held.param, !self.is_produced(position)).map_err(|error| naming(&held.param, error))?;
            }
        }
        let mut borrower = Borrower { plan: self, borrowed: SmallVec::new() };
        let mut copied = Vec::new();
        for loan in loans {
            let position = borrower.plan.input_position(loan.slot)?;
            let is_array = borrower.plan.data[position].is_array();
            // SAFETY: This function holds `loans` for longer than `borrower`, and touches only those that are copied.
            let is_borrowed = is_array && unsafe { borrower.try_borrow(position, loan) };
            if is_borrowed {
                continue;
            }
            if !borrower.plan.is_produced(position) {
                let dtype = borrower.plan.data[position].tensor.dtype();
                borrower.plan.set(loan.slot, Tensor::from_bytes(dtype, loan.shape, loan.bytes.get())?)?;
            }
            copied.push(loan);
        }
        let outcome = borrower.plan.execute();
        let Borrower { plan, borrowed } = &mut borrower;
        let changed = borrowed.iter().filter(|loan| plan.stages[0].executor.store.is_changed(loan.buffer));
        plan.changed_loans.extend(changed.map(|loan| loan.slot));
        let profile = outcome?;
        copied.retain(|loan| matches!(loan.bytes, Lent::Exclusive(_)));
        let results = copied.iter().map(|loan| plan.fetch(loan.slot).cloned()).collect::<Result<Vec<_>, _>>()?;
        for (loan, result) in copied.into_iter().zip(results) {
            match &mut loan.bytes {
                Lent::Exclusive(bytes) if bytes.len() == result.bytes().len() => bytes.copy_from_slice(result.bytes()),
                _ => {
                    return Err(Error::Input(format!(
                        "a result has the shape {:?}, and its array another",
                        result.shape()
                    )));
                }
            }
        }
        Ok(profile)
    }

    fn is_produced(&self, position: usize) -> bool {
        self.stages.iter().any(|stage| stage.executor.produces(position))
    }

    /// The loans that the last [`execute_on_loan`](Self::execute_on_loan) has begun to write where they are. If it has
    /// failed, these may be partly changed, and the others are as they were.
    pub fn changed_loans(&self) -> &[Slot] {
        &self.changed_loans
    }
}
