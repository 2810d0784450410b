//! A count of permits that futures wait for.
//!
//! One word holds the free permits and three flags, so taking and releasing are one atomic
//! operation each. The flags change only under the lock of the [`Line`]:
//!
//! - `WAKE`: a release has to look at the line. It is clear while a woken waiter is on its way to a
//!   lock, so that the holder can unlock and lock again at full speed.
//! - `BARRED`: a newcomer has to ask the line before it takes permits.
//! - `CLOSED`: nothing can be taken any more.
//!
//! No wake-up is lost, because setting `WAKE` and releasing are both read-modify-writes of that
//! word: the release sees the flag, or whoever sets it sees the permits.

use std::pin::Pin;
use std::sync::atomic::Ordering::{Acquire as AcquireOrder, Relaxed, Release};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker, ready};
use std::time::{Duration, Instant};

use scopeguard::ScopeGuard;
use wakep_context::budget;
use wakep_context::spin_lock::Backoff;
use wakep_context::wait::{self, WaitReason};

use super::line::{Line, SharedLine};
use super::spin_record::SpinRecord;
use crate::lease::{self, Term};
use crate::shim::{AtomicUsize, LOOM, const_fn};
use crate::wait_list::{Ticket, Wakes};

const WAKE: usize = 1;
const BARRED: usize = 2;
const CLOSED: usize = 4;
const FLAG_BITS: u32 = 3;

/// The most permits that the word has room for.
pub(crate) const MAX_PERMITS: usize = usize::MAX >> FLAG_BITS;

/// How long a waiter lets newcomers overtake it. A reserved turn costs a few microseconds, so this
/// keeps their share small with hundreds of waiters.
const PATIENCE: Duration = Duration::from_micros(500);

/// Why permits could not be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Denial {
    Unavailable,
    Closed,
}

pub(crate) struct Permits {
    word: AtomicUsize,
    /// The most that can ever be free at once.
    ceiling: usize,
    spins: SpinRecord,
    /// Made at the first contention.
    shared: OnceLock<Arc<SharedLine>>,
}

impl Permits {
    const_fn! {
        pub(crate) fn new(free: usize, ceiling: usize) -> Self {
            let word = AtomicUsize::new(free << FLAG_BITS);
            let permits = Self { word, ceiling, spins: SpinRecord::new(), shared: OnceLock::new() };
            // Loom does not know that `OnceLock` synchronises.
            #[cfg(all(test, wakep_loom))]
            permits.shared();
            permits
        }
    }

    #[inline]
    pub(crate) fn ceiling(&self) -> usize {
        self.ceiling
    }

    pub(crate) fn free(&self) -> usize {
        self.word.load(Relaxed) >> FLAG_BITS
    }

    pub(crate) fn is_closed(&self) -> bool {
        // Acquire: pairs with `close`.
        self.word.load(AcquireOrder) & CLOSED != 0
    }

