//! The compiled variants of one kernel: which to run, when to compile another, and which to give up for it.
//!
//! A variant makes use of what some launch's arguments settled, and so suits only launches that settle that
//! too. Each of the first few kinds of launch gets a variant of its own at once. After that a launch makes do with the
//! best that suits it, and only a growing number of such launches earns one more compilation. So `n` launches compile
//! at most about `log₂ n` times however they change, and a kind of launch that lasts gets its own variant in the end.

use crate::devices::backend::Code;
use squall_compiler::analysis::Proofs;
use squall_compiler::back::gpu::Layout;
use squall_compiler::{Kernel, passes};

/// How many kinds of launch get their own variant without waiting.
const EAGER_VARIANTS: u32 = 4;
/// How many launches must make do before the next gets one. It doubles each time.
const FIRST_WAIT: u64 = 16;
/// How many times a launch that no variant suits has the general one compiled anew. The last has every check.
const GENERALISATIONS: u32 = 4;
/// Room for all of those, so that only a variant that was waited for evicts another.
const MOST_VARIANTS: usize = (EAGER_VARIANTS + GENERALISATIONS) as usize;

/// What the arguments of a launch settle. By default, nothing.
#[derive(Clone, Default)]
pub struct Facts {
    /// Beyond what holds for any arguments.
    pub proved: Proofs,
    /// How a GPU is to run it. With none, it runs in the way that suits any sizes.
    pub layout: Option<Layout>,
}

impl Facts {
    fn follow_from(&self, other: &Facts) -> bool {
        self.proved.within(&other.proved) && (self.layout.is_none() || self.layout == other.layout)
    }

    fn shared_with(&self, other: &Facts) -> Facts {
        let layout = self.layout.filter(|_| self.layout == other.layout);
        Facts { proved: self.proved.intersection(&other.proved), layout }
    }

    /// The kernel for launches of which these hold.
    pub fn specialise(&self, kernel: &Kernel, always: &Proofs) -> Kernel {
        let mut variant = passes::specialise(kernel, &self.proved.union(always));
        variant.choices.layout = self.layout;
        variant
    }
}

struct Variant {
    assumed: Facts,
    code: Code,
    last_used: u64,
}

/// What a launch is to run.
pub enum Decision {
    Run(Selection),
    /// A new variant that assumes these facts.
    Compile(Facts),
}

/// The variant that a launch runs.
#[derive(Clone, Copy)]
pub struct Selection {
    pub code: Code,
    /// Whether it makes use of all that the launch's arguments settle.
    is_exact: bool,
}

pub struct VariantCache {
    /// The oldest first.
    variants: Vec<Variant>,
    /// Counts the selections, to tell which variant was used longest ago.
    clock: u64,
    /// What has held for every launch so far. The general variant assumes just this.
    common: Option<Facts>,
    /// How many variants were compiled for one kind of launch.
    specialisations: u32,
    generalisations: u32,
    /// How many launches have made do with a variant that is not theirs, since the last that got its own.
    misses: u64,
    /// Whether arguments that have run one variant must never run another.
    is_sticky: bool,
    /// Whether nothing is to be compiled merely for speed.
    pub is_frozen: bool,
}

impl VariantCache {
    pub fn new(is_sticky: bool) -> Self {
        Self {
            variants: Vec::new(),
            clock: 0,
            common: None,
            specialisations: 0,
            generalisations: 0,
            misses: 0,
            is_sticky,
            is_frozen: false,
        }
    }

    /// Lets the next few kinds of launch have their own variants at once, as the first did.
    pub fn thaw(&mut self) {
        self.is_frozen = false;
        if !self.is_sticky {
            self.specialisations = 0;
        }
    }

    fn may_specialise(&self) -> bool {
        let has_waited = |earlier: u32| self.misses >= FIRST_WAIT.saturating_mul(2_u64.saturating_pow(earlier));
        match self.specialisations.checked_sub(EAGER_VARIANTS) {
            _ if self.is_frozen => false,
            // The launch that made do may come again, and must run what it ran then.
            _ if self.is_sticky && self.misses > 0 => false,
            None => true,
            Some(earlier) => !self.is_sticky && has_waited(earlier),
        }
    }

    /// Counts a launch with the same arguments as the last. Returns whether it may run what that did, with no new decision.
    pub fn try_repeat(&mut self, last: Selection) -> bool {
        if last.is_exact {
            return true;
        }
        self.misses += 1;
        !self.may_specialise()
    }

    pub fn decide(&mut self, facts: &Facts) -> Decision {
        let common = self.common.as_ref().map_or_else(|| facts.clone(), |common| common.shared_with(facts));
        self.common = Some(common.clone());
        let best = self.best_for(facts);
        if let Some(position) = best
            && facts.follow_from(&self.variants[position].assumed)
        {
            return Decision::Run(self.select(position, facts));
        }
        if self.may_specialise() {
            self.specialisations += 1;
            self.misses = 0;
            return Decision::Compile(facts.clone());
        }
        self.misses += 1;
        if let Some(position) = best {
            return Decision::Run(self.select(position, facts));
        }
        self.generalisations += 1;
        Decision::Compile(if self.generalisations < GENERALISATIONS { common } else { Facts::default() })
    }

    /// The position of a variant that suits these facts, and assumes as many of them as any.
    fn best_for(&self, facts: &Facts) -> Option<usize> {
        let assumed = |position: usize| &self.variants[position].assumed;
        (0..self.variants.len())
            .filter(|position| assumed(*position).follow_from(facts))
            .reduce(|best, other| if assumed(best).follow_from(assumed(other)) { other } else { best })
    }

    fn select(&mut self, position: usize, facts: &Facts) -> Selection {
        self.clock += 1;
        let variant = &mut self.variants[position];
        variant.last_used = self.clock;
        Selection { code: variant.code, is_exact: facts.follow_from(&variant.assumed) }
    }

    /// Whether some variant suits any launch.
    pub fn has_fallback(&self) -> bool {
        self.best_for(&Facts::default()).is_some()
    }

    /// Adds a variant, and selects it for a launch with these facts.
    pub fn insert(&mut self, assumed: Facts, code: Code, facts: &Facts) -> Selection {
        self.variants.push(Variant { assumed, code, last_used: 0 });
        self.select(self.variants.len() - 1, facts)
    }

    /// If there is a variant too many, gives up the one used longest ago, for the caller to release. One that suits
    /// all the launches that the others do stays, since it spares compiling.
    pub fn evict(&mut self) -> Option<Code> {
        if self.variants.len() <= MOST_VARIANTS {
            return None;
        }
        let is_general =
            |variant: &Variant| self.variants.iter().all(|other| variant.assumed.follow_from(&other.assumed));
        let evictable = self.variants.iter().enumerate().filter(|(_, variant)| !is_general(variant));
        let (position, _) = evictable.min_by_key(|(_, variant)| variant.last_used)?;
        Some(self.variants.remove(position).code)
    }

    /// What the selected variant assumes, unless it has been evicted since.
    pub fn assumed_by(&self, selection: Selection) -> Option<&Facts> {
        let variant = self.variants.iter().find(|variant| variant.code.index == selection.code.index)?;
        Some(&variant.assumed)
    }
}
