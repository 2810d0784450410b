//! Starting, ending and entering tasks.

use std::hint::black_box;
use std::time::Duration;
use std::{panic, thread};

use wakep_benches_harness::Suite;
use wakep_benches_workloads::runtime::Executor;

use super::{R, rt};
use crate::operations::{from_task, from_thread, workload};

const HOUR: Duration = Duration::from_secs(3600);

/// Plain threads that use one runtime at once.
const THREADS: usize = 4;

rt::task_local! {
    static NUMBER: usize;
}

pub fn enter(suite: &mut Suite) {
    let method = "A task spawns 20,000 sleepers, then aborts and joins them.";
    from_task::<R, _>(suite, ("abort", 20_000, method), async |count| {
        let tasks = spawn_sleepers(count).await;
        tasks.iter().for_each(|task| task.abort());
        for task in tasks {
            assert!(task.await.is_err_and(|error| error.is_cancelled()));
        }
    });

    let method = "Starts a runtime, spawns 100,000 sleepers and drops it.";
    suite.add(workload(("shutdown", 100_000, method)), R::NAME, |params| {
        params.time_rounds(|| {
            let tasks = R::start(params).run(spawn_sleepers(params.count));
            tasks.iter().filter(|task| task.is_finished()).count()
        })
    });

    let method = "A task spawns 5,000 tasks that unwind, and joins them.";
    from_task::<R, _>(suite, ("panic", 5_000, method), async |count| {
        let spawn = |_| rt::spawn(async { panic::resume_unwind(Box::new(())) });
        for task in Vec::from_iter((0..count).map(spawn)) {
            assert!(task.await.is_err_and(|error| error.is_panic()));
        }
    });

    let method = "A task spawns and joins 10,000 futures of 1 KiB that yield once.";
    from_task::<R, _>(suite, ("future-1k", 10_000, method), spawn_large::<1024>);
    let method = "`future-1k` with 2,000 futures of 12 KiB.";
    from_task::<R, _>(suite, ("future-12k", 2_000, method), spawn_large::<{ 12 * 1024 }>);

    let method = "100 tasks each read a task-local and yield, over and over.";
    from_task::<R, _>(suite, ("task-local", 200_000, method), async |count| {
        let read = move |number| async move {
            for _ in 0..count.div_ceil(100) {
                assert_eq!(NUMBER.get(), number);
                rt::task::yield_now().await;
            }
            1
        };
        assert_eq!(R::sum_in_order((0..100).map(|n| NUMBER.scope(n, read(n)))).await, 100);
    });

    let method = "A plain thread calls `block_on` with a future that is ready.";
    from_thread::<R>(suite, ("block-on", 100_000, method), |runtime, count| {
        (0..count).for_each(|n| assert_eq!(runtime.block_on(async { black_box(n) }), n));
    });

    let method = "Four plain threads each spawn a task and `block_on` it, over and over.";
    from_thread::<R>(suite, ("block-on-threads", 4_000, method), |runtime, count| {
        on_threads(count, |share| {
            (0..share).for_each(|n| assert_eq!(runtime.run(async move { n }), n))
        });
    });

    let method = "Four plain threads each spawn 10,000 tasks, then join them.";
    from_thread::<R>(suite, ("threads-spawn", 40_000, method), |runtime, count| {
        on_threads(count, |share| {
            let sum = async { R::sum_in_order((0..share).map(|_| async { 1 })).await };
            assert_eq!(runtime.block_on(sum), share);
        });
    });

    let method = "A task waits for a child with `block_on` inside `block_in_place`.";
    from_task::<R, _>(suite, ("block-on-nested", 500, method), async |count| {
        let handle = rt::runtime::Handle::current();
        for n in 0..count {
            let child = rt::spawn(async move { n });
            assert_eq!(rt::task::block_in_place(|| handle.block_on(child)).ok(), Some(n));
            rt::task::yield_now().await;
        }
    });
}

/// Returns once all are asleep.
async fn spawn_sleepers(count: usize) -> Vec<rt::task::JoinHandle<()>> {
    let asleep = std::sync::Arc::new(rt::sync::Semaphore::new(0));
    let sleeper = |_| {
        let asleep = asleep.clone();
        rt::spawn(async move {
            asleep.add_permits(1);
            rt::time::sleep(HOUR).await;
        })
    };
    let tasks = Vec::from_iter((0..count).map(sleeper));
    drop(asleep.acquire_many(count.try_into().expect("a count of permits")).await);
    tasks
}

async fn spawn_large<const BYTES: usize>(count: usize) {
    let task = async |_| {
        let mut buffer = [1_u8; BYTES];
        black_box(&mut buffer);
        rt::task::yield_now().await;
        usize::from(buffer[BYTES / 2])
    };
    assert_eq!(R::sum_in_order((0..count).map(task)).await, count);
}

/// Shares `count` operations among plain threads.
fn on_threads(count: usize, work: impl Fn(usize) + Sync) {
    thread::scope(|scope| {
        (0..THREADS).for_each(|_| _ = scope.spawn(|| work(count.div_ceil(THREADS))))
    });
}
