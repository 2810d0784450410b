//! The rest of the API that wakep shares with Tokio, one operation at a time.
//!
//! Each file here is compiled twice, with `rt` naming either crate.

#![allow(clippy::duplicate_mod, reason = "one source serves both runtimes")]

use wakep_benches_harness::{Metric, Suite, Workload};
use wakep_benches_workloads::runtime::{Executor, Spawnable};

#[path = "."]
mod on_wakep {
    use wakep as rt;

    use crate::Wakep as R;

    pub mod system;
    pub mod tasks;
    pub mod waits;
}

#[path = "."]
mod on_tokio {
    use tokio as rt;
    use wakep_benches_workloads::peers::Tokio as R;

    pub mod system;
    pub mod tasks;
    pub mod waits;
}

pub fn enter(suite: &mut Suite) {
    on_wakep::tasks::enter(suite);
    on_wakep::waits::enter(suite);
    on_wakep::system::enter(suite);
    on_tokio::tasks::enter(suite);
    on_tokio::waits::enter(suite);
    on_tokio::system::enter(suite);
}

/// A workload's name, its count and its method.
type Label = (&'static str, usize, &'static str);

fn workload((name, count, method): Label) -> Workload {
    Workload::new("operations", name, method).count(count).metric(Metric::TIME).target("tokio", 1.0)
}

/// Enters a workload whose round makes `count` operations from a plain thread.
fn from_thread<R: Executor>(suite: &mut Suite, label: Label, round: fn(&R, usize)) {
    suite.add(workload(label), R::NAME, move |params| {
        let runtime = R::start(params);
        params.time_rounds(|| {
            round(&runtime, params.count);
            params.count
        })
    });
}

/// Enters a workload whose round makes `count` operations from a task.
fn from_task<R: Executor, F: Spawnable>(
    suite: &mut Suite,
    label: Label,
    round: impl Fn(usize) -> F + 'static,
) {
    suite.add(workload(label), R::NAME, move |params| {
        let runtime = R::start(params);
        params.time_rounds(|| {
            runtime.run(round(params.count));
            params.count
        })
    });
}
