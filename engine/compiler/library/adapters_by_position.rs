// The adapters that number, reverse, pick or pair items by their positions.

#[derive(Clone)]
pub struct Enumerate<I> {
    inner: I,
    count: usize,
}

impl<I: Iterator> Iterator for Enumerate<I> {
    type Item = (usize, I::Item);
    same_positions!(I::access());

    fn item(&self, position: usize) -> Self::Item {
        (self.count + position, self.inner.item(position))
    }

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.inner.next()?;
        self.count += 1;
        Some((self.count - 1, item))
    }

    fn drive(self, body: Body<Self::Item>) {
        if I::access() != BY_NEXT {
            drive_by_position(self, body)
        } else {
            let mut position = self.count;
            for item in self.inner {
                let own = position;
                position += 1;
                body.run((own, item));
            }
        }
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Enumerate<I> {
    fn next_back(&mut self) -> Option<Self::Item> {
        self.inner.next_back().map(|item| (self.count + self.inner.len(), item))
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Enumerate<I> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}

#[derive(Clone)]
pub struct Rev<I> {
    inner: I,
}

impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    type Item = I::Item;
    same_positions!(if I::access() >= EITHER_WAY { I::access() } else { BY_NEXT });

    fn next(&mut self) -> Option<I::Item> {
        self.inner.next_back()
    }
    fn item(&self, position: usize) -> I::Item {
        self.inner.item(self.inner.length() - 1 - position)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Rev<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.inner.next()
    }
}
impl<I: DoubleEndedIterator + ExactSizeIterator> ExactSizeIterator for Rev<I> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}

#[derive(Clone)]
pub struct Skip<I> {
    inner: I,
    count: usize,
}

impl<I: Iterator> Iterator for Skip<I> {
    type Item = I::Item;

    fn access() -> u32 {
        access_if_free(I::access())
    }
    fn level() -> u32 {
        I::level()
    }
    fn length(&self) -> usize {
        less(self.inner.length(), self.count)
    }
    fn item(&self, position: usize) -> I::Item {
        self.inner.item(self.count + position)
    }
    fn next(&mut self) -> Option<I::Item> {
        self.inner.nth(take(&mut self.count))
    }

    fn drive(self, body: Body<I::Item>) {
        if I::access() == ANY_ORDER {
            drive_by_position(self, body)
        } else {
            for (position, item) in self.inner.enumerate() {
                if position >= self.count {
                    body.run(item);
                }
            }
        }
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.len() > 0 { self.inner.next_back() } else { None }
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Skip<I> {
    fn len(&self) -> usize {
        less(self.inner.len(), self.count)
    }
}

#[derive(Clone)]
pub struct Take<I> {
    inner: I,
    count: usize,
}

impl<I: Iterator> Iterator for Take<I> {
    type Item = I::Item;

    fn access() -> u32 {
        access_to_part(I::access())
    }
    fn level() -> u32 {
        I::level()
    }
    fn length(&self) -> usize {
        shorter(self.inner.length(), self.count)
    }
    fn item(&self, position: usize) -> I::Item {
        self.inner.item(position)
    }

    fn next(&mut self) -> Option<I::Item> {
        self.count = self.count.checked_sub(1)?;
        self.inner.next()
    }

    fn drive(self, body: Body<I::Item>) {
        if I::access() != BY_NEXT {
            drive_by_position(self, body)
        } else if self.count != 0 {
            let mut left = self.count;
            for item in self.inner {
                body.run(item);
                left -= 1;
                if left == 0 {
                    break;
                }
            }
        }
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Take<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let surplus = less(self.inner.len(), self.count);
        self.count = self.count.checked_sub(1)?;
        self.inner.nth_back(surplus)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Take<I> {
    fn len(&self) -> usize {
        shorter(self.inner.len(), self.count)
    }
}

#[derive(Clone)]
pub struct StepBy<I> {
    inner: I,
    step: usize,
    has_begun: bool,
}

impl<I> StepBy<I> {
    /// How many items come before the next one that is given.
    fn gap(&self) -> usize {
        if self.has_begun { self.step - 1 } else { 0 }
    }
    fn steps_in(&self, length: usize) -> usize {
        quotient_up(if self.has_begun { less(length, self.gap()) } else { length }, self.step)
    }
}

impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;

    fn access() -> u32 {
        access_if_free(I::access())
    }
    fn level() -> u32 {
        I::level()
    }
    fn length(&self) -> usize {
        self.steps_in(self.inner.length())
    }
    fn item(&self, position: usize) -> I::Item {
        self.inner.item(self.gap() + position * self.step)
    }

    fn next(&mut self) -> Option<I::Item> {
        let gap = self.gap();
        self.has_begun = true;
        self.inner.nth(gap)
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let length = self.inner.len();
        self.inner.nth_back(if length > self.gap() { (length - self.gap() - 1) % self.step } else { length })
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {
    fn len(&self) -> usize {
        self.steps_in(self.inner.len())
    }
}

#[derive(Clone)]
pub struct Zip<A, B> {
    left: A,
    right: B,
}

pub fn zip<A: IntoIterator, B: IntoIterator>(left: A, right: B) -> Zip<A::IntoIter, B::IntoIter> {
    left.into_iter().zip(right)
}

impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);

    fn access() -> u32 {
        access_to_part(lesser(A::access(), B::access()))
    }
    fn level() -> u32 {
        greater(A::level(), B::level())
    }
    fn length(&self) -> usize {
        shorter(self.left.length(), self.right.length())
    }
    fn item(&self, position: usize) -> Self::Item {
        (self.left.item(position), self.right.item(position))
    }
    fn next(&mut self) -> Option<Self::Item> {
        Some((self.left.next()?, self.right.next()?))
    }

    fn drive(self, body: Body<Self::Item>) {
        if Self::access() != BY_NEXT {
            drive_by_position(self, body)
        } else {
            let mut right = self.right;
            for item in self.left {
                let Some(other) = right.next() else { break };
                body.run((item, other));
            }
        }
    }
}

impl<A: DoubleEndedIterator + ExactSizeIterator, B: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator
    for Zip<A, B>
{
    fn next_back(&mut self) -> Option<Self::Item> {
        let length = self.len();
        let left = self.left.nth_back(self.left.len() - length);
        left.zip(self.right.nth_back(self.right.len() - length))
    }
}

impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zip<A, B> {
    fn len(&self) -> usize {
        shorter(self.left.len(), self.right.len())
    }
}
