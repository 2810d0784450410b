//! Entries sorted by ticket, on the heap.
//!
//! One that is removed from the middle leaves a gap; gaps are closed once they outnumber the entries.
//!
//! Each type of message brings five copies of this into a user's build. So it keeps to the deque's
//! small methods: `insert`, `retain` and `shrink_to` each bring more code than a loop does.

use std::collections::VecDeque;

use super::Ticket;

/// Slots that are kept however few are used, so that ordinary contention never allocates.
const KEPT_SLOTS: usize = 64;

pub(super) struct Slots<E> {
    /// There is no gap at either end.
    slots: VecDeque<(Ticket, Option<E>)>,
    gaps: usize,
}

impl<E> Slots<E> {
    pub(super) const fn new() -> Self {
        Self { slots: VecDeque::new(), gaps: 0 }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.slots.len() - self.gaps
    }

    #[cfg(test)]
    pub(super) fn gaps(&self) -> usize {
        self.gaps
    }

    #[inline]
    pub(super) fn back(&self) -> Option<&E> {
        self.slots.back()?.1.as_ref()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &E> {
        self.slots.iter().filter_map(|slot| slot.1.as_ref())
    }

    pub(super) fn contains(&self, ticket: Ticket) -> bool {
        self.position(ticket).is_ok_and(|index| self.slots[index].1.is_some())
    }

    /// Adds an entry whose ticket is the highest.
    #[inline]
    pub(super) fn push_back(&mut self, ticket: Ticket, entry: E) {
        self.slots.push_back((ticket, Some(entry)));
    }

    /// Puts an entry at the place of `ticket`, and returns the one that was there.
    pub(super) fn insert(&mut self, ticket: Ticket, entry: E) -> Option<E> {
        if self.slots.back().is_none_or(|back| back.0 < ticket) {
            self.push_back(ticket, entry);
            return None;
        }
        match self.position(ticket) {
            Ok(index) => {
                let replaced = self.slots[index].1.replace(entry);
                self.gaps -= usize::from(replaced.is_none());
                return replaced;
            }
            Err(index) if index <= self.slots.len() / 2 => {
                self.slots.push_front((ticket, Some(entry)));
                (0..index).for_each(|at| self.slots.swap(at, at + 1));
            }
            Err(index) => {
                self.push_back(ticket, entry);
                (index + 1..self.slots.len()).rev().for_each(|at| self.slots.swap(at - 1, at));
            }
        }
        None
    }

    pub(super) fn remove(&mut self, ticket: Ticket) -> Option<E> {
        self.take(self.position(ticket).ok()?).map(|(_, entry)| entry)
    }

    #[inline]
    pub(super) fn pop_front(&mut self) -> Option<(Ticket, E)> {
        let (ticket, entry) = self.slots.pop_front()?;
        self.tidy();
        Some((ticket, entry?))
    }

    pub(super) fn pop_back(&mut self) -> Option<(Ticket, E)> {
        self.take(self.slots.len().checked_sub(1)?)
    }

    pub(super) fn pop_first(&mut self, wanted: impl Fn(&E) -> bool) -> Option<(Ticket, E)> {
        self.take(self.slots.iter().position(|slot| slot.1.as_ref().is_some_and(&wanted))?)
    }

    pub(super) fn retain(&mut self, mut keep: impl FnMut(Ticket, &mut E) -> bool) {
        for _ in 0..self.slots.len() {
            if let Some((ticket, Some(mut entry))) = self.slots.pop_front()
                && keep(ticket, &mut entry)
            {
                self.push_back(ticket, entry);
            }
        }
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
        let smaller = VecDeque::with_capacity(KEPT_SLOTS.max(self.slots.len() * 2));
        let mut larger = std::mem::replace(&mut self.slots, smaller);
        while let Some(slot) = larger.pop_front() {
            self.slots.push_back(slot);
        }
    }
}
