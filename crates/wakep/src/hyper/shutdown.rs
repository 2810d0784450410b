//! Telling a server's tasks to finish, and waiting until they have.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::Poll;

use tokio::sync::watch;

/// The server's end. Dropping it tells the tasks to finish without waiting for them.
pub(super) struct Trigger(watch::Sender<()>);

/// A task's end. The task counts as running until it drops this.
#[derive(Clone)]
pub(super) struct Watcher(watch::Receiver<()>);

pub(super) fn channel() -> (Trigger, Watcher) {
    let (sender, receiver) = watch::channel(());
    (Trigger(sender), Watcher(receiver))
}

impl Trigger {
    /// Tells the tasks to finish and waits for them.
    pub(super) async fn drain(self) {
        self.0.send_replace(());
        self.0.closed().await;
    }
}

impl Watcher {
    /// Whether the server is shutting down.
    pub(super) fn is_triggered(&self) -> bool {
        self.0.has_changed().unwrap_or(true)
    }

    /// Runs `work` until it ends, or until the server shuts down, which gives `None`.
    ///
    /// Await it directly in a spawned task, whose waker never changes. It registers that waker
    /// once, so that a busy connection's polls cost one load and take no shared lock.
    pub(super) async fn run<F: Future + Unpin>(&self, mut work: F) -> Option<F::Output> {
        let mut receiver = self.0.clone();
        let mut changed = pin!(receiver.changed());
        let mut registered = false;
        poll_fn(|cx| {
            // Work goes first, so that a request which has already arrived is answered.
            if let Poll::Ready(output) = Pin::new(&mut work).poll(cx) {
                return Poll::Ready(Some(output));
            }
            if registered && !self.is_triggered() {
                return Poll::Pending;
            }
            registered = true;
            changed.as_mut().poll(cx).map(|_| None)
        })
        .await
    }
}
