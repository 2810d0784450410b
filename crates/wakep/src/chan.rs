//! Go's channels: first in, first out, with any number of senders and receivers.
//!
//! ```
//! # wakep::block_on(async {
//! let (tx, rx) = wakep::chan::bounded(16);
//! wakep::spawn(async move {
//!     for n in 1..=3 {
//!         tx.send(n).await.unwrap();
//!     }
//! });
//!
//! let mut sum = 0;
//! while let Ok(n) = rx.recv().await {
//!     sum += n;
//! }
//! assert_eq!(sum, 6);
//! # });
//! ```
//!
//! A channel closes when either side calls `close`, or when all the handles of one side are gone.
//! Sends then fail and give their message back; receives first drain what is queued.
//!
//! Channels work under any executor, and from plain threads through the `_blocking` methods.

pub use wakep_sync::chan::{
    Receiver, RecvError, RecvFuture, RecvTimeoutError, SendError, SendFuture, SendTimeoutError,
    Sender, TryRecvError, TrySendError,
};

/// Makes a channel that holds up to `capacity` messages. Memory follows what is queued.
///
/// With a capacity of zero it is a rendezvous: a send completes only once a receiver has taken the
/// message or is waiting for it.
pub fn bounded<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    use_runtime_timers();
    wakep_sync::chan::bounded(capacity)
}

/// Makes a channel whose sends never wait.
///
/// [`Sender::send`] is still a future, and sends nothing until it is awaited. Outside async code,
/// use [`Sender::try_send`], which on this channel fails only once it is closed.
pub fn unbounded<T>() -> (Sender<T>, Receiver<T>) {
    use_runtime_timers();
    wakep_sync::chan::unbounded()
}

/// Puts `send_timeout` and `recv_timeout` on wakep's clock, which may be a virtual one.
#[inline]
fn use_runtime_timers() {
    wakep_sync::timer::install(|duration| Box::pin(crate::time::sleep(duration)));
}