    #[inline]
    pub(crate) fn acquire(&self, wanted: usize) -> Acquire<'_> {
        Acquire { permits: self, wanted, ticket: None, since: None, losses: 0 }
    }

    /// Takes permits without waiting. A reservation does not stop it, so a free lock can be had.
    #[inline]
    pub(crate) fn try_acquire(&self, wanted: usize) -> Result<(), Denial> {
        let Err(word) = self.take(wanted, BARRED) else { return Ok(()) };
        if word & BARRED == 0 {
            return Err(denial(word));
        }
        let line = self.shared().line.lock();
        let bar = if wanted > 0 && line.is_gathering() { BARRED } else { 0 };
        self.take(wanted, bar).map_err(denial)
    }

    /// Gives back permits that were taken, where that cannot pass [`MAX_PERMITS`].
    #[inline]
    pub(crate) fn release(&self, count: usize) {
        // Release: pairs with `take`.
        if self.word.fetch_add(count << FLAG_BITS, Release) & WAKE != 0 {
            self.wake_waiters();
        }
    }

    /// Adds permits. Returns false, and adds none, if that would pass [`MAX_PERMITS`].
    #[inline]
    pub(crate) fn add(&self, count: usize) -> bool {
        let sum = |word: usize| word.checked_add(count.checked_mul(1 << FLAG_BITS)?);
        // Release: pairs with `take`.
        let before = self.word.fetch_update(Release, Relaxed, sum);
        if before.is_ok_and(|word| word & WAKE != 0) {
            self.wake_waiters();
        }
        before.is_ok()
    }

    /// Removes up to `count` free permits, and returns how many.
    pub(crate) fn remove(&self, count: usize) -> usize {
        let removed = |word: usize| count.min(word >> FLAG_BITS);
        let rest = |word| Some(word - (removed(word) << FLAG_BITS));
        self.word.fetch_update(Relaxed, Relaxed, rest).map_or(0, removed)
    }

    /// Fails all waiters, present and future.
    pub(crate) fn close(&self) {
        let mut line = self.shared().line.lock();
        // Release: pairs with `is_closed` and `take`.
        self.word.fetch_or(CLOSED, Release);
        let wakes = line.wake_all();
        drop(line);
        wakes.wake();
    }

    fn shared(&self) -> &Arc<SharedLine> {
        self.shared.get_or_init(|| Arc::new(SharedLine::new(self.ceiling)))
    }

    /// Takes permits unless too few are free, or `CLOSED` or `bar` is set. If not, gives the word.
    #[inline]
    fn take(&self, wanted: usize, bar: usize) -> Result<(), usize> {
        // Acquire: pairs with `release`, `add` and `close`.
        let rest = |word| allows(word, wanted, bar).then(|| word - (wanted << FLAG_BITS));
        self.word.fetch_update(AcquireOrder, AcquireOrder, rest).map(drop)
    }

    /// Like `take`, but tries once, so that the caller can back off from a collision.
    #[inline]
    pub(super) fn take_quickly(&self, wanted: usize) -> bool {
        // Whoever wants all the permits knows what the word must be, and saves a slow load. If a
        // flag is set after all, the path behind this one sees it.
        let word =
            if wanted == self.ceiling { wanted << FLAG_BITS } else { self.word.load(Relaxed) };
        // Acquire: pairs with `release` and `add`.
        allows(word, wanted, BARRED)
            && (self.word)
                .compare_exchange(word, word - (wanted << FLAG_BITS), AcquireOrder, Relaxed)
                .is_ok()
    }

    #[inline(never)]
    fn wake_waiters(&self) {
        self.change(|_| ());
    }

    /// Runs `f` under the line's lock. Then wakes whoever can go on and brings the flags up to date.
    #[inline]
    fn change<R>(&self, f: impl FnOnce(&mut Line) -> R) -> R {
        let shared = self.shared();
        let mut wakes = Wakes::default();
        let mut line = shared.line.lock();
        let result = f(&mut line);
        let mut word = self.word.load(Relaxed);
        loop {
            line.wake_for(word >> FLAG_BITS, &shared.leases, &mut wakes);
            let wake = if line.awaits_release() { WAKE } else { 0 };
            let barred = if line.bars_newcomers() { BARRED } else { 0 };
            let changed = (word & (WAKE | BARRED)) ^ (wake | barred);
            if changed == 0 {
                break;
            }
            // The line's lock orders all else; this only has to be atomic with `release`.
            word = self.word.fetch_xor(changed, Relaxed) ^ changed;
        }
        let needs_lease = line.needs_lease();
        drop(line);
        if needs_lease {
            lease::ensure(shared, Term::Short);
        }
        wakes.wake();
        result
    }

    #[cfg(all(test, wakep_loom))]
    pub(crate) fn expire_lease(&self) {
        crate::lease::Lessor::expire(&**self.shared(), Term::Short);
    }
}

#[inline]
fn allows(word: usize, wanted: usize, bar: usize) -> bool {
    word & (bar | CLOSED) == 0 && word >> FLAG_BITS >= wanted
}

fn denial(word: usize) -> Denial {
    if word & CLOSED == 0 { Denial::Unavailable } else { Denial::Closed }
}

/// Takes permits. Gives false if they are closed.
pub(crate) struct Acquire<'a> {
    permits: &'a Permits,
    wanted: usize,
    ticket: Option<Ticket>,
    /// When it first went to sleep.
    since: Option<Instant>,
    /// How often it has been polled since, in vain.
    losses: u32,
}

/// What came of a visit to the line.
enum Visit {
    Done { has_permits: bool, earlier: Option<Waker> },
    Asleep { is_doubting: bool },
    NeedsWaker,
}

