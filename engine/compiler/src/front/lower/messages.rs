//! Checks and printing: the instructions that carry a message.

use super::*;
use crate::front::names::{Style, Variant};
use crate::site::{Format, Part, Site};

/// Values in one message, which keeps the record of a fault or a print small.
const MOST_VALUES: usize = 24;

#[derive(Default)]
struct Message {
    parts: Vec<Part>,
    values: Vec<Value>,
}

impl Message {
    fn text(&mut self, text: impl Into<String>) {
        self.parts.push(Part::Text(text.into()));
    }

    fn value(&mut self, b: &Builder, value: Value, format: Format) {
        self.parts.push(Part::Value(b.ty(value), format));
        self.values.push(value);
    }
}

impl Lowerer<'_> {
    /// `template` has a `{}` for each value.
    pub(super) fn check(&mut self, condition: Value, template: &str, values: &[Value]) {
        let mut message = Message::default();
        for (position, text) in template.split("{}").enumerate() {
            message.text(text);
            values.get(position).into_iter().for_each(|value| message.value(&self.b, *value, Format::default()));
        }
        self.require(condition, message);
    }

    fn require(&mut self, condition: Value, mut message: Message) {
        if self.mode == Mode::Routine || self.b.constant(condition) == Some(1) {
            return;
        }
        if !self.parallel.is_empty() {
            message.text(", in the iteration ");
            self.name_iteration(&mut message);
        }
        message.values.insert(0, condition);
        let site = self.add_site(message.parts);
        let check = self.b.new_check(site);
        self.b.effect(Op::Check(check), &message.values);
    }

    fn name_iteration(&self, message: &mut Message) {
        for (position, Enclosing { name, value, .. }) in self.parallel.iter().take(6).enumerate() {
            message.text(format!("{}{name} = ", if position == 0 { "" } else { ", " }));
            message.value(&self.b, *value, Format::default());
        }
    }

    pub(super) fn mark_iteration(&mut self) {
        let mut message = Message::default();
        self.name_iteration(&mut message);
        self.emit_message(Op::Iteration, message);
    }

    fn emit_message(&mut self, op: fn(u32) -> Op, Message { parts, values }: Message) {
        let site = self.add_site(parts);
        self.b.effect(op(site), &values);
    }

    fn add_site(&mut self, parts: Vec<Part>) -> u32 {
        self.sites.add(Site { span: self.b.span, parts, race: None })
    }

    pub(super) fn assertion(&mut self, condition: Option<&Expr>, pieces: &[Piece]) -> Result<Val> {
        let never = self.b.bits(Type::Bool, 0);
        let holds = condition.map_or(Ok(never), |condition| self.scalar_value(condition))?;
        let message = self.message(pieces, true)?;
        self.require(holds, message);
        condition.map(|_| Val::unit()).ok_or(Stop::Diverged)
    }

    pub(super) fn print(&mut self, pieces: &[Piece]) -> Result<Val> {
        let message = self.message(pieces, false)?;
        self.emit_message(Op::Print, message);
        Ok(Val::unit())
    }

    /// With `abridge`, a value that cannot be shown becomes an ellipsis instead of an error.
    fn message(&mut self, pieces: &[Piece], abridge: bool) -> Result<Message> {
        let mut message = Message::default();
        for piece in pieces {
            let (local, format) = match piece {
                Piece::Value(local, format) => (*local, *format),
                Piece::Text(text) => {
                    message.text(text);
                    continue;
                }
            };
            let Typed { val, ty } = self.local(local)?;
            let before = (message.parts.len(), message.values.len());
            match self.format(&mut message, &val, &ty, format) {
                Err(Stop::Error(_)) if abridge => {
                    message.parts.truncate(before.0);
                    message.values.truncate(before.1);
                    message.text("…");
                }
                other => other?,
            }
        }
        Ok(message)
    }

    /// The text that a `str`, or a reference to one, is known to be.
    pub(super) fn text_of(&self, val: &Val) -> Option<String> {
        match val {
            Val::Ref(text) => self.text_of(text),
            Val::Slice(first, length)
                if let (Space::Table(bytes), []) = (&self.b.memory(first.memory).space, &first.terms[..]) =>
            {
                let bytes = bytes.get(first.offset as usize..)?.get(..self.b.constant(*length)? as usize)?;
                Some(String::from_utf8_lossy(bytes).into())
            }
            _ => None,
        }
    }

    fn format(&mut self, message: &mut Message, val: &Val, ty: &Ty, format: Format) -> Result<()> {
        let refuse = |this: &Self, help| {
            this.error(
                Code::Unsupported,
                format!("a kernel cannot print `{}` like this", this.front.show(ty, &[])),
                help,
            )
        };
        let (open, close, names) = match ty.kind {
            _ if message.values.len() >= MOST_VALUES || message.parts.len() > 20 * MOST_VALUES => {
                return Err(self.error(
                    Code::Limit,
                    format!("a message holds at most {MOST_VALUES} values"),
                    "print them in a loop",
                ));
            }
            Kind::Str if let Some(text) = self.text_of(val).filter(|_| format == Format::default()) => {
                message.text(text);
                return Ok(());
            }
            Kind::Scalar(scalar) if !scalar.is_wide() && scalar != Scalar::Char => {
                let scalar = scalar.in_ir();
                if format.style.is_some_and(|style| {
                    style != '?' && (scalar == Type::Bool || scalar.is_float() && !"eE".contains(style))
                }) {
                    return Err(refuse(self, "use `{}`"));
                }
                let value = self.scalar(val, scalar);
                message.value(&self.b, value, format);
                return Ok(());
            }
            Kind::Ref { .. } => {
                return self.pointee(val, ty).and_then(|val| self.format(message, &val, ty.inner(), format));
            }
            _ if self.front.items.known_as(ty) == Some(Known::Half) => return Err(refuse(self, "print `x.to_f32()`")),
            Kind::Array | Kind::Tuple | Kind::Adt(_) if format.style != Some('?') => {
                return Err(refuse(self, "use `{:?}`"));
            }
            Kind::Array => ("[".into(), "]", Vec::new()),
            Kind::Tuple => ("(".into(), if ty.args.len() == 1 { ",)" } else { ")" }, Vec::new()),
            Kind::Adt(id) if !self.front.items[id].is_enum => {
                let Variant { name, style, fields, .. } = &self.front.items[id].variants[0];
                if !self.front.is_derived(Known::Debug, ty) {
                    return Err(refuse(self, "give it `#[derive(Debug)]`, or print its fields"));
                }
                match style {
                    _ if fields.is_empty() => (name.clone(), "", Vec::new()),
                    Style::Named => (format!("{name} {{ "), " }", fields.iter().map(|field| &field.name).collect()),
                    _ => (format!("{name}("), ")", Vec::new()),
                }
            }
            _ => {
                return Err(refuse(
                    self,
                    "print numbers, or arrays, tuples and structs of them; cast an enum with `as`",
                ));
            }
        };
        message.text(open);
        let (count, types) = self.parts_of(ty)?;
        for position in 0..count {
            message.text(if position == 0 { "" } else { ", " });
            message.text(names.get(position).map_or(String::new(), |name| format!("{name}: ")));
            let part = self.part(val, ty, position)?;
            self.format(message, &part, &types(position), format)?;
        }
        message.text(close);
        Ok(())
    }
}
