//! What the lock-free protocols are built from: the real thing, or loom's model of it.

#[cfg(all(test, wakep_loom))]
pub(crate) use {
    self::{full_fence as heavy_fence, full_fence as light_fence},
    loom::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, fence},
    loom::sync::{Mutex, MutexGuard},
};
#[cfg(not(all(test, wakep_loom)))]
pub(crate) use {
    crate::sys::{heavy_fence, light_fence},
    std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, fence},
    std::sync::{Mutex, MutexGuard},
};

/// A light and a heavy fence together act as two full ones.
#[cfg(all(test, wakep_loom))]
pub(crate) fn full_fence() -> bool {
    fence(std::sync::atomic::Ordering::SeqCst);
    true
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no user code runs under the scheduler's locks")
}
