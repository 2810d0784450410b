//! A channel with no room: a send completes only once it has met a receiver.
//!
//! Whoever comes second completes the meeting, with one wake:
//!
//! - A sender that finds a parked receiver leaves its message in [`Handed`]. If that receiver is
//!   dropped, the message goes to the next.
//! - A receiver that finds a parked sender takes the message from its entry. A sender that is in
//!   neither `offers` nor `returned` has therefore delivered.
//!
//! Since a peer can complete a parked operation at any moment, an arm of a `select!` parks with a
//! [`Stake`] that the peer must win, and an operation in its last poll does not stay parked.

use std::mem::{self, ManuallyDrop};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::task::{Context, Poll, Waker};

use wakep_context::contain;
use wakep_context::wait::{self, WaitReason};
use wakep_context::withdraw;

use super::channel::{Closed, Handles, Place};
use super::handed::{Handed, Origin, Source, Via};
use super::queue::Refusal;
use crate::lease::{self, Leases, Lessor, Term};
use crate::select::{Arm, Stake};
use crate::shim::{AtomicBool, AtomicU64, Lock};
use crate::wait_list::{Ticket, WaitList, Wakes};

struct Party {
    waker: Waker,
    stake: Option<Stake>,
}

struct State<T> {
    /// Parked senders.
    offers: WaitList<(Party, T)>,
    /// Parked receivers, and how soon to doubt that each will come back.
    takers: WaitList<(Party, Term)>,
    /// Messages whose sends have completed.
    handed: Handed<T>,
    /// Messages that are no longer on offer, until their senders fetch them.
    returned: WaitList<T>,
    is_closed: bool,
}

/// What an operation leaves to be done once the lock is released.
#[derive(Default)]
struct Afterwards {
    wake: Option<Waker>,
    lease: Option<Term>,
    /// The operation's own waker from an earlier poll, to be dropped.
    stale: Option<Waker>,
    /// The wakers of peers whose selects could not be won, to be dropped.
    unlisted: Option<Vec<Waker>>,
}

impl<T> State<T> {
    fn new() -> Self {
        Self {
            offers: WaitList::new(),
            takers: WaitList::new(),
            handed: Handed::new(),
            returned: WaitList::new(),
            is_closed: false,
        }
    }

    /// Unlists the first parked receiver that can be won, to be owed a message and woken afterwards.
    #[inline(always)]
    fn engage_taker(&mut self, arm: Arm<'_>, afterwards: &mut Afterwards) -> bool {
        while let Some((ticket, (is_won, waker), term)) = self.takers.pop_first_with(
            |(taker, _)| !taker.is_rival_of(arm),
            #[inline(always)]
            |ticket, (taker, term)| (ticket, taker.win(arm), term),
        ) {
            if is_won {
                self.handed.owe(ticket, term);
                afterwards.wake = Some(waker);
                afterwards.lease = (!self.takers.is_empty()).then_some(term);
                return true;
            }
            afterwards.unlisted.get_or_insert_default().push(waker);
        }
        false
    }

    /// Takes the oldest message that a receiver can have.
    #[inline(always)]
    fn take(
        &mut self,
        ticket: Option<Ticket>,
        taker: Origin,
        arm: Arm<'_>,
        afterwards: &mut Afterwards,
    ) -> Option<T> {
        if let Some(message) = self.handed.take(ticket, taker) {
            return Some(message);
        }
        loop {
            let (ticket, (is_won, waker), message) = self.offers.pop_first_with(
                |(sender, _)| !sender.is_rival_of(arm),
                #[inline(always)]
                |ticket, (sender, message)| (ticket, sender.win(arm), message),
            )?;
            if is_won {
                let from = Origin::of(&waker);
                afterwards.wake = Some(waker);
                return Some(self.handed.exchange(message, from, taker));
            }
            self.returned.insert(ticket, message);
            afterwards.unlisted.get_or_insert_default().push(waker);
        }
    }

