//! Leptos's memos and effects over boxed closures, so that the page does not hold their code once for each closure.

use leptos::prelude::*;

/// A memo, for what is cut out of something that changes more often.
pub fn part<T: PartialEq + Send + Sync + 'static>(cut: impl Fn() -> T + Send + Sync + 'static) -> Memo<T> {
    fn erased<T: PartialEq + Send + Sync + 'static>(cut: Box<dyn Fn() -> T + Send + Sync>) -> Memo<T> {
        Memo::new(move |_| cut())
    }
    erased(Box::new(cut))
}

/// Acts soon, and again whenever a signal that it reads has changed.
pub fn effect<R>(mut act: impl FnMut() -> R + 'static) {
    fn erased(act: Box<dyn FnMut()>) {
        Effect::new(act);
    }
    erased(Box::new(move || _ = act()));
}

/// Acts each time that a signal which `watched` reads has changed.
pub fn on_change(watched: impl Fn() + 'static, act: impl Fn() + 'static) {
    let mut is_first = true;
    effect(move || {
        watched();
        if !std::mem::take(&mut is_first) {
            untrack(&act)
        }
    });
}
