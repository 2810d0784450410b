//! Tasks that do real work, which must spread over the Ps.

use wakep_benches_harness::{Against, Measured, Params, Suite};

use super::timed;
use crate::latch::triangle;
use crate::runtime::Executor;

/// The work in a round, whatever the size of its tasks.
const ROUND_MICROS: usize = 40_000;

pub(super) fn enter<R: Executor>(suite: &mut Suite) {
    let workload = |name: String, method: String, micros: usize| {
        let workload = timed(name, method, ROUND_MICROS / micros).arg("micros", micros);
        workload.go("work").target("tokio", 1.0)
    };
    for micros in [1, 10, 100, 1000] {
        let method = format!("A task spawns and joins 40 ms of computing, {micros} µs a task.");
        let mut workload = workload(format!("work-{micros}us"), method, micros);
        if micros >= 10 {
            workload = workload.target(Against::OneProc, 1.8);
        }
        suite.add(if micros == 10 { workload.headline() } else { workload }, R::NAME, run::<R>);
    }
    for procs in [8, 64] {
        let method = format!("`work-10us` with {procs} Ps, however few the cores.");
        let workload = workload(format!("procs-{procs}-work"), method, 10);
        suite.add(workload.procs(procs), R::NAME, run::<R>);
    }
}

fn run<R: Executor>(params: &Params) -> Measured {
    let (executor, tasks) = (R::start(params), params.count);
    let work = params.work(params.arg("micros"));
    let task = move |n| async move {
        work.run();
        n
    };
    params.time_rounds(|| {
        let sum = executor.run(async move { R::sum_in_order((1..=tasks).map(task)).await });
        assert_eq!(sum, triangle(tasks));
        tasks
    })
}