    #[inline(always)]
    fn unlist_taker(&mut self, ticket: Ticket, afterwards: &mut Afterwards) {
        afterwards.stale = self.takers.remove_with(
            ticket,
            #[inline(always)]
            |(taker, _)| taker.waker,
        );
    }

    /// Takes back a parked sender's message, unless it has been delivered.
    #[inline(always)]
    fn retract(&mut self, ticket: Ticket, afterwards: &mut Afterwards) -> Option<T> {
        let offered = self.offers.remove_with(ticket, |(sender, message)| {
            afterwards.stale = Some(sender.waker);
            message
        });
        offered.or_else(|| self.returned.remove(ticket))
    }
}

impl Party {
    #[inline]
    fn is_rival_of(&self, arm: Arm<'_>) -> bool {
        self.stake.as_ref().is_some_and(|stake| arm.is_rival(stake))
    }

    /// Returns whether `arm` may complete its operation, and its waker.
    #[inline(always)]
    fn win(self, arm: Arm<'_>) -> (bool, Waker) {
        let Self { waker, stake } = self;
        (stake.is_none_or(|stake| arm.win(&stake)), waker)
    }
}

pub(super) struct Rendezvous<T> {
    pub(super) handles: Handles,
    leases: Leases,
    state: Lock<ManuallyDrop<State<T>>>,
    /// Whether a send might complete or fail at once. The hints save a lock or a waker's clone, and
    /// nobody parks on their word, so they need no ordering.
    may_send: AtomicBool,
    /// Whether a receive might complete or fail at once.
    may_recv: AtomicBool,
    /// Parked senders with a lower ticket have delivered.
    delivered_below: AtomicU64,
}

