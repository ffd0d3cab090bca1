// Float operations that Rust defines exactly and most devices only approximate.

fn exact_rem<T: AnyFloat>(a: T, b: T) -> T {
    let ((mut rest, a_exponent), (divisor, b_exponent)) = (unpack(a), unpack(b));
    let is_defined = a.is_finite() & !is_nan(b) & !is_zero(b);
    let is_reduced = is_defined & b.is_finite() & !is_zero(a) & (a_exponent >= b_exponent);
    let mut places = if is_reduced { (a_exponent - b_exponent) as u32 } else { 0 };
    // As in `long_quotient`, the rest stays below twice the divisor.
    while places > 0 {
        let step = places.min(14);
        let digit = low(rest >> (36 - step)) / ((high(divisor) >> 4) + 1);
        (rest, places) = ((rest << step) - digit as u64 * divisor, places - step);
    }
    let reduced = pack(a.is_sign_negative(), if rest >= divisor { rest - divisor } else { rest }, b_exponent);
    if is_reduced { reduced } else if is_defined { a } else { T::NAN }
}

/// Shifts the 128 bits right, and sets the last bit if any bit was lost.
fn shift_long_sticky((upper, lower): (u64, u64), count: u32) -> (u64, u64) {
    if count < 64 {
        (upper >> count, upper << 1 << !count | shift_sticky(lower, count))
    } else {
        (0, shift_sticky(upper, count - 64) | (lower != 0) as u64)
    }
}

fn exact_mul_add<T: AnyFloat>(a: T, b: T, c: T) -> T {
    let ((first, a_exponent), (second, b_exponent), (third, c_exponent)) = (unpack(a), unpack(b), unpack(c));
    // Both terms as 128 bits that lead at place 124 or 125, brought to the larger exponent.
    let product_exponent = a_exponent + b_exponent - 20;
    let addend_exponent = if is_zero(c) { product_exponent } else { c_exponent - 72 };
    let exponent = product_exponent.max(addend_exponent);
    let product = shift_long_sticky(full_product(first << 10, second << 10), (exponent - product_exponent) as u32);
    let addend = shift_long_sticky((third << 8, 0), (exponent - addend_exponent) as u32);

    let opposed = (top(a) ^ top(b) ^ top(c)) >> 31 == 1;
    let addend_leads = product < addend;
    let (large, small) = if addend_leads { (addend, product) } else { (product, addend) };
    let lower = if opposed { large.1 - small.1 } else { large.1 + small.1 };
    let upper = if opposed { large.0 - small.0 - (large.1 < small.1) as u64 } else { large.0 + small.0 + (lower < large.1) as u64 };
    let excess = 64 - upper.leading_zeros();
    let digits = shift_long_sticky((upper, lower), excess).1;
    let negative = (c.is_sign_negative() != (opposed & !addend_leads)) & (digits != 0);
    let sum = pack(negative, digits, exponent + excess as i32);

    let is_plain = a.is_finite() & b.is_finite();
    if is_plain & !c.is_finite() {
        c
    } else if is_plain & !is_zero(a) & !is_zero(b) {
        sum
    } else if is_plain {
        if is_zero(c) & opposed { T::ZERO } else { c }
    } else if is_nan(a) | is_nan(b) | is_nan(c) | is_zero(a) | is_zero(b) | (opposed & !c.is_finite()) {
        T::NAN
    } else {
        negated_if(T::INFINITY, (top(a) ^ top(b)) >> 31 == 1)
    }
}

// A pair is a number with twice the digits: a float, and a much smaller one to add to it.

/// The exact sum of `large` and `small`, the first having the larger exponent.
fn ordered_sum<T: AnyFloat>(large: T, small: T) -> (T, T) {
    let sum = opaque(opaque(large) + opaque(small));
    (sum, opaque(opaque(small) - opaque(sum - opaque(large))))
}

fn exact_sum<T: AnyFloat>(a: T, b: T) -> (T, T) {
    let (a, b) = (opaque(a), opaque(b));
    let sum = opaque(a + b);
    let b_part = opaque(sum - a);
    (sum, opaque(a - opaque(sum - b_part)) + opaque(b - b_part))
}

/// The first half of the digits: the product of two such is exact.
fn leading_half<T: AnyFloat>(x: T) -> T {
    if is_double::<T>() { from_words(low(x) & 0xf800_0000, top(x)) } else { from_words(0, top(x) & 0xffff_f000) }
}

fn pair_product<T: AnyFloat>(a: (T, T), b: (T, T)) -> (T, T) {
    let (a_lead, b_lead) = (leading_half(a.0), leading_half(b.0));
    let (a_rest, b_rest) = (opaque(opaque(a.0 - a_lead) + a.1), opaque(opaque(b.0 - b_lead) + b.1));
    ordered_sum(a_lead * b_lead, a_rest * b_lead + a.0 * b_rest)
}

/// A constant as a pair, from its nearest `f64` and what that lacks.
fn pair<T: AnyFloat>(nearest: f64, lack: f64) -> (T, T) { (nearest as T, (nearest - nearest as T as f64 + lack) as T) }
