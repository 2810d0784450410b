//! The Rust runtimes that wakep is raced against.

mod smol;
mod thread_pool;
mod tokio;

pub use self::smol::Smol;
pub use self::thread_pool::ThreadPool;
pub use self::tokio::Tokio;

use std::fmt::Debug;
use std::pin::Pin;
use std::task::{Context, Poll};

/// A join handle that panics if its task failed.
#[derive(Debug)]
pub struct Unwrap<H>(pub H);

impl<H: Future<Output = Result<T, E>> + Unpin, T, E: Debug> Future for Unwrap<H> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<T> {
        Pin::new(&mut self.0).poll(cx).map(|result| result.expect("the task finished"))
    }
}
