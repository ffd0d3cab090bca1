//! How data lies in memory: the one layout that every device uses, which is C's.

use crate::ir::Type;

#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub size: u32,
    pub align: u32,
    pub structure: Structure,
    /// The discriminants, if this is an enum.
    pub variants: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Structure {
    Scalar(Type),
    /// The bits of an `f16`.
    Half,
    Array(Box<Layout>, u32),
    /// Each field with its offset.
    Fields(Vec<(u32, Layout)>),
}

impl Layout {
    pub fn scalar(ty: Type) -> Self {
        Self { size: ty.size(), align: ty.size(), structure: Structure::Scalar(ty), variants: Vec::new() }
    }

    pub fn half() -> Self {
        Self { structure: Structure::Half, ..Self::scalar(Type::U16) }
    }

    /// The size saturates, here and in `fields`, so that one test against a limit catches every overflow.
    pub fn array(element: Layout, length: u32) -> Self {
        Self {
            size: element.size.saturating_mul(length),
            align: element.align,
            structure: Structure::Array(element.into(), length),
            variants: Vec::new(),
        }
    }

    pub fn fields(layouts: impl IntoIterator<Item = Layout>) -> Self {
        let aligned = |size: u32, align| size.checked_next_multiple_of(align).unwrap_or(u32::MAX);
        let mut size = 0;
        let mut align = 1;
        let mut fields = Vec::new();
        for field in layouts {
            let offset = aligned(size, field.align);
            (size, align) = (offset.saturating_add(field.size), align.max(field.align));
            fields.push((offset, field));
        }
        Self { size: aligned(size, align), align, structure: Structure::Fields(fields), variants: Vec::new() }
    }

    /// Visits every scalar in order, with its offset from `base`.
    pub fn each_scalar(&self, base: u32, visit: &mut impl FnMut(u32, &Layout)) {
        match &self.structure {
            Structure::Scalar(_) | Structure::Half => visit(base, self),
            Structure::Array(element, _) if element.size == 0 => {}
            Structure::Array(element, length) => {
                (0..*length).for_each(|i| element.each_scalar(base + i * element.size, visit));
            }
            Structure::Fields(fields) => {
                fields.iter().for_each(|(offset, field)| field.each_scalar(base + offset, visit))
            }
        }
    }

    /// The type that a scalar is accessed as.
    pub fn scalar_type(&self) -> Option<Type> {
        match self.structure {
            Structure::Scalar(ty) => Some(ty),
            Structure::Half => Some(Type::U16),
            _ => None,
        }
    }

    /// The field or element at `position`, with its offset.
    pub fn part(&self, position: usize) -> (u32, &Layout) {
        match &self.structure {
            Structure::Array(element, _) => (position as u32 * element.size, element),
            Structure::Fields(fields) => (fields[position].0, &fields[position].1),
            Structure::Scalar(_) | Structure::Half => (0, self),
        }
    }

    /// Whether it has an `f32` or an `f64` in it.
    pub fn has_floats(&self) -> bool {
        match &self.structure {
            Structure::Scalar(ty) => ty.is_float(),
            Structure::Half => false,
            Structure::Array(element, _) => element.has_floats(),
            Structure::Fields(fields) => fields.iter().any(|(_, field)| field.has_floats()),
        }
    }

    pub(crate) fn nodes(&self) -> usize {
        match &self.structure {
            Structure::Array(element, _) => 1 + element.nodes(),
            Structure::Fields(fields) => 1 + fields.iter().map(|(_, field)| field.nodes()).sum::<usize>(),
            Structure::Scalar(_) | Structure::Half => 1,
        }
    }

    /// The size of the smallest scalar inside.
    pub fn grain(&self) -> u32 {
        match &self.structure {
            Structure::Array(element, _) => element.grain(),
            Structure::Fields(fields) => fields.iter().map(|(_, field)| field.grain()).min().unwrap_or(8),
            Structure::Scalar(_) | Structure::Half => self.size,
        }
    }
}
