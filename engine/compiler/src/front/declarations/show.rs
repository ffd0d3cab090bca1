//! Types and bounds as the user would write them.

use super::*;

impl Front {
    pub fn show(&self, ty: &Ty, generics: &[GenericParam]) -> String {
        let args: Vec<_> = ty.args.iter().map(|arg| self.show(arg, generics)).collect();
        let called = |word: &str| format!("{word}{} -> {}", args[0].replace(",)", ")"), args[1]);
        match ty.kind {
            Kind::Scalar(ty) => ty.name().into(),
            Kind::Str => "str".into(),
            Kind::Tuple => format!("({}{})", args.join(", "), if args.len() == 1 { "," } else { "" }),
            Kind::Array | Kind::Slice => format!("[{}]", args.join("; ")),
            Kind::Ref { mutable } => format!("&{}{}", if mutable { "mut " } else { "" }, args[0]),
            Kind::Adt(id) => applied(&self.items[id].head.name, &args),
            Kind::Vec => applied("Vec", &args),
            Kind::Function(id) => format!("fn {}", self.items[id].head.name),
            Kind::Constructor(id, variant) => format!("fn {}", self.items[id].variants[variant].name),
            Kind::Closure(..) | Kind::Composed(_) => called("closure"),
            Kind::Pointer => called("fn"),
            Kind::Projection(id) => format!("{}::{}", args[0], self.items[id].head.name),
            Kind::Opaque(id, _) => format!("the `impl Trait` of `{}`", self.items[id].head.name),
            Kind::Const(bits) => bits.to_string(),
            Kind::Param(position) => generics.get(position).map_or("_".into(), |param| param.name.clone()),
            Kind::Var(_) => "_".into(),
            Kind::Never => "!".into(),
        }
    }

    /// Without the type that it is for.
    pub fn show_trait(&self, bound: &TraitRef, generics: &[GenericParam]) -> String {
        let head = &self.items[bound.id].head;
        let args: Vec<_> = bound.args[1..].iter().map(|arg| self.show(arg, generics)).collect();
        match &args[..] {
            [params] if head.known.is_some_and(Known::is_callable) => {
                format!("{}{}", head.name, params.replace(",)", ")"))
            }
            _ => applied(&head.name, &args),
        }
    }
}

fn applied(name: &str, args: &[String]) -> String {
    if args.is_empty() { name.into() } else { format!("{name}<{}>", args.join(", ")) }
}
