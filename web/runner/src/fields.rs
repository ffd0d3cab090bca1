//! A tensor holds structs whose fields have several types as bytes, which nobody could read or compare.

use crate::arguments::numbers_in;
use crate::wire::Named;
use squall::{ElementType, Error, Item, Kernel, Tensor};

/// Each result as it is, or else one for each of its fields, named by position as a tuple's are.
pub fn readable(kernel: &Kernel, results: &[Named]) -> Result<Vec<Named>, Error> {
    let mut readable = Vec::new();
    for result in results {
        match kernel.parameters().find(|own| own.name() == result.name).map(|own| own.element_type()) {
            Some(element @ ElementType { item: Item::Record { .. }, .. }) => {
                let bytes = result.array.0.bytes();
                split(&result.name, bytes, &[bytes.len() / numbers_in(&element)], &element, &mut readable)?
            }
            _ => readable.push(result.clone()),
        }
    }
    Ok(readable)
}

/// `bytes` hold elements, side by side, in the shape `outer`.
fn split(name: &str, bytes: &[u8], outer: &[usize], element: &ElementType, into: &mut Vec<Named>) -> Result<(), Error> {
    let shape = [outer, &element.shape].concat();
    match &element.item {
        Item::Number(dtype) => into.push(Named::new(name, Tensor::from_bytes(*dtype, &shape, bytes)?)),
        Item::Record { size, fields } => {
            for (position, field) in fields.iter().enumerate() {
                let own = &field.element_type;
                let in_number = if let Item::Number(dtype) = own.item { dtype.size() } else { 1 };
                let length = if own.shape.contains(&0) { 0 } else { numbers_in(own) * in_number };
                let records = bytes.chunks_exact(*size.max(&1));
                let column: Vec<_> =
                    records.flat_map(|record| record.iter().skip(field.offset).take(length)).copied().collect();
                split(&format!("{name}.{position}"), &column, &shape, own, into)?;
            }
        }
    }
    Ok(())
}
