//! The primitives that the loom models replace.

#[cfg(all(test, wakep_loom))]
pub(crate) use loom::{cell::UnsafeCell, sync::Mutex, sync::atomic};
#[cfg(not(all(test, wakep_loom)))]
pub(crate) use std::sync::{Mutex, atomic};

/// Whether this is a build for the loom models.
pub(crate) const LOOM: bool = cfg!(all(test, wakep_loom));

/// Lets another thread run.
pub(crate) fn yield_now() {
    #[cfg(all(test, wakep_loom))]
    loom::thread::yield_now();
    #[cfg(not(all(test, wakep_loom)))]
    std::thread::yield_now();
}

/// Ignores poisoning: no user code runs under this crate's locks, so their data stays whole.
pub(crate) fn unpoisoned<G>(result: std::sync::LockResult<G>) -> G {
    result.unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// The standard cell behind loom's interface.
#[cfg(not(all(test, wakep_loom)))]
pub(crate) struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

#[cfg(not(all(test, wakep_loom)))]
impl<T> UnsafeCell<T> {
    #[inline]
    pub(crate) fn new(value: T) -> Self {
        Self(std::cell::UnsafeCell::new(value))
    }

    #[inline]
    pub(crate) fn with<R>(&self, f: impl FnOnce(*const T) -> R) -> R {
        f(self.0.get())
    }

    #[inline]
    pub(crate) fn with_mut<R>(&self, f: impl FnOnce(*mut T) -> R) -> R {
        f(self.0.get())
    }
}
