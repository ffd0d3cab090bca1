//! The buffer in which a device reports the first fault and what was printed. It is an array of `u32`.

use crate::Site;
use crate::ir::Type;

/// Zero, or one more than the number of the site that failed.
pub const FAULT: u32 = 0;
/// What `FAULT` holds after a driver has cut a thread's loops short.
pub const LOOPS_CUT_SHORT: u32 = u32::MAX;
/// How many words of records were asked for, which may be more than fit.
pub const LOG_LENGTH: u32 = 1;
/// The values of the fault's message.
pub const FAULT_VALUES: u32 = 2;
/// The last key that is still logged, without its launch and with every bit flipped, so that zeros let all through.
pub const LAST_KEY: u32 = 64;
/// Where records start. Each is one more than its site's number, `KEY_WORDS` to sort by, and its values.
pub const LOG: u32 = LAST_KEY + KEY_WORDS - 1;
/// The launch, three indices, the phase of a workgroup, the lane, and how often that has printed before.
pub const KEY_WORDS: u32 = 7;
pub const LOG_WORDS: u32 = 1 << 20;

pub fn words(ty: Type) -> u32 {
    ty.size().div_ceil(4)
}

/// The values of a site's message from the start of `words`, and how many words they take.
pub fn values(site: &Site, words: &[u32]) -> (Vec<u64>, usize) {
    let mut used = 0;
    let mut next = || {
        used += 1;
        u64::from(words.get(used - 1).copied().unwrap_or(0))
    };
    let values = site.types().map(|ty| if ty.size() == 8 { next() | next() << 32 } else { next() }).collect();
    (values, used)
}
