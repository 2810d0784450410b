//! The list in which every primitive keeps its waiters.
//!
//! A waiter holds a [`Ticket`], and the list is sorted by ticket. So a waiter finds its entry with
//! no pointer, knows that it was woken by the entry's absence, and gets its old place back if it
//! has to wait again. An entry that is removed from the middle leaves a gap; gaps are closed once
//! they outnumber the entries.

use std::collections::VecDeque;
use std::num::NonZeroU64;
use std::task::Waker;

/// Slots that a list keeps however few it uses, so that ordinary contention never allocates.
const KEPT_SLOTS: usize = 64;

/// A place in the order of arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(NonZeroU64);

impl Ticket {
    #[inline]
    pub(crate) fn number(self) -> u64 {
        self.0.get()
    }
}

pub(crate) struct WaitList<E> {
    /// Sorted by ticket, with no gap at either end.
    slots: VecDeque<(Ticket, Option<E>)>,
    gaps: usize,
    next: Ticket,
}

impl<E> WaitList<E> {
    pub(crate) const fn new() -> Self {
        Self { slots: VecDeque::new(), gaps: 0, next: Ticket(NonZeroU64::MIN) }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.slots.len() - self.gaps
    }

    /// No ticket below this one is in the list.
    #[inline]
    pub(crate) fn lowest(&self) -> Ticket {
        self.slots.front().map_or(self.next, |slot| slot.0)
    }

    #[inline]
    pub(crate) fn front(&self) -> Option<&E> {
        self.slots.front()?.1.as_ref()
    }

    #[inline]
    pub(crate) fn back(&self) -> Option<&E> {
        self.slots.back()?.1.as_ref()
    }

    pub(crate) fn contains(&self, ticket: Ticket) -> bool {
        self.position(ticket).is_ok_and(|index| self.slots[index].1.is_some())
    }

    /// Enters a waiter: at the back, with a new ticket, or at the place of the one that it has.
    /// Returns the entry that this replaces.
    #[inline]
    pub(crate) fn enter(&mut self, ticket: &mut Option<Ticket>, entry: E) -> Option<E> {
        if let Some(ticket) = *ticket {
            return self.insert(ticket, entry);
        }
        *ticket = Some(self.next);
        self.slots.push_back((self.next, Some(entry)));
        self.next = Ticket(self.next.0.saturating_add(1));
        None
    }

    /// Puts an entry at the place of `ticket`, and returns the one that was there.
    #[inline]
    pub(crate) fn insert(&mut self, ticket: Ticket, entry: E) -> Option<E> {
        if self.slots.back().is_none_or(|back| back.0 < ticket) {
            self.slots.push_back((ticket, Some(entry)));
            return None;
        }
        self.insert_within(ticket, entry)
    }

    fn insert_within(&mut self, ticket: Ticket, entry: E) -> Option<E> {
        match self.position(ticket) {
            Ok(index) => {
                let replaced = self.slots[index].1.replace(entry);
                self.gaps -= usize::from(replaced.is_none());
                return replaced;
            }
            Err(0) => self.slots.push_front((ticket, Some(entry))),
            Err(index) => self.slots.insert(index, (ticket, Some(entry))),
        }
        None
    }

    #[inline]
    pub(crate) fn remove(&mut self, ticket: Ticket) -> Option<E> {
        self.take(self.position(ticket).ok()?).map(|(_, entry)| entry)
    }

    #[inline]
    pub(crate) fn pop_front(&mut self) -> Option<(Ticket, E)> {
        let (ticket, entry) = self.slots.pop_front()?;
        self.tidy();
        Some((ticket, entry?))
    }

    pub(crate) fn pop_back(&mut self) -> Option<(Ticket, E)> {
        self.take(self.slots.len().checked_sub(1)?)
    }

    /// Removes the oldest entry that is `wanted`.
    #[inline]
    pub(crate) fn pop_first(&mut self, wanted: impl Fn(&E) -> bool) -> Option<(Ticket, E)> {
        if wanted(self.front()?) {
            return self.pop_front();
        }
        self.take(self.slots.iter().position(|slot| slot.1.as_ref().is_some_and(&wanted))?)
    }

