//! How a send or receive learns that it is being polled as an arm of a `select!`.
//!
//! The select leaves its scope in a thread-local. The scope applies only to futures that are polled
//! with the select's own `Context`. That takes in wrappers such as `timeout` and `async` blocks,
//! and leaves out whatever is polled by an executor of its own inside an arm.

use std::cell::Cell;
use std::ptr;
use std::task::Context;

use super::claim::{LazyClaim, Stake};

#[cfg(not(all(test, wakep_loom)))]
thread_local! {
    static CURRENT: Cell<*const Scope<'static>> = const { Cell::new(ptr::null()) };
}

#[cfg(all(test, wakep_loom))]
loom::thread_local! {
    static CURRENT: Cell<*const Scope<'static>> = Cell::new(ptr::null());
}

/// One poll of a select.
pub(super) struct Scope<'a> {
    /// The address of the select's `Context`.
    context: usize,
    claim: &'a LazyClaim,
    arm: Cell<usize>,
    is_probe: Cell<bool>,
    has_skipped: Cell<bool>,
}

impl<'a> Scope<'a> {
    #[inline]
    pub(super) fn new(cx: &Context<'_>, claim: &'a LazyClaim) -> Self {
        let context = ptr::from_ref(cx).addr();
        Self { context, claim, arm: 0.into(), is_probe: true.into(), has_skipped: false.into() }
    }

    #[inline]
    pub(super) fn enter<T>(&self, f: impl FnOnce() -> T) -> T {
        struct Restore(*const Scope<'static>);
        impl Drop for Restore {
            #[inline]
            fn drop(&mut self) {
                CURRENT.with(|current| current.set(self.0));
            }
        }
        let _restore = Restore(CURRENT.with(|current| current.replace(ptr::from_ref(self).cast())));
        f()
    }

    #[inline]
    pub(super) fn begin_arm(&self, arm: usize, is_probe: bool) {
        self.arm.set(arm);
        self.is_probe.set(is_probe);
        self.has_skipped.set(false);
    }

    /// Whether the arm has to be polled again in order to park.
    #[inline]
    pub(super) fn has_skipped(&self) -> bool {
        self.has_skipped.get()
    }
}

/// The arm that an operation is being polled in, if any.
#[derive(Clone, Copy)]
pub(crate) struct Arm<'a>(Option<&'a Scope<'a>>);

impl Arm<'_> {
    /// For operations that are not polled.
    pub(crate) const NONE: Self = Self(None);

    /// Calls `f` with the arm that is being polled with `cx`.
    #[inline(always)]
    pub(crate) fn with<T>(cx: &Context<'_>, f: impl FnOnce(Arm<'_>) -> T) -> T {
        // SAFETY: the pointer is set only during `enter`, which is further up this thread's stack
        // and borrows the scope. The reference cannot outlive `f`.
        let scope = unsafe { CURRENT.with(Cell::get).as_ref() };
        f(Arm(scope.filter(|scope| scope.context == ptr::from_ref(cx).addr())))
    }

    /// Whether the operation must return `Pending` without parking. If so, the select will poll it
    /// again before it sleeps.
    #[inline]
    pub(crate) fn skip_parking(self) -> bool {
        self.0.filter(|scope| scope.is_probe.get()).map(|s| s.has_skipped.set(true)).is_some()
    }

    /// What a rendezvous parks with.
    #[inline]
    pub(crate) fn stake(self) -> Option<Stake> {
        self.0.map(|scope| scope.claim.stake(scope.arm.get()))
    }

    /// Whether `stake` is another arm of the same select, which must not be paired with this one.
    #[inline]
    pub(crate) fn is_rival(self, stake: &Stake) -> bool {
        self.0.is_some_and(|scope| stake.is_in(scope.claim) && stake.arm != scope.arm.get())
    }

    /// Wins the claim of a peer that is no rival. One within this very arm is held already.
    #[inline]
    pub(crate) fn win(self, stake: &Stake) -> bool {
        self.0.is_some_and(|scope| stake.is_in(scope.claim)) || stake.win()
    }
}

/// See [`Arm::skip_parking`].
#[inline]
pub(crate) fn skip_parking(cx: &Context<'_>) -> bool {
    Arm::with(cx, |arm| arm.skip_parking())
}
