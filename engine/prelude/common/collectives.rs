// What a workgroup does with one of its arrays, between two `lanes` loops. Each is the plain loop that it seems to be,
// which a GPU shares among the workgroup's threads.

/// The sum of the values, in any order.
pub fn group_sum<T: Number>(values: &[T]) -> T {
    let mut sum = T::ZERO;
    for value in parallel(values) {
        sum += *value;
    }
    sum
}

/// The least of the values, of which there must be one. A NaN is ignored.
pub fn group_min<T: Number>(values: &[T]) -> T {
    let mut least = values[0];
    for value in parallel(values) {
        least = least.min(*value);
    }
    least
}

/// The greatest of the values, of which there must be one. A NaN is ignored.
pub fn group_max<T: Number>(values: &[T]) -> T {
    let mut greatest = values[0];
    for value in parallel(values) {
        greatest = greatest.max(*value);
    }
    greatest
}

/// How many of the flags are true.
pub fn group_count(flags: &[bool]) -> u32 {
    let mut count = 0;
    for flag in parallel(flags) {
        count += u32::from(*flag);
    }
    count
}

/// Replaces each value by the sum of those before it, and returns the sum of all.
pub fn group_scan<T: Number>(values: &mut [T]) -> T {
    let mut sum = T::ZERO;
    for value in values {
        let own = *value;
        *value = sum;
        sum += own;
    }
    sum
}

/// Gives each place `i` the value that `sources[i]` had.
pub fn group_permute<T: Copy, const N: usize>(values: &mut [T; N], sources: &[u32; N]) {
    let mut moved = [values[0]; N];
    for i in lanes(0..N) {
        moved[i] = values[sources[i] as usize];
    }
    for i in lanes(0..N) {
        values[i] = moved[i];
    }
}
