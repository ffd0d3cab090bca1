//! The registers of one function: the user's names where a value has one, and numbers otherwise.

use crate::back::names::Names;
use crate::ir::Type;

const CLASSES: [(&str, &str); 5] = [("pred", "p"), ("b32", "r"), ("b64", "rd"), ("f32", "f"), ("f64", "fd")];

/// PTX's own registers.
const SPECIAL: &str = "tid ntid laneid warpid nwarpid ctaid nctaid smid nsmid gridid clusterid nclusterid clock \
    globaltimer globaltimer_lo globaltimer_hi clock_hi lanemask_eq lanemask_le lanemask_lt lanemask_ge lanemask_gt \
    is_explicit_cluster cluster_ctaid cluster_nctaid cluster_ctarank cluster_nctarank total_smem_size aggr_smem_size \
    dynamic_smem_size current_graph_exec reserved_smem_offset reserved_smem_offset_begin reserved_smem_offset_end \
    reserved_smem_offset_cap";

/// The registers of one type.
struct Class {
    ty: &'static str,
    /// That of the numbered ones.
    prefix: &'static str,
    numbered: u32,
    named: Vec<String>,
}

pub struct Registers {
    names: Names,
    classes: [Class; 5],
}

impl Registers {
    pub fn new() -> Self {
        let classes = CLASSES.map(|(ty, prefix)| Class { ty, prefix, numbered: 0, named: Vec::new() });
        Self { names: Names::new(SPECIAL), classes }
    }

    pub fn fresh(&mut self, ty: Type, name: Option<&str>) -> String {
        let class = if ty == Type::Bool { 0 } else { 1 + 2 * usize::from(ty.is_float()) + usize::from(ty.size() == 8) };
        let Class { prefix, numbered, named, .. } = &mut self.classes[class];
        let Some(stem) = name.map(Names::stem) else {
            *numbered += 1;
            return format!("%{prefix}{}", *numbered - 1);
        };
        // Such a name may be that of a numbered register, ours or PTX's.
        let letters = stem.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
        let families = ["p", "r", "rd", "f", "fd", "pm", "envreg", "clock", "reserved_smem_offset"];
        let is_numbered = letters != stem && families.contains(&letters);
        let register = format!("%{}", self.names.claim(&if is_numbered { format!("{stem}v") } else { stem }));
        named.push(register.clone());
        register
    }

    pub fn declarations(&self) -> impl Iterator<Item = String> {
        self.classes.iter().flat_map(|Class { ty, prefix, numbered, named }| {
            let numbered = (*numbered > 0).then(|| format!("%{prefix}<{numbered}>"));
            let lists = numbered.into_iter().chain(named.chunks(6).map(|names| names.join(", ")));
            lists.map(move |list| format!(".reg .{ty} {list};"))
        })
    }
}
