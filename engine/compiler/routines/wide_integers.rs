// 64-bit integers from 32-bit ones.

fn is_signed<T: AnyInteger>() -> bool { T::MIN != T::ZERO }

fn wide_add<T: AnyInteger>(a: T, b: T) -> T {
    let sum = low(a) + low(b);
    join(sum, high(a) + high(b) + (sum < low(a)) as u32)
}

fn wide_sub<T: AnyInteger>(a: T, b: T) -> T { join(low(a) - low(b), high(a) - high(b) - (low(a) < low(b)) as u32) }

fn wide_mul<T: AnyInteger>(a: T, b: T) -> T {
    let (a0, a1, b0, b1) = (low(a) & 0xffff, low(a) >> 16, low(b) & 0xffff, low(b) >> 16);
    let first = a1 * b0 + (a0 * b0 >> 16);
    let second = a0 * b1 + (first & 0xffff);
    join(low(a) * low(b), a1 * b1 + (first >> 16) + (second >> 16) + low(a) * high(b) + high(a) * low(b))
}

/// The high and the low half of the full product.
fn full_product(a: u64, b: u64) -> (u64, u64) {
    let (a0, a1, b0, b1) = (low(a) as u64, high(a) as u64, low(b) as u64, high(b) as u64);
    let least = a0 * b0;
    let first = a1 * b0 + high(least) as u64;
    let second = a0 * b1 + low(first) as u64;
    (a1 * b1 + high(first) as u64 + high(second) as u64, join(low(least), low(second)))
}

fn magnitude<T: AnyInteger>(x: T) -> u64 { if is_below_zero(x) { 0 - x as u64 } else { x as u64 } }
fn is_below_zero<T: AnyInteger>(x: T) -> bool { is_signed::<T>() && high(x as i64) >> 31 == 1 }
fn signed_as<T: AnyInteger>(size: u64, negative: bool) -> T { (if negative { 0 - size } else { size }) as T }

fn quotient_and_rest(a: u64, b: u64) -> (u64, u64) {
    let word = low(b).max(1);
    if high(a) | high(b) == 0 {
        return ((low(a) / word) as u64, (low(a) % word) as u64);
    }
    // A divisor of two words is cut to its leading one, which gives a quotient that is at most one too large.
    let is_long = high(b) != 0;
    let shift = high(b).leading_zeros();
    let dividend: u64 = if is_long { a >> 1 } else { join(low(a), high(a) % word) };
    let lower = quotient_of_one_word(dividend, if is_long { high(b << shift) } else { word });
    let at_least: u64 =
        if is_long { (lower >> (31 - shift)).saturating_sub(1) as u64 } else { join(lower, high(a) / word) };
    let rest = a - at_least * b;
    if rest >= b { (at_least + 1, rest - b) } else { (at_least, rest) }
}

/// Long division with digits of 16 bits. The dividend's upper word is below the divisor.
fn quotient_of_one_word(dividend: u64, divisor: u32) -> u32 {
    let shift = divisor.leading_zeros();
    let shifted = dividend << shift;
    let (upper, rest) = next_digit(high(shifted), low(shifted) >> 16, divisor << shift);
    upper << 16 | next_digit(rest, low(shifted) & 0xffff, divisor << shift).0
}

/// As in `library/wide.rs`, with digits half as long.
fn next_digit(rest: u32, brought_down: u32, divisor: u32) -> (u32, u32) {
    let [upper, lower] = [divisor >> 16 | 1 << 15, divisor & 0xffff];
    let guess = rest / upper;
    let [needed, available] = [guess * lower, (rest - guess * upper) << 16 | brought_down];
    let excess = if needed <= available { 0 } else { 1 + (needed - available > divisor) as u32 };
    (guess - excess, available - needed + excess * divisor)
}

fn wide_div<T: AnyInteger>(a: T, b: T) -> T {
    signed_as(quotient_and_rest(magnitude(a), magnitude(b)).0, is_below_zero(a) != is_below_zero(b))
}

fn wide_rem<T: AnyInteger>(a: T, b: T) -> T { signed_as(quotient_and_rest(magnitude(a), magnitude(b)).1, is_below_zero(a)) }

fn wide_shl<T: AnyInteger>(a: T, count: u32) -> T {
    let (lower, upper) = (low(a) << count, high(a) << count | low(a) >> 1 >> !count);
    if count & 32 == 0 { join(lower, upper) } else { join(0, lower) }
}

fn wide_shr<T: AnyInteger>(a: T, count: u32) -> T {
    let upper = if is_signed::<T>() { (high(a) as i32 >> count) as u32 } else { high(a) >> count };
    let sign = if is_signed::<T>() { (high(a) as i32 >> 31) as u32 } else { 0 };
    if count & 32 == 0 { join(low(a) >> count | high(a) << 1 << !count, upper) } else { join(upper, sign) }
}

fn wide_eq<T: AnyInteger>(a: T, b: T) -> bool { (low(a) == low(b)) & (high(a) == high(b)) }
fn wide_ne<T: AnyInteger>(a: T, b: T) -> bool { !wide_eq(a, b) }
fn wide_le<T: AnyInteger>(a: T, b: T) -> bool { !wide_lt(b, a) }
fn wide_min<T: AnyInteger>(a: T, b: T) -> T { if a < b { a } else { b } }
fn wide_max<T: AnyInteger>(a: T, b: T) -> T { if a < b { b } else { a } }

fn wide_lt<T: AnyInteger>(a: T, b: T) -> bool {
    let upper = if is_signed::<T>() { (high(a) as i32) < high(b) as i32 } else { high(a) < high(b) };
    upper | (high(a) == high(b)) & (low(a) < low(b))
}

fn wide_count_ones<T: AnyInteger>(a: T) -> u32 { low(a).count_ones() + high(a).count_ones() }
fn wide_leading_zeros<T: AnyInteger>(a: T) -> u32 { if high(a) == 0 { 32 + low(a).leading_zeros() } else { high(a).leading_zeros() } }
fn wide_trailing_zeros<T: AnyInteger>(a: T) -> u32 { if low(a) == 0 { 32 + high(a).trailing_zeros() } else { low(a).trailing_zeros() } }

fn wide_cast<A: AnyInteger, B: AnyInteger>(x: A) -> B {
    if A::BITS < 64 {
        join(x as u32, if is_signed::<A>() { (x as i32 >> 31) as u32 } else { 0 })
    } else if B::BITS < 64 {
        low(x) as B
    } else {
        join(low(x), high(x))
    }
}
