//! Spawning tasks into a group and waiting for them.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use wakep_benches_harness::{Metric, Suite, Workload};

use crate::runtime::{Executor, Spawnable};

/// A set of tasks that can be waited for.
pub trait Group: Default + Send + 'static {
    /// Spawns a task into it.
    fn spawn(&self, future: impl Spawnable<Output = ()>);
    /// Waits for all its tasks.
    fn wait(self) -> impl Future<Output = ()> + Send;
}

/// Enters the group `G` on the executor `R`.
pub fn enter<R: Executor, G: Group>(suite: &mut Suite) {
    for size in [10, 10_000] {
        let method = format!("Spawns {size} tasks into a wait group and waits for them.");
        let workload = Workload::new("locks", format!("wait-group-{size}"), method)
            .count(50_000)
            .arg("size", size)
            .go("waitGroup")
            .metric(Metric::TIME)
            .target("go", 1.5);
        suite.add(workload, R::NAME, move |params| {
            let (executor, size) = (R::start(params), size.min(params.count));
            let groups = params.count / size;
            let slots: &[_] = Vec::from_iter((0..size).map(|_| AtomicUsize::new(0))).leak();
            params.time_rounds(|| {
                executor.run(async move {
                    for number in 1..=groups {
                        let group = G::default();
                        for slot in slots {
                            group.spawn(async move { slot.store(number, Relaxed) });
                        }
                        group.wait().await;
                        assert!(slots.iter().all(|slot| slot.load(Relaxed) == number));
                    }
                    groups * size
                })
            })
        });
    }
}
