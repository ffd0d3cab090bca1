//! Structs and enums, and how any value lies in memory.
//!
//! A value has *parts*. Those of an enum with data are its tag and then the fields of all its variants, side by side: a
//! device has no unions. An enum with none is just its tag.

use super::*;
use crate::Layout;
use crate::front::types::BodyId;
use crate::ir::Type;

pub struct AdtShape {
    /// In terms of its generic parameters.
    pub parts: List,
    pub variants: Vec<VariantShape>,
    /// The type of an enum's tag.
    pub tag: Option<Scalar>,
    /// The type that Rust gives its discriminants.
    pub discriminant: Scalar,
    pub predicates: Vec<Predicate>,
    /// Whether `repr` asks for C's layout, or for an integer.
    pub has_fixed_layout: bool,
}

pub struct VariantShape {
    pub discriminant: i128,
    /// The positions of its fields among the parts.
    pub fields: std::ops::Range<usize>,
}

impl AdtShape {
    pub fn is_only_tag(&self) -> bool {
        self.tag.is_some() && self.parts.len() == 1
    }
}

impl Front {
    pub fn adt_context(&self, id: AdtId) -> Result<Context> {
        let item = &self.items[id];
        self.once(&item.context, item.head.scope, item.head.span, || {
            let context = self.with_generics(Context::of(item.head.scope), &item.generics)?;
            Ok(Context {
                self_ty: Some(Ty { kind: Kind::Adt(id), args: List::identity(context.generics.len()) }),
                ..context
            })
        })
    }

    pub fn shape(&self, id: AdtId) -> Result<Rc<AdtShape>> {
        let item = &self.items[id];
        self.once(&item.shape, item.head.scope, item.head.span, || self.read_shape(id).map(Rc::new))
    }

    fn read_shape(&self, id: AdtId) -> Result<AdtShape> {
        let item = &self.items[id];
        self.refuse_destructor(id)?;
        let repr = parse::attribute_words(&item.attributes, "repr");
        if let Some(word) =
            repr.iter().find(|word| ["packed", "align", "u128", "i128", "simd"].contains(&word.as_str()))
        {
            return Err(unsupported(item.head.span, &format!("`#[repr({word})]`"), "remove it, and pad with fields"));
        }
        let context = self.adt_context(id)?;
        let integer = repr.iter().find_map(|word| Scalar::from_name(word));
        let discriminant = integer.unwrap_or(Scalar::Isize);
        let discriminants = self.discriminants(item, discriminant)?;
        let tag = item.is_enum.then(|| match integer {
            Some(integer) => integer,
            None if discriminants == [0, 1] && item.variants.iter().any(|variant| !variant.fields.is_empty()) => {
                Scalar::Bool
            }
            None if discriminants.iter().all(|value| Type::I32.holds(*value)) => Scalar::I32,
            None => Scalar::I64,
        });
        let mut parts = Vec::from_iter(tag.map(Ty::from));
        let mut variants = Vec::new();
        for (variant, discriminant) in item.variants.iter().zip(discriminants) {
            variants.push(VariantShape { discriminant, fields: parts.len()..parts.len() + variant.fields.len() });
            for field in &variant.fields {
                parts.push(self.reader(&context).ty(&field.ty)?);
            }
        }
        let mut predicates = Vec::new();
        self.reader(&context).predicates(&item.generics, &mut predicates)?;
        let has_fixed_layout = repr.iter().any(|word| word != "Rust");
        Ok(AdtShape { parts: parts.into_iter().collect(), variants, tag, discriminant, predicates, has_fixed_layout })
    }

    fn refuse_destructor(&self, id: AdtId) -> Result<()> {
        let is_own =
            |block: &&ImplId| self.impl_header(**block).is_ok_and(|header| header.args[0].kind == Kind::Adt(id));
        match self.items.impls_of(self.items.known_trait(Known::Drop)).iter().find(is_own) {
            Some(block) => {
                Err(unsupported(self.items[*block].span, "a type that has a `Drop`", "call a method in its place"))
            }
            None => Ok(()),
        }
    }

    fn discriminants(&self, item: &Adt, ty: Scalar) -> Result<Vec<i128>> {
        let mut all: Vec<i128> = Vec::new();
        for variant in &item.variants {
            let value = match &variant.discriminant {
                Some(expr) => ty.in_ir().integer(self.scalar_constant(&Context::of(item.head.scope), expr, ty)?),
                None => all.last().map_or(0, |last| last + 1),
            };
            if !ty.in_ir().holds(value) || all.contains(&value) {
                let message = format!("the discriminant {value} is taken, or does not fit `{}`", ty.name());
                return Err(Diagnostic::new(Code::Constant, variant.span, message).help("give it another").into());
            }
            all.push(value);
        }
        Ok(all)
    }

