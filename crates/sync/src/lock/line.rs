//! The waiters of a lock or semaphore, and the policy for waking them.
//!
//! A waiter is *asleep*, or *woken* and on its way back. Permits are never granted, only
//! *promised*: waiters are woken, oldest first, while the free permits exceed those promised to
//! the woken. Newcomers may take promised permits, which is what keeps a contended lock fast. Two
//! things bar them:
//!
//! - A sleeper wants several permits, as a writer does, and they have to be left to gather.
//! - A woken waiter has lost and has waited long. It *reserves* the next turn.
//!
//! Promises and reservations are leases. A waiter that has not come back by the end of one loses
//! both, and the next is woken.

use std::task::Waker;

use crate::lease::{Leases, Lessor, Term};
use crate::shim::Lock;
use crate::wait_list::{Ticket, WaitList, Wakes};

/// Each lapse in a row wakes twice as many waiters, up to two to this power. So a crowd of
/// abandoned futures delays the others by milliseconds, and not by one for each.
const MAX_LAPSES: u32 = 16;

struct Sleeper {
    waker: Waker,
    wanted: usize,
}

struct Promise {
    wanted: usize,
    /// Whether it lapses when the current lease ends. One made during a lease lasts for the next.
    is_due: bool,
}

pub(super) struct Line {
    /// The most permits that can ever be free at once.
    ceiling: u64,
    asleep: WaitList<Sleeper>,
    woken: WaitList<Promise>,
    /// The sum of the promises.
    promised: u64,
    /// How many sleepers want more than one permit.
    large_sleepers: usize,
    reserved: Option<Ticket>,
    /// Lapses since a waiter last came back.
    lapses: u32,
    /// Whether someone is barred by a sleeper, which has to show that it is still polled.
    is_doubted: bool,
}

impl Line {
    pub(super) fn is_asleep(&self, ticket: Ticket) -> bool {
        self.asleep.contains(ticket)
    }

    /// Whether a release could make the first sleeper's turn come.
    #[inline]
    pub(super) fn awaits_release(&self) -> bool {
        self.asleep.front().is_some_and(|first| self.promised + first.wanted as u64 <= self.ceiling)
    }

    /// Whether permits are being left to gather for a sleeper.
    #[inline]
    pub(super) fn is_gathering(&self) -> bool {
        self.large_sleepers > 0 && self.awaits_release()
    }

    #[inline]
    pub(super) fn bars_newcomers(&self) -> bool {
        self.reserved.is_some() || self.is_gathering()
    }

    /// Whether sleepers depend on a woken waiter's coming back.
    #[inline]
    pub(super) fn needs_lease(&self) -> bool {
        !self.woken.is_empty() && !self.asleep.is_empty()
    }

    /// Takes a waiter out, wherever it is. Returns its waker if it was asleep.
    #[inline]
    pub(super) fn leave(&mut self, ticket: Ticket) -> Option<Waker> {
        self.reserved.take_if(|reserved| *reserved == ticket);
        if let Some(promise) = self.woken.remove(ticket) {
            self.promised -= promise.wanted as u64;
            self.lapses = 0;
            return None;
        }
        let sleeper = self.asleep.remove(ticket)?;
        self.large_sleepers -= usize::from(sleeper.wanted > 1);
        Some(sleeper.waker)
    }

    /// Puts a waiter to sleep, in its old place if it has one. Returns its earlier waker.
    #[inline]
    pub(super) fn sleep(
        &mut self,
        ticket: &mut Option<Ticket>,
        waker: Waker,
        wanted: usize,
        is_starving: bool,
    ) -> Option<Waker> {
        let reserved = self.reserved;
        let earlier = ticket.and_then(|ticket| self.leave(ticket));
        self.asleep.enter(ticket, Sleeper { waker, wanted });
        self.large_sleepers += usize::from(wanted > 1);
        self.reserved = reserved.into_iter().chain(ticket.filter(|_| is_starving)).min();
        earlier
    }

    pub(super) fn doubt(&mut self) {
        self.is_doubted = true;
    }

    /// Wakes the sleepers that `free` permits can serve.
    #[inline]
    pub(super) fn wake_for(&mut self, free: usize, leases: &Leases, wakes: &mut Wakes) {
        while self.asleep.front().is_some_and(|s| self.promised + s.wanted as u64 <= free as u64) {
            self.wake_first(!leases.is_running(Term::Short), wakes);
        }
    }

    #[inline]
    fn wake_first(&mut self, is_due: bool, wakes: &mut Wakes) {
        if let Some((ticket, Sleeper { waker, wanted })) = self.asleep.pop_front() {
            self.large_sleepers -= usize::from(wanted > 1);
            self.promised += wanted as u64;
            self.woken.insert(ticket, Promise { wanted, is_due });
            wakes.push(waker);
        }
    }

    /// Wakes everyone, with no promises.
    pub(super) fn wake_all(&mut self) -> Wakes {
        self.woken.retain(|_, _| false);
        (self.promised, self.large_sleepers, self.reserved) = (0, 0, None);
        self.asleep.drain().map(|(_, sleeper)| sleeper.waker).collect()
    }

    /// Ends the promises that are due, and returns whether there were any.
    fn lapse(&mut self) -> bool {
        let mut has_lapsed = false;
        self.woken.retain(|ticket, promise| {
            let is_due = std::mem::replace(&mut promise.is_due, true);
            if is_due {
                self.promised -= promise.wanted as u64;
                self.reserved.take_if(|reserved| *reserved == ticket);
                has_lapsed = true;
            }
            !is_due
        });
        has_lapsed
    }
}

/// A line with its lock and leases. It lives apart from the count of permits, which may move.
pub(super) struct SharedLine {
    pub(super) line: Lock<Line>,
    pub(super) leases: Leases,
}

impl SharedLine {
    pub(super) fn new(ceiling: usize) -> Self {
        let line = Line {
            ceiling: ceiling as u64,
            asleep: WaitList::new(),
            woken: WaitList::new(),
            promised: 0,
            large_sleepers: 0,
            reserved: None,
            lapses: 0,
            is_doubted: false,
        };
        Self { line: Lock::new(line), leases: Leases::default() }
    }
}

impl Lessor for SharedLine {
    fn leases(&self) -> &Leases {
        &self.leases
    }

    /// Wakes without a look at the permits. Whoever comes back takes that look.
    fn expire(&self, term: Term) -> Option<Term> {
        let mut wakes = Wakes::default();
        let mut line = self.line.lock();
        match term {
            Term::Short if line.lapse() => {
                (0..1 << line.lapses).for_each(|_| line.wake_first(true, &mut wakes));
                line.lapses = MAX_LAPSES.min(line.lapses + 1);
            }
            Term::Long if std::mem::take(&mut line.is_doubted) && line.is_gathering() => {
                line.wake_first(false, &mut wakes);
            }
            _ => {}
        }
        let renews = line.needs_lease();
        drop(line);
        wakes.wake();
        renews.then_some(Term::Short)
    }

    fn do_without(&self) {
        let mut line = self.line.lock();
        // With no promise outstanding, nobody depends on a lease that is about to start.
        let wakes = if line.needs_lease() { line.wake_all() } else { Wakes::default() };
        drop(line);
        wakes.wake();
    }
}
