//! A wake is a lease: if the woken waiter does not come back, the next is woken.
//!
//! A future can be kept and never polled again, and its primitive cannot tell. So a primitive that
//! wakes one waiter and leaves others asleep makes sure that a lease is running. When that runs
//! out, it looks at its waiters again. Leases belong to the primitive and are never cancelled, so
//! a wake on the contended path costs one load.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::task::Wake;
use std::time::{Duration, Instant};

use crate::clock;
use crate::shim::{AtomicBool, LOOM};

/// How long a lease runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Term {
    /// For a wake that others depend on.
    Short,
    /// For a safety net that a lightly loaded program needs all the time, and must not pay for.
    Long,
}

impl Term {
    pub(crate) const fn duration(self) -> Duration {
        match self {
            Self::Short => Duration::from_millis(1),
            Self::Long => Duration::from_millis(100),
        }
    }
}

/// A primitive whose wakes are leases.
pub(crate) trait Lessor {
    fn leases(&self) -> &Leases;

    /// A lease has run out. Returns the one that is to follow it.
    fn expire(&self, term: Term) -> Option<Term>;

    /// No lease can be had, so every waiter that might depend on one has to be woken.
    fn do_without(&self);
}

/// Which of a primitive's leases are running.
///
/// The flags need no ordering of their own. One is read after a change under the primitive's lock,
/// and cleared before `expire` takes that lock: so `expire` sees the change, or the reader sees the
/// flag clear.
#[derive(Default)]
pub(crate) struct Leases([AtomicBool; 2]);

impl Leases {
    #[inline]
    pub(crate) fn is_running(&self, term: Term) -> bool {
        self.0[term as usize].load(Relaxed)
    }
}

/// Starts a lease unless one of that term is running. Call it with no lock held.
#[inline]
pub(crate) fn ensure<L: Lessor + Send + Sync + 'static>(lessor: &Arc<L>, term: Term) {
    // SAFETY: `L` may be used and dropped on any thread at any time.
    unsafe { ensure_unchecked(lessor, term) }
}

/// Like [`ensure`], for a channel of messages that may be borrowed or not `Send`.
///
/// # Safety
///
/// `L`'s methods of [`Lessor`] and its destructor must be sound on any thread, and after the
/// lifetimes in `L` have ended.
#[inline]
pub(crate) unsafe fn ensure_unchecked<L: Lessor>(lessor: &Arc<L>, term: Term) {
    if !lessor.leases().is_running(term) {
        let weak: Weak<dyn Lessor + '_> = Arc::<L>::downgrade(lessor);
        // SAFETY: only the lifetime changes, which the caller allows.
        let lessor =
            unsafe { std::mem::transmute::<Weak<dyn Lessor + '_>, Weak<dyn Lessor>>(weak) };
        Arc::new(Lease { lessor, term }).start();
    }
}

struct Lease {
    lessor: Weak<dyn Lessor>,
    term: Term,
}

// SAFETY: the callers of `ensure_unchecked` allow any thread to use and drop the lessor.
unsafe impl Send for Lease {}
// SAFETY: as for `Send`.
unsafe impl Sync for Lease {}

impl Lease {
    #[cold]
    fn start(self: Arc<Self>) {
        let Some(lessor) = self.lessor.upgrade() else { return };
        let running = &lessor.leases().0[self.term as usize];
        // Loom's models call `expire` themselves.
        if running.swap(true, Relaxed) || LOOM {
            return;
        }
        if clock::set(Instant::now() + self.term.duration(), self.into()).is_err() {
            running.store(false, Relaxed);
            lessor.do_without();
        }
    }
}

impl Wake for Lease {
    fn wake(self: Arc<Self>) {
        /// Renews the lease when dropped, so also if the destructor of a waiter's waker panics.
        struct Renewal(Weak<dyn Lessor>, Option<Term>);
        impl Drop for Renewal {
            fn drop(&mut self) {
                if let Some(term) = self.1 {
                    Arc::new(Lease { lessor: self.0.clone(), term }).start();
                }
            }
        }
        let Some(lessor) = self.lessor.upgrade() else { return };
        lessor.leases().0[self.term as usize].store(false, Relaxed);
        let mut renewal = Renewal(self.lessor.clone(), Some(Term::Short));
        renewal.1 = lessor.expire(self.term);
    }
}
