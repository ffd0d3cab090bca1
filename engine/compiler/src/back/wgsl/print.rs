//! Prints legal functions as one WGSL module.

use super::expressions::{Dialect, Text};
use super::reserved::RESERVED;
use super::routines::Routine;
use super::words::{Element, Elements};
use super::{ARGS_BINDING, EntryPoint, FIRST_BUFFER_BINDING, Legal, ZERO_BINDING, bindings};
use crate::Listing;
use crate::Span;
use crate::back::names::Names;
use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A longer expression gets a `let` of its own.
const INLINE_LENGTH: usize = 60;

pub(super) struct Printer<'r> {
    dialect: Dialect,
    routines: &'r [Arc<Routine>],
    /// Those of the module. Each function adds its own to a copy.
    names: Names,
    listing: Listing,
}

impl<'r> Printer<'r> {
    pub fn new(dialect: Dialect, routines: &'r [Arc<Routine>]) -> Self {
        let mut names = Names::new(RESERVED);
        routines.iter().for_each(|routine| drop(names.claim(&routine.name)));
        let mut listing = Listing::default();
        if dialect.wide {
            listing.line(0, Span::default(), "enable wgpu_f64;");
        }
        Self { dialect, routines, names, listing }
    }

    fn line(&mut self, text: &str) {
        self.listing.line(0, Span::default(), text);
    }

    pub fn entry_point(&mut self, Legal { function, geometry, elements, packed }: Legal) -> EntryPoint {
        let name = self.names.claim(&function.name);
        let record = self.names.claim(&format!("Args_{name}"));
        let args = self.names.claim("args");
        let mut fields = Names::new(RESERVED);
        let mut params = Vec::new();
        self.line(&format!("struct {record} {{"));
        for param in &function.body.params {
            let field = fields.claim(function.name_of(*param).map_or("value", |name| name));
            self.line(&format!("    {field}: {},", self.dialect.ty(function.ty(*param))));
            params.push((*param, Text::atom(format!("{args}.{field}"))));
        }
        self.line("}");
        self.line(&format!("@group(0) @binding({ARGS_BINDING}) var<uniform> {args}: {record};"));

        let used = bindings::used(&function);
        let mut memories = FxHashMap::default();
        for (slot, bound) in (FIRST_BUFFER_BINDING..).zip(&used) {
            let (memory, binding) = bound;
            let variable = self.names.claim(&function.memory(*memory).name);
            let element = self.element(elements.0[memory]);
            let access = if binding.writable { "read_write" } else { "read" };
            self.line(&format!("@group(0) @binding({slot}) var<storage, {access}> {variable}: array<{element}>;"));
            memories.insert(*memory, variable);
        }
        for (memory, element) in
            elements.0.iter().filter(|(memory, _)| function.memory(**memory).space == Space::Workgroup)
        {
            let info = function.memory(*memory);
            let variable = self.names.claim(&function.memory(*memory).name);
            self.line(&format!(
                "var<workgroup> {variable}: array<{}, {}>;",
                self.element(*element),
                info.bytes.div_ceil(element.ty.size())
            ));
            memories.insert(*memory, variable);
        }

        let mut body = Body::new(self, &function, &elements, memories);
        body.texts.extend(params);
        body.region(&function.body, 1);
        let inputs = body.inputs.into_values().map(|input| input.1).collect::<Vec<_>>().join(", ");
        let listing = body.listing;
        self.line("");
        self.line(&format!("@compute @workgroup_size({})", geometry.threads));
        self.line(&format!("fn {name}({inputs}) {{"));
        self.listing.append(listing);
        self.line("}");
        self.line("");
        let args = function.body.params.iter().map(|param| function.ty(*param)).collect();
        EntryPoint { name, geometry, args, bindings: used.into_iter().map(|(_, binding)| binding).collect(), packed }
    }

    fn element(&self, element: Element) -> String {
        match element {
            Element { atomic: true, ty, .. } => format!("atomic<{ty}>"),
            Element { in_fours: true, ty, .. } => format!("vec4<{ty}>"),
            Element { ty, .. } => self.dialect.ty(ty).into(),
        }
    }

    pub fn finish(mut self) -> Listing {
        self.line(
            "// Always zero. Mixing it into a number's bits keeps the driver from rearranging arithmetic across it.",
        );
        let zero = if self.dialect.searches_uniforms { "array<vec4<u32>, 2>" } else { "u32" };
        self.line(&format!("@group(0) @binding({ZERO_BINDING}) var<uniform> zero: {zero};"));
        self.routines.iter().for_each(|routine| self.listing.append(routine.listing.clone()));
        self.listing
    }

