//! A semaphore that limits how many tasks are in flight.

use std::sync::Arc;

use wakep_benches_harness::{Metric, Suite, Workload};

use crate::runtime::{Executor, Spawnable};

const PERMITS: usize = 8;

/// Enters a semaphore, which `new` makes and `acquire` takes an owned permit from.
pub fn enter<R, S, F, P, E>(suite: &mut Suite, new: fn(usize) -> S, acquire: fn(Arc<S>) -> F)
where
    R: Executor,
    S: Send + Sync + 'static,
    F: Spawnable<Output = Result<P, E>>,
    P: Send + 'static,
    E: std::fmt::Debug + Send + 'static,
{
    let method = format!("One task spawns tasks that yield, at most {PERMITS} at a time.");
    let workload = Workload::new("locks", "semaphore-limit", method).count(25_000);
    suite.add(workload.metric(Metric::TIME).target("tokio", 1.0), R::NAME, move |params| {
        let (executor, count) = (R::start(params), params.count);
        params.time_rounds(|| {
            executor.run(async move {
                let semaphore = Arc::new(new(PERMITS));
                for _ in 0..count {
                    let permit = acquire(Arc::clone(&semaphore)).await.unwrap();
                    R::detach(async move {
                        R::yield_now().await;
                        drop(permit);
                    });
                }
                // All the permits come back only once every task has run.
                let mut permits = Vec::new();
                for _ in 0..PERMITS {
                    permits.push(acquire(Arc::clone(&semaphore)).await.unwrap());
                }
                count
            })
        })
    });
}
