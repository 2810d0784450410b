//! What `join!` and `try_join!` expand to. Not a public interface.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

/// Polls `count` arms until all are ready or one fails.
///
/// Unless `biased`, each poll starts one arm further on, so that an arm which spends the whole
/// budget cannot starve the others.
#[inline]
pub fn all<E>(
    count: usize,
    biased: bool,
    mut poll_arm: impl FnMut(usize, &mut Context<'_>) -> Poll<Result<(), E>>,
) -> impl Future<Output = Result<(), E>> {
    let mut first = 0;
    poll_fn(move |cx| {
        let mut outcome = Poll::Ready(Ok(()));
        for arm in (first..count).chain(0..first) {
            if poll_arm(arm, cx)?.is_pending() {
                outcome = Poll::Pending;
            }
        }
        if !biased {
            first = if first + 1 < count { first + 1 } else { 0 };
        }
        outcome
    })
}

/// Polls an arm that has not finished. When it does, drops it and keeps what `check` lets through.
#[inline]
pub fn poll_arm<F: Future, T, E>(
    mut future: Pin<&mut Option<F>>,
    output: &mut Option<T>,
    check: impl FnOnce(F::Output) -> Result<T, E>,
    cx: &mut Context<'_>,
) -> Poll<Result<(), E>> {
    if let Some(running) = future.as_mut().as_pin_mut() {
        let finished = ready!(running.poll(cx));
        future.set(None);
        *output = Some(check(finished)?);
    }
    Poll::Ready(Ok(()))
}