    /// The types of the parts of a type that has nothing left open; of an array's, just one.
    pub fn parts(&self, ty: &Ty) -> Result<List> {
        let revealed =
            |parts: &[Ty], generics| parts.iter().map(|part| self.reveal(&part.substitute(generics))).collect();
        match ty.kind {
            Kind::Tuple => Ok(ty.args.clone()),
            Kind::Array => Ok(ty.args[..1].iter().cloned().collect()),
            Kind::Scalar(scalar) if scalar.is_wide() => Ok([Scalar::U64; 2].into_iter().map(Ty::from).collect()),
            Kind::Adt(id) => self.once_for(&self.parts, ty.clone(), || revealed(&self.shape(id)?.parts, &ty.args)),
            Kind::Closure(owner, position) => self.once_for(&self.parts, ty.clone(), || {
                let body = self.body_of(owner)?;
                let captures =
                    body.closures[position].captures.iter().map(|capture| body.inference.resolve(&capture.ty));
                revealed(&captures.collect::<Vec<_>>(), &ty.args[2..])
            }),
            _ => Ok(List::default()),
        }
    }

    pub fn body_of(&self, owner: BodyId) -> Result<Rc<crate::front::tree::Body>> {
        match owner {
            BodyId::Function(id) => self.body(id, Span::default()),
            BodyId::Const(id) => self.constant_body(id),
        }
    }

    /// The type in the IR of a value that is one scalar there.
    pub fn as_scalar(&self, ty: &Ty) -> Result<Option<Type>> {
        Ok(match ty.kind {
            Kind::Scalar(scalar) if !scalar.is_wide() => Some(scalar.in_ir()),
            Kind::Adt(id) => {
                Some(self.shape(id)?).filter(|shape| shape.is_only_tag()).and_then(|shape| shape.tag).map(Scalar::in_ir)
            }
            Kind::Pointer => Some(Type::U32),
            _ => None,
        })
    }

    /// Whether a value of the type holds one that passes a test, short of what it refers to.
    pub fn holds(&self, ty: &Ty, test: &impl Fn(&Ty) -> bool) -> Result<bool> {
        if test(ty) {
            return Ok(true);
        }
        // This refuses a type that holds itself.
        self.layout(ty)?;
        self.parts(ty)?.iter().try_fold(false, |found, part| Ok(found || self.holds(part, test)?))
    }

    pub fn layout(&self, ty: &Ty) -> Result<Rc<Layout>> {
        self.once_for(&self.layouts, ty.clone(), || {
            let layout = self.lay_out(ty)?;
            if u64::from(layout.size) > limits::TYPE_BYTES || layout.nodes() > 10 * limits::TYPE_NODES {
                let message = format!("this type is larger than the limit of {} MiB", limits::TYPE_BYTES >> 20);
                return Err(Diagnostic::new(Code::Limit, Span::default(), message)
                    .help("pass large data as a slice")
                    .into());
            }
            Ok(Rc::new(layout))
        })
    }

    fn lay_out(&self, ty: &Ty) -> Result<Layout> {
        let of_parts =
            || self.parts(ty)?.iter().map(|part| Ok((*self.layout(part)?).clone())).collect::<Result<Vec<_>>>();
        Ok(match ty.kind {
            _ if self.items.known_as(ty) == Some(Known::Half) => Layout::half(),
            Kind::Adt(id) if self.items[id].is_enum => {
                let shape = self.shape(id)?;
                let mut parts = of_parts()?;
                if shape.tag != Some(Scalar::Bool) {
                    parts[0].variants = shape.variants.iter().map(|variant| variant.discriminant as u64).collect();
                }
                if shape.is_only_tag() { parts.remove(0) } else { Layout::fields(parts) }
            }
            _ if let Some(scalar) = self.as_scalar(ty)? => Layout::scalar(scalar),
            // The memory that it points into, the index there, and the length if it is to a slice.
            Kind::Ref { .. } => Layout::array(Layout::scalar(Type::Usize), 3),
            Kind::Array if let Some(length) = ty.length() => {
                Layout::array(of_parts()?.remove(0), length.min(u32::MAX.into()) as u32)
            }
            Kind::Vec => {
                let help = "give each `vec!` a `let` of its own, and exchange two with `std::mem::swap`";
                return Err(unsupported(
                    Span::default(),
                    "a `Vec` that is assigned, nested or chosen at run time",
                    help,
                ));
            }
            Kind::Slice | Kind::Str => {
                return Err(unsupported(Span::default(), "a slice by value", "put `&` before it"));
            }
            _ => Layout::fields(of_parts()?),
        })
    }

    /// Whether rustc is sure to give a type the size and the alignment that it has here.
    pub fn has_rustcs_layout(&self, ty: &Ty) -> Result<bool> {
        let layout = self.layout(ty)?;
        let parts = self.parts(ty)?;
        let mut sizes = 0;
        for part in parts.iter() {
            sizes += self.layout(part)?.size;
            if !self.has_rustcs_layout(part)? {
                return Ok(false);
            }
        }
        // With no padding, no other order of the fields would be smaller.
        let is_dense = sizes == layout.size;
        Ok(match ty.kind {
            Kind::Scalar(scalar) => !scalar.is_wide(),
            Kind::Array => true,
            Kind::Tuple => is_dense,
            Kind::Adt(id) if self.items[id].is_enum => {
                self.shape(id).map(|shape| shape.is_only_tag() && shape.has_fixed_layout)?
            }
            Kind::Adt(id) => is_dense || self.shape(id)?.has_fixed_layout,
            _ => false,
        })
    }
}