    /// The text of one routine, where the printer's are those that it calls.
    pub fn routine(&self, routine: &Function) -> Listing {
        let no_memory = Elements(BTreeMap::new());
        let mut whole = Listing::default();
        let mut body = Body::new(self, routine, &no_memory, FxHashMap::default());
        let declare = |param: &Value| format!("{}: {}", body.name(*param), self.dialect.ty(routine.ty(*param)));
        let params = routine.body.params.iter().map(declare).collect::<Vec<_>>().join(", ");
        let result = routine.body.yields[0];
        body.region(&routine.body, 1);
        let head = format!("fn {}({params}) -> {} {{", routine.name, self.dialect.ty(routine.ty(result)));
        ["", &head].iter().for_each(|line| whole.line(0, Span::default(), line));
        whole.append(std::mem::take(&mut body.listing));
        whole.line(1, Span::default(), &format!("return {};", body.text(result).text));
        whole.line(0, Span::default(), "}");
        whole
    }
}

struct Body<'f> {
    dialect: Dialect,
    function: &'f Function,
    elements: &'f Elements,
    written: FxHashSet<Memory>,
    uses: Vec<u32>,
    names: Names,
    memories: FxHashMap<Memory, String>,
    texts: FxHashMap<Value, Text>,
    /// For each built-in value used: its name here, and its declaration.
    inputs: BTreeMap<&'static str, (String, String)>,
    listing: Listing,
    span: Span,
}

impl<'f> Body<'f> {
    fn new(
        module: &Printer,
        function: &'f Function,
        elements: &'f Elements,
        memories: FxHashMap<Memory, String>,
    ) -> Self {
        Self {
            dialect: module.dialect,
            function,
            elements,
            written: function.body.written(),
            uses: function.use_counts(),
            names: module.names.clone(),
            memories,
            texts: FxHashMap::default(),
            inputs: BTreeMap::new(),
            listing: Listing::default(),
            span: Span::default(),
        }
    }

    fn line(&mut self, depth: usize, text: &str) {
        self.listing.line(depth, self.span, text);
    }

    fn text(&self, value: Value) -> Text {
        match self.function.constant(value) {
            Some(bits) => self.dialect.constant(self.function.ty(value), bits),
            None => self.texts[&value].clone(),
        }
    }

    fn name(&mut self, value: Value) -> String {
        let name = self.names.claim(self.function.name_of(value).map_or("", |name| name));
        self.texts.insert(value, Text::atom(&name));
        name
    }

    fn bind(&mut self, depth: usize, value: Value, text: &str) {
        let name = self.name(value);
        self.line(depth, &format!("let {name} = {text};"));
    }

    fn declare(&mut self, depth: usize, value: Value, initial: Option<Value>) {
        let name = self.name(value);
        let ty = self.dialect.ty(self.function.ty(value));
        let rest = initial.map_or(format!(": {ty}"), |initial| format!(" = {}", self.text(initial).text));
        self.line(depth, &format!("var {name}{rest};"));
    }

