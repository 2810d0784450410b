//! A channel with room for messages.
//!
//! A send or receive takes effect only within its own poll. That alone makes cancellation,
//! `select!` and `timeout` exact; what is left is to lose no wake-up.
//!
//! Receivers wait under the lock that senders push under, and senders under the lock that receivers
//! pop under. A waiter looks at the queue once more under that lock, so either it sees the change
//! or the peer sees it. Neither needs a fence, or the other's lock on the fast path.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::task::{Context, Poll};

use wakep_context::contain;
use wakep_context::wait::{self, WaitReason};

use super::channel::{Closed, Handles, Place};
use super::parked::{Handoff, Parked, Waiter};
use super::queue::{End, Front, Queue, Refusal, finally};
use crate::lease::{self, Leases, Lessor, Term};
use crate::select;
use crate::shim::AtomicU64;
use crate::wait_list::{Ticket, Wakes};

#[repr(C)]
pub(super) struct Buffered<T> {
    pub(super) handles: Handles,
    leases: Leases,
    queue: Queue<T, Parked>,
    /// [`Parked::lowest`] of each end, so that a woken waiter can leave without that end's lock.
    lowest: [AtomicU64; 2],
}

impl<T> Buffered<T> {
    pub(super) fn new(capacity: u64) -> Self {
        Self {
            handles: Handles::new(),
            leases: Leases::default(),
            queue: Queue::new(capacity),
            lowest: Default::default(),
        }
    }

    pub(super) fn queue(&self) -> &Queue<T, Parked> {
        &self.queue
    }