impl<T> Rendezvous<T> {
    pub(super) fn new() -> Self {
        Self {
            handles: Handles::new(),
            leases: Leases::default(),
            state: Lock::new(ManuallyDrop::new(State::new())),
            may_send: AtomicBool::new(false),
            may_recv: AtomicBool::new(false),
            delivered_below: AtomicU64::new(0),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.state.lock().handed.len()
    }

    pub(super) fn is_closed(&self) -> bool {
        self.state.lock().is_closed
    }

    pub(super) fn try_send(
        self: &Arc<Self>,
        message: &mut Option<T>,
        via: Via,
    ) -> Result<(), Refusal> {
        if !self.may_send.load(Relaxed) {
            return Err(Refusal::MustWait);
        }
        let from = Source::new(Origin::UNKNOWN, via);
        self.send(message, &mut Place::new(), from, Arm::NONE, &mut None)
    }

    pub(super) fn try_recv(self: &Arc<Self>) -> Result<T, Refusal> {
        if !self.may_recv.load(Relaxed) {
            return Err(Refusal::MustWait);
        }
        self.recv(&mut Place::new(), Origin::UNKNOWN, Arm::NONE, &mut None)
    }

    /// Whether a parked sender is known to have delivered. If so it is parked no longer.
    #[inline]
    pub(super) fn has_delivered(&self, place: &mut Place) -> bool {
        // Acquire: pairs with `change`, so that the receive happens before the send returns.
        let is_done = |ticket: Ticket| ticket.number() < self.delivered_below.load(Acquire);
        let has_delivered = place.is_listed && place.ticket.is_some_and(is_done);
        if has_delivered {
            place.reset();
        }
        has_delivered
    }

    #[inline(never)]
    pub(super) fn poll_send(
        self: &Arc<Self>,
        message: &mut Option<T>,
        via: Via,
        place: &mut Place,
        cx: &Context<'_>,
    ) -> Poll<Result<(), Closed>> {
        let from = Source::new(Origin::of(cx.waker()), via);
        poll(&self.may_send, WaitReason::ChannelSend, place, cx, |place, arm, waker| {
            self.send(message, place, from, arm, waker)
        })
    }

    #[inline(never)]
    pub(super) fn poll_recv(
        self: &Arc<Self>,
        place: &mut Place,
        cx: &Context<'_>,
    ) -> Poll<Result<T, Closed>> {
        let taker = if place.is_blocking { Origin::UNKNOWN } else { Origin::of(cx.waker()) };
        poll(&self.may_recv, WaitReason::ChannelReceive, place, cx, |place, arm, waker| {
            self.recv(place, taker, arm, waker)
        })
    }

    /// Sends, or else parks with `waker` if there is one.
    #[inline(always)]
    fn send(
        self: &Arc<Self>,
        message: &mut Option<T>,
        place: &mut Place,
        from: Source,
        arm: Arm<'_>,
        waker: &mut Option<Waker>,
    ) -> Result<(), Refusal> {
        self.change(
            #[inline(always)]
            |state, afterwards| {
                if let Some(ticket) = place.unlist() {
                    let Some(retracted) = state.retract(ticket, afterwards) else { return Ok(()) };
                    *message = Some(retracted);
                }
                if state.is_closed {
                    return Err(Refusal::Closed);
                }
                // Checked before a receiver is unlisted, which a panic would leave asleep.
                assert!(message.is_some(), "a send was polled after it had completed");
                let mut take = || message.take().expect("it was there a moment ago");
                if state.engage_taker(arm, afterwards) {
                    let is_to_itself = afterwards.wake.as_ref().map(Origin::of) == Some(from.task);
                    state.handed.push(take(), Source { is_to_itself, ..from });
                    return Ok(());
                }
                if let Some(waker) = waker.take() {
                    let stake = arm.stake();
                    state.offers.enter_with(&mut place.ticket, || (Party { waker, stake }, take()));
                    place.is_listed = true;
                }
                Err(Refusal::MustWait)
            },
        )
    }

    /// Receives, or else parks with `waker` if there is one.
    #[inline(always)]
    fn recv(
        self: &Arc<Self>,
        place: &mut Place,
        taker: Origin,
        arm: Arm<'_>,
        waker: &mut Option<Waker>,
    ) -> Result<T, Refusal> {
        self.change(
            #[inline(always)]
            |state, afterwards| {
                let ticket = place.unlist();
                if let Some(ticket) = ticket {
                    state.unlist_taker(ticket, afterwards);
                }
                if let Some(message) = state.take(ticket, taker, arm, afterwards) {
                    return Ok(message);
                }
                if state.is_closed {
                    return Err(Refusal::Closed);
                }
                afterwards.lease = state.handed.lease();
                if let Some(waker) = waker.take() {
                    let stake = arm.stake();
                    state
                        .takers
                        .enter_with(&mut place.ticket, || (Party { waker, stake }, place.term));
                    place.is_listed = true;
                }
                Err(Refusal::MustWait)
            },
        )
    }

    /// Ends a send. Returns its message if that was parked here and has not been delivered.
    pub(super) fn cancel_send(self: &Arc<Self>, place: &mut Place) -> Option<T> {
        let ticket = place.unlist()?;
        self.change(|state, afterwards| state.retract(ticket, afterwards))
    }

    /// Ends a receive. If a message was handed to it, wakes the next receiver.
    pub(super) fn cancel_recv(self: &Arc<Self>, place: &mut Place) {
        let Some(ticket) = place.unlist() else { return };
        self.change(|state, afterwards| {
            state.unlist_taker(ticket, afterwards);
            if state.handed.release(ticket) {
                state.engage_taker(Arm::NONE, afterwards);
            }
        });
    }

    pub(super) fn close(self: &Arc<Self>) -> bool {
        let mut wakes = Wakes::default();
        let was_open = self.change(|state, _| {
            wakes.extend(state.takers.drain().map(|(_, (taker, _))| taker.waker));
            for (ticket, (sender, message)) in state.offers.drain() {
                state.returned.insert(ticket, message);
                wakes.push(sender.waker);
            }
            // Receivers drain the channel before they learn that it is closed.
            state.handed.lapse_all();
            !mem::replace(&mut state.is_closed, true)
        });
        wakes.wake();
        was_open
    }

    /// Runs `f` under the lock, brings the hints up to date, and then does what `f` left to do.
    #[inline(always)]
    fn change<R>(self: &Arc<Self>, f: impl FnOnce(&mut State<T>, &mut Afterwards) -> R) -> R {
        let mut afterwards = Afterwards::default();
        let mut state = self.state.lock();
        let result = f(&mut state, &mut afterwards);
        let has_message = !state.handed.is_empty() || !state.offers.is_empty();
        self.may_recv.store(has_message || state.is_closed, Relaxed);
        self.may_send.store(!state.takers.is_empty() || state.is_closed, Relaxed);
        let lowest = if state.returned.is_empty() { state.offers.lowest().number() } else { 0 };
        // Release: pairs with `has_delivered`.
        self.delivered_below.store(lowest, Release);
        drop(state);
        if let Some(term) = afterwards.lease {
            // SAFETY: neither the methods of `Lessor` nor the destructor move or drop a message.
            unsafe { lease::ensure_unchecked(self, term) }
        }
        if let Some(waker) = afterwards.wake {
            contain::wake(waker);
        }
        result
    }

    /// Runs `f` under the lock. If it says that a claim has lapsed, wakes all parked receivers.
    fn review<R>(&self, f: impl FnOnce(&mut Handed<T>) -> (bool, R)) -> R {
        let mut state = self.state.lock();
        let (has_lapsed, result) = f(&mut state.handed);
        if has_lapsed {
            let wakes: Wakes = state.takers.drain().map(|(_, (taker, _))| taker.waker).collect();
            drop(state);
            wakes.wake();
        }
        result
    }
}

impl<T> Drop for Rendezvous<T> {
    /// Only the messages of forgotten sends can be left. Those are leaked where they lie: a lease
    /// may drop the channel on another thread, and after what they borrow is gone.
    fn drop(&mut self) {
        let mut state = self.state.lock();
        if state.handed.is_empty() && state.offers.is_empty() && state.returned.is_empty() {
            **state = State::new();
        }
    }
}

impl<T> Lessor for Rendezvous<T> {
    fn leases(&self) -> &Leases {
        &self.leases
    }

