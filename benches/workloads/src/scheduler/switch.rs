//! Switching between tasks that already exist.

use smol::channel::{Receiver, Sender, bounded};
use wakep_benches_harness::{Measured, Params, Suite};

use super::timed;
use crate::runtime::Executor;

pub(super) fn enter<R: Executor>(suite: &mut Suite) {
    if R::YIELDS {
        let workload = timed("yield", "200 tasks each yield 2,000 times.", 2_000).arg("tasks", 200);
        let workload = workload.go("yield").target("tokio", 1.7).target("go", 2.0).headline();
        suite.add(workload, R::NAME, yielding::<R>);
    }
    let method = "Two tasks bounce a number through async-channel, which favours no runtime.";
    let workload = timed("wake-pair", method, 20_000).arg("pairs", 1);
    suite.add(workload.target("tokio", 1.0), R::NAME, ping_pong::<R>);
    let workload =
        timed("wake-pairs", "`wake-pair` with 100 pairs at once.", 400).arg("pairs", 100);
    suite.add(workload.target("tokio", 1.0), R::NAME, ping_pong::<R>);
    for procs in [8, 64] {
        let method = format!("`wake-pairs` with {procs} Ps, however few the cores.");
        let workload = timed(format!("procs-{procs}-wake"), method, 400).arg("pairs", 100);
        suite.add(workload.procs(procs).target("tokio", 1.0), R::NAME, ping_pong::<R>);
    }
}

fn yielding<R: Executor>(params: &Params) -> Measured {
    let (executor, tasks, yields) = (R::start(params), params.arg("tasks"), params.count);
    let task = move |_| async move {
        for _ in 0..yields {
            R::yield_now().await;
        }
        yields
    };
    params.time_rounds(|| {
        let total = executor.run(async move { R::sum_in_order((0..tasks).map(task)).await });
        assert_eq!(total, tasks * yields);
        total
    })
}

/// An operation is one hop.
fn ping_pong<R: Executor>(params: &Params) -> Measured {
    let (executor, pairs, trips) = (R::start(params), params.arg("pairs"), params.count);
    let pair = move |_| async move {
        let ((ping, pinged), (pong, ponged)) = (bounded(1), bounded(1));
        R::detach(add_one(pinged, pong));
        let mut n = 0;
        for _ in 0..trips {
            ping.send(n + 1).await.expect("the partner is there");
            n = ponged.recv().await.expect("the partner is there");
        }
        n
    };
    params.time_rounds(|| {
        let hops = executor.run(async move { R::sum_in_order((0..pairs).map(pair)).await });
        assert_eq!(hops, 2 * pairs * trips);
        hops
    })
}

async fn add_one(input: Receiver<usize>, output: Sender<usize>) {
    while let Ok(n) = input.recv().await {
        output.send(n + 1).await.expect("the partner is there");
    }
}
