//! The list in which every primitive keeps its waiters.
//!
//! A waiter holds a [`Ticket`], and the list is sorted by ticket. So a waiter finds its entry with
//! no pointer, knows that it was woken by the entry's absence, and gets its old place back if it
//! has to wait again.

mod slots;
mod wakes;

use std::cmp::Ordering;
use std::mem;
use std::num::NonZeroU64;

use slots::Slots;
pub(crate) use wakes::Wakes;

/// A place in the order of arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(NonZeroU64);

impl Ticket {
    #[inline]
    pub(crate) fn number(self) -> u64 {
        self.0.get()
    }
}

#[repr(C)]
pub(crate) struct WaitList<E> {
    /// The oldest entry. Most lists never have a second, and so never allocate.
    first: Option<(Ticket, E)>,
    next: Ticket,
    /// Empty if `first` is.
    rest: Slots<E>,
}

impl<E> WaitList<E> {
    pub(crate) const fn new() -> Self {
        Self { first: None, next: Ticket(NonZeroU64::MIN), rest: Slots::new() }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        usize::from(self.first.is_some()) + self.rest.len()
    }

    /// No ticket below this one is in the list.
    #[inline]
    pub(crate) fn lowest(&self) -> Ticket {
        self.first.as_ref().map_or(self.next, |first| first.0)
    }

    #[inline]
    pub(crate) fn front(&self) -> Option<&E> {
        self.first.as_ref().map(|first| &first.1)
    }

    #[inline]
    pub(crate) fn back(&self) -> Option<&E> {
        self.front().map(|front| self.rest.back().unwrap_or(front))
    }

