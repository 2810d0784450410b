//! Letting other tasks run.

use std::future::{Future, poll_fn};
use std::pin::pin;
use std::task::Poll;

use wakep_context::budget::{self, Budget};

/// Lets other tasks run before this one goes on.
///
/// ```
/// # wakep::block_on(async {
/// for _chunk in 0..100 {
///     // Compute for a while, then:
///     wakep::yield_now().await;
/// }
/// # });
/// ```
#[inline]
pub fn yield_now() -> impl Future<Output = ()> + Send + Sync + Unpin {
    let mut yielded = false;
    poll_fn(move |cx| {
        if std::mem::replace(&mut yielded, true) {
            return Poll::Ready(());
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    })
}

/// Spends one unit of the task's budget, and yields only if none was left.
///
/// It suits a loop whose steps are too short to yield after each.
pub async fn consume_budget() {
    poll_fn(budget::poll_spend).await;
}

/// Runs a future with no budget, so that operations which are ready never make it yield.
pub async fn unconstrained<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    poll_fn(|cx| budget::with(Budget::UNLIMITED, || future.as_mut().poll(cx))).await
}
