// Sorting and searching within one iteration.

/// Up to this length `std`'s unstable sort is an insertion sort too, so equal elements end in the same order.
const SHORT_SORT: usize = 20;

fn insertion_sort<T>(items: &mut [T], is_less: &mut impl FnMut(&T, &T) -> bool) {
    for next in 1..items.len() {
        let item = *element(items, next);
        let mut place = next;
        while place > 0 && is_less(&item, element(items, place - 1)) {
            *element(items, place) = *element(items, place - 1);
            place -= 1;
        }
        *element(items, place) = item;
    }
}

/// One loop first builds the heap and then empties it, so that the code that sifts is there only once.
fn heap_sort<T>(items: &mut [T], is_less: &mut impl FnMut(&T, &T) -> bool) {
    let length = items.len();
    for step in (1..length + length / 2).rev() {
        let end = step.min(length);
        let mut parent = step - end;
        if step < length {
            swap(element(items, 0), element(items, end));
        }
        while 2 * parent + 1 < end {
            let left = 2 * parent + 1;
            let child = left + (left + 1 < end && is_less(element(items, left), element(items, left + 1))) as usize;
            if !is_less(element(items, parent), element(items, child)) {
                break;
            }
            swap(element(items, parent), element(items, child));
            parent = child;
        }
    }
}

fn unstable_sort<T>(items: &mut [T], mut is_less: impl FnMut(&T, &T) -> bool) {
    if items.len() <= SHORT_SORT { insertion_sort(items, &mut is_less) } else { heap_sort(items, &mut is_less) }
}

fn around<T>(items: &mut [T], index: usize) -> (&mut [T], &mut T, &mut [T]) {
    let chosen = &mut items[index];
    (piece(items, 0, index), chosen, piece(items, index + 1, items.len() - index - 1))
}

impl<T> [T] {
    pub fn sort(&mut self)
    where
        T: Ord,
    {
        insertion_sort(self, &mut T::lt)
    }
    pub fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        insertion_sort(self, &mut |a: &T, b: &T| compare(a, b).is_lt())
    }
    pub fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        insertion_sort(self, &mut |a: &T, b: &T| key(a) < key(b))
    }
    pub fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        unstable_sort(self, T::lt)
    }
    pub fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        unstable_sort(self, |a, b| compare(a, b).is_lt())
    }
    pub fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        unstable_sort(self, |a, b| key(a) < key(b))
    }

    pub fn select_nth_unstable(&mut self, index: usize) -> (&mut [T], &mut T, &mut [T])
    where
        T: Ord,
    {
        self.sort_unstable();
        around(self, index)
    }

    pub fn select_nth_unstable_by<F: FnMut(&T, &T) -> Ordering>(
        &mut self,
        index: usize,
        compare: F,
    ) -> (&mut [T], &mut T, &mut [T]) {
        self.sort_unstable_by(compare);
        around(self, index)
    }

    pub fn select_nth_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(
        &mut self,
        index: usize,
        key: F,
    ) -> (&mut [T], &mut T, &mut [T]) {
        self.sort_unstable_by_key(key);
        around(self, index)
    }

    pub fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        self.iter().is_sorted()
    }
    pub fn is_sorted_by<F: FnMut(&T, &T) -> bool>(&self, mut is_in_order: F) -> bool {
        self.iter().is_sorted_by(|a, b| is_in_order(a, b))
    }
    pub fn is_sorted_by_key<F: FnMut(&T) -> K, K: PartialOrd>(&self, key: F) -> bool {
        self.iter().is_sorted_by_key(key)
    }

    pub fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|item| item.cmp(wanted))
    }

    pub fn binary_search_by_key<K: Ord, F: FnMut(&T) -> K>(&self, wanted: &K, mut key: F) -> Result<usize, usize> {
        self.binary_search_by(|item| key(item).cmp(wanted))
    }

    pub fn binary_search_by<F: FnMut(&T) -> Ordering>(&self, mut compare: F) -> Result<usize, usize> {
        if self.is_empty() {
            return Err(0);
        }
        let last = last_passing(self, |item| compare(item).is_le());
        let order = compare(element(self, last));
        if order.is_eq() { Ok(last) } else { Err(last + order.is_lt() as usize) }
    }

    pub fn partition_point<P: FnMut(&T) -> bool>(&self, mut is_before: P) -> usize {
        let last = last_passing(self, |item| is_before(item));
        last + (!self.is_empty() && is_before(element(self, last))) as usize
    }
}

/// Or zero if none does. The number of steps depends on the length alone, so all the lanes of a vector agree on it.
fn last_passing<T>(items: &[T], mut passes: impl FnMut(&T) -> bool) -> usize {
    let mut first = 0;
    let mut candidates = items.len();
    while candidates > 1 {
        let skipped = candidates / 2;
        first = select(passes(element(items, first + skipped)), first + skipped, first);
        candidates -= skipped;
    }
    first
}
