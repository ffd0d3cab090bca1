//! A kernel's element types, described for hosts that learn of them only at run time.

use super::DType;
use super::conform::{as_tensor, uniform_type};
use squall_compiler::{Layout, Structure};

/// How one value, or one element of a slice, lies in a [`Tensor`](super::Tensor): as an array of some shape, whose items
/// are numbers or records. NumPy's types have the same form.
///
/// ```
/// use squall::{DType, Item, KernelFile};
///
/// let kernel = KernelFile::new("f.rs", "#[kernel] fn f(points: &[[f32; 3]]) {}").default_entry()?;
/// let element = kernel.parameters().next().unwrap().element_type();
/// assert_eq!((element.item, element.shape), (Item::Number(DType::F32), vec![3]));
/// # Ok::<(), squall::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ElementType {
    /// What the array holds.
    pub item: Item,
    /// Empty for a single item. A struct whose fields share one type counts as an array of them.
    pub shape: Vec<usize>,
}

/// An item of an [`ElementType`].
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// A number or a `bool`. An enum is its discriminant.
    Number(DType),
    /// A struct or a tuple with fields of several types, which a tensor holds as bytes.
    Record {
        /// In bytes, with its padding.
        size: usize,
        /// In the order of their declaration.
        fields: Vec<Field>,
    },
}

/// A field of an [`Item::Record`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Field {
    /// In bytes, from the record's start.
    pub offset: usize,
    /// Its type.
    pub element_type: ElementType,
}

impl ElementType {
    pub(crate) fn of(layout: &Layout) -> Self {
        match (&layout.structure, uniform_type(layout)) {
            (Structure::Array(element, length), None) => {
                let mut array = Self::of(element);
                array.shape.insert(0, *length as usize);
                array
            }
            (Structure::Fields(fields), None) => {
                let fields = fields
                    .iter()
                    .map(|(offset, field)| Field { offset: *offset as usize, element_type: Self::of(field) })
                    .collect();
                Self { item: Item::Record { size: layout.size as usize, fields }, shape: Vec::new() }
            }
            _ => {
                let (dtype, shape) = as_tensor(layout);
                Self { item: Item::Number(dtype), shape }
            }
        }
    }
}
