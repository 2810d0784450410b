//! Notifications, permits and timers.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::stream::{FuturesUnordered, StreamExt};
use rt::sync::{Notify, OnceCell, Semaphore, oneshot};
use wakep_benches_harness::Suite;
use wakep_benches_workloads::runtime::Executor;

use super::{R, rt};
use crate::operations::from_task;

const MINUTE: Duration = Duration::from_secs(60);

pub fn enter(suite: &mut Suite) {
    let method = "A task spawns one that answers through a `oneshot`, over and over.";
    from_task::<R, _>(suite, ("oneshot", 50_000, method), async |count| {
        for n in 0..count {
            let (tx, rx) = oneshot::channel();
            rt::spawn(async move { tx.send(n) });
            assert_eq!(rx.await, Ok(n));
        }
    });

    let method = "Two tasks wake each other with `Notify`.";
    from_task::<R, _>(suite, ("notify-one", 50_000, method), async |count| {
        let pair = Arc::new([Notify::new(), Notify::new()]);
        pair[0].notify_one();
        let player = |side: usize| {
            let pair = pair.clone();
            async move {
                for _ in 0..count.div_ceil(2) {
                    pair[side].notified().await;
                    pair[1 - side].notify_one();
                }
                1
            }
        };
        assert_eq!(R::sum_in_order((0..2).map(player)).await, 2);
    });

    let method = "Spawns 20,000 tasks that wait on one `Notify`, and wakes them all.";
    from_task::<R, _>(suite, ("notify-all", 20_000, method), async |count| {
        let shared = Arc::new((Notify::new(), Semaphore::new(0)));
        let waiter = |_| {
            let shared = shared.clone();
            async move {
                let notified = shared.0.notified();
                shared.1.add_permits(1);
                notified.await;
                1
            }
        };
        let woken = R::sum_in_order((0..count).map(waiter));
        drop(shared.1.acquire_many(count.try_into().expect("a count of permits")).await);
        shared.0.notify_waiters();
        assert_eq!(woken.await, count);
    });

    let method = "100 tasks share 10 permits, and yield while they hold one.";
    from_task::<R, _>(suite, ("permits", 50_000, method), async |count| {
        let permits = Arc::new(Semaphore::new(10));
        let user = |_| {
            let permits = permits.clone();
            async move {
                for _ in 0..count.div_ceil(100) {
                    let _held = permits.acquire().await.expect("it stays open");
                    rt::task::yield_now().await;
                }
                1
            }
        };
        assert_eq!(R::sum_in_order((0..100).map(user)).await, 100);
    });

    let method = "A task reads a `OnceCell` that is set.";
    from_task::<R, _>(suite, ("once-cell", 1_000_000, method), async |count| {
        let cell = OnceCell::new();
        for n in 0..count {
            assert_eq!(*std::hint::black_box(&cell).get_or_init(async || n).await, 0);
        }
    });

    let method = "A task pushes back an idle timer after each yield that it selects against it.";
    from_task::<R, _>(suite, ("idle-timer", 100_000, method), async |count| {
        let mut idle = pin!(rt::time::sleep(MINUTE));
        for _ in 0..count {
            rt::select! {
                () = &mut idle => panic!("the timer fired early"),
                () = rt::task::yield_now() => idle.as_mut().reset(rt::time::Instant::now() + MINUTE),
            }
        }
    });

    let method = "A task awaits a ready future under a timeout.";
    from_task::<R, _>(suite, ("ready-in-time", 200_000, method), async |count| {
        for n in 0..count {
            assert_eq!(rt::time::timeout(MINUTE, async { n }).await, Ok(n));
        }
    });

    let method = "One task drains a `FuturesUnordered` of 50,000 sleeps of 1 ms.";
    from_task::<R, _>(suite, ("unordered-sleeps", 50_000, method), async |count| {
        let sleep = async |_| rt::time::sleep(Duration::from_millis(1)).await;
        assert_eq!(FuturesUnordered::from_iter((0..count).map(sleep)).count().await, count);
    });

    let method = "5,000 tasks each await ten ticks of a 1 ms interval.";
    from_task::<R, _>(suite, ("intervals", 50_000, method), async |count| {
        let ticker = async |_| {
            let mut interval = rt::time::interval(Duration::from_millis(1));
            for _ in 0..10 {
                interval.tick().await;
            }
            1
        };
        let tasks = count.div_ceil(10);
        assert_eq!(R::sum_in_order((0..tasks).map(ticker)).await, tasks);
    });
}
