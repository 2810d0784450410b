//! Sleeping tasks: their size, and how promptly they wake.

use std::mem;
use std::time::{Duration, Instant};

use wakep_benches_harness::{Measured, Metric, Need, Params, Suite, Workload, sys};

use super::GROUP;
use crate::latch::Latch;
use crate::pace::{FOREVER, settle};
use crate::runtime::Runtime;

pub(super) fn enter<R: Runtime>(suite: &mut Suite) {
    let method = "The growth in resident memory from a million sleeping tasks, a task.";
    let workload = Workload::new(GROUP, "sleep-memory", method).count(1_000_000).go("sleepMemory");
    let workload = workload.needs(Need::Linux).long().metric(Metric::BYTES);
    let workload = workload.target("tokio", 2.0).target("smol", 1.0).target("go", 10.0);
    suite.add(workload, R::NAME, memory::<R>);

    let method = "How much longer than 250 µs one task's sleep takes on an idle runtime.";
    let workload = Workload::new(GROUP, "sleep-overshoot", method).count(100).arg("micros", 250);
    let workload = workload.go("sleepOvershoot").headline().metric(Metric::P50);
    let workload = workload.target("tokio", 8.0).target("go", 8.0).metric(Metric::P99);
    suite.add(workload, R::NAME, overshoot::<R>);

    let method = "10,000 tasks each sleep five times for 10 to 40 ms; CPU a sleep, and lateness.";
    let workload = Workload::new(GROUP, "sleep-many", method).count(10_000).arg("sleeps", 5);
    let workload = workload.go("sleepMany").metric(Metric::CPU).target("tokio", 1.0);
    suite.add(workload.metric(Metric::P99).target("tokio", 1.0), R::NAME, many::<R>);
}

fn memory<R: Runtime>(params: &Params) -> Measured {
    let (runtime, tasks) = (R::start(params), params.count);
    settle();
    let before = sys::resident_bytes();
    runtime.run(async move {
        let started = Latch::new(tasks);
        for ticket in 1..=tasks {
            R::detach(async move {
                started.arrive(ticket);
                R::sleep(FOREVER).await;
            });
        }
        started.wait().await;
    });
    settle();
    let bytes = sys::resident_bytes().saturating_sub(before);
    // Dropping the tasks would only make the run longer.
    mem::forget(runtime);
    Measured::default().with(Metric::BYTES, bytes as f64 / tasks as f64)
}

/// How late each of the sleeps was.
async fn lateness<R: Runtime>(sleeps: impl Iterator<Item = Duration>) -> Vec<Duration> {
    let mut late = Vec::with_capacity(sleeps.size_hint().0);
    for sleep in sleeps {
        let start = Instant::now();
        R::sleep(sleep).await;
        late.push(start.elapsed().checked_sub(sleep).expect("a sleep is never early"));
    }
    late
}

fn overshoot<R: Runtime>(params: &Params) -> Measured {
    let runtime = R::start(params);
    let sleep = Duration::from_micros(params.arg("micros") as u64);
    settle();
    let late = runtime.run(lateness::<R>(std::iter::repeat_n(sleep, params.count)));
    Measured::default().latencies(late)
}

/// Scatters sleeps over 10 to 40 ms, in steps of a prime number of microseconds.
fn scattered(index: usize) -> Duration {
    Duration::from_micros(10_000 + index as u64 * 7_919 % 30_000)
}

fn many<R: Runtime>(params: &Params) -> Measured {
    let (runtime, tasks, sleeps) = (R::start(params), params.count, params.arg("sleeps"));
    settle();
    let before = sys::cpu_time();
    let late = runtime.run(async move {
        let sleeper = |n| R::spawn(lateness::<R>((n * sleeps..(n + 1) * sleeps).map(scattered)));
        let mut late = Vec::with_capacity(tasks * sleeps);
        for sleeper in Vec::from_iter((0..tasks).map(sleeper)) {
            late.extend(sleeper.await);
        }
        late
    });
    let cpu = sys::cpu_time() - before;
    assert_eq!(late.len(), tasks * sleeps);
    Measured::default().per_op(Metric::CPU, cpu, late.len()).latencies(late)
}
