//! Round trips to the blocking pool.

use std::thread;
use std::time::{Duration, Instant};

use wakep_benches_harness::{Measured, Metric, Params, Suite, Workload};

use super::GROUP;
use crate::latch::triangle;
use crate::runtime::Runtime;

pub(super) fn enter<R: Runtime>(suite: &mut Suite) {
    let workload =
        |name, method| Workload::new(GROUP, name, method).count(500).metric(Metric::TIME);
    let method = "Twelve tasks each await empty `spawn_blocking` calls, one at a time.";
    let dozen = workload("blocking-pool", method).arg("tasks", 12).headline();
    suite.add(dozen.target("tokio", 4.0).target("smol", 1.5), R::NAME, from_tasks::<R>);
    let method = "One task awaits empty `spawn_blocking` calls, one at a time.";
    let one = workload("blocking-pool-one", method).arg("tasks", 1);
    suite.add(one.target("tokio", 1.0), R::NAME, from_tasks::<R>);
    let method = "`main` awaits empty `spawn_blocking` calls, one at a time.";
    suite.add(workload("blocking-pool-main", method).target("tokio", 1.0), R::NAME, from_main::<R>);
    let method = "A task gives a cold pool 200 calls that each sleep 20 ms, and joins them.";
    let burst = Workload::new(GROUP, "blocking-pool-burst", method).count(200).arg("millis", 20);
    suite.add(burst.metric(Metric::FINISH).target("tokio", 1.0), R::NAME, cold_burst::<R>);
    let method = "A task gives the pool 10,000 empty calls at once, and joins them.";
    let flood = workload("blocking-pool-flood", method).count(10_000);
    suite.add(flood.target("tokio", 1.0), R::NAME, flood_of_calls::<R>);
}

async fn round_trips<R: Runtime>(trips: usize) -> usize {
    for n in 0..trips {
        assert_eq!(R::spawn_blocking(move || n).await, n);
    }
    trips
}

fn from_tasks<R: Runtime>(params: &Params) -> Measured {
    let (runtime, tasks, trips) = (R::start(params), params.arg("tasks"), params.count);
    let task = move |_| round_trips::<R>(trips);
    params.time_rounds(|| runtime.run(async move { R::sum_in_order((0..tasks).map(task)).await }))
}

fn from_main<R: Runtime>(params: &Params) -> Measured {
    let runtime = R::start(params);
    params.time_rounds(|| runtime.block_on(round_trips::<R>(params.count)))
}

fn flood_of_calls<R: Runtime>(params: &Params) -> Measured {
    let (runtime, calls) = (R::start(params), params.count);
    params.time_rounds(|| {
        let sum = runtime.run(async move {
            let jobs: Vec<_> = (1..=calls).map(|n| R::spawn_blocking(move || n)).collect();
            let mut sum = 0;
            for job in jobs {
                sum += job.await;
            }
            sum
        });
        assert_eq!(sum, triangle(calls));
        calls
    })
}

fn cold_burst<R: Runtime>(params: &Params) -> Measured {
    let (runtime, calls) = (R::start(params), params.count);
    let pause = Duration::from_millis(params.arg("millis") as u64);
    let call = move |n| {
        R::spawn_blocking(move || {
            thread::sleep(pause);
            n
        })
    };
    let start = Instant::now();
    let outputs =
        runtime.run(async move { futures::future::join_all((1..=calls).map(call)).await });
    let elapsed = start.elapsed();
    assert_eq!(outputs.iter().sum::<usize>(), triangle(calls));
    Measured::default().finish(elapsed)
}
