//! Lists of tensors whose number is known beforehand, as exporters use them to split and to stack.

use super::shaping::parts;
use super::{Node, Operators, Outputs};
use crate::scope::Held;
use squall_tensors::{Dim, Outcome, Value, refuse};

/// The most parts that one tensor is split into.
const LONGEST: i64 = 1 << 14;

pub const OPERATORS: Operators = &[
    ("ConcatFromSequence", concatenate),
    ("SequenceAt", |node| items(node).and_then(|items| Ok(vec![items[position(node, items.len(), None)?]]))),
    ("SequenceConstruct", |node| node.rest().and_then(|items| give(node, items))),
    ("SequenceEmpty", |node| node.int("dtype").and_then(|_| give(node, Vec::new()))),
    ("SequenceErase", erase),
    ("SequenceInsert", insert),
    ("SequenceLength", |node| items(node).and_then(|items| node.give(Dim::from(items.len())))),
    ("SplitToSequence", split),
];

fn items(node: &mut Node) -> Outcome<Vec<Value>> {
    if let Some(Held::Sequence(items)) = node.held() { Ok(items) } else { refuse("its first input must be a sequence") }
}

fn give(node: &mut Node, items: Vec<Value>) -> Outputs {
    node.sequence = Some(items);
    Ok(Vec::new())
}

/// One below `count`. A negative one counts back from `length`, which by default is that too.
fn position(node: &mut Node, count: usize, length: Option<usize>) -> Outcome<usize> {
    let stated = node.optional()?.map_or(Ok(vec![count as i64 - 1]), |position| node.integers(position))?;
    let found = stated.first().map(|own| if *own < 0 { own + length.unwrap_or(count) as i64 } else { *own });
    let found = found.and_then(|found| usize::try_from(found).ok()).filter(|found| *found < count);
    found.map_or_else(|| refuse(format!("the position {stated:?} is outside the sequence")), Ok)
}

fn insert(node: &mut Node) -> Outputs {
    let (mut items, [item]) = (items(node)?, node.inputs()?);
    items.insert(position(node, items.len() + 1, Some(items.len()))?, item);
    give(node, items)
}

fn erase(node: &mut Node) -> Outputs {
    let mut items = items(node)?;
    items.remove(position(node, items.len(), None)?);
    give(node, items)
}

fn concatenate(node: &mut Node) -> Outputs {
    let (mut items, is_new) = (items(node)?, node.flag("new_axis", false)?);
    for item in items.iter_mut().filter(|_| is_new) {
        *item = node.with_new_axis(*item, 0)?;
    }
    let Some(first) = items.first() else { return refuse("the sequence is empty") };
    let axis = node.stated_axis(*first, 0)?;
    let joined = node.concatenated(&items, if is_new { 0 } else { axis })?;
    Ok(vec![if is_new { node.move_axis(joined, 0, axis)? } else { joined }])
}

fn split(node: &mut Node) -> Outputs {
    let ([x], given, keeps) = (node.inputs()?, node.optional()?, node.flag("keepdims", true)?);
    let axis = node.stated_axis(x, 0)?;
    let whole = node.shape(x).swap_remove(axis);
    let lengths = match given {
        Some(list) if node.rank(list) > 0 => node.sizes(list)?,
        _ => {
            let each = given.map_or(Ok(1.into()), |each| node.size(each))?;
            let count = node.quotient(&whole + &each - 1, &each);
            let Some(count @ 0..=LONGEST) = node.fixed(&count) else {
                return refuse(format!("the number of parts must be known beforehand, and at most {LONGEST}"));
            };
            (0..count).map(|part| if part + 1 < count { each.clone() } else { &whole - &each * part }).collect()
        }
    };
    let mut items = parts(node, x, axis, &lengths)?;
    for item in items.iter_mut().filter(|_| given.is_none() && !keeps) {
        *item = node.at(*item, axis, 0)?;
    }
    give(node, items)
}
