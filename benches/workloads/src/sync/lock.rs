//! Tasks that contend for a lock.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use wakep_benches_harness::{Measured, Metric, Params, Suite, Work, Workload};

use crate::runtime::Executor;

/// A lock round a counter. A mutex reads under its one kind of guard.
pub trait Lock: Default + Send + Sync + 'static {
    /// Waits for shared access.
    fn read(&self) -> impl Future<Output: Deref<Target = usize> + Send> + Send;
    /// Waits for exclusive access.
    fn write(&self) -> impl Future<Output: DerefMut<Target = usize> + Send> + Send;
}

/// Defines a [`Lock`] that wraps a lock with the given methods.
#[macro_export]
macro_rules! lock {
    ($name:ident: $inner:ty, $read:ident, $write:ident) => {
        #[derive(Default)]
        struct $name($inner);

        impl $crate::sync::lock::Lock for $name {
            fn read(&self) -> impl Future<Output: std::ops::Deref<Target = usize> + Send> + Send {
                self.0.$read()
            }

            fn write(
                &self,
            ) -> impl Future<Output: std::ops::DerefMut<Target = usize> + Send> + Send {
                self.0.$write()
            }
        }
    };
}

/// Enters a mutex and a reader-writer lock on the executor `R`.
pub fn enter<R: Executor, M: Lock, Rw: Lock>(suite: &mut Suite, name: &'static str) {
    for tasks in [1, 2, 16, 256] {
        for awaits in [false, true] {
            suite.add(workload("mutex", tasks, 1, awaits, 0), name, run::<R, M>);
            suite.add(workload("rwlock", tasks, 10, awaits, 0), name, run::<R, Rw>);
        }
    }
    suite.add(workload("mutex", 16, 1, false, 1), name, run::<R, M>);
}

fn workload(kind: &str, tasks: usize, write_every: usize, awaits: bool, micros: usize) -> Workload {
    let (suffix, detail) = match (awaits, micros) {
        (true, _) => ("-await", " They yield while they hold it."),
        (false, 0) => ("", ""),
        (false, _) => ("-work", " They compute for 1 µs between turns."),
    };
    let method = format!("{tasks} tasks take a {kind}; 1 turn in {write_every} writes.{detail}");
    let workload = Workload::new("locks", format!("{kind}-{tasks}{suffix}"), method)
        .count(if awaits || micros > 0 { 25_000 } else { 100_000 })
        .arg("tasks", tasks)
        .arg("write_every", write_every)
        .arg("awaits", usize::from(awaits))
        .arg("micros", micros)
        .go("contend")
        .metric(Metric::TIME)
        .target("go", 1.0)
        .target("async-lock", 1.0);
    let is_contended = tasks > 1 && micros == 0;
    if is_contended { workload.target("tokio", 4.0) } else { workload }.metric(Metric::LONGEST)
}

#[derive(Clone, Copy)]
struct Plan {
    turns: usize,
    write_every: usize,
    awaits: bool,
    work: Option<Work>,
}

/// Takes its turns, and returns its longest wait in nanoseconds if that is `TIMED`.
async fn contend<R: Executor, L: Lock, const TIMED: bool>(lock: Arc<L>, plan: Plan) -> usize {
    let (mut longest, mut seen, mut until_write) = (0, 0, 0);
    for _ in 0..plan.turns {
        let asked = TIMED.then(Instant::now);
        let mut note_wait = || {
            longest = longest.max(asked.map_or(0, |asked| asked.elapsed().as_nanos() as usize));
        };
        if until_write == 0 {
            until_write = plan.write_every;
            let mut guard = lock.write().await;
            note_wait();
            seen = *guard + 1;
            if plan.awaits {
                R::yield_now().await;
            }
            *guard = seen;
        } else {
            let guard = lock.read().await;
            note_wait();
            if plan.awaits {
                R::yield_now().await;
            }
            assert!(*guard >= seen);
        }
        until_write -= 1;
        if let Some(work) = plan.work {
            work.run();
        }
    }
    longest
}

/// Runs one round, and returns the longest wait.
async fn round<R: Executor, L: Lock, const TIMED: bool>(tasks: usize, plan: Plan) -> usize {
    let (lock, longest) = (Arc::new(L::default()), Arc::new(AtomicUsize::new(0)));
    let contenders = (0..tasks).map(|_| {
        let (lock, longest) = (Arc::clone(&lock), Arc::clone(&longest));
        async move {
            longest.fetch_max(contend::<R, L, TIMED>(lock, plan).await, Relaxed);
            1
        }
    });
    assert_eq!(R::sum_in_order(contenders).await, tasks);
    assert_eq!(*lock.read().await, tasks * plan.turns.div_ceil(plan.write_every));
    longest.load(Relaxed)
}

/// The waits are timed in a round of their own, since reading the clock costs more than a lock.
fn run<R: Executor, L: Lock>(params: &Params) -> Measured {
    let (executor, tasks, micros) = (R::start(params), params.arg("tasks"), params.arg("micros"));
    let plan = Plan {
        turns: params.count.div_ceil(tasks),
        write_every: params.arg("write_every"),
        awaits: params.arg("awaits") == 1,
        work: (micros > 0).then(|| params.work(micros)),
    };
    let measured = params.time_rounds(|| {
        executor.run(round::<R, L, false>(tasks, plan));
        tasks * plan.turns
    });
    measured.with(Metric::LONGEST, executor.run(round::<R, L, true>(tasks, plan)) as f64 / 1e3)
}
