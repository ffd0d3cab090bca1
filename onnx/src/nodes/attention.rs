//! Attention, and rotary embeddings of positions.

use super::gathering::{checked, gathered};
use super::{Node, Operators, Outputs};
use squall::DType;
use squall_shaders::operators::padding::{Border, padded};
use squall_shaders::operators::{Dense, Reduction};
use squall_tensors::{Dim, Expr, Operand, Outcome, Value, refuse};

pub const OPERATORS: Operators = &[("Attention", attention), ("RotaryEmbedding", rotary)];

/// As `[batch, heads, sequence, size]`. With three axes, the heads are part of the last.
fn by_head(node: &mut Node, x: Value, heads: Option<i64>) -> Outcome<Value> {
    match (&node.shape(x)[..], heads) {
        ([_, _, _, _], _) => Ok(x),
        ([batch, sequence, hidden], Some(heads @ 1..)) => {
            let size = node.quotient(hidden, heads);
            let split = node.reshaped(x, &[batch.clone(), sequence.clone(), heads.into(), size])?;
            node.move_axis(split, 2, 1)
        }
        (shape, _) => refuse(format!("an input has the shape {shape:?}; it must have four axes, or three and a number of heads")),
    }
}

/// Undoes `by_head` for a result that is to have the axes of `like`.
fn as_given(node: &mut Node, x: Value, like: Value) -> Outcome<Value> {
    if node.rank(like) == 4 {
        return Ok(x);
    }
    let [batch, heads, sequence, size] = node.lengths("Y", x)?;
    node.move_axis(x, 1, 2).and_then(|turned| node.reshaped(turned, &[batch, sequence, heads * size]))
}

/// The product of `[batch, heads, …]` and a tensor with fewer heads, each of which serves some neighbours.
fn grouped_product(node: &mut Node, a: Value, b: Value) -> Outcome<Value> {
    let ([batch, heads, rows, inner], [_, groups, _, columns]) = (node.lengths("Q", a)?, node.lengths("K", b)?);
    if heads == groups {
        return node.graph.matmul(a, b);
    }
    let each = node.quotient(&heads, &groups);
    let (a, b) = (node.reshaped(a, &[batch.clone(), groups, each, rows.clone(), inner])?, node.with_new_axis(b, 2)?);
    node.graph.matmul(a, b).and_then(|product| node.reshaped(product, &[batch, heads, rows, columns]))
}

/// A mask as numbers to add, as long as there are keys.
fn as_bias(node: &mut Node, mask: Value, keys: &Dim, dtype: DType) -> Outcome<Value> {
    let never = node.number(f64::NEG_INFINITY, dtype)?;
    let bias = if node.dtype(mask) == DType::Bool { mask.select(0.0, never) } else { mask.to(dtype) };
    let bias = node.compute(bias)?;
    let (shape, last) = (node.shape(bias), node.axis(bias, -1)?);
    if !node.may_be_at_most(&shape[last], keys) {
        return refuse(format!("`attn_mask` has the shape {shape:?}, and there are {keys} keys"));
    }
    let mut amounts = vec![<[Dim; 2]>::default(); shape.len()];
    amounts[last][1] = keys - &shape[last];
    padded(node, bias, &amounts, Border::Constant(never))
}

/// The conditions on a key's place under which a query sees it. `before` is how many keys precede the first query.
fn limits(node: &mut Node, queries: &Dim, keys: &Dim, before: Expr) -> Outcome<Vec<Expr>> {
    let ahead = node.index(keys, 3, 4)? - node.index(queries, 2, 4)? - before;
    let mut limits = Vec::from_iter(node.flag("is_causal", false)?.then(|| ahead.clone().at_most(0.0)));
    for (name, distance) in [("left_window_size", -ahead.clone()), ("right_window_size", ahead)] {
        limits.extend(node.int(name)?.filter(|size| *size >= 0).map(|size| distance.at_most(Dim::from(size))));
    }
    Ok(limits)
}

/// A row that is all masked gives zeros.
fn guarded_softmax(node: &mut Node, scores: Value) -> Outcome<Value> {
    let greatest = node.reduced(Reduction::Max, scores, &[3], true)?;
    let is_masked = node.compute(greatest.equal(f64::NEG_INFINITY))?;
    let terms = node.compute((scores - is_masked.select(0.0, greatest)).exp())?;
    let sum = node.reduced(Reduction::Sum, terms, &[3], true)?;
    node.compute(terms / is_masked.select(1.0, sum))
}