    /// The entries, oldest first.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &E> {
        self.front().into_iter().chain(self.rest.iter())
    }

    #[inline]
    pub(crate) fn contains(&self, ticket: Ticket) -> bool {
        let Some((first, _)) = self.first else { return false };
        first == ticket || first < ticket && self.rest.contains(ticket)
    }

    /// Enters a waiter: at the back, with a new ticket, or at the place of the one that it has.
    /// Returns the entry that this replaces.
    #[inline(always)]
    pub(crate) fn enter(&mut self, ticket: &mut Option<Ticket>, entry: E) -> Option<E> {
        if let Some(ticket) = *ticket {
            return self.insert(ticket, entry);
        }
        *ticket = Some(self.push_back(entry));
        None
    }

    /// Like `enter`, for a waiter that is not in the list.
    ///
    /// The `_with` methods make an entry, or take it apart, where it lies. Moving one whole, just
    /// after its fields were written, stalls the processor for longer than the rest takes.
    #[inline(always)]
    pub(crate) fn enter_with(&mut self, ticket: &mut Option<Ticket>, make: impl FnOnce() -> E) {
        if self.first.is_some() {
            self.enter(ticket, make());
        } else {
            let ticket = *ticket.get_or_insert_with(|| self.issue());
            self.first.get_or_insert_with(
                #[inline(always)]
                || (ticket, make()),
            );
        }
    }

    #[inline(always)]
    fn push_back(&mut self, entry: E) -> Ticket {
        let ticket = self.issue();
        match &mut self.first {
            first @ None => *first = Some((ticket, entry)),
            Some(_) => self.rest.push_back(ticket, entry),
        }
        ticket
    }

    #[inline(always)]
    fn issue(&mut self) -> Ticket {
        let next = Ticket(self.next.0.saturating_add(1));
        mem::replace(&mut self.next, next)
    }

    /// Puts an entry at the place of `ticket`, and returns the one that was there.
    #[inline(always)]
    pub(crate) fn insert(&mut self, ticket: Ticket, entry: E) -> Option<E> {
        let Some(first) = &mut self.first else {
            self.first = Some((ticket, entry));
            return None;
        };
        let (ticket, entry) = match ticket.cmp(&first.0) {
            Ordering::Equal => return Some(mem::replace(&mut first.1, entry)),
            Ordering::Less => mem::replace(first, (ticket, entry)),
            Ordering::Greater => (ticket, entry),
        };
        self.rest.insert(ticket, entry)
    }

    #[inline(always)]
    pub(crate) fn remove(&mut self, ticket: Ticket) -> Option<E> {
        self.remove_with(ticket, |entry| entry)
    }

    #[inline(always)]
    pub(crate) fn remove_with<R>(&mut self, ticket: Ticket, f: impl FnOnce(E) -> R) -> Option<R> {
        match ticket.cmp(&self.first.as_ref()?.0) {
            Ordering::Equal => self.pop_front_with(|_, entry| f(entry)),
            Ordering::Less => None,
            Ordering::Greater => self.rest.remove(ticket).map(f),
        }
    }

    #[inline(always)]
    pub(crate) fn pop_front(&mut self) -> Option<(Ticket, E)> {
        self.pop_front_with(|ticket, entry| (ticket, entry))
    }

    #[inline(always)]
    fn pop_front_with<R>(&mut self, f: impl FnOnce(Ticket, E) -> R) -> Option<R> {
        let (ticket, entry) = self.first.take()?;
        let result = f(ticket, entry);
        if !self.rest.is_empty() {
            self.advance();
        }
        Some(result)
    }

    #[inline(never)]
    fn advance(&mut self) {
        self.first = self.rest.pop_front();
    }

    pub(crate) fn pop_back(&mut self) -> Option<(Ticket, E)> {
        self.rest.pop_back().or_else(|| self.first.take())
    }

    /// Removes the oldest entry that is `wanted`.
    #[inline(always)]
    pub(crate) fn pop_first_with<R>(
        &mut self,
        wanted: impl Fn(&E) -> bool,
        f: impl FnOnce(Ticket, E) -> R,
    ) -> Option<R> {
        if wanted(self.front()?) {
            return self.pop_front_with(f);
        }
        self.rest.pop_first(wanted).map(|(ticket, entry)| f(ticket, entry))
    }

    /// Removes the entries, oldest first, for as long as the iterator is advanced.
    pub(crate) fn drain(&mut self) -> impl Iterator<Item = (Ticket, E)> {
        std::iter::from_fn(|| self.pop_front())
    }

    pub(crate) fn retain(&mut self, mut keep: impl FnMut(Ticket, &mut E) -> bool) {
        let keeps_first = self.first.as_mut().is_some_and(|(ticket, entry)| keep(*ticket, entry));
        self.rest.retain(keep);
        if !keeps_first {
            self.advance();
        }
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
                match (rng.u8(..10), old) {
                    (0, _) => assert_eq!(list.pop_front(), model.pop_first()),
                    (1, _) => assert_eq!(list.pop_back(), model.pop_last()),
                    (2 | 3, Some(old)) => assert_eq!(list.remove(old), model.remove(&old)),
                    (4, Some(old)) => assert_eq!(list.insert(old, step), model.insert(old, step)),
                    (5, _) if step % 8 == 0 => {
                        list.retain(|_, entry| *entry % 3 != 0);
                        model.retain(|_, entry| *entry % 3 != 0);
                    }
                    (5, _) => {
                        let even = model.iter().find(|(_, entry)| *entry % 2 == 0).map(|e| *e.0);
                        let expected = even.and_then(|ticket| model.remove_entry(&ticket));
                        assert_eq!(list.pop_first_with(|e| e % 2 == 0, |t, e| (t, e)), expected);
                    }
                    _ => {
                        let mut ticket = None;
                        list.enter(&mut ticket, step);
                        issued.extend(ticket);
                        model.insert(ticket.unwrap(), step);
                    }
                }
                assert_eq!(list.front(), model.values().next(), "seed {seed}");
                assert!(list.iter().eq(model.values()), "seed {seed}");
                assert_eq!((list.back(), list.len()), (model.values().last(), model.len()));
                assert!(old.is_none_or(|old| list.contains(old) == model.contains_key(&old)));
                assert!(list.rest.gaps() <= model.len(), "seed {seed}");
            }
        }
    }
}
