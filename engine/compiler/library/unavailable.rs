// What `std` has and a kernel cannot use. Declaring it gives a message that helps, and keeps a method of the user's own
// traits from being taken where rustc takes this one.

macro_rules! unavailable {
    ($help:literal, $receiver:tt: $($name:ident)*) => {
        $(#[unavailable = $help] pub fn $name $receiver {})*
    };
}

impl<T> Vec<T> {
    unavailable!("use an array such as `[0.0; 64]`, or have a `#[graph]` make `vec![value; length]` and pass it in", ():
        new with_capacity from);
    unavailable!("a `Vec` keeps its length here; count the elements in use yourself", (&mut self):
        push pop insert remove resize extend extend_from_slice clear truncate retain dedup drain append reserve
        swap_remove);
    unavailable!("make a second `vec!`, and fill it with `copy_from_slice`", (&self): clone capacity);
}

impl<T> [T] {
    unavailable!("there is no heap; copy into an array, or into a slice that is passed in", (&self):
        to_vec to_owned concat join repeat);
    unavailable!("index the slice instead", (&self):
        as_ptr as_ptr_range get_unchecked align_to rchunks_exact as_rchunks rsplit rsplitn element_offset);
    unavailable!("index the slice instead", (&mut self):
        as_mut_ptr get_unchecked_mut rchunks_exact_mut as_rchunks_mut rsplit_mut rsplitn_mut);
    unavailable!("use `split_at`", (&self): split_off split_off_mut);
    unavailable!("use `split_first_mut` or `split_last_mut`", (&self): split_off_first_mut split_off_last_mut);
    unavailable!("use `sort_by_key`", (&mut self): sort_by_cached_key);
}

impl<T: AnyInteger> T {
    unavailable!("use the `checked_` or the `wrapping_` method", (self):
        strict_add strict_sub strict_mul strict_div strict_rem strict_neg strict_shl strict_shr strict_pow strict_abs
        strict_div_euclid strict_rem_euclid strict_add_signed strict_sub_signed strict_add_unsigned strict_sub_unsigned
        unchecked_add unchecked_sub unchecked_mul unchecked_shl unchecked_shr unchecked_neg overflowing_div_euclid
        overflowing_rem_euclid);
    unavailable!("compute it in a wider type", (self):
        checked_signed_diff checked_sub_signed wrapping_sub_signed saturating_sub_signed overflowing_sub_signed
        overflowing_add_signed checked_add_unsigned checked_sub_unsigned wrapping_sub_unsigned saturating_add_unsigned
        saturating_sub_unsigned overflowing_add_unsigned overflowing_sub_unsigned carrying_mul carrying_mul_add);
}

impl<T: AnyFloat> T {
    unavailable!("write `(a - b).max(0.0)`", (self): abs_sub);
    unavailable!("use `as`", (self): to_int_unchecked);
}

impl<T> Option<T> {
    unavailable!("use `match`", (&self): as_slice as_deref as_deref_mut);
    unavailable!("use `match`", (self): unwrap_unchecked);
}

impl str {
    unavailable!("work on `as_bytes()`", (&self):
        char_indices contains starts_with ends_with find split split_once split_whitespace split_ascii_whitespace trim
        trim_start trim_end trim_ascii parse to_string to_owned lines);
}

impl char {
    unavailable!("there are no Unicode tables; use a method for ASCII, such as `is_ascii_alphabetic`", (self):
        is_alphabetic is_alphanumeric is_lowercase is_uppercase is_whitespace is_control is_numeric to_lowercase
        to_uppercase);
}
