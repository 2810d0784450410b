//! The messages of a rendezvous whose sends have completed, and the receivers that they are owed to.
//!
//! A receiver that a sender has met is owed one message, so a newcomer gets none: in particular not
//! the sender, who may go on to wait for a reply on the same channel. It is not owed a certain one,
//! though. Each takes the oldest that it did not send itself, so the order holds whoever is dropped.
//!
//! A message becomes *spare*, for anyone to take, when a receiver that is owed one is dropped. If a
//! receiver merely stays away, its claim *lapses*, and anyone but the sender may take its place.

use std::collections::VecDeque;
use std::task::Waker;

use crate::lease::Term;
use crate::wait_list::{Ticket, WaitList};

/// Slots that the queue keeps when it is empty.
const KEPT_SLOTS: usize = 16;

/// Tells tasks apart, by their wakers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Origin(usize);

impl Origin {
    /// For a call that has no waker.
    pub(super) const UNKNOWN: Self = Self(usize::MAX);

    #[inline]
    pub(super) fn of(waker: &Waker) -> Self {
        Self(waker.data().addr())
    }

    #[inline]
    fn is(self, other: Self) -> bool {
        self == other && self != Self::UNKNOWN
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
    messages: VecDeque<(T, Origin)>,
    /// Never more than there are messages.
    owed: WaitList<Debt>,
}

impl<T> Handed<T> {
    pub(super) fn new() -> Self {
        Self { messages: VecDeque::new(), owed: WaitList::new() }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.messages.len()
    }

    #[inline]
    fn has_spare(&self) -> bool {
        self.messages.len() > self.owed.len()
    }

    #[inline]
    pub(super) fn push(&mut self, message: T, from: Origin) {
        self.messages.push_back((message, from));
    }

    /// Promises a spare message to a receiver.
    #[inline]
    pub(super) fn owe(&mut self, receiver: Ticket, term: Term) {
        self.owed.insert(receiver, Debt { term, leases_left: LEASES });
    }

    /// Ends a receiver's claim, and returns whether it had one.
    #[inline]
    pub(super) fn release(&mut self, receiver: Ticket) -> bool {
        self.owed.remove(receiver).is_some()
    }

    /// Takes a message for the receiver with this ticket, if there is one that it may have.
    #[inline]
    pub(super) fn take(&mut self, ticket: Option<Ticket>, taker: Origin) -> Option<T> {
        if self.messages.is_empty() {
            return None;
        }
        let had_spare = self.has_spare();
        let is_owed = ticket.is_some_and(|ticket| self.release(ticket));
        let index = if had_spare {
            0
        } else if is_owed {
            self.oldest_for(taker).unwrap_or(0)
        } else {
            self.owed.front().filter(|debt| debt.leases_left == 0)?;
            let index = self.oldest_for(taker)?;
            self.owed.pop_front();
            index
        };
        self.remove(index)
    }

    /// Lets older messages go first: returns one of those in exchange for `message`, if it can.
    #[inline]
    pub(super) fn exchange(&mut self, message: T, from: Origin, taker: Origin) -> T {
        match self.oldest_for(taker).and_then(|index| self.remove(index)) {
            Some(older) => {
                self.push(message, from);
                older
            }
            None => message,
        }
    }

    #[inline]
    fn oldest_for(&self, taker: Origin) -> Option<usize> {
        self.messages.iter().position(|(_, from)| !from.is(taker))
    }

    #[inline]
    fn remove(&mut self, index: usize) -> Option<T> {
        let entry =
            if index == 0 { self.messages.pop_front() } else { self.messages.remove(index) };
        if self.messages.capacity() > KEPT_SLOTS && self.messages.is_empty() {
            self.messages.shrink_to(KEPT_SLOTS);
        }
        entry.map(|(message, _)| message)
    }

    /// The lease that has to run while a receiver waits behind those that are owed.
    #[inline]
    pub(super) fn lease(&self) -> Option<Term> {
        self.owed.back().filter(|debt| debt.leases_left > 0).map(|debt| debt.term)
    }

    /// Counts the end of a lease. Returns whether a claim lapsed, and the lease that is to follow.
    pub(super) fn age(&mut self, ended: Term) -> (bool, Option<Term>) {
        let (mut has_lapsed, mut next) = (false, None);
        self.owed.retain(|_, debt| {
            if debt.leases_left > 0 && debt.term <= ended {
                debt.leases_left -= 1;
                has_lapsed |= debt.leases_left == 0;
            }
            next = next.into_iter().chain((debt.leases_left > 0).then_some(debt.term)).min();
            true
        });
        (has_lapsed, next)
    }

    pub(super) fn lapse_all(&mut self) {
        for _ in 0..LEASES {
            self.age(Term::Long);
        }
    }

    /// Empties it without running a message's destructor.
    pub(super) fn forget(&mut self) {
        self.messages.drain(..).for_each(std::mem::forget);
    }
}
