//! Waits that no runtime can see the end of, such as one for a signal.
//!
//! While there is one, a process in which every task waits is not deadlocked.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Relaxed: a reader that is a moment behind asks again before it concludes anything.
static WAITS: AtomicUsize = AtomicUsize::new(0);

/// Declares that something outside every runtime may wake a task. Keep it from the first
/// `Pending` until the event has been seen.
#[derive(Debug)]
#[must_use = "the wait counts only until this is dropped"]
pub struct OutsideWait(());

impl OutsideWait {
    /// Starts a wait.
    pub fn begin() -> Self {
        WAITS.fetch_add(1, Relaxed);
        Self(())
    }

    /// Whether the process has any.
    pub fn any() -> bool {
        WAITS.load(Relaxed) > 0
    }
}

impl Drop for OutsideWait {
    fn drop(&mut self) {
        WAITS.fetch_sub(1, Relaxed);
    }
}