impl Acquire<'_> {
    #[inline]
    pub(super) fn wanted(&self) -> usize {
        self.wanted
    }

    /// Waits a little for a holder on another core, unless others have given that up already or it
    /// has lately been in vain. A semaphore's permits are held across awaits, so it never pays there:
    /// at best a thief runs the holder, much later than this thread would have.
    fn spin(&self) -> bool {
        let Permits { word, spins, ceiling, .. } = self.permits;
        let is_open = || word.load(Relaxed) & (WAKE | BARRED | CLOSED) == 0;
        let is_semaphore = *ceiling > MAX_PERMITS;
        if LOOM || is_semaphore || !is_open() || !spins.may_spin() {
            return false;
        }
        let mut backoff = Backoff::default();
        while is_open() && backoff.spin() {
            let is_free = allows(word.load(Relaxed), self.wanted, BARRED);
            if is_free && self.permits.take_quickly(self.wanted) {
                spins.note_success();
                return true;
            }
        }
        spins.note_failure();
        false
    }

    /// Counts a loss. Reads the clock ever more rarely, since losses that are many are quick.
    fn has_lost_patience(&mut self) -> bool {
        let Some(since) = self.since else {
            self.since = Some(Instant::now());
            return false;
        };
        self.losses = self.losses.wrapping_add(1);
        let looks = self.losses <= 8 || self.losses.is_multiple_of(8);
        LOOM || looks && since.elapsed() >= PATIENCE
    }

    #[inline(never)]
    fn poll_contended(&mut self, cx: &Context<'_>) -> Poll<bool> {
        if self.ticket.is_none() && self.spin() {
            return Poll::Ready(true);
        }
        // Wakers are woken and dropped after the permits are taken. If one panics, they go back.
        let permits = self.permits;
        let mut taken = scopeguard::guard(0, |taken| _ = taken > 0 && permits.add(taken));
        let polled = self.take_or_sleep(&mut taken, cx);
        ScopeGuard::into_inner(taken);
        polled
    }

    #[inline(always)]
    fn take_or_sleep(&mut self, taken: &mut usize, cx: &Context<'_>) -> Poll<bool> {
        let permits = self.permits;
        let mut expects_permits = allows(permits.word.load(Relaxed), self.wanted, 0);
        loop {
            let is_starving = !expects_permits && self.has_lost_patience();
            let mut waker = (!expects_permits).then(|| cx.waker().clone());
            match permits.change(|line| self.visit(line, &mut waker, is_starving, taken)) {
                Visit::Done { has_permits, earlier: _earlier } => return Poll::Ready(has_permits),
                Visit::NeedsWaker => expects_permits = false,
                Visit::Asleep { is_doubting } => {
                    if is_doubting {
                        lease::ensure(permits.shared(), Term::Long);
                    }
                    wait::note(WaitReason::Lock);
                    return Poll::Pending;
                }
            }
        }
    }

    /// Takes the permits, or goes to sleep with `waker`. Leaves there a waker that is to be dropped.
    #[inline]
    fn visit(
        &mut self,
        line: &mut Line,
        waker: &mut Option<Waker>,
        is_starving: bool,
        taken: &mut usize,
    ) -> Visit {
        let was_woken = self.ticket.is_some_and(|ticket| !line.is_asleep(ticket));
        let is_barred = !was_woken && self.wanted > 0 && line.bars_newcomers();
        let word = if is_barred {
            Err(self.permits.word.load(AcquireOrder))
        } else {
            self.permits.take(self.wanted, 0)
        };
        if word.is_ok() || word.is_err_and(|word| word & CLOSED != 0) {
            *taken = word.map_or(0, |()| self.wanted);
            let earlier = self.ticket.take().and_then(|ticket| line.leave(ticket));
            return Visit::Done { has_permits: word.is_ok(), earlier };
        }
        let Some(new) = waker.take() else { return Visit::NeedsWaker };
        *waker = line.sleep(&mut self.ticket, new, self.wanted, was_woken && is_starving);
        let is_doubting = is_barred && line.is_gathering();
        if is_doubting {
            line.doubt();
        }
        Visit::Asleep { is_doubting }
    }
}

impl Future for Acquire<'_> {
    type Output = bool;

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<bool> {
        ready!(budget::poll_spend(cx));
        if self.ticket.is_none() && self.permits.take_quickly(self.wanted) {
            return Poll::Ready(true);
        }
        self.poll_contended(cx)
    }
}

impl Drop for Acquire<'_> {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        fn give_up(permits: &Permits, ticket: Ticket) {
            let _waker = permits.change(|line| line.leave(ticket));
        }
        if let Some(ticket) = self.ticket {
            give_up(self.permits, ticket);
        }
    }
}
