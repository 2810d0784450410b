//! A task makes another runnable and then computes. The two should run side by side: an operation
//! takes 200 µs if they do, and 400 µs if they take turns.

use smol::channel::bounded;
use wakep_benches_harness::{Against, Measured, Params, Suite, Work};

use super::timed;
use crate::runtime::{Executor, Spawnable};

pub(super) fn enter<R: Executor>(suite: &mut Suite) {
    let workload = |name, method| {
        let workload = timed(name, method, 50).arg("micros", 200);
        workload.target("tokio", 1.0).target(Against::BestPeer, 1.0)
    };
    let method = "A task spawns a 200 µs child, computes for 200 µs, then joins it.";
    let spawn = workload("overlap-spawn", method).go("overlapSpawn");
    suite.add(spawn, R::NAME, |p| run::<R, _>(p, spawn_then_compute::<R>));
    let method = "`overlap-spawn`, but waking a task through async-channel (in Go, a channel).";
    let wake = workload("overlap-wake", method).go("overlapWake");
    suite.add(wake, R::NAME, |p| run::<R, _>(p, wake_then_compute::<R>));
}

fn run<R: Executor, F: Spawnable>(params: &Params, round: fn(usize, Work) -> F) -> Measured {
    let (executor, work) = (R::start(params), params.work(params.arg("micros")));
    params.time_rounds(|| {
        executor.run(round(params.count, work));
        params.count
    })
}

async fn spawn_then_compute<R: Executor>(times: usize, work: Work) {
    for _ in 0..times {
        let child = R::spawn(async move { work.run() });
        work.run();
        child.await;
    }
}

async fn wake_then_compute<R: Executor>(times: usize, work: Work) {
    let ((request, requests), (reply, replies)) = (bounded(1), bounded(1));
    R::detach(async move {
        while let Ok(n) = requests.recv().await {
            work.run();
            reply.send(n).await.expect("the caller waits");
        }
    });
    for n in 0..times {
        request.send(n).await.expect("the helper is there");
        work.run();
        assert_eq!(replies.recv().await, Ok(n));
    }
}
