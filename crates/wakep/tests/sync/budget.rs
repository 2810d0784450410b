//! Operations that are always ready share their P, and never hang for it.

use std::sync::Arc;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{SinkExt, StreamExt};
use wakep::sync::{Mutex, Notify, RwLock, Semaphore, WaitGroup};
use wakep::time::timeout;
use wakep::{chan, select, spawn};

use crate::run;

/// Repeats a step under a timeout, which fires only if the loop yields.
macro_rules! assert_times_out {
    ($step:expr) => {
        let endless = async {
            loop {
                let _ = $step;
            }
        };
        assert!(timeout(Duration::from_millis(2), endless).await.is_err());
    };
}

#[test]
fn a_timeout_ends_an_endless_loop_of_ready_operations() {
    run(1, async {
        let (mut tx, mut rx) = chan::bounded(1);
        assert_times_out!((tx.try_send(1), rx.recv().await));
        assert_times_out!((tx.try_send(1), rx.next().await));
        assert_times_out!((tx.try_send(1), rx.recv_timeout(Duration::ZERO).await));
        assert_times_out!((rx.try_recv(), tx.send(1).await));
        assert_times_out!((rx.try_recv(), tx.feed(1).await));
        assert_times_out!(select! { _ = rx.recv() => {}, default => {} });
        for capacity in [0, 1] {
            let (_, closed) = chan::bounded::<()>(capacity);
            assert_times_out!(closed.recv().await);
        }
        let (mutex, rwlock, semaphore) = (Mutex::new(()), RwLock::new(()), Semaphore::new(1));
        assert_times_out!(mutex.lock().await);
        assert_times_out!(rwlock.read().await);
        assert_times_out!(semaphore.acquire().await);
        let (notify, group) = (Notify::new(), WaitGroup::new());
        assert_times_out!((notify.notify_one(), notify.notified().await));
        assert_times_out!(group.wait().await);
    });
}

#[test]
fn a_foreign_block_on_in_a_task_gets_through_ten_thousand_ready_receives() {
    run(1, async {
        let (tx, rx) = chan::unbounded();
        (0..10_000).for_each(|n| tx.try_send(n).unwrap());
        futures::executor::block_on(async {
            for n in 0..10_000 {
                assert_eq!(rx.recv().await, Ok(n));
            }
        });
    });
}

#[test]
fn a_hundred_thousand_lock_futures_in_one_task_take_a_few_polls_each() {
    const FUTURES: usize = 100_000;
    for is_held in [false, true] {
        run(1, async move {
            let mutex = Arc::new(Mutex::new(0));
            let guard = is_held.then(|| Arc::clone(&mutex).try_lock_owned().unwrap());
            let mutex = &mutex;
            let polls_of_each = (0..FUTURES).map(async |_| {
                let (mut lock, mut polls) = (std::pin::pin!(mutex.lock()), 0);
                let counted = std::future::poll_fn(|cx| {
                    polls += 1;
                    lock.as_mut().poll(cx)
                });
                *counted.await += 1;
                polls
            });
            let all = FuturesUnordered::from_iter(polls_of_each);
            spawn(async move { drop(guard) });
            let polls = all.fold(0, async |sum, polls| sum + polls).await;
            assert!(polls < 10 * FUTURES, "{polls} polls");
            assert_eq!(*mutex.lock().await, FUTURES);
        });
    }
}