fn attention(node: &mut Node) -> Outputs {
    let ([given, keys, values], mask) = (node.numbers()?, node.optional()?);
    let (past_keys, past_values, valid) = (node.optional_numbers()?, node.optional_numbers()?, node.optional()?);
    let (query_heads, key_heads, _) = (node.int("q_num_heads")?, node.int("kv_num_heads")?, node.int("softmax_precision")?);
    let (queries, dtype) = (by_head(node, given, query_heads)?, node.dtype(given));
    let mut with_past = |new, past: Option<Value>| {
        let new = by_head(node, new, key_heads)?;
        past.map_or(Ok(new), |past| node.lengths::<4>("the past", past).and_then(|_| node.concatenated(&[past, new], 2)))
    };
    let (keys, values) = (with_past(keys, past_keys)?, with_past(values, past_values)?);
    let ([batch, _, query_count, size], [_, _, key_count, _]) = (node.lengths("Q", queries)?, node.lengths("K", keys)?);

    let scale = node.optional_float("scale")?.map_or(1.0 / Expr::from(size).to(dtype).sqrt(), Expr::from);
    let products = node.move_axis(keys, 3, 2).and_then(|turned| grouped_product(node, queries, turned))?;
    let (raw, cap) = (node.compute(products * scale)?, node.float("softcap", 0.0)?);
    let capped = if cap > 0.0 { node.compute(cap * (raw / cap).tanh())? } else { raw };

    let valid = valid.map(|valid| node.shaped("nonpad_kv_seqlen", valid, &[batch]).and_then(|valid| node.along(valid, 0, 4))).transpose()?;
    let before = match (past_keys, valid) {
        (Some(past), _) => node.shape(past).swap_remove(2).into(),
        (None, Some(valid)) => valid - &query_count,
        (None, None) => 0.0.into(),
    };
    let mut limits = limits(node, &query_count, &key_count, before)?;
    let key = node.index(&key_count, 3, 4)?;
    limits.extend(valid.map(|valid| key.below(valid)));
    let biased = mask.map_or(Ok(capped.into()), |mask| as_bias(node, mask, &key_count, dtype).map(|bias| capped + bias))?;
    let scores = node.compute(limits.into_iter().fold(biased, |scores, is_seen| is_seen.select(scores, f64::NEG_INFINITY)))?;

    let weights = guarded_softmax(node, scores)?;
    let result = grouped_product(node, weights, values).and_then(|result| as_given(node, result, given))?;
    let stage = node.int("qk_matmul_output_mode")?.unwrap_or(0);
    let Some(shown) = [raw, capped, scores, weights].get(stage as usize).copied() else { return refuse("`qk_matmul_output_mode` must be from 0 to 3") };
    Ok(vec![result, keys, values, shown])
}

fn rotary(node: &mut Node) -> Outputs {
    let ([given, cosines, sines], positions) = (node.numbers()?, node.optional()?);
    let x = node.int("num_heads").and_then(|heads| by_head(node, given, heads))?;
    let [batch, heads, sequence, size] = node.lengths("X", x)?;
    let turned = node.int("rotary_embedding_dim")?.filter(|stated| *stated != 0).map_or(size.clone(), Dim::from);
    let (half, is_interleaved) = (node.quotient(&turned, 2), node.flag("interleaved", false)?);
    if !node.may_equal(&half * 2, &turned) || !node.may_be_at_most(&turned, &size) {
        return refuse(format!("it turns {turned} numbers of {size}, which must be an even number of them"));
    }
    let mut for_heads = |mut table: Value| {
        if let Some(positions) = positions {
            let [count, _] = node.lengths("the cache", table)?;
            table = checked(node, positions, &count).and_then(|positions| gathered(node, table, 0, positions))?;
        }
        node.expand(table, &[batch.clone(), sequence.clone(), half.clone()]).and_then(|table| node.with_new_axis(table, 1))
    };
    let (cosine, sine) = (for_heads(cosines)?, for_heads(sines)?);
    let (step, second_start) = if is_interleaved { (2, 1.into()) } else { (1, half.clone()) };
    let (first, second) = (node.slice(x, 3, 0, &half, step)?, node.slice(x, 3, second_start, &half, step)?);
    let pair_axis = if is_interleaved { 4 } else { 3 };
    let mut part = |expr: Expr| node.compute(expr).and_then(|part| node.with_new_axis(part, pair_axis));
    let parts = [part(cosine * first - sine * second)?, part(sine * first + cosine * second)?];
    let joined = node.concatenated(&parts, pair_axis)?;
    let parts = [node.reshaped(joined, &[batch, heads, sequence, turned.clone()])?, node.slice(x, 3, &turned, size - &turned, 1)?];
    node.concatenated(&parts, 3).and_then(|result| Ok(vec![as_given(node, result, given)?]))
}
