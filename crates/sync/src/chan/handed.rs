//! The messages of a rendezvous whose sends have completed, and the receivers that they are owed to.
//!
//! A receiver that a sender has met is owed one message, so a newcomer gets none: in particular not
//! the sender, who may go on to wait for a reply on the same channel. It is not owed a certain one,
//! though. Each takes the oldest that it did not send itself, so the order holds whoever is dropped.
//!
//! A message that a receiver passes over may yet come back to it. So it passes over its own only for
//! another sender's: if the next may be its own too, it takes the oldest.
//!
//! A message becomes *spare*, for anyone to take, when a receiver that is owed one is dropped. If a
//! receiver merely stays away, its claim *lapses*, and anyone but the sender may take its place.

use std::ptr;
use std::task::Waker;

use crate::lease::Term;
use crate::wait_list::{Ticket, WaitList};

/// Tells tasks apart, by their wakers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Origin(usize);

impl Origin {
    /// For a call whose waker says nothing: it has none, its thread's, or a no-op with no data.
    pub(super) const UNKNOWN: Self = Self(0);

    #[inline(always)]
    pub(super) fn of(waker: &Waker) -> Self {
        Self(waker.data().addr())
    }

    #[inline(always)]
    fn is(self, other: Self) -> bool {
        self == other && self != Self::UNKNOWN
    }
}

/// Tells `Sender`s apart, by their addresses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Via(usize);

impl Via {
    /// For a message that was parked, which may have come through any.
    const ANY: Self = Self(0);

    #[inline(always)]
    pub(super) fn of<H>(handle: &H) -> Self {
        Self(ptr::from_ref(handle).addr())
    }
}

/// What is known of a message's sender.
#[derive(Clone, Copy)]
pub(super) struct Source {
    pub(super) task: Origin,
    pub(super) via: Via,
    /// Whether it met a receive of the same task, which therefore expects the message back.
    pub(super) is_to_itself: bool,
}

impl Source {
    #[inline(always)]
    pub(super) fn new(task: Origin, via: Via) -> Self {
        Self { task, via, is_to_itself: false }
    }

    /// Whether this message may be from the sender of `earlier`, whose task is known.
    fn may_follow(self, earlier: Self) -> bool {
        let may_share_handle =
            [self.via, earlier.via].contains(&Via::ANY) || self.via == earlier.via;
        self.task == earlier.task || self.task == Origin::UNKNOWN && may_share_handle
    }
}

/// Ends of a lease that a claim outlasts. The first may come at once.
const LEASES: u8 = 2;

struct Debt {
    term: Term,
    /// It has lapsed at zero.
    leases_left: u8,
}

pub(super) struct Handed<T> {
    messages: WaitList<(T, Source)>,
    /// Never more than there are messages.
    owed: WaitList<Debt>,
    /// How many of the claims have lapsed. They lapse in any order, since their terms differ.
    lapsed: usize,
}

impl<T> Handed<T> {
    pub(super) fn new() -> Self {
        Self { messages: WaitList::new(), owed: WaitList::new(), lapsed: 0 }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.messages.len()
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    #[inline(always)]
    fn has_spare(&self) -> bool {
        self.messages.len() > self.owed.len()
    }

    #[inline(always)]
    pub(super) fn push(&mut self, message: T, from: Source) {
        self.messages.enter_with(&mut None, || (message, from));
    }

    /// Promises a spare message to a receiver.
    #[inline(always)]
    pub(super) fn owe(&mut self, receiver: Ticket, term: Term) {
        self.owed.enter_with(&mut Some(receiver), || Debt { term, leases_left: LEASES });
    }

    /// Ends a receiver's claim, and returns whether it had one.
    #[inline(always)]
    pub(super) fn release(&mut self, receiver: Ticket) -> bool {
        let Some(debt) = self.owed.remove(receiver) else { return false };
        self.lapsed -= usize::from(debt.leases_left == 0);
        true
    }

    /// Takes a message for the receiver with this ticket, if there is one that it may have.
    #[inline(always)]
    pub(super) fn take(&mut self, ticket: Option<Ticket>, taker: Origin) -> Option<T> {
        if self.messages.is_empty() {
            return None;
        }
        let had_spare = self.has_spare();
        let is_owed = ticket.is_some_and(|ticket| self.release(ticket));
        if had_spare || is_owed && self.owed.is_empty() {
            return self.pop();
        }
        self.take_among_others(is_owed, taker)
    }

    #[inline(never)]
    fn take_among_others(&mut self, is_owed: bool, taker: Origin) -> Option<T> {
        if is_owed {
            return self.pop_for(taker).or_else(|| self.pop());
        }
        if self.lapsed == 0 {
            return None;
        }
        let message = self.pop_for(taker)?;
        self.owed.pop_first_with(|debt| debt.leases_left == 0, |_, _| self.lapsed -= 1);
        Some(message)
    }

    /// Lets older messages go first: returns one of those in exchange for `message`, if it can.
    #[inline(always)]
    pub(super) fn exchange(&mut self, message: T, from: Origin, taker: Origin) -> T {
        if self.messages.is_empty() {
            return message;
        }
        let may_be_own = from == taker || from == Origin::UNKNOWN;
        match self.pop_for(taker).or_else(|| if may_be_own { self.pop() } else { None }) {
            Some(older) => {
                self.push(message, Source::new(from, Via::ANY));
                older
            }
            None => message,
        }
    }

    #[inline(always)]
    fn pop(&mut self) -> Option<T> {
        self.messages.pop_front().map(|(_, (message, _))| message)
    }

    /// Takes the oldest message, or passes over those that `taker` sent to others.
    #[inline(always)]
    fn pop_for(&mut self, taker: Origin) -> Option<T> {
        if self.messages.front()?.1.task.is(taker) { self.pop_past_own(taker) } else { self.pop() }
    }

    #[inline(never)]
    fn pop_past_own(&mut self, taker: Origin) -> Option<T> {
        let is_passed_over = |from: &Source| from.task.is(taker) && !from.is_to_itself;
        let sources = || self.messages.iter().map(|(_, from)| *from);
        let next = sources().find(|from| !is_passed_over(from))?;
        if sources().take_while(is_passed_over).any(|own| next.may_follow(own)) {
            return self.pop();
        }
        self.messages.pop_first_with(|(_, from)| !is_passed_over(from), |_, (message, _)| message)
    }

    /// The lease that has to run while a receiver waits behind those that are owed.
    #[inline(always)]
    pub(super) fn lease(&self) -> Option<Term> {
        self.owed.back().filter(|_| self.lapsed < self.owed.len()).map(|debt| debt.term)
    }

    /// Counts the end of a lease. Returns whether a claim lapsed, and the lease that is to follow.
    pub(super) fn age(&mut self, ended: Term) -> (bool, Option<Term>) {
        let (lapsed_before, mut next) = (self.lapsed, None);
        self.owed.retain(|_, debt| {
            if debt.leases_left > 0 && debt.term <= ended {
                debt.leases_left -= 1;
                self.lapsed += usize::from(debt.leases_left == 0);
            }
            next = next.into_iter().chain((debt.leases_left > 0).then_some(debt.term)).min();
            true
        });
        (self.lapsed > lapsed_before, next)
    }

    pub(super) fn lapse_all(&mut self) {
        for _ in 0..LEASES {
            self.age(Term::Long);
        }
    }
}
