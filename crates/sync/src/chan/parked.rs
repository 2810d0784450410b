//! The waiters at one end of a buffered channel, and the policy for waking them.
//!
//! Normally each message, or each free slot, wakes one waiter. Under heavy traffic that is waste:
//! the first to run takes all there is, and the rest park again. After enough such futile wakes the
//! end turns *thrifty*. Then only one woken waiter, the *scout*, is out at a time, and it wakes the
//! next if it leaves anything. Thrift lasts while traffic is heavy. A short lease checks that, and
//! so also notices a scout that does not come back.

use std::task::Waker;

use crate::lease::Term;
use crate::shim::LOOM;
use crate::wait_list::{Ticket, WaitList, Wakes};

/// Futile wakes that make an end thrifty. Together they cost about as much as one lease.
const FUTILE_WAKES: u32 = if LOOM { 1 } else { 64 };

/// Scouts in each short lease that keep it so.
const BUSY_SCOUTS: u32 = 16;

pub(super) struct Waiter {
    pub(super) waker: Waker,
    /// How soon to doubt that it will come back.
    pub(super) term: Term,
}

/// A waiter to wake once the lock is released, and the lease to run meanwhile.
pub(super) struct Handoff {
    pub(super) waker: Waker,
    pub(super) lease: Option<Term>,
}

#[repr(C)]
pub(super) struct Parked {
    list: WaitList<Waiter>,
    scout: Option<Ticket>,
    futile_wakes: u32,
    /// Scouts sent out during this lease.
    scouts: u32,
}

impl Default for Parked {
    fn default() -> Self {
        Self { list: WaitList::new(), scout: None, futile_wakes: 0, scouts: 0 }
    }
}

impl Parked {
    /// A waiter with a lower ticket has been woken and is not the scout, so it need not report.
    #[inline]
    pub(super) fn lowest(&self) -> Ticket {
        let lowest = self.list.lowest();
        self.scout.map_or(lowest, |scout| scout.min(lowest))
    }

    #[inline]
    pub(super) fn needs_wake(&self) -> bool {
        !self.list.is_empty() && self.scout.is_none()
    }

    /// Picks the waiter to wake for one message or free slot.
    #[inline(always)]
    pub(super) fn wake_one(&mut self) -> Option<Handoff> {
        if self.scout.is_some() {
            return None;
        }
        let (ticket, Waiter { waker, mut term }) = self.list.pop_front()?;
        if self.list.is_empty() {
            return Some(Handoff { waker, lease: None });
        }
        if self.futile_wakes >= FUTILE_WAKES {
            (self.scout, self.scouts) = (Some(ticket), self.scouts.saturating_add(1));
            term = Term::Short;
        }
        Some(Handoff { waker, lease: Some(term) })
    }

    /// Parks a waiter that has found nothing. Returns its entry from an earlier poll.
    #[inline(always)]
    pub(super) fn park(&mut self, ticket: &mut Option<Ticket>, waiter: Waiter) -> Option<Waiter> {
        let has_waited = ticket.is_some();
        let replaced = self.list.enter(ticket, waiter);
        if has_waited && replaced.is_none() {
            self.futile_wakes = self.futile_wakes.saturating_add(1);
            self.scout.take_if(|scout| Some(*scout) == *ticket);
        }
        replaced
    }

    /// Removes a waiter. Returns its entry, unless it had been woken.
    #[inline]
    pub(super) fn leave(&mut self, ticket: Ticket) -> Option<Waiter> {
        self.scout.take_if(|scout| *scout == ticket);
        self.list.remove(ticket)
    }

    /// Acts on the end of a lease, with `available` messages or free slots. Returns whether
    /// another is needed.
    pub(super) fn expire(&mut self, term: Term, available: u64, wakes: &mut Wakes) -> bool {
        if term == Term::Short && std::mem::take(&mut self.scouts) >= BUSY_SCOUTS {
            return true;
        }
        self.wake_many(available, wakes);
        available > 0 && !self.list.is_empty()
    }

    /// Ends thrift, and wakes up to `count` waiters.
    pub(super) fn wake_many(&mut self, count: u64, wakes: &mut Wakes) {
        (self.scout, self.futile_wakes) = (None, 0);
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        wakes.extend(self.list.drain().take(count).map(|(_, waiter)| waiter.waker));
    }
}
