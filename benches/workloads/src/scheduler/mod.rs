//! Spawning, waking and sharing out tasks.

mod latency;
pub(crate) mod lifetime;
mod overlap;
mod spawn;
mod switch;
mod tree;
mod work;

use wakep_benches_harness::{Metric, Suite, Workload};

use crate::runtime::Executor;

const GROUP: &str = "scheduler";

pub(crate) fn enter<R: Executor>(suite: &mut Suite) {
    spawn::enter::<R>(suite);
    switch::enter::<R>(suite);
    tree::enter::<R>(suite);
    work::enter::<R>(suite);
    overlap::enter::<R>(suite);
    latency::enter::<R>(suite);
}

/// A workload that reports the time an operation takes.
fn timed(name: impl Into<String>, method: impl Into<String>, count: usize) -> Workload {
    Workload::new(GROUP, name, method).count(count).metric(Metric::TIME)
}
