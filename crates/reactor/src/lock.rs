//! A lock for short sections that are seldom contended.
//!
//! It costs one atomic read-modify-write where a mutex costs two, because nobody is woken on
//! release: a waiter spins, then yields, then naps.

use std::time::Duration;

use crate::shim::atomic::AtomicBool;
use crate::shim::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::shim::{self, LOOM, UnsafeCell};

/// Looks before yielding: a few microseconds, which outlasts all but a batch of timers.
const SPINS: u32 = if LOOM { 0 } else { 100 };

/// Yields before napping. Only a nap lets a holder of lower priority run.
const YIELDS: u32 = if LOOM { u32::MAX } else { 50 };

/// About the shortest sleep that the OS grants.
const NAP: Duration = Duration::from_micros(50);

pub(crate) struct SpinLock<T> {
    held: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: `with` gives the value to one thread at a time.
unsafe impl<T: Send> Sync for SpinLock<T> {}

impl<T> SpinLock<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { held: AtomicBool::new(false), value: UnsafeCell::new(value) }
    }

    /// Runs `f`, which must not run user code, under the lock.
    #[inline]
    pub(crate) fn with<R>(&self, f: impl FnOnce(&mut T) -> R) -> R {
        struct Unlock<'a>(&'a AtomicBool);
        impl Drop for Unlock<'_> {
            #[inline]
            fn drop(&mut self) {
                // Release: pairs with `try_lock`.
                self.0.store(false, Release);
            }
        }
        if !self.try_lock() {
            self.lock_contended();
        }
        let _unlock = Unlock(&self.held);
        // SAFETY: this thread holds the lock until `_unlock` is dropped.
        self.value.with_mut(|value| f(unsafe { &mut *value }))
    }

    #[inline]
    fn try_lock(&self) -> bool {
        // Acquire: pairs with `Unlock`.
        self.held.compare_exchange(false, true, Acquire, Relaxed).is_ok()
    }

    #[cold]
    fn lock_contended(&self) {
        let mut looks = 0u32;
        while self.held.load(Relaxed) || !self.try_lock() {
            match looks.checked_sub(SPINS) {
                None => std::hint::spin_loop(),
                Some(yields) if yields < YIELDS => shim::yield_now(),
                Some(_) => std::thread::sleep(NAP),
            }
            looks = looks.saturating_add(1);
        }
    }
}
