//! Checks and converts a tensor for the element type of a kernel's parameter.

use super::{DType, Tensor};
use crate::error::Error;
use squall_compiler::ir::Type;
use squall_compiler::{Layout, Param, Passing, Structure};

/// The one type of all the scalars in a layout, if they have one.
pub fn uniform_type(layout: &Layout) -> Option<DType> {
    match &layout.structure {
        Structure::Array(element, _) => uniform_type(element),
        Structure::Fields(fields) => {
            let mut types = fields.iter().filter(|(_, field)| field.size > 0).map(|(_, field)| uniform_type(field));
            let first = types.next()??;
            types.all(|other| other == Some(first)).then_some(first)
        }
        _ => Some(DType::of(layout)),
    }
}

/// The type and the shape of one element as a tensor.
pub fn as_tensor(layout: &Layout) -> (DType, Vec<usize>) {
    match (uniform_type(layout), &layout.structure) {
        (None, _) => (DType::U8, vec![layout.size as usize]),
        (Some(dtype), Structure::Array(element, length)) => {
            (dtype, [vec![*length as usize], as_tensor(element).1].concat())
        }
        (Some(dtype), Structure::Fields(_)) => (dtype, vec![layout.size as usize / dtype.size()]),
        (Some(dtype), _) => (dtype, Vec::new()),
    }
}

/// The tensor as whole elements of a layout: converted to its type, with trailing dimensions that fill it.
pub fn conform(tensor: &Tensor, layout: &Layout) -> Result<Tensor, Error> {
    check_shape(tensor.dtype(), tensor.shape(), layout)?;
    let tensor = tensor.convert(as_tensor(layout).0)?;
    check_variants(tensor.bytes(), layout).map(|()| tensor)
}

pub fn check_shape(dtype: DType, shape: &[usize], layout: &Layout) -> Result<(), Error> {
    let trailing = as_tensor(layout).1;
    if trailing.is_empty() {
        return Ok(());
    }
    let numbers = trailing.iter().product::<usize>();
    if uniform_type(layout).is_none() && (dtype != DType::U8 || shape.last() != trailing.last()) {
        return Err(Error::Input(format!(
            "its fields have several types, so it takes `zeros(n)`, a list of tuples, or `u8` in rows of {numbers} bytes"
        )));
    }
    // A shape that ends as the element's does, or one that flattens that ending, fills it.
    let squeezed = |shape: &[usize]| shape.iter().copied().filter(|length| *length != 1).collect::<Vec<_>>();
    let is_record = !matches!(layout.structure, Structure::Array(..));
    let fills = |shape: &[usize]| {
        squeezed(shape).ends_with(&squeezed(&trailing))
            || shape.last() == Some(&numbers)
            || is_record && (0..shape.len()).any(|from| shape[from..].iter().product::<usize>() == numbers)
    };
    if fills(shape) || shape == [0] {
        return Ok(());
    }
    let transposed: Vec<_> = shape.iter().copied().rev().collect();
    let advice =
        if fills(&transposed) { format!("; pass its transpose, of shape {transposed:?}") } else { String::new() };
    Err(Error::Input(format!("its shape must end in {trailing:?}, but is {shape:?}{advice}")))
}

/// A `bool` or an enum within an element.
struct Enumerated {
    offset: u32,
    layout: Layout,
    /// What an error calls one of its values.
    kind: &'static str,
}

/// A `match` would take any other number for its last arm, and a `bool` as an index is known to be at most 1.
pub fn check_variants(bytes: &[u8], element: &Layout) -> Result<(), Error> {
    // The usual elements are settled at the speed of memory.
    match element.structure {
        Structure::Scalar(Type::Bool) if bytes.iter().fold(0, |all, byte| all | byte) <= 1 => return Ok(()),
        Structure::Scalar(ty) if ty != Type::Bool && element.variants.is_empty() => return Ok(()),
        _ => {}
    }
    let mut enums = Vec::new();
    element.each_scalar(0, &mut |offset, scalar| {
        if let Structure::Scalar(Type::Bool) = scalar.structure {
            let layout = Layout { variants: vec![0, 1], ..scalar.clone() };
            enums.push(Enumerated { offset, layout, kind: "`bool`" });
        } else if !scalar.variants.is_empty() {
            enums.push(Enumerated { offset, layout: scalar.clone(), kind: "variant of its enum" });
        }
    });
    for Enumerated { offset, layout, kind } in enums {
        let is_stray = |element_bytes: &[u8]| {
            let found = &element_bytes[offset as usize..][..layout.size as usize];
            !layout.variants.iter().any(|variant| variant.to_le_bytes().starts_with(found))
        };
        if let Some(index) = bytes.chunks_exact(element.size as usize).position(is_stray) {
            return Err(Error::Input(format!("element {index} holds a number that is no {kind}")));
        }
    }
    Ok(())
}

/// The tensor as a parameter's type, or an error that names the parameter.
pub fn fit(tensor: Result<Tensor, Error>, param: &Param) -> Result<Tensor, Error> {
    let fitted = tensor.and_then(|tensor| conform(&tensor, &param.layout)).and_then(|tensor| match param.passing {
        Passing::Value if tensor.bytes().len() != param.layout.size as usize => {
            Err(Error::Input(format!("it takes one value, but the shape given is {:?}", tensor.shape())))
        }
        _ => Ok(tensor),
    });
    fitted.map_err(|error| naming(param, error))
}

/// The error, with the parameter that it is about.
pub fn naming(param: &Param, error: Error) -> Error {
    Error::Input(format!("`{}: {}`: {error}", param.name, param.type_name))
}
