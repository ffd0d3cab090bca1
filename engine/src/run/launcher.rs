//! One kernel on one device. A launch runs a variant of it that has every check which its arguments do not settle.

use super::guarding::Guarding;
use super::streaming::Piecewise;
use super::variants::{Decision, Facts, Selection, VariantCache};
use crate::devices::backend::{Code, Failure};
use crate::memory::Store;
use crate::profile::Phase;
use squall_compiler::Kernel;
use squall_compiler::analysis::{Footprint, Proofs, Prover, SmallSizes};
use squall_compiler::back::gpu::{Layout, Planner};
use squall_compiler::ir::{Inst, Op, Origin};
use squall_compiler::target::Target;

pub struct Launcher {
    pub kernel: Kernel,
    pub footprint: Footprint,
    /// The tasks that it runs.
    pub origins: Vec<Origin>,
    /// How it runs in pieces, once it has had to.
    pub piecewise: Option<Piecewise>,
    /// For a kernel of the program whose iterations may meet. It then never runs as it is.
    pub guarding: Option<Guarding>,
    pub prover: Prover,
    small_sizes: SmallSizes,
    /// For a GPU. It is made at the first launch, since a kernel that is fused or guarded never runs as it is.
    planner: Option<Planner>,
    target: Target,
    variants: VariantCache,
    /// What the last launch ran, which spares the proof if the next has the same arguments.
    last_selection: Option<Selection>,
    last_args: Vec<u64>,
    /// The last answer of [`may_fail`](Self::may_fail), with its arguments.
    last_risk: Option<(Vec<u64>, bool)>,
}

/// Whether the rounding of a result may depend on the variant, though it must repeat bit for bit. The shape of a
/// reduction's tree may. So may which products are fused, where loops of known sizes are unrolled or shared among threads.
fn rounds_by_variant(kernel: &Kernel, target: Target, small_sizes: &SmallSizes) -> bool {
    let function = &kernel.function;
    let gives_float = |inst: &Inst| inst.results.iter().any(|result| function.ty(*result).is_float());
    function.body.any(&|inst| match inst.op {
        Op::Reduce(..) | Op::Update(..) => function.ty(inst.args[1]).is_float(),
        Op::For(_) => target.optimises() && gives_float(inst),
        _ => !small_sizes.is_empty() && gives_float(inst),
    })
}

impl Launcher {
    pub fn of_program(kernel: Kernel, target: Target) -> Self {
        let guarding = if target.optimises() { Guarding::of(&kernel, target) } else { None };
        let origins = vec![kernel.grid().origin.clone()];
        let mut launcher = Self::new(kernel, origins, target);
        launcher.footprint.can_fuse &= guarding.is_none();
        Self { guarding, ..launcher }
    }

    /// For a kernel that is safe to run as it is.
    pub fn new(kernel: Kernel, origins: Vec<Origin>, target: Target) -> Self {
        let small_sizes = if target.vectorises() { SmallSizes::of(&kernel.function) } else { SmallSizes::default() };
        Self {
            footprint: Footprint::of(&kernel),
            prover: Prover::new(&kernel.function),
            variants: VariantCache::new(rounds_by_variant(&kernel, target, &small_sizes)),
            small_sizes,
            planner: None,
            piecewise: None,
            guarding: None,
            last_selection: None,
            last_args: Vec::new(),
            last_risk: None,
            kernel,
            origins,
            target,
        }
    }

    pub async fn code_for(&mut self, args: &[u64], store: &mut Store) -> Result<Code, Failure> {
        if let Some(last) = self.last_selection
            && self.last_args == args
            && self.variants.try_repeat(last)
        {
            return Ok(last.code);
        }
        let facts = self.facts_of(args);
        let selection = match self.variants.decide(&facts) {
            Decision::Run(selection) => selection,
            Decision::Compile(assumed) => self.compile(assumed, &facts, store).await?,
        };
        self.last_selection = Some(selection);
        args.clone_into(&mut self.last_args);
        Ok(selection.code)
    }

    pub fn may_fail(&mut self, args: &[u64]) -> bool {
        self.last_risk.take_if(|(known_args, _)| known_args != args);
        self.last_risk.get_or_insert_with(|| (args.into(), self.prover.may_fail(&self.kernel.function, args))).1
    }

    fn facts_of(&mut self, args: &[u64]) -> Facts {
        let extents = &args[..self.kernel.rank()];
        Facts {
            proved: if self.target.optimises() {
                self.prover.prove(&self.kernel.function, args).union(&self.small_sizes.among(args, extents.len()))
            } else {
                Proofs::default()
            },
            layout: self.layout_for(args),
        }
    }

    fn layout_for(&mut self, args: &[u64]) -> Option<Layout> {
        let Target::Gpu(gpu) = &self.target else { return None };
        self.planner.get_or_insert_with(|| Planner::new(&self.kernel, gpu)).for_launch(&self.kernel, args)
    }

    /// What the last launch has made use of, beyond what always holds.
    pub fn last_proofs(&self) -> Option<&Proofs> {
        self.variants.assumed_by(self.last_selection?).map(|assumed| &assumed.proved)
    }

    /// What the last launch ran, on a target that leaves out checks.
    pub fn last_variant(&self) -> Option<Kernel> {
        let assumed = self.variants.assumed_by(self.last_selection?)?;
        self.target.optimises().then(|| assumed.specialise(&self.kernel, &self.prover.always))
    }

    /// Undoes [`finish_compiling`](Self::finish_compiling), for launches that are to get variants of their own.
    pub fn allow_compiling(&mut self) {
        self.variants.thaw();
    }

    /// Compiles the variant with every check, and has later launches make do with what there is.
    pub async fn finish_compiling(&mut self, store: &mut Store) -> Result<(), Failure> {
        if !self.variants.has_fallback() {
            self.compile(Facts::default(), &Facts::default(), store).await?;
        }
        self.variants.is_frozen = true;
        Ok(())
    }

    /// Adds a variant that assumes `assumed`, for a launch with these `facts`.
    async fn compile(&mut self, assumed: Facts, facts: &Facts, store: &mut Store) -> Result<Selection, Failure> {
        // The launches before are not part of the compiler's time, and none may be running code that is released.
        store.session.finish().await?;
        let start = store.recorder.now();
        let kernel = if self.target.optimises() {
            assumed.specialise(&self.kernel, &self.prover.always)
        } else {
            self.kernel.clone()
        };
        let code = store.session.compile(&kernel).await?;
        let selection = self.variants.insert(assumed, code, facts);
        if let Some(evicted) = self.variants.evict() {
            self.last_selection.take_if(|last| last.code.index == evicted.index);
            store.session.release(evicted)?;
        }
        store.recorder.record(Phase::Compile, start, 0);
        Ok(selection)
    }
}
