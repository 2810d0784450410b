//! The primitives that the loom models replace.

#[cfg(all(test, wakep_loom))]
pub(crate) use loom::{cell::UnsafeCell, sync::Mutex, sync::atomic};
#[cfg(not(all(test, wakep_loom)))]
pub(crate) use std::sync::{Mutex, atomic};

/// Whether this is a build for the loom models.
pub(crate) const LOOM: bool = cfg!(all(test, wakep_loom));

/// The spin lock has a loom model of its own, so the models here use a mutex.
pub(crate) struct Lock<T> {
    #[cfg(not(all(test, wakep_loom)))]
    inner: wakep_context::spin_lock::SpinLock<T>,
    #[cfg(all(test, wakep_loom))]
    inner: Mutex<T>,
}

impl<T> Lock<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { inner: value.into() }
    }

    /// Runs `f`, which must not run user code, under the lock.
    #[inline]
    pub(crate) fn with<R>(&self, f: impl FnOnce(&mut T) -> R) -> R {
        let guard = self.inner.lock();
        #[cfg(all(test, wakep_loom))]
        let guard = unpoisoned(guard);
        f(&mut *{ guard })
    }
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