    /// Removes the entries, oldest first, for as long as the iterator is advanced.
    pub(crate) fn drain(&mut self) -> impl Iterator<Item = (Ticket, E)> {
        std::iter::from_fn(|| self.pop_front())
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(Ticket, &mut E) -> bool) {
        self.slots.retain_mut(|(ticket, entry)| entry.as_mut().is_some_and(|e| keep(*ticket, e)));
        self.gaps = 0;
    }

    /// Where `ticket` is, or else where it belongs.
    #[inline]
    fn position(&self, ticket: Ticket) -> Result<usize, usize> {
        match self.slots.front() {
            Some(front) if ticket == front.0 => Ok(0),
            Some(front) if ticket > front.0 => self.slots.binary_search_by_key(&ticket, |s| s.0),
            _ => Err(0),
        }
    }

    #[inline]
    fn take(&mut self, index: usize) -> Option<(Ticket, E)> {
        if index == 0 {
            return self.pop_front();
        }
        let (ticket, entry) = &mut self.slots[index];
        let taken = (*ticket, entry.take()?);
        self.gaps += 1;
        self.tidy();
        Some(taken)
    }

    #[inline]
    fn tidy(&mut self) {
        if self.gaps > 0 {
            self.close_gaps();
        }
        if self.slots.capacity() > KEPT_SLOTS && self.slots.len() < self.slots.capacity() / 8 {
            self.shrink();
        }
    }

    fn close_gaps(&mut self) {
        let is_gap = |slot: &mut (Ticket, Option<E>)| slot.1.is_none();
        while self.slots.pop_front_if(is_gap).or_else(|| self.slots.pop_back_if(is_gap)).is_some() {
            self.gaps -= 1;
        }
        if self.gaps > self.slots.len() / 2 {
            self.retain(|_, _| true);
        }
    }

    #[cold]
    fn shrink(&mut self) {
        self.slots.shrink_to(KEPT_SLOTS.max(self.slots.len() * 2));
    }
}

/// Wakers collected under a lock, to be woken after it.
#[derive(Default)]
#[must_use = "the waiters sleep until `wake` is called"]
pub(crate) struct Wakes {
    first: Option<Waker>,
    rest: Vec<Waker>,
}

impl Wakes {
    #[inline]
    pub(crate) fn push(&mut self, waker: Waker) {
        match self.first {
            None => self.first = Some(waker),
            Some(_) => self.rest.push(waker),
        }
    }

    /// Wakes them in order. One that panics does not cost the others their wake-up.
    #[inline]
    pub(crate) fn wake(self) {
        struct Rest(std::vec::IntoIter<Waker>);
        impl Drop for Rest {
            fn drop(&mut self) {
                self.0.by_ref().for_each(Waker::wake);
            }
        }
        let Some(first) = self.first else { return };
        if self.rest.is_empty() {
            return first.wake();
        }
        let mut rest = Rest(self.rest.into_iter());
        first.wake();
        rest.0.by_ref().for_each(Waker::wake);
    }
}

impl Extend<Waker> for Wakes {
    fn extend<I: IntoIterator<Item = Waker>>(&mut self, wakers: I) {
        wakers.into_iter().for_each(|waker| self.push(waker));
    }
}

impl FromIterator<Waker> for Wakes {
    fn from_iter<I: IntoIterator<Item = Waker>>(wakers: I) -> Self {
        let mut wakes = Self::default();
        wakes.extend(wakers);
        wakes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    fn it_behaves_like_a_sorted_map_and_stays_compact() {
        let _limit = wakep_testkit::time_limit();
        for seed in 0..200 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut list, mut model, mut issued) = (WaitList::new(), BTreeMap::new(), Vec::new());
            for step in 0..400 {
                let old = rng.choice(&issued).copied();
                match (rng.u8(..8), old) {
                    (0, _) => assert_eq!(list.pop_front(), model.pop_first()),
                    (1, _) => assert_eq!(list.pop_back(), model.pop_last()),
                    (2 | 3, Some(old)) => assert_eq!(list.remove(old), model.remove(&old)),
                    (4, Some(old)) => assert_eq!(list.insert(old, step), model.insert(old, step)),
                    _ => {
                        let mut ticket = None;
                        list.enter(&mut ticket, step);
                        issued.extend(ticket);
                        model.insert(ticket.unwrap(), step);
                    }
                }
                assert_eq!(list.front(), model.values().next(), "seed {seed}");
                assert!(list.slots.len() <= 2 * model.len(), "seed {seed}");
            }
        }
    }
}
