//! Task identifiers.

use std::cell::Cell;
use std::fmt;
use std::num::NonZeroU64;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Identifiers that a thread reserves at a time, so that spawning shares no counter.
const BLOCK: u64 = 1024;

static NEXT_BLOCK: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The last identifier that this thread gave out. A multiple of `BLOCK` ends its block.
    static LAST: Cell<u64> = const { Cell::new(0) };
    /// The task that this thread is polling or dropping.
    pub(super) static CURRENT: Cell<Option<Id>> = const { Cell::new(None) };
}

/// Identifies a task. No two tasks of a process share one, and the order means nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(NonZeroU64);

impl Id {
    #[inline]
    pub(super) fn next() -> Self {
        let mut last = LAST.get();
        if last.is_multiple_of(BLOCK) {
            last = NEXT_BLOCK.fetch_add(BLOCK, Relaxed);
        }
        LAST.set(last + 1);
        Self(NonZeroU64::MIN.saturating_add(last))
    }

    #[inline]
    pub(crate) fn to_raw(self) -> u64 {
        self.0.get()
    }

    pub(crate) fn from_raw(raw: u64) -> Option<Self> {
        NonZeroU64::new(raw).map(Self)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Returns the identifier of the task or blocking job that is running.
///
/// # Panics
///
/// Outside one. The future given to `block_on`, such as `main`'s, is not a task.
#[track_caller]
pub fn id() -> Id {
    try_id().expect("`task::id` was called outside a task")
}

/// Returns the identifier of the task or blocking job that is running, if there is one.
pub fn try_id() -> Option<Id> {
    CURRENT.get()
}