    fn expire(&self, term: Term) -> Option<Term> {
        self.review(|handed| handed.age(term))
    }

    fn do_without(&self) {
        self.review(|handed| (handed.lease().is_some(), handed.lapse_all()));
    }
}

/// Polls a send or a receive. Fails if the channel is closed.
///
/// `attempt` unlists the operation, tries it, and parks it if it is given a waker.
#[inline(always)]
fn poll<R>(
    hint: &AtomicBool,
    reason: WaitReason,
    place: &mut Place,
    cx: &Context<'_>,
    mut attempt: impl FnMut(&mut Place, Arm<'_>, &mut Option<Waker>) -> Result<R, Refusal>,
) -> Poll<Result<R, Closed>> {
    Arm::with(cx, |arm| {
        let mut expects_peer = hint.load(Relaxed);
        loop {
            let parks = !expects_peer && !arm.skip_parking() && !must_withdraw(place, cx);
            if !(expects_peer || parks || place.is_listed) {
                break;
            }
            let mut waker = parks.then(|| cx.waker().clone());
            match attempt(place, arm, &mut waker) {
                Err(Refusal::MustWait) if expects_peer => expects_peer = false,
                Err(Refusal::MustWait) => break,
                outcome => {
                    place.reset();
                    return Poll::Ready(outcome.map_err(|_| Closed));
                }
            }
        }
        wait::note(reason);
        Poll::Pending
    })
}

/// Whether this is the operation's last poll. If so, asks for another, in case it was borrowed.
#[inline]
fn must_withdraw(place: &mut Place, cx: &Context<'_>) -> bool {
    let withdraws =
        withdraw::current().is_some_and(|now| place.withdrawn.replace(now) != Some(now));
    if withdraws {
        cx.waker().wake_by_ref();
    }
    withdraws
}