    /// Assigns all at once, so a source that names one of the earlier variables is saved first.
    fn assign(&mut self, depth: usize, variables: &[Value], values: &[Value]) {
        let mut pairs: Vec<_> =
            variables.iter().zip(values).map(|(to, from)| (self.text(*to).text, self.text(*from).text)).collect();
        pairs.retain(|(to, from)| to != from);
        let mut earlier = FxHashSet::default();
        for (to, from) in &mut pairs {
            if from.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| earlier.contains(word)) {
                let saved = self.names.claim("next");
                self.line(depth, &format!("let {saved} = {from};"));
                *from = saved;
            }
            earlier.insert(to.clone());
        }
        pairs.iter().for_each(|(to, from)| self.line(depth, &format!("{to} = {from};")));
    }

    fn region(&mut self, region: &Region, depth: usize) {
        self.statements(region, depth, &[]);
    }

    /// `results` are those of the `Loop` that the region belongs to.
    fn statements(&mut self, region: &Region, depth: usize, results: &[Value]) {
        // An expression may stand where it is used if that is in the same region, and so is evaluated as often.
        let used_here: FxHashSet<_> = region.insts.iter().flat_map(|inst| &inst.args).chain(&region.yields).collect();
        let bounds: FxHashSet<_> = region
            .insts
            .iter()
            .filter(|inst| matches!(inst.op, Op::For(_) | Op::Atomic(..)))
            .flat_map(|inst| &inst.args)
            .collect();
        for inst in &region.insts {
            self.span = inst.span;
            let args: Vec<_> = inst.args.iter().map(|arg| self.text(*arg)).collect();
            let Some((text, is_stable)) = self.expression(inst, &args) else {
                self.statement(inst, &args, depth, results);
                continue;
            };
            let result = inst.results[0];
            let is_single_use =
                self.uses[result.index()] == 1 && used_here.contains(&result) && !bounds.contains(&result);
            if matches!(inst.op, Op::Builtin(_))
                || (is_stable
                    && is_single_use
                    && self.function.name_of(result).is_none()
                    && text.text.len() <= INLINE_LENGTH)
            {
                self.texts.insert(result, text);
            } else {
                self.bind(depth, result, &text.text);
            }
        }
    }

    fn place(&self, memory: Memory, index: &Text) -> String {
        match self.elements.0[&memory].in_fours {
            true => format!("{}[{} & 3u]", self.vector(memory, index), index.operand()),
            false => format!("{}[{}]", self.memories[&memory], index.text),
        }
    }

    /// The four elements among which the index lies.
    fn vector(&self, memory: Memory, index: &Text) -> String {
        format!("{}[{} >> 2u]", self.memories[&memory], index.operand())
    }

    /// The instruction as an expression, and whether it would give the same later.
    fn expression(&mut self, inst: &Inst, args: &[Text]) -> Option<(Text, bool)> {
        let list = |args: &[Text]| args.iter().map(|arg| &*arg.text).collect::<Vec<_>>().join(", ");
        let (text, is_stable) = match inst.op {
            Op::Calc(calc) => {
                return Some((
                    self.dialect.calc(calc, self.function.ty(inst.args[0]), self.function.ty(inst.results[0]), args),
                    true,
                ));
            }
            Op::Call(ref routine) => (format!("{routine}({})", list(args)), true),
            Op::Builtin(builtin) => (self.builtin(builtin), true),
            Op::ShuffleXor => (format!("subgroupShuffleXor({})", list(args)), false),
            Op::Broadcast(memory, _) => (format!("workgroupUniformLoad(&{})", self.place(memory, &args[0])), false),
            Op::Load(memory, _) if !self.elements.0[&memory].atomic => {
                (self.place(memory, &args[0]), !self.written.contains(&memory))
            }
            Op::Load(memory, _) | Op::Atomic(memory, _, Atomic::Load) => {
                (format!("atomicLoad(&{})", self.place(memory, &args[0])), false)
            }
            Op::Atomic(memory, _, atomic @ (Atomic::Swap | Atomic::Update(_))) => {
                let name = if let Atomic::Update(calc) = atomic { format!("{calc:?}") } else { "Exchange".into() };
                (format!("atomic{name}(&{}, {})", self.place(memory, &args[0]), args[1].text), false)
            }
            _ => return None,
        };
        Some((Text::atom(text), is_stable))
    }

    fn builtin(&mut self, builtin: Builtin) -> String {
        let (source, wanted, axis) = match builtin {
            Builtin::Lane => ("local_invocation_index", "lane", None),
            Builtin::Group(axis) => ("workgroup_id", "group", Some(axis)),
            Builtin::Groups(axis) => ("num_workgroups", "groups", Some(axis)),
            Builtin::Subgroup => ("subgroup_id", "subgroup", None),
            Builtin::SubgroupLane => ("subgroup_invocation_id", "subgroup_lane", None),
            Builtin::Subgroups => ("num_subgroups", "subgroup_count", None),
            Builtin::SubgroupSize => ("subgroup_size", "subgroup_width", None),
        };
        let (name, _) = self.inputs.entry(source).or_insert_with(|| {
            let name = self.names.claim(wanted);
            (name.clone(), format!("@builtin({source}) {name}: {}", if axis.is_some() { "vec3<u32>" } else { "u32" }))
        });
        format!("{name}{}", axis.map_or("", |axis| [".x", ".y", ".z"][usize::from(axis)]))
    }

    fn statement(&mut self, inst: &Inst, args: &[Text], depth: usize, loop_results: &[Value]) {
        match inst.op {
            Op::Declare(memory) => {
                let (Some(element), info) = (self.elements.0.get(&memory), self.function.memory(memory)) else {
                    return;
                };
                let name = self.names.claim(&info.name);
                let length = info.bytes.div_ceil(element.ty.size()).max(1);
                self.line(depth, &format!("var {name}: array<{}, {length}>;", self.dialect.ty(element.ty)));
                self.memories.insert(memory, name);
            }
            Op::LoadRun(memory, ..) => {
                let name = self.names.claim("four");
                self.line(depth, &format!("let {name} = {};", self.vector(memory, &args[0])));
                let parts = ['x', 'y', 'z', 'w'].map(|part| Text::atom(format!("{name}.{part}")));
                self.texts.extend(inst.results.iter().copied().zip(parts));
            }
            Op::StoreRun(memory, ..) => {
                let parts: Vec<_> = args[1..].iter().map(|arg| &*arg.text).collect();
                self.line(depth, &format!("{} = vec4({});", self.vector(memory, &args[0]), parts.join(", ")));
            }
            Op::Store(memory, _) if self.elements.0[&memory].atomic => {
                self.line(depth, &format!("atomicStore(&{}, {});", self.place(memory, &args[0]), args[1].text));
            }
            Op::Store(memory, _) => self.line(depth, &format!("{} = {};", self.place(memory, &args[0]), args[1].text)),
            Op::Atomic(memory, ..) => {
                // WGSL's exchange may fail for no reason, and must then be tried again.
                self.declare(depth, inst.results[0], None);
                let old = self.text(inst.results[0]).text;
                let outcome = self.names.claim("outcome");
                let place = self.place(memory, &args[0]);
                let expected = &args[1].text;
                let new = &args[2].text;
                self.line(depth, "loop {");
                self.line(
                    depth + 1,
                    &format!("let {outcome} = atomicCompareExchangeWeak(&{place}, {expected}, {new});"),
                );
                self.line(depth + 1, &format!("{old} = {outcome}.old_value;"));
                self.line(depth + 1, &format!("if {outcome}.exchanged || {old} != {expected} {{ break; }}"));
                self.line(depth, "}");
            }
            Op::Barrier(orders_buffers) => {
                if orders_buffers {
                    self.line(depth, "storageBarrier();");
                }
                self.line(depth, "workgroupBarrier();");
            }
            Op::While => {
                self.line(depth, &format!("if !{} {{", args[0].operand()));
                self.assign(depth + 1, loop_results, &inst.args[1..]);
                self.line(depth + 1, "break;");
                self.line(depth, "}");
            }
            Op::If => self.branch(inst, &args[0], depth),
            Op::For(_) | Op::Loop => self.looping(inst, args, depth),
            ref other => unreachable!("{other:?} is lowered before printing"),
        }
    }

    fn branch(&mut self, inst: &Inst, condition: &Text, depth: usize) {
        inst.results.iter().for_each(|result| self.declare(depth, *result, None));
        for (side, head) in inst.regions.iter().zip([format!("if {} {{", condition.text), "} else {".into()]) {
            if head.starts_with("if") || !side.insts.is_empty() || !side.yields.is_empty() {
                self.line(depth, &head);
                self.region(side, depth + 1);
                self.span = inst.span;
                self.assign(depth + 1, &inst.results, &side.yields);
            }
        }
        self.line(depth, "}");
    }

    fn looping(&mut self, inst: &Inst, args: &[Text], depth: usize) {
        let body = &inst.regions[0];
        let counted = usize::from(inst.op.is_for());
        let carried = &body.params[counted..];
        carried
            .iter()
            .zip(&inst.args[2 * counted..])
            .for_each(|(param, initial)| self.declare(depth, *param, Some(*initial)));
        let leaving = if inst.op.is_for() { carried } else { &body.exit().args[1..] };
        for (result, value) in inst.results.iter().zip(leaving) {
            if carried.contains(value) {
                drop(self.texts.insert(*result, self.text(*value)))
            } else {
                self.declare(depth, *result, None)
            }
        }
        if inst.op.is_for() {
            let index = self.name(body.params[0]);
            self.line(
                depth,
                &format!("for (var {index} = {}; {index} < {}; {index}++) {{", args[0].text, args[1].operand()),
            );
        } else {
            self.line(depth, "loop {");
        }
        self.statements(body, depth + 1, &inst.results);
        self.span = inst.span;
        self.assign(depth + 1, carried, &body.yields);
        self.line(depth, "}");
    }
}
