//! Waits for detached tasks, in the same way on every runtime.

use std::future::poll_fn;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::Poll;

use futures::task::AtomicWaker;

/// Opens when the tickets `1..=n` have all been handed in. It counts their sum, so a task that is
/// lost or runs twice makes the run hang or panic.
#[derive(Debug)]
pub struct Latch {
    owed: AtomicUsize,
    waiter: AtomicWaker,
}

/// `1 + 2 + … + n`.
pub fn triangle(n: usize) -> usize {
    n * (n + 1) / 2
}

impl Latch {
    /// It is leaked, so that tasks share it without a reference count.
    pub fn new(tickets: usize) -> &'static Self {
        Box::leak(Box::new(Self { owed: triangle(tickets).into(), waiter: AtomicWaker::new() }))
    }

    /// Hands in one ticket.
    ///
    /// # Panics
    ///
    /// If that is more than was owed.
    #[inline]
    pub fn arrive(&self, ticket: usize) {
        // Release pairs with the Acquire in `is_open`.
        let owed = self.owed.fetch_sub(ticket, Ordering::Release);
        assert!(owed >= ticket, "a task ran twice");
        if owed == ticket {
            self.waiter.wake();
        }
    }

    /// Whether every ticket is in.
    pub fn is_open(&self) -> bool {
        // Acquire pairs with the Release in `arrive`.
        self.owed.load(Ordering::Acquire) == 0
    }

    /// Waits until it is open. Only one caller may wait.
    pub async fn wait(&self) {
        poll_fn(|cx| {
            self.waiter.register(cx.waker());
            if self.is_open() { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }
}