    #[inline(always)]
    pub(super) fn try_send(self: &Arc<Self>, message: &mut Option<T>) -> Result<(), Refusal> {
        let mut handoff = None;
        self.queue.push(message, |parked| handoff = self.wake_one(End::Tail, parked))?;
        self.hand_off(handoff);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn try_recv(self: &Arc<Self>) -> Result<T, Refusal> {
        self.pop(self.queue.front()?, Ok)
    }

    /// Takes the message at the front, and gives it as `wrap` makes it.
    #[inline(always)]
    pub(super) fn pop<R>(
        self: &Arc<Self>,
        front: Front<'_, T, Parked>,
        wrap: impl FnOnce(T) -> R,
    ) -> R {
        finally(
            (None, false),
            #[inline(always)]
            |afterwards| {
                front.pop(
                    wrap,
                    #[inline(always)]
                    |parked, wants_trim| {
                        *afterwards = (self.wake_one(End::Head, parked), wants_trim)
                    },
                )
            },
            #[inline(always)]
            |(handoff, wants_trim)| {
                if wants_trim {
                    self.lease(Term::Long);
                }
                self.hand_off(handoff);
            },
        )
    }

    #[inline(never)]
    pub(super) fn poll_send(
        self: &Arc<Self>,
        message: &mut Option<T>,
        place: &mut Place,
        cx: &Context<'_>,
    ) -> Poll<Result<(), Closed>> {
        self.poll(End::Head, place, cx, || self.try_send(message))
    }

    #[inline(never)]
    pub(super) fn poll_recv(
        self: &Arc<Self>,
        place: &mut Place,
        cx: &Context<'_>,
    ) -> Poll<Result<T, Closed>> {
        self.poll(End::Tail, place, cx, || self.try_recv())
    }

    /// Polls `attempt`, waiting at `end`.
    #[inline(always)]
    fn poll<R>(
        self: &Arc<Self>,
        end: End,
        place: &mut Place,
        cx: &Context<'_>,
        mut attempt: impl FnMut() -> Result<R, Refusal>,
    ) -> Poll<Result<R, Closed>> {
        loop {
            // Decided before the attempt: a wake that comes after it is meant for someone else.
            let must_report = place.ticket.filter(|&ticket| !self.is_excused(end, ticket));
            let outcome = match attempt() {
                Ok(done) => Ok(done),
                Err(Refusal::Closed) => Err(Closed),
                Err(Refusal::MustWait) if self.park(end, place, cx) => break,
                Err(Refusal::MustWait) => continue,
            };
            place.ticket = None;
            if let Some(ticket) = must_report {
                self.leave(end, ticket);
            }
            return Poll::Ready(outcome);
        }
        wait::note(match end {
            End::Tail => WaitReason::ChannelReceive,
            End::Head => WaitReason::ChannelSend,
        });
        Poll::Pending
    }

    /// Returns false if there is no need to wait after all.
    #[inline(always)]
    fn park(&self, end: End, place: &mut Place, cx: &Context<'_>) -> bool {
        if select::skip_parking(cx) {
            return true;
        }
        let waiter = Waiter { waker: cx.waker().clone(), term: place.term };
        let (has_parked, _unused) = self.queue.with_waiters(
            end,
            #[inline(always)]
            |parked| {
                if self.available(end) > 0 || self.queue.is_closed() {
                    return (false, Some(waiter));
                }
                let replaced = parked.park(&mut place.ticket, waiter);
                self.publish(end, parked);
                (true, replaced)
            },
        );
        has_parked
    }

    /// Removes a waiter. If it had been woken and there is something left, wakes the next.
    pub(super) fn leave(self: &Arc<Self>, end: End, ticket: Ticket) {
        let (handoff, _entry) = self.queue.with_waiters(end, |parked| {
            let entry = parked.leave(ticket);
            let passes_on = entry.is_none() && self.available(end) > 0;
            let handoff = if passes_on { parked.wake_one() } else { None };
            self.publish(end, parked);
            (handoff, entry)
        });
        self.hand_off(handoff);
    }

    pub(super) fn close(&self) -> bool {
        let was_open = self.queue.close();
        if was_open {
            self.do_without();
        }
        was_open
    }

    /// How many of the waiters at `end` could go on. Under its lock this is never too low.
    #[inline]
    fn available(&self, end: End) -> u64 {
        match end {
            End::Tail => self.queue.len(),
            End::Head => self.queue.capacity() - self.queue.len(),
        }
    }

    #[inline(always)]
    fn wake_one(&self, end: End, parked: &mut Parked) -> Option<Handoff> {
        if !parked.needs_wake() {
            return None;
        }
        let handoff = parked.wake_one();
        self.publish(end, parked);
        handoff
    }

    #[inline(always)]
    fn hand_off(self: &Arc<Self>, handoff: Option<Handoff>) {
        if let Some(Handoff { waker, lease }) = handoff {
            if let Some(term) = lease {
                self.lease(term);
            }
            contain::wake(waker);
        }
    }

    #[inline]
    fn publish(&self, end: End, parked: &Parked) {
        // Release: pairs with `is_excused`, so that the waiter's attempt sees what it was woken for.
        self.lowest[end as usize].store(parked.lowest().number(), Release);
    }

    #[inline]
    fn is_excused(&self, end: End, ticket: Ticket) -> bool {
        // Acquire: pairs with `publish`.
        ticket.number() < self.lowest[end as usize].load(Acquire)
    }

    #[inline(never)]
    fn lease(self: &Arc<Self>, term: Term) {
        // SAFETY: neither the methods of `Lessor` nor the queue's destructor touch a message.
        unsafe { lease::ensure_unchecked(self, term) }
    }

    /// Calls `f` for each end, under its lock, and wakes whom it picks.
    fn at_both_ends(&self, mut f: impl FnMut(End, &mut Parked, &mut Wakes)) {
        let mut wakes = Wakes::default();
        for end in [End::Tail, End::Head] {
            self.queue.with_waiters(end, |parked| {
                f(end, parked, &mut wakes);
                self.publish(end, parked);
            });
        }
        wakes.wake();
    }
}

impl<T> Lessor for Buffered<T> {
    fn leases(&self) -> &Leases {
        &self.leases
    }

    fn expire(&self, term: Term) -> Option<Term> {
        if term == Term::Long {
            self.queue.trim();
        }
        let mut renews = false;
        self.at_both_ends(|end, parked, wakes| {
            renews |= parked.expire(term, self.available(end), wakes);
        });
        renews.then_some(Term::Short)
    }

    fn do_without(&self) {
        self.queue.trim();
        self.at_both_ends(|_, parked, wakes| parked.wake_many(u64::MAX, wakes));
    }
}
